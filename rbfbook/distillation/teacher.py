"""Stage 2: the teacher, a stacked ensemble, with its out-of-fold residuals."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from ..base.splits import Split, label_replicates
from ..core.dataset import Dataset
from ..core.types import Array
from .cross_validation import DEFAULT_FOLD_COUNT
from .members import Members, fit_members
from .preprocessing import TrainingData, compute_linear_bounds
from .stacking import select_weights

MIN_STACKING_SAMPLES = 50  # with fewer, the marginal likelihood chooses better than folds do


@dataclass
class Teacher:
    """A weighted mean of members."""

    members: Members
    weights: dict[str, float]

    def predict(self, X: Array) -> Array:
        """Predict the standardised target."""
        mean, models, _ = self.members
        terms = [weight * models[name](X) for name, weight in self.weights.items() if weight]
        return mean + np.sum(terms, axis=0)


class OutOfFold(NamedTuple):
    """The teacher's residuals on the test samples of the splits."""

    samples: Array
    residuals: Array
    rmse: float


def fit_teacher(data: TrainingData, seed: int, n_jobs: int | None) -> tuple[Teacher, OutOfFold]:
    """Fit the members to all the samples and to each split, and stack them."""
    dataset, cv = data.dataset, data.cv
    is_small = label_replicates(dataset.X).max() + 1 < MIN_STACKING_SAMPLES
    by_likelihood = is_small and not cv.is_blocked  # the likelihood assumes independent noise
    jobs = [delayed(fit_members)(dataset, seed, by_likelihood)]
    jobs += [delayed(_test_members)(dataset, split, seed, by_likelihood) for split in cv.splits]
    members, *residuals_by_split = Parallel(n_jobs, max_nbytes=None)(jobs)

    names = list(members.models)
    samples = np.concatenate([split.test for split in cv.splits])
    residuals = np.hstack(residuals_by_split)
    E = residuals * dataset.sqrt_weights[samples]
    _, clusters = np.unique(cv.clusters[samples], return_inverse=True)
    weights = select_weights(E, names, clusters, cv.is_blocked)

    # Cross-fitting: each part of the residuals is stacked with the weights that the rest chose.
    stacked = weights @ residuals
    for part in range(DEFAULT_FOLD_COUNT):
        rest = clusters % DEFAULT_FOLD_COUNT != part
        if rest.any():
            rest_weights = select_weights(E[:, rest], names, clusters[rest], cv.is_blocked)
            stacked[~rest] = rest_weights @ residuals[:, ~rest]
    rmse = float(np.sqrt(np.average(stacked**2, weights=dataset.weights[samples])))
    _, first = np.unique(samples, return_index=True)  # the user's splits may overlap
    teacher = Teacher(members, dict(zip(names, weights, strict=True)))
    return teacher, OutOfFold(samples[first], stacked[first], rmse)


def _test_members(dataset: Dataset, split: Split, seed: int, by_likelihood: bool) -> Array:
    """Fit the members to a split's training samples, and return their test residuals."""
    train = dataset.take_samples(split.train)
    mean, models, _ = fit_members(train, seed, by_likelihood)
    X = dataset.X[split.test].clip(*compute_linear_bounds(train.X))
    return dataset.y[split.test] - mean - np.array([model(X) for model in models.values()])
