"""A recursive feature machine (Radhakrishnan et al., 2024): Laplace kernel ridge regression.

The kernel exp(-‖(z - z') A‖) follows kinks that a Gaussian kernel smooths away. Its metric A Aᵀ is
the average gradient outer product of a first fit, so it also finds directions between the axes.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from ..core.basis import compute_squared_distances, expand_quadratic
from ..core.dataset import Dataset
from ..core.objective import MIN_VARIANCE
from ..core.types import Array
from .gaussian_process import GaussianProcess, iter_blocks

BANDWIDTH = 2.0  # in root mean square distances from the mean sample
RIDGE = 0.003


def fit_laplace_kernel(process: GaussianProcess, n_pilot_samples: int) -> Callable[[Array], Array]:
    """Fit the samples of ``process``, starting from its length scales. Return the predictor."""
    Z = process.Z.astype(float)
    A = _normalize_metric(np.eye(Z.shape[1]), Z)
    pilot = Z[:n_pilot_samples] @ A
    distances, alpha = _solve_kernel_ridge(pilot, process.dataset.take_first(n_pilot_samples))
    # ∇g(p) = Σ_k α_k exp(-d_k) (p_k - p) / d_k, without the samples that the ridge blurs with p
    W = alpha * np.exp(-distances) / np.where(distances > RIDGE, distances, np.inf)
    gradients = (W @ pilot - W.sum(axis=1)[:, None] * pilot) @ A.T
    A = _normalize_metric(np.linalg.qr(gradients, mode="r").T, Z)

    centres = Z @ A
    _, alpha = _solve_kernel_ridge(centres, process.dataset)
    kernel = process.kernel

    def predict(X: Array) -> Array:
        """Compute Σ_k α_k exp(-‖(z - z_k) A‖)."""
        points = kernel.scale_features(X) @ A
        output = np.empty(len(X))
        for block in iter_blocks(len(X), len(centres)):
            output[block] = np.exp(-_compute_distances(points[block], centres)) @ alpha
        return output

    return predict


def _normalize_metric(A: Array, Z: Array) -> Array:
    """Rescale ``A`` so that the points Z A spread over 1 / BANDWIDTH."""
    return A / (BANDWIDTH * np.sqrt((Z @ A).var(axis=0).sum() + MIN_VARIANCE))


def _solve_kernel_ridge(points: Array, dataset: Dataset) -> tuple[Array, Array]:
    """Return the distances between the points, and the α that solves (K + λI) α = y."""
    distances = _compute_distances(points, points)
    K = np.exp(-distances)
    np.fill_diagonal(K, 1 + RIDGE / dataset.weights.clip(max=1))
    factor = cho_factor(K.T, lower=True, overwrite_a=True, check_finite=False)
    return distances, cho_solve(factor, dataset.y.astype(K.dtype), check_finite=False)


def _compute_distances(points: Array, centres: Array) -> Array:
    """Compute Euclidean distances, and return them in single precision."""
    distances = np.empty((len(points), len(centres)), np.float32)
    expanded = expand_quadratic(centres)
    for block in iter_blocks(len(points), len(centres)):
        radii = np.ones((len(points[block]), 1))
        distances[block] = compute_squared_distances(expanded, points[block], radii)
    return np.sqrt(np.abs(distances, out=distances), out=distances)
