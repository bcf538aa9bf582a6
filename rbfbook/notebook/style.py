"""The matplotlib style of the book's figures."""

from typing import Any

import matplotlib.pyplot as plt
from cycler import cycler
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter

# The Okabe-Ito palette, which colour-blind readers can distinguish
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555"]
PAGE_WIDTH = 6.4  # inches: a wider figure's text would be too small on a phone


def apply_style() -> None:
    """Set matplotlib's global parameters to the book's style."""
    plt.close(plt.figure())  # starts the notebook's backend, which would reset the style later
    plt.rcParams.update(
        {
            "axes.prop_cycle": cycler(color=COLOURS),
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlesize": "medium",
            "figure.constrained_layout.use": True,
            "figure.dpi": 100,
            "figure.facecolor": "white",
            "figure.figsize": (5.8, 3.5),
            "font.size": 11,
            "legend.fontsize": "small",
            "legend.frameon": False,
        }
    )


def make_panels(count: int, height: float = 3.0, **subplot_options: Any) -> Any:
    """Create a figure as wide as the page, with one row of axes.

    Parameters
    ----------
    count : int
        The number of axes.
    height : float
        In inches.
    **subplot_options
        Passed to ``plt.subplots``.

    Returns
    -------
    array of Axes, or Axes if ``count`` is 1
    """
    return plt.subplots(1, count, figsize=(PAGE_WIDTH, height), **subplot_options)[1]


def set_plain_log_labels(axis: Axis) -> None:
    """Label a logarithmic axis in decimal notation, at 1, 2 and 5 times each power of ten.

    Parameters
    ----------
    axis : Axis
        Such as ``ax.xaxis``. Its range should be at most a few decades.
    """

    def format_tick(value: float, tick_index: int) -> str:
        """Return a tick's label, which is empty unless it begins with 1, 2 or 5."""
        first_digit = f"{value:.0e}"[0]
        return f"{value:g}" if first_digit in "125" else ""

    axis.set_major_formatter(FuncFormatter(format_tick))
    axis.set_minor_formatter(FuncFormatter(format_tick))
