"""Forests and boosting of extremely randomised trees (Geurts, Ernst and Wehenkel, 2006).

These are plain loops, because scikit-learn's ensembles take longer to set up each tree than a small
dataset takes to grow it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from ..core.dataset import Dataset
from ..core.types import Array

BOOSTING_ROUNDS = 75
LEARNING_RATE = 0.2


@dataclass
class TreeEnsemble:
    """A sum of regression trees, times ``tree_weight``."""

    trees: list[ExtraTreeRegressor]
    tree_weight: float

    def iter_predictions(self, X: Array) -> Iterator[Array]:
        """Yield the predictions of each tree."""
        X = np.ascontiguousarray(X, np.float32)
        return (tree.tree_.predict(X).ravel() for tree in self.trees)

    def predict(self, X: Array) -> Array:
        """Compute the weighted sum of the trees' predictions."""
        return self.tree_weight * sum(self.iter_predictions(X), np.zeros(len(X)))


@config_context(skip_parameter_validation=True)
def fit_forest(
    X: Array, y: Array, weightings: Sequence[Array], seed: int, **options: Any
) -> TreeEnsemble:
    """Average one tree for each weighting of the samples. ``options`` go to the trees."""
    X = np.asfortranarray(X, np.float32)
    options |= {"random_state": np.random.RandomState(seed)}
    trees = [ExtraTreeRegressor(**options).fit(X, y, w, check_input=False) for w in weightings]
    return TreeEnsemble(trees, 1 / len(trees))


@config_context(skip_parameter_validation=True)
def fit_boosting(dataset: Dataset, seed: int, **options: Any) -> TreeEnsemble:
    """Fit each tree to the residuals of those before it (Friedman, 2001)."""
    X = np.asfortranarray(dataset.X, np.float32)
    options |= {"random_state": np.random.RandomState(seed)}
    residuals = dataset.y.copy()
    trees = []
    for _ in range(BOOSTING_ROUNDS):
        tree = ExtraTreeRegressor(**options).fit(X, residuals, dataset.weights, check_input=False)
        residuals -= LEARNING_RATE * tree.tree_.predict(X).ravel()
        trees.append(tree)
    return TreeEnsemble(trees, LEARNING_RATE)
