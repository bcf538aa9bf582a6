"""pEFSFA against its ablations, at equal numbers of evaluations."""

from typing import Any

import numpy as np
import pandas as pd

from ..core.types import Array, FilePath
from ..least_squares import nrmse
from ..pefsfa.estimator import PEFSFARegressor
from ..studies.runner import run_study
from .ablations import BudgetedPEFSFA, make_budgeted_estimator
from .problems import PROBLEMS, Task

SEEDS = range(20)  # as many as the paper's runs
BUDGET = 20_000  # evaluations: about a third of the paper's
READINGS = ("literal", "ours")  # the algorithm as published, and with our departures
# Errors are clipped to this range before they are compared.
MIN_ERROR = 0.01  # ratios between exact fits are meaningless
MAX_ERROR = 1.0  # that of predicting the mean, so that one diverged network cannot dominate
PROGRESS_POINT_COUNT = 10  # evenly spaced over the budget
SIGNIFICANT_DIGITS = 4
# The test error that counts as solving each problem, chosen from runs on the tuning seeds
TARGET_ERRORS = {"planted": 0.05, "Friedman": 0.25, "interacting": 0.25, "lags": 0.25}
DEFAULT_TARGET_ERROR = 0.25

MAIN_PROBLEMS = ("planted", "Friedman", "interacting", "lags")
MAIN_ABLATIONS = (
    "no local search",
    "many starts",
    "uninformed masks",
    "identical islands",
    "no migration",
    "no initial search",
    "no search as mutation",
    "no final search",
    "no clustering",
    "no expert mutations",
)
# For the claims about hyperparameters: the two problems that are never solved exactly
HYPERPARAMETER_PROBLEMS = ("Friedman", "lags")
HYPERPARAMETER_ABLATIONS = (
    "longer search",
    "one population",
    "population of 30",
    "population of 70",
    "interval of 5",
    "interval of 60",
)
OVERFITTING_PROBLEMS = ("short Friedman",)
OVERFITTING_ABLATIONS = ("no folds", "error only")


def run_trial(
    problem: str, reading: str, control: str, seed: int, budget: int = BUDGET
) -> dict[str, Any]:
    """Fit pEFSFA once with an ablation, and score it.

    Parameters
    ----------
    problem : str
        A key of :data:`.problems.PROBLEMS`.
    reading : {"literal", "ours"}
    control : str
        A key of :data:`.ablations.ABLATIONS`.
    seed : int
        For both the dataset and the search.
    budget : int
        The number of evaluations.

    Returns
    -------
    dict
        As for :func:`fit_and_score`.
    """
    model = make_budgeted_estimator(
        control, budget, literal=reading == "literal", random_state=seed
    )
    model.filter_overfitting = reading == "ours"
    return fit_and_score(model, problem, seed)


def fit_and_score(model: BudgetedPEFSFA, problem: str, seed: int) -> dict[str, Any]:
    """Fit a model on a problem, and score both its final result and its convergence.

    Parameters
    ----------
    model : BudgetedPEFSFA
    problem : str
        A key of :data:`.problems.PROBLEMS`.
    seed : int
        For the dataset.

    Returns
    -------
    dict
        The entries of :func:`score_model`; the "evaluations" in total, and "to_goal" until the
        target error; "progress", the test error at evenly spaced points of the budget; and "masks",
        the mean number of distinct feature sets in a generation.
    """
    task = PROBLEMS[problem](seed)
    model.fit(task.X, task.y)
    evaluation_counts, errors = _compute_convergence_curve(model, task)
    is_solved = errors <= TARGET_ERRORS.get(problem, DEFAULT_TARGET_ERROR)
    progress_points = np.linspace(0, model.budget, PROGRESS_POINT_COUNT + 1)[1:]
    indices = (np.searchsorted(evaluation_counts, progress_points, side="right") - 1).clip(0)
    generation_records = model.history_.query("event in ('start', 'generation')")
    feature_sets = generation_records.groupby("generation")["feature_sets"]
    mask_counts = feature_sets.apply(lambda sets: len(set().union(*sets)))
    return score_model(model, task) | {
        "evaluations": int(evaluation_counts[-1]),
        "to_goal": int(evaluation_counts[is_solved].min(initial=model.budget)),
        "progress": [_round_score(error) for error in errors[indices]],
        "masks": _round_score(mask_counts.mean()),
    }


def score_model(model: PEFSFARegressor, task: Task) -> dict[str, Any]:
    """Compute the errors of a fitted model's Pareto front and of its selected network.

    Parameters
    ----------
    model : PEFSFARegressor
    task : Task

    Returns
    -------
    dict
        For the front: "front" from :func:`compute_front_error`, and the "worst" test NRMSE. For the
        selected network: its "test" and "train" NRMSE, its "n_units", and "true_inputs", which is
        whether it uses exactly the true features.
    """
    front = model.front_
    errors = np.array(
        [nrmse(task.y_test, network.predict(task.X_test)) for network in front["network"]]
    )
    return {
        "front": _round_score(compute_front_error(front["n_units"], errors, model.max_units)),
        "worst": _round_score(errors.max()),
        "test": _round_score(nrmse(task.y_test, model.predict(task.X_test))),
        "train": _round_score(nrmse(task.y, model.predict(task.X))),
        "n_units": model.network_.n_units,
        "true_inputs": np.array_equal(model.support_, task.support),  # type: ignore[arg-type]
    }


def compute_front_error(sizes: Any, errors: Array, max_units: int) -> float:
    """Summarise a Pareto front as the geometric mean of its errors over all size limits.

    Each limit from 1 to ``max_units`` takes the error of the largest network within it, clipped to
    [``MIN_ERROR``, ``MAX_ERROR``], or ``MAX_ERROR`` if there is no such network.

    Parameters
    ----------
    sizes : array of shape (n_networks,)
        The numbers of units, in ascending order.
    errors : array of shape (n_networks,)
    max_units : int

    Returns
    -------
    float
    """
    counts_within_limit = np.searchsorted(sizes, np.arange(1, max_units + 1), side="right")
    errors_by_limit = np.append(MAX_ERROR, errors)[counts_within_limit]
    return float(np.exp(np.log(errors_by_limit.clip(MIN_ERROR, MAX_ERROR)).mean()))


def _compute_convergence_curve(model: BudgetedPEFSFA, task: Task) -> tuple[Array, Array]:
    """Return the total evaluations and the best individual's test error, after each generation."""
    history = model.history_
    steps = history.groupby(history["generation"] + (history["event"] == "final"))
    evaluation_counts = [step.groupby("island")["evaluations"].max().sum() for _, step in steps]
    best_individuals = pd.Series(history["best_individual"][steps["fitness"].idxmin()])
    errors = {
        individual: nrmse(task.y_test, model.build_network(individual).predict(task.X_test))
        for individual in set(best_individuals)
    }
    return np.array(evaluation_counts), np.array([errors[best] for best in best_individuals])


def _round_score(value: float) -> float:
    """Round to ``SIGNIFICANT_DIGITS`` significant digits."""
    return float(f"{value:.{SIGNIFICANT_DIGITS}g}")


def run_experiment(path: FilePath) -> None:
    """Run each ablation on its problems, for both readings and every seed.

    Parameters
    ----------
    path : path
        The study's CSV file, which is resumed if it exists.
    """
    for problems, ablations in [
        (MAIN_PROBLEMS, MAIN_ABLATIONS),
        (HYPERPARAMETER_PROBLEMS, HYPERPARAMETER_ABLATIONS),
        (OVERFITTING_PROBLEMS, OVERFITTING_ABLATIONS),
    ]:
        variants = ("none", *ablations)
        run_study(run_trial, path, seed=SEEDS, problem=problems, reading=READINGS, control=variants)
