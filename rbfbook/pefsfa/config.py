"""The configuration that all the islands of a run share, and its schedule of epochs."""

import math
from collections.abc import Collection
from dataclasses import dataclass

from ..core.types import Array
from . import mutation
from .problem import Problem
from .specialities import Operator, Specialities

LOCAL_SEARCH_STAGES = ("initial", "mutation", "final")
TOPOLOGIES = ("full", "ring")
DEFAULT_EPOCH_LENGTH = 20  # generations between checkpoints when migration is disabled


@dataclass
class SearchConfig:
    """The constant data of a run. Its first epoch initialises, and its last is the final search."""

    problem: Problem
    relevance: Array  # of each feature, for the initial masks
    specialities: Specialities
    population_size: int
    n_generations: int
    migration_interval: int | None
    topology: str
    local_search: Collection[str]
    filter_overfitting: bool = False  # whether to apply our filters after the final search

    @property
    def epoch_length(self) -> int:
        """The number of generations per epoch."""
        return self.migration_interval or DEFAULT_EPOCH_LENGTH

    @property
    def n_epochs(self) -> int:
        """The number of epochs, including the initialisation and the final search."""
        return 1 + math.ceil(self.n_generations / self.epoch_length) + 1

    def count_generations(self, epoch: int) -> int:
        """Return the number of generations completed by the end of ``epoch``."""
        return min(epoch * self.epoch_length, self.n_generations)

    def get_operators(self, speciality_names: list[str]) -> tuple[list[Operator], list[Operator]]:
        """Return the crossovers and the mutations of an island with these specialities."""
        crossovers = []
        mutations: list[Operator] = []
        for name in speciality_names:
            crossover, listed_mutations = self.specialities[name]
            crossovers.append(crossover)
            mutations += [operator for operator in listed_mutations if operator not in mutations]
        local_search = mutation.local_search
        if "search_everywhere" in self.problem.departures and local_search not in mutations:
            mutations.append(local_search)
        if "mutation" not in self.local_search:
            mutations = [operator for operator in mutations if operator is not local_search]
        return crossovers, mutations
