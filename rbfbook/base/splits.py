"""Cross-validation splits that never separate replicates.

Replicates are samples with identical features. Training on one of them leaks the target of the
others, so no split tests a sample whose replicate is in its training set.
"""

import math
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from sklearn.model_selection import GroupKFold, check_cv

from ..core.dataset import Dataset
from ..core.parameters import check_integer
from ..core.types import Array

MAX_SPLIT_COUNT = 1000  # each split costs a fit, and holds an index per sample
MIN_SAMPLES_PER_CATEGORY = 10  # with this many, new samples will fall in the same categories
MIN_REPLICATE_GROUPS = 13  # fewer groups say nothing about each other, so they may be split


class Split(NamedTuple):
    """The indices of the training samples and of the test samples of one fold."""

    train: Array
    test: Array


type Splits = list[Split] | int  # an integer is a number of random folds


def make_requested_splits(cv: Any, dataset: Dataset, groups: Any) -> Splits:
    """Validate ``cv`` and ``groups``, and return their splits or the number of random folds."""
    if groups is not None:
        if np.shape(groups) != (len(dataset),):
            raise ValueError(
                f"X has {len(dataset)} rows, but groups has shape {np.shape(groups)}. "
                "Pass one label per sample."
            )
        codes, labels = pd.factorize(np.asarray(groups), use_na_sentinel=False)
    if isinstance(cv, int | float | np.number):
        check_integer("cv", cv, minimum=2)
        if groups is None:
            _check_split_count(min(int(cv), len(dataset)))
            return int(cv)
        groups = codes
        cv = GroupKFold(max(2, min(int(cv), len(labels))))

    if hasattr(cv, "get_n_splits"):  # refuses before the splits fill the memory
        _check_split_count(cv.get_n_splits(dataset.X, dataset.y, groups))
    indices = np.arange(len(dataset))
    pairs = islice(check_cv(cv).split(dataset.X, dataset.y, groups), MAX_SPLIT_COUNT + 1)
    splits = [Split(indices[train], indices[test]) for train, test in pairs]
    _check_split_count(len(splits))
    if not splits or any(np.intersect1d(*split).size for split in splits):
        raise ValueError(
            "cv must yield at least one split, and each must have disjoint train and test indices."
        )
    if groups is not None and any(np.isin(codes[a], codes[b]).any() for a, b in splits):
        raise ValueError(
            "cv puts samples of one group on both sides of a split. Set cv=None, or use a splitter "
            "that accepts groups, such as GroupKFold."
        )
    return splits


def _check_split_count(n_splits: int) -> None:
    """Raise ValueError if ``cv`` has too many splits."""
    if n_splits > MAX_SPLIT_COUNT:
        raise ValueError(
            f"cv has more than {MAX_SPLIT_COUNT:,} splits, and each costs a fit. Use a few folds, "
            "such as cv=10."
        )


def label_replicates(X: Array) -> Array:
    """Return an integer per sample that is equal for replicates, in order of first appearance.

    If the features only encode a few large categories, new samples will be replicates too, so
    every sample gets its own label.
    """
    _, first, labels = np.unique(X, axis=0, return_index=True, return_inverse=True)
    is_binary = (X.min(axis=0) == X) | (X.max(axis=0) == X)
    if is_binary.all() and len(X) >= MIN_SAMPLES_PER_CATEGORY * len(first):
        return np.arange(len(X))
    return np.argsort(np.argsort(first))[labels.ravel()]


def make_interleaved_folds(X: Array, n_folds: int) -> list[Split]:
    """Assign the replicate groups of shuffled samples to the folds in round-robin order."""
    fold_indices = label_replicates(X) % n_folds
    return [
        Split(np.flatnonzero(fold_indices != fold), np.flatnonzero(fold_indices == fold))
        for fold in np.unique(fold_indices)
    ]


def sort_by_replicates(dataset: Dataset) -> Dataset:
    """Make replicates adjacent for :func:`compute_fold_edges`, unless there are too few groups."""
    labels = label_replicates(dataset.X)
    if labels.max() + 1 < MIN_REPLICATE_GROUPS:
        return dataset
    return dataset.take_samples(np.argsort(labels, kind="stable"))


def compute_fold_edges(X: Array, n_folds: int) -> list[int]:
    """Return the boundaries of contiguous folds, moved forward past adjacent replicates."""
    fold_length = math.ceil(len(X) / n_folds)
    edges = [0]
    for fold in range(1, n_folds + 1):
        edge = min(max(fold * fold_length, edges[-1]), len(X))
        while edge < len(X) and (X[edge] == X[edge - 1]).all():
            edge += 1
        edges.append(edge)
    return edges


def remove_replicate_leakage(splits: list[Split], X: Array, rng: Generator) -> list[Split]:
    """Return the user's splits with no replicate group on both sides of any.

    A group on both sides of several splits is tested in one of them, chosen at random, and stays
    in the training set of the others. Dropping it from all could leave no sample to test.
    """
    labels = label_replicates(X)
    leaked = [np.intersect1d(labels[train], labels[test]) for train, test in splits]
    priorities = np.full((len(splits), labels.max() + 1), -1.0)
    for index, groups in enumerate(leaked):
        priorities[index, groups] = rng.random(len(groups))
    testing_split = priorities.argmax(axis=0)

    repaired = []
    for index, (train, test) in enumerate(splits):
        is_tested_here = testing_split[leaked[index]] == index
        train = train[~np.isin(labels[train], leaked[index][is_tested_here])]
        test = test[~np.isin(labels[test], leaked[index][~is_tested_here])]
        repaired.append(Split(train, test))
    return repaired
