import numpy as np
import pytest
from pymoo.operators.survival.rank_and_crowding.metrics import calc_crowding_distance

from rbfbook.pefsfa.individual import Individual
from rbfbook.pefsfa.selection import (
    compute_crowding_distances,
    get_pareto_front,
    remove_duplicates,
    select_by_tournament,
    select_survivors,
)


def make_individual(n_neurons, error):
    """Create an evaluated individual with these two objective values."""
    return Individual((0,), np.full((n_neurons, 2), error), error)


@pytest.fixture
def population():
    """Six individuals, of which the first and the last are dominated."""
    objectives = [(2, 0.9), (1, 0.8), (2, 0.5), (3, 0.45), (9, 0.1), (1, np.inf)]
    return [make_individual(n_neurons, error) for n_neurons, error in objectives]


def test_crowding_distances_match_pymoo(rng):
    points = np.column_stack([np.sort(rng.random(9)), np.sort(rng.random(9))[::-1]])
    points = rng.permutation(points)
    distances = compute_crowding_distances(points, ranks=np.zeros(9, int))
    assert distances / 2 == pytest.approx(calc_crowding_distance(points))  # pymoo averages the two


def test_survivors_are_ordered_by_rank_then_crowding_distance(population):
    survivors = select_survivors(population, 3)
    assert [population.index(survivor) for survivor in survivors] == [1, 4, 3]


def test_survivors_of_equal_size_are_ordered_by_error():
    population = [make_individual(3, error) for error in (0.3, 0.1, 0.2, 0.1)]
    assert [survivor.error for survivor in select_survivors(population, 4)] == [0.1, 0.1, 0.2, 0.3]


def test_pareto_front_excludes_dominated_individuals(population):
    assert get_pareto_front(population) == population[1:5]


def test_tournament_selects_better_of_two(rng):
    frequencies = np.bincount(select_by_tournament(range(4), 20_000, rng)) / 20_000
    assert frequencies == pytest.approx(np.array([7, 5, 3, 1]) / 16, abs=0.015)


def test_remove_duplicates_compares_whole_neurons_in_any_order():
    original = Individual((0, 1), np.array([[0, 0, 0.2], [1, 1, 0.3]]))
    reordered = original.with_neurons(original.neurons[::-1].copy())
    swapped_coordinates = original.with_neurons(np.array([[0, 1, 0.2], [1, 0, 0.3]]))
    swapped_radii = original.with_neurons(np.array([[0, 0, 0.3], [1, 1, 0.2]]))
    other_features = Individual((0, 2), original.neurons)
    distinct = [original, swapped_coordinates, swapped_radii, other_features]
    assert remove_duplicates([*distinct, reordered]) == distinct
