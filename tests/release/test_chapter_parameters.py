"""A chapter runs with a reader's parameters and dataset, or its error states the cause."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from chapter_parameters import load_chapter
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from rbfbook import RBFNetwork
from rbfbook.notebook.checks import ENFORCE_VARIABLE

BOOK_DIRECTORY = Path(__file__).parents[2] / "book"
OWN_DATA_CHAPTER = "12-your-own-data"
DATASET_OVERRIDES = (
    "path, target, numbers, categories = 'mine.csv', 'yield', ['dose', 'heat'], {}\n"
)


@pytest.fixture(autouse=True)
def reader_environment(tmp_path, monkeypatch):
    """An empty working directory, with the tolerance ranges not enforced."""
    monkeypatch.delenv(ENFORCE_VARIABLE, raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def dataset(rng):
    dose, heat = rng.random((2, 120))
    return pd.DataFrame({"dose": dose, "heat": heat, "yield": np.sin(3 * dose) - heat})


def run_chapter(chapter, overrides, expression="0"):
    """Execute a chapter with ``overrides``, and return the final value of ``expression``."""
    notebook = load_chapter(BOOK_DIRECTORY / f"{chapter}.ipynb", overrides)
    last_cell = [cell for cell in notebook.cells if cell.cell_type == "code"][-1]
    last_cell.source += f"\nprint(float({expression}))"
    NotebookClient(notebook, timeout=120).execute()
    texts = [output.text for output in last_cell.outputs if "text" in output]
    return float(texts[-1].split()[-1])


@pytest.mark.parametrize(
    ("chapter", "overrides"),
    [
        ("01-networks", "n, m, r, noise = 15, 2, 0.02, 0"),
        ("01-networks", "m, r = 25, 0.5"),
        ("02-credit", "centres = [0.2, 0.5, 0.8]"),
        ("02-credit", "centres, radius = [0.3, 0.7], 0.05"),
        ("03-mackey-glass", "m, r = 3, 0.05"),
    ],
)
def test_chapter_runs_with_extreme_parameters(chapter, overrides):
    assert run_chapter(chapter, overrides + "\nmarker = 7", "marker") == 7


@pytest.mark.parametrize(
    ("separator", "title", "overrides"),
    [(";", "", ""), ("\t", "", ""), (", ", "", ""), (",", "Trials\n", "reading = {'skiprows': 1}")],
)
def test_csv_dialect_yields_accurate_saved_network(dataset, separator, title, overrides):
    Path("mine.csv").write_text(title + dataset.to_csv(index=False).replace(",", separator))
    run_chapter(OWN_DATA_CHAPTER, DATASET_OVERRIDES + overrides)
    predicted = RBFNetwork.load("mine-network.json").predict(dataset[["dose", "heat"]])
    assert predicted == pytest.approx(dataset["yield"].to_numpy(), abs=0.05)


def test_time_ordered_split_holds_out_last_samples(dataset):
    dataset.to_csv("mine.csv", index=False)
    overrides = DATASET_OVERRIDES + "in_time_order = True"
    assert run_chapter(OWN_DATA_CHAPTER, overrides, "test.index.min()") == 90


def test_grouped_split_keeps_groups_disjoint(dataset):
    dataset.assign(site=np.arange(120) % 12).to_csv("mine.csv", index=False)
    overrides = DATASET_OVERRIDES + "group = 'site'"
    shared_group_count = "len(set(training['site']) & set(test['site']))"
    assert run_chapter(OWN_DATA_CHAPTER, overrides, shared_group_count) == 0


def test_totals_row_is_reported(dataset):
    pd.concat([dataset, dataset.sum().to_frame().T]).round(4).to_csv("mine.csv", index=False)
    with pytest.raises(CellExecutionError, match="Row 120, counting from 0, is the total"):
        run_chapter(OWN_DATA_CHAPTER, DATASET_OVERRIDES)


def test_missing_column_error_lists_actual_header(dataset):
    dataset.rename(columns=str.title).to_csv("mine.csv", index=False)
    with pytest.raises(CellExecutionError, match=r"Its columns are \['Dose', 'Heat', 'Yield'\]"):
        run_chapter(OWN_DATA_CHAPTER, DATASET_OVERRIDES)
