"""Adopt the rows of a study file of format 1, which has no fingerprints."""

import json
from typing import Any

import numpy as np

from ..cells import Cells, encode_cell, normalize_cell
from ..names import get_stored_name
from ..study_table import CHECKSUM_COLUMN, KEY_COLUMN, TRIAL_COLUMN, StudyTable
from .fingerprint import compute_legacy_fingerprint

LABEL_DIGITS = 12  # of the fingerprint in the cell of a parameter that is not JSON data
SPREADSHEET_DIGITS = 15  # the significant digits that survive when the file is saved again


def has_format_1_rows(table: StudyTable) -> bool:
    """Return whether any row still lacks the fingerprint of its parameters."""
    return KEY_COLUMN not in table.header or not all(row[KEY_COLUMN] for row in table.rows)


def adopt_format_1_rows(
    table: StudyTable, combinations: dict[str, Any], trial_fingerprint: str
) -> None:
    """Assign the rows without fingerprints to this trial, and key those among ``combinations``.

    A row's key depends on the parameter values themselves, so other rows get theirs in later calls.
    """
    if KEY_COLUMN not in table.header:
        _add_fingerprint_columns(table, trial_fingerprint)
    names = table.parameter_names
    unkeyed_rows: dict[tuple[str, ...], list[Cells]] = {}
    for row in table.rows:
        if not row[KEY_COLUMN]:
            unkeyed_rows.setdefault(_normalize_cells(row, names), []).append(row)
    values = {id(value): value for item in combinations.values() for value in item.values()}
    cells_by_id = {value_id: _encode_parameter(value) for value_id, value in values.items()}
    for key, combination in combinations.items():
        cells = {name: cells_by_id[id(value)] for name, value in combination.items()}
        matches = unkeyed_rows.get(_normalize_cells(cells, names), [])
        # 1 and 1.0 may have a row each, so prefer the original spelling.
        exact_matches = [row for row in matches if cells.items() <= row.items()]
        for row in (exact_matches or matches)[-1:]:
            row[KEY_COLUMN] = row[KEY_COLUMN] or key


def _add_fingerprint_columns(table: StudyTable, fingerprint: str) -> None:
    """Convert the table to the current layout, with every row assigned to ``fingerprint``."""
    for row in table.rows:
        checksum = table.compute_checksum(row)
        row |= {TRIAL_COLUMN: fingerprint, KEY_COLUMN: "", CHECKSUM_COLUMN: checksum}
    index = table.header.index("processor") + 1
    table.header[index:index] = [TRIAL_COLUMN, KEY_COLUMN]
    table.header.append(CHECKSUM_COLUMN)


def _normalize_cells(row: Cells, names: list[str]) -> tuple[str, ...]:
    """Return the parameter values in one spelling. pandas saves None as an empty cell."""
    return tuple(normalize_cell(row[name] or "null", SPREADSHEET_DIGITS) for name in names)


def _encode_parameter(value: Any) -> str:
    """Return the cell that format 1 had for a parameter: JSON of any length, or else a label."""
    if isinstance(value, str):
        return encode_cell(value)
    try:
        return json.dumps(value, default=_convert_numpy)
    except TypeError:
        name = get_stored_name(value).strip("<>")
        return encode_cell(f"{name} {compute_legacy_fingerprint(value)[:LABEL_DIGITS]}")


def _convert_numpy(value: Any) -> Any:
    """Convert a numpy array or scalar to Python values, for ``json.dumps``."""
    if not isinstance(value, np.ndarray | np.generic):
        raise TypeError(f"{value!r} is not JSON data.")
    return value.tolist()
