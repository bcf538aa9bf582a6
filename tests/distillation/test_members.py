"""The ridge regression and the Laplace kernel among the teacher's members."""

import numpy as np
import pytest
from sklearn.linear_model import BayesianRidge

from rbfbook.core.dataset import Dataset
from rbfbook.distillation.gaussian_process import Kernel, compute_posterior
from rbfbook.distillation.laplace import fit_laplace_kernel
from rbfbook.distillation.ridge import fit_ridge
from rbfbook.least_squares import nrmse


def test_ridge_matches_scikit_learn_bayesian_ridge(rng):
    X = rng.normal(size=(40, 6))
    y = X.sum(axis=1) + rng.normal(size=40)
    weights = rng.uniform(0.5, 1.5, 40)
    A = np.column_stack([np.ones(40), X])
    expected = BayesianRidge(fit_intercept=False).fit(A, y, weights).predict(A)
    predict, _ = fit_ridge(Dataset(X, y, weights))
    assert predict(X) == pytest.approx(expected, abs=0.15)  # its ridges lie on a grid


def test_ridge_ignores_irrelevant_features(rng):
    X = rng.normal(size=(100, 16))
    predict, _ = fit_ridge(Dataset.from_arrays(X, X[:, 3] - X[:, 9] + rng.normal(0, 0.5, 100)))
    slopes = predict(np.eye(16)) - predict(np.zeros((1, 16)))
    assert np.flatnonzero(slopes).tolist() == [3, 9]


def test_laplace_kernel_finds_direction_between_axes(rng):
    X, X_test = rng.normal(size=(2, 400, 8))
    y, y_test = np.abs(np.sum([X, X_test], axis=2))
    process = compute_posterior(Kernel(np.arange(8), np.zeros(10)), Dataset.from_arrays(X, y))
    assert nrmse(y_test, fit_laplace_kernel(process, 400)(X_test)) < 0.2
