"""Timers for the benchmarks. A shared machine's speed drifts, so comparisons are interleaved."""

from contextvars import Context
from timeit import repeat, timeit

import numpy as np


def measure_min_time(function, n_repeats=3):
    """Return the minimum seconds over ``n_repeats`` calls of ``function``."""
    return min(repeat(function, number=1, repeat=n_repeats))


def measure_median_times(*functions, n_rounds=5):
    """Return each function's median seconds, over rounds that call every function once."""
    times = [[timeit(function, number=1) for function in functions] for _ in range(n_rounds)]
    return np.median(times, axis=0)


def make_serial(function):
    """Wrap ``function`` so that it runs in this process, even inside an ``mpi_islands`` block."""
    return lambda: Context().run(function)
