"""The files in tests/stored, which earlier releases wrote, still open.

Each test takes its file names from a constant below, so that the last test can find unused files.
"""

import shutil
import sys
from pathlib import Path

import fakes
import numpy as np
import pytest
import user_code

from rbfbook import RBFNetwork, run_study
from rbfbook.least_squares import nrmse

STORED_DIRECTORY = Path(__file__).parents[1] / "stored"
# A fingerprint of user code hashes its bytecode, so "{python}" in a name stands for one of these.
PYTHON_TAGS = ("py314", "py315")

# Each file's estimator factory, and the epochs that remain to be run
UNFINISHED_CHECKPOINTS = {
    "checkpoint-1-pefsfa.json": (fakes.make_pefsfa, [3, 4, 5]),
    "checkpoint-1-regressor.json": (fakes.make_regressor, ["teacher"]),
    "checkpoint-2-pefsfa.json": (fakes.make_pefsfa, [3, 4, 5]),
    "checkpoint-2-pefsfa-custom-{python}.json": (user_code.make_custom_estimator, [3, 4, 5]),
    "checkpoint-2-regressor.json": (fakes.make_regressor, ["teacher"]),
    "checkpoint-2-regressor-students.json": (fakes.make_regressor, ["teacher"]),
    "checkpoint-3-pefsfa-custom-{python}.json": (user_code.make_custom_estimator, [3, 4, 5]),
    "checkpoint-3-regressor.json": (fakes.make_regressor, ["teacher"]),
    "checkpoint-4-regressor.json": (fakes.make_regressor, ["teacher"]),
}
# Each file's estimator factory. A network file holds the result of each run.
FINISHED_CHECKPOINTS = {
    "checkpoint-1-pefsfa-finished.json": fakes.make_pefsfa,
    "checkpoint-1-regressor-finished.json": fakes.make_regressor,
    "checkpoint-2-pefsfa-finished.json": fakes.make_pefsfa,
    "checkpoint-2-pefsfa-custom-{python}-finished.json": user_code.make_custom_estimator,
    "checkpoint-2-regressor-finished.json": fakes.make_regressor,
    "checkpoint-3-pefsfa-custom-{python}-finished.json": user_code.make_custom_estimator,
    "checkpoint-3-regressor-finished.json": fakes.make_regressor,
    "checkpoint-4-regressor-finished.json": fakes.make_regressor,
}
NETWORKS = ["network-1.json", "network-2.json", "network-3.json"]
PLAIN_STUDY = "study-1.csv"
FUNCTION_STUDY = "study-1-function-{python}.csv"
FINGERPRINTED_STUDY = "study-2-function-{python}.csv"

pytestmark = pytest.mark.filterwarnings("ignore:Reusing rows")


def copy_stored_file(name, directory):
    """Copy a stored file to ``directory``. Skip the test if there is none for this Python."""
    tag = f"py{sys.version_info.major}{sys.version_info.minor}"
    if "{python}" in name and tag not in PYTHON_TAGS:
        pytest.skip(f"{name} depends on bytecode, and is stored for {PYTHON_TAGS} but not {tag}")
    return shutil.copy(STORED_DIRECTORY / name.format(python=tag), directory)


def get_network_name(checkpoint_name):
    """Return the name of the file that holds the network of a finished checkpoint."""
    return checkpoint_name.replace("checkpoint-", "network-")


def make_stored_dataset():
    """Return X and y, whose first 20 samples are the training set of every stored checkpoint."""
    X = np.random.default_rng(0).random((120, 4))[:, :2]
    return X, X[:, 0] * (1 - X[:, 0])  # unlike a sine, this is bit-identical on every machine


def fail_trial(**parameters):
    """Fail the test, since every row should come from the file."""
    pytest.fail(f"The stored row for {parameters} was not found.")


@pytest.mark.parametrize("name", UNFINISHED_CHECKPOINTS)
def test_unfinished_checkpoint_runs_remaining_epochs(tmp_path, executed_epochs, name):
    make_estimator, remaining_epochs = UNFINISHED_CHECKPOINTS[name]
    X, y = make_stored_dataset()
    estimator = make_estimator().fit(X[:20], y[:20], checkpoint=copy_stored_file(name, tmp_path))
    assert executed_epochs == remaining_epochs
    assert nrmse(y, estimator.predict(X)) < 0.1


@pytest.mark.parametrize("name", FINISHED_CHECKPOINTS)
def test_finished_checkpoint_restores_stored_network(tmp_path, executed_epochs, name):
    make_estimator = FINISHED_CHECKPOINTS[name]
    expected = RBFNetwork.load(copy_stored_file(get_network_name(name), tmp_path))
    X, y = make_stored_dataset()
    estimator = make_estimator().fit(X[:20], y[:20], checkpoint=copy_stored_file(name, tmp_path))
    assert executed_epochs == []
    assert nrmse(y, estimator.predict(X)) < 0.1
    assert estimator.network_.centres == pytest.approx(expected.centres, rel=1e-12)
    assert estimator.predict(X) == pytest.approx(expected.predict(X), abs=1e-7)


@pytest.mark.parametrize("name", NETWORKS)
def test_network_is_unchanged_by_saving_in_current_format(tmp_path, name):
    network = RBFNetwork.load(copy_stored_file(name, tmp_path))
    network.save(tmp_path / "saved.json")
    assert RBFNetwork.load(tmp_path / "saved.json").to_python() == network.to_python()


@pytest.mark.parametrize("version", [2, 3])
def test_linear_part_of_older_regressor_stays_unbounded(tmp_path, version):
    path = copy_stored_file(f"checkpoint-{version}-regressor-finished.json", tmp_path)
    X, y = make_stored_dataset()
    estimator = fakes.make_regressor().set_params(n_jobs=2).fit(X[:20], y[:20], checkpoint=path)
    network = estimator.network_
    assert network.gradient([[1e9, 0]])[0, 0] == network.slopes[0] != 0
    assert np.isfinite(estimator.predict_interval(X)).all()
    with pytest.raises(ValueError, match="was created with"):
        estimator.set_params(remove_outliers=False).fit(X[:20], y[:20], checkpoint=path)


def test_study_with_plain_parameters_resumes(tmp_path):
    path = copy_stored_file(PLAIN_STUDY, tmp_path)
    results = run_study(fail_trial, path, method=["GA", "007"], clip=[None, (0.033, 30)])
    assert results["test"].tolist() == [0.25, 0.5, 0.25, 0.5]
    assert results["inputs"].tolist() == [[4, 6]] * 4


def test_study_with_function_and_estimator_parameters_resumes(tmp_path):
    path = copy_stored_file(FUNCTION_STUDY, tmp_path)
    results = run_study(fail_trial, path, parameter=user_code.make_study_parameters())
    assert results["index"].tolist() == list(range(7))


def test_study_with_fingerprints_resumes(tmp_path):
    path = Path(copy_stored_file(FINGERPRINTED_STUDY, tmp_path))
    content = path.read_bytes()
    results = run_study(user_code.run_trial, path, parameter=user_code.make_study_parameters())
    assert results["scale"].tolist() == [0.2] * 7
    assert path.read_bytes() == content


def test_every_stored_file_is_opened_by_a_test():
    templates = [
        *UNFINISHED_CHECKPOINTS,
        *FINISHED_CHECKPOINTS,
        *map(get_network_name, FINISHED_CHECKPOINTS),
        *NETWORKS,
        PLAIN_STUDY,
        FUNCTION_STUDY,
        FINGERPRINTED_STUDY,
    ]
    opened_names = {template.format(python=tag) for template in templates for tag in PYTHON_TAGS}
    stored_names = {path.name for path in STORED_DIRECTORY.glob("[!.]*")}
    assert stored_names - {"user_code.py", "__pycache__"} == opened_names
