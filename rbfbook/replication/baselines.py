"""Two baselines for the niche GA that only the studies need."""

from typing import Any, Self, override

import numpy as np
from numpy.random import Generator

from ..base.estimator import BaseRBFRegressor, fit_output_layer
from ..baselines import OLSRBFRegressor, UnitFactory
from ..core.basis import compute_min_radius
from ..core.dataset import Dataset
from ..core.levenberg_marquardt import minimize_levenberg_marquardt
from ..core.objective import Prior, solve_output_weights
from ..core.threads import limit_threads
from ..core.types import Array
from ..core.units import Units
from ..niche import encoding

REFINEMENT_STEPS = 30


class RefinedOLS(OLSRBFRegressor):
    """OLS, followed by Levenberg-Marquardt on each unit's centre and its single radius."""

    @override
    def _make_unit_factory(self, dataset: Dataset, n_units: int, seed: int) -> UnitFactory:
        """Return a function that runs OLS for a given width, and then refines the units."""
        select_units = super()._make_unit_factory(dataset, n_units, seed)

        def make_refined_units(width: float) -> Units:
            """Select units by OLS, and optimise their centres and radii."""
            units = select_units(width)
            units = Units(units.features, units.centres, units.radii.mean(axis=1, keepdims=True))
            initial = solve_output_weights(dataset, units, Prior(log_det_weight=1.0)).update_ridge()
            return minimize_levenberg_marquardt(initial, REFINEMENT_STEPS).units

        return make_refined_units


class WholeNetworkGA(BaseRBFRegressor):
    """The conventional GA of Whitehead's section I, with his encoding and his three operators.

    Each individual is a whole network (the Pittsburgh approach). The GA is steady-state: one child
    at a time replaces the worst individual, if it is better.

    Parameters
    ----------
    n_units : int
    n_fits : int
        The budget of least-squares fits, including those of the initial population.
    population_size : int
    mutation_fraction : float
        The fraction of a child's units to which the three operators are applied.
    creep, widths, jumps, random_state
        As for :class:`~rbfbook.NicheGARegressor`.
    """

    def __init__(
        self,
        n_units: int = 50,
        n_fits: int = 2000,
        population_size: int = 10,
        mutation_fraction: float = 0.05,
        creep: float = 0.2,
        widths: encoding.WidthRange = encoding.WIDTH_RANGE,
        jumps: float = encoding.JUMP_RATE,
        random_state: Any = None,
    ) -> None:
        self.n_units = n_units
        self.n_fits = n_fits
        self.population_size = population_size
        self.mutation_fraction = mutation_fraction
        self.creep = creep
        self.widths = widths
        self.jumps = jumps
        self.random_state = random_state

    @limit_threads()
    def fit(self, X: Any, y: Any) -> Self:
        """Evolve the population, and keep the network with the lowest training error.

        Parameters
        ----------
        X : array or data frame of shape (n_samples, n_features)
        y : array of shape (n_samples,)

        Returns
        -------
        self
        """
        context = self._prepare_fit(X, y)
        dataset = context.dataset
        rng = context.rng

        def decode_units(strings: Array) -> Units:
            """Decode the strings of one network to its units."""
            return encoding.decode_strings(strings, compute_min_radius(len(dataset)), self.widths)

        def compute_cost(strings: Array) -> float:
            """Fit the output weights of one network, and return its training cost."""
            return solve_output_weights(dataset, decode_units(strings), Prior()).cost

        shape = self.n_units, dataset.X.shape[1]
        population = [encoding.sample_strings(*shape, rng) for _ in range(self.population_size)]
        costs = np.array([compute_cost(strings) for strings in population])
        for _ in range(self.n_fits - self.population_size):
            tournaments = rng.integers(len(population), size=(2, 2))
            parent, mate = (population[pair[costs[pair].argmin()]] for pair in tournaments)
            child = self._breed_child(parent, mate, rng)
            child_cost = compute_cost(child)
            worst = costs.argmax()
            if child_cost < costs[worst]:
                population[worst] = child
                costs[worst] = child_cost
        units = fit_output_layer(decode_units(population[costs.argmin()]), dataset, ridge=0)
        return self._set_fitted_attributes(X, network_=context.scaling.to_network(units))

    def _breed_child(self, parent: Array, mate: Array, rng: Generator) -> Array:
        """Apply uniform crossover to whole units, and then the three operators to a few of them."""
        child = np.where(rng.random((len(parent), 1)) < 0.5, parent, mate)
        n_mutated = max(1, round(self.mutation_fraction * len(child)))
        indices = rng.choice(len(child), n_mutated, replace=False)
        mate_strings = rng.permutation(mate)[:n_mutated]
        strings = encoding.recombine_strings(child[indices], mate_strings, rng, self.jumps)
        strings = encoding.mutate_strings(strings, rng, self.jumps)
        child[indices] = encoding.apply_creep(strings, self.creep, rng, self.widths)
        return child

    @override
    def _check_parameters(self) -> None:
        """Accept any parameters, since only the studies set them."""
