"""Measure the time and memory of a fit as the dataset grows, and the time of other operations."""

import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from itertools import count
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import rbfbook
from rbfbook import plots

from .timing import measure_min_time

ESTIMATOR_NAMES = [name for name in rbfbook.__all__ if name.endswith("Regressor")]
SHAPES = [(100, 2), (1000, 8), (10_000, 8), (100_000, 8), (1000, 80), (10_000, 80)]
MEMORY_SHAPE = (100_000, 8)  # the one at which the peak memory is measured too
# The two slowest searches run a tenth of their generations, to which their time is proportional.
SHORT_RUN_PARAMETERS = {
    "NicheGARegressor": {"n_generations": 200},
    "PEFSFARegressor": {"n_generations": 30},
}


def make_dataset(n_samples, n_features):
    """Generate ``X, y`` with a noisy target that depends on the first two features and the last."""
    rng = np.random.default_rng(n_samples)
    X = rng.normal(size=(n_samples, n_features))
    return X, np.tanh(X[:, 0] * X[:, 1]) + np.cos(X[:, -1]) + rng.normal(0, 0.1, n_samples)


def measure_fit(estimator_name, shape):
    """Return a record with the seconds of one fit, and its peak megabytes at ``MEMORY_SHAPE``."""
    parameters = SHORT_RUN_PARAMETERS.get(estimator_name, {})
    model = getattr(rbfbook, estimator_name)(random_state=0, **parameters)
    X, y = make_dataset(*shape)
    record = {"work": estimator_name, "rows": shape[0], "columns": shape[1]}
    record["seconds"] = measure_min_time(lambda: model.fit(X, y), 1)
    if shape == MEMORY_SHAPE:
        if estimator_name in SHORT_RUN_PARAMETERS:
            model.set_params(n_generations=1)
        tracemalloc.start()
        model.fit(X, y)
        record["megabytes"] = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
    return record


def make_operations(output_directory):
    """Return the other calls to time, by the name of the operation and then by its input."""
    X, y = make_dataset(100_000, 8)
    model = rbfbook.RBFRegressor(random_state=0).fit(X[:1000], y[:1000])
    network = model.network_
    network_path = output_directory / "model.json"
    study_paths = (output_directory / f"{index}.csv" for index in count())

    def render_plot(plot, *data):
        """Call a plotting function on the model, and render its figure."""
        plot(model, *data)
        plt.gcf().canvas.draw()
        plt.close()

    def run_generations(n_samples):
        """Iterate over ten generations of the niche GA."""
        ga = rbfbook.NicheGARegressor(n_generations=10, random_state=0)
        return [state.nrmse for state in ga.generations(X[:n_samples], y[:n_samples])]

    def run_empty_study(n_trials):
        """Run a new study whose trials do no work."""
        rbfbook.run_study(lambda seed: {"test": seed}, next(study_paths), seed=range(n_trials))

    predictions = {
        method.__name__: {"1 row": partial(method, X[:1]), "100,000 rows": partial(method, X)}
        for method in (model.predict, model.predict_interval, network.outside, network.gradient)
    }
    return predictions | {
        "10 generations": {f"{n:,} rows": partial(run_generations, n) for n in (100, 100_000)},
        "run_study": {f"{n:,} empty trials": partial(run_empty_study, n) for n in (10, 1000)},
        "save": {"a network": partial(network.save, network_path)},
        "load": {"a network": partial(rbfbook.RBFNetwork.load, network_path)},
        "plot_front": {"a model": partial(render_plot, plots.plot_front)},
        "plot_predictions": {"100,000 rows": partial(render_plot, plots.plot_predictions, X, y)},
        "plot_effects": {"100,000 rows": partial(render_plot, plots.plot_effects, X)},
        "plot_units": {"100,000 rows": partial(render_plot, plots.plot_units, X)},
        "import": {
            "rbfbook": partial(subprocess.check_call, [sys.executable, "-c", "import rbfbook"])
        },
    }


def run_benchmark(options):
    """Return one record for each fit, for each other operation, and for starting a cluster."""
    plt.switch_backend("agg")
    records = [measure_fit(name, shape) for name in ESTIMATOR_NAMES for shape in SHAPES]
    with tempfile.TemporaryDirectory() as directory:
        for name, calls in make_operations(Path(directory)).items():
            for input_label, call in calls.items():
                records.append({"work": name, "of": input_label, "seconds": measure_min_time(call)})
    start_time = time.perf_counter()
    with rbfbook.mpi_islands(4):
        startup_seconds = time.perf_counter() - start_time
    records.append({"work": "mpi_islands", "of": "4 engines", "seconds": startup_seconds})
    return records
