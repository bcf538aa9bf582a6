"""A study's file, to which several processes may add rows at once. No row is ever deleted."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from ..core.types import FilePath
from ..storage.cells import Cells, compute_checksum
from ..storage.files import WriteLock, append_durably, get_file_signature, write_atomically
from ..storage.study_table import (
    CHECKSUM_COLUMN,
    PROVENANCE_COLUMNS,
    RESERVED_COLUMNS,
    StudyTable,
    read_table,
)

LOCK_TIMEOUT = 60  # seconds: a writer holds the lock for milliseconds
MAX_HEADER_CHANGES = 50  # each rewrites the file, so one per trial would take cubic time


class StudyFile:
    """The file of a study with these parameter names. ``table`` holds the rows known so far."""

    def __init__(self, path: FilePath, parameter_names: list[str]) -> None:
        if reserved := sorted(set(parameter_names) & set(RESERVED_COLUMNS)):
            raise ValueError(f"The parameter names {reserved} are reserved. Use others.")
        self.path = Path(path).resolve()  # a trial may change the working directory
        self._parameter_names = parameter_names
        self._added_rows: list[Cells] = []
        self._header_change_count = 0
        self._signature: object = None  # of the file after our last row
        self.table = self._read_table()

    @contextmanager
    def edit_table(self) -> Iterator[StudyTable]:
        """Lock and read the file, yield its table, and then replace the file with that."""
        with self._lock:
            self.table = self._read_table()
            # Restore our own rows if the file was deleted, or replaced by an older copy.
            stored = {_get_row_id(row) for row in self.table.rows}
            lost_rows = [row for row in self._added_rows if _get_row_id(row) not in stored]
            for row in lost_rows:
                self._insert_row(row)
            yield self.table
            text = self.table.format_header() + self.table.format_rows(self.table.rows)
            write_atomically(self.path, text)

    def check_writable(self) -> None:
        """Create or normalise the file now, so that an invalid path fails before any work."""
        with self.edit_table():
            pass

    def append_row(self, identity: Cells, results: Cells) -> Cells:
        """Write a row to the disk, and return it. ``identity`` is its parameters and keys."""
        values = {name: cell for name, cell in results.items() if name not in PROVENANCE_COLUMNS}
        row = results | identity | {CHECKSUM_COLUMN: compute_checksum(values)}
        header = self.table.header
        if conflicts := sorted(values.keys() & header[header.index(CHECKSUM_COLUMN) :]):
            raise ValueError(
                f"A trial returned {conflicts}, but {self.path} has such columns of notes after "
                f"{CHECKSUM_COLUMN}. Rename the results or those columns."
            )
        has_new_column = not row.keys() <= set(self.table.header)
        with self._lock:
            if has_new_column or not self._is_appendable():
                with self.edit_table():
                    self._insert_row(row)
            else:
                append_durably(self.path, self.table.format_rows([row]))
                self.table.rows.append(row)
            self._signature = get_file_signature(self.path)
        self._added_rows.append(row)
        self._header_change_count += has_new_column
        if self._header_change_count > MAX_HEADER_CHANGES:
            raise ValueError(
                f"More than {MAX_HEADER_CHANGES} trials have each added a column to {self.path}, "
                f"most recently {list(values)}. Return the same names from every trial, with a "
                "list or a dict for what varies. All finished rows are saved."
            )
        return row

    def _insert_row(self, row: Cells) -> None:
        """Add a row to ``table``, and any new columns before the checksum."""
        header = self.table.header
        index = header.index(CHECKSUM_COLUMN)
        header[index:index] = [name for name in row if name not in header]
        self.table.rows.append(row)

    def _is_appendable(self) -> bool:
        """Return whether the file still has our header, and ends with a complete line."""
        signature = get_file_signature(self.path)
        if signature is None or signature == self._signature:  # deleted, or as we left it
            return signature is not None
        with self.path.open("rb") as file:
            if file.readline() != self.table.format_header().encode():
                return False
            file.seek(-1, os.SEEK_END)
            return file.read() == b"\n"

    def _read_table(self) -> StudyTable:
        """Read the file, or start an empty table. Raise ValueError if it has other parameters."""
        table = read_table(self.path) or StudyTable([*self._parameter_names, *RESERVED_COLUMNS], [])
        if set(table.parameter_names) != set(self._parameter_names):
            raise ValueError(
                f"{self.path} is not a study with the parameters {self._parameter_names}: it has "
                f"{table.parameter_names}. Pass another path."
            )
        return table

    @cached_property
    def _lock(self) -> WriteLock:
        return WriteLock(self.path, LOCK_TIMEOUT)


def _get_row_id(row: Cells) -> tuple[str | None, ...]:
    """Return the cells that tell apart the rows of a file: its provenance and fingerprints."""
    return tuple(row.get(name) for name in RESERVED_COLUMNS)
