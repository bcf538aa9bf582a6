"""The effect of each departure from the pEFSFA paper: applied alone, and omitted from the rest.

This study selects the default departures, so it runs on the tuning seeds. A departure is selected
if it significantly lowers the front error on at least one problem, alone or beside the others.
"""

from typing import Any

import pandas as pd

from ..core.types import FilePath
from ..pefsfa.departures import DEPARTURES
from ..studies.effects import paired_effect
from ..studies.runner import run_study
from .ablations import make_budgeted_estimator
from .pefsfa import fit_and_score
from .problems import FIRST_TUNING_SEED

SEEDS = range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + 20)
BUDGET = 10_000
PROBLEMS = ("noisy planted", "Friedman", "interacting", "lags")
VARIANTS = {
    "none": [],
    **{f"only {name}": [name] for name in DEPARTURES},
    "all": list(DEPARTURES),
    **{f"all but {name}": sorted(set(DEPARTURES) - {name}) for name in DEPARTURES},
}


def run_trial(problem: str, departures: str, seed: int) -> dict[str, Any]:
    """Fit pEFSFA once with a set of departures, and score it.

    Parameters
    ----------
    problem : str
        One of ``PROBLEMS``.
    departures : str
        A key of ``VARIANTS``.
    seed : int
        For both the dataset and the search.

    Returns
    -------
    dict
        The "front", "worst", "test" and "true_inputs" of :func:`.pefsfa.score_model`.
    """
    model = make_budgeted_estimator(
        "none", BUDGET, departures=VARIANTS[departures], random_state=seed
    )
    model.filter_overfitting = False  # the filters could hide the effect of a departure
    scores = fit_and_score(model, problem, seed)
    return {name: scores[name] for name in ("front", "worst", "test", "true_inputs")}


def compute_effects(study: pd.DataFrame, departure: str) -> pd.DataFrame:
    """Compute the ratio of the front error with a departure to that without it.

    Parameters
    ----------
    study : DataFrame
        The results of :func:`run_experiment`.
    departure : str
        A key of ``DEPARTURES``.

    Returns
    -------
    DataFrame of Effect
        One row per problem, with the columns "alone" and "beside the others".
    """
    errors = study.pivot_table("front", "seed", ["problem", "departures"])
    comparisons = {
        "alone": (f"only {departure}", "none"),
        "beside the others": ("all", f"all but {departure}"),
    }
    columns = {
        label: {
            problem: paired_effect(errors[problem, variant], errors[problem, baseline])
            for problem in PROBLEMS
        }
        for label, (variant, baseline) in comparisons.items()
    }
    return pd.DataFrame(columns)


def is_beneficial(study: pd.DataFrame, departure: str) -> bool:
    """Return whether any effect of a departure has its 95% confidence interval below 1.

    Parameters
    ----------
    study, departure
        As for :func:`compute_effects`.

    Returns
    -------
    bool
    """
    return any(effect.high < 1 for effect in compute_effects(study, departure).to_numpy().flat)


def run_experiment(path: FilePath) -> None:
    """Run every variant on every problem and tuning seed.

    Parameters
    ----------
    path : path
        The study's CSV file, which is resumed if it exists.
    """
    run_study(run_trial, path, seed=SEEDS, problem=PROBLEMS, departures=list(VARIANTS))
