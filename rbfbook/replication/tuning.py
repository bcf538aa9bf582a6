"""Tune the hyperparameters that Whitehead's paper leaves open, on a later segment of the series.

Each GA gets the same random search: candidates on one seed, the best of those on more, and then
the winner with other creep step sizes. Each baseline gets the best overlap factor for each size.
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from ..baselines import KMeansRBFRegressor, OLSRBFRegressor
from ..core.types import FilePath
from ..datasets import mackey_glass_task
from ..least_squares import nrmse
from ..niche.evolution import NicheGARegressor
from ..niche.population import COLUMN_NORMALIZATIONS
from ..studies.runner import run_study
from .baselines import RefinedOLS, WholeNetworkGA

type Parameters = dict[str, Any]

TIME_OFFSET = 5000  # so that tuning uses none of the times behind a reported result
SIZES = (25, 50, 75, 100, 125, 150)  # the numbers of units in Figure 1
GA_TUNING_SIZE = 100  # the only size for which the paper gives details
CANDIDATE_COUNT = 48
FINALIST_COUNT = 5
CREEP_FACTORS = (1, 0.6, 1.6, 2.5)  # so that a winner at the end of its range can leave it
SEEDS = range(1000, 1004)
OVERLAPS = (0.5, 0.7, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0)

_OPERATOR_SPACE = {
    "creep": [0.05, 0.1, 0.2, 0.3, 0.5],
    "widths": [(0.04, 1.0), (0.04, 0.25), (0.08, 0.25), (0.08, 0.5), (0.12, 0.25), (0.16, 0.5)],
    "jumps": [0.02, 0.1, 0.4],
}
_NICHE_SPACE = _OPERATOR_SPACE | {"columns": COLUMN_NORMALIZATIONS}
# Each GA's estimator, and the values that its hyperparameters may take
SEARCH_SPACES: dict[str, tuple[Any, dict[str, Any]]] = {
    "paper's GA": (
        NicheGARegressor(literal=True, selection="positive_credit", ridge=0),
        _NICHE_SPACE | {"replacement": ["least_fit", "idle", "random"]},
    ),
    "redundancy GA": (
        NicheGARegressor(replacement="redundant"),
        _NICHE_SPACE | {"selection": ["positive_credit", "absolute_credit", "shifted_credit"]},
    ),
    "absolute-credit GA": (
        NicheGARegressor(literal=True, selection="absolute_credit", ridge=0),
        _NICHE_SPACE | {"replacement": ["least_fit", "random"]},
    ),
    "weight GA": (
        NicheGARegressor(literal=True, selection="weight", ridge=0),
        _NICHE_SPACE | {"replacement": ["least_fit", "random"]},
    ),
    "whole-network GA": (
        WholeNetworkGA(),
        _OPERATOR_SPACE
        | {"population_size": [4, 10, 30], "mutation_fraction": [0.01, 0.03, 0.1, 0.25]},
    ),
}
# The baselines whose only tuned hyperparameter is the overlap factor
OVERLAP_BASELINES = {
    "OLS, period": OLSRBFRegressor(width="nearest", ridge=0),
    "k-means, period": KMeansRBFRegressor(width="nearest", ridge=0),
    "OLS, refined": RefinedOLS(width="nearest"),
}


def _get_candidate_parameters(method: str, number: int) -> Parameters:
    """Return the hyperparameters of a method's candidate, which its number determines."""
    if method in OVERLAP_BASELINES:
        return {"overlap": OVERLAPS[number]}
    creep_index, seed = divmod(number, CANDIDATE_COUNT)
    rng = np.random.default_rng(seed)
    _, space = SEARCH_SPACES[method]
    parameters = {name: values[rng.integers(len(values))] for name, values in space.items()}
    return parameters | {"creep": round(parameters["creep"] * CREEP_FACTORS[creep_index], 3)}


def make_candidate(method: str, number: int) -> Any:
    """Create a method's estimator with the hyperparameters of one candidate.

    Parameters
    ----------
    method : str
        A key of ``SEARCH_SPACES`` or ``OVERLAP_BASELINES``.
    number : int
        For a baseline, an index into ``OVERLAPS``. For a GA, the seed of the random draw, plus
        ``CANDIDATE_COUNT`` times an index into ``CREEP_FACTORS``.

    Returns
    -------
    estimator
    """
    model = OVERLAP_BASELINES[method] if method in OVERLAP_BASELINES else SEARCH_SPACES[method][0]
    return clone(model).set_params(**_get_candidate_parameters(method, number))


def run_trial(method: str, number: int, n_units: int, seed: int) -> dict[str, Any]:
    """Fit one candidate on the tuning segment of the series, and score it.

    Parameters
    ----------
    method, number
        As for :func:`make_candidate`.
    n_units : int
    seed : int
        For both the training times and the method.

    Returns
    -------
    dict
        The "test" NRMSE.
    """
    X, X_test, y, y_test = mackey_glass_task(seed, TIME_OFFSET)
    model = make_candidate(method, number).set_params(n_units=n_units, random_state=seed).fit(X, y)
    return {"test": nrmse(y_test, model.predict(X_test))}


def select_best_candidate(study: pd.DataFrame, method: str, n_units: int = GA_TUNING_SIZE) -> int:
    """Select the candidate with the lowest geometric mean error, among those with the most runs.

    Parameters
    ----------
    study : DataFrame
        The results of :func:`run_experiment`.
    method : str
    n_units : int
        Ignored for a GA, which is tuned for one size only.

    Returns
    -------
    int
        The candidate's number.
    """
    size = n_units if method in OVERLAP_BASELINES else GA_TUNING_SIZE
    runs = study[(study["method"] == method) & (study["n_units"] == size)]
    log_errors = np.log(runs["test"]).groupby(runs["number"])
    run_counts = log_errors.size()
    return int(log_errors.mean()[run_counts == run_counts.max()].idxmin())


def run_experiment(path: FilePath) -> None:
    """Run the random search for each GA, and the grid search for each baseline.

    Parameters
    ----------
    path : path
        The study's CSV file, which is resumed if it exists.
    """
    for method in SEARCH_SPACES:
        grid: Parameters = {"method": [method], "n_units": [GA_TUNING_SIZE]}
        runs = run_study(run_trial, path, **grid, number=range(CANDIDATE_COUNT), seed=SEEDS[:1])
        finalists = runs.nsmallest(FINALIST_COUNT, "test")["number"].tolist()
        runs = run_study(run_trial, path, **grid, number=finalists, seed=SEEDS)
        best = select_best_candidate(runs, method)
        creep_variants = [best + i * CANDIDATE_COUNT for i in range(len(CREEP_FACTORS))]
        run_study(run_trial, path, **grid, number=creep_variants, seed=SEEDS)
    baselines = list(OVERLAP_BASELINES)
    numbers = range(len(OVERLAPS))
    run_study(run_trial, path, method=baselines, number=numbers, n_units=SIZES, seed=SEEDS)
