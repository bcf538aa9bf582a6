import os
import shutil
from functools import partial
from types import SimpleNamespace

import fakes
import numpy as np
import pytest
from sklearn.model_selection import KFold, ShuffleSplit

from rbfbook.base.limits import SizeLimits
from rbfbook.islands.epochs import run_epochs
from rbfbook.pefsfa import DEPARTURES
from rbfbook.storage.checkpoint import Checkpoint

MISMATCH_MESSAGE = "was created with .*, but this fit has"
ESTIMATOR_FACTORIES = {
    "pefsfa": partial(fakes.make_pefsfa, n_islands=4),
    "regressor": fakes.make_regressor,
}
SPLITTER_FACTORIES = {
    "KFold": partial(KFold, 4, shuffle=True),
    "ShuffleSplit": partial(ShuffleSplit, 2),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.json"


@pytest.fixture(scope="module", params=ESTIMATOR_FACTORIES)
def finished_run(request, tmp_path_factory):
    """The estimator factory, the checkpoint path and the front of a finished run."""
    make_estimator = ESTIMATOR_FACTORIES[request.param]
    path = tmp_path_factory.mktemp("finished") / "run.json"
    front = fakes.fit_front(make_estimator(), checkpoint=path)
    return SimpleNamespace(make_estimator=make_estimator, path=path, front=front)


@pytest.fixture
def pefsfa_path(path):
    """The path of a finished checkpoint of ``fakes.make_pefsfa()``."""
    fakes.fit_front(fakes.make_pefsfa(), checkpoint=path)
    return path


def test_finished_run_is_not_rerun(finished_run, executed_epochs):
    front = fakes.fit_front(finished_run.make_estimator(), checkpoint=finished_run.path)
    assert front == finished_run.front
    assert executed_epochs == []


def test_finished_run_opens_beyond_size_limits(finished_run, monkeypatch):
    estimator = finished_run.make_estimator()
    monkeypatch.setattr(type(estimator), "_size_limits", SizeLimits(samples=1))
    assert fakes.fit_front(estimator, checkpoint=finished_run.path) == finished_run.front


@pytest.mark.parametrize("name", ESTIMATOR_FACTORIES)
def test_new_run_obeys_size_limits(path, monkeypatch, name):
    estimator = ESTIMATOR_FACTORIES[name]()
    monkeypatch.setattr(type(estimator), "_size_limits", SizeLimits(samples=1))
    with pytest.raises(ValueError, match="at most 1 samples"):
        fakes.fit_front(estimator, checkpoint=path)


def test_unseeded_run_resumes(path):
    estimator = fakes.make_pefsfa().set_params(random_state=None)
    front = fakes.fit_front(estimator, checkpoint=path)
    assert fakes.fit_front(estimator, checkpoint=path) == front


def test_interrupted_regressor_restarts_from_stored_seed(path, monkeypatch):
    estimator = fakes.make_regressor().set_params(random_state=None)
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr("rbfbook.regressor.fit_students", None)
        fakes.fit_front(estimator, checkpoint=path)
    copy_path = shutil.copy(path, path.with_name("copy.json"))
    front = fakes.fit_front(estimator, checkpoint=path)
    assert fakes.fit_front(estimator, checkpoint=copy_path) == front


def assert_rejected_and_unchanged(estimator, path, message, n_samples=None):
    """Assert that resuming from ``path`` raises ValueError, and does not modify the file."""
    X, y = fakes.make_dataset()
    text = path.read_text()
    with pytest.raises(ValueError, match=message):
        estimator.fit(X[:n_samples], y[:n_samples], checkpoint=path)
    assert path.read_text() == text


@pytest.mark.parametrize(
    "parameters",
    [
        {"random_state": 1},
        {"max_units": 3},
        {"topology": "ring"},
        {"departures": ["no_repeats"]},
        {"departures": DEPARTURES},
        {"literal": True},
    ],
)
def test_resume_rejects_other_parameters(pefsfa_path, parameters):
    estimator = fakes.make_pefsfa().set_params(**parameters)
    assert_rejected_and_unchanged(estimator, pefsfa_path, MISMATCH_MESSAGE)


def test_resume_rejects_other_data(pefsfa_path):
    assert_rejected_and_unchanged(fakes.make_pefsfa(), pefsfa_path, MISMATCH_MESSAGE, n_samples=119)


def test_resume_distinguishes_literal_from_empty_departures(path):
    fakes.fit_front(fakes.make_pefsfa().set_params(literal=True), checkpoint=path)
    estimator = fakes.make_pefsfa().set_params(literal=False, departures=())
    assert_rejected_and_unchanged(estimator, path, MISMATCH_MESSAGE)


@pytest.mark.parametrize(
    ("edit_text", "message"),
    [
        (lambda text: text[:-50], "is truncated"),
        (lambda text: text.replace('"version": 4', '"version": 5'), "upgrade rbfbook"),
        (lambda text: text.replace("Individual", "os.system"), "is corrupted"),
    ],
    ids=["truncated", "newer version", "edited"],
)
def test_resume_rejects_invalid_file(pefsfa_path, edit_text, message):
    pefsfa_path.write_text(edit_text(pefsfa_path.read_text()))
    assert_rejected_and_unchanged(fakes.make_pefsfa(), pefsfa_path, message)


def make_regressor_with_cv(cv):
    """Create a fast RBFRegressor with the splitter ``cv``."""
    return fakes.make_regressor().set_params(n_generations=0, cv=cv)


@pytest.fixture(scope="module", params=SPLITTER_FACTORIES)
def shuffled_run(request, tmp_path_factory):
    """A run with an unseeded splitter, and its checkpoints from the start and the end."""
    make_splitter = SPLITTER_FACTORIES[request.param]
    directory = tmp_path_factory.mktemp("shuffled")

    def save_and_copy(checkpoint, state, save_state=Checkpoint.save_state):
        save_state(checkpoint, state)
        if state.completed_epochs == 0:
            shutil.copy(checkpoint.path, directory / "started.json")

    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(Checkpoint, "save_state", save_and_copy)
        estimator = make_regressor_with_cv(make_splitter())
        front = fakes.fit_front(estimator, checkpoint=directory / "finished.json")
    return SimpleNamespace(make_splitter=make_splitter, directory=directory, front=front)


@pytest.mark.parametrize("name", ["started.json", "finished.json"])
def test_unseeded_splitter_resumes_with_stored_splits(shuffled_run, name):
    estimator = make_regressor_with_cv(shuffled_run.make_splitter())
    front = fakes.fit_front(estimator, checkpoint=shuffled_run.directory / name)
    assert front == shuffled_run.front


@pytest.mark.parametrize(
    "make_cv",
    [partial(KFold, 3, shuffle=True), lambda: KFold(4, shuffle=True).split(range(120))],
    ids=["splitter", "explicit splits"],
)
def test_resume_rejects_other_cv(shuffled_run, make_cv):
    path = shuffled_run.directory / "finished.json"
    assert_rejected_and_unchanged(make_regressor_with_cv(make_cv()), path, MISMATCH_MESSAGE)


@pytest.fixture(params=[np.random.RandomState, np.random.default_rng])
def make_generator(request):
    return request.param


def fit_two_fronts(generator, directory):
    """Fit twice from one generator, with the checkpoints first.json and second.json."""
    estimator = fakes.make_pefsfa().set_params(random_state=generator)
    paths = [directory / "first.json", directory / "second.json"]
    return [fakes.fit_front(estimator, checkpoint=path) for path in paths]


def test_advanced_generator_resumes_its_last_run(tmp_path, make_generator):
    generator = make_generator(1)
    first_front, second_front = fit_two_fronts(generator, tmp_path)
    assert first_front != second_front
    estimator = fakes.make_pefsfa().set_params(random_state=generator)
    for _ in range(2):  # resuming must not advance the generator
        assert fakes.fit_front(estimator, checkpoint=tmp_path / "second.json") == second_front


def test_generator_with_same_seed_resumes_each_run(tmp_path, make_generator):
    fronts = fit_two_fronts(make_generator(1), tmp_path)
    assert fit_two_fronts(make_generator(1), tmp_path) == fronts


def test_resume_rejects_generator_with_other_seed(tmp_path, make_generator):
    fit_two_fronts(make_generator(1), tmp_path)
    with pytest.raises(ValueError, match=MISMATCH_MESSAGE):
        fit_two_fronts(make_generator(2), tmp_path)


@pytest.mark.parametrize("make_estimator", [fakes.make_pefsfa, fakes.make_regressor])
def test_concurrent_run_on_same_path_is_rejected(path, monkeypatch, make_estimator):
    def start_second_run_and_save(checkpoint, state, save_state=Checkpoint.save_state):
        with pytest.raises(ValueError, match=r"Another run|was created with"):
            fakes.fit_front(make_estimator().set_params(random_state=None), checkpoint=path)
        save_state(checkpoint, state)

    with monkeypatch.context() as patch:
        patch.setattr(Checkpoint, "save_state", start_second_run_and_save)
        front = fakes.fit_front(make_estimator(), checkpoint=path)
    assert fakes.fit_front(make_estimator(), checkpoint=path) == front


def test_run_does_not_overwrite_file_written_since_it_was_opened(path):
    stale_checkpoint = Checkpoint(path)
    fakes.fit_front(fakes.make_pefsfa(), checkpoint=path)
    text = path.read_text()
    with pytest.raises(ValueError, match="Another run"):
        run_epochs([fakes.CounterIsland(0, total=1)], {}, 1, stale_checkpoint)
    assert path.read_text() == text


def test_read_only_checkpoint_opens(path):
    front = fakes.fit_front(fakes.make_pefsfa(), checkpoint=path)
    path.chmod(0o444)
    assert fakes.fit_front(fakes.make_pefsfa(), checkpoint=path) == front


def test_checkpoint_path_rejects_pipe(path):
    os.mkfifo(path)
    with pytest.raises(OSError, match="pipe or a device"):
        fakes.fit_front(fakes.make_pefsfa(), checkpoint=path)
    assert path.is_fifo()
