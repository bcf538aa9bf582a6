"""Each ablation changes what its name says, and gets the same budget as full pEFSFA."""

import numpy as np
import pytest

from rbfbook import PEFSFARegressor
from rbfbook.core.dataset import Dataset
from rbfbook.least_squares import nrmse
from rbfbook.pefsfa import Problem
from rbfbook.pefsfa.initialisation import sample_features
from rbfbook.replication.ablations import (
    ABLATIONS,
    BudgetedPEFSFA,
    UninformedPEFSFA,
    make_budgeted_estimator,
)
from rbfbook.replication.problems import make_friedman_task

SMALL_TASK = make_friedman_task(0, n_samples=60)
FULL_TASK = make_friedman_task(0)
BUDGET = 2400


def fit_ablation(ablation, budget=BUDGET):
    """Fit the paper's algorithm with one ablation on the small task."""
    model = make_budgeted_estimator(ablation, budget, max_units=4, literal=True, random_state=0)
    return model.fit(SMALL_TASK.X, SMALL_TASK.y)


@pytest.fixture(scope="module")
def sampled_features():
    """The concatenated feature indices of 4,000 initial masks, by estimator class."""
    rng = np.random.default_rng(0)
    problem = Problem(Dataset.from_arrays(FULL_TASK.X, FULL_TASK.y))
    features = {}
    for estimator_class in (BudgetedPEFSFA, UninformedPEFSFA):
        relevance = estimator_class()._compute_relevance(problem, 0)
        masks = [sample_features(relevance, rng) for _ in range(4000)]
        features[estimator_class] = np.concatenate(masks)
    return features


@pytest.mark.parametrize("ablation", ABLATIONS)
def test_ablation_spends_its_budget(ablation):
    history = fit_ablation(ablation).history_
    evaluation_count = history.groupby("island")["evaluations"].max().sum()
    # The final search may not use its reserve, and the last generation may exceed the budget.
    assert 0.82 * BUDGET < evaluation_count < 1.13 * BUDGET


def test_budgeted_estimator_without_limit_matches_pefsfa():
    X, y = SMALL_TASK.X, SMALL_TASK.y
    actual = BudgetedPEFSFA(25, 10, random_state=0).fit(X, y).predict(X)
    expected = PEFSFARegressor(25, 10, random_state=0).fit(X, y).predict(X)
    assert np.array_equal(actual, expected)


def test_isolated_islands_receive_immigrants_only_after_last_generation():
    migrations = fit_ablation("no migration", 6000).history_.query("event == 'migration'")
    immigrant_counts = migrations.groupby("generation")["arrived"].sum()
    assert immigrant_counts[20] == 0
    assert immigrant_counts[30] > 0


def test_uninformed_masks_are_as_dense_as_informed_masks(sampled_features):
    expected_count = len(sampled_features[BudgetedPEFSFA])
    assert len(sampled_features[UninformedPEFSFA]) == pytest.approx(expected_count, rel=0.08)


def test_uninformed_masks_select_true_features_at_chance_rate(sampled_features):
    is_true_feature = FULL_TASK.support[sampled_features[UninformedPEFSFA]]
    assert is_true_feature.mean() == pytest.approx(5 / 20, abs=0.03)


def test_informed_masks_favour_true_features(sampled_features):
    assert FULL_TASK.support[sampled_features[BudgetedPEFSFA]].mean() > 0.6


def test_fitness_without_folds_equals_training_error():
    model = fit_ablation("no folds")
    model.filter_overfitting = False
    individual = model.history_["best_individual"].iloc[0]
    training_error = nrmse(SMALL_TASK.y, model.build_network(individual).predict(SMALL_TASK.X))
    assert individual.error == pytest.approx(training_error, rel=1e-3)
