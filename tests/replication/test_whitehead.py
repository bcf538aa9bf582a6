"""The estimators and the ablations of the study of Whitehead's GA."""

import numpy as np
import pytest

from rbfbook import NicheGARegressor
from rbfbook.niche.credit import compute_niches
from rbfbook.niche.defaults import LITERAL_DEFAULTS
from rbfbook.niche.selection import select_parents
from rbfbook.replication.whitehead import ABLATIONS, make_estimator


def test_literal_defaults_match_best_tuning_candidate():
    tuned_parameters = make_estimator("paper's GA", 100).get_params()
    assert {name: tuned_parameters[name] for name in LITERAL_DEFAULTS} == LITERAL_DEFAULTS


def test_roulette_child_counts_have_multinomial_mean_and_variance(rng):
    niches = compute_niches(rng.random((50, 12)), rng.random(50))
    model = NicheGARegressor(selection="absolute_credit", replacement="idle", random_state=0)
    selection = ABLATIONS["roulette"](model)["selection"]
    child_counts = np.array(
        [np.bincount(select_parents(selection(niches), 3, rng), minlength=12) for _ in range(3000)]
    )
    probabilities = np.abs(niches.credit) / np.abs(niches.credit).sum()
    expected_variances = 3 * probabilities * (1 - probabilities)
    assert child_counts.mean(axis=0) == pytest.approx(3 * probabilities, abs=0.05)
    assert child_counts.var(axis=0) == pytest.approx(expected_variances, abs=0.07)
