import numpy as np
import pytest

from rbfbook.core.dataset import Dataset
from rbfbook.core.objective import Prior, solve_output_weights


@pytest.mark.parametrize(("separation", "expected_dtype"), [(1, np.float32), (1e-3, np.float64)])
def test_float32_falls_back_to_float64_only_for_nearly_collinear_features(
    planted_units, rng, separation, expected_dtype
):
    x, difference = rng.normal(size=(2, 500))
    X = np.column_stack([x, x + separation * difference])
    dataset = Dataset.from_arrays(X, difference + rng.normal(0, 0.1, 500))
    prior = Prior(fit_slopes=True)
    single = solve_output_weights(dataset.to_float32(), planted_units, prior)
    double = solve_output_weights(dataset, planted_units, prior)
    assert single.residual == pytest.approx(double.residual, abs=1e-3)
    assert single.A.dtype == expected_dtype
