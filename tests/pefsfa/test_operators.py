"""The paper's crossovers and mutations (sections 2.3 and 2.4)."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbfbook.core.dataset import Dataset
from rbfbook.least_squares import activations, fit_weights
from rbfbook.pefsfa import SPECIALITIES, Individual, Problem, crossover, mutation
from rbfbook.pefsfa.fitness import compute_cv_errors
from rbfbook.pefsfa.initialisation import sample_features

X = np.random.default_rng(0).random((700, 4))
DATASET = Dataset.from_arrays(X, np.sin(5 * X[:, 2]))
PROBLEM = Problem(DATASET, max_units=5)
CROSSOVERS = [cross for cross, _ in SPECIALITIES.values()]
MUTATIONS = list(
    dict.fromkeys(mutate for _, mutations in SPECIALITIES.values() for mutate in mutations)
)


def make_individual(rng, n_neurons=None, features=None):
    """Draw an individual with random neurons, and by default a random size and mask."""
    features = features or sample_features(np.ones(4), rng)
    n_neurons = n_neurons or rng.integers(1, 6)
    return Individual(features, mutation.sample_neurons(n_neurons, len(features), PROBLEM, rng))


def assert_valid_child(child):
    """Assert that ``child`` satisfies the constraints of PROBLEM and has a finite fitness."""
    assert list(child.inputs) == sorted(set(child.inputs)) != []
    assert child.neurons.shape == (len(child), len(child.inputs) + 1)
    assert 1 <= len(child) <= PROBLEM.max_units
    assert (child.radii >= PROBLEM.least_radius).all()
    assert np.isfinite(compute_cv_errors([child], DATASET)).all()


def find_changed_neurons(parent, child):
    """Return the indices of the neurons that differ between ``parent`` and ``child``."""
    return np.flatnonzero((parent.neurons != child.neurons).any(axis=1))


def compute_local_errors(parent):
    """Sum the absolute residuals within each neuron's radius, directly from section 2.3."""
    A = activations(X[:, parent.inputs], parent.centres, parent.radii)
    weights, bias = fit_weights(A, DATASET.y)
    distances = np.linalg.norm(X[:, None, parent.inputs] - parent.centres, axis=2)
    return np.abs(DATASET.y - A @ weights - bias) @ (distances < parent.radii.T)


def test_specialities_contain_four_crossovers_and_eight_mutations():
    assert len(set(CROSSOVERS)) == 4
    assert len(MUTATIONS) == 8


@pytest.mark.parametrize("cross", CROSSOVERS)
@given(st.integers(0, 10**6), st.booleans())
def test_crossover_returns_valid_children_without_modifying_parents(cross, seed, same_parent):
    rng = np.random.default_rng(seed)
    a = make_individual(rng)
    b = a if same_parent else make_individual(rng)
    original_a, original_b = a.neurons.copy(), b.neurons.copy()
    for child in cross(a, b, PROBLEM, rng):
        assert_valid_child(child)
    assert np.array_equal(a.neurons, original_a)
    assert np.array_equal(b.neurons, original_b)


@pytest.mark.parametrize("mutate", MUTATIONS)
@given(st.integers(0, 10**6))
def test_mutation_returns_valid_child_without_modifying_parent(mutate, seed):
    rng = np.random.default_rng(seed)
    parent = make_individual(rng)
    original = parent.neurons.copy()
    assert_valid_child(mutate(parent, PROBLEM, rng))
    assert np.array_equal(parent.neurons, original)


def test_neurons_exchange_swaps_any_single_pair(rng):
    a = make_individual(rng, 3, (0, 1))
    b = make_individual(rng, 4, (0, 1))
    swapped_pairs = set()
    for _ in range(200):
        child_a, child_b = crossover.neurons_exchange(a, b, PROBLEM, rng)
        [i] = find_changed_neurons(a, child_a)
        [j] = find_changed_neurons(b, child_b)
        assert (child_a.neurons[i] == b.neurons[j]).all()
        assert (child_b.neurons[j] == a.neurons[i]).all()
        swapped_pairs.add((i, j))
    assert len(swapped_pairs) == 3 * 4


def test_neurons_exchange_never_duplicates_neuron(rng):
    a = make_individual(rng, 4, (0, 1))
    b = a.with_neurons(a.neurons[::-1])
    for _ in range(20):
        children = crossover.neurons_exchange(a, b, PROBLEM, rng)
        assert [child.genome for child in children] == [a.genome] * 2


def test_neuron_addition_appends_neuron_with_lowest_local_error(rng):
    a = make_individual(rng, 2, (2,))
    b = make_individual(rng, 3, (2,))
    child, _ = crossover.neuron_addition(a, b, PROBLEM, rng)
    assert (child.neurons[-1] == b.neurons[compute_local_errors(b).argmin()]).all()


def test_neuron_addition_keeps_sizes_if_one_parent_contains_the_other(rng):
    a = make_individual(rng, 3, (2,))
    b = a.with_neurons(a.neurons[:2])
    assert [len(child) for child in crossover.neuron_addition(a, b, PROBLEM, rng)] == [3, 2]


def test_blx_alpha_covers_extended_interval(rng):
    a = Individual((0,), np.array([[0.4, 0.3]]))
    b = Individual((0,), np.array([[0.6, 0.3]]))
    centres = [crossover.blx_alpha(a, b, PROBLEM, rng)[0].centres[0, 0] for _ in range(500)]
    assert (min(centres), max(centres)) == pytest.approx((0.3, 0.7), abs=0.01)


def test_two_point_inputs_exchanges_features_without_losing_any(rng):
    a = make_individual(rng, 2, (0, 2))
    b = make_individual(rng, 3, (1, 3))
    pairs = [crossover.two_point_inputs(a, b, PROBLEM, rng) for _ in range(50)]
    masks = [(child_a.inputs, child_b.inputs) for child_a, child_b in pairs]
    assert ((1, 2), (0, 3)) in masks
    assert all({*mask_a, *mask_b} == {0, 1, 2, 3} for mask_a, mask_b in masks)


def test_add_random_appends_uniform_neuron(rng):
    parent = make_individual(rng, 2, (1, 3))
    children = np.array([mutation.add_random(parent, PROBLEM, rng).neurons for _ in range(500)])
    assert children.shape == (500, 3, 3)
    assert (children[:, :2] == parent.neurons).all()
    quantiles = np.quantile(children[:, 2], [0, 0.5, 1], axis=0).T
    assert quantiles == pytest.approx(np.tile([0, 0.5, 1], (3, 1)), abs=0.06)


def test_delete_random_removes_any_single_neuron(rng):
    parent = make_individual(rng, 3)
    children = {mutation.delete_random(parent, PROBLEM, rng).neurons.tobytes() for _ in range(50)}
    assert children == {np.delete(parent.neurons, i, axis=0).tobytes() for i in range(3)}


def test_delete_random_keeps_last_neuron(rng):
    parent = make_individual(rng, 1)
    assert mutation.delete_random(parent, PROBLEM, rng) is parent


@pytest.mark.parametrize(
    ("mutate", "gene_mask"),
    [(mutation.shift_centre, [True, True, False]), (mutation.shift_radius, [False, False, True])],
)
def test_shift_changes_its_genes_of_one_neuron_by_at_most_half(rng, mutate, gene_mask):
    parent = Individual((0, 2), rng.uniform(0.6, 1, (3, 3)))
    shifts = []
    changed_indices = set()
    for _ in range(300):
        child = mutate(parent, PROBLEM, rng)
        [index] = find_changed_neurons(parent, child)
        shift = child.neurons[index] - parent.neurons[index]
        assert (shift != 0).tolist() == gene_mask
        shifts.extend(shift[gene_mask])
        changed_indices.add(index)
    assert changed_indices == {0, 1, 2}
    assert (min(shifts), max(shifts)) == pytest.approx((-0.5, 0.5), abs=0.02)


def test_flip_input_toggles_any_single_feature_and_keeps_other_genes(rng):
    parent = make_individual(rng, 3, (1, 3))
    children = [mutation.flip_input(parent, PROBLEM, rng) for _ in range(60)]
    assert {child.inputs for child in children} == {(0, 1, 3), (3,), (1, 2, 3), (1,)}
    for child in children:
        assert (child.radii == parent.radii).all()
        for feature in set(child.inputs) & set(parent.inputs):
            expected = parent.centres[:, parent.inputs.index(feature)]
            assert (child.centres[:, child.inputs.index(feature)] == expected).all()


def test_new_coordinate_is_weighted_mean_only_with_mean_coordinates(rng):
    parent = make_individual(rng, 3, (0,))
    A = activations(X[:, :1], parent.centres, parent.radii)
    means = pytest.approx([np.average(X[:, 1], weights=column) for column in A.T])
    with_departure = Problem(DATASET, departures=["mean_coordinates"])
    assert with_departure.moved_to((0, 1), parent, rng).centres[:, 1] == means
    assert PROBLEM.moved_to((0, 1), parent, rng).centres[:, 1] != means


def test_add_beside_best_appends_neuron_near_lowest_local_error(rng):
    for _ in range(20):
        neurons = np.column_stack([rng.random((4, 2)), rng.uniform(0.1, 0.2, 4)])
        parent = Individual((1, 2), neurons)
        child = mutation.add_beside_best(parent, PROBLEM, rng)
        best = neurons[compute_local_errors(parent).argmin()]
        assert np.array_equal(child.neurons[:-1], neurons)
        assert 0 < np.abs(child.neurons[-1] - best).max() <= best[-1] / 2


@pytest.mark.parametrize(
    "problem", [PROBLEM, Problem(DATASET, departures=())], ids=["default", "no departures"]
)
def test_local_search_lowers_error_and_keeps_structure(rng, problem):
    parent = Individual((2,), np.array([[0.1, 0.1], [0.7, 0.1]]))
    child = mutation.local_search(parent, problem, rng)
    assert child.inputs == (2,)
    assert len(child) == 2
    assert problem.residuals(child).std() < problem.residuals(parent).std() / 3


def test_add_at_worst_row_centres_neuron_on_largest_residual(rng):
    problem = Problem(Dataset.from_arrays(X, np.eye(700)[123]))
    child = mutation.add_at_worst_row(make_individual(rng, 2, (0, 3)), problem, rng)
    assert (child.centres[-1] == X[123, [0, 3]]).all()
