"""Stage 1: standardise the data, exclude outliers, and make the splits that decide everything."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from ..base.estimator import FitContext
from ..base.scaling import Scaling, compute_mean_and_std, fit_scaling
from ..base.splits import Split
from ..core.dataset import Dataset
from ..core.types import Array
from .cross_validation import CrossValidation, make_cross_validation
from .outliers import find_outliers

MAX_LOOKUP_LEVELS = 10  # of each feature in a lookup table
# Weight trimming: no weight may exceed this multiple of the weight of this rank.
MAX_WEIGHT_RATIO = 3
REFERENCE_WEIGHT_RANK = 5
EXCLUDED = -1  # the index of a row that has no weight, or is an outlier


@dataclass
class TrainingData:
    """Distinct, standardised samples in random order, with their splits."""

    dataset: Dataset
    scaling: Scaling
    cv: CrossValidation
    keep: Array  # the features of ``dataset`` that every network must use
    source_rows: Array  # for each sample, the first row of the user's data that equals it
    outliers: Array  # rows of the user's data


def prepare_data(
    context: FitContext,
    keep: list[int],
    groups: Array | None,
    remove_outliers: bool,
    is_default_cv: bool,
) -> TrainingData:
    """Merge duplicates, exclude outliers, standardise, and split."""
    distinct, sample_of_row = _merge_duplicates(context.raw_dataset, context.rng)
    scaling = fit_scaling(distinct, context.feature_names, standardize=True, keep=keep)

    is_outlier = np.zeros(len(distinct), bool)
    if remove_outliers:
        X = scaling.scale_features(distinct.X)
        is_outlier |= find_outliers(replace(distinct, X=X))
        # A feature beyond the range of the scaling would only bend the slopes.
        is_outlier |= (np.abs(X) == scaling.max_value).any(axis=1)
    outliers = np.flatnonzero((sample_of_row != EXCLUDED) & is_outlier[sample_of_row])
    new_indices = np.where(is_outlier, EXCLUDED, np.cumsum(~is_outlier) - 1)
    sample_of_row = np.append(new_indices, EXCLUDED)[sample_of_row]
    clean = distinct.take_samples(~is_outlier)

    mean, std = compute_mean_and_std(clean.y, clean.weights)
    ranges = np.array([clean.X.min(axis=0), clean.X.max(axis=0)])
    scaling = replace(scaling, ranges=ranges, target_mean=mean, target_std=std)
    dataset = scaling.scale_dataset(clean)
    samples, first_rows = np.unique(sample_of_row, return_index=True)
    source_rows = first_rows[samples != EXCLUDED]

    splits = None if is_default_cv and groups is None else context.splits
    if isinstance(splits, list):
        splits = [
            Split(*(np.setdiff1d(sample_of_row[rows], EXCLUDED) for rows in split))
            for split in splits
        ]
    groups = None if groups is None else np.asarray(groups)[source_rows]
    cv = make_cross_validation(dataset, splits, groups, source_rows, context.rng)
    kept_features = np.flatnonzero(np.isin(scaling.kept_features, keep))
    return TrainingData(dataset, scaling, cv, kept_features, source_rows, outliers)


def compute_linear_bounds(X: Array) -> Array:
    """Return the values beyond which a linear trend stops: one range past each end of the data."""
    low, high = X.min(axis=0), X.max(axis=0)
    return np.array([2 * low - high, 2 * high - low])


def _merge_duplicates(dataset: Dataset, rng: Generator) -> tuple[Dataset, Array]:
    """Return the shuffled distinct samples with summed weights, and each row's index in them.

    Exact duplicates usually come from a join or from resampling, and say nothing about the noise.
    In a lookup table, where a few levels recur throughout, they show that there is none.
    """
    rows = np.flatnonzero(dataset.weights)
    values = np.column_stack([dataset.X, dataset.y])[rows]
    _, first, labels = np.unique(values, axis=0, return_index=True, return_inverse=True)
    level_counts = (len(np.unique(column)) for column in dataset.X[rows[first]].T)
    if len(rows) >= 2 * len(first) and max(level_counts) <= MAX_LOOKUP_LEVELS:
        first = labels = np.arange(len(rows))

    order = rng.permutation(len(first))
    sample_of_row = np.full(len(dataset), EXCLUDED)
    sample_of_row[rows] = np.argsort(order)[labels.ravel()]
    weights = np.bincount(sample_of_row[rows], dataset.weights[rows])
    reference_weight = np.sort(weights)[-min(REFERENCE_WEIGHT_RANK, len(weights))]
    weights = (weights / reference_weight).clip(np.finfo(float).eps, MAX_WEIGHT_RATIO)
    selected = rows[first[order]]
    merged = Dataset(dataset.X[selected], dataset.y[selected], weights / weights.mean())
    return merged, sample_of_row
