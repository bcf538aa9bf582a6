"""Time RBFRegressor, CatBoost and scikit-learn's Gaussian process, each on one thread."""

import numpy as np

from rbfbook import RBFRegressor
from rbfbook.core.threads import limit_threads

from . import suite
from .accuracy import PEERS
from .timing import measure_median_times

METHODS = {
    "RBFRegressor": lambda: RBFRegressor(random_state=0),
    "CatBoost": PEERS["CatBoost"],
    "Gaussian process": PEERS["Gaussian process"],
}


def make_one_hot_dataset():
    """Generate 1,000 samples of a one-hot category with 40 Zipf-distributed levels and a number."""
    rng = np.random.default_rng(1)
    frequencies = 1 / np.arange(1, 41)
    indicators = np.eye(40)[rng.choice(40, 1000, p=frequencies / frequencies.sum())]
    X = np.column_stack([indicators, rng.random(1000)])
    return X, X @ rng.normal(size=41) + rng.normal(0, 0.1, 1000)


def time_fits(problem, X, y, methods):
    """Return a record with the median seconds of each method's fit on one problem."""
    fits = [lambda name=name: METHODS[name]().fit(X, y) for name in methods]
    times = dict(zip(methods, measure_median_times(*fits, n_rounds=3), strict=True))
    return {"problem": problem, "rows": len(y), **times}


@limit_threads()
def run_benchmark(options):
    """Return one record of timings for each problem of the suite, and for the one-hot dataset."""
    records = []
    for problem in suite.PROBLEMS:
        X, _, y, _ = suite.load_problem(problem, 0, options.data_directory)
        records.append(time_fits(problem, X, y, METHODS))
    records.append(time_fits("one_hot", *make_one_hot_dataset(), ["RBFRegressor", "CatBoost"]))
    return records
