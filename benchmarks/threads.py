"""Time BLAS's default threads against one thread. Run this with no limit in the environment."""

from functools import partial

from threadpoolctl import threadpool_info

import rbfbook
from rbfbook.core.threads import limit_threads
from rbfbook.least_squares import activations, fit_weights

from .scaling import make_dataset
from .timing import measure_min_time

PAIR_COUNT = 20


def time_thread_limits(name, function):
    """Yield paired run times of ``function``: with the default thread count, and with one."""
    timer = partial(measure_min_time, function, 1)
    timers = {"default": timer, "one": limit_threads()(timer)}
    function()  # a warm-up
    for pair_index in range(PAIR_COUNT):
        # The order alternates, so that a drift in the machine's speed affects both alike.
        columns = sorted(timers, reverse=pair_index % 2 == 1)
        yield {"work": name, "pair": pair_index} | {column: timers[column]() for column in columns}


def run_benchmark(options):
    """Return one record for each pair of timings of each operation."""
    n_threads = max(info["num_threads"] for info in threadpool_info() if info["user_api"] == "blas")
    if n_threads == 1:
        raise SystemExit(
            "This benchmark needs several BLAS threads, but BLAS has 1. "
            "Unset OPENBLAS_NUM_THREADS and similar environment variables."
        )
    X, y = make_dataset(100_000, 8)
    model = rbfbook.RBFRegressor(random_state=0).fit(X[:1000], y[:1000])
    pefsfa = rbfbook.PEFSFARegressor(5, random_state=0)

    def compute_credit_and_weights():
        """Call the public building blocks in a loop, as a user's own GA would."""
        for start in range(100):
            A = activations(X[:500], X[start : start + 60], 0.5)
            rbfbook.niche_credit(A, y[:500])
            fit_weights(A, y[:500])

    operations = {
        "credit and weights by hand": compute_credit_and_weights,
        "fit of pEFSFA": partial(pefsfa.fit, X[:1000], y[:1000]),
        "predict": partial(model.predict, X),
        "predict_interval": partial(model.predict_interval, X),
        "gradient": partial(model.network_.gradient, X),
    }
    return [
        record | {"threads": n_threads}
        for name, function in operations.items()
        for record in time_thread_limits(name, function)
    ]
