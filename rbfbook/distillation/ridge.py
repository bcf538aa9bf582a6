"""Ridge regression, with its ridge and its features chosen by the marginal likelihood."""

import math
from collections.abc import Callable

import numpy as np

from ..core.dataset import Dataset
from ..core.objective import MIN_VARIANCE
from ..core.types import Array

# From where the slopes of near-identical features can cancel, to where only a constant remains
RIDGES = np.logspace(-16, 6, 45)


def fit_ridge(dataset: Dataset) -> tuple[Callable[[Array], Array], float]:
    """Return the predictor, and its negative log marginal likelihood with a cost for its features.

    The candidates come from recursive feature elimination: each drops the weaker half of the last.
    """
    n_samples, n_features = dataset.X.shape
    columns = np.column_stack([np.ones(n_samples), dataset.X, dataset.y])
    R = np.linalg.qr(columns * dataset.sqrt_weights[:, None], mode="r")  # the same inner products
    features = np.arange(n_features)
    fits = []
    while True:
        coefficients, t_values, cost = _solve_ridge(R[:, [0, *features + 1]], R[:, -1], n_samples)
        fits.append((cost + compute_subset_cost(len(features), n_features), features, coefficients))
        if len(features) == 1:
            break
        features = features[np.argsort(np.abs(t_values[1:]))[len(features) // 2 :]]
    cost, features, coefficients = min(fits, key=lambda fit: fit[0])
    cost -= np.log(dataset.weights).sum() / 2
    return lambda X: coefficients[0] + X[:, features] @ coefficients[1:], cost


def compute_subset_cost(k: int, d: int) -> float:
    """Return the nats that name a subset of k features among d, as in the extended BIC."""
    return math.log(math.comb(d, k))


def _solve_ridge(A: Array, y: Array, n_samples: int) -> tuple[Array, Array, float]:
    """Return the coefficients for the most likely ridge, their t values, and the cost."""
    U, s, Vt = np.linalg.svd(A, full_matrices=False)
    projections = y @ U
    orthogonal_error = np.sum((y - U @ projections) ** 2)
    # Along each column of U, the target's variance is this multiple of the noise variance.
    ratios = 1 + s**2 / RIDGES[:, None]
    noise = (orthogonal_error + (projections**2 / ratios).sum(axis=1)) / n_samples + MIN_VARIANCE
    costs = (n_samples * np.log(noise) + np.log(ratios).sum(axis=1)) / 2
    eigenvalues = s**2 + RIDGES[costs.argmin()]
    coefficients = (s * projections / eigenvalues) @ Vt
    variances = noise[costs.argmin()] * (1 / eigenvalues) @ Vt**2
    return coefficients, coefficients / np.sqrt(variances + MIN_VARIANCE), costs.min()
