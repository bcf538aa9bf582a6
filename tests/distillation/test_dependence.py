import itertools

import numpy as np
import pytest
from scipy.signal import lfilter

from rbfbook.distillation.dependence import is_serially_dependent, label_near_replicates


def make_drift(rng, n_features=1):
    """Return 300 steps of slow autoregressive processes."""
    return lfilter([1], [1, -0.95], rng.normal(size=(n_features, 300))).T


def make_grid(*level_counts):
    """Return a full factorial design, whose last feature changes fastest."""
    return np.array(list(itertools.product(*map(range, level_counts))), float)


@pytest.mark.parametrize("has_timestamps", [False, True])
def test_slow_feature_is_serially_dependent(rng, has_timestamps):
    X = np.column_stack([make_drift(rng), np.arange(300) if has_timestamps else rng.random(300)])
    assert is_serially_dependent(X, rng.normal(size=300))


def test_slow_disturbance_of_target_is_serially_dependent(rng):
    X = rng.normal(size=(300, 2))
    assert is_serially_dependent(X, X[:, 0] + make_drift(rng)[:, 0])


@pytest.mark.parametrize("sort_key", [None, 0, -1], ids=["shuffled", "feature", "target"])
def test_sorted_independent_samples_are_not_serially_dependent(rng, sort_key):
    for _ in range(30):
        X = rng.normal(size=(200, 3)) @ [[1, 0.9, 0], [0, 0.4, 0], [0, 0, 1]]
        columns = np.column_stack([X, rng.random(200) < 0.02, np.sin(2 * X[:, 0]) + X[:, 1]])
        if sort_key is not None:
            columns = columns[np.argsort(columns[:, sort_key])]
        assert not is_serially_dependent(columns[:, :-1], columns[:, -1])


@pytest.mark.parametrize("level_counts", [(200,), (15, 20), (6, 7, 8), (2,) * 8])
@pytest.mark.parametrize("fraction", [1, 0.7])
def test_grid_is_not_serially_dependent(rng, level_counts, fraction):
    grid = make_grid(*level_counts)
    X = -grid[rng.random(len(grid)) < fraction, ::-1]
    assert not is_serially_dependent(X, np.sin(X.sum(axis=1) / 4))


@pytest.mark.parametrize(("n_features", "group_size"), [(3, 2), (3, 30), (20, 5)])
def test_near_replicates_get_label_of_their_group(rng, n_features, group_size):
    groups = rng.permutation(20 * group_size) // group_size
    X = rng.random((20, n_features))[groups] + rng.normal(0, 1e-3, (len(groups), n_features))
    labels = label_near_replicates(X)
    assert (labels[:, None] == labels)[groups[:, None] == groups].all()
    assert len(set(labels)) > 10  # merging a few close groups is harmless


@pytest.mark.parametrize("levels", [np.arange(15), np.append(np.arange(14), 1000)])
def test_sweeps_of_one_feature_are_not_near_replicates(rng, levels):
    X = np.column_stack([rng.random((20, 5)).repeat(15, axis=0), np.tile(levels, 20)])
    assert len(set(label_near_replicates(X))) == len(X)


def test_rare_category_is_not_one_group_of_near_replicates(rng):
    X = np.column_stack([np.arange(300) < 6, rng.random(300)])
    assert len(set(label_near_replicates(X)[:6])) > 2
