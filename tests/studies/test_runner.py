import csv
import itertools
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbfbook import __version__, run_study

GRID = {"n": [10, 20], "seed": np.arange(2)}
EXPECTED_ROWS = [[n, seed, (n + seed) / 3] for n in (10, 20) for seed in (0, 1)]
CRASHING_SCRIPT = """
import os, signal, sys
import rbfbook

def run_trial(n):
    if n == 3:
        os.kill(os.getpid(), signal.SIGKILL)
    return {"value": n + 0.125}

rbfbook.run_study(run_trial, sys.argv[1], n=range(5))
"""
# Strings that resemble another type, or that need quoting or encoding
AMBIGUOUS_STRINGS = st.sampled_from(
    ["007", "1e3", "NaN", "null", "true", "", " a", "=1+1", 'a"b', "x\ny", "a,b", "é"]
)
SCALARS = st.one_of(st.text(), AMBIGUOUS_STRINGS, st.floats(allow_nan=False), st.none())


def run_trial(n, seed):
    """Return a value that depends on both parameters, and has no short decimal form."""
    return {"value": (n + seed) / 3}


def fail_trial(**parameters):
    """Fail the test, since no trial should run."""
    pytest.fail(f"The trial with {parameters} should not run.")


def read_rows(path, **parameters):
    """Return stored rows, whichever trial made them. Fail if any is missing."""
    return run_study(fail_trial, path, reuse_outdated=True, **parameters)


def test_result_has_one_row_per_combination(path):
    results = run_study(run_trial, path, **GRID)
    assert results.columns.tolist() == ["n", "seed", "value"]
    assert results.to_numpy().tolist() == EXPECTED_ROWS


def test_progress_bar_counts_trials(path, capfd):
    run_study(run_trial, path, **GRID)
    assert "4/4" in capfd.readouterr().err


def test_file_is_plain_csv(path):
    run_study(run_trial, path, **GRID)
    stored_rows = pd.read_csv(path)[["n", "seed", "value"]].to_numpy()
    assert stored_rows == pytest.approx(np.array(EXPECTED_ROWS))


def test_file_records_provenance(path):
    run_study(run_trial, path, **GRID)
    stored = pd.read_csv(path)
    assert f"rbfbook {__version__}" in stored["versions"][0]
    assert f"numpy {np.__version__}" in stored["versions"][0]
    assert stored["processor"].notna().all()


def test_only_missing_combinations_run(path):
    run_study(run_trial, path, **GRID)
    results = run_study(
        lambda n, seed: {"value": -1}, path, reuse_outdated=True, seed=range(3), n=[20]
    )
    assert results["value"].tolist() == [20 / 3, 7, -1]


def test_rows_outside_requested_grid_are_kept(path):
    original = run_study(run_trial, path, n=[10, 20], seed=range(2))
    run_study(lambda n, seed: {"value": -1}, path, reuse_outdated=True, seed=range(3), n=[20])
    pd.testing.assert_frame_equal(read_rows(path, n=[10, 20], seed=range(2)), original)


def test_failing_trial_is_identified_and_earlier_rows_are_saved(path):
    with pytest.raises(ZeroDivisionError, match=r"the trial with {'n': 0}"):
        run_study(lambda n: {"value": 1 / n}, path, n=[2, 1, 0, 4])
    assert read_rows(path, n=[2, 1])["value"].tolist() == [0.5, 1]


def test_killed_study_resumes_from_truncated_line(path):
    process = subprocess.run([sys.executable, "-c", CRASHING_SCRIPT, path])
    assert process.returncode == -signal.SIGKILL
    path.write_bytes(path.read_bytes()[:-2])  # as after a power failure
    for trial in (lambda n: {"value": -n}, fail_trial):
        results = run_study(trial, path, reuse_outdated=True, n=range(5))
        assert results["value"].tolist() == [0.125, 1.125, -2, -3, -4]


def test_trials_may_return_different_columns(path):
    for trial in (lambda n: {"ab"[n % 2]: n}, fail_trial):
        results = run_study(trial, path, reuse_outdated=True, n=range(3)).fillna(-1)
        assert results.to_numpy().tolist() == [[0, 0, -1], [1, -1, 1], [2, 2, -1]]


def test_studies_sharing_file_keep_all_rows_and_columns(path):
    def run_outer_trial(n):
        run_study(lambda n: {f"inner {n}": n}, path, reuse_outdated=True, n=[10 + n])
        return {"outer": n}

    run_study(run_outer_trial, path, n=range(2))
    results = read_rows(path, n=[0, 1, 10, 11]).drop(columns="n")
    assert results.sum(axis=1).tolist() == [0, 1, 10, 11]


def test_long_list_round_trips(path, rng):
    curve = rng.random(20_000)
    run_study(lambda n: {"curve": curve}, path, n=[1])
    assert read_rows(path, n=[1])["curve"][0] == curve.tolist()


@given(st.lists(SCALARS, min_size=1, max_size=6), AMBIGUOUS_STRINGS)
def test_parameters_and_results_round_trip(tmp_path_factory, values, column):
    path = tmp_path_factory.mktemp("study") / "results.csv"
    for trial in (lambda value: {column: value}, fail_trial):
        results = run_study(trial, path, reuse_outdated=True, value=values)
        assert results["value"].tolist() == results[column].tolist() == values


def test_no_cell_is_spreadsheet_formula(path):
    run_study(lambda text: {text: text}, path, text=["=1+1", "+a", "-a", "@a", "\t=a"])
    cells = [cell for row in csv.reader(path.read_text().splitlines()) for cell in row]
    assert not any(cell.startswith(tuple("=+-@\t")) for cell in cells)


def test_parameters_with_similar_text_get_separate_rows(path):
    counter = itertools.count()
    for trial in (lambda parameter: {"index": next(counter)}, fail_trial):
        values = [None, "None", 1, "1", True, (1, 2), {"a": 1}, lambda: 1, lambda: 2]
        results = run_study(trial, path, reuse_outdated=True, parameter=values)
        assert results["index"].tolist() == list(range(9))


@pytest.mark.parametrize(
    "text", ["n,seed\n1,2\n", "notes", "a\nb,c\n", "n,seed,other,versions,processor\n1,2,3,a,b\n"]
)
def test_unrelated_file_is_rejected_and_unchanged(path, text):
    path.write_text(text)
    with pytest.raises(ValueError, match="is not a study"):
        run_study(fail_trial, path, n=[1], seed=[2])
    assert path.read_text() == text


@pytest.mark.parametrize(
    ("result", "error_type", "message"),
    [
        (0.5, ValueError, "must return a dict"),
        ({"n": 2}, ValueError, "'n', which is the name of another column"),
        ({"model": object()}, TypeError, "must be a number, a string, or a list"),
    ],
)
def test_invalid_trial_result_is_rejected(path, result, error_type, message):
    with pytest.raises(error_type, match=message):
        run_study(lambda n: result, path, n=[1])


@pytest.mark.parametrize(
    ("values", "message"),
    [("abc", r"n=\['abc'\]"), (5, r"n=\[5\]")],
)
def test_invalid_parameter_values_are_rejected(path, values, message):
    with pytest.raises(ValueError, match=message):
        run_study(fail_trial, path, n=values)


def test_missing_directory_fails_before_any_trial(path):
    with pytest.raises(FileNotFoundError, match="directory does not exist"):
        run_study(fail_trial, path / "nested.csv", n=[1])
