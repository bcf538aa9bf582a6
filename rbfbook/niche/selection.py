"""Parent selection and survivor selection: the built-in rules, and checks on custom ones."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from ..core.types import Array
from .credit import Niches

type FitnessFunction = Callable[[Niches], Array]
type ReplacementFunction = Callable[[Niches, int, Generator], Array]

WEIGHT_EXPONENT = 1.5  # the middle of the range, 1 to 2, in the paper's reference 12

# The first three differ in their treatment of negative credit.
FITNESS_FUNCTIONS: dict[str, FitnessFunction] = {
    "positive_credit": lambda niches: np.maximum(niches.credit, 0),
    "absolute_credit": lambda niches: np.abs(niches.credit),
    "shifted_credit": lambda niches: niches.credit - niches.credit.min(),
    "weight": lambda niches: np.abs(niches.weights) ** WEIGHT_EXPONENT,
    "unshared": lambda niches: niches.unshared_credit,
    "uniform": lambda niches: np.ones(len(niches.credit)),
}
REPLACEMENT_RULES = ("redundant", "least_fit", "idle", "random")


def compute_fitness(niches: Niches, selection: str | FitnessFunction) -> Array:
    """Return each unit's fitness under a named rule, or validate that of a custom function."""
    if isinstance(selection, str):
        return FITNESS_FUNCTIONS[selection](niches)
    result = selection(niches)
    fitness = np.asarray(result)
    if fitness.shape != niches.credit.shape or fitness.dtype.kind not in "biuf":
        raise ValueError(
            f"selection must return a fitness for each of the {len(niches.credit)} units, "
            f"got {result!r}."
        )
    is_invalid = ~(np.isfinite(fitness) & (fitness >= 0))
    if is_invalid.any():
        raise ValueError(
            f"selection gave unit {is_invalid.argmax()} the fitness {fitness[is_invalid][0]}. A "
            "fitness must not be NaN, infinite or negative. Credit can be negative, so clip it."
        )
    return fitness.astype(float)


def select_parents(fitness: Array, count: int, rng: Generator) -> Array:
    """Draw ``count`` indices in proportion to ``fitness``, by stochastic universal sampling.

    The draw is uniform if every fitness is zero.
    """
    weights = fitness / fitness.max() if fitness.any() else np.ones(len(fitness))
    cumulative = np.cumsum(weights)
    spacing = cumulative[-1] / count
    pointers = (rng.random() + np.arange(count)) * spacing
    return np.searchsorted(cumulative[:-1], pointers, side="right")


def select_replaced_units(
    niches: Niches,
    fitness: Array,
    count: int,
    replacement: str | ReplacementFunction,
    rng: Generator,
) -> Array:
    """Apply survivor selection: return the indices of the ``count`` units to replace."""
    if not isinstance(replacement, str):
        return _check_unit_indices(replacement(niches, count, rng), count, len(fitness))
    if replacement == "redundant":
        return niches.most_redundant(count)
    shuffled = rng.permutation(len(fitness))  # breaks ties at random
    if replacement == "random":
        return shuffled[:count]
    scores = fitness if replacement == "least_fit" else np.abs(niches.credit)
    return shuffled[np.argsort(scores[shuffled], kind="stable")[:count]]


def _check_unit_indices(result: Array, count: int, n_units: int) -> Array:
    """Return a custom replacement function's result, if it is ``count`` distinct unit indices."""
    indices = np.asarray(result)
    is_integer_vector = indices.shape == (count,) and indices.dtype.kind in "iu"
    if not is_integer_vector or len(set(indices.tolist()).intersection(range(n_units))) != count:
        raise ValueError(
            f"replacement must return the indices of {count} distinct units, as integers "
            f"from 0 to {n_units - 1}, got {result!r}."
        )
    return indices
