"""Section 2.3: the four crossovers. Each child is one parent, modified with genes of the other."""

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import cdist

from ..core.types import Array
from ..core.units import COINCIDENCE_TOLERANCE
from .individual import Individual
from .problem import Problem
from .selection import draw_index

type Pair = tuple[Individual, Individual]

ALPHA = 0.5  # the paper gives none; with this, children have about the variance of their parents


def neurons_exchange(a: Individual, b: Individual, problem: Problem, rng: Generator) -> Pair:
    """Swap one random neuron between the parents, unless the recipient has it (crossover 1)."""

    def replace_neuron(
        recipient: Individual, index: int, donor: Individual, donor_index: int
    ) -> Individual:
        """Return the recipient with one neuron replaced by the donor's."""
        neuron = problem.moved_to(recipient.inputs, donor, rng).neurons[donor_index]
        if _contains_neurons(recipient, neuron[None])[0]:
            return recipient
        neurons = recipient.neurons.copy()
        neurons[index] = neuron
        return recipient.with_neurons(neurons)

    i = draw_index(len(a), rng)
    j = draw_index(len(b), rng)
    return replace_neuron(a, i, b, j), replace_neuron(b, j, a, i)


def neuron_addition(a: Individual, b: Individual, problem: Problem, rng: Generator) -> Pair:
    """Add to each parent the other's new neuron with the lowest local error (crossover 2).

    If one parent has all the other's neurons, BLX-α is applied instead.
    """
    children = []
    for recipient, donor in ((a, b), (b, a)):
        donor_neurons = problem.moved_to(recipient.inputs, donor, rng).neurons
        new_indices = np.flatnonzero(~_contains_neurons(recipient, donor_neurons))
        if not new_indices.size:
            return blx_alpha(a, b, problem, rng)
        child = recipient
        if len(recipient) < problem.max_units:
            best = new_indices[problem.local_errors(donor)[new_indices].argmin()]
            child = child.with_neurons(np.concatenate([child.neurons, donor_neurons[best, None]]))
        children.append(child)
    return children[0], children[1]


def blx_alpha(a: Individual, b: Individual, problem: Problem, rng: Generator) -> Pair:
    """Apply the blend crossover BLX-α to the centres and radii (crossover 3).

    Each neuron is paired with the other parent's nearest neuron, so sizes and order may differ.
    """

    def blend_neurons(recipient: Individual, donor: Individual) -> Individual:
        """Return the recipient with each neuron blended with the donor's nearest."""
        donor_neurons = problem.moved_to(recipient.inputs, donor, rng).neurons
        # nearest_i = argmin_j ‖donor_neuron_j - neuron_i‖²
        nearest = cdist(recipient.neurons, donor_neurons, "sqeuclidean").argmin(axis=1)
        differences = donor_neurons[nearest] - recipient.neurons
        fractions = rng.uniform(-ALPHA, 1 + ALPHA, differences.shape)
        neurons = recipient.neurons + fractions * differences
        neurons[:, -1] = np.maximum(neurons[:, -1], problem.least_radius)
        return recipient.with_neurons(neurons)

    return blend_neurons(a, b), blend_neurons(b, a)


def two_point_inputs(a: Individual, b: Individual, problem: Problem, rng: Generator) -> Pair:
    """Apply two-point crossover to the feature masks, unless one would be empty (crossover 4)."""
    if a.inputs == b.inputs:
        return a, b
    first, last = sorted(rng.integers(problem.n_inputs, size=2).tolist())

    def replace_segment(recipient: Individual, donor: Individual) -> Individual:
        """Return the recipient with the donor's mask between the two cut points."""
        kept = [j for j in recipient.inputs if not first <= j <= last]
        received = [j for j in donor.inputs if first <= j <= last]
        features = tuple(sorted(kept + received))
        return problem.moved_to(features, recipient, rng) if features else recipient

    return replace_segment(a, b), replace_segment(b, a)


def _contains_neurons(individual: Individual, neurons: Array) -> Array:
    """Return a mask of the ``neurons`` that the individual already has, up to rounding."""
    return cdist(neurons, individual.neurons, "chebyshev").min(axis=1) < COINCIDENCE_TOLERANCE
