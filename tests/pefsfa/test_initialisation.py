"""Clustering, feature masks and the initial population (section 2.2)."""

import numpy as np
import pytest

from rbfbook.core.dataset import Dataset
from rbfbook.pefsfa import Problem
from rbfbook.pefsfa.clustering import MEMBERSHIP_RULES, run_icfa
from rbfbook.pefsfa.initialisation import (
    compute_feature_relevance,
    initialize_population,
    sample_features,
)

X = np.random.default_rng(0).random((700, 4))
DATASET = Dataset.from_arrays(X, np.sin(5 * X[:, 2]))


@pytest.mark.parametrize("membership_rule", MEMBERSHIP_RULES)
def test_icfa_concentrates_centres_where_target_varies(membership_rule, rng):
    x = np.linspace(0, 1, 300)
    y = np.where(x > 0.6, np.sin(40 * x), 0)
    centres = np.array([run_icfa(x[:, None], y, 6, membership_rule, rng) for _ in range(5)])
    assert np.mean(centres > 0.5) > 0.6


def test_masks_from_mutual_information_contain_only_relevant_feature(rng):
    relevance = compute_feature_relevance(DATASET, seed=0, by_rank=False)
    assert {sample_features(relevance, rng) for _ in range(30)} == {(2,)}


def test_ranked_relevance_is_highest_for_relevant_feature():
    assert compute_feature_relevance(DATASET, seed=0).argmax() == 2


def test_initial_population_is_half_clustered_and_half_random(rng):
    problem = Problem(Dataset.from_arrays(X / 4, DATASET.y))  # the samples lie in [0, 0.25]
    clustered, random = initialize_population(problem, np.ones(4), 13, rng)
    assert (len(clustered), len(random)) == (6, 7)
    assert max(individual.centres.max() for individual in clustered) < 0.3
    assert max(individual.centres.max() for individual in random) > 0.8
