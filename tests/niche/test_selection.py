import numpy as np

from rbfbook.niche.selection import select_parents


def test_parent_counts_are_proportional_to_fitness(rng):
    parents = select_parents(np.array([1.0, 0, 3]), 8, rng)
    assert np.bincount(parents).tolist() == [2, 0, 6]


def test_parent_selection_is_uniform_if_all_fitness_is_zero(rng):
    assert select_parents(np.zeros(4), 4, rng).tolist() == [0, 1, 2, 3]
