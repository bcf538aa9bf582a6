"""Test the samples for dependence: on near-replicates, on time, and of their noise on features."""

import math

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.stats import norm, rankdata, t
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import minmax_scale, normalize

from ..base.splits import label_replicates
from ..core.objective import MIN_VARIANCE
from ..core.types import Array

SIGNIFICANCE_LEVEL = 1e-3  # for the tests of all the features together
MIN_DISTANCE_RATIO = 4
# Limits on the time of the neighbour search
MAX_GROUP_SIZE = 50
MAX_QUERY_COUNT = 2000


def label_near_replicates(X: Array) -> Array:
    """Return a label per sample, equal for samples far closer to each other than to the rest.

    This is a ratio test (Lowe, 2004). A sample's k nearest neighbours are its near-replicates if
    the next one is much further away. Such gaps also occur by chance, and along the lines of a
    grid. So the groups count only if they are compact in every feature, and hold most samples.
    """
    labels = label_replicates(X)
    points = minmax_scale(X[np.unique(labels, return_index=True)[1]])
    n_neighbours = min(MAX_GROUP_SIZE, len(points) // MIN_DISTANCE_RATIO) + 1
    search = NearestNeighbors(n_neighbors=n_neighbours, algorithm="brute").fit(points)
    distances, neighbours = search.kneighbors(points[:MAX_QUERY_COUNT])
    ratio = MIN_DISTANCE_RATIO ** (X.shape[1] ** -0.5)  # chance gaps shrink with the dimension
    typical_distance = np.sqrt(2 * points.var(axis=0).sum())
    limits = np.minimum(distances[:, 1:] / ratio, typical_distance / MIN_DISTANCE_RATIO)
    is_gap = (distances[:, :-1] > 0) & (distances[:, :-1] < limits)
    # Link each sample to the neighbours before its last gap.
    queries, ranks = np.nonzero(np.logical_or.accumulate(is_gap[:, ::-1], axis=1)[:, ::-1])
    links = np.ones(len(queries)), (queries, neighbours[queries, ranks])
    _, components = connected_components(coo_array(links, (len(points),) * 2), directed=False)
    sizes = np.bincount(components)[components[:MAX_QUERY_COUNT]]
    if np.mean(1 / sizes) > 0.6:
        return labels
    ranks = pd.DataFrame(points).rank()  # the small values of a skewed feature are not all alike
    within = ranks.groupby(components).transform("var", ddof=0).mean()
    is_compact = (MIN_DISTANCE_RATIO**2 * within <= ranks.var(ddof=0)).all()
    return components[labels] if is_compact else labels


def is_serially_dependent(X: Array, y: Array) -> bool:
    """Return whether consecutive samples are more alike than sorting or a grid design explains.

    This is a variance ratio test (Lo and MacKinlay, 1988) on ranks. In a time series a column
    changes less over one step than over √n steps. In sorted data it only has a trend, which
    centring the changes removes.
    """
    columns = np.column_stack([X, y])
    is_tested = ~_find_sort_keys(columns)
    # A target follows any feature that orders the samples, however independent its noise is.
    is_tested[-1] = is_tested.all()
    A = np.column_stack([X, np.ones(len(y))])
    columns[:, -1] -= A @ np.linalg.lstsq(A, y)[0]  # a slow disturbance shows best in residuals
    ranks = rankdata(columns[:, is_tested], axis=0)
    lag = math.isqrt(len(y))
    short, long = ranks[1:] - ranks[:-1], ranks[lag:] - ranks[:-lag]
    short, long = (short - short.mean(axis=0))[: len(long)] ** 2, (long - long.mean(axis=0)) ** 2
    excess = np.minimum(long.mean(axis=0), 2 * ranks.var(axis=0)) - short.mean(axis=0)
    t_values = excess / np.sqrt((long - short).var(axis=0) / len(long) + MIN_VARIANCE)
    return bool((t_values > t.isf(SIGNIFICANCE_LEVEL / len(is_tested), len(long) - 1)).any())


def find_noise_features(X: Array, residuals: Array) -> Array:
    """Return a mask of the features with which the size of the residuals rises, falls or bends.

    This is a Breusch-Pagan test of heteroscedasticity, on ranks and their squares.
    """
    ranks = rankdata(X, axis=0) / (len(X) + 1) - 0.5
    terms, sizes = np.hstack([ranks, ranks**2]), rankdata(np.abs(residuals))
    correlations = (sizes - sizes.mean()) @ normalize(terms - terms.mean(axis=0), axis=0)
    z = np.abs(correlations) / (sizes.std() + MIN_VARIANCE)
    return (z > norm.isf(SIGNIFICANCE_LEVEL / (2 * len(z)))).reshape(2, -1).any(axis=0)


def _find_sort_keys(columns: Array) -> Array:
    """Return a mask of the columns by which the rows are sorted, first or within ties."""
    steps = np.sign(np.diff(columns, axis=0))
    is_key = np.zeros(columns.shape[1], bool)
    while len(steps):
        is_monotonic = ~is_key & ((steps >= 0).all(axis=0) | (steps <= 0).all(axis=0))
        if not is_monotonic.any():
            break
        is_key |= is_monotonic
        steps = steps[~steps[:, is_monotonic].any(axis=1)]
    return is_key
