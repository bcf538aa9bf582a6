from types import SimpleNamespace

import numpy as np
import pytest

from rbfbook.core.dataset import Dataset
from rbfbook.distillation.importance import compute_importances


def test_importance_in_linear_model_is_variance_of_term_even_for_rare_feature(rng):
    X = np.column_stack([rng.normal(size=(4000, 2)), np.arange(4000) < 2])
    slopes = np.array([2, 0, 50])
    teacher = SimpleNamespace(predict=lambda X: X @ slopes)
    importances = compute_importances(teacher, Dataset.from_arrays(X, X @ slopes), rng)
    assert importances == pytest.approx((X * slopes).var(axis=0), rel=0.3)
