import pickle

import numpy as np
from sklearn.base import clone


def serialize_global_random_state():
    """Return the state of numpy's global generator as bytes."""
    return pickle.dumps(np.random.get_state())  # noqa: NPY002


def test_seeded_fit_with_ties_is_reproducible_without_global_generator(fast_estimator, problem):
    X = np.round(3 * problem.X)
    y = np.round(problem.y)
    original_state = serialize_global_random_state()
    first = clone(fast_estimator).fit(X, y).network_
    second = clone(fast_estimator).fit(X, y).network_
    assert first.to_python() == second.to_python()
    assert serialize_global_random_state() == original_state


def test_global_seed_makes_unseeded_fit_reproducible(fast_estimator, problem):
    def fit_with_global_seed(seed):
        np.random.seed(seed)  # noqa: NPY002
        return fast_estimator.fit(problem.X, problem.y).network_.to_python()

    fast_estimator.set_params(random_state=None)
    assert fit_with_global_seed(0) == fit_with_global_seed(0)
