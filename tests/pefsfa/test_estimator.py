import copy

import pytest

from rbfbook import PEFSFARegressor
from rbfbook.datasets import make_planted_inputs
from rbfbook.least_squares import nrmse


@pytest.fixture(scope="module")
def problem():
    """The paper's feature selection problem, without noise."""
    return make_planted_inputs(shuffle=True, random_state=1001)


@pytest.fixture(scope="module")
def model(problem):
    """An estimator fitted to ``problem``. A test that calls ``select`` must copy it."""
    return PEFSFARegressor(100, random_state=0).fit(problem.X, problem.y)


def test_fit_recovers_planted_network(model, problem):
    assert (model.support_ == problem.support).all()
    assert nrmse(problem.y_test, model.predict(problem.X_test)) < 1e-4


def test_history_records_surviving_immigrants(model):
    assert model.history_.query("event == 'migration'")["settled"].sum() > 0


def test_select_sets_network_of_requested_size(model):
    assert copy.copy(model).select(n_units=2).network_.n_units == 2


def test_select_rejects_size_missing_from_front(model):
    with pytest.raises(ValueError, match="no network of 99 units"):
        copy.copy(model).select(n_units=99)
