"""Feature selection, sample weights and parameters of ``RBFRegressor``."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut

import rbfbook
from rbfbook import RBFRegressor
from rbfbook.least_squares import nrmse


def test_fit_selects_three_way_interaction_among_thirty_features(rng):
    X = rng.uniform(-1, 1, (600, 30))
    model = RBFRegressor(random_state=0).fit(X, X[:, 0] * X[:, 7] * X[:, 22])
    assert np.flatnonzero(model.support_).tolist() == [0, 7, 22]


@pytest.mark.parametrize("low_weight", [0, 1e-6])
def test_samples_with_negligible_weight_do_not_affect_fit(rng, low_weight):
    X = rng.random((300, 2))
    is_corrupted = rng.random(300) < 0.3
    y_clean = np.sin(5 * X[:, 0]) + X[:, 1]
    y = y_clean + rng.normal(0, 0.02, 300) + 5 * is_corrupted
    weights = np.where(is_corrupted, low_weight, 1)
    model = RBFRegressor(random_state=0).fit(X, y, sample_weight=weights)
    assert nrmse(y_clean, model.predict(X)) < 0.03


def test_one_huge_weight_does_not_degrade_other_samples(rng):
    X = rng.random((200, 2))
    y_clean = np.sin(5 * X[:, 0]) + X[:, 1]
    targets = [y_clean + np.append(0.5, rng.normal(0, 0.2, 199)) for _ in range(3)]

    def compute_total_error(weights):
        models = [RBFRegressor(random_state=0).fit(X, y, sample_weight=weights) for y in targets]
        return sum(nrmse(y_clean, model.predict(X)) for model in models)

    assert compute_total_error(np.append(10_000, np.ones(199))) < 1.25 * compute_total_error(None)


@pytest.fixture
def named_samples(rng):
    """A frame with two irrelevant, one constant and one duplicate feature, and a target of "a"."""
    X = pd.DataFrame(rng.random((80, 3)), columns=["a", "dose", "c"])
    X = X.assign(constant=1.0, copy=X["a"])
    return X, np.sin(4 * X["a"]) + rng.normal(0, 0.05, 80)


@pytest.mark.parametrize(
    ("keep", "expected_features"),
    [(None, ("a",)), (["dose", 2], ("a", "dose", "c")), (["copy"], ("copy",))],
)
def test_keep_forces_features_by_name_or_index(named_samples, keep, expected_features):
    model = RBFRegressor(5, keep=keep, random_state=0).fit(*named_samples)
    assert model.front_["features"].unique().tolist() == [expected_features]


@pytest.mark.parametrize(
    ("keep", "message"),
    [
        (["Dose"], "'Dose', which is neither"),
        ([5], "5, which is neither"),
        ("a", "must be a list"),
        ([3], "constant columns"),
    ],
)
def test_fit_rejects_invalid_keep(named_samples, keep, message):
    with pytest.raises(ValueError, match=message):
        RBFRegressor(5, keep=keep, random_state=0).fit(*named_samples)


@pytest.mark.parametrize(
    ("labels", "keep", "expected_feature"),
    [([2018, 2019, 2020], 2019, "2019"), ([2, 0, 1], "1", "1"), ([0, 1, 2], 2, "2")],
)
def test_keep_accepts_integer_labels(named_samples, labels, keep, expected_feature):
    X, y = named_samples
    model = RBFRegressor(3, keep=[keep], random_state=0).fit(
        X.iloc[:, :3].set_axis(labels, axis=1), y
    )
    assert model.network_.features == (str(labels[0]), expected_feature)


def test_keep_rejects_integer_that_is_label_of_one_column_and_index_of_another(named_samples):
    X, y = named_samples
    with pytest.raises(ValueError, match=r"ambiguous.* Pass '2' or '1'"):
        RBFRegressor(keep=[2]).fit(X.iloc[:, :3].set_axis([2, 0, 1], axis=1), y)


def test_n_jobs_does_not_change_result(rng):
    X = rng.random((150, 3))
    y = np.floor(4 * X[:, 0]) + X[:, 1] + rng.normal(0, 0.05, 150)  # its steps need the trees
    serial, parallel = (RBFRegressor(8, n_jobs=n, random_state=0).fit(X, y) for n in (None, 2))
    assert parallel.network_.to_python() == serial.network_.to_python()
    assert (parallel.predict_interval(X) == serial.predict_interval(X)).all()


@pytest.mark.parametrize("parameters", [{"n_jobs": 0}, {"n_jobs": 1.5}, {"remove_outliers": "no"}])
def test_fit_rejects_invalid_parameter(named_samples, parameters):
    [name] = parameters
    with pytest.raises(ValueError, match=f"{name} must be"):
        RBFRegressor(**parameters).fit(*named_samples)


@pytest.mark.parametrize("make_cv", [lambda X: LeaveOneOut(), LeaveOneOut().split, len])
def test_fit_rejects_too_many_splits(rng, make_cv):
    X = rng.random((3000, 2))
    with pytest.raises(ValueError, match="more than 1,000 splits"):
        RBFRegressor(cv=make_cv(X)).fit(X, X[:, 0])


def test_regressor_has_at_most_sixty_named_constants():
    package = Path(rbfbook.__file__).parent
    paths = [package / "regressor.py", *package.glob("distillation/*.py")]
    names = re.findall(r"(?m)^[A-Z]\w+ =", "".join(path.read_text("utf-8") for path in paths))
    assert 0 < len(names) <= 60


def test_fit_prints_nothing_without_verbose(rng, capfd):
    X = rng.random((40, 1))
    RBFRegressor(3, verbose=False, random_state=0).fit(X, X[:, 0])
    assert "".join(capfd.readouterr()) == ""


def test_verbose_fit_prints_progress_bar(rng, capfd):
    X = rng.random((40, 1))
    RBFRegressor(3, verbose=True, random_state=0).fit(X, X[:, 0])
    assert "100%" in "".join(capfd.readouterr())


@pytest.mark.parametrize(
    ("cv", "fit_arguments", "message"),
    [
        (1, {}, "cv must be an integer"),
        ([(np.arange(30), np.arange(20, 40))], {}, "disjoint train and test indices"),
        (list(KFold(4).split(range(40))), {"groups": np.arange(40) % 8}, "one group on both sides"),
        (None, {"groups": [1, 2]}, "groups has shape"),
        (None, {"sample_weight": -np.ones(40)}, "must not be negative"),
    ],
)
def test_fit_rejects_invalid_cv_groups_or_weights(rng, cv, fit_arguments, message):
    model = RBFRegressor(10, cv, random_state=0)
    with pytest.raises(ValueError, match=message):
        model.fit(rng.random((40, 2)), rng.random(40), **fit_arguments)


def test_fit_accepts_group_splitter_with_interleaved_groups(rng):
    model = RBFRegressor(cv=GroupKFold(2), random_state=0)
    assert model.fit(rng.random((40, 2)), rng.random(40), groups=np.arange(40) % 8).network_


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_fit_accepts_exponentially_decaying_weights(rng):
    X = rng.random((600, 1))
    model = RBFRegressor(5, random_state=0)
    model.fit(X, X[:, 0] + rng.normal(0, 0.05, 600), sample_weight=0.8 ** np.arange(600))
    assert nrmse(X[:, 0], model.predict(X)) < 0.3
