from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import least_squares

from rbfbook.core import levenberg_marquardt
from rbfbook.core.levenberg_marquardt import minimize_levenberg_marquardt
from rbfbook.core.objective import Prior, solve_output_weights
from rbfbook.least_squares import activations


def perturb_units(units, centre_shift, radius_factor=1.0):
    """Return a copy of ``units`` with shifted centres and scaled radii."""
    return replace(units, centres=units.centres + centre_shift, radii=radius_factor * units.radii)


@pytest.mark.parametrize("steps_per_matrix", [1, 5])
def test_search_recovers_planted_units(planted_dataset, planted_units, steps_per_matrix):
    perturbed = perturb_units(planted_units, centre_shift=0.08, radius_factor=1.3)
    initial = solve_output_weights(planted_dataset, perturbed, Prior())
    units = minimize_levenberg_marquardt(initial, 60, steps_per_matrix).units
    assert units.centres == pytest.approx(planted_units.centres)
    assert units.radii == pytest.approx(planted_units.radii)


def test_block_diagonal_search_recovers_planted_units_and_slopes(
    planted_dataset, planted_units, monkeypatch
):
    monkeypatch.setattr(levenberg_marquardt, "MAX_DENSE_PARAMETERS", 0)
    dataset = replace(planted_dataset, y=planted_dataset.y + planted_dataset.X[:, 1])
    perturbed = perturb_units(planted_units, centre_shift=0.05, radius_factor=1.3)
    initial = solve_output_weights(dataset, perturbed, Prior(fit_slopes=True))
    units = minimize_levenberg_marquardt(initial, 400, steps_per_matrix=20).units
    assert units.centres == pytest.approx(planted_units.centres, abs=1e-3)
    assert units.slopes == pytest.approx([0, 1], abs=1e-3)


def test_search_reaches_scipy_optimum_on_noisy_data(planted_dataset, planted_units, rng):
    dataset = replace(planted_dataset, y=planted_dataset.y + rng.normal(0, 0.1, 300))

    def compute_residuals(parameters):
        centres, radii, weights, bias = np.split(parameters, [6, 9, 12])
        return activations(dataset.X, centres.reshape(3, 2), radii) @ weights + bias - dataset.y

    start = np.concatenate([planted_units.centres.ravel(), planted_units.radii[:, 0], np.ones(4)])
    expected = least_squares(compute_residuals, start).cost

    perturbed = perturb_units(planted_units, centre_shift=0.05)
    initial = solve_output_weights(dataset, perturbed, Prior())
    residual = minimize_levenberg_marquardt(initial, 50, tolerance=1e-9).residual
    assert residual @ residual / 2 == pytest.approx(expected, rel=1e-6)


def test_search_converges_from_excessive_ridge(planted_dataset, planted_units):
    perturbed = perturb_units(planted_units, centre_shift=0.05)
    initial = solve_output_weights(planted_dataset, perturbed, Prior(log_det_weight=1), ridge=30)
    assert minimize_levenberg_marquardt(initial, 40, damping=1e-5).residual.std() < 1e-3
