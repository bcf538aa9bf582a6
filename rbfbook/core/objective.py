"""The cost that local search minimises, with the weights eliminated by variable projection.

For n samples and a ridge λ, ridge regression gives the weights w, which leaves the cost

    (n/2) log(‖y - g‖² + λ‖w‖²) + (κ/2) log det(I + G/λ) + priors on centres and radii,

where g is the network's output, G the Gram matrix and κ the ``log_det_weight``. With κ = 1 the
first two terms are the negative log marginal likelihood. With the default :class:`Prior`, the cost
is a monotonic function of the squared error.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from .basis import compute_squared_distances, evaluate_gaussian
from .dataset import Dataset
from .types import Array
from .units import Units

MIN_VARIANCE = 1e-30  # an exact fit would have a cost of minus infinity
SLOPE_RIDGE = 1e-10  # per sample: just enough for collinear features, such as one-hot columns
# These two keep the update of the ridge from dividing zero by zero.
MIN_DEGREES_OF_FREEDOM = 1e-3
MIN_SQUARED_WEIGHT = 1e-6
MIN_RELATIVE_PIVOT = 1e-5  # a hundred times the rounding error of single precision


class Prior(NamedTuple):
    """The weight of each penalty in the cost, and the constraints on the network."""

    log_det_weight: float = 0.0  # κ: penalises the effective number of weights
    log_radius_penalty: float = 0.0  # on each log radius, less its feature's mean over the units
    centre_penalty: float = 0.0  # on the squared distance of each centre from the origin
    min_ridge: float = 1e-14  # per sample: just enough to factor G for identical units
    min_radius: float = 0.0  # 0 derives it from the number of samples
    fit_slopes: bool = False  # whether the network has a linear part

    @property
    def penalizes_units(self) -> bool:
        """Whether any penalty applies to the centres or the radii."""
        return bool(self.log_radius_penalty or self.centre_penalty)


@dataclass(eq=False)
class RidgeSolution:
    """Units with their optimal coefficients, as returned by :func:`solve_output_weights`."""

    dataset: Dataset
    prior: Prior
    units: Units
    ridge: float
    A: Array  # the activations, any linear terms and the bias, each times sqrt_weights
    gram: Array  # G + λI
    cholesky: Array  # L, where L Lᵀ = G + λI; the bias has no ridge
    residual: Array  # y - g, times sqrt_weights
    variance: float  # (‖y - g‖² + λ‖w‖²) / n
    cost: float

    @cached_property
    def inverse_cholesky(self) -> Array:
        """L⁻¹. The rows of L⁻¹A are orthonormal, up to the effect of the ridge."""
        return lapack.dtrtri(self.cholesky, lower=True)[0]

    @cached_property
    def inverse_gram(self) -> Array:
        """(G + λI)⁻¹."""
        return self.inverse_cholesky.T @ self.inverse_cholesky

    @property
    def unit_inverse_gram(self) -> Array:
        """The block of (G + λI)⁻¹ for the units, without the slopes and the bias."""
        n_units = len(self.units)
        return self.inverse_gram[:n_units, :n_units]

    @cached_property
    def degrees_of_freedom(self) -> float:
        """The effective number of weights, m - λ trace (G + λI)⁻¹."""
        effective_count = len(self.units) - self.ridge * float(self.unit_inverse_gram.trace())
        return max(effective_count, MIN_DEGREES_OF_FREEDOM)

    def with_units(self, units: Units) -> RidgeSolution:
        """Solve for other units, with the same dataset, prior and ridge."""
        return solve_output_weights(self.dataset, units, self.prior, self.ridge)

    def select_units(self, indices: Array) -> RidgeSolution:
        """Solve for the units at ``indices``, reusing their activations and inner products."""
        terms = np.append(indices, np.arange(len(self.units), len(self.A)))
        gram = self.gram[np.ix_(terms, terms)]
        units = self.units.take_units(indices)
        return _solve_by_cholesky(self.dataset, self.prior, units, self.ridge, self.A[terms], gram)

    def update_ridge(self) -> RidgeSolution:
        """Solve again after one empirical Bayes fixed-point update of the ridge."""
        w = self.units.output_weights
        weighted_count = self.prior.log_det_weight * self.degrees_of_freedom
        ridge = weighted_count * self.variance / (w @ w + MIN_SQUARED_WEIGHT)
        return solve_output_weights(self.dataset, self.units, self.prior, ridge)


def solve_output_weights(
    dataset: Dataset, units: Units, prior: Prior, ridge: float = 0.0
) -> RidgeSolution:
    """Fit the coefficients of Gaussian units by ridge regression, and compute the cost.

    Parameters
    ----------
    dataset : Dataset
    units : Units
        Their centres and radii stay fixed.
    prior : Prior
    ridge : float
        λ, which is raised to ``prior.min_ridge`` per sample if it is smaller.

    Returns
    -------
    RidgeSolution
        Its cost is infinite if the Gram matrix cannot be factored.
    """
    n_samples, n_units = len(dataset), len(units)
    ridge = max(ridge, prior.min_ridge * n_samples)

    n_slopes = len(units.features) if prior.fit_slopes else 0
    expanded = dataset.expand_features(units.features)
    A = np.empty((n_units + n_slopes + 1, n_samples), expanded.dtype)
    s = compute_squared_distances(expanded, units.centres, units.radii, out=A[:n_units])
    evaluate_gaussian(s)
    A[n_units:] = expanded[-1 - n_slopes :]
    A *= dataset.sqrt_weights.astype(A.dtype)

    gram = _compute_ridge_gram(A, n_units, ridge)
    solution = _solve_by_cholesky(dataset, prior, units, ridge, A, gram)
    if A.dtype == np.float32 and not _is_well_conditioned(solution):
        A = A.astype(float)
        gram = _compute_ridge_gram(A, n_units, ridge)
        solution = _solve_by_cholesky(dataset, prior, units, ridge, A, gram)
    return solution


def compute_radius_deviations(units: Units) -> Array:
    """Return each log radius minus the mean log radius of its feature."""
    log_radii = np.log(units.radii)
    return log_radii - log_radii.mean(axis=0)


def _compute_ridge_gram(A: Array, n_units: int, ridge: float) -> Array:
    """Compute G + λI in double precision."""
    gram = (A @ A.T).astype(float, copy=False)
    diagonal = np.einsum("ii->i", gram)
    diagonal[:n_units] += ridge
    diagonal[n_units:-1] += SLOPE_RIDGE * A.shape[1]
    return gram


def _is_well_conditioned(solution: RidgeSolution) -> bool:
    """Return whether every Cholesky pivot is well above single-precision rounding error."""
    pivots = solution.cholesky.diagonal() ** 2
    min_pivots = MIN_RELATIVE_PIVOT * solution.gram.diagonal()
    return bool(solution.cost < np.inf and (pivots > min_pivots).all())


def _solve_by_cholesky(
    dataset: Dataset, prior: Prior, units: Units, ridge: float, A: Array, gram: Array
) -> RidgeSolution:
    """Solve the normal equations (G + λI) w = A y, and compute the cost."""
    n_samples = len(dataset)
    L, failed = lapack.dpotrf(gram, lower=True)
    moments = A @ dataset.weighted_y.astype(A.dtype, copy=False)
    coefficients = np.zeros(len(A)) if failed else lapack.dpotrs(L, moments, lower=True)[0]

    w = coefficients[: len(units)]
    residual = dataset.weighted_y - coefficients.astype(A.dtype, copy=False) @ A
    variance = float(residual @ residual + ridge * (w @ w)) / n_samples + MIN_VARIANCE
    if failed:
        cost = np.inf
    else:
        cost = n_samples / 2 * np.log(variance) + _compute_penalty(units, prior, L, ridge)
    units = units.with_coefficients(coefficients)
    return RidgeSolution(dataset, prior, units, ridge, A, gram, L, residual, variance, cost)


def _compute_penalty(units: Units, prior: Prior, L: Array, ridge: float) -> float:
    """Compute the log-determinant term of the cost, plus the priors on centres and radii."""
    total = 0.0
    if prior.log_det_weight:
        # log det(I + G/λ) = 2 Σ log L_ii - m log λ
        log_det = 2 * np.log(L.diagonal()).sum()
        total += prior.log_det_weight * (log_det - len(units) * np.log(ridge))
    if prior.penalizes_units:
        deviations = compute_radius_deviations(units)
        total += prior.log_radius_penalty * np.vdot(deviations, deviations)
        total += prior.centre_penalty * np.vdot(units.centres, units.centres)
    return total / 2
