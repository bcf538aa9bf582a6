"""Our filters against overfitting, which are not in the paper.

The fitness cross-validates only the weights. With enough centres and a choice of features, the
search can fit pure noise without the fitness showing it.
"""

import numpy as np
from scipy.spatial import KDTree

from ..core.types import Array
from ..core.units import Units
from .individual import Individual
from .problem import ACTIVATION_THRESHOLD, Problem

MIN_SAMPLES_PER_PARAMETER = 2  # with fewer, no degrees of freedom remain to test a network
MAX_CHANCE_FRACTION = 0.2  # if chance explains less of a fit, the network is left unchanged
SPACING_QUANTILE = 0.9  # of the nearest-neighbour distances between samples
SPACING_SAMPLE_COUNT = 200  # enough to estimate that quantile


def remove_spikes(individual: Individual, problem: Problem) -> Individual:
    """Remove the narrow neurons that no sample activates, unless no neuron would remain.

    Such a neuron fits the noise of a few samples with its tail, and its peak is unbounded.
    """
    is_inactive = problem.activations(individual).max(axis=1) < ACTIVATION_THRESHOLD
    if not is_inactive.any():
        return individual
    is_narrow = individual.radii[:, 0] < _estimate_spacing(problem.rows.X[:, individual.inputs])
    is_spike = is_inactive & is_narrow
    if is_spike.all() or not is_spike.any():
        return individual
    return individual.with_neurons(individual.neurons[~is_spike])


def count_parameters(n_units: int, n_features: int, problem: Problem) -> float:
    """Count the centres, radii and weights, plus the degrees of freedom of feature selection."""
    return n_units * (n_features + 2) + 2 * n_features * np.log(problem.n_inputs / n_features)


def filter_by_parameter_count(front: list[Individual], problem: Problem) -> list[Individual]:
    """Keep the networks with at least two samples per parameter, or else only the smallest."""
    max_parameters = len(problem.rows) / MIN_SAMPLES_PER_PARAMETER
    kept = [
        individual
        for individual in front
        if count_parameters(len(individual), len(individual.inputs), problem) <= max_parameters
    ]
    return kept or front[:1]


def filter_by_gcv(population: list[Individual], problem: Problem) -> list[Individual]:
    """Remove each network whose GCV error exceeds that of a smaller network.

    A network is exempt if chance explains at most ``MAX_CHANCE_FRACTION`` of its fit.
    """
    n_samples = len(problem.rows)
    sizes = np.array([len(member) for member in population])
    errors = np.array([member.error for member in population], float).clip(max=1)  # as the mean
    counts = np.array(
        [count_parameters(len(member), len(member.inputs), problem) for member in population]
    )
    # Generalised cross-validation: with p parameters, the expected test error is e / (1 - p / n).
    gcv_errors = errors * n_samples / np.maximum(n_samples - counts, 1)
    kept = []
    for member, error, count, gcv_error in zip(population, errors, counts, gcv_errors, strict=True):
        chance_fraction = _estimate_chance_fraction(count, error**2, 1 - error**2, n_samples)
        beats_smaller = (gcv_error <= gcv_errors[sizes < len(member)]).all()
        if chance_fraction <= MAX_CHANCE_FRACTION or beats_smaller:
            kept.append(member)
    return kept


def shrink_weights(units: Units, problem: Problem) -> Units:
    """Apply James-Stein shrinkage to the weights, if chance explains much of the fit."""
    dataset = problem.rows
    n_parameters = count_parameters(len(units), len(units.features), problem)
    unexplained = np.sum((dataset.y - units.predict(dataset.X)) ** 2)
    explained = dataset.y @ dataset.y - unexplained
    chance_fraction = _estimate_chance_fraction(n_parameters, unexplained, explained, len(dataset))
    if chance_fraction > MAX_CHANCE_FRACTION:
        return units.with_coefficients((1 - chance_fraction) * units.coefficients)
    return units


def _estimate_spacing(X: Array) -> float:
    """Return a high quantile of the nearest-neighbour distances between distinct samples."""
    distinct = np.unique(X, axis=0)
    queries = distinct[:: 1 + len(distinct) // SPACING_SAMPLE_COUNT]
    distances, _ = KDTree(distinct).query(queries, k=[2])  # the first neighbour is the query itself
    return float(np.quantile(distances, SPACING_QUANTILE))


def _estimate_chance_fraction(
    n_parameters: float, unexplained: float, explained: float, n_samples: int
) -> float:
    """Return the fraction of the explained variance expected from noise: the reciprocal of F."""
    if n_parameters >= n_samples or explained <= 0:
        return 1.0
    return min(n_parameters * unexplained / (n_samples - n_parameters) / explained, 1.0)
