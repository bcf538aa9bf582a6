"""Run a trial for every combination of parameters, and save each result as it finishes."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from ..core.parameters import check_boolean
from ..core.threads import limit_threads
from ..core.types import FilePath
from ..islands.epochs import get_active_cluster
from ..storage.cells import Cells, encode_cell, encode_parameter
from ..storage.files import is_read_only
from ..storage.fingerprint import compute_fingerprint, hash_text
from ..storage.legacy.studies import adopt_format_1_rows, has_format_1_rows
from ..storage.study_table import (
    CHECKSUM_COLUMN,
    KEY_COLUMN,
    RESERVED_COLUMNS,
    TRIAL_COLUMN,
    decode_rows,
    make_frame,
)
from .provenance import get_provenance, get_rbfbook_version
from .study_file import StudyFile

type Combination = Mapping[str, Any]
type Trial = Callable[..., Mapping[str, Any]]

# Running a function may change what it reads, such as a cache, but it is the same function. This
# maps each fingerprint after a study to the one before it.
_original_fingerprints: dict[str, str] = {}


def run_study(
    trial: Trial, path: FilePath, /, *, reuse_outdated: bool = False, **parameters: Iterable[Any]
) -> pd.DataFrame:
    """Call ``trial`` with each combination of the parameters, and store the results in a file.

    Each row is saved as it finishes, with a fingerprint of the trial's code and of the values that
    it reads. Only the combinations without a row from this version of the trial are run. So after
    a crash, or to add more seeds, call it again. Inside :func:`mpi_islands` the trials run on the
    engines.

    Parameters
    ----------
    trial : function
        Takes the parameters as keywords. Returns a dict of numbers, strings or lists of those.
    path : path
        A CSV file, which also records the versions and the processor behind each row.
    reuse_outdated : bool
        Also return rows from other versions of the trial, as after an edit that cannot change a
        result, and rows whose results were edited in the file.
    **parameters : lists
        The values that each keyword takes.

    Returns
    -------
    DataFrame
        One row per combination, with its parameters and then its results.

    Examples
    --------
    >>> def trial(base, power):
    ...     return {"value": base**power}
    >>> run_study(trial, "powers.csv", base=[2, 3], power=range(1, 3))
       base  power  value
    0     2      1      2
    1     2      2      4
    2     3      1      3
    3     3      2      9
    """
    check_boolean("reuse_outdated", reuse_outdated)
    combinations = _expand_grid(parameters)
    file = StudyFile(path, list(parameters))
    values = [value for combination in combinations for value in combination.values()]
    with _track_fingerprints([trial, *values]) as fingerprints:
        fingerprint = fingerprints[id(trial)]
        identities = _identify_rows(trial, combinations, fingerprints)
        keys = [identity[KEY_COLUMN] for identity in identities]
        if has_format_1_rows(file.table):
            with nullcontext(file.table) if is_read_only(file.path) else file.edit_table() as table:
                adopt_format_1_rows(table, dict(zip(keys, combinations, strict=True)), fingerprint)
        rows = _find_stored_rows(file, set(keys), fingerprint, reuse_outdated)
        missing = list({key: index for index, key in enumerate(keys) if key not in rows}.values())
        if missing:
            file.check_writable()

        with tqdm(total=len(keys), initial=len(keys) - len(missing), disable=not missing) as bar:

            def save_result(position: int, results: Cells) -> None:
                index = missing[position]
                rows[keys[index]] = file.append_row(identities[index], results)
                bar.update()

            _run_trials(trial, [combinations[index] for index in missing], save_result)

    selected = [rows[key] for key in keys]
    names = file.table.find_used_results(selected)
    frame = make_frame({name: [row[name] for row in combinations] for name in parameters})
    return frame.join(decode_rows(selected, names), how="outer")


def _expand_grid(parameters: Mapping[str, Iterable[Any]]) -> list[Combination]:
    """Return the Cartesian product of the parameter values, as dicts."""
    for name, values in parameters.items():
        if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
            raise ValueError(f"{name} must be a list of values. Pass {name}=[{values!r}].")
    return [dict(zip(parameters, values, strict=True)) for values in product(*parameters.values())]


@contextmanager
def _track_fingerprints(values: list[Any]) -> Iterator[dict[int, str]]:
    """Yield each value's fingerprint by its id, and afterwards record how the study changed it."""
    values_by_id = {id(value): value for value in values}
    fingerprints = {}
    for value_id, value in values_by_id.items():
        fingerprint = _fingerprint_value(value)
        fingerprints[value_id] = _original_fingerprints.get(fingerprint, fingerprint)
    try:
        yield fingerprints
    finally:
        for value_id, value in values_by_id.items():
            if callable(value):  # other values are copied for each trial
                _original_fingerprints[_fingerprint_value(value)] = fingerprints[value_id]


def _fingerprint_value(value: Any) -> str:
    """Return a fingerprint that is equal for a numpy scalar and the Python scalar of its value."""
    return compute_fingerprint(value.item() if isinstance(value, np.generic) else value)


def _identify_rows(
    trial: Trial, combinations: list[Combination], fingerprints: dict[int, str]
) -> list[Cells]:
    """Return the parameter cells and the two fingerprints of each combination's row."""
    values = {id(value): value for row in combinations for value in row.values()}
    cells_by_id = {i: encode_parameter(value, fingerprints[i]) for i, value in values.items()}
    identities = []
    for row in combinations:
        cells = {name: cells_by_id[id(value)] for name, value in row.items()}
        key = hash_text(repr(sorted((name, fingerprints[id(row[name])]) for name in row)))
        identities.append(cells | {TRIAL_COLUMN: fingerprints[id(trial)], KEY_COLUMN: key})
    return identities


def _find_stored_rows(
    file: StudyFile, keys: set[str], fingerprint: str, reuse_outdated: bool
) -> dict[str, Cells]:
    """Return the reusable row for each of ``keys`` that has one, and warn about the file's rows."""
    current = [row for row in file.table.rows if row[TRIAL_COLUMN] == fingerprint]
    outdated = [row for row in file.table.rows if row[TRIAL_COLUMN] != fingerprint]
    candidates = outdated + current if reuse_outdated else current  # the last one wins
    rows = {row[KEY_COLUMN]: row for row in candidates if row[KEY_COLUMN] in keys}

    for row in [] if reuse_outdated else rows.values():
        if row[CHECKSUM_COLUMN] != file.table.compute_checksum(row):
            cells = {name: row[name] for name in file.table.parameter_names}
            raise ValueError(
                f"The results for {cells} in {file.path} have changed since they were written: a "
                "cell or a column was edited, a spreadsheet rounded a number, or pandas saved None "
                "as an empty cell. Delete that row to run it again, or pass reuse_outdated=True to "
                "accept it."
            )
    if outdated and not reuse_outdated:
        warnings.warn(
            f"{file.path} has {len(outdated)} row(s) from other versions of the trial. They stay "
            "in the file, and are not returned unless you pass reuse_outdated=True.",
            stacklevel=3,
        )
    version = get_rbfbook_version(get_provenance()["versions"])
    if others := {get_rbfbook_version(row["versions"]) for row in rows.values()} - {version}:
        warnings.warn(
            f"Reusing rows of {file.path} from {' and '.join(sorted(others))}, but this is "
            f"{version}. To run them again, pass another path.",
            stacklevel=3,
        )
    return rows


def _run_trials(
    trial: Trial, combinations: list[Combination], on_result: Callable[[int, Cells], None]
) -> None:
    """Run the trials here or on the active cluster, and report each result as it finishes."""
    cluster = get_active_cluster()
    if cluster is None:
        with limit_threads():  # as on an engine, so that a row has the same bits wherever it runs
            for index, combination in enumerate(combinations):
                on_result(index, _run_trial(trial, combination))
    else:
        calls = [(trial, combination) for combination in combinations]
        cluster.map_unordered(_run_trial, calls, on_result)


def _run_trial(trial: Trial, combination: Combination) -> Cells:
    """Run one trial, and return its encoded results with this machine's provenance."""
    try:
        results = trial(**deepcopy(combination))  # a trial may modify its arguments
        return _encode_results(results, combination)
    except Exception as error:
        error.add_note(f"Raised by the trial with {combination}. All finished rows are saved.")
        raise


def _encode_results(results: Mapping[str, Any], combination: Combination) -> Cells:
    """Validate and encode what a trial returned. It may repeat a parameter's own value."""
    if not isinstance(results, Mapping) or not all(isinstance(name, str) for name in results):
        raise ValueError(f'A trial must return a dict such as {{"test": 0.1}}, got {results!r}.')
    for name, value in results.items():
        if name in RESERVED_COLUMNS or (
            name in combination
            and encode_parameter(value, "") != encode_parameter(combination[name], "")
        ):
            raise ValueError(
                f"A trial returned {name!r}, which is the name of another column. Rename it."
            )
    values = {name: value for name, value in results.items() if name not in combination}
    return {name: encode_cell(value) for name, value in (get_provenance() | values).items()}
