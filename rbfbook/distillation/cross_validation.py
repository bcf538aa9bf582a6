"""Blocked cross-validation (Roberts et al., 2017): dependent samples are held out together."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from ..base.splits import Split, Splits, label_replicates, remove_replicate_leakage
from ..core.dataset import Dataset
from ..core.types import Array
from .dependence import is_serially_dependent, label_near_replicates

DEFAULT_FOLD_COUNT = 4
MIN_TEST_CLUSTERS = 800  # these estimate an error to within a few percent


class CrossValidation(NamedTuple):
    """The splits of a dataset, and what is known about the dependence of its samples."""

    splits: list[Split]
    clusters: Array  # a label per sample; errors are independent only between clusters
    is_blocked: bool = False  # whether groups or time make the clusters
    is_contiguous: bool = False


def make_cross_validation(
    dataset: Dataset, splits: Splits | None, groups: Array | None, rows: Array, rng: Generator
) -> CrossValidation:
    """Return the splits that decide the whole fit.

    Parameters
    ----------
    dataset : Dataset
        In random order.
    splits : list of Split, int or None
        The user's splits, their number of random folds, or None for the default.
    groups : array or None
        The user's label for each sample.
    rows : array
        Each sample's index in the user's order.
    rng : Generator
    """
    if splits is None:
        cv = _make_default_folds(dataset, np.argsort(rows))
    elif isinstance(splits, int):
        clusters = label_near_replicates(dataset.X)
        cv = CrossValidation(_make_splits(clusters % splits), clusters)
    else:
        labels = label_replicates(dataset.X) if groups is None else groups
        clusters, _ = pd.factorize(labels, use_na_sentinel=False)
        splits = remove_replicate_leakage(splits, dataset.X, rng)
        cv = CrossValidation(splits, clusters, is_blocked=groups is not None)
    usable = [split for split in cv.splits if split.train.size and split.test.size]
    if not usable:
        raise ValueError(
            "Too few distinct samples of positive weight to cross-validate: no split has different "
            "features on its two sides."
        )
    return cv._replace(splits=usable)


def _make_default_folds(dataset: Dataset, order: Array) -> CrossValidation:
    """Return contiguous folds if the samples in ``order`` are a time series, else random ones."""
    clusters = label_near_replicates(dataset.X)
    # Adjacent replicates are held out together anyway, so the test sees one of each.
    distinct = order[~pd.Index(label_replicates(dataset.X)[order]).duplicated()]
    if is_serially_dependent(dataset.X[distinct], dataset.y[distinct]):
        clusters[order], labels = pd.factorize(clusters[order])
        times = clusters / len(labels)
        blocks = (times * math.sqrt(len(labels))).astype(int)
        splits = _make_splits((times * DEFAULT_FOLD_COUNT).astype(int))
        return CrossValidation(splits, blocks, is_blocked=True, is_contiguous=True)
    n_folds = math.ceil(DEFAULT_FOLD_COUNT * MIN_TEST_CLUSTERS / (clusters.max() + 1))
    return CrossValidation(_make_splits(clusters % DEFAULT_FOLD_COUNT)[:n_folds], clusters)


def _make_splits(folds: Array) -> list[Split]:
    """Return the split that tests each fold, given the fold of each sample."""
    return [
        Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
        for fold in np.unique(folds)
    ]
