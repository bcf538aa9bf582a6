"""pEFSFA with a budget of evaluations, and the ablations that each change one part of it."""

from dataclasses import dataclass
from typing import Any, override

import numpy as np
from numpy.random import Generator

from ..base.estimator import FitContext
from ..core.types import Array
from ..network import RBFNetwork
from ..pefsfa import mutation
from ..pefsfa.clustering import MEMBERSHIP_RULES
from ..pefsfa.config import SearchConfig
from ..pefsfa.estimator import PEFSFARegressor, fit_final_weights
from ..pefsfa.individual import Individual
from ..pefsfa.initialisation import initialize_by_clustering, sample_features
from ..pefsfa.island import FINAL_SEARCH_STEPS, Front, NSGA2Island, Record
from ..pefsfa.problem import Problem
from ..pefsfa.specialities import PAPER_SPECIALITIES

MULTISTART_COUNT = 500  # as in the paper's baseline without evolution
LONG_SEARCH_STEPS = 5 * mutation.LOCAL_SEARCH_STEPS


@dataclass
class BudgetedIsland(NSGA2Island):
    """An island that stops breeding after ``max_evaluations``, but still migrates."""

    max_evaluations: float = np.inf

    @override
    def _run_generation(self, generation: int, config: SearchConfig) -> Record:
        """Run one generation, unless the budget is spent."""
        if self.evaluation_count >= self.max_evaluations:
            return self._make_record(generation, "idle", config)
        return super()._run_generation(generation, config)

    @override
    def _make_record(self, generation: int, event: str, config: SearchConfig) -> Record:
        """Add the best individual and the distinct feature sets to the row of ``history_``."""
        return super()._make_record(generation, event, config) | {
            "best_individual": min(self.population, key=_get_error),
            "feature_sets": {individual.inputs for individual in self.population},
        }


class IsolatedIsland(BudgetedIsland):
    """An island without migration during the evolution."""

    @override
    def _receive_immigrants(
        self, fronts: list[Front], generation: int, config: SearchConfig
    ) -> Record:
        """Accept immigrants only after the last generation, to keep the final search the same."""
        is_finished = generation == config.n_generations
        return super()._receive_immigrants(fronts if is_finished else [], generation, config)


class UnclusteredIsland(BudgetedIsland):
    """An island whose initial population uses no clustering."""

    @override
    def _create_individuals(
        self, config: SearchConfig
    ) -> tuple[list[Individual], list[Individual]]:
        """Give the clustered individuals random neurons, but keep their masks and sizes."""
        clustered, random = super()._create_individuals(config)
        randomized = [
            member.with_neurons(
                mutation.sample_neurons(len(member), len(member.inputs), config.problem, self.rng)
            )
            for member in clustered
        ]
        return randomized, random


class TrainingErrorIsland(BudgetedIsland):
    """An island whose fitness is not cross-validated."""

    @override
    def _compute_errors(self, individuals: list[Individual], config: SearchConfig) -> list[float]:
        """Return the training NRMSE of each individual."""
        solutions = (config.problem.solve_weights(individual) for individual in individuals)
        return [
            solution.variance**0.5 if solution.cost < np.inf else np.inf for solution in solutions
        ]


class SingleObjectiveIsland(BudgetedIsland):
    """An island that ignores the size of a network."""

    @override
    def _select_survivors(self, pool: list[Individual], config: SearchConfig) -> list[Individual]:
        """Return the individuals with the lowest error (truncation selection)."""
        return sorted(pool, key=_get_error)[: config.population_size]


class LongSearchIsland(BudgetedIsland):
    """An island on which local search as a mutation takes ``LONG_SEARCH_STEPS`` steps."""

    @override
    def _apply_variation(
        self, parents: list[Individual], config: SearchConfig
    ) -> tuple[list[Individual], list[str]]:
        """Apply crossover and mutation, and then continue each local search."""
        children, operator_names = super()._apply_variation(parents, config)
        counted_steps = config.problem.search_steps
        extra_steps = LONG_SEARCH_STEPS - mutation.LOCAL_SEARCH_STEPS
        for i in np.flatnonzero(np.array(operator_names) == mutation.local_search.__name__):
            children[i] = mutation.local_search(children[i], config.problem, self.rng, extra_steps)
        # The extra steps are not counted, so that their cost cannot explain a difference.
        config.problem.search_steps = counted_steps
        return children, operator_names


class MultistartIsland(BudgetedIsland):
    """Multi-start local search, without evolution."""

    @override
    def _initialize_island(self, config: SearchConfig) -> Record:
        """Spend the whole budget on local searches from clusterings of every size."""
        problem = config.problem
        n_steps = int(self.max_evaluations / MULTISTART_COUNT) - 1
        optimized = []
        for index in range(MULTISTART_COUNT):
            features = sample_features(config.relevance, self.rng)
            n_neurons = 1 + index % problem.max_units
            rule = MEMBERSHIP_RULES[index % len(MEMBERSHIP_RULES)]
            initial = initialize_by_clustering(features, n_neurons, rule, problem, self.rng)
            optimized.append(mutation.local_search(initial, problem, self.rng, n_steps))
        self._update_population(optimized, config)
        return self._make_record(0, "start", config)


def _get_error(individual: Individual) -> float:
    """Return the fitness of an evaluated individual."""
    assert individual.error is not None
    return individual.error


class BudgetedPEFSFA(PEFSFARegressor):
    """pEFSFA whose islands divide a budget, less a reserve for the final search.

    Attributes
    ----------
    budget : float
        The total number of evaluations.
    island_class : type
    filter_overfitting : bool
        Whether to apply our filters and weight shrinkage, whatever the value of ``literal``.
    """

    budget = np.inf
    island_class: type[BudgetedIsland] = BudgetedIsland
    filter_overfitting = True

    def build_network(self, individual: Individual) -> RBFNetwork:
        """Convert an individual of ``history_`` to a network in the data's original units.

        Parameters
        ----------
        individual : Individual

        Returns
        -------
        RBFNetwork
        """
        units = fit_final_weights(individual, self._problem, self.filter_overfitting)
        return self._scaling.to_network(units)

    @override
    def _make_config(self, context: FitContext) -> SearchConfig:
        """Apply ``filter_overfitting``, and store what :meth:`build_network` needs."""
        config = super()._make_config(context)
        config.filter_overfitting = self.filter_overfitting
        self._scaling = context.scaling
        self._problem = config.problem
        return config

    @override
    def _make_islands(self, config: SearchConfig, rng: Generator) -> list[NSGA2Island]:
        """Create islands of ``island_class``, each with an equal part of the budget."""
        reserve = FINAL_SEARCH_STEPS * self.max_units if "final" in self.local_search else 0
        island_budget = (self.budget - reserve) / self.n_islands
        return [
            self.island_class(
                island.index, island.specialities, island.rng, max_evaluations=island_budget
            )
            for island in super()._make_islands(config, rng)
        ]

    @override
    def _should_regularize_front(self, context: FitContext) -> bool:
        """Return ``filter_overfitting``."""
        return self.filter_overfitting


class UninformedPEFSFA(BudgetedPEFSFA):
    """pEFSFA whose initial masks are as dense as the informed ones, but favour no feature."""

    @override
    def _compute_relevance(self, problem: Problem, seed: int) -> Array:
        """Give every feature the score that has the mean probability of being selected."""
        # round(r × rand) is 1 with probability 1 - 0.5 / r, if r > 0.5.
        relevance = super()._compute_relevance(problem, seed)
        probabilities = 1 - 0.5 / np.maximum(relevance, 0.5)
        return np.full(problem.n_inputs, 0.5 / (1 - probabilities.mean()))


# The third expert mutation, local search, has its own ablations.
_EXPERT_MUTATIONS = (mutation.add_at_worst_row, mutation.add_beside_best)
# A blind addition replaces each, so that networks grow as often.
_BLIND_SPECIALITIES = {
    name: (
        crossover,
        [mutation.add_random if mutate in _EXPERT_MUTATIONS else mutate for mutate in mutations],
    )
    for name, (crossover, mutations) in PAPER_SPECIALITIES.items()
}
# Each ablation's constructor parameters, and any "island_class" or "estimator_class"
ABLATIONS: dict[str, dict[str, Any]] = {
    "none": {},
    "no local search": {"local_search": ()},
    "many starts": {"island_class": MultistartIsland, "n_islands": 1, "n_generations": 0},
    "uninformed masks": {"estimator_class": UninformedPEFSFA},
    "identical islands": {"specialised": False},
    "no migration": {"island_class": IsolatedIsland},
    "no initial search": {"local_search": ("mutation", "final")},
    "no search as mutation": {"local_search": ("initial", "final")},
    "no final search": {"local_search": ("initial", "mutation")},
    "no clustering": {"island_class": UnclusteredIsland},
    "no expert mutations": {"specialities": _BLIND_SPECIALITIES},
    "longer search": {"island_class": LongSearchIsland},
    "one population": {"n_islands": 1, "population_size": 200},
    "population of 30": {"population_size": 30},
    "population of 70": {"population_size": 70},
    "interval of 5": {"migration_interval": 5},
    "interval of 60": {"migration_interval": 60},
    "no folds": {"island_class": TrainingErrorIsland},
    "error only": {"island_class": SingleObjectiveIsland},
}


def make_budgeted_estimator(ablation: str, budget: int, **parameters: Any) -> BudgetedPEFSFA:
    """Create pEFSFA with one ablation, and with enough generations to spend a budget.

    Parameters
    ----------
    ablation : str
        A key of ``ABLATIONS``.
    budget : int
        The total number of evaluations.
    **parameters
        For :class:`~rbfbook.PEFSFARegressor`. Those of the ablation take precedence.

    Returns
    -------
    BudgetedPEFSFA
    """
    parameters |= ABLATIONS[ablation]
    island_class = parameters.pop("island_class", BudgetedIsland)
    estimator_class = parameters.pop("estimator_class", BudgetedPEFSFA)
    model = estimator_class(**parameters)
    if "n_generations" not in parameters:
        model.n_generations = budget // (model.n_islands * model.population_size)
    model.budget = budget
    model.island_class = island_class
    return model
