"""Find gross errors in the target, such as -999 for a missing value or a slipped decimal point.

Excluding valid data is worse than keeping an error. So a sample is excluded only if its residual
stands apart from all the others, and neither its neighbours nor a feature account for it.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors

from ..base.scaling import compute_mean_and_std
from ..base.splits import label_replicates
from ..core.dataset import Dataset
from ..core.objective import MIN_VARIANCE
from ..core.types import Array
from ..core.units import MAX_OFFSET
from .dependence import find_noise_features
from .kernel_selection import fit_pilot_process

MIN_SAMPLES = 12  # among fewer, no sample can be called unlike the others
BULK_PERCENT = 80  # at least this many of the samples are valid
MIN_RATIO = 5  # of a residual to those that it stands apart from
NEIGHBOUR_COUNT = 4


def find_outliers(dataset: Dataset) -> Array:
    """Return a mask of the samples whose target is a gross error."""
    # An exact copy would predict a sample perfectly, so each counts once.
    labels = label_replicates(np.column_stack([dataset.X, dataset.y]))
    distinct = dataset.take_samples(np.unique(labels, return_index=True)[1])
    is_outlier = np.zeros(len(distinct), bool)
    # A large error masks smaller ones, which show once it is gone.
    while len(distinct) >= MIN_SAMPLES:
        found = _find_next_outliers(distinct.take_samples(~is_outlier))
        if not found.any() or 100 * np.sum(~found) < BULK_PERCENT * len(distinct):
            break
        is_outlier[~is_outlier] = found
    return is_outlier[labels]


def _find_next_outliers(dataset: Dataset) -> Array:
    """Return a mask of the first set of suspects that nothing accounts for."""
    # A repeated target, such as zero or a missing-value code, counts as one observation.
    values, labels = np.unique(dataset.y, return_inverse=True)
    # Errors would distort the pilot model, so it is fitted without the far targets, and then again
    # without the far residuals (a concentration step). It still predicts them all.
    is_near = ~_is_far(values - np.median(values), MIN_RATIO)[labels]
    residuals, Z = _compute_studentized_residuals(dataset, is_near)
    is_fitted = ~_is_far(_group_by_value(residuals, labels), MIN_RATIO / 2)[labels]
    if (is_near & ~is_fitted).any():
        residuals, Z = _compute_studentized_residuals(dataset, is_fitted)

    is_homoscedastic = not find_noise_features(dataset.X, residuals).any()
    for is_suspect in _iter_suspects(_group_by_value(residuals, labels), is_homoscedastic):
        suspects = is_suspect[labels] & ~_is_singled_out_by_feature(dataset.X, is_suspect[labels])
        if suspects.any() and not (
            _are_clustered(suspects, dataset) or _are_supported(suspects, residuals, dataset.y, Z)
        ):
            return suspects
    return np.zeros(len(dataset), bool)


def _is_far(residuals: Array, ratio: float) -> Array:
    """Return a mask of the residuals that exceed ``ratio`` times the size of the bulk."""
    sizes = np.abs(residuals)
    return sizes > ratio * np.percentile(sizes, BULK_PERCENT, method="lower")


def _group_by_value(residuals: Array, labels: Array) -> Array:
    """Return the median residual of each distinct target."""
    return pd.Series(residuals).groupby(labels).median().to_numpy()


def _compute_studentized_residuals(dataset: Dataset, is_trusted: Array) -> tuple[Array, Array]:
    """Return each leave-one-out residual over its standard deviation, and the scaled features."""
    trusted = np.flatnonzero(is_trusted)
    mean, std = compute_mean_and_std(dataset.y[trusted], dataset.weights[trusted])
    dataset = replace(dataset, y=((dataset.y - mean) / (std or 1)).clip(-MAX_OFFSET, MAX_OFFSET))
    trusted = trusted[dataset.take_samples(trusted).order_extremes_first()]
    process = fit_pilot_process(dataset.take_samples(trusted))

    residuals = dataset.y - process.predict(dataset.X)
    variances = process.predict_variance(dataset.X) + process.noise_variance / dataset.weights
    seen = trusted[: len(process.dataset)]
    residuals[seen], variances[seen] = process.compute_leave_one_out()
    return residuals / np.sqrt(variances), process.kernel.scale_features(dataset.X)


def _iter_suspects(residuals: Array, is_homoscedastic: bool) -> Iterator[Array]:
    """Yield masks of residuals that stand apart, the largest set first."""
    sizes = np.abs(residuals)
    ordered = np.sort(sizes)
    # Dixon's (1950) gap test, on logarithms: the gap must exceed the span from the median of the
    # smaller residuals to their maximum. A long tail has a long span, so its end does not count.
    n_smaller = np.arange(math.ceil(len(sizes) * BULK_PERCENT / 100), len(sizes))
    maxima = ordered[n_smaller - 1]
    spans = maxima / (ordered[n_smaller // 2] + MIN_VARIANCE)
    for maximum in maxima[ordered[n_smaller] > maxima * spans.clip(MIN_RATIO)]:
        yield sizes > maximum
    # Errors of all sizes leave no gap. If they strike at random and on both sides, trimming them
    # does not bias the mean, and it pays if they outweigh all the other residuals.
    is_far = _is_far(residuals, MIN_RATIO)
    far, rest = residuals[is_far], residuals[~is_far]
    is_two_sided = far.min(initial=0) < 0 < far.max(initial=0)
    if is_homoscedastic and is_two_sided and far @ far > rest @ rest:
        yield is_far


def _is_singled_out_by_feature(X: Array, suspects: Array) -> Array:
    """Return a mask of the samples that differ in a feature that is constant without suspects."""
    rest = X[~suspects]
    return ((np.ptp(rest, axis=0) == 0) & (rest[0] != X)).any(axis=1)


def _are_clustered(suspects: Array, dataset: Dataset) -> bool:
    """Return whether the suspects lie in a narrower box than chance allows, as beyond a step.

    This is a scan statistic: k random samples span a fraction w of a feature's values with a
    probability below k w^(k-1).
    """
    X, y = dataset.X, dataset.y[suspects]
    k = len(np.unique(y[y != 0])) + np.sum(y == 0)  # copies of a missing-value code count once
    spans = np.mean((X[suspects].min(axis=0) <= X) & (X[suspects].max(axis=0) >= X), axis=0)
    log_p_values = np.log(X.shape[1] * k) + (k - 1) * np.log(spans)
    return bool(log_p_values.clip(max=0).sum() < np.log(0.01))


def _are_supported(suspects: Array, residuals: Array, y: Array, Z: Array) -> bool:
    """Return whether most suspects have a neighbour that deviates alike, as on a peak."""
    indices = np.flatnonzero(suspects)[:, None]
    search = NearestNeighbors(n_neighbors=NEIGHBOUR_COUNT + 1).fit(Z)
    nearest = search.kneighbors(Z[suspects], return_distance=False)
    # Copies of a missing-value code do not confirm each other, but zero is a real value.
    is_independent = (nearest != indices) & ((y[nearest] != y[indices]) | (y[indices] == 0))
    # On a log scale, the neighbour's residual must be nearer to the suspect's than to the bulk.
    midpoints = np.sqrt(np.abs(residuals[indices]) * np.percentile(np.abs(residuals), BULK_PERCENT))
    is_alike = np.sign(residuals[indices]) * residuals[nearest] > midpoints
    # Nor is a target an error if its neighbours' targets vary by as much as it differs from them.
    around = np.ma.array(y[nearest], mask=~is_independent)
    is_usual = np.abs(around - y[indices]).min(axis=1) < around.ptp(axis=1)
    return bool(np.mean((is_independent & is_alike).any(axis=1) | is_usual.filled(False)) >= 0.5)
