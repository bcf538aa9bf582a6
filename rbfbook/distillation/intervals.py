"""Normalised conformal prediction intervals (Papadopoulos, Gammerman and Vovk, 2008).

A forest predicts the size of the residual at a sample, and held-out residuals calibrate it. That
holds among samples like the held-out ones. Further away, a Gaussian process adds its variance.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.stats import norm

from ..core.dataset import Dataset
from ..core.objective import MIN_VARIANCE
from ..core.types import Array
from ..network import RBFNetwork
from .dependence import find_noise_features
from .gaussian_process import GaussianProcess, clip_features
from .kernel_selection import fit_pilot_process
from .result import Result
from .trees import TreeEnsemble, fit_forest

FOREST_SIZE = 60  # each sample is out of bag for about twenty trees
MIN_LEAF_SIZE = 10  # a mean of fewer residuals is mostly noise
MIN_SCALE = 0.1  # of the mean residual, added everywhere: a quiet region may only have been lucky


@dataclass
class Standardizer:
    """Maps samples to what the forest reads: some features, and the network's prediction."""

    network: RBFNetwork
    features: Array  # those of the network come first
    target_mean: float
    target_std: float

    def scale_features(self, X: Array) -> Array:
        """Return the features as fractions of their training ranges."""
        assert self.network.ranges is not None
        low, high = self.network.ranges[:, self.features]
        return clip_features((X[:, self.features] - low) / np.where(high > low, high - low, 1))

    def scale_target(self, y: Array) -> Array:
        """Standardise values of the target."""
        return (y - self.target_mean) / (self.target_std or 1.0)

    def transform(self, X: Array) -> Array:
        """Return the scaled features, and the standardised prediction as a last column."""
        prediction = clip_features(self.scale_target(self.network.predict(X)))
        return np.column_stack([self.scale_features(X), prediction])


@dataclass
class Intervals:
    """The calibrated models of the residuals, in standard deviations of the target."""

    standardizer: Standardizer
    forest: TreeEnsemble
    min_scale: float
    scores: dict[int, Array]  # for each number of units, the sorted ratios residual / scale
    n_clusters: int
    process: GaussianProcess
    usual_variance: float  # the variance of the process that the calibration accounts for

    def compute_half_widths(self, X: Array, n_units: int, coverage: float) -> Array:
        """Return half the width of each sample's interval, for the network of ``n_units``."""
        scores = self.scores[n_units]
        # A new score is as likely to fall in any of the n + 1 gaps that the n known ones leave.
        if coverage * (len(scores) + 1) > len(scores):
            return np.full(len(X), np.inf)
        # Dependent scores count once per cluster (Lee, Barber and Willett, 2023).
        rank = min(math.ceil(coverage * len(scores) * (1 + 1 / self.n_clusters)), len(scores))
        features = self.standardizer.transform(X)
        conformal = scores[rank - 1] * (self.forest.predict(features) + self.min_scale)

        fractions = features[:, : self.standardizer.network.support.sum()]
        variances = self.process.predict_variance(_centre_fractions(fractions))
        # Over one more range, the target may change by as much as it did within the data.
        overshoots = np.abs(fractions - fractions.clip(0, 1)).max(axis=1)
        unusual = norm.isf((1 - coverage) / 2) ** 2 * (variances - self.usual_variance).clip(0)
        return self.standardizer.target_std * np.sqrt(conformal**2 + unusual + overshoots**2)


def fit_intervals(
    result: Result, networks: list[RBFNetwork], dataset: Dataset, seed: int
) -> Intervals:
    """Calibrate the intervals of every network. ``dataset`` is in the data's original units."""
    X, y = dataset.X[result.calibration_rows], dataset.y[result.calibration_rows]
    network = networks[result.chosen_index]
    residuals = result.absolute_residuals[result.chosen_index]
    used = np.flatnonzero(network.support)
    is_noise_only = find_noise_features(X, residuals) & ~network.support
    features = np.append(used, np.flatnonzero(is_noise_only))
    standardizer = Standardizer(network, features, result.target_mean, result.target_std)
    inputs = standardizer.transform(X)

    # Each tree gets a bootstrap sample of whole clusters.
    labels, clusters = np.unique(result.calibration_clusters, return_inverse=True)
    uniform = np.full(len(labels), 1 / len(labels))
    draws = np.random.default_rng(seed).multinomial(len(labels), uniform, FOREST_SIZE)
    counts = np.ascontiguousarray(draws[:, clusters], float)
    forest = fit_forest(inputs, residuals, list(counts), seed, min_samples_leaf=MIN_LEAF_SIZE)
    # Each sample gets its out-of-bag scale, from trees that did not see it, as a new one will.
    is_unseen = counts == 0
    predictions = np.array(list(forest.iter_predictions(inputs)))
    min_scale = MIN_SCALE * float(residuals.mean()) + MIN_VARIANCE
    scales = (is_unseen * predictions).sum(axis=0) / is_unseen.sum(axis=0).clip(1) + min_scale
    scores = np.sort(result.absolute_residuals / scales, axis=1)

    samples = Dataset.from_arrays(
        _centre_fractions(inputs[:, : len(used)]), standardizer.scale_target(y)
    )
    process = fit_pilot_process(samples)
    _, variances = process.compute_leave_one_out()
    usual_variance = np.mean(residuals**2) + np.quantile(variances - process.noise_variance, 0.9)
    scores_by_size = {model.n_units: row for model, row in zip(networks, scores, strict=True)}
    return Intervals(
        standardizer, forest, min_scale, scores_by_size, len(labels), process, usual_variance
    )


def _centre_fractions(fractions: Array) -> Array:
    """Map [0, 1] to mean 0 and variance 1, which the Gaussian process expects of a feature."""
    return 12**0.5 * (fractions - 0.5)
