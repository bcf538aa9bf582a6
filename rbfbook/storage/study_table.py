"""The layout of a study's CSV file, and its parser.

The columns are the parameters, the provenance, two fingerprints, the results and their checksum.
The checksum comes last and has a fixed length, so that a truncated row can be recognised.
"""

import codecs
import csv
import io
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from .cells import Cells, compute_checksum, decode_cell, encode_cell
from .fingerprint import hash_text

PROVENANCE_COLUMNS = ["versions", "processor"]
TRIAL_COLUMN = "trial_fingerprint"
KEY_COLUMN = "parameter_fingerprint"
CHECKSUM_COLUMN = "result_checksum"
RESERVED_COLUMNS = [*PROVENANCE_COLUMNS, TRIAL_COLUMN, KEY_COLUMN, CHECKSUM_COLUMN]


@dataclass
class StudyTable:
    """The header and the rows of a study's file."""

    header: list[str]
    rows: list[Cells]

    @property
    def parameter_names(self) -> list[str]:
        """The columns before the provenance."""
        return self.header[: self.header.index(PROVENANCE_COLUMNS[0])]

    @property
    def result_names(self) -> list[str]:
        """The columns of results. Any columns after the checksum are the user's own."""
        stop = self.header.index(CHECKSUM_COLUMN) if CHECKSUM_COLUMN in self.header else None
        names = self.header[len(self.parameter_names) : stop]
        return [name for name in names if name not in RESERVED_COLUMNS]

    def find_used_results(self, rows: list[Cells]) -> list[str]:
        """Return the result columns in which any of ``rows`` has a value."""
        return [name for name in self.result_names if any(row.get(name) for row in rows)]

    def compute_checksum(self, row: Cells) -> str:
        """Return the checksum of the results that ``row`` holds now."""
        return compute_checksum({name: row[name] for name in self.result_names if name in row})

    def format_header(self) -> str:
        """Return the first line of the file."""
        return _format_csv([[encode_cell(name) for name in self.header]])

    def format_rows(self, rows: list[Cells]) -> str:
        """Return one line for each of ``rows``."""
        return _format_csv([row.get(name, "") for name in self.header] for row in rows)


def read_table(path: Path) -> StudyTable | None:
    """Parse a study's file, less any truncated last row. Return None if it is absent or empty."""
    data = path.read_bytes() if path.exists() else b""
    try:
        text = codecs.getincrementaldecoder("utf-8-sig")().decode(data)  # it may end mid-character
    except UnicodeDecodeError as error:
        raise ValueError(f'{path} is not in UTF-8 ({error}). Save it as "CSV UTF-8".') from None
    lines = _split_cells(text, path)
    if not lines:
        return None
    if lines[0][0] == "":  # the index that pandas adds
        lines = [cells[1:] for cells in lines]
    header = [str(decode_cell(name)) if name else "" for name in lines[0]]
    _check_header(header, text, path)
    rows = lines[1:]
    n_required = header.index(CHECKSUM_COLUMN) + 1 if CHECKSUM_COLUMN in header else len(header)
    if rows and not text.endswith(("\n", "\r")) and _is_truncated(rows[-1], header[:n_required]):
        rows.pop()
    for number, cells in enumerate(rows, start=2):
        if not n_required <= len(cells) <= len(header):
            raise ValueError(
                f"Row {number} of {path} has {len(cells)} cells, but its header has "
                f"{len(header)}. Correct or delete that row."
            )
    return StudyTable(header, [dict(zip(header, cells, strict=False)) for cells in rows])


def decode_rows(rows: list[Cells], names: list[str]) -> pd.DataFrame:
    """Decode the columns ``names`` to a data frame."""
    return make_frame({name: [decode_cell(row.get(name, "")) for row in rows] for name in names})


def make_frame(columns: dict[str, list[object]]) -> pd.DataFrame:
    """Create a data frame in which None stays None. By default pandas converts it to NaN."""
    series = {
        name: pd.Series(values, dtype=object if any(value is None for value in values) else None)
        for name, values in columns.items()
    }
    return pd.DataFrame(series)


def read_study(path: Path) -> pd.DataFrame:
    """Return the parameters, provenance and results of the trial that wrote the file's last row."""
    table = read_table(path.resolve(strict=True)) or StudyTable(PROVENANCE_COLUMNS, [])
    rows = [row for row in table.rows if row.get(TRIAL_COLUMN) == table.rows[-1].get(TRIAL_COLUMN)]
    return decode_rows(
        rows, [*table.parameter_names, *PROVENANCE_COLUMNS, *table.find_used_results(rows)]
    )


def _split_cells(text: str, path: Path) -> list[list[str]]:
    """Parse CSV text to its nonempty rows. An unclosed quote would swallow the later rows."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # a result may be a long list
    lines = io.StringIO(text, newline="").readlines()
    if lines and not lines[-1].endswith(("\n", "\r")) and lines[-1].count('"') % 2:
        lines[-1] += '"'  # a crash truncated it inside a quoted cell
    reader = csv.reader(lines, strict=True)
    try:
        return [cells for cells in reader if any(cells)]
    except csv.Error as error:
        raise ValueError(
            f"{path} is not valid CSV at or before line {reader.line_num} ({error}). Check its "
            "quotes, and that the delimiter is a comma, not semicolons or tabs."
        ) from None


def _check_header(header: list[str], text: str, path: Path) -> None:
    """Raise ValueError unless the header is that of a study, with distinct names."""
    if not set(PROVENANCE_COLUMNS) <= set(header):
        raise ValueError(
            f"{path} is not a study's file: its header {header} lacks the columns "
            f"{PROVENANCE_COLUMNS}. If it was saved with semicolons or tabs as the delimiter, or "
            "with a title row, save it with commas and the header first. Or pass another path."
        )
    if "; source h" in text and not set(RESERVED_COLUMNS) <= set(header):  # format 1 has no hash
        missing = [name for name in RESERVED_COLUMNS if name not in header]
        raise ValueError(f"The header of {path} lacks the columns {missing}. Restore them.")
    if len(set(header)) < len(header):
        raise ValueError(f"The header of {path} repeats a name: {header}. Rename that column.")


def _is_truncated(cells: list[str], header: list[str]) -> bool:
    """Return whether a last row without a line ending lacks cells, or part of its checksum."""
    if len(cells) < len(header):
        return True
    return header[-1] == CHECKSUM_COLUMN and len(cells[len(header) - 1]) < len(hash_text(""))


def _format_csv(rows: Iterable[list[str]]) -> str:
    """Return the rows as CSV text."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
