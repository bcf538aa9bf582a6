"""Greedy subset selection: forward by orthogonal least squares, and by backward elimination."""

import numpy as np
from scipy.linalg import blas

from .basis import TINY
from .normal_equations import RANK_CUTOFF
from .types import Array

CANCELLATION_ERROR = 1e-14  # the relative rounding error that a subtraction leaves


def select_by_ols(A: Array, y: Array, n_units: int) -> Array:
    """Select units one at a time by orthogonal least squares (OLS), after a bias.

    Each step selects the largest error reduction (q_i · y)² / ‖q_i‖², where q_i is candidate i
    minus its projection on the candidates already selected.

    Parameters
    ----------
    A : array of shape (n_candidates, n_samples)
        The activations of the candidates.
    y : array of shape (n_samples,)
    n_units : int

    Returns
    -------
    array of int
        The indices in order of selection: fewer than ``n_units`` if the rest lie in their span.

    Examples
    --------
    >>> A = np.array([[1.0, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]])
    >>> select_by_ols(A, np.array([0.0, 1, 5, 0]), 2)
    array([2, 1])
    """
    Q = np.empty((n_units + 1, len(y)), A.dtype)  # orthonormal: the bias, then the selected units
    Q[0] = len(y) ** -0.5
    squared_norms = np.einsum("ik,ik->i", A, A)  # ‖q_i‖²
    products = A @ y  # q_i · y
    min_squared_norms = RANK_CUTOFF**2 * squared_norms
    selected = []
    for step in range(1, n_units + 1):
        # q_i ← q_i - (φ_i · u) u for the latest direction u, without forming any q_i
        u = Q[step - 1]
        projections = A @ u
        squared_norms -= projections**2
        products -= projections * (u @ y)
        is_independent = squared_norms > min_squared_norms
        gains = np.divide(products**2, squared_norms, out=-np.ones(len(A)), where=is_independent)
        best = gains.argmax()
        if gains[best] < 0:
            break
        Q[step] = _orthonormalize_vector(A[best], Q[:step])
        squared_norms[best] = 0
        selected.append(best)
    return np.array(selected, int)


def _orthonormalize_vector(q: Array, Q: Array) -> Array:
    """Make ``q`` a unit vector orthogonal to the rows of ``Q``, by Gram-Schmidt."""
    for _ in range(2):  # one pass loses orthogonality to rounding
        q = q - (Q @ q) @ Q
    return q / np.linalg.norm(q)


def eliminate_backward(inverse_gram: Array, weights: Array, count: int) -> Array:
    """Return the indices of the ``count`` units that backward elimination removes, in order.

    With B = G⁻¹, removing unit i adds w_i² / B_ii to the squared error: its Optimal Brain Surgeon
    saliency. B and w are updated after each removal, so only one of two near duplicates is removed.
    """
    weights = weights.copy()
    diagonal = inverse_gram.diagonal().copy()
    min_diagonal = CANCELLATION_ERROR * diagonal + TINY
    downdates = np.zeros((count, len(weights)))
    removed = []
    for v in downdates:
        unit = int((weights * weights / diagonal).argmin())
        # With v = B_i / √B_ii: B ← B - v vᵀ and w ← w - v w_i / √B_ii. We form only row i of B.
        scale = diagonal[unit] ** -0.5
        np.multiply(inverse_gram[unit] - downdates[:, unit].dot(downdates), scale, out=v)
        weights = blas.daxpy(v, weights, a=-weights[unit] * scale)
        diagonal = np.maximum(diagonal - v * v, min_diagonal)
        weights[unit] = np.inf  # so that it is not selected again
        removed.append(unit)
    return np.array(removed, int)
