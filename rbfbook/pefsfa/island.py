"""Sections 2.6 and 2.7: NSGA-II on one island, with migration and the final local search."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from ..islands.epochs import Record
from .config import SearchConfig
from .fitness import compute_cv_errors
from .individual import Individual
from .initialisation import initialize_population
from .mutation import local_search
from .overfitting import filter_by_gcv, remove_spikes
from .selection import (
    draw_index,
    get_pareto_front,
    remove_duplicates,
    select_by_tournament,
    select_survivors,
)

# Section 3
CROSSOVER_RATE = 0.8
MUTATION_RATE = 0.1
FINAL_SEARCH_STEPS = 100  # the paper gives no number; most searches converge well before this

type Front = list[Individual]


@dataclass
class NSGA2Island:
    """A population, sorted best first, that evolves with the operators of its specialities."""

    index: int
    specialities: list[str]
    rng: np.random.Generator
    population: list[Individual] = field(default_factory=list)
    evaluation_count: int = 0  # one per individual created, and per step of local search allowed

    def get_emigrants(self, config: SearchConfig) -> Front:
        """Return the Pareto front, or nothing if migration is disabled."""
        is_migrating = self.population and config.migration_interval
        return get_pareto_front(self.population) if is_migrating else []

    def run_epoch(self, config: SearchConfig, immigrants: list[Front], epoch: int) -> list[Record]:
        """Receive the other islands' fronts, and run the generations of one epoch."""
        if epoch == 0:
            return [self._initialize_island(config)]
        records = []
        n_completed = config.count_generations(epoch - 1)
        has_immigrants = n_completed and any(immigrants)
        fronts = self._select_neighbour_fronts(immigrants, config) if has_immigrants else []
        if fronts:
            records.append(self._receive_immigrants(fronts, n_completed, config))
        for generation in range(n_completed + 1, config.count_generations(epoch) + 1):
            records.append(self._run_generation(generation, config))
        if epoch == config.n_epochs - 1:
            # Fully connected islands now hold the same front, so they partition it by size.
            n_partitions = 1 + len(fronts) if len(fronts) == len(immigrants) else 1
            records.append(self._run_final_search(config, n_partitions))
        return records

    def _select_neighbour_fronts(self, fronts: list[Front], config: SearchConfig) -> list[Front]:
        """Return those of the other islands' fronts that the topology sends to this island."""
        if config.topology == "ring":
            return [fronts[self.index - 1]]  # for island 0, the front of the last island
        return fronts

    def _initialize_island(self, config: SearchConfig) -> Record:
        """Create the population, with locally optimised copies of its clustered half (2.2)."""
        clustered, random = self._create_individuals(config)
        optimized = []
        if "initial" in config.local_search:
            optimized = [local_search(member, config.problem, self.rng) for member in clustered]
        self._update_population(clustered + random + optimized, config)
        return self._make_record(0, "start", config)

    def _create_individuals(
        self, config: SearchConfig
    ) -> tuple[list[Individual], list[Individual]]:
        """Return the clustered half and the random half of the initial population."""
        size = config.population_size
        return initialize_population(config.problem, config.relevance, size, self.rng)

    def _run_generation(self, generation: int, config: SearchConfig) -> Record:
        """Run one generation of NSGA-II: tournament, variation and survivor selection."""
        parents = select_by_tournament(self.population, config.population_size, self.rng)
        children, operator_names = self._apply_variation(parents, config)
        are_new = [child.error is None for child in children]
        self._update_population(children, config)

        survivors = set(self.population)
        outcomes = zip(operator_names, children, are_new, strict=True)
        tried = Counter(name for name in operator_names if name)
        survived = Counter(
            name for name, child, is_new in outcomes if is_new and child in survivors
        )
        counts = {"tried": dict(tried), "survived": dict(survived)}
        return self._make_record(generation, "generation", config) | counts

    def _apply_variation(
        self, parents: list[Individual], config: SearchConfig
    ) -> tuple[list[Individual], list[str]]:
        """Apply crossover and mutation. Return the children, and the last operator on each."""
        rng = self.rng
        crossovers, mutations = config.get_operators(self.specialities)
        children = list(parents)
        operator_names = [""] * len(children)

        is_crossed = rng.random(len(children) // 2) < CROSSOVER_RATE
        for pair_index in np.flatnonzero(is_crossed).tolist():
            pair = slice(2 * pair_index, 2 * pair_index + 2)
            crossover = crossovers[draw_index(len(crossovers), rng)]
            children[pair] = crossover(*children[pair], config.problem, rng)
            operator_names[pair] = [crossover.__name__] * 2

        is_mutated = rng.random(len(children)) < (MUTATION_RATE if mutations else 0)
        for i in np.flatnonzero(is_mutated).tolist():
            mutation = mutations[draw_index(len(mutations), rng)]
            children[i] = mutation(children[i], config.problem, rng)
            operator_names[i] = mutation.__name__
        return children, operator_names

    def _update_population(self, children: list[Individual], config: SearchConfig) -> None:
        """Evaluate the new individuals, and keep the best of them and the population (elitism)."""
        self.evaluation_count += len(children) + config.problem.search_steps
        config.problem.search_steps = 0
        pool = self.population + children
        if "no_repeats" in config.problem.departures:
            pool = remove_duplicates(pool)
        unevaluated = [individual for individual in pool if individual.error is None]
        errors = self._compute_errors(unevaluated, config)
        for individual, error in zip(unevaluated, errors, strict=True):
            individual.error = error
        self.population = self._select_survivors(pool, config)

    def _compute_errors(self, individuals: list[Individual], config: SearchConfig) -> list[float]:
        """Return the fitness of each individual."""
        return compute_cv_errors(individuals, config.problem.rows).tolist()

    def _select_survivors(self, pool: list[Individual], config: SearchConfig) -> list[Individual]:
        """Return the next population, sorted best first."""
        return select_survivors(pool, config.population_size)

    def _receive_immigrants(
        self, fronts: list[Front], generation: int, config: SearchConfig
    ) -> Record:
        """Let the immigrants that are not duplicates compete with the population (2.6)."""
        immigrants = [individual for front in fronts for individual in front]
        residents = set(self.population)
        pool = remove_duplicates(self.population + immigrants)
        self.population = self._select_survivors(pool, config)
        n_settled = sum(individual not in residents for individual in self.population)
        counts = {"arrived": len(immigrants), "settled": n_settled}
        return self._make_record(generation, "migration", config) | counts

    def _run_final_search(self, config: SearchConfig, n_partitions: int) -> Record:
        """Run the final local search on this island's partition of the front (2.7)."""
        self.population = get_pareto_front(self.population)
        if "final" in config.local_search:
            optimized = [
                local_search(individual, config.problem, self.rng, FINAL_SEARCH_STEPS)
                for individual in self.population
                if len(individual) % n_partitions == self.index % n_partitions
            ]
            self._update_population(optimized, config)
        if config.filter_overfitting:
            self._filter_overfitting(config)
        return self._make_record(config.n_generations, "final", config)

    def _filter_overfitting(self, config: SearchConfig) -> None:
        """Remove the neurons and networks that fit only noise, which the fitness cannot detect."""
        self.population = [remove_spikes(member, config.problem) for member in self.population]
        self._update_population([], config)  # evaluates those that have changed
        self.population = filter_by_gcv(self.population, config.problem)

    def _make_record(self, generation: int, event: str, config: SearchConfig) -> Record:
        """Return the row of ``history_`` that describes the current population."""
        front = get_pareto_front(self.population)
        features = [j for individual in self.population for j in individual.inputs]
        feature_counts = np.bincount(features, minlength=config.problem.n_inputs)
        return {
            "generation": generation,
            "island": self.index,
            "event": event,
            "evaluations": self.evaluation_count,
            "fitness": front[-1].error,
            "front": np.array([(len(individual), individual.error) for individual in front]),
            "masks": feature_counts / len(self.population),
        }
