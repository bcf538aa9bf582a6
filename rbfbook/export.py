"""Export a network as source code. Feature names pass through ``ascii``, so they stay strings."""

from typing import Protocol

import numpy as np

from .core.basis import BASES
from .core.types import Array

PYTHON_TEMPLATE = '''\
import numpy as np
from numpy import inf

NAMES = {names}
USED = {used}
BIAS = {bias}
SLOPES = {slopes}
LOW, HIGH = {linear_bounds}
WEIGHTS = {weights}
CENTRES = {centres}
RADII = {radii}


def predict(X):
    """The output for each row of X, which has {n_features} columns."""
    if NAMES and hasattr(X, "columns"):
        labels = {{str(label): label for label in X.columns}}
        X = X[[labels[name] for name in NAMES]]
    X = np.asarray(X, dtype=float)
    if X.ndim != 2 or X.shape[1] != {n_features}:
        raise ValueError(f"X must have shape (n_rows, {n_features}), not {{X.shape}}.")
    X = X[:, USED]
    y = BIAS + X.clip(LOW, HIGH) @ SLOPES
    for weight, centre, radius in zip(WEIGHTS, CENTRES, RADII):
        s = (((X - centre) / radius) ** 2).sum(axis=1)
        y += weight * ({basis})
    return y
'''


class NetworkParameters(Protocol):
    """The attributes of an ``RBFNetwork`` that an exporter reads."""

    centres: Array
    radii: Array
    weights: Array
    slopes: Array
    linear_bounds: Array | None
    bias: float
    basis: str
    feature_names: tuple[str, ...] | None

    @property
    def support(self) -> Array:
        """A boolean mask of the features in use."""


def generate_python_source(network: NetworkParameters) -> str:
    """Return a Python module that defines ``predict(X)`` and depends only on numpy."""
    used = np.flatnonzero(network.support)
    bounds = network.linear_bounds
    return PYTHON_TEMPLATE.format(
        n_features=network.centres.shape[1],
        names=ascii(network.feature_names),
        used=used.tolist(),
        bias=network.bias,
        slopes=network.slopes[used].tolist(),
        linear_bounds=[-np.inf, np.inf] if bounds is None else bounds[:, used].tolist(),
        weights=_format_array(network.weights),
        centres=_format_array(network.centres[:, used]),
        radii=_format_array(network.radii[:, used]),
        basis=BASES[network.basis].source,
    )


def _format_array(values: Array) -> str:
    """Format an array as a list literal, with one line per unit."""
    return "[\n" + "".join(f"    {row},\n" for row in values.tolist()) + "]"
