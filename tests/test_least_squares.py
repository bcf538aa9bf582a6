import numpy as np
import pytest
from sklearn.linear_model import Ridge

from rbfbook.least_squares import activations, fit_weights


@pytest.mark.parametrize("ridge", [0.0, 0.3])
def test_weights_match_scikit_learn_ridge(rng, ridge):
    A = activations(rng.random((80, 2)), rng.random((9, 2)), 0.4)
    y = rng.normal(size=80)
    weights, bias = fit_weights(A, y, ridge)
    oracle = Ridge(ridge, solver="svd").fit(A, y)
    assert np.append(weights, bias) == pytest.approx(np.append(oracle.coef_, oracle.intercept_))


@pytest.fixture
def A(rng):
    """The activations of 20 random units on 80 samples."""
    return activations(rng.random((80, 2)), rng.random((20, 2)), 0.4)


def test_empirical_bayes_ridge_recovers_noise_free_weights(A, rng):
    expected = rng.normal(size=20)
    weights, _ = fit_weights(A, A @ expected, ridge=None)
    assert weights == pytest.approx(expected, abs=1e-4)


def test_empirical_bayes_ridge_shrinks_fit_to_noise(A, rng):
    noise = rng.normal(size=80)
    regularized, _ = fit_weights(A, noise, ridge=None)
    unregularized, _ = fit_weights(A, noise)
    assert np.std(A @ regularized) < np.std(A @ unregularized) / 2
