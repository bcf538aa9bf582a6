from types import SimpleNamespace

import numpy as np
import pytest

from rbfbook import PEFSFARegressor
from rbfbook.core.dataset import Dataset
from rbfbook.pefsfa import Individual, Problem
from rbfbook.pefsfa.island import NSGA2Island
from rbfbook.pefsfa.overfitting import remove_spikes

GRID = np.mgrid[0:1:11j, 0:1:11j].reshape(2, -1).T  # the samples are 0.1 apart
WIDE_NEURON = [0.3, 0.3, 0.5]


def make_problem(X):
    """Create a problem whose target is the first feature of ``X``."""
    return Problem(Dataset.from_arrays(X, X[:, 0]))


@pytest.mark.parametrize("n_replicates", [1, 3])
@pytest.mark.parametrize(
    ("neuron", "is_kept"),
    [([0.55, 0.55, 0.04], False), ([0.5, 0.51, 0.04], True), ([2.0, 0.5, 0.6], True)],
    ids=["narrow, between samples", "narrow, on a sample", "wide, outside the samples"],
)
def test_remove_spikes_removes_only_narrow_inactive_neurons(neuron, is_kept, n_replicates):
    individual = Individual((0, 1), np.array([WIDE_NEURON, neuron]))
    filtered = remove_spikes(individual, make_problem(GRID.repeat(n_replicates, axis=0)))
    assert filtered.neurons.tolist() == ([WIDE_NEURON, neuron] if is_kept else [WIDE_NEURON])


def test_remove_spikes_keeps_last_neuron():
    individual = Individual((0, 1), np.array([[0.55, 0.55, 0.04]]))
    assert remove_spikes(individual, make_problem(GRID)) is individual


@pytest.mark.parametrize(("error", "is_kept"), [(0.8, False), (0.3, True)])
def test_filter_keeps_larger_network_only_if_gcv_error_is_lower(rng, error, is_kept):
    small = Individual((0, 1), np.ones((1, 3)), error=0.9)
    large = Individual((0, 1), np.ones((12, 3)), error=error)
    island = NSGA2Island(0, [], rng, [small, large])
    island._filter_overfitting(SimpleNamespace(problem=make_problem(GRID), population_size=2))
    assert set(island.population) == ({small, large} if is_kept else {small})


def test_front_predictions_are_bounded_between_samples():
    max_deviations = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X = rng.random((240, 2))
        X_test = rng.uniform(0.1, 0.9, (20_000, 2))
        y = np.sin(4 * X[:, 0]) + 2 * X[:, 1] ** 2 + rng.normal(0, 0.1, len(X))
        front = PEFSFARegressor(60, random_state=seed).fit(X, y).front_
        predictions = np.array([network.predict(X_test) for network in front["network"]])
        max_deviations.append(np.abs(predictions - y.mean()).max() / np.ptp(y))
    assert np.median(max_deviations) < 0.55  # the true function reaches 0.42
