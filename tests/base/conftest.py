from functools import cache

import numpy as np
import pandas as pd
import pytest

from rbfbook.least_squares import nrmse


class SmoothProblem:
    """240 noisy training samples and 240 noise-free test samples of a function of two features."""

    def __init__(self):
        self.X, self.X_test = np.random.default_rng(1).random((2, 240, 2))
        self.noise = np.random.default_rng(2).normal(0, 0.03, 240)
        self.y = self.compute_target(self.X) + self.noise
        self.y_test = self.compute_target(self.X_test)

    @staticmethod
    def compute_target(X):
        """Evaluate the noise-free function on the first two features of ``X``."""
        return np.sin(4 * X[:, 0]) + 2 * X[:, 1] ** 2


@cache
def compute_reference_error(estimator_class):
    """Return the test NRMSE of a default estimator on the unmodified SmoothProblem."""
    problem = SmoothProblem()
    model = estimator_class(random_state=0).fit(problem.X, problem.y)
    return nrmse(problem.y_test, model.predict(problem.X_test))


@pytest.fixture
def problem():
    """A new SmoothProblem, which a test may modify."""
    return SmoothProblem()


@pytest.fixture
def reference_error(default_estimator):
    """The test NRMSE of ``default_estimator`` on the unmodified ``problem``."""
    return compute_reference_error(type(default_estimator))


@pytest.fixture
def error_limit(reference_error):
    """The test NRMSE allowed after a change to ``problem`` that should not affect the fit."""
    return max(1.5 * reference_error, 0.03)


@pytest.fixture
def frame(rng):
    """Random features with a shuffled index, and names that are not Python identifiers."""
    names = ["flow rate", "lambda", 'a"b', "x\ny", "$x$"]
    return pd.DataFrame(rng.random((150, 5)), columns=names, index=rng.permutation(150))


@pytest.fixture
def size_parameter(default_estimator):
    """The name of the estimator's parameter that sets the number of units."""
    return "n_units" if "n_units" in default_estimator.get_params() else "max_units"
