"""Maximise the marginal likelihood of a Gaussian process over its hyperparameters.

The curvature is the average information matrix (Gilmour, Thompson and Cullis, 1995). It costs less
than the gradient, and saves most of the steps that a quasi-Newton method would take.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import get_blas_funcs, solve_triangular

from ..core.basis import expand_quadratic
from ..core.dataset import Dataset
from ..core.types import Array
from .gaussian_process import GaussianProcess, Kernel, compute_posterior

# Of log 1/r², log linear and log noise. Beyond them, a term is flat or lost in rounding.
LOG_BOUNDS = ((-16.0, 12.0), (-12.0, 30.0), (-32.0, 8.0))
MAX_LOG_STEP = 4.0
# The damping μ adds μ (|gradient| + 1) to each curvature. So where the cost is nearly linear in a
# logarithm, as for a term that is fading away, a step is about 1 / μ long.
MIN_DAMPING = 0.2
TOLERANCE = 1e-3  # nats per sample: a step that gains less lowers the error by under 0.1%


def maximize_likelihood(kernel: Kernel, dataset: Dataset, max_steps: int) -> GaussianProcess:
    """Return the posterior after at most ``max_steps`` damped Newton steps."""
    low, high = np.repeat(LOG_BOUNDS, [len(kernel.features), 1, 1], axis=0).T
    spacings = compute_level_spacings(kernel.warp(dataset.X)[:, kernel.features])

    def evaluate_parameters(parameters: Array) -> tuple[GaussianProcess, Array]:
        """Return the posterior, and the prior's cost for each hyperparameter."""
        candidate = replace(kernel, parameters=parameters.clip(low, high))
        # On a few levels, spikes are as likely as a smooth curve. This prior prefers the curve.
        prior_costs = np.append((spacings / candidate.length_scales) ** 2, [0, 0])
        return compute_posterior(candidate, dataset), prior_costs

    process, prior_costs = evaluate_parameters(kernel.parameters)
    damping = 2.5 * MIN_DAMPING
    for _ in range(max_steps):
        # The prior's costs are exponentials, and so equal their own derivatives.
        gradient = compute_gradient(process) + prior_costs
        H = compute_information(process) + np.diag(prior_costs)
        for _ in range(3):
            step = -np.linalg.solve(H + damping * np.diag(np.abs(gradient) + 1), gradient)
            step = step.clip(-MAX_LOG_STEP, MAX_LOG_STEP)
            trial, trial_costs = evaluate_parameters(process.kernel.parameters + step)
            gain = process.cost + prior_costs.sum() - trial.cost - trial_costs.sum()
            if gain > 0:
                process, prior_costs = trial, trial_costs
                break
            damping *= 4
        if not gain > TOLERANCE * len(dataset):
            break
        damping = max(damping / 2, MIN_DAMPING)
    return process


def compute_level_spacings(X: Array) -> Array:
    """Return the mean distance between adjacent distinct values of each feature."""
    gap_counts = np.count_nonzero(np.diff(np.sort(X, axis=0), axis=0), axis=0)
    return np.ptp(X, axis=0) / gap_counts.clip(1)


def compute_gradient(process: GaussianProcess) -> Array:
    """Compute ∂cost/∂θ = ½ Σ_kl W_kl ∂K_kl/∂θ, where W = K⁻¹ - α αᵀ / a (eq. 5.9).

    For θ_j = log 1/r_j², ∂K_kl/∂θ_j = linear z_kj z_lj - gaussian_kl (z_kj - z_lj)².
    """
    kernel, Z = process.kernel, process.Z
    # W is symmetric, so one triangle with half of the diagonal gives the half-sum.
    add_outer = get_blas_funcs("syr", [Z])
    W = add_outer(-1 / process.amplitude, process.alpha, a=process.inverse, lower=True).T
    np.einsum("ii->i", W)[:] /= 2
    by_noise = W.diagonal() @ (kernel.noise / process.dataset.weights)
    by_slope = kernel.linear * np.einsum("kj,kj->j", Z, W @ Z)
    W *= process.gaussian
    by_distance = 2 * np.einsum("kj,kj->j", Z, W @ Z) - (W.sum(axis=0) + W.sum(axis=1)) @ Z**2
    return np.append(by_distance + by_slope, [by_slope.sum(), by_noise])


def compute_information(process: GaussianProcess) -> Array:
    """Compute the average information Vᵀ K⁻¹ V / 2a, where V has the columns (∂K/∂θ) α."""
    kernel, Z, alpha = process.kernel, process.Z, process.alpha
    y = process.dataset.y
    n_features = Z.shape[1]
    # Σ_l gaussian_kl α_l times z_lj², z_lj and 1: the terms of the expanded square
    sums = (alpha.astype(Z.dtype) * expand_quadratic(Z)) @ process.gaussian
    by_distance = 2 * Z.T * sums[n_features:-1] - sums[:n_features] - Z.T**2 * sums[-1]
    by_slope = kernel.linear * (alpha @ Z)[:, None] * Z.T
    by_noise = kernel.noise * alpha / process.dataset.weights
    V = np.vstack([by_distance + by_slope, by_slope.sum(axis=0), by_noise])
    V -= np.outer(V @ alpha, y) / (len(y) * process.amplitude)  # the amplitude is profiled out
    whitened = solve_triangular(
        process.cholesky, V.T.astype(Z.dtype), lower=True, check_finite=False
    ).astype(float)
    return whitened.T @ whitened / (2 * process.amplitude)
