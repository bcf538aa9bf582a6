"""Stage 3: the transfer set, which is real and synthetic samples that the teacher labels.

A teacher can be queried anywhere, so the students get more samples than the data have, and no noise
(model compression: Buciluă, Caruana and Niculescu-Mizil, 2006).
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from ..core.dataset import Dataset
from ..core.objective import MIN_VARIANCE
from ..core.types import Array
from .gaussian_process import GaussianProcess, clip_features
from .importance import select_features
from .preprocessing import TrainingData
from .teacher import OutOfFold, Teacher

MAX_REAL_SAMPLES = 4000
MIN_SYNTHETIC_SAMPLES = 2000  # for training and for validation alike
NEIGHBOUR_COUNT = 12
STEP_RANGE = (-0.5, 0.8)  # of the way to a neighbour; from below 0 to keep the variance
MIN_RMSE = 1e-6  # among exact fits, ratios of errors mean nothing


@dataclass
class TransferSet:
    """Labelled samples on the features that the teacher uses."""

    features: Array
    length_scales: Array  # of the Gaussian process, as a start for the radii
    training: Dataset
    validation: Dataset  # sample k lies next to the teacher's out-of-fold sample k, cyclically
    teacher_rmse: float  # that of the final teacher, which can be below the cross-validated one


def sample_transfer_set(
    teacher: Teacher, out_of_fold: OutOfFold, data: TrainingData, rng: Generator
) -> TransferSet:
    """Select the features, and label samples at, between and around the real ones."""
    process = teacher.members.process
    real = _draw_subsample(data.dataset, teacher, rng)
    real.y = teacher.predict(real.X)
    teacher_rmse = max(min(out_of_fold.rmse, _estimate_process_rmse(process)), MIN_RMSE)
    features, feature_weights = select_features(teacher, real, teacher_rmse, data, rng)

    def label_samples(X: Array, weights: Array | float, tolerance: float) -> Dataset:
        """Label ``X``, with less weight where the teacher is unsure by over ``tolerance``."""
        confidences = compute_confidences(process, X, tolerance)
        return Dataset(X[:, features], teacher.predict(X), weights * confidences)

    def label_near(parents: Dataset, step_range: tuple[float, float], noise_std: float) -> Dataset:
        """Label a synthetic sample next to each parent, with weights of mean 1."""
        X = _sample_near(parents.X, real.X, feature_weights, step_range, noise_std, rng)
        return label_samples(X, parents.weights, teacher_rmse).take_first(len(X))

    n_synthetic = MIN_SYNTHETIC_SAMPLES + min(2 * len(real), MAX_REAL_SAMPLES)
    X_uniform = _sample_uniformly(real.X, features, n_synthetic // 10, rng)
    parts = [
        Dataset(real.X[:, features], real.y, real.weights),
        label_near(real.take_samples(rng.integers(len(real), size=n_synthetic)), STEP_RANGE, 0),
        label_samples(X_uniform, 1.0, max(out_of_fold.rmse, teacher_rmse)),
    ]
    columns = zip(*((part.X, part.y, part.weights) for part in parts), strict=True)
    training = Dataset(*map(np.concatenate, columns)).shuffle_samples(rng)

    # New samples are further from the data than the training samples are, and so are these.
    tested = data.dataset.take_samples(np.resize(out_of_fold.samples, MIN_SYNTHETIC_SAMPLES))
    validation = label_near(tested, step_range=(-1, 1), noise_std=1)
    length_scales = np.full(len(feature_weights), np.inf)
    length_scales[process.kernel.features] = process.kernel.length_scales
    return TransferSet(features, length_scales[features], training, validation, teacher_rmse)


def compute_confidences(process: GaussianProcess, X: Array, tolerance: float) -> Array:
    """Return inverse-variance weights, which are 1 wherever a new real sample could lie."""
    _, usual_variances = process.compute_leave_one_out()
    limit = max(tolerance**2, np.quantile(usual_variances, 0.9))
    return 1 / (process.predict_variance(X) / limit).clip(1)


def _estimate_process_rmse(process: GaussianProcess) -> float:
    """Return the error that the process expects of itself, midway between neighbouring samples."""
    X = process.dataset.X
    _, nearest = KDTree(X).query(X, [min(2, len(X))])
    variances = process.predict_variance((X + X[nearest[:, 0]]) / 2)
    return float(np.sqrt(process.noise_variance + variances.mean()))


def _draw_subsample(dataset: Dataset, teacher: Teacher, rng: Generator) -> Dataset:
    """Reduce a large dataset by importance sampling, which favours rare and surprising samples."""
    if len(dataset) <= MAX_REAL_SAMPLES:
        return dataset.take_first(len(dataset))
    residuals = dataset.y - teacher.members.mean - teacher.members.process.predict(dataset.X)
    leverages = np.square(clip_features(dataset.X)).max(axis=1)
    scores = np.array([residuals**2 + MIN_VARIANCE, leverages, np.ones(len(dataset))])
    expected_counts = MAX_REAL_SAMPLES * (scores / scores.sum(axis=1, keepdims=True)).mean(axis=0)
    probabilities = expected_counts.clip(max=1)
    is_drawn = rng.random(len(dataset)) < probabilities
    return Dataset(dataset.X, dataset.y, dataset.weights / probabilities).take_samples(is_drawn)


def _sample_near(
    parents: Array,
    X: Array,
    feature_weights: Array,
    step_range: tuple[float, float],
    noise_std: float,
    rng: Generator,
) -> Array:
    """Return one synthetic sample between each parent and a random one of its neighbours in X."""
    used = feature_weights > 0
    ranks = np.arange(min(2, len(X)), min(NEIGHBOUR_COUNT + 1, len(X)) + 1)  # 1 is the parent
    points, inverse = np.unique(
        parents[:, used] * feature_weights[used], axis=0, return_inverse=True
    )
    _, nearest = KDTree(X[:, used] * feature_weights[used]).query(points, ranks, eps=0.5)
    neighbours = X[nearest[inverse, rng.integers(len(ranks), size=len(parents))]]

    # Half lie on the line through the two (SMOTE), which follows a curved manifold. Among many
    # features such lines pass too near the mean, so half take each feature from either, plus
    # any noise in proportion to their difference (MUNGE).
    along_line = rng.uniform(*step_range, (len(parents), 1))
    per_feature = rng.normal(rng.integers(2, size=parents.shape), noise_std)
    steps = np.where(rng.integers(2, size=along_line.shape), along_line, per_feature)
    low, high = X.min(axis=0), X.max(axis=0)
    is_binary = ((low == X) | (high == X)).all(axis=0)
    steps[:, is_binary] = steps[:, is_binary] > np.mean(step_range)
    return (parents + steps * (neighbours - parents)).clip(low, high)


def _sample_uniformly(X: Array, features: Array, n_samples: int, rng: Generator) -> Array:
    """Sample the box around X. One feature of each sample may lie up to half a range outside."""
    fractions = rng.random((n_samples, X.shape[1]))
    extended = np.arange(len(fractions)), rng.choice(features, len(fractions))
    fractions[extended] = 2 * fractions[extended] - 0.5
    low, high = clip_features(np.array([X.min(axis=0), X.max(axis=0)]))
    return low + fractions * (high - low)
