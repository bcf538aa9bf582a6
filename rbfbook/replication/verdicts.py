"""The rules that turn a measured effect into a verdict on a claim."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from ..studies.effects import CONFIDENCE_LEVEL, Effect, paired_effect

EQUIVALENCE_MARGIN = 0.9  # a ratio: a gain below 10% would not change the choice of method
MIN_SEED_COUNT = 20
READINGS = {"literal": "as written", "ours": "with our changes"}  # with their display names

REPRODUCED = "reproduced"
NOT_REPRODUCED = "not reproduced"
INCONCLUSIVE = "inconclusive"
NOT_TESTABLE = "not testable"


class Finding(NamedTuple):
    """A verdict, and its evidence: an effect, or a short description."""

    verdict: str
    evidence: Effect | str


@dataclass
class Claim:
    """A claim of a paper, and how to test it.

    Attributes
    ----------
    label : str
        A few words, for the axis of a plot.
    sentence : str
        The claim.
    method : str
        A description of the measurement.
    figure : str
        A link to the section of the book that shows the result.
    evaluate : function
        Takes a key of ``READINGS``, and returns the :class:`Finding`.
    """

    label: str
    sentence: str
    method: str
    figure: str
    evaluate: Callable[[str], Finding]


def classify_effect(effect: Effect) -> Finding:
    """Give the verdict on a claim that a ratio is below 1.

    Parameters
    ----------
    effect : Effect

    Returns
    -------
    Finding
        Reproduced if the confidence interval is below 1. Otherwise not reproduced if the interval
        is above ``EQUIVALENCE_MARGIN``, and else inconclusive.
    """
    if effect.high < 1:
        return Finding(REPRODUCED, effect)
    return Finding(NOT_REPRODUCED if effect.low > EQUIVALENCE_MARGIN else INCONCLUSIVE, effect)


def run_paired_test(values: pd.Series, baseline_values: pd.Series) -> Finding:
    """Test whether ``values`` are lower than ``baseline_values``, by a paired t-test on their logs.

    Parameters
    ----------
    values, baseline_values : Series
        Positive numbers, indexed by at least ``MIN_SEED_COUNT`` seeds.

    Returns
    -------
    Finding
    """
    if len(values) < MIN_SEED_COUNT:
        raise ValueError(
            f"values must have at least {MIN_SEED_COUNT} seeds for a verdict, got {len(values)}. "
            "Run the study with more seeds."
        )
    return classify_effect(paired_effect(values, baseline_values))


def run_binomial_test(successes: pd.Series) -> Finding:
    """Test whether most runs succeed, by the Clopper-Pearson interval of the odds of failure.

    Parameters
    ----------
    successes : Series of bool
        One value per run.

    Returns
    -------
    Finding
        Its evidence is the number of successes.
    """
    n_runs = len(successes)
    n_failures = int((~successes.astype(bool)).sum())
    low, high = binomtest(n_failures, n_runs).proportion_ci(CONFIDENCE_LEVEL)
    failure_rates = np.array([n_failures / n_runs, low, high])
    with np.errstate(divide="ignore"):
        odds = failure_rates / (1 - failure_rates)
    verdict = classify_effect(Effect(*odds)).verdict
    return Finding(verdict, f"{n_runs - n_failures} of {n_runs} runs")


def check_all_cases(outcomes: pd.Series) -> Finding:
    """Give the verdict on a universal claim, which one counterexample refutes.

    Parameters
    ----------
    outcomes : Series of bool
        Whether the claim holds in each case.

    Returns
    -------
    Finding
    """
    verdict = REPRODUCED if outcomes.all() else NOT_REPRODUCED
    return Finding(verdict, f"true in {outcomes.sum()} of {len(outcomes)} cases")


def mark_untestable(reason: str) -> Callable[[str], Finding]:
    """Create the ``evaluate`` function of a claim that cannot be tested.

    Parameters
    ----------
    reason : str

    Returns
    -------
    function
        It returns the verdict ``NOT_TESTABLE`` for every reading, with ``reason`` as the evidence.
    """
    return lambda reading: Finding(NOT_TESTABLE, reason)


def aggregate_by_seed(runs: pd.DataFrame, metric: str) -> pd.Series:
    """Compute each seed's geometric mean of a metric, over its sizes or problems.

    Parameters
    ----------
    runs : DataFrame
        With a column "seed", and the same number of rows for each seed.
    metric : str
        The name of a column.

    Returns
    -------
    Series
        Indexed by seed.
    """
    log_values = np.log(runs[metric].astype(float)).groupby(runs["seed"])
    run_counts = sorted(set(log_values.size()))
    if len(run_counts) != 1:
        raise ValueError(
            f"runs must have the same number of rows for each seed, got the counts {run_counts}. "
            "The study is unfinished: run it again to add the missing rows."
        )
    return np.exp(log_values.mean())
