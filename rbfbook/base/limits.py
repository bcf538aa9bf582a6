"""Limits on the size of a fit, and on the number of units that a dataset can support."""

from math import inf
from typing import NamedTuple

import numpy as np

from ..core.types import Array

MAX_ACTIVATIONS = 500_000_000  # samples × units: a fit holds three copies, which fill 12 GB
MIN_SAMPLES_PER_UNIT = 3  # with fewer, least squares mostly fits the noise
PREFIX_SAMPLES_PER_UNIT = 4  # finding enough distinct samples in a prefix avoids sorting them all


class SizeLimits(NamedTuple):
    """The maximum sizes of a fit. A larger one would take hours or exhaust the memory."""

    units: float = inf
    samples: float = inf
    features: float = inf
    activations: float = MAX_ACTIVATIONS

    def check_size(
        self, estimator_name: str, n_samples: int, n_features: int, n_units: int
    ) -> None:
        """Raise ValueError if any size exceeds its limit."""
        for size, maximum, quantity, hint in [
            (n_units, self.units, "units", "Request fewer units"),
            (n_samples, self.samples, "samples", "Fit a random subsample"),
            (n_features, self.features, "features", "Select some, or use principal components"),
            (n_samples * n_units, self.activations, "samples × units", "Use fewer of either"),
        ]:
            if size > maximum:
                raise ValueError(
                    f"{estimator_name} supports at most {maximum:,} {quantity}, got {size:,}. "
                    f"{hint}."
                )


def clip_unit_count(requested_unit_count: int, X: Array) -> int:
    """Limit the number of units to the distinct samples, and to a third of all the samples."""
    n_distinct = len(np.unique(X[: PREFIX_SAMPLES_PER_UNIT * requested_unit_count], axis=0))
    if n_distinct < requested_unit_count:
        n_distinct = len(np.unique(X, axis=0))
    return min(requested_unit_count, n_distinct, max(1, len(X) // MIN_SAMPLES_PER_UNIT))
