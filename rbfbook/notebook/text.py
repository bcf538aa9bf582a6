"""Formatting of numbers and tables in the chapters."""

from typing import Any

import pandas as pd
from IPython.display import HTML

SCIENTIFIC_THRESHOLD = 1e-4  # below this, only the order of magnitude is informative


def format_number(value: float, digits: int = 2) -> str:
    """Format a number to a given precision, without rounding its integer part.

    Parameters
    ----------
    value : float
    digits : int
        The number of significant digits. A value below ``SCIENTIFIC_THRESHOLD`` gets one.

    Returns
    -------
    str
    """
    if abs(value) >= 10 ** (digits - 1):
        return f"{value:,.0f}"
    if 0 < abs(value) < SCIENTIFIC_THRESHOLD:
        return f"{value:.0e}"
    return f"{value:#.{digits}g}".rstrip(".")


def format_table(data: Any, digits: int = 3, is_text: bool = False) -> HTML:
    """Format a table as plain HTML, which is the same in every version of pandas.

    Parameters
    ----------
    data : data frame, or anything that ``pd.DataFrame`` accepts
    digits : int
        The number of significant digits.
    is_text : bool
        Whether to omit the index and align the cells left, as suits a table of sentences.

    Returns
    -------
    HTML
    """
    html = pd.DataFrame(data).to_html(
        float_format=lambda value: format_number(value, digits),
        na_rep="",
        border=0,
        index=not is_text,
    )
    return HTML(html.replace('"dataframe"', '"dataframe words"') if is_text else html)
