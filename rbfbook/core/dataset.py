"""The container for training samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from .basis import expand_quadratic
from .types import Array

type FeatureIndices = Sequence[int] | Array

EXTREME_SAMPLE_COUNT = 3  # at each end of each feature: enough to confirm an effect
EXPANSION_CACHE_SIZE = 8  # a population uses a few feature masks at a time


@dataclass(eq=False)
class Dataset:
    """Features ``X`` of shape (n_samples, n_features), with a target and a weight per sample."""

    X: Array
    y: Array
    weights: Array

    @classmethod
    def from_arrays(cls, X: Array, y: Array) -> Self:
        """Create a dataset in which every sample has weight 1."""
        return cls(X, y, np.ones(len(y)))

    def __len__(self) -> int:
        return len(self.y)

    def take_samples(self, indices: Array | slice) -> Dataset:
        """Return the samples at ``indices``, with their weights rescaled to mean 1."""
        weights = self.weights[indices]
        return Dataset(self.X[indices], self.y[indices], weights / weights.mean())

    def take_first(self, n_samples: int) -> Dataset:
        """Return the first ``n_samples`` samples."""
        return self.take_samples(slice(n_samples))

    def shuffle_samples(self, rng: np.random.Generator) -> Dataset:
        """Return a copy with the samples in random order."""
        return self.take_samples(rng.permutation(len(self)))

    def order_extremes_first(self) -> Array:
        """Return a permutation that moves the extreme samples of each feature to the front.

        A plain subsample of a large dataset would omit a rare category, and so its effect.
        """
        order = np.argsort(self.X, axis=0, kind="stable")
        extremes = np.concatenate([order[:EXTREME_SAMPLE_COUNT], order[-EXTREME_SAMPLE_COUNT:]])
        is_extreme = np.isin(np.arange(len(self)), extremes)
        # Interleave the two kinds, so that half of any prefix is still a plain subsample.
        keys = np.where(is_extreme, 2 * np.cumsum(is_extreme), 2 * np.cumsum(~is_extreme) + 1)
        return np.argsort(keys)

    def to_float32(self) -> Dataset:
        """Return the dataset with ``X`` in single precision, which halves the cost of distances."""
        return Dataset(self.X.astype(np.float32), self.y, self.weights)

    @cached_property
    def sqrt_weights(self) -> Array:
        """The factor per sample that reduces weighted least squares to ordinary least squares."""
        return np.sqrt(self.weights / self.weights.mean())

    @cached_property
    def weighted_y(self) -> Array:
        """The target times ``sqrt_weights``."""
        return self.sqrt_weights * self.y

    def expand_features(self, features: FeatureIndices) -> Array:
        """Return :func:`expand_quadratic` of the columns ``features``, from a FIFO cache."""
        key = tuple(features)
        cache = self._expansion_cache
        if key not in cache:
            if len(cache) >= EXPANSION_CACHE_SIZE:
                oldest_key = next(iter(cache))
                del cache[oldest_key]
            cache[key] = expand_quadratic(self.X[:, key])
        return cache[key]

    @cached_property
    def _expansion_cache(self) -> dict[tuple[int, ...], Array]:
        return {}
