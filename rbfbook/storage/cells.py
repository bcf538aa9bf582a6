"""Conversion between values and the cells of a study's CSV file.

A cell is JSON, so that its type survives a round trip, except for a string that cannot be mistaken
for another type. Decoding also accepts the spellings of pandas and spreadsheets.
"""

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from .fingerprint import hash_text

type Cells = dict[str, str]  # by column name

MAX_PARAMETER_LENGTH = 200  # characters: every row repeats its parameters
CHECKSUM_DIGITS = 6  # significant digits, which a spreadsheet keeps unless it uses an exponent
SPECIAL_VALUES = {
    "": math.nan,
    "nan": math.nan,
    "inf": math.inf,
    "-inf": -math.inf,
    "true": True,
    "false": False,
}
# Strings that we, pandas or a spreadsheet would parse as another type
RESERVED_WORDS = {*SPECIAL_VALUES, "none", "null", "na", "n/a", "infinity"}


def encode_cell(value: Any) -> str:
    """Encode a value as JSON, or leave it bare if it is an unambiguous string."""
    # A string that begins with a letter is neither a spreadsheet formula nor a number.
    is_plain = isinstance(value, str) and value[:1].isalpha() and value.isprintable()
    if is_plain and value.strip().lower() not in RESERVED_WORDS:
        return value
    return json.dumps(_convert_to_json_data(value))


def decode_cell(cell: str) -> Any:
    """Invert :func:`encode_cell`. An empty cell is NaN."""
    try:
        return json.loads(cell)
    except ValueError:
        return SPECIAL_VALUES.get(cell.lower(), cell)


def encode_parameter(value: Any, fingerprint: str) -> str:
    """Encode a parameter as a cell, or by its name and fingerprint if it is long or not JSON."""
    with suppress(TypeError):
        if len(cell := encode_cell(value)) <= MAX_PARAMETER_LENGTH:
            return cell
    name = str(getattr(value, "__name__", type(value).__name__)).strip("<>")
    return encode_cell(f"{name} {fingerprint}")


def normalize_cell(cell: str, digits: int) -> str:
    """Return one spelling for all cells of one value, with a fraction rounded to ``digits``."""
    value = decode_cell(cell)
    if type(value) is float:
        is_exact_integer = value.is_integer() and abs(value) < 2**53
        return str(int(value)) if is_exact_integer else f"{value:.{digits}g}"
    return json.dumps(value)


def compute_checksum(results: Cells) -> str:
    """Hash the values of the result cells, whatever their spelling. NaN equals an empty cell."""
    values = {name: normalize_cell(cell, CHECKSUM_DIGITS) for name, cell in results.items()}
    return hash_text(repr(sorted(item for item in values.items() if item[1] != "nan")))


def _convert_to_json_data(value: Any) -> Any:
    """Convert numpy values to Python's. Raise TypeError if JSON would not restore ``value``."""
    match value:
        case np.ndarray() | np.generic() if (
            value.dtype.kind in "biufUO" and value.dtype.char != "g"
        ):
            return _convert_to_json_data(value.tolist())
        case None | bool() | int() | float() | str():
            return value
        case list() | tuple():
            return [_convert_to_json_data(item) for item in value]
        case Mapping() if all(isinstance(key, str) for key in value):
            return {key: _convert_to_json_data(item) for key, item in value.items()}
    raise TypeError(
        "A result must be a number, a string, or a list or a string-keyed dict of those, "
        f"got {value!r}."
    )
