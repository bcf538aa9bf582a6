"""Initialise, grow and prune a network on standardised features."""

import numpy as np
from numpy.random import Generator

from ..core.dataset import Dataset
from ..core.objective import MIN_VARIANCE, Prior, RidgeSolution, solve_output_weights
from ..core.subset_selection import eliminate_backward, select_by_ols
from ..core.types import Array
from ..core.units import Units
from .gaussian_process import clip_features

CANDIDATE_COUNT = 100  # several for each unit to be added
MAX_TYPICAL_RADIUS = 4.0  # lets new units use a feature that the first units ignored
LOG2_RADIUS_RANGE = (-2.5, 0.7)  # a candidate is from a sixth to 1.6 times the typical radius


def initialize_single_unit(dataset: Dataset, prior: Prior, radii: Array) -> RidgeSolution:
    """Fit a network of one wide unit at the mean sample."""
    radii = radii.clip(1, MAX_TYPICAL_RADIUS)[None]
    units = Units(np.arange(radii.size), np.zeros_like(radii), radii)
    return solve_output_weights(dataset, units, prior)


def add_units(
    solution: RidgeSolution, n_units: int, suggested_radii: Array, rng: Generator
) -> RidgeSolution:
    """Grow the network to ``n_units``, by orthogonal least squares among random candidates."""
    if n_units <= len(solution.units):
        return solution
    n_candidates = max(CANDIDATE_COUNT, n_units - len(solution.units))
    candidates = _sample_candidates(solution, suggested_radii, n_candidates, rng)
    C = candidates.compute_activations(solution.dataset)
    C *= solution.dataset.sqrt_weights.astype(C.dtype)
    # C ← C - C Qᵀ Q, where the rows of Q span the existing units
    Q = solution.inverse_cholesky.astype(C.dtype) @ solution.A.astype(C.dtype, copy=False)
    C -= C @ Q.T @ Q
    selected = select_by_ols(C, solution.residual.astype(C.dtype), n_units - len(solution.units))
    return solution.with_units(solution.units.append_units(candidates.take_units(selected)))


def prune_units(solution: RidgeSolution, n_units: int) -> RidgeSolution:
    """Shrink the network to ``n_units``, by backward elimination."""
    units = solution.units
    n_removed = len(units) - n_units
    removed = eliminate_backward(solution.unit_inverse_gram, units.output_weights, n_removed)
    return solution.select_units(np.setdiff1d(np.arange(len(units)), removed))


def _sample_candidates(
    solution: RidgeSolution, suggested_radii: Array, n_candidates: int, rng: Generator
) -> Units:
    """Draw candidate units centred on training samples, in proportion to the squared residual.

    Half of the radii vary around those of the existing units, and half around ``suggested_radii``.
    """
    squared_residuals = solution.residual**2 + MIN_VARIANCE
    probabilities = squared_residuals / squared_residuals.sum()
    indices = rng.choice(len(probabilities), n_candidates, p=probabilities)
    centres = clip_features(solution.dataset.X[indices])

    existing_radii = np.exp(np.log(solution.units.radii).mean(axis=0))
    typical = np.resize([existing_radii, suggested_radii], centres.shape)
    factors = 2 ** rng.uniform(*LOG2_RADIUS_RANGE, (n_candidates, 1))
    radii = np.maximum(factors * typical.clip(max=MAX_TYPICAL_RADIUS), solution.prior.min_radius)
    return Units(solution.units.features, centres, radii)
