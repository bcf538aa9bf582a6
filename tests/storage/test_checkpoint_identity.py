"""A checkpoint resumes only its own run, says what differs, and reports failed writes."""

import errno
import fcntl
import json
import os
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import fakes
import numpy as np
import pandas as pd
import pytest
import scipy.stats

from rbfbook import PEFSFARegressor, RBFRegressor
from rbfbook.islands import epochs
from rbfbook.pefsfa import SPECIALITIES, crossover
from rbfbook.storage.checkpoint import Checkpoint

X = np.random.default_rng(0).random((60, 2))
Y = np.sin(4 * X[:, 0]) + X[:, 1]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.json"


def make_estimator(mutation=None, **parameters):
    """Return a fast pEFSFA, with ``mutation`` on one island if it is given."""
    specialities = mutation and SPECIALITIES | {"parameters": (crossover.blx_alpha, [mutation])}
    model = PEFSFARegressor(4, 8, 2, specialities=specialities, random_state=0)
    return model.set_params(**parameters)


@pytest.mark.parametrize(
    ("parameters", "before", "after"),
    [
        ({"population_size": 30}, "population_size=8", "population_size=30"),
        ({"random_state": 5}, "random_state=0", "random_state=5"),
        ({"topology": "ring"}, "topology='full'", "topology='ring'"),
        ({"local_search": ["final"]}, "local_search=['final', 'initial', 'mutation']", "['final']"),
    ],
)
def test_mismatch_names_the_parameter_and_both_values(path, parameters, before, after):
    make_estimator().fit(X, Y, checkpoint=path)
    message = f"with {re.escape(before)}, but this fit has .*{re.escape(after)}\\."
    with pytest.raises(ValueError, match=message):
        make_estimator(**parameters).fit(X, Y, checkpoint=path)


def test_mismatch_names_only_the_data_that_differ(path):
    make_estimator().fit(X, Y, checkpoint=path)
    with pytest.raises(ValueError, match=r"with y=<[^>]*>, but this fit has y=<[^>]*>\."):
        make_estimator().fit(X, -Y, checkpoint=path)


def test_mismatch_names_the_operator(path):
    make_estimator(lambda parent, problem, rng: parent).fit(X, Y, checkpoint=path)
    with pytest.raises(ValueError, match=r"with specialities\['parameters'\]=.*<lambda> h"):
        make_estimator(lambda child, problem, rng: child).fit(X, Y, checkpoint=path)


def test_equivalent_parameters_resume(path):
    expected = make_estimator().fit(X, Y, checkpoint=path).predict(X)
    model = make_estimator(population_size=np.int64(8), specialities=dict(SPECIALITIES))
    assert (model.fit(X, Y, checkpoint=path).predict(X) == expected).all()


def test_operator_with_a_scipy_distribution_resumes(path):
    cauchy = scipy.stats.cauchy

    def perturb_centres(parent, problem, rng):
        parent.centres += cauchy.rvs(0, 0.01, parent.centres.shape, random_state=rng)
        return parent

    expected = make_estimator(perturb_centres).fit(X, Y, checkpoint=path).predict(X)
    np.random.random()  # noqa: NPY002
    assert (make_estimator(perturb_centres).fit(X, Y, checkpoint=path).predict(X) == expected).all()


@pytest.mark.parametrize("model", [make_estimator(), RBFRegressor(4, random_state=0)])
def test_finished_checkpoint_takes_corrected_column_names(path, model):
    expected = model.fit(pd.DataFrame(X, columns=["b", "a"]), Y, checkpoint=path).network_.predict(
        X
    )
    corrected = pd.DataFrame(X, columns=["a", "b"])
    assert (model.fit(corrected, Y, checkpoint=path).predict(corrected) == expected).all()
    assert model.network_.feature_names == ("a", "b")


def test_keep_that_now_names_another_column_is_refused(path):
    model = RBFRegressor(4, keep=["a"], random_state=0)
    model.fit(pd.DataFrame(X, columns=["b", "a"]), Y, checkpoint=path)
    with pytest.raises(ValueError, match=r"keep=\[1\], but this fit has keep=\[0\]"):
        model.fit(pd.DataFrame(X, columns=["a", "b"]), Y, checkpoint=path)


def test_format_2_mismatch_is_refused(tmp_path):
    stored = Path(__file__).parents[1] / "stored" / "checkpoint-2-pefsfa.json"
    with pytest.raises(ValueError, match="Its format, 2, does not record which"):
        make_estimator().fit(X, Y, checkpoint=shutil.copy(stored, tmp_path))


def test_lock_from_another_host_names_its_file_and_owner(path, monkeypatch):
    def reject_flock(*arguments):
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))

    monkeypatch.setattr(fcntl, "flock", reject_flock)
    lock_path = path.with_name(".run.json.lock")
    lock_path.write_text("4242\nnode17\n")
    with pytest.raises(ValueError, match=f"{lock_path}.*process 4242 on host node17"):
        make_estimator().fit(X, Y, checkpoint=path)
    lock_path.unlink()
    make_estimator().fit(X, Y, checkpoint=path)
    assert json.loads(path.read_text())["epochs_done"] == 4


def test_failed_write_names_the_path(path, monkeypatch):
    def fail_for_lack_of_space(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fail_for_lack_of_space)
    with pytest.raises(OSError, match=f"No space.*{path}") as error:
        make_estimator().fit(X, Y, checkpoint=path)
    assert error.value.errno == errno.ENOSPC


def list_saved_epochs(path, monkeypatch, n_epochs, epoch_seconds):
    """Run on a fake clock, where a save takes a second per epoch so far, and list the saves."""
    saved_epochs = []
    clock = SimpleNamespace(seconds=0, monotonic=lambda: clock.seconds)

    def record_save(self, state):
        saved_epochs.append(state.completed_epochs)
        clock.seconds += 1 + state.completed_epochs

    def run_epoch(self, config, immigrants, epoch):
        clock.seconds += epoch_seconds
        return []

    monkeypatch.setattr(epochs, "time", clock)
    monkeypatch.setattr(Checkpoint, "save_state", record_save)
    monkeypatch.setattr(fakes.CounterIsland, "run_epoch", run_epoch)
    epochs.run_epochs([fakes.CounterIsland(0, 1)], {}, n_epochs, Checkpoint(path))
    return saved_epochs


@pytest.mark.parametrize("n_epochs", [300, 3000])
def test_saved_records_grow_linearly_with_the_epochs(path, monkeypatch, n_epochs):
    saved_epochs = list_saved_epochs(path, monkeypatch, n_epochs, epoch_seconds=1)
    assert saved_epochs[:17] == list(range(17))
    assert saved_epochs[-1] == n_epochs
    assert sum(saved_epochs) < 18 * n_epochs


def test_every_slow_epoch_is_saved(path, monkeypatch):
    assert list_saved_epochs(path, monkeypatch, 100, epoch_seconds=3600) == list(range(101))
