"""Naive implementations of the papers' computations, as baselines for the timings."""

import math

import numpy as np
from scipy.spatial.distance import cdist

from rbfbook.core.normal_equations import RANK_CUTOFF

FOLD_COUNT = 3


def compute_activations(X, centres, radii):
    """Compute the Gaussian activation matrix, with shape (n_samples, n_units)."""
    return np.exp(-cdist(X, centres, "sqeuclidean") / np.ravel(radii) ** 2)


def compute_cv_error(individual, X, y):
    """Compute pEFSFA's fitness, the mean test RMSE over the folds, with one ``lstsq`` per fold."""
    A = compute_activations(X[:, individual.inputs], individual.centres, individual.radii)
    A = np.column_stack([A, np.ones(len(y))])
    fold_indices = np.arange(len(y)) // math.ceil(len(y) / FOLD_COUNT)
    errors = []
    for fold in range(FOLD_COUNT):
        is_test = fold_indices == fold
        weights = np.linalg.lstsq(A[~is_test], y[~is_test], rcond=RANK_CUTOFF)[0]
        errors.append(np.sqrt(np.mean((A[is_test] @ weights - y[is_test]) ** 2)))
    return np.mean(errors)
