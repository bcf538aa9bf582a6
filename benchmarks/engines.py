"""Time the same pEFSFA runs in one process and on four engines."""

from functools import partial

from rbfbook import PEFSFARegressor, mpi_islands
from rbfbook.replication.pefsfa import READINGS, SEEDS
from rbfbook.replication.problems import make_friedman_task

from .timing import make_serial, measure_median_times

GENERATION_COUNT = 60  # three epochs: a longer run would hide more of the engines' overhead


def time_fit(reading, seed):
    """Return the seconds of one fit in this process, and on the active cluster."""
    task = make_friedman_task(seed)
    model = PEFSFARegressor(GENERATION_COUNT, literal=reading == "literal", random_state=seed)
    fit = partial(model.fit, task.X, task.y)
    serial, parallel = measure_median_times(make_serial(fit), fit, n_rounds=1)
    return {"reading": reading, "seed": seed, "in_one_process": serial, "on_engines": parallel}


def run_benchmark(options):
    """Return one record of timings for each seed and reading."""
    with mpi_islands(4):
        time_fit("ours", 0)  # a warm-up, in which the engines import the package
        return [time_fit(reading, seed) for seed in SEEDS for reading in READINGS]
