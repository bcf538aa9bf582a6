"""Select the features that the teacher uses, by permutation importance (Breiman, 2001)."""

import numpy as np
from numpy.random import Generator
from sklearn.utils import gen_batches

from ..core.dataset import Dataset
from ..core.objective import MIN_VARIANCE
from ..core.types import Array
from .preprocessing import TrainingData
from .teacher import Teacher

PROBE_COUNT = 100  # for each feature
MIN_IMPORTANCE = 0.002  # of the teacher's squared error: losing such a feature adds 0.1% to it


def select_features(
    teacher: Teacher, labelled: Dataset, teacher_rmse: float, data: TrainingData, rng: Generator
) -> tuple[Array, Array]:
    """Return the indices of the selected features, and each feature's weight in a distance."""
    importances = compute_importances(teacher, labelled, rng)
    # By chance, an irrelevant feature gains about one sample's share of the squared error.
    threshold = teacher_rmse**2 * (MIN_IMPORTANCE + 1 / len(data.dataset))
    is_selected = importances > threshold
    is_selected[data.keep] = True
    is_selected[importances.argmax()] |= not is_selected.any()  # a network needs a feature
    # The fourth root lets weak features count too.
    return np.flatnonzero(is_selected), is_selected * (importances + threshold) ** 0.25


def compute_importances(teacher: Teacher, labelled: Dataset, rng: Generator) -> Array:
    """Return half the mean squared change of the teacher when one feature is permuted.

    The target of ``labelled`` must be the teacher's prediction. Probes are drawn by importance
    sampling, because a uniform sample would miss the few on which a rare binary feature is set.
    """
    X, weights = labelled.X, labelled.weights / labelled.weights.sum()
    importances = np.empty(X.shape[1])
    for batch in gen_batches(X.shape[1], PROBE_COUNT):  # a batch of probes must fit in memory
        probes, labels, corrections = [], [], []
        for j in range(batch.start, batch.stop):
            deviations = weights * (X[:, j] - weights @ X[:, j]) ** 2 + MIN_VARIANCE
            probabilities = (weights + deviations / deviations.sum()) / 2
            samples, donors = pair = rng.choice(len(X), (2, PROBE_COUNT), p=probabilities)
            probes.append(X[samples])
            probes[-1][:, j] = X[donors, j]
            labels.append(labelled.y[samples])
            corrections.append(np.prod(weights[pair] / probabilities[pair], axis=0))
        changes = teacher.predict(np.vstack(probes)).reshape(-1, PROBE_COUNT) - labels
        importances[batch] = np.mean(corrections * changes**2, axis=1) / 2
    return importances
