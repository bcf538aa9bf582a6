"""Validate the data arguments of ``fit``."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import column_or_1d, validate_data

from ..core.arrays import check_matrix, check_vector, fill_masked
from ..core.dataset import Dataset
from ..core.types import Array

MIN_SAMPLES = 4  # fewer leave nothing to train on once some are held out


def check_dataset(X: Any, y: Any, sample_weight: Any) -> Dataset:
    """Return the arguments as a dataset of finite floats, still in their original units."""
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None.")
    features = check_matrix(X)
    y = fill_masked(y)
    if y.ndim == 2 and y.shape[1] > 1:
        raise ValueError(
            f"y has {y.shape[1]} columns, but the estimator predicts one target. For several, wrap "
            "it in sklearn.multioutput.MultiOutputRegressor."
        )
    target = check_vector(column_or_1d(y, warn=True), "y", len(features))
    if len(target) < MIN_SAMPLES:
        raise ValueError(
            f"X has {len(target)} sample(s), but fit requires at least {MIN_SAMPLES} samples."
        )
    # scikit-learn rejects some column labels. A dummy estimator detects them before the fit.
    validate_data(BaseEstimator(), X, skip_check_array=True)
    return Dataset(features, target, _check_sample_weight(sample_weight, len(target)))


def _check_sample_weight(sample_weight: Any, n_samples: int) -> Array:
    """Return the weights as a non-negative float array: all ones if they are None."""
    if sample_weight is None:
        return np.ones(n_samples)
    weights = check_vector(sample_weight, "sample_weight", n_samples)
    if weights.min() < 0 or not weights.any():
        raise ValueError(
            "sample_weight must not be negative, nor all weights zero, "
            f"got values from {weights.min():g} to {weights.max():g}."
        )
    return weights
