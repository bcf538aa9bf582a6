"""The fitted model, in the data's original units."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .core.arrays import check_matrix, get_column_names
from .core.basis import BASES
from .core.parameters import check_choice
from .core.types import Array, FilePath
from .core.units import Units
from .export import generate_python_source
from .storage.files import read_document, write_document
from .storage.legacy.networks import upgrade_network_fields

FORMAT_NAME = "rbfbook network"
FORMAT_VERSION = 3
BLOCK_SIZE = 2**16  # activations computed at a time, so that they fit in the CPU cache
MAX_ORIGIN_DISTANCE = 100  # in radii: expanding a square about such an origin loses four digits


class RBFNetwork:
    """The function ``bias + slopes · x + Σ_i w_i exp(-Σ_j ((x_j - c_ij) / r_ij)²)``.

    Parameters
    ----------
    centres : array of shape (n_units, n_features)
    radii : array of shape (n_units, n_features), (n_units,) or ()
        An infinite radius makes the unit ignore that feature.
    weights : array of shape (n_units,)
    bias : float
    feature_names : sequence of str, optional
        If given, the columns of a data frame are matched by name, in any order.
    basis : {"gaussian", "inverse_multiquadric", "thin_plate"}
        The basis function, which replaces ``exp(-s)``.
    slopes : array of shape (n_features,), optional
        The linear part, which alone remains far from the centres. Zero by default.
    ranges : array of shape (2, n_features), optional
        The minimum and the maximum of each feature in the training data, for :meth:`outside`.
    linear_bounds : array of shape (2, n_features), optional
        The linear part clips each feature to these bounds, and so is constant beyond them.
        By default it is unbounded.

    Examples
    --------
    >>> network = RBFNetwork([[0.0, 0.0]], [[1.0, np.inf]], [2.0], bias=1.0)
    >>> network.predict([[0.0, 5.0], [1.0, 5.0]]).round(3)
    array([3.   , 1.736])
    >>> network.support
    array([ True, False])
    """

    def __init__(
        self,
        centres: ArrayLike,
        radii: ArrayLike,
        weights: ArrayLike,
        bias: float = 0.0,
        feature_names: Sequence[str] | None = None,
        basis: str = "gaussian",
        *,
        slopes: ArrayLike | None = None,
        ranges: ArrayLike | None = None,
        linear_bounds: ArrayLike | None = None,
    ) -> None:
        self.centres = np.array(centres, float, order="C")
        self.weights = np.array(weights, float)
        self.bias = float(bias)
        self.feature_names = None if feature_names is None else tuple(map(str, feature_names))
        self.basis = basis

        shape = self.centres.shape
        if len(shape) != 2 or 0 in shape or self.weights.shape != shape[:1]:
            raise ValueError(
                "centres must have shape (n_units, n_features) and weights (n_units,), "
                f"got {shape} and {self.weights.shape}."
            )
        radii = np.asarray(radii, float)
        if radii.shape not in (shape, shape[:1], (shape[0], 1), ()):
            raise ValueError(f"radii must have shape {shape} or {shape[:1]}, got {radii.shape}.")
        self.radii: Array = np.empty(shape)
        self.radii[:] = radii if radii.ndim == 2 else radii.reshape(-1, 1)
        self.slopes: Array = np.zeros(shape[1]) if slopes is None else np.array(slopes, float)
        self.ranges = None if ranges is None else np.array(ranges, float)
        self.linear_bounds = None if linear_bounds is None else np.array(linear_bounds, float)
        self._check_values()

    def _check_values(self) -> None:
        """Raise ValueError if an attribute has an invalid shape or value."""
        n_features = self.centres.shape[1]
        if self.slopes.shape != (n_features,):
            raise ValueError(f"slopes must have shape {(n_features,)}, got {self.slopes.shape}.")
        for name in ("centres", "weights", "bias", "slopes", "linear_bounds"):
            if getattr(self, name) is not None and not np.isfinite(getattr(self, name)).all():
                raise ValueError(f"{name} must be finite, but contains NaN or infinity.")
        if not (self.radii > 0).all() or not np.isfinite(self.radii).any():
            raise ValueError(
                "radii must be positive, and at least one must be finite. "
                f"Their minimum is {self.radii.min()}."
            )
        for name, bounds in {"ranges": self.ranges, "linear_bounds": self.linear_bounds}.items():
            if bounds is not None and not (
                bounds.shape == (2, n_features) and all(bounds[0] <= bounds[1])
            ):
                raise ValueError(
                    f"{name} must have shape {(2, n_features)}, with the minima in the first row, "
                    f"got {bounds.tolist()}."
                )
        names = self.feature_names
        if names is not None and not len(names) == len(set(names)) == n_features:
            raise ValueError(f"feature_names must be {n_features} distinct names, got {names}.")
        check_choice("basis", self.basis, BASES)

    @property
    def n_units(self) -> int:
        """The number of units."""
        return len(self.centres)

    @property
    def support(self) -> Array:
        """A boolean mask of the features that a unit or the linear part uses."""
        return np.isfinite(self.radii).any(axis=0) | (self.slopes != 0)

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the features in use: x0, x1 and so on if the columns have no names."""
        names = self.feature_names
        return tuple(names[j] if names else f"x{j}" for j in np.flatnonzero(self.support))

    def predict(self, X: Any) -> Array:
        """Compute the network's output for each sample.

        Parameters
        ----------
        X : array or data frame of shape (n_samples, n_features)
            With all the features, including unused ones.

        Returns
        -------
        array of shape (n_samples,)
        """
        X = self.align(X)
        output = self.bias + self._compute_linear_part(X)
        for samples, units, s in self._iter_distances(X):
            output[samples] += self.weights[units] @ BASES[self.basis].function(s)
        return output

    def gradient(self, X: Any) -> Array:
        """Compute the derivative of the output with respect to each feature.

        Parameters
        ----------
        X : array or data frame of shape (n_samples, n_features)

        Returns
        -------
        array of shape (n_samples, n_features)
            With its columns in the order of ``X``.
        """
        aligned = self.align(X)
        gradient = np.tile(self.slopes, (len(aligned), 1))
        if self.linear_bounds is not None:
            low, high = self.linear_bounds
            gradient[(aligned < low) | (aligned > high)] = 0
        for samples, units, s in self._iter_distances(aligned):
            # ∂g/∂x_j = slope_j + Σ_i 2 w_i φ'(s_i) (x_j - c_ij) / r_ij²
            factors = 2 * self.weights[units, None] * BASES[self.basis].derivative(s)
            for j in np.flatnonzero(self.support):
                radii = self.radii[units, j, None]
                offsets = (aligned[samples, j] - self.centres[units, j, None]) / radii
                gradient[samples, j] += np.einsum("ik,ik->k", factors / radii, offsets)
        names = get_column_names(X)
        if names and self.feature_names:
            return gradient[:, [self.feature_names.index(name) for name in names]]
        return gradient

    def outside(self, X: Any) -> Array:
        """Flag the samples that lie outside the training range of a feature in use.

        A sample within every range may still be a combination that the training data lacked.

        Parameters
        ----------
        X : array or data frame of shape (n_samples, n_features)

        Returns
        -------
        boolean array of shape (n_samples,)
        """
        if self.ranges is None:
            raise ValueError(
                "outside needs the training range, but this network has ranges=None. "
                "Fit it again, or set its ranges."
            )
        X = self.align(X)
        low, high = self.ranges
        return ((low > X) | (high < X)) @ self.support

    def align(self, X: Any) -> Array:
        """Validate ``X``, and put its columns in the network's order.

        Parameters
        ----------
        X : array or data frame of shape (n_samples, n_features)

        Returns
        -------
        float array of shape (n_samples, n_features)
        """
        names = get_column_names(X)
        matrix = check_matrix(X)
        if names and self.feature_names and names != self.feature_names:
            mismatched = sorted(set(names) ^ set(self.feature_names))
            if mismatched:
                raise ValueError(
                    f"X must have the columns {list(self.feature_names)}; "
                    f"missing or unexpected: {mismatched}."
                )
            matrix = matrix[:, [names.index(name) for name in self.feature_names]]
        if matrix.shape[1] != self.centres.shape[1]:
            raise ValueError(
                f"X has {matrix.shape[1]} features, but the network is expecting "
                f"{self.centres.shape[1]} features as input, including the unused ones."
            )
        return matrix

    def _compute_linear_part(self, X: Array) -> Array:
        """Compute slopes · x, with x clipped to ``linear_bounds``."""
        if self.linear_bounds is None:
            return X @ self.slopes
        low, high = self.linear_bounds
        length = 1 + BLOCK_SIZE // X.shape[1]  # avoids a copy of all of X
        blocks = (X[start : start + length] for start in range(0, len(X), length))
        return np.concatenate([block.clip(low, high, order="C") @ self.slopes for block in blocks])

    def _iter_distances(self, X: Array) -> Iterator[tuple[slice, Array, Array]]:
        """Yield a block of samples, the indices of some units, and their squared distances s."""
        used = np.flatnonzero(np.isfinite(self.radii).any(axis=0))
        centres = self.centres[:, used]
        radii = self.radii[:, used]
        scale = radii.min(axis=0)
        block_length = max(1, BLOCK_SIZE // max(self.n_units, len(used)))
        blocks = [slice(start, start + block_length) for start in range(0, len(X), block_length)]
        remaining = np.arange(self.n_units)
        while remaining.size:
            # An origin near the centres preserves the digits of features such as timestamps.
            origin = centres[remaining[0]]
            offsets = centres[remaining] - origin
            is_near = (np.abs(offsets) <= MAX_ORIGIN_DISTANCE * radii[remaining]).all(axis=1)
            indices = remaining[is_near]
            remaining = remaining[~is_near]
            group = Units(used, offsets[is_near] / scale, radii[indices] / scale)
            for samples, s in group.iter_distance_blocks(X, blocks, origin, scale):
                yield samples, indices, s

    def save(self, path: FilePath) -> None:
        """Write the network as JSON. An existing file is replaced atomically.

        Parameters
        ----------
        path : str or Path
        """
        write_document(path, FORMAT_NAME, FORMAT_VERSION, self._to_fields())

    @classmethod
    def load(cls, path: FilePath) -> RBFNetwork:
        """Read a file written by :meth:`save`. No code in it is executed.

        Parameters
        ----------
        path : str or Path

        Returns
        -------
        RBFNetwork
        """
        version, fields = read_document(path, FORMAT_NAME, FORMAT_VERSION)
        try:
            return cls._from_fields(upgrade_network_fields(version, fields))
        except KeyError as error:
            raise ValueError(f"{path} is not a valid network: it has no field {error}.") from None
        except (TypeError, ValueError) as error:
            raise ValueError(f"{path} is not a valid network: {error}") from None

    def _to_fields(self) -> dict[str, Any]:
        """Return the fields of the network's JSON file."""
        return {
            "basis": self.basis,
            "feature_names": None if self.feature_names is None else list(self.feature_names),
            "bias": self.bias,
            "slopes": self.slopes.tolist(),
            "weights": self.weights.tolist(),
            "centres": self.centres.tolist(),
            "radii": np.where(np.isfinite(self.radii), self.radii, np.array(None)).tolist(),
            "ranges": None if self.ranges is None else self.ranges.tolist(),
            "linear_bounds": None if self.linear_bounds is None else self.linear_bounds.tolist(),
        }

    @classmethod
    def _from_fields(cls, fields: dict[str, Any]) -> RBFNetwork:
        """Validate the fields of a JSON file, and create the network from them."""
        arrays = {name: fields[name] for name in ("centres", "weights", "bias")}
        arrays["radii"] = [[np.inf if r is None else r for r in row] for row in fields["radii"]]
        optional_names = ("slopes", "ranges", "linear_bounds")
        arrays |= {name: fields[name] for name in optional_names if fields[name] is not None}
        shapes = np.shape(arrays["radii"]), np.shape(arrays["centres"])
        if shapes[0] != shapes[1]:
            raise ValueError(f"radii and centres must have the same shape, got {shapes}.")
        for name, values in arrays.items():
            if np.asarray(values).dtype.kind not in "if":
                raise ValueError(f"{name} must contain only numbers.")
        names = fields["feature_names"]
        if not isinstance(names, list | None):
            raise ValueError(f"feature_names must be a list or null, got {names!r}.")
        return cls(**arrays, feature_names=names, basis=fields["basis"])

    def to_python(self) -> str:
        """Export the network as Python source.

        Returns
        -------
        str
            A module that defines ``predict(X)`` and depends only on numpy.
        """
        return generate_python_source(self)

    def to_frame(self) -> pd.DataFrame:
        """Tabulate the parameters of the network.

        Returns
        -------
        DataFrame
            One row per unit, with its weight, and its centre and radius for each feature in use.
            A linear part adds a last row, "linear", with the ``slope`` of each feature.
        """
        columns = {("weight", ""): self.weights}
        for label, values in (("centre", self.centres), ("radius", self.radii)):
            for name, column in zip(self.features, values.T[self.support], strict=True):
                columns[label, name] = column
        frame = pd.DataFrame(columns)
        if self.slopes.any():
            slopes = zip(self.features, self.slopes[self.support], strict=True)
            linear = pd.DataFrame({("slope", name): slope for name, slope in slopes}, ["linear"])
            frame = pd.concat([frame, linear])
        return frame.rename_axis("unit")

    def __repr__(self) -> str:
        return f"<RBFNetwork: {self.n_units} units, {self.support.sum()} features>"

    def _repr_html_(self) -> str:
        """Render the parameters as an HTML table for Jupyter."""
        # One row per unit and feature keeps the table narrow enough for a page.
        table = self.to_frame().stack(future_stack=True).dropna(how="all")
        html = table.to_html(float_format="{:.4g}".format, na_rep="", border=0)
        # These classes stop MathJax from typesetting a column name such as $x$.
        return (
            '<div class="tex2jax_ignore mathjax_ignore" style="overflow: auto; max-height: 30em">'
            f"<p>{self.n_units} {self.basis} units, bias {self.bias:.4g}</p>{html}</div>"
        )
