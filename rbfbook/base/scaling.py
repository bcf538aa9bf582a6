"""Robust scaling between the data's original units and those in which the estimators work."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.dataset import Dataset
from ..core.types import Array
from ..core.units import Units
from ..network import RBFNetwork

# Inliers lie within Tukey-style fences around two quantiles that a few outliers cannot move.
FENCE_QUANTILES = (0.15, 0.85)
FENCE_FACTOR = 1.25  # for a normal feature, the fences are at 3.6 standard deviations
# Rescaled features are clipped. No unit reaches this far, but a linear part does.
MAX_RANGE_SCALED = 30.0
MAX_STANDARDIZED = 1e4
CLIPPING_MARGIN = 1.1  # keeps a distant cluster below MAX_RANGE_SCALED
# The number of a feature's values that may be clipped: two, plus one per hundred samples
MIN_OUTLIER_ALLOWANCE = 2
SAMPLES_PER_OUTLIER = 100
# Rounding errors take few distinct values, within these relative ranges.
MAX_ROUNDING_LEVELS = 100
FLOAT32_TOLERANCE = 1e-5
FLOAT64_TOLERANCE = 1e-11


@dataclass(frozen=True)
class Scaling:
    """The map from x_j to (x_j - offset_j) / scale_j, and from y to (y - mean) / std."""

    feature_names: tuple[str, ...] | None
    n_features: int
    kept_features: Array  # the indices of the columns that are neither constant nor duplicates
    offset: Array
    scale: Array
    max_value: float  # rescaled features are clipped at this magnitude
    ranges: Array  # the minimum and the maximum of every column
    target_mean: float
    target_std: float

    def scale_features(self, X: Array) -> Array:
        """Rescale and clip the kept columns of ``X``."""
        scaled = (X[:, self.kept_features] - self.offset) / self.scale
        scaled.clip(-self.max_value, self.max_value, out=scaled)
        return np.ascontiguousarray(scaled)

    def scale_dataset(self, dataset: Dataset) -> Dataset:
        """Rescale the features and the target."""
        y = (dataset.y - self.target_mean) / (self.target_std or 1.0)
        return Dataset(self.scale_features(dataset.X), y, dataset.weights)

    def to_network(self, units: Units, basis: str = "gaussian") -> RBFNetwork:
        """Convert rescaled units to the equivalent network in the data's original units."""
        features = np.asarray(units.features)
        columns = self.kept_features[features]
        offset, scale = self.offset[features], self.scale[features]
        centres = np.zeros((len(units), self.n_features))
        centres[:, columns] = offset + scale * units.centres
        radii = np.full(centres.shape, np.inf)
        radii[:, columns] = scale * units.radii
        weights = self.target_std * units.output_weights
        slopes = np.zeros(self.n_features)
        slopes[columns] = self.target_std * units.slopes / scale
        bias = self.target_mean + self.target_std * units.bias - slopes[columns] @ offset
        names = self.feature_names
        return RBFNetwork(
            centres, radii, weights, bias, names, basis, slopes=slopes, ranges=self.ranges
        )


def fit_scaling(
    dataset: Dataset,
    feature_names: tuple[str, ...] | None,
    standardize: bool = False,
    keep: Sequence[int] = (),
    keep_near_constant: bool = False,
) -> Scaling:
    """Fit a scaling that drops constant and duplicate features, and standardises the target.

    Parameters
    ----------
    dataset : Dataset
    feature_names : tuple of str or None
    standardize : bool
        Give the inliers of each feature mean 0 and variance 1, instead of the range [0, 1].
    keep : sequence of int
        The features to keep even if they duplicate another.
    keep_near_constant : bool
        Keep the features that vary only by rounding error.

    Returns
    -------
    Scaling
    """
    X = dataset.X
    low, high = np.array([_compute_inlier_range(column) for column in X.T]).T
    varying = np.flatnonzero(high > low).tolist()
    varying = [j for j in varying if keep_near_constant or not _is_near_constant(X[:, j])]
    kept = _select_distinct_features(X, low, high, varying, keep)
    scale = (high - low)[kept]
    mean, std = compute_mean_and_std(dataset.y, dataset.weights)
    ranges = np.array([X.min(axis=0), X.max(axis=0)])
    scaling = Scaling(
        feature_names, X.shape[1], kept, low[kept], scale, MAX_RANGE_SCALED, ranges, mean, std
    )
    if not standardize:
        return scaling
    winsorized = scaling.scale_features(X).clip(0, 1)
    return replace(
        scaling,
        offset=scaling.offset + scale * winsorized.mean(axis=0),
        scale=scale * winsorized.std(axis=0),
        max_value=MAX_STANDARDIZED,
    )


def compute_mean_and_std(y: Array, weights: Array) -> tuple[float, float]:
    """Compute the weighted mean and standard deviation, without overflow for huge values."""
    mean = float(y[0] + np.average(y - y[0], weights=weights))  # exact for a constant target
    max_deviation = np.abs(y - mean).max() or 1.0
    std = max_deviation * np.average(((y - mean) / max_deviation) ** 2, weights=weights) ** 0.5
    return mean, std


def _compute_inlier_range(column: Array) -> tuple[float, float]:
    """Return the range of a feature without its outliers, which would compress the other values."""
    lower, upper = np.quantile(column, FENCE_QUANTILES, method="nearest")
    if lower == upper:  # most samples have one value, so use the distinct values
        lower, upper = np.quantile(np.unique(column), FENCE_QUANTILES, method="nearest")
    fence_width = FENCE_FACTOR * (upper - lower)
    inliers = column[(column >= lower - fence_width) & (column <= upper + fence_width)]
    low = inliers.min()
    # A few outliers may be clipped, but not a distant cluster, so widen the range to cover that.
    n_outliers = min(MIN_OUTLIER_ALLOWANCE + len(column) // SAMPLES_PER_OUTLIER, len(column) // 2)
    rank = -1 - n_outliers
    max_distance = np.partition(np.abs(column - low), rank)[rank]
    return low, max(inliers.max(), low + CLIPPING_MARGIN * max_distance / MAX_RANGE_SCALED)


def _select_distinct_features(
    X: Array, low: Array, high: Array, varying: list[int], keep: Sequence[int]
) -> Array:
    """Return ``keep``, and the indices in ``varying`` that duplicate no other rescaled column."""
    if not varying:
        raise ValueError("Every column of X is constant. At least one feature must vary.")
    constant = sorted(set(keep) - set(varying))
    if constant:
        raise ValueError(f"keep contains the constant columns {constant}. Remove them from keep.")
    first_by_hash: dict[int, int] = {}
    for j in [*keep, *varying]:
        scaled = (X[:, j] - low[j]) / (high[j] - low[j])
        first_by_hash.setdefault(hash(scaled.tobytes()), j)
    return np.array(sorted({*first_by_hash.values(), *keep}))


def _is_near_constant(column: Array) -> bool:
    """Return whether a feature varies only by rounding error, as (0.1 + x) - x does."""
    relative_range = np.ptp(column) / np.abs(column).max()
    if relative_range > FLOAT32_TOLERANCE:
        return False
    mantissas, _ = np.frexp(column)
    is_float32 = np.all(mantissas == mantissas.astype(np.float32))
    is_integral = np.all(column == np.rint(column))
    is_rounding = relative_range < FLOAT64_TOLERANCE or is_float32
    return bool(is_rounding and not is_integral and len(np.unique(column)) < MAX_ROUNDING_LEVELS)
