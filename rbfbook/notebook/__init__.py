"""Helpers for the chapters: the figure style, number and table formatting, and range checks."""

from .animation import make_animation
from .checks import check_in_range
from .files import PENGUINS_PATH, make_temp_path
from .style import apply_style, make_panels, set_plain_log_labels
from .text import format_number, format_table

__all__ = [
    "PENGUINS_PATH",
    "check_in_range",
    "format_number",
    "format_table",
    "make_animation",
    "make_panels",
    "make_temp_path",
    "set_plain_log_labels",
]

apply_style()
