"""The gradient of the cost, and its Gauss-Newton approximation of the Hessian.

The parameter vector holds each unit's centre and log radii, unit by unit, and then log λ. As in
:mod:`.objective`, κ is the weight of the log-determinant term.
"""

import math

import numpy as np

from .objective import RidgeSolution, compute_radius_deviations
from .types import Array

MAX_HESSIAN_SAMPLES = 1500  # the gradient is exact, so a subsample suffices for the Hessian


def compute_gradient(solution: RidgeSolution) -> Array:
    """Compute the gradient of the cost in the parameters, by the chain rule through s = -log φ."""
    prior, units = solution.prior, solution.units
    kappa = prior.log_det_weight
    c = units.centres
    w = units.output_weights
    precision = units.radii**-2
    n_features = c.shape[1]

    # P_ik = ∂cost/∂s_ik = φ_ik (w_i e_k / variance - κ [(G + λI)⁻¹ A]_ik), for residuals e.
    # Its product with the expanded features gives Σ_k P_ik x_kj², Σ_k P_ik x_kj and Σ_k P_ik.
    expanded = solution.dataset.expand_features(units.features)
    A = solution.A[: len(units)]
    if kappa:
        P = np.multiply.outer(w / solution.variance, solution.residual)
        P -= (kappa * solution.inverse_gram[: len(units)]) @ solution.A
        moments = (P * A) @ expanded.T
    else:  # the same without forming P, which dominates the time on a large dataset
        weighted = expanded * solution.residual.astype(A.dtype)
        moments = (w / solution.variance)[:, None] * (A @ weighted.T)
    second_moments = moments[:, :n_features]
    first_moments = moments[:, n_features:-1]
    totals = moments[:, -1:]

    # ∂cost/∂c_ij = -2 Σ_k P_ik (x_kj - c_ij) / r_ij²
    offsets = first_moments - c * totals
    d_centres = -2 * precision * offsets
    # ∂cost/∂log r_ij = -2 Σ_k P_ik (x_kj - c_ij)² / r_ij²
    d_log_radii = -2 * precision * (second_moments - c * (first_moments + offsets))
    if units.radii.shape != c.shape:  # each unit has one radius for all its features
        d_log_radii = d_log_radii.sum(axis=1, keepdims=True)
    if prior.penalizes_units:
        d_centres += prior.centre_penalty * c
        d_log_radii += prior.log_radius_penalty * compute_radius_deviations(units)

    # ∂cost/∂log λ = (λ‖w‖² / variance - κ × degrees of freedom) / 2. With κ = 0, λ is fixed.
    d_log_ridge = 0.0
    if kappa:
        weight_penalty = solution.ridge * (w @ w) / solution.variance
        d_log_ridge = (weight_penalty - kappa * solution.degrees_of_freedom) / 2
    return np.append(np.concatenate([d_centres, d_log_radii], axis=1), d_log_ridge)


def compute_jacobian(solution: RidgeSolution, samples: slice = slice(None)) -> Array:
    """Differentiate each unit's activation by its own centre and log radii.

    Parameters
    ----------
    solution : RidgeSolution
    samples : slice
        The samples at which to differentiate.

    Returns
    -------
    array of shape (n_units, n_parameters_per_unit, n_samples)
    """
    units = solution.units
    n_units, n_features = units.centres.shape
    x = solution.dataset.expand_features(units.features)[n_features:-1, samples]
    J = np.empty((n_units, n_features + units.radii.shape[1], x.shape[1]), x.dtype)

    # ∂φ_i/∂c_ij = 2 φ_i (x_j - c_ij) / r_ij²
    offsets = x - units.centres[..., None].astype(x.dtype)
    d_centres = offsets * solution.A[:n_units, None, samples].astype(x.dtype)
    d_centres *= (2 * units.radii[..., None] ** -2).astype(x.dtype)
    J[:, :n_features] = d_centres

    # ∂φ_i/∂log r_ij = (x_j - c_ij) ∂φ_i/∂c_ij, summed over j if the unit has one radius
    if units.radii.shape == units.centres.shape:
        np.multiply(d_centres, offsets, out=J[:, n_features:])
    else:
        np.einsum("ijk,ijk->ik", d_centres, offsets, out=J[:, -1])
    return J


def compute_gauss_newton_matrix(solution: RidgeSolution) -> Array:
    """Compute the Gauss-Newton matrix of the centres and log radii, under variable projection.

    For a parameter of unit i and one of unit l, with Jacobian rows a and b, the entry is

        (a⊥ · b⊥) (w_i w_l / variance + κ [(G + λI)⁻¹]_il) + the Hessian of the priors,

    where ⊥ projects onto the orthogonal complement of the activations.
    """
    n_units = len(solution.units)
    w = solution.units.output_weights
    stride = math.ceil(len(solution.dataset) / MAX_HESSIAN_SAMPLES)
    samples = slice(None, None, stride)

    J = compute_jacobian(solution, samples)
    block_size = J.shape[1]
    J = J.reshape(n_units * block_size, -1)

    # J⊥ = J - J Qᵀ Q, where the rows of Q span the activations
    Q = solution.inverse_cholesky @ np.ascontiguousarray(solution.A[:, samples])
    coordinates = J @ (stride * Q.T).astype(J.dtype)
    J -= coordinates @ Q.astype(J.dtype)

    H = J @ J.T
    log_det_term = solution.prior.log_det_weight * solution.unit_inverse_gram
    block_scales = stride * (np.outer(w, w) / solution.variance + log_det_term)
    H_by_unit = H.reshape(n_units, block_size, -1)  # a view, so H is scaled in place
    H_by_unit *= block_scales.astype(J.dtype).repeat(block_size, axis=1)[:, None]
    if solution.prior.penalizes_units:
        _add_prior_hessian(H, solution)
    return H


def compute_gauss_newton_blocks(solution: RidgeSolution) -> Array:
    """Compute a block-diagonal approximation of the Gauss-Newton matrix, without the projection.

    The result has shape (n_units, n_parameters_per_unit, n_parameters_per_unit).
    """
    prior, units = solution.prior, solution.units
    stride = math.ceil(len(solution.dataset) / MAX_HESSIAN_SAMPLES)
    J = compute_jacobian(solution, slice(None, None, stride))
    block_scales = stride * units.output_weights**2 / solution.variance
    blocks = (J @ J.swapaxes(1, 2)) * block_scales[:, None, None]
    n_features = units.centres.shape[1]
    diagonals = np.einsum("ijj->ij", blocks)
    diagonals[:, :n_features] += prior.centre_penalty
    diagonals[:, n_features:] += prior.log_radius_penalty
    return blocks


def _add_prior_hessian(H: Array, solution: RidgeSolution) -> None:
    """Add the Hessian of the priors on centres and log radii to ``H``, in place."""
    prior = solution.prior
    n_units, n_features = solution.units.centres.shape
    block_size = len(H) // n_units
    centring_matrix = np.eye(n_units) - 1 / n_units
    for j in range(n_features):
        H[j::block_size, j::block_size] += prior.centre_penalty * np.eye(n_units)
    for j in range(n_features, block_size):
        H[j::block_size, j::block_size] += prior.log_radius_penalty * centring_matrix
