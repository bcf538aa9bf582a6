"""Section 2.4: five blind mutations, and three expert mutations that use the errors."""

import numpy as np
from numpy.random import Generator

from ..core.levenberg_marquardt import minimize_levenberg_marquardt
from ..core.types import Array
from .individual import Individual
from .problem import Problem

MAX_SHIFT = 0.5  # the paper's maximum change to a coordinate or a radius
MAX_NEIGHBOUR_OFFSET = 0.5  # in radii: the paper says only "close to"
LOCAL_SEARCH_STEPS = 5  # the paper says only "a few iterations"


def sample_neurons(n_neurons: int, n_features: int, problem: Problem, rng: Generator) -> Array:
    """Draw centres and radii uniformly from [0, 1], with no radius below the minimum."""
    neurons = rng.random((n_neurons, n_features + 1))
    neurons[:, -1] = np.maximum(neurons[:, -1], problem.least_radius)
    return neurons


def add_random(parent: Individual, problem: Problem, rng: Generator) -> Individual:
    """Add a neuron whose centre and radius are uniform in [0, 1]."""
    [neuron] = sample_neurons(1, len(parent.inputs), problem, rng)
    return _append_neuron(parent, neuron, problem)


def delete_random(parent: Individual, problem: Problem, rng: Generator) -> Individual:
    """Delete a random neuron, unless it is the only one."""
    if len(parent) < 2:
        return parent
    index = rng.integers(len(parent))
    return parent.with_neurons(np.delete(parent.neurons, index, axis=0))


def shift_centre(parent: Individual, problem: Problem, rng: Generator) -> Individual:
    """Move each coordinate of one random centre by up to 0.5."""
    neurons = parent.neurons.copy()
    index = rng.integers(len(parent))
    neurons[index, :-1] += rng.uniform(-MAX_SHIFT, MAX_SHIFT, len(parent.inputs))
    return parent.with_neurons(neurons)


def shift_radius(parent: Individual, problem: Problem, rng: Generator) -> Individual:
    """Change one random radius by up to 0.5, and drop its sign, since only its square matters."""
    neurons = parent.neurons.copy()
    index = rng.integers(len(parent))
    radius = abs(neurons[index, -1] + rng.uniform(-MAX_SHIFT, MAX_SHIFT))
    neurons[index, -1] = max(radius, problem.least_radius)
    return parent.with_neurons(neurons)


def flip_input(parent: Individual, problem: Problem, rng: Generator) -> Individual:
    """Flip one random bit of the feature mask, unless that would leave it empty."""
    feature = int(rng.integers(problem.n_inputs))
    features = tuple(sorted(set(parent.inputs) ^ {feature}))
    return problem.moved_to(features, parent, rng) if features else parent


def add_at_worst_row(parent: Individual, problem: Problem, rng: Generator) -> Individual:
    """Add a neuron on the sample with the largest residual, with a radius up to the median."""
    worst = np.abs(problem.residuals(parent)).argmax()
    centre = problem.rows.X[worst, parent.inputs]
    radius = max(rng.random() * float(np.median(parent.radii)), problem.least_radius)
    return _append_neuron(parent, np.append(centre, radius), problem)


def add_beside_best(parent: Individual, problem: Problem, rng: Generator) -> Individual:
    """Add a neuron within half a radius of the neuron with the lowest local error."""
    best = problem.local_errors(parent).argmin()
    neuron = parent.neurons[best].copy()
    offsets = rng.uniform(-MAX_NEIGHBOUR_OFFSET, MAX_NEIGHBOUR_OFFSET, len(parent.inputs))
    neuron[:-1] += neuron[-1] * offsets
    return _append_neuron(parent, neuron, problem)


def local_search(
    parent: Individual, problem: Problem, rng: Generator, n_steps: int = LOCAL_SEARCH_STEPS
) -> Individual:
    """Optimise the centres and radii by Levenberg-Marquardt (Lamarckian local search).

    The paper's algorithm minimises the squared error. The departure "marginal_likelihood" has the
    same optimum without noise, and penalises huge weights with noise.
    """
    problem.search_steps += n_steps
    if n_steps not in parent.cache:
        if "marginal_likelihood" in problem.departures:
            initial = problem.solve_weights(parent, log_det_weight=1.0).update_ridge()
        else:
            initial = problem.solve_weights(parent)
        units = minimize_levenberg_marquardt(initial, n_steps).units
        parent.cache[n_steps] = np.concatenate([units.centres, units.radii], axis=1)
    return parent.with_neurons(parent.cache[n_steps].copy())


def _append_neuron(parent: Individual, neuron: Array, problem: Problem) -> Individual:
    """Return the parent with one more neuron, or the parent itself if it has ``max_units``."""
    if len(parent) >= problem.max_units:
        return parent
    return parent.with_neurons(np.concatenate([parent.neurons, neuron[None]]))
