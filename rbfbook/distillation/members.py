"""The models that the teacher stacks."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core.dataset import Dataset
from ..core.threads import limit_threads
from ..core.types import Array
from .gaussian_process import GaussianProcess, compute_posterior
from .kernel_selection import select_kernel
from .laplace import fit_laplace_kernel
from .ridge import fit_ridge
from .trees import fit_boosting, fit_forest

type Model = Callable[[Array], Array]

# A kernel method costs the cube of its samples: once to predict, and dozens of times to be tuned.
MAX_KERNEL_SAMPLES = 2500
TUNING_SAMPLE_BOUNDS = (600, 800)  # a fifth of the samples, within these
FOREST_SIZE = 16  # the students smooth away what more trees would
MAX_FOREST_LEAVES = 1000  # grown best first, so in a large dataset they go where the detail is


class Members(NamedTuple):
    """Models of the target minus its ``mean``, and the Gaussian process on its tuning samples."""

    mean: float
    models: dict[str, Model]
    process: GaussianProcess


@limit_threads()  # OpenMP has a limit for each worker thread
def fit_members(dataset: Dataset, seed: int, select_by_likelihood: bool) -> Members:
    """Fit every member, or only the more likely of ridge regression and the Gaussian process."""
    dataset = dataset.take_samples(dataset.order_extremes_first())
    mean = float(np.average(dataset.y, weights=dataset.weights))
    dataset = replace(dataset, y=dataset.y - mean)

    ridge, _ = fit_ridge(dataset)
    n_tuning = int(np.clip(len(dataset) // 5, *TUNING_SAMPLE_BOUNDS))
    tuned, process_cost = select_kernel(dataset.take_first(n_tuning))
    process = tuned
    if len(dataset) > n_tuning:
        process = compute_posterior(tuned.kernel, dataset.take_first(MAX_KERNEL_SAMPLES))
    predict_smooth = process.make_predictor(process.dataset.y)
    if select_by_likelihood:
        _, ridge_cost = fit_ridge(tuned.dataset)  # costs compare only on the same samples
        most_likely = ridge if ridge_cost < process_cost else predict_smooth
        return Members(mean, {"most likely": most_likely}, tuned)

    X, y, weightings = dataset.X, dataset.y, [dataset.weights] * FOREST_SIZE
    n_candidates = min(1 + X.shape[1] // 2, 3 * math.isqrt(X.shape[1]))  # features for each split
    options = {"max_features": n_candidates, "max_leaf_nodes": MAX_FOREST_LEAVES}
    forest = fit_forest(X, y, weightings, seed, **options)
    # Trees on the residuals of the process find steps and rare detail, with no trend in the way.
    residuals = process.compute_residuals(dataset)
    correction = fit_forest(X, residuals, weightings, seed, min_samples_split=5, **options)
    options |= {"max_leaf_nodes": 1 + math.isqrt(len(y)), "min_samples_leaf": 3}
    # Only ridge can subtract near-identical features, so the process also corrects that.
    predict_nonlinear = process.make_predictor(process.dataset.y - ridge(process.dataset.X))
    models = {
        "constant": lambda X: np.zeros(len(X)),
        "ridge": ridge,
        "process": predict_smooth,
        "corrected ridge": lambda X: ridge(X) + predict_nonlinear(X),
        "laplace": fit_laplace_kernel(process, n_tuning),
        "corrected process": lambda X: predict_smooth(X) + correction.predict(X),
        "forest": forest.predict,
        "boosting": fit_boosting(dataset, seed, **options).predict,
    }
    return Members(mean, models, tuned)
