"""The selection operators of NSGA-II, on two objectives: the number of units and the error."""

from collections.abc import Sequence
from itertools import compress

import moocore
import numpy as np
from numpy.random import Generator

from ..core.types import Array
from .individual import Individual

MAX_ERROR = 1e100  # replaces an infinite error, whose differences would be NaN


def get_objectives(population: Sequence[Individual]) -> Array:
    """Return the size and the error of each individual, with shape (len(population), 2)."""
    points = np.array([(len(member.neurons), member.error) for member in population], float)
    return points.clip(max=MAX_ERROR)


def compute_crowding_distances(points: Array, ranks: Array) -> Array:
    """Compute each point's crowding distance within its front: infinite at the two ends."""
    # Within a front of two objectives, sorting by one also sorts by the other.
    order = np.lexsort((points[:, 0], ranks))
    points = points[order]
    ranks = ranks[order]
    first = np.searchsorted(ranks, ranks, "left")  # the two ends of each point's front
    last = np.searchsorted(ranks, ranks, "right") - 1
    # d_i = Σ_k |f_k(i+1) - f_k(i-1)| / (max f_k - min f_k)
    ranges = np.abs(points[last] - points[first])
    ranges[ranges == 0] = 1  # a front of duplicates, between which all gaps are 0
    gaps = np.abs(points[2:] - points[:-2])
    distances = np.empty(len(points))
    distances[order[1:-1]] = (gaps / ranges[1:-1]).sum(axis=1)
    distances[order[first]] = np.inf
    distances[order[last]] = np.inf
    return distances


def select_survivors(population: Sequence[Individual], count: int) -> list[Individual]:
    """Return the best ``count`` individuals, by non-dominated rank and then crowding distance."""
    points = get_objectives(population)
    ranks = moocore.pareto_rank(points)
    order = np.lexsort((-compute_crowding_distances(points, ranks), ranks))
    return [population[i] for i in order[:count].tolist()]


def select_by_tournament(
    ranked: Sequence[Individual], count: int, rng: Generator
) -> list[Individual]:
    """Select ``count`` parents by binary tournaments, from a population sorted best first."""
    contestants = rng.integers(len(ranked), size=(2, count))
    return [ranked[i] for i in contestants.min(axis=0).tolist()]


def draw_index(count: int, rng: Generator) -> int:
    """Draw a uniform index below ``count``, several times as fast as ``rng.integers``."""
    return int(rng.random() * count)


def get_pareto_front(population: Sequence[Individual]) -> list[Individual]:
    """Return the non-dominated individuals: one per size, smallest first."""
    is_nondominated = moocore.is_nondominated(get_objectives(population))
    return sorted(compress(population, is_nondominated), key=len)


def remove_duplicates(population: Sequence[Individual]) -> list[Individual]:
    """Keep the first individual with each genome."""
    first_by_genome: dict[object, Individual] = {}
    for individual in population:
        first_by_genome.setdefault(individual.genome, individual)
    return list(first_by_genome.values())
