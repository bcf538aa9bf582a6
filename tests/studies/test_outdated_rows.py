"""A study returns only the rows of the present trial, and deletes none."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from rbfbook import __version__, run_study
from rbfbook.storage.study_table import read_study

STORED = Path(__file__).parents[1] / "stored"
FORMAT_1_PARAMETERS = {"method": ["GA", "007"], "clip": [None, (0.033, 30)]}


def make_trial(factor):
    """Return a trial that calls a helper, which multiplies by ``factor``."""

    def scale_value(value):
        return factor * value

    return lambda seed: {"value": scale_value(seed)}


def test_edited_trial_runs_again_and_old_rows_stay(path):
    run_study(make_trial(1), path, seed=[1, 2])
    with pytest.warns(UserWarning, match=r"has 2 row\(s\) from other versions") as caught:
        results = run_study(make_trial(100), path, seed=[1, 2, 3])
    assert caught[0].filename == __file__
    assert results["value"].tolist() == [100, 200, 300]
    assert pd.read_csv(path)["value"].tolist() == [1, 2, 100, 200, 300]


@pytest.mark.filterwarnings("ignore:.*other versions")
def test_reverted_edit_finds_its_rows_again(path, executed):
    for factor in (1, 100):
        run_study(make_trial(factor), path, seed=[1, 2])
    executed.clear()
    assert run_study(make_trial(1), path, seed=[1, 2])["value"].tolist() == [1, 2]
    assert not executed


@pytest.mark.filterwarnings("ignore:.*other versions")
def test_other_trials_contribute_no_columns(path):
    run_study(lambda seed: {"old": 1}, path, seed=[1])
    assert list(run_study(lambda seed: {"new": 1}, path, seed=[1])) == ["seed", "new"]
    assert list(read_study(path)) == ["seed", "versions", "processor", "new"]


@pytest.mark.filterwarnings("error")
def test_reuse_outdated_fills_only_what_the_present_trial_lacks(path):
    run_study(make_trial(100), path, seed=[2])
    with pytest.warns(UserWarning, match="other versions"):
        run_study(make_trial(1), path, seed=[1, 2])
    results = run_study(make_trial(100), path, reuse_outdated=True, seed=[1, 2, 3])
    assert results["value"].tolist() == [1, 200, 300]


@pytest.mark.filterwarnings("error")
def test_trial_that_fills_its_own_cache_is_the_same_trial(path, executed):
    cache = {}

    def run_trial(seed):
        return {"value": cache.setdefault(seed, seed)}

    for seeds in ([1], [1, 2], [1, 2, 3]):
        run_study(run_trial, path, seed=seeds)
    assert len(executed) == 3
    cache[1] = -1
    with pytest.warns(UserWarning, match="other versions"):
        assert run_study(run_trial, path, seed=[1])["value"].tolist() == [-1]


@pytest.mark.parametrize(
    ("old", "new"), [(f"rbfbook {__version__}", "rbfbook 0.0.1"), ("source h", "source edited-")]
)
def test_rows_of_another_rbfbook_are_reused_with_a_warning(path, executed, old, new):
    run_study(make_trial(1), path, seed=[1])
    path.write_text(path.read_text().replace(old, new))
    with pytest.warns(UserWarning, match=f"{new}.*but this is rbfbook {__version__}"):
        run_study(make_trial(1), path, seed=[1])
    assert len(executed) == 1


@pytest.mark.filterwarnings("ignore:Reusing rows")
def test_first_trial_adopts_all_rows_of_format_1(path, executed):
    shutil.copy(STORED / "study-1.csv", path)
    original = pd.read_csv(path)

    def run_trial(method, clip):
        return {"test": 9}

    run_study(run_trial, path, method=["GA"], clip=[None])
    with pytest.warns(UserWarning, match="has 4 row"):
        other = run_study(lambda method, clip: {"test": 7}, path, method=["007"], clip=[None])
    executed.clear()
    with pytest.warns(UserWarning, match="has 1 row"):
        results = run_study(run_trial, path, **FORMAT_1_PARAMETERS)
    assert not executed
    assert other["test"].tolist() == [7]
    assert results["test"].tolist() == [0.25, 0.5, 0.25, 0.5]
    pd.testing.assert_frame_equal(pd.read_csv(path)[list(original)][:4], original)


@pytest.mark.filterwarnings("ignore:Reusing rows")
def test_read_only_file_of_format_1_opens(path):
    shutil.copy(STORED / "study-1.csv", path)
    path.chmod(0o444)
    results = run_study(lambda method, clip: {}, path, **FORMAT_1_PARAMETERS)
    assert results["test"].tolist() == [0.25, 0.5, 0.25, 0.5]
    assert path.read_bytes() == (STORED / "study-1.csv").read_bytes()
