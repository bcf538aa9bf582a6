from dataclasses import replace

import numpy as np
import pytest

from rbfbook.core import derivatives
from rbfbook.core.dataset import Dataset
from rbfbook.core.derivatives import compute_gauss_newton_matrix, compute_gradient, compute_jacobian
from rbfbook.core.levenberg_marquardt import apply_step
from rbfbook.core.objective import Prior, solve_output_weights
from rbfbook.core.units import Units

STEP_SIZE = 1e-6
PRIORS = {
    "squared error": Prior(),
    "all penalties": Prior(log_det_weight=1, log_radius_penalty=2, centre_penalty=0.2),
    "linear part": Prior(log_det_weight=1, centre_penalty=1, fit_slopes=True),
}


def compute_central_differences(solution, function):
    """Differentiate ``function(solution)`` numerically, with one row per parameter."""
    steps = STEP_SIZE * np.eye(len(compute_gradient(solution)))
    differences = [
        function(apply_step(solution, step)) - function(apply_step(solution, -step))
        for step in steps
    ]
    return np.array(differences) / (2 * STEP_SIZE)


def sample_units(radii_per_unit, rng):
    """Draw four random units on two features."""
    return Units([0, 1], rng.random((4, 2)), rng.uniform(0.2, 0.5, (4, radii_per_unit)))


@pytest.fixture
def weighted_dataset(planted_dataset, rng):
    """The planted dataset with unequal sample weights."""
    return replace(planted_dataset, weights=rng.uniform(0.5, 2, 300))


@pytest.mark.parametrize("radii_per_unit", [1, 2])
@pytest.mark.parametrize("prior", PRIORS.values(), ids=PRIORS)
def test_gradient_matches_finite_differences(weighted_dataset, rng, prior, radii_per_unit):
    units = sample_units(radii_per_unit, rng)
    solution = solve_output_weights(weighted_dataset, units, prior, ridge=prior.log_det_weight)
    expected = compute_central_differences(solution, lambda shifted: shifted.cost)
    assert compute_gradient(solution) == pytest.approx(expected, rel=1e-4, abs=1e-5)


@pytest.mark.parametrize("radii_per_unit", [1, 2])
@pytest.mark.parametrize("prior", PRIORS.values(), ids=PRIORS)
def test_jacobian_matches_finite_differences(weighted_dataset, rng, prior, radii_per_unit):
    units = sample_units(radii_per_unit, rng)
    solution = solve_output_weights(weighted_dataset, units, prior, ridge=prior.log_det_weight)
    expected = compute_central_differences(solution, lambda shifted: shifted.A.sum(axis=0))[:-1]
    assert compute_jacobian(solution).reshape(-1, 300) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("radii_per_unit", [1, 2])
def test_gauss_newton_matrix_matches_finite_differences_at_exact_fit(
    weighted_dataset, planted_units, radii_per_unit
):
    units = replace(planted_units, radii=np.tile(planted_units.radii, radii_per_unit))
    solution = solve_output_weights(weighted_dataset, units, Prior())
    # Each step solves for the weights again, so this Jacobian includes the variable projection.
    J = compute_central_differences(solution, lambda shifted: shifted.residual)[:-1]
    H = compute_gauss_newton_matrix(solution)
    assert H * solution.variance == pytest.approx(J @ J.T, rel=1e-4, abs=1e-6)


def test_gauss_newton_matrix_with_log_det_term_matches_formula(planted_dataset, planted_units, rng):
    units = replace(planted_units, centres=rng.random((3, 2)))
    solution = solve_output_weights(planted_dataset, units, Prior(log_det_weight=1), ridge=1e-7)
    A = solution.A
    w = solution.units.output_weights
    J = compute_jacobian(solution).reshape(9, 300)
    J = J - np.linalg.lstsq(A.T, J.T)[0].T @ A
    block_scales = np.outer(w, w) / solution.variance + np.linalg.inv(A @ A.T)[:-1, :-1]
    expected = J @ J.T * np.kron(block_scales, np.ones((3, 3)))
    assert compute_gauss_newton_matrix(solution) == pytest.approx(expected, rel=1e-5)


def test_priors_add_their_exact_hessian(planted_dataset, rng):
    units = sample_units(2, rng)
    prior = Prior(log_radius_penalty=2, centre_penalty=4)
    plain = solve_output_weights(planted_dataset, units, Prior())
    penalized = solve_output_weights(planted_dataset, units, prior)
    expected = compute_central_differences(penalized, compute_gradient)
    expected -= compute_central_differences(plain, compute_gradient)
    actual = compute_gauss_newton_matrix(penalized) - compute_gauss_newton_matrix(plain)
    assert actual == pytest.approx(expected[:-1, :-1], abs=1e-3)


def test_subsampled_gauss_newton_matrix_approximates_full_matrix(planted_units, rng, monkeypatch):
    X = rng.random((6000, 2))
    dataset = Dataset.from_arrays(X, np.sin(5 * X).sum(axis=1))
    solution = solve_output_weights(dataset, planted_units, Prior(log_det_weight=1), ridge=0.01)
    subsampled = compute_gauss_newton_matrix(solution)
    monkeypatch.setattr(derivatives, "MAX_HESSIAN_SAMPLES", 6000)
    full = compute_gauss_newton_matrix(solution)
    assert 0 < np.linalg.norm(subsampled - full) < 0.15 * np.linalg.norm(subsampled)
