"""Measure the speed-up on four engines, and the cost of an epoch and of a migration."""

import pickle
from copy import deepcopy
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np

from rbfbook import PEFSFARegressor, mpi_islands
from rbfbook.datasets import make_planted_inputs
from rbfbook.islands.epochs import run_epochs
from rbfbook.pefsfa.island import NSGA2Island

from .suite import load_r_concrete
from .timing import make_serial, measure_median_times, measure_min_time

ROUND_COUNT = 15  # on a shared machine, the median of five can be wrong by 25%
# For the overhead of an epoch
ENGINE_COUNT = 8
ISLAND_COUNT = 64
EPOCH_COUNTS = 10, 70  # the difference between two runs excludes what is sent once, or rarely
# Of a run with the default parameters
DEFAULT_ISLAND_COUNT = 4
DEFAULT_EPOCH_COUNT = 15  # of 20 generations each


class StubIsland:
    """An island that sends a real front and real records, but does not evolve."""

    def __init__(self, island, records):
        """Copy the island and its records, so that no two stubs share data."""
        self.island, self.records = deepcopy((island, records))

    def get_emigrants(self, config):
        """Return the front of the copied island."""
        return self.island.get_emigrants(config)

    def run_epoch(self, config, immigrants, epoch):
        """Return the stored records."""
        return self.records


def capture_last_epoch(fit):
    """Call ``fit``, and return the island, config and immigrants of a last epoch of evolution."""
    run_epoch = NSGA2Island.run_epoch
    with patch.object(NSGA2Island, "run_epoch", autospec=True, side_effect=run_epoch) as spy:
        fit()
    # The calls after this one are each island's final search.
    island, config, fronts, _ = spy.call_args_list[-DEFAULT_ISLAND_COUNT - 1].args
    return island, config, fronts


def measure_serial_and_parallel_times(fits, planted):
    """Return the seconds of each fit in one process and on four engines, by name."""

    def run_independent_fit(_):
        """Fit pEFSFA for a quarter of the default generations."""
        PEFSFARegressor(75, random_state=0).fit(planted.X, planted.y)

    with mpi_islands(4) as cluster:
        times = {
            name: measure_median_times(make_serial(fit), fit, n_rounds=ROUND_COUNT)
            for name, fit in fits.items()
        }
        # No engine waits for another here, so this is the machine's maximum speed-up.
        times["four separate fits"] = measure_median_times(
            make_serial(lambda: [run_independent_fit(index) for index in range(4)]),
            lambda: cluster.map(run_independent_fit, range(4)),
            n_rounds=ROUND_COUNT,
        )
    return times


def measure_migration_time(island, config, front):
    """Return the seconds that an island takes to deserialise and receive one front."""
    message = pickle.dumps(front)
    n_senders = ISLAND_COUNT - 1

    def receive_fronts():
        """Receive a copy of the front from every other island."""
        island._receive_immigrants([pickle.loads(message) for _ in range(n_senders)], 0, config)

    return measure_min_time(receive_fronts, 9) / n_senders


def measure_epoch_overheads(island, config, fronts):
    """Return the seconds of an epoch without evolution, by island count and dataset size."""
    records = deepcopy(island).run_epoch(config, fronts, 1)
    stubs = [StubIsland(island, records) for _ in range(ISLAND_COUNT)]
    dataset = config.problem.rows
    large_dataset = dataset.take_samples(np.arange(len(dataset)).repeat(100))
    large_config = replace(config, problem=replace(config.problem, rows=large_dataset))
    cases = {
        "epoch, 64 islands": (stubs, config),
        "epoch, 64 islands, 100 times the rows": (stubs, large_config),
        "epoch, 8 islands": (stubs[:ENGINE_COUNT], config),
    }
    runs = [partial(run_epochs, *case, count) for case in cases.values() for count in EPOCH_COUNTS]
    with mpi_islands(ENGINE_COUNT):
        short_times, long_times = measure_median_times(*runs).reshape(-1, 2).T
    overheads = (long_times - short_times) / (EPOCH_COUNTS[1] - EPOCH_COUNTS[0])
    return dict(zip(cases, overheads, strict=True))


def run_benchmark(options):
    """Return one record for each speed-up, and one for each cost in seconds."""
    planted = make_planted_inputs(random_state=0)
    concrete = load_r_concrete()
    fits = {
        "pEFSFA, section 3": lambda: PEFSFARegressor(random_state=0).fit(planted.X, planted.y),
        "pEFSFA, concrete": lambda: PEFSFARegressor(100, random_state=0).fit(*concrete),
    }
    island, config, fronts = capture_last_epoch(fits["pEFSFA, section 3"])
    times = measure_serial_and_parallel_times(fits, planted)
    serial_seconds, _ = times["pEFSFA, section 3"]
    costs = {
        "evolving": serial_seconds / DEFAULT_EPOCH_COUNT / DEFAULT_ISLAND_COUNT,
        "each front taken in": measure_migration_time(island, config, fronts[0]),
        **measure_epoch_overheads(island, config, fronts),
    }
    records = [
        {"what": name, "speed_up": serial / parallel} for name, (serial, parallel) in times.items()
    ]
    return records + [{"what": name, "seconds": seconds} for name, seconds in costs.items()]
