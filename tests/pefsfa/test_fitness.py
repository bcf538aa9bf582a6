import numpy as np
import pytest

from rbfbook.base.splits import compute_fold_edges, sort_by_replicates
from rbfbook.core.dataset import Dataset
from rbfbook.pefsfa.fitness import FOLD_COUNT, compute_cv_errors
from rbfbook.pefsfa.individual import Individual


def compute_reference_fitness(individual, X, y):
    """Compute the mean test RMSE over three folds of 400 samples, with one ``lstsq`` per fold."""
    offsets = X[:, None, individual.inputs] - individual.centres
    A = np.column_stack([np.exp(-((offsets / individual.radii) ** 2).sum(axis=2)), np.ones(len(y))])
    errors = []
    for test in np.split(np.arange(400), [134, 268]):
        weights = np.linalg.lstsq(np.delete(A, test, axis=0), np.delete(y, test), rcond=1e-6)[0]
        errors.append(np.sqrt(np.mean((A[test] @ weights - y[test]) ** 2)))
    return np.mean(errors)


@pytest.mark.parametrize("max_radius", [0.5, 5.0])
def test_fitness_matches_lstsq_with_duplicate_and_wide_neurons(rng, max_radius):
    X = rng.random((400, 3))
    y = rng.normal(size=400)
    population = []
    for n_neurons in range(1, 14):
        features = ((0, 2), (1,), (0, 1, 2))[n_neurons % 3]
        neurons = rng.random((n_neurons, len(features) + 1))
        neurons[:, -1] = rng.uniform(0.1, max_radius, n_neurons)
        neurons[-1] = neurons[0]
        population.append(Individual(features, neurons))
    expected = [compute_reference_fitness(individual, X, y) for individual in population]
    errors = compute_cv_errors(population, Dataset.from_arrays(X, y))
    assert errors == pytest.approx(expected, rel=1e-4)


def test_fitness_folds_do_not_separate_replicates(rng):
    dataset = Dataset.from_arrays(rng.random((25, 2)).repeat(4, axis=0), rng.random(100))
    dataset = sort_by_replicates(dataset.shuffle_samples(rng))
    folds = np.split(dataset.X[:, 0], compute_fold_edges(dataset.X, FOLD_COUNT)[1:-1])
    assert [len(set(fold)) for fold in folds] == [9, 8, 8]
