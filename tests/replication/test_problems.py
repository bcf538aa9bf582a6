"""The problems have the stated true features, and leak no samples."""

import pytest

from rbfbook import OLSRBFRegressor
from rbfbook.least_squares import nrmse
from rbfbook.replication.problems import FIRST_TUNING_SEED, PROBLEMS, make_lags_task


@pytest.mark.parametrize(
    ("problem", "width"), [("planted", 0.2), ("Friedman", 1.0), ("interacting", 1.0)]
)
def test_true_features_determine_target(problem, width):
    task = PROBLEMS[problem](3)
    X = task.X_test[:, task.support]
    y = task.y_test
    model = OLSRBFRegressor(100, width=width).fit(X[:800], y[:800])
    assert nrmse(y[800:], model.predict(X[800:])) < 0.15


def test_lags_training_targets_are_disjoint_from_test_features():
    task = make_lags_task(0)
    assert set(task.y).isdisjoint(task.X_test.ravel())


def test_lags_reported_targets_are_disjoint_from_tuning_targets():
    reported_task = make_lags_task(0)
    tuning_task = make_lags_task(FIRST_TUNING_SEED)
    reported_targets = {*reported_task.y, *reported_task.y_test}
    assert reported_targets.isdisjoint({*tuning_task.y, *tuning_task.y_test})
