import numpy as np
import pytest

from rbfbook.core.dataset import Dataset
from rbfbook.distillation.trees import LEARNING_RATE, fit_boosting, fit_forest


@pytest.fixture
def samples(rng):
    """The features and the random target of 40 samples."""
    return rng.random((40, 3)), rng.normal(size=40)


def test_forest_tree_interpolates_only_its_training_samples(samples):
    X, y = samples
    weights = 1.0 * (np.arange(40) < 20)
    first, second = fit_forest(X, y, [weights, 1 - weights], seed=0).iter_predictions(X)
    assert (np.isclose(first, y) == weights).all()
    assert (np.isclose(second, y) != weights).all()


def test_forest_predicts_mean_of_trees(samples):
    X, y = samples
    weights = 1.0 * (np.arange(40) < 20)
    trees = fit_forest(X, y, [weights, 1 - weights], seed=0)
    first, second = trees.iter_predictions(X)
    assert trees.predict(X) == pytest.approx((first + second) / 2)


def test_each_boosting_round_reduces_residual_by_learning_rate(samples, monkeypatch):
    monkeypatch.setattr("rbfbook.distillation.trees.BOOSTING_ROUNDS", 5)
    X, y = samples
    trees = fit_boosting(Dataset.from_arrays(X, y), seed=0)
    assert trees.predict(X) == pytest.approx((1 - (1 - LEARNING_RATE) ** 5) * y)
