"""Section 2.2: feature masks from mutual information, and the initial population."""

import numpy as np
from numpy.random import Generator
from scipy.stats import rankdata
from sklearn.feature_selection import mutual_info_regression

from ..core.dataset import Dataset
from ..core.types import Array
from ..core.units import compute_nearest_distances
from .clustering import MEMBERSHIP_RULES, MembershipRule, run_icfa
from .individual import Individual
from .mutation import sample_neurons
from .problem import Problem

MAX_INITIAL_UNITS = 8  # the paper starts with small networks, which the search then grows
SUBSAMPLE_SIZE = 1000  # for mutual information and clustering, which only initialise the search
NEIGHBOUR_COUNT = 6  # of Kraskov's estimator, as in the MILCA program that the paper uses
RANK_COUNT = 10  # scores then fall in steps of 0.1, which keeps the best five features above 0.5


def compute_feature_relevance(dataset: Dataset, seed: int, by_rank: bool = True) -> Array:
    """Estimate each feature's mutual information with the target, by Kraskov's method.

    Parameters
    ----------
    dataset : Dataset
    seed : int
    by_rank : bool
        Normalise by rank instead of by the maximum. :func:`sample_features` never selects a
        feature below 0.5, so dividing by the maximum can exclude a true feature.

    Returns
    -------
    array of shape (n_features,)
        The scores, normalised to [0, 1].
    """
    subsample = dataset.take_first(SUBSAMPLE_SIZE)
    n_neighbours = min(NEIGHBOUR_COUNT, len(subsample) - 1)
    scores = mutual_info_regression(
        subsample.X, subsample.y, n_neighbors=n_neighbours, random_state=seed
    )
    if by_rank:
        n_better = rankdata(-scores, method="min") - 1
        scores = np.maximum(RANK_COUNT - n_better, 0)
    return scores / scores.max() if scores.any() else np.ones(len(scores))


def sample_features(relevance: Array, rng: Generator) -> tuple[int, ...]:
    """Draw feature indices by the paper's ``round(MI_norm .* rand)``, retrying an empty mask."""
    while True:
        mask = np.round(relevance * rng.random(len(relevance)))
        if mask.any():
            return tuple(np.flatnonzero(mask).tolist())


def initialize_population(
    problem: Problem, relevance: Array, size: int, rng: Generator
) -> tuple[list[Individual], list[Individual]]:
    """Return two halves of a population: one from the three clusterings in turn, and one random."""
    clustered, random = [], []
    for index in range(size):
        features = sample_features(relevance, rng)
        n_neurons = int(rng.integers(1, min(MAX_INITIAL_UNITS, problem.max_units) + 1))
        if index < size // 2:
            rule = MEMBERSHIP_RULES[index % len(MEMBERSHIP_RULES)]
            clustered.append(initialize_by_clustering(features, n_neurons, rule, problem, rng))
        else:
            neurons = sample_neurons(n_neurons, len(features), problem, rng)
            random.append(Individual(features, neurons))
    return clustered, random


def initialize_by_clustering(
    features: tuple[int, ...],
    n_neurons: int,
    membership_rule: MembershipRule,
    problem: Problem,
    rng: Generator,
) -> Individual:
    """Create an individual on ICFA's centres. Each radius is the distance to the nearest centre."""
    subsample = problem.rows.take_first(SUBSAMPLE_SIZE)
    centres = run_icfa(subsample.X[:, features], subsample.y, n_neurons, membership_rule, rng)
    radii = np.maximum(compute_nearest_distances(centres), problem.least_radius)
    return Individual(features, np.column_stack([centres, radii]))
