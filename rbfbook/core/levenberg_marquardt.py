"""Levenberg-Marquardt on the centres and radii: each step solves (H + μD) step = -gradient."""

import math
from collections.abc import Callable

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs

from .basis import compute_min_radius
from .derivatives import (
    compute_gauss_newton_blocks,
    compute_gauss_newton_matrix,
    compute_gradient,
)
from .objective import RidgeSolution, solve_output_weights
from .threads import limit_threads
from .types import Array
from .units import Units

type Solver = Callable[[Array], Array]
type SecantPairs = list[tuple[Array, Array]]  # each a step, and the change of the gradient

INITIAL_DAMPING = 0.05  # nearly a Gauss-Newton step, which one or two rejections will shorten
DAMPING_FACTOR = 4  # multiplies μ after a rejected step, and divides it after an accepted one
MAX_REJECTIONS = 12  # by then μ is ten million times larger, and no step will be accepted
TOLERANCE = 0.01  # in nats, the unit of the cost
MAX_DENSE_PARAMETERS = 1300  # beyond this, a block-diagonal H converges in less time
MIN_CURVATURE = 1e-9  # so that there is damping where the cost is flat
MIN_CENTRE_SCALING = 0.1  # D measures a centre's step in radii, but in at most about three units
BACKTRACKING_FACTOR = 4  # a rejected L-BFGS step is retried once, divided by this

# The quadratic model is local, so these bound the change of a logarithm in one step.
MAX_LOG_RADIUS_STEP = 2
MAX_LOG_RIDGE_STEP = 3
MAX_RADIUS = 1e3  # such a unit is constant over the data


@limit_threads()
def minimize_levenberg_marquardt(
    solution: RidgeSolution,
    max_steps: int,
    steps_per_matrix: int = 1,
    tolerance: float = TOLERANCE,
    damping: float = INITIAL_DAMPING,
) -> RidgeSolution:
    """Minimise the cost over the centres and radii, by damped Gauss-Newton steps.

    Parameters
    ----------
    solution : RidgeSolution
        The starting point.
    max_steps : int
    steps_per_matrix : int
        The number of steps that reuse each factored matrix, with L-BFGS corrections. For a large
        network, a matrix costs as much as dozens of gradients.
    tolerance : float
        Stop when the steps of one matrix lower the cost by less than this.
    damping : float
        The initial μ, as a fraction of the mean curvature.

    Returns
    -------
    RidgeSolution
        The solution with the lowest cost found.
    """
    for _ in range(math.ceil(max_steps / steps_per_matrix)):
        previous = solution
        gradient = compute_gradient(previous)
        if len(gradient) <= MAX_DENSE_PARAMETERS:
            H = compute_gauss_newton_matrix(previous)[None]
        else:
            H = compute_gauss_newton_blocks(previous)
        for _ in range(MAX_REJECTIONS):
            solver = _make_damped_solver(previous, gradient, H, damping)
            if solver is not None:
                solution = _take_lbfgs_steps(previous, gradient, solver, steps_per_matrix)
            if solution is not previous:
                break
            damping *= DAMPING_FACTOR
        damping /= DAMPING_FACTOR
        if not previous.cost - solution.cost >= tolerance:
            break
    return solution


def apply_step(solution: RidgeSolution, step: Array) -> RidgeSolution:
    """Add ``step`` to the parameters, within their bounds, and solve for the weights again."""
    units = solution.units
    n_units, n_features = units.centres.shape
    unit_steps = step[:-1].reshape(n_units, -1)
    centres = units.centres + unit_steps[:, :n_features]
    log_radius_steps = unit_steps[:, n_features:].clip(-MAX_LOG_RADIUS_STEP, MAX_LOG_RADIUS_STEP)
    min_radius = solution.prior.min_radius or compute_min_radius(len(solution.dataset))
    radii = (units.radii * np.exp(log_radius_steps)).clip(min_radius, MAX_RADIUS)
    log_ridge_step = min(max(step[-1], -MAX_LOG_RIDGE_STEP), MAX_LOG_RIDGE_STEP)
    ridge = solution.ridge * np.exp(log_ridge_step)
    units = Units(units.features, centres, radii)
    return solve_output_weights(solution.dataset, units, solution.prior, ridge)


def _make_damped_solver(
    solution: RidgeSolution, gradient: Array, H: Array, damping: float
) -> Solver | None:
    """Return the function v ↦ (H + μD)⁻¹ v, or None if the Cholesky factorisation fails.

    ``H`` is a stack of diagonal blocks, which has one block if the matrix is dense.
    """
    n_units, n_features = solution.units.centres.shape
    n_blocks, block_size, _ = H.shape
    D: Array = np.ones((n_units, n_blocks * block_size // n_units))
    D[:, :n_features] = solution.units.radii**-2 + MIN_CENTRE_SCALING
    D = D.reshape(n_blocks, block_size)
    mean_curvature = np.einsum("ijj->ij", H).ravel() @ (1 / D.ravel()) / D.size + MIN_CURVATURE

    damped = H.copy()
    np.einsum("ijj->ij", damped)[:] += damping * mean_curvature * D
    potrf = get_lapack_funcs("potrf", (H,))
    trsv = get_blas_funcs("trsv", (H,))  # for one vector, several times as fast as potrs
    factors = []
    for block in damped:
        factor, failed = potrf(block.T, lower=True, overwrite_a=True, clean=False)
        if failed:
            return None
        factors.append(factor)

    # H has no row for log λ. This bound on its curvature keeps its step below 1.
    weighted_count = solution.prior.log_det_weight * solution.degrees_of_freedom
    ridge_curvature = 1 + weighted_count / 2 + abs(gradient[-1])
    ridge_step_size = 1 / ridge_curvature / (1 + damping)

    def solve_damped_system(vector: Array) -> Array:
        """Compute (H + μD)⁻¹ vector from the Cholesky factors."""
        result = ridge_step_size * vector
        systems = zip(factors, vector[:-1].reshape(n_blocks, block_size), strict=True)
        # L⁻ᵀ L⁻¹ v, for each block's factor L
        parts = [trsv(L, trsv(L, v, lower=True), lower=True, trans=True) for L, v in systems]
        result[:-1] = np.concatenate(parts)
        return result

    return solve_damped_system


def _take_lbfgs_steps(
    solution: RidgeSolution, gradient: Array, solver: Solver, max_steps: int
) -> RidgeSolution:
    """Take L-BFGS steps, preconditioned by ``solver``, until one fails to lower the cost."""
    pairs: SecantPairs = []
    for remaining_steps in reversed(range(max_steps)):
        step = -_compute_lbfgs_direction(solver, pairs, gradient)
        candidate = apply_step(solution, step)
        if pairs and not candidate.cost < solution.cost:
            step = step / BACKTRACKING_FACTOR
            candidate = apply_step(solution, step)
        if not candidate.cost < solution.cost:
            break
        solution = candidate
        if remaining_steps:
            new_gradient = compute_gradient(solution)
            gradient_change = new_gradient - gradient
            curvature = step @ gradient_change
            if curvature > 0:  # the curvature condition, which keeps the update positive definite
                pairs.append((step / curvature**0.5, gradient_change / curvature**0.5))
            gradient = new_gradient
    return solution


def _compute_lbfgs_direction(solver: Solver, pairs: SecantPairs, gradient: Array) -> Array:
    """Apply the L-BFGS two-loop recursion, for pairs normalised to step · change = 1."""
    alphas = []
    for step, change in reversed(pairs):
        alphas.append(step @ gradient)
        gradient = gradient - alphas[-1] * change
    direction = solver(gradient)
    for (step, change), alpha in zip(pairs, reversed(alphas), strict=True):
        direction += (alpha - change @ direction) * step
    return direction
