"""Section IV: the genetic algorithm whose population is one network (the Michigan approach)."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..base.estimator import FitContext, fit_output_layer
from ..core.basis import compute_min_radius
from ..core.dataset import Dataset
from ..core.threads import limit_threads
from ..core.types import Array
from ..network import RBFNetwork
from . import encoding
from .credit import Clip, Niches, compute_niches_from_gram
from .selection import (
    FitnessFunction,
    ReplacementFunction,
    compute_fitness,
    select_parents,
    select_replaced_units,
)

REPLACEMENT_FRACTION = 1 / 4  # of the population in each generation, as in the paper
COLUMN_NORMALIZATIONS = ("raw", "centred", "unit", "centred_unit")
MIN_NORM = 1e-12  # a unit that no sample activates cannot be scaled to norm 1


class EvolutionConfig(NamedTuple):
    """The parameters of ``NicheGARegressor`` that apply in each generation, defaults resolved."""

    selection: str | FitnessFunction
    replacement: str | ReplacementFunction
    columns: str
    clip: Clip
    creep: float
    widths: encoding.WidthRange
    jumps: float
    basis: str
    ridge: float | None


@dataclass(frozen=True, eq=False)
class Generation:
    """An immutable snapshot of the population.

    Attributes
    ----------
    generation : int
        0 for the random initial population.
    nrmse : float
        The training error of the unregularised least-squares fit whose credit is shared.
    credit : array of shape (n_units,)
        In the order of the network's units.
    n_niches : int
        The rank of the activation matrix.
    """

    generation: int
    nrmse: float
    credit: Array = field(repr=False)
    n_niches: int
    _build_network: Callable[[], RBFNetwork] = field(repr=False)

    @cached_property
    def network(self) -> RBFNetwork:
        """The population as a network in the data's original units, computed on first access."""
        return self._build_network()


def evolve_population(
    context: FitContext, n_units: int, config: EvolutionConfig
) -> Iterator[Generation]:
    """Yield the random initial population, and then each generation, without end."""
    dataset, rng = context.dataset, context.rng
    strings = encoding.sample_strings(n_units, dataset.X.shape[1], rng)
    A = np.empty((n_units, len(dataset)))
    gram = np.empty((n_units, n_units))
    moments = np.empty(n_units)
    replaced = np.arange(n_units)
    for generation in itertools.count():
        with limit_threads():  # exited before each yield, so that the caller keeps its threads
            # gram_il = φ_i · φ_l and moments_i = φ_i · y change only for the replaced units.
            new_activations = _compute_activations(strings[replaced], dataset, config)
            A[replaced] = new_activations
            products = A @ new_activations.T
            gram[:, replaced] = products
            gram[replaced] = products.T
            moments[replaced] = new_activations @ dataset.y
            niches = compute_niches_from_gram(gram, moments, config.clip)

        error = _compute_training_nrmse(niches, dataset)
        build_network = partial(_build_network, strings.copy(), context, config)
        yield Generation(generation, error, niches.credit, len(niches.f), build_network)

        with limit_threads():
            replaced, children = _breed_children(strings, niches, config, rng)
            strings[replaced] = children


def _breed_children(
    strings: Array, niches: Niches, config: EvolutionConfig, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Return the indices of the units to replace, and the strings of their replacements."""
    n_children = max(1, round(REPLACEMENT_FRACTION * len(strings)))
    fitness = compute_fitness(niches, config.selection)
    parents = strings[select_parents(fitness, n_children, rng)]
    children = encoding.recombine_strings(parents, rng.permutation(parents), rng, config.jumps)
    children = encoding.mutate_strings(children, rng, config.jumps)
    children = encoding.apply_creep(children, config.creep, rng, config.widths)
    return select_replaced_units(niches, fitness, n_children, config.replacement, rng), children


def _compute_activations(strings: Array, dataset: Dataset, config: EvolutionConfig) -> Array:
    """Compute each string's activations, centred and normalised as ``config.columns`` says."""
    units = encoding.decode_strings(strings, compute_min_radius(len(dataset)), config.widths)
    A = units.compute_activations(dataset, config.basis)
    if "centred" in config.columns:
        A -= A.mean(axis=1, keepdims=True)
    if "unit" in config.columns:
        A /= np.maximum(np.linalg.norm(A, axis=1, keepdims=True), MIN_NORM)
    return A


def _compute_training_nrmse(niches: Niches, dataset: Dataset) -> float:
    """Compute the error of the least-squares fit from the target's coordinates in the niches."""
    if not dataset.y.any():  # the target is constant
        return 0.0
    # ‖y - g‖² = ‖y‖² - Σ_j f_j², and the standardised target has ‖y‖² = n
    unexplained = 1 - niches.f @ niches.f / len(dataset)
    return float(max(unexplained, 0.0) ** 0.5)


@limit_threads()
def _build_network(strings: Array, context: FitContext, config: EvolutionConfig) -> RBFNetwork:
    """Decode the strings, fit their weights, and convert them to the data's original units."""
    dataset = context.dataset
    units = encoding.decode_strings(strings, compute_min_radius(len(dataset)), config.widths)
    units = fit_output_layer(units, dataset, config.ridge, config.basis)
    return context.scaling.to_network(units, config.basis)
