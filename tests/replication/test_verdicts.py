"""The rules that turn measurements into verdicts."""

import numpy as np
import pandas as pd
import pytest

from rbfbook.replication.verdicts import (
    aggregate_by_seed,
    check_all_cases,
    classify_effect,
    run_binomial_test,
    run_paired_test,
)
from rbfbook.studies.effects import Effect


def simulate_verdict(true_ratio, rng):
    """Return the verdict on 20 pairs of random errors whose true ratio is ``true_ratio``."""
    seed_effects = rng.lognormal(0, 1, 20)
    errors, baseline_errors = seed_effects * rng.lognormal(0, 0.1, (2, 20))
    return run_paired_test(pd.Series(true_ratio * errors), pd.Series(baseline_errors)).verdict


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.5, 0.8, "reproduced"),
        (0.95, 0.99, "reproduced"),
        (0.95, 1.05, "not reproduced"),
        (1.2, 1.6, "not reproduced"),
        (0.85, 1.05, "inconclusive"),
    ],
)
def test_classify_effect_uses_confidence_interval(low, high, expected):
    assert classify_effect(Effect((low * high) ** 0.5, low, high)).verdict == expected


def test_paired_test_detects_true_effect(rng):
    assert {simulate_verdict(0.8, rng) for _ in range(50)} == {"reproduced"}


def test_paired_test_has_false_positive_rate_below_five_percent(rng):
    assert [simulate_verdict(1.0, rng) for _ in range(400)].count("reproduced") < 20


def test_paired_test_rejects_too_few_seeds():
    with pytest.raises(ValueError, match="at least 20 seeds for a verdict, got 3"):
        run_paired_test(pd.Series([1.0, 2, 3]), pd.Series([2.0, 4, 7]))


@pytest.mark.parametrize(
    ("success_count", "expected"),
    [(20, "reproduced"), (15, "reproduced"), (14, "inconclusive"), (0, "not reproduced")],
)
def test_binomial_test_requires_significant_majority(success_count, expected):
    successes = pd.Series(np.arange(20) < success_count)
    assert run_binomial_test(successes) == (expected, f"{success_count} of 20 runs")


def test_check_all_cases_fails_on_one_counterexample():
    assert check_all_cases(pd.Series([True] * 19 + [False])).verdict == "not reproduced"


def test_aggregate_by_seed_returns_geometric_means():
    runs = pd.DataFrame({"seed": [0, 0, 1, 1], "test": [1, 4, 9, 1]})
    assert aggregate_by_seed(runs, "test").tolist() == pytest.approx([2, 3])


def test_aggregate_by_seed_rejects_unequal_run_counts():
    runs = pd.DataFrame({"seed": [0, 0, 1], "test": [1, 4, 9]})
    with pytest.raises(ValueError, match=r"counts \[1, 2\]\. The study is unfinished"):
        aggregate_by_seed(runs, "test")
