"""The container for the units of a network, and their evaluation."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.utils import gen_even_slices

from .basis import BASES, compute_squared_distances, evaluate_gaussian, expand_quadratic
from .dataset import Dataset, FeatureIndices
from .types import Array

BLOCK_SIZE = 2**17  # activations computed at a time, so that they fit in the CPU cache
MAX_OFFSET = 1e100  # its square is still finite
COINCIDENCE_TOLERANCE = 1e-9  # centres closer than this differ only by rounding


@dataclass(eq=False)
class Units:
    """The units of a network, on a subset of the rescaled features.

    Attributes
    ----------
    features : sequence of int
        The indices of the columns that the units read.
    centres : array of shape (n_units, len(features))
    radii : array of shape (n_units, 1) or (n_units, len(features))
    coefficients : array
        The output weights, then the slopes if there is a linear part, then the bias. Empty until
        they have been solved for.
    """

    features: FeatureIndices
    centres: Array
    radii: Array
    coefficients: Array = field(default_factory=lambda: np.empty(0))

    def __len__(self) -> int:
        return len(self.centres)

    @property
    def output_weights(self) -> Array:
        """The weight of each unit."""
        return self.coefficients[: len(self)]

    @property
    def slopes(self) -> Array:
        """The slope for each feature: zero if there is no linear part."""
        slopes = self.coefficients[len(self) : -1]
        return slopes if slopes.size else np.zeros(len(self.features))

    @property
    def bias(self) -> float:
        """The constant term."""
        return self.coefficients[-1]

    def take_units(self, indices: Array | slice) -> Units:
        """Return the units at ``indices``, without coefficients."""
        return Units(self.features, self.centres[indices], self.radii[indices])

    def append_units(self, others: Units) -> Units:
        """Return these units followed by ``others``, without coefficients."""
        centres = np.vstack([self.centres, others.centres])
        radii = np.vstack([self.radii, others.radii])
        return Units(self.features, centres, radii)

    def with_coefficients(self, coefficients: Array) -> Units:
        """Return the same units with other coefficients."""
        return Units(self.features, self.centres, self.radii, coefficients)

    def compute_activations(self, dataset: Dataset, basis: str = "gaussian") -> Array:
        """Compute φ_i(x_k), with shape (n_units, n_samples)."""
        expanded = dataset.expand_features(self.features)
        return BASES[basis].function(compute_squared_distances(expanded, self.centres, self.radii))

    def iter_distance_blocks(
        self, X: Array, blocks: Iterable[slice], origin: Array | float = 0, scale: Array | float = 1
    ) -> Iterator[tuple[slice, Array]]:
        """Yield each block of rows with the squared distances s of its (x - origin) / scale."""
        for block in blocks:
            offsets = ((X[block, self.features] - origin) / scale).clip(-MAX_OFFSET, MAX_OFFSET)
            expanded = expand_quadratic(offsets)
            yield block, compute_squared_distances(expanded, self.centres, self.radii)

    def predict(self, X: Array) -> Array:
        """Compute b + slopes · x + Σ_i w_i φ_i(x) with Gaussian φ. ``X`` has all the columns."""
        X_used = X[:, self.features]
        blocks = gen_even_slices(len(X), 1 + len(X) * len(self) // BLOCK_SIZE)
        output = np.empty(len(X))
        for block, s in self.iter_distance_blocks(X, blocks):
            output[block] = self.output_weights @ evaluate_gaussian(s) + X_used[block] @ self.slopes
        return self.bias + output


def compute_nearest_distances(centres: Array) -> Array:
    """Return the distance from each centre to the nearest distinct one, or 1 if there is none."""
    distances = cdist(centres, centres)
    distances[distances <= COINCIDENCE_TOLERANCE] = np.inf
    nearest = distances.min(axis=1)
    return np.where(np.isfinite(nearest), nearest, 1.0)
