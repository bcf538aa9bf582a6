"""Radial basis functions, evaluated for many units and samples by one matrix product."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from .types import Array

TINY = 1e-300  # keeps a logarithm or a quotient finite, and changes no other value

# Beyond these, a product of two activations is subnormal, which slows BLAS many times over.
MAX_EXPONENT_FLOAT32 = 39.0
MAX_EXPONENT_FLOAT64 = 300.0

# A unit that spans fewer samples could lie between them, with an unconstrained weight.
MIN_SAMPLES_PER_RADIUS = 6
MIN_RADIUS_BOUNDS = (0.01, 0.25)  # for very large datasets, and for very small ones


def evaluate_gaussian(s: Array) -> Array:
    """Compute exp(-s) in place, and return ``s``."""
    max_exponent = MAX_EXPONENT_FLOAT32 if s.dtype == np.float32 else MAX_EXPONENT_FLOAT64
    s.clip(-np.inf, max_exponent, out=s)  # three times as fast as np.minimum
    np.negative(s, out=s)
    return np.exp(s, out=s)


class Basis(NamedTuple):
    """A function φ of the squared scaled distance s, its derivative dφ/ds, and its source code."""

    function: Callable[[Array], Array]
    derivative: Callable[[Array], Array]
    source: str


BASES = {
    "gaussian": Basis(
        function=evaluate_gaussian,
        derivative=lambda s: -evaluate_gaussian(s),
        source="np.exp(-s)",
    ),
    "inverse_multiquadric": Basis(
        function=lambda s: 1 / np.sqrt(1 + s),
        derivative=lambda s: -0.5 * (1 + s) ** -1.5,
        source="1 / np.sqrt(1 + s)",
    ),
    "thin_plate": Basis(
        function=lambda s: 0.5 * xlogy(s, np.abs(s)),  # rounding can make s slightly negative
        derivative=lambda s: 0.5 * (np.log(np.maximum(s, TINY)) + 1),
        source=f"0.5 * s * np.log(np.maximum(s, {TINY}))",
    ),
}


def compute_min_radius(n_samples: int) -> float:
    """Return the smallest radius that a search may give a unit, for features in [0, 1]."""
    low, high = MIN_RADIUS_BOUNDS
    return min(max(low, MIN_SAMPLES_PER_RADIUS / n_samples), high)


def expand_quadratic(X: Array) -> Array:
    """Return (x², x, 1) for each sample, with shape (2 n_features + 1, n_samples).

    Every squared distance is a linear function of these terms.
    """
    n_samples, n_features = X.shape
    expanded = np.ones((2 * n_features + 1, n_samples), X.dtype)
    expanded[n_features:-1] = X.T
    np.square(expanded[n_features:-1], out=expanded[:n_features])
    return expanded


def compute_squared_distances(
    expanded: Array, centres: Array, radii: Array, out: Array | None = None
) -> Array:
    """Compute s = Σ_j ((x_j - c_j) / r_j)², with shape (n_units, n_samples).

    ``expanded`` comes from :func:`expand_quadratic`. An infinite radius ignores its feature. The
    expanded square cancels digits, so centres must lie within about a thousand radii of the origin.
    """
    n_units, n_features = centres.shape
    precision = 1 / (radii * radii)
    weighted_centres = precision * centres
    # With p = 1 / r², s = Σ_j p_j x_j² - 2 Σ_j p_j c_j x_j + Σ_j p_j c_j²
    coefficients = np.empty((n_units, 2 * n_features + 1), expanded.dtype)
    coefficients[:, :n_features] = precision
    coefficients[:, n_features:-1] = -2 * weighted_centres
    coefficients[:, -1] = np.vecdot(weighted_centres, centres)
    return np.matmul(coefficients, expanded, out=out)
