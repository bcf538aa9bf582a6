"""Gaussian process regression (Rasmussen and Williams, 2006, chapter 2).

With z = x / r, for a length scale r_j per feature, the covariance of two samples is

    a [exp(-‖z - z'‖²) + linear z · z' + 1 + noise δ].

The amplitude a has a closed form. The other hyperparameters are searched as logarithms.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.linalg import get_lapack_funcs, solve_triangular

from ..core.basis import compute_squared_distances, evaluate_gaussian, expand_quadratic
from ..core.dataset import Dataset
from ..core.objective import MIN_VARIANCE
from ..core.types import Array
from ..core.units import BLOCK_SIZE

# Single precision is twice as fast, and serves if its rounding is below this fraction of the noise.
FLOAT32_TOLERANCE = 0.005
MAX_FEATURE = 90.0  # standard deviations: the scaling puts all but a few outliers within this


def clip_features(X: Array) -> Array:
    """Clip feature outliers, one of which would outweigh all other samples in the linear term."""
    return X.clip(-MAX_FEATURE, MAX_FEATURE)


@dataclass(frozen=True, eq=False)
class Kernel:
    """The hyperparameters: log 1/r_j² for each of ``features``, then log linear and log noise."""

    features: Array
    parameters: Array
    warp: Callable[[Array], Array] = clip_features

    @property
    def length_scales(self) -> Array:
        """r_j for each of ``features``."""
        return np.exp(-self.parameters[:-2] / 2)

    @property
    def linear(self) -> float:
        """The variance of the slopes, relative to the amplitude."""
        return float(np.exp(self.parameters[-2]))

    @property
    def noise(self) -> float:
        """The variance of the noise, relative to the amplitude."""
        return float(np.exp(self.parameters[-1]))

    def take_features(self, mask: Array) -> Kernel:
        """Return the kernel on those of its features that ``mask`` selects."""
        return Kernel(
            self.features[mask], self.parameters[np.append(mask, [True, True])], self.warp
        )

    def scale_features(self, X: Array) -> Array:
        """Return z = x / r for each sample."""
        return self.warp(X)[:, self.features] / self.length_scales


@dataclass(frozen=True, eq=False)
class GaussianProcess:
    """The posterior of a Gaussian process, as returned by :func:`compute_posterior`."""

    kernel: Kernel
    dataset: Dataset
    Z: Array
    gaussian: Array  # exp(-‖z - z'‖²) for each pair of samples
    cholesky: Array  # L, where L Lᵀ = K
    alpha: Array  # K⁻¹ y
    amplitude: float
    cost: float  # the negative log marginal likelihood, up to a constant

    def predict(self, X: Array) -> Array:
        """Compute the posterior mean."""
        return _compute_mean(self.kernel, self.Z, self.alpha, X)

    def make_predictor(self, y: Array) -> Callable[[Array], Array]:
        """Return the posterior mean for the target ``y``, as a function with no large matrix."""
        alpha, _ = get_lapack_funcs("potrs", [self.Z])(self.cholesky, y, lower=True)
        return partial(_compute_mean, self.kernel, self.Z, alpha.astype(float))

    def predict_variance(self, X: Array) -> Array:
        """Compute the posterior variance without the noise, a [K(x, x) - ‖L⁻¹ K(X, x)‖²]."""
        Z = self.kernel.scale_features(X)
        variance = 2 + self.kernel.linear * np.vecdot(Z, Z)
        for block in iter_blocks(len(Z), len(self.Z)):
            K, _ = _compute_covariance(self.kernel, Z[block], self.Z)
            whitened = solve_triangular(self.cholesky, K.T, lower=True, check_finite=False)
            variance[block] -= np.square(whitened).sum(axis=0)
        return self.amplitude * variance.clip(0)

    @property
    def noise_variance(self) -> float:
        """The variance of the noise on a sample of weight 1."""
        return self.amplitude * self.kernel.noise

    @cached_property
    def inverse(self) -> Array:
        """The lower triangle of K⁻¹."""
        return get_lapack_funcs("potri", [self.Z])(self.cholesky, lower=True)[0]

    def compute_leave_one_out(self) -> tuple[Array, Array]:
        """Return each sample's residual and variance, as predicted from the others (eq. 5.12)."""
        precisions = self.inverse.diagonal()
        return self.alpha / precisions, self.amplitude / precisions

    def compute_residuals(self, dataset: Dataset) -> Array:
        """Return out-of-sample residuals for a dataset that begins with the training samples."""
        unseen = slice(len(self.dataset), None)
        residuals, _ = self.compute_leave_one_out()
        return np.append(residuals, dataset.y[unseen] - self.predict(dataset.X[unseen]))


def compute_posterior(kernel: Kernel, dataset: Dataset) -> GaussianProcess:
    """Solve K α = y (algorithm 2.1). A sample's noise is inversely proportional to its weight."""
    Z = kernel.scale_features(dataset.X)
    noise = kernel.noise / dataset.weights
    # The rounding errors of the entries of K, summed as in a random walk
    magnitude = np.linalg.norm(2 + (1 + kernel.linear) * np.vecdot(Z, Z))
    if magnitude * np.finfo(np.float32).epsneg < FLOAT32_TOLERANCE * noise.min():
        Z = Z.astype(np.float32)
    K, gaussian = _compute_covariance(kernel, Z, Z)
    jitter = magnitude * np.finfo(float).eps
    potrf, potrs = get_lapack_funcs(["potrf", "potrs"], [K])
    diagonal = K.diagonal() + noise
    failed = True
    while failed and jitter < magnitude:
        jitter *= 10
        np.fill_diagonal(K, diagonal + jitter)
        L, failed = potrf(K.T, lower=True)
    alpha = potrs(L, dataset.y, lower=True)[0].astype(float)
    amplitude = float(dataset.y @ alpha / len(dataset) + MIN_VARIANCE)
    cost = len(dataset) / 2 * np.log(amplitude) + np.log(L.diagonal(), dtype=float).sum()
    return GaussianProcess(kernel, dataset, Z, gaussian, L, alpha, amplitude, cost)


def iter_blocks(n_samples: int, n_centres: int) -> Iterator[slice]:
    """Yield blocks of samples whose distances to ``n_centres`` points fit in the CPU cache."""
    length = 1 + BLOCK_SIZE // n_centres
    return (slice(start, start + length) for start in range(0, n_samples, length))


def _compute_squared_pairwise_distances(Z: Array, others: Array) -> Array:
    """Compute ‖z - z'‖², with shape (len(Z), len(others)), in the precision of ``others``."""
    return compute_squared_distances(expand_quadratic(others), Z, np.ones((len(Z), 1)))


def _compute_mean(kernel: Kernel, centres: Array, alpha: Array, X: Array) -> Array:
    """Compute Σ_k α_k K(x, x_k) for each sample."""
    Z = kernel.scale_features(X)
    output = Z @ (kernel.linear * alpha @ centres) + alpha.sum()
    expanded, radii = expand_quadratic(centres), np.ones((len(Z), 1))
    for block in iter_blocks(len(Z), len(centres)):
        s = compute_squared_distances(expanded, Z[block], radii[block])
        output[block] += evaluate_gaussian(s) @ alpha.astype(centres.dtype)
    return output


def _compute_covariance(kernel: Kernel, Z: Array, others: Array) -> tuple[Array, Array]:
    """Return K without the noise, and its Gaussian term, in the precision of ``others``."""
    gaussian = evaluate_gaussian(_compute_squared_pairwise_distances(Z, others))
    K = (kernel.linear * Z).astype(others.dtype) @ others.T
    K += 1
    K += gaussian
    return K, gaussian
