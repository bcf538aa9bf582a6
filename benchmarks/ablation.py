"""An ablation study of RBFRegressor, which removes one part at a time, on the development problems.

A part that pays on no problem should be removed from the package.
"""

import warnings
from contextlib import ExitStack
from unittest.mock import create_autospec, patch

import numpy as np

from rbfbook import RBFRegressor, mpi_islands, run_study
from rbfbook.base.splits import label_replicates
from rbfbook.distillation import members, student
from rbfbook.distillation.gaussian_process import GaussianProcess, clip_features
from rbfbook.least_squares import nrmse

from .development import make_problems

SEEDS = range(1)
COVERAGE = 0.9


def remove_members(*names):
    """Return the patch that removes these members from the teacher."""

    def fit_other_members(*arguments):
        """Fit the members, and drop the named ones."""
        fitted = members.fit_members(*arguments)
        models = {name: model for name, model in fitted.models.items() if name not in names}
        return fitted._replace(models=models)

    return {"teacher.fit_members": fit_other_members}


def rate_features_equally(dataset):
    """Return the same relevance for every feature."""
    return np.full(dataset.X.shape[1], 1 / dataset.X.shape[1])


def fit_certain_process(dataset):
    """Return a stand-in for the intervals' Gaussian process, whose variance is zero everywhere."""
    process = create_autospec(GaussianProcess, instance=True, noise_variance=0.0)
    process.compute_leave_one_out.return_value = np.zeros((2, len(dataset)))
    process.predict_variance = lambda X: np.zeros(len(X))
    return process


# For each ablation, the names in rbfbook.distillation to patch, with their new values
ABLATIONS = {
    "default": {},
    "outlier removal": {"preprocessing.find_outliers": lambda data: np.zeros(len(data), bool)},
    "weight trimming": {"preprocessing.MAX_WEIGHT_RATIO": np.inf},
    "contiguous folds": {"cross_validation.is_serially_dependent": lambda X, y: False},
    "near-replicate test": {"cross_validation.label_near_replicates": label_replicates},
    "stratified subsample": {"members.Dataset.order_extremes_first": lambda d: np.arange(len(d))},
    "independence screening": {"kernel_selection.screen_features": rate_features_equally},
    "short starts": {"kernel_selection._make_short_start": lambda smooth, _: smooth.kernel},
    "input warping": {"kernel_selection.fit_quantile_warp": lambda X: clip_features},
    "length-scale prior": {"marginal_likelihood.compute_level_spacings": lambda X: 0 * X[0]},
    "feature elimination, process": {"kernel_selection.eliminate_features": lambda one: one},
    "feature elimination, ridge": {"ridge.compute_subset_cost": lambda k, d: 1e9 * (d - k)},
    "corrected ridge": remove_members("corrected ridge"),
    "Laplace kernel": remove_members("laplace"),
    "trees": remove_members("corrected process", "forest", "boosting"),
    "stacking prior": {"stacking.PRIOR_SAMPLE_COUNT": 0},
    "one-standard-error rule": {"stacking._compute_margins": lambda *arguments: 0},
    "likelihood under 50 samples": {"teacher.MIN_STACKING_SAMPLES": 0},
    "samples between neighbours": {"transfer_set._sample_near": lambda parents, *rest: parents},
    "uniform samples": {"transfer_set._sample_uniformly": lambda X, *rest: X[:1]},
    "inverse-variance weights": {
        "transfer_set.compute_confidences": lambda _, X, __: np.ones(len(X))
    },
    "linear part": {"student.PRIOR": student.PRIOR._replace(fit_slopes=False)},
    "saturation": {"uncertainty.compute_linear_bounds": lambda ranges: None},
    "refinement": {"student._Trainer.refine_best_student": lambda trainer: False},
    "residual forest": {"intervals.MIN_SCALE": 1e6},
    "test for noise features": {
        "intervals.find_noise_features": lambda X, _: np.zeros(X.shape[1], bool)
    },
    "variance of the process": {"intervals.fit_pilot_process": fit_certain_process},
}


def compute_interval_score(y, intervals):
    """Return the mean width plus a penalty for each miss. The true quantiles minimise it."""
    low, high = intervals.T
    misses = np.abs(y - y.clip(low, high))
    return np.mean(high - low + 2 / (1 - COVERAGE) * misses) / y.std()


def run_trial(change, problem, seed):
    """Fit RBFRegressor without the part ``change``. Return its errors and its size."""
    X, X_test, y, y_test = make_problems(seed)[problem]
    model = RBFRegressor(random_state=seed)
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore", category=UserWarning))
        for name, value in ABLATIONS[change].items():
            stack.enter_context(patch(f"rbfbook.distillation.{name}", value))
        model.fit(X, y)
    return {
        "test": nrmse(y_test, model.predict(X_test)),
        "interval_score": compute_interval_score(y_test, model.predict_interval(X_test, COVERAGE)),
        "n_units": model.network_.n_units,
    }


def run_experiment(path, options):
    """Run every ablation on every problem and seed, and store the results in ``path``."""
    problems = list(make_problems(0))
    with mpi_islands(options.engines):
        run_study(run_trial, path, seed=SEEDS, problem=problems, change=list(ABLATIONS))
