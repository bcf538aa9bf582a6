import numpy as np
import pytest

from rbfbook.core.normal_equations import RANK_CUTOFF, solve_normal_equations


def make_matrix(singular_values, rng):
    """Draw a random matrix of 200 rows with the given singular values."""
    n_columns = len(singular_values)
    U, _ = np.linalg.qr(rng.normal(size=(200, n_columns)))
    V, _ = np.linalg.qr(rng.normal(size=(n_columns, n_columns)))
    return U * singular_values @ V.T


@pytest.mark.parametrize("min_sigma", [1e-2, 1e-4, 1e-5, 1e-8, 0])
def test_solution_matches_lstsq_at_any_condition_number(rng, min_sigma):
    singular_values = [1, 1, 0.5, 0.1, 0.1, 0.01, min_sigma, min_sigma]
    matrices = np.array([make_matrix(singular_values, rng) for _ in range(3)])
    y = rng.normal(size=200)
    solutions = solve_normal_equations(matrices.swapaxes(1, 2) @ matrices, y @ matrices)
    for A, weights in zip(matrices, solutions, strict=True):
        expected = np.linalg.lstsq(A, y, rcond=RANK_CUTOFF)[0]
        assert np.linalg.norm(weights - expected) < 1e-3 * np.linalg.norm(expected)
