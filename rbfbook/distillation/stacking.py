"""Weight the members by their out-of-fold residuals (stacking: Breiman, 1996)."""

import numpy as np
from scipy.optimize import nnls

from ..core.objective import MIN_VARIANCE
from ..core.types import Array

PRIOR_SAMPLE_COUNT = 100  # the weights shrink towards a prior that is worth this many samples
# The gain in squared error that a more flexible teacher needs. Less is not worth a larger network,
# and more is not ignored, even if a heavy tail inflates its standard error.
GAIN_BOUNDS = (0.02, 0.05)


def select_weights(E: Array, names: list[str], clusters: Array, is_blocked: bool) -> Array:
    """Return the weights of ridge alone, of the Gaussian process alone, or of the stack.

    The one-standard-error rule takes the first of these whose loss is within a standard error of
    the lowest (Breiman et al., 1984).

    Parameters
    ----------
    E : array of shape (n_members, n_samples)
        The out-of-fold residuals, each times the square root of its sample's weight.
    names : list of str
        Those of the members.
    clusters : array of shape (n_samples,)
        Samples with the same label are dependent.
    is_blocked : bool
        Whether the clusters are groups or periods. A flexible model that memorises them does great
        harm, and they are few, so the margin is two standard errors with no upper bound.
    """
    if len(names) == 1:
        return np.ones(1)
    ridge, process = np.equal(names, "ridge"), np.equal(names, "process")
    stack = np.zeros(len(names))
    stack[~ridge] = solve_stacking_weights(E[~ridge])  # other members have a linear term
    _, labels = np.unique(clusters, return_inverse=True)
    # Folds test only new points. Of equals, prefer the member that also fits well-replicated ones.
    is_replicated = not is_blocked and len(labels) >= 2 * (labels.max() + 1)
    candidates = np.array([process, ridge, stack] if is_replicated else [ridge, process, stack])

    # Winsorise the two worst samples, so that they do not decide alone.
    worst = np.square(E).max(axis=0) + MIN_VARIANCE
    losses = (candidates @ E) ** 2 * np.minimum(np.sort(worst)[-3:][0] / worst, 1)
    losses = np.array([np.bincount(labels, loss) for loss in losses])
    totals = losses.sum(axis=1)
    return candidates[np.argmax(totals <= totals.min() + _compute_margins(losses, is_blocked))]


def _compute_margins(losses: Array, is_blocked: bool) -> Array:
    """Return how far each candidate may trail the best, given its loss on each cluster."""
    best = losses[losses.sum(axis=1).argmin()]
    standard_errors = (losses - best).std(axis=1) * len(best) ** 0.5
    low, high = np.multiply(GAIN_BOUNDS, best.sum())
    return (2 * standard_errors).clip(low) if is_blocked else standard_errors.clip(low, high)


def solve_stacking_weights(E: Array) -> Array:
    """Return the weights s ≥ 0, with sum 1, that minimise ‖sE‖² / σ² + n₀ ‖s - prior‖²."""
    variances = np.mean(E**2, axis=1) + MIN_VARIANCE
    prior = (variances.min() / variances) ** 2
    prior /= prior.sum()
    # As Σs = 1, both terms have the form ‖Ms‖². Minimising ‖Ms‖² + (Σs - 1)² gives a multiple of s.
    to_prior = np.eye(len(E)) - prior[:, None]
    M = np.vstack([E.T / variances.min() ** 0.5, PRIOR_SAMPLE_COUNT**0.5 * to_prior])
    weights, _ = nnls(np.vstack([M, np.ones(len(E))]), np.append(np.zeros(len(M)), 1))
    return weights / weights.sum()
