"""The baselines of the studies improve on their initial networks."""

from rbfbook import OLSRBFRegressor
from rbfbook.datasets import mackey_glass_task
from rbfbook.least_squares import nrmse
from rbfbook.replication.baselines import RefinedOLS, WholeNetworkGA


def compute_test_error(model):
    """Fit a model on Whitehead's task with a fixed seed, and return its test NRMSE."""
    X, X_test, y, y_test = mackey_glass_task()
    return nrmse(y_test, model.set_params(random_state=0).fit(X, y).predict(X_test))


def test_whole_network_ga_improves_on_initial_population():
    initial_error = compute_test_error(WholeNetworkGA(15, n_fits=10))
    assert compute_test_error(WholeNetworkGA(15, n_fits=600)) < 0.8 * initial_error


def test_refined_ols_improves_on_ols():
    ols_error = compute_test_error(OLSRBFRegressor(15, width="nearest"))
    assert compute_test_error(RefinedOLS(15, width="nearest")) < 0.8 * ols_error
