"""Batched least squares through the Gram matrix G, whose entry G_ij is φ_i · φ_j."""

import numpy as np

from .types import Array

RANK_CUTOFF = 1e-6  # singular values below this fraction of the largest are treated as zero
JITTER = 8 * np.finfo(float).eps  # times the trace: lets LU factorisation pass a singular matrix
# The cut-off acts at a condition number of 1 / RANK_CUTOFF². Our estimate can be 30 times too low.
MAX_CONDITION_NUMBER = 0.03 / RANK_CUTOFF**2


def solve_normal_equations(grams: Array, moments: Array) -> Array:
    """Return the minimum-norm least-squares weights of a stack of problems, given G and φ_i · y.

    LU factorisation solves all of them in one call. Ill-conditioned problems are solved again by
    eigendecomposition, so the result is that of a truncated SVD.
    """
    size = grams.shape[-1]
    traces = np.einsum("...ii->...", grams)
    # Solving for a second, pseudo-random vector estimates the norm of the inverse.
    right_hand_sides = np.empty((*moments.shape, 2))
    right_hand_sides[..., 0] = moments
    right_hand_sides[..., 1] = np.sin(np.arange(1, size + 1) ** 2)
    jittered = grams + np.multiply.outer(JITTER * traces, np.eye(size))
    solutions = np.linalg.solve(jittered, right_hand_sides)
    weights = solutions[..., 0]
    condition_numbers = traces * np.abs(solutions[..., 1]).max(axis=-1)
    is_singular = ~(condition_numbers < MAX_CONDITION_NUMBER)  # also true for NaN
    if is_singular.any():
        weights[is_singular] = _solve_by_eigendecomposition(
            grams[is_singular], moments[is_singular]
        )
    return weights


def _solve_by_eigendecomposition(grams: Array, moments: Array) -> Array:
    """Compute w = V diag(1 / σ²) Vᵀ moments for each problem, omitting negligible σ."""
    eigenvalues, V = np.linalg.eigh(grams)
    eigenvalues[eigenvalues <= RANK_CUTOFF**2 * eigenvalues[:, -1:]] = np.inf
    coordinates = moments[:, None] @ V / eigenvalues[:, None]
    return (coordinates @ V.swapaxes(1, 2))[:, 0]
