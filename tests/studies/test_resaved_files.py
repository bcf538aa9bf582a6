"""A study's file that other software has saved gives the same values, or names the cause."""

import csv
import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rbfbook import run_study

PARAMETERS = {
    "rate": [1e-05, 0.1 + 0.2, 1, 1.0, None],
    "flag": [False, True],
    "name": ["é", "007"],
}


def run_trial(rate, flag, name):
    return {
        "passed": flag,
        "small": 1e-05,
        "third": 1 / 3,
        "count": 12345678901 if flag else np.nan,
        "worst": -np.inf,
        "label": name,
        "curve": [1, 2.5],
    }


def respell_cell(cell):
    """Return a cell as a spreadsheet saves it."""
    spellings = {"true": "TRUE", "false": "FALSE", "1e-05": "1.00E-05", "1.0": "1"}
    return spellings.get(cell, cell.replace("0.30000000000000004", "0.3"))


def resave_file(path, encoding="utf-8", **dialect):
    """Save the file again as a spreadsheet would."""
    rows = csv.reader(io.StringIO(path.read_text("utf-8")))
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows([respell_cell(cell) for cell in row] for row in rows)


LOSSLESS_EDITS = {
    "pandas": lambda path: pd.read_csv(path).to_csv(path, index=False),
    "pandas with index": lambda path: pd.read_csv(path).to_csv(path),
    "sorted": lambda path: pd.read_csv(path).sort_values("name").to_csv(path, index=False),
    "notes column": lambda path: pd.read_csv(path).assign(notes="ok").to_csv(path, index=False),
    "spreadsheet": resave_file,
    "byte order mark": lambda path: resave_file(path, "utf-8-sig"),
    "CR": lambda path: resave_file(path, lineterminator="\r"),
    "all quoted": lambda path: resave_file(path, quoting=csv.QUOTE_ALL),
    "no last newline": lambda path: path.write_bytes(path.read_bytes().rstrip()),
    "empty rows": lambda path: path.write_bytes(path.read_bytes() + b",,,\n\n"),
}


@pytest.mark.parametrize("edit_name", LOSSLESS_EDITS)
def test_resaved_file_gives_the_same_rows_and_takes_more(path, executed, edit_name):
    expected = run_study(run_trial, path, **PARAMETERS)
    LOSSLESS_EDITS[edit_name](path)
    executed.clear()
    run_study(run_trial, path, rate=[7], flag=[True], name=["new"])
    pd.testing.assert_frame_equal(run_study(run_trial, path, **PARAMETERS), expected)
    assert len(executed) == 1
    assert len(pd.read_csv(path)) == len(expected) + 1


@pytest.mark.parametrize("edit_name", LOSSLESS_EDITS)
@pytest.mark.filterwarnings("ignore:Reusing rows")
def test_resaved_file_of_format_1_is_adopted_whole(path, executed, edit_name):
    shutil.copy(Path(__file__).parents[1] / "stored" / "study-1.csv", path)
    path.write_text(path.read_text().replace("method", "name"))
    LOSSLESS_EDITS[edit_name](path)
    results = run_study(run_trial, path, name=["GA", "007"], clip=[None, (0.033, 30)])
    assert results["test"].tolist() == [0.25, 0.5, 0.25, 0.5]
    assert not executed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"delimiter": ";"}, "semicolons"),
        ({"delimiter": "\t"}, "tabs"),
        ({"encoding": "cp1252"}, "not in UTF-8"),
        ({"encoding": "utf-16"}, "not in UTF-8"),
    ],
)
def test_other_dialect_is_named_and_kept(path, options, message):
    run_study(run_trial, path, **PARAMETERS)
    resave_file(path, **options)
    content = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        run_study(run_trial, path, **PARAMETERS)
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("value", "old", "new"),
    [(1.23456e-07, "1.23456e-07", "1.23E-07"), (None, "null", ""), (False, "false", "FALSCH")],
)
def test_changed_result_is_refused_unless_accepted(path, executed, value, old, new):
    def return_value(seed):
        return {"value": value}

    run_study(return_value, path, seed=[4])
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(ValueError, match=r"results for {'seed': '4'}.*have changed"):
        run_study(return_value, path, seed=[4])
    run_study(return_value, path, reuse_outdated=True, seed=[4])
    assert len(executed) == 1


def test_truncation_anywhere_in_the_last_row_reruns_only_that_row(path, executed):
    parameters = {"rate": [0.5], "flag": [True], "name": ["a", "é"]}
    expected = run_study(run_trial, path, **parameters)
    content = path.read_bytes()
    for length in range(content.rindex(b"\n", 0, -1) + 1, len(content) - 1):
        path.write_bytes(content[:length])
        executed.clear()
        pd.testing.assert_frame_equal(run_study(run_trial, path, **parameters), expected)
        assert len(executed) == 1
        assert path.read_bytes() == content


@pytest.fixture
def annotated_path(path):
    """The file of a study of three seeds, whose rows end in an empty column of notes."""
    run_study(lambda seed: {"value": seed}, path, seed=range(3))
    pd.read_csv(path).assign(note=np.nan).to_csv(path, index=False)
    return path


def test_unclosed_quote_is_refused(annotated_path):
    annotated_path.write_text(annotated_path.read_text().replace(",\n", ',"odd\n', 1))
    with pytest.raises(ValueError, match=r"not valid CSV.*quotes"):
        run_study(lambda seed: {"value": seed}, annotated_path, seed=[7])


def test_last_row_without_its_note_is_complete(annotated_path, executed):
    annotated_path.write_text(annotated_path.read_text().rstrip(",\n"))
    executed.clear()
    run_study(lambda seed: {"value": seed}, annotated_path, seed=range(3))
    assert not executed


def test_result_with_the_name_of_a_notes_column_is_refused(annotated_path):
    with pytest.raises(ValueError, match=r"returned \['note'\]"):
        run_study(lambda seed: {"note": 1}, annotated_path, reuse_outdated=True, seed=[7])


def test_file_without_its_fingerprints_is_not_adopted(annotated_path):
    annotated_path.write_text(annotated_path.read_text().replace("_fingerprint", " fingerprint"))
    with pytest.raises(ValueError, match=r"lacks the columns \['trial_fingerprint'"):
        run_study(lambda seed: {"value": 0}, annotated_path, seed=[0])
