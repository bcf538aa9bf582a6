"""Activations, output weights and the error, for building a network step by step.

As in the papers, an activation matrix in this module has shape (n_samples, n_units).
"""

import numpy as np
from numpy.typing import ArrayLike

from .core.basis import BASES, TINY, compute_squared_distances, expand_quadratic
from .core.svd import compute_svd_from_gram
from .core.threads import limit_threads
from .core.types import Array

RIDGE_GRID = np.logspace(-20, 6, 105)  # four per decade, from no shrinkage to complete shrinkage


def activations(X: Array, centres: Array, radii: Array | float, basis: str = "gaussian") -> Array:
    """Compute the activation matrix A, with A[k, i] = φ_i(x_k), for features of order one.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
    centres : array of shape (n_units, n_features)
    radii : float, or array of shape (n_units,) or (n_units, n_features)
    basis : {"gaussian", "inverse_multiquadric", "thin_plate"}

    Returns
    -------
    array of shape (n_samples, n_units)

    Examples
    --------
    >>> activations(np.array([[0.0], [1.0]]), np.array([[0.0]]), 1.0).round(3)
    array([[1.   ],
           [0.368]])
    """
    radii = np.asarray(radii, float)
    if radii.ndim < 2:
        radii = radii.reshape(-1, 1)
    s = compute_squared_distances(expand_quadratic(np.asarray(X, float)), centres, radii)
    return BASES[basis].function(s).T


@limit_threads()
def fit_weights(A: Array, y: Array, ridge: float | None = 0.0) -> tuple[Array, float]:
    """Minimise ‖y - Aw - bias‖² + ridge ‖w‖², which is ridge regression on the activations.

    Parameters
    ----------
    A : array of shape (n_samples, n_units)
    y : array of shape (n_samples,)
    ridge : float or None
        None selects the ridge that maximises the marginal likelihood (empirical Bayes). It tends
        to zero when the units explain the data, and shrinks the weights when they would fit noise.

    Returns
    -------
    weights : array of shape (n_units,)
    bias : float

    Examples
    --------
    >>> weights, bias = fit_weights(np.array([[0.0], [1.0], [2.0]]), np.array([1.0, 3.0, 5.0]))
    >>> weights.round(6), round(bias, 6)
    (array([2.]), 1.0)
    """
    column_means = A.mean(axis=0)
    A = A - column_means
    y_centred = y - y.mean()
    # With A = UΣVᵀ, the target's coordinates are f = Uᵀy = Σ⁻¹VᵀAᵀy.
    svd = compute_svd_from_gram(A.T @ A)
    sigma = svd.sigma
    f = svd.apply_vt(y_centred @ A) / sigma
    if ridge is None:
        squared_error = np.sum((y_centred - A @ svd.apply_v(f / sigma)) ** 2)
        ridge = _select_ridge(sigma, f, squared_error, len(y))
    weights = svd.apply_v(f * sigma / (sigma**2 + ridge))
    bias = y.mean() - column_means @ weights
    return weights, float(bias)


def _select_ridge(sigma: Array, f: Array, squared_error: float, n_samples: int) -> float:
    """Return the value in ``RIDGE_GRID`` with the highest marginal likelihood.

    ``sigma`` holds the singular values of the activations, and ``f`` the target's coordinates.
    """
    # A ridge λ shrinks each coordinate f_j by the fraction ρ_j = λ / (σ_j² + λ), and
    # -2 log likelihood = (n - 1) log(squared_error + Σ_j ρ_j f_j²) - Σ_j log ρ_j + a constant.
    rho = RIDGE_GRID[:, None] / (sigma**2 + RIDGE_GRID[:, None])
    penalized_errors = squared_error + rho @ f**2 + TINY
    costs = (n_samples - 1) * np.log(penalized_errors) - np.log(rho).sum(axis=1)
    return float(RIDGE_GRID[costs.argmin()])


def nrmse(observed: ArrayLike, predicted: ArrayLike) -> float:
    """Compute the root mean squared error, divided by the standard deviation of ``observed``.

    Parameters
    ----------
    observed, predicted : arrays of the same shape

    Returns
    -------
    float
        0 for exact predictions, and 1 for predicting the mean.

    Examples
    --------
    >>> nrmse([0.0, 2.0], [1.0, 1.0])
    1.0
    """
    observed = np.asarray(observed, float)
    predicted = np.asarray(predicted, float)
    if observed.shape != predicted.shape:
        raise ValueError(
            "observed and predicted must have the same shape, "
            f"got {observed.shape} and {predicted.shape}."
        )
    rmse = np.sqrt(np.mean((observed - predicted) ** 2))
    return float(rmse / (observed.std() or 1.0))
