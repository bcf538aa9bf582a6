"""Range checks for results that depend on floating-point rounding."""

import os
from numbers import Integral

from .text import format_number

# Set under nbval and in the build. A reader who changes a parameter expects a different result.
ENFORCE_VARIABLE = "RBFBOOK_ENFORCE_RANGES"


def check_in_range(name: str, value: float, low: float, high: float) -> None:
    """Print a result, and check that it is in its tolerance range.

    A value outside the range raises AssertionError if the environment variable ``ENFORCE_VARIABLE``
    is set, and is otherwise printed with a note. nbval does not compare the value after "≈".

    Parameters
    ----------
    name : str
        The label to print.
    value : float
    low, high : float
        The inclusive bounds of the range.
    """
    is_in_range = low <= value <= high
    if not is_in_range and os.environ.get(ENFORCE_VARIABLE):
        raise AssertionError(f"{name} is {value}, outside the tolerance range [{low}, {high}].")
    formatted_value = value if isinstance(value, Integral) else format_number(value, 3)
    note = "" if is_in_range else f"  (the text describes a value from {low:.3g} to {high:.3g})"
    print(f"{name} ≈ {formatted_value}{note}")
