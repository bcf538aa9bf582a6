"""The base class of the estimators: the first and last steps of ``fit``, and ``predict``."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ..core.arrays import check_matrix, get_column_names
from ..core.dataset import Dataset
from ..core.types import Array, FilePath
from ..core.units import Units
from ..least_squares import fit_weights
from ..network import RBFNetwork
from ..storage.checkpoint import Checkpoint, compute_digest
from ..storage.encoding import encode_value, to_stored_fields
from ..storage.legacy.checkpoints import (
    check_format_2_identity,
    has_format_1_preprocessing,
    upgrade_identity,
)
from .limits import MIN_SAMPLES_PER_UNIT, SizeLimits
from .randomness import RandomSources
from .scaling import Scaling, fit_scaling
from .splits import Splits
from .validation import check_dataset


@dataclass
class FitContext:
    """The validated inputs of one call of ``fit``."""

    raw_dataset: Dataset  # in the data's original units
    feature_names: tuple[str, ...] | None
    splits: Splits  # empty unless the estimator takes cv
    seed: int
    checkpoint: Checkpoint | None

    @cached_property
    def rng(self) -> np.random.Generator:
        """The random generator of this fit."""
        return np.random.default_rng(self.seed)

    @cached_property
    def scaling(self) -> Scaling:
        """The scaling of the features to [0, 1], and of the target to variance 1."""
        keep_near_constant = has_format_1_preprocessing(self.checkpoint)
        return fit_scaling(
            self.raw_dataset, self.feature_names, keep_near_constant=keep_near_constant
        )

    @cached_property
    def dataset(self) -> Dataset:
        """The rescaled training samples."""
        return self.scaling.scale_dataset(self.raw_dataset)


class BaseRBFRegressor(RegressorMixin, BaseEstimator):
    """An estimator whose ``fit`` stores an :class:`RBFNetwork` in ``network_``."""

    network_: RBFNetwork
    random_state: Any

    _size_limits: ClassVar = SizeLimits()
    _checkpoint_classes: ClassVar[tuple[type, ...]] = ()  # each is listed in storage/names.py

    def predict(self, X: Any) -> Array:
        """Predict the target for each sample.

        Parameters
        ----------
        X : array or data frame of shape (n_samples, n_features)
            With all the features that ``fit`` received, including unused ones.

        Returns
        -------
        array of shape (n_samples,)
            In the target's original units.
        """
        check_is_fitted(self, "network_")
        X = X if hasattr(X, "columns") else check_matrix(X)
        is_unnamed = type(X) is np.ndarray and not self.network_.feature_names
        if not is_unnamed or X.shape[1] != self.n_features_in_:  # slower than one prediction
            validate_data(self, X, reset=False, skip_check_array=True)
        return self.network_.predict(X)

    @property
    def support_(self) -> Array:
        """A boolean mask of the features that ``network_`` uses."""
        return self.network_.support

    def _prepare_fit(
        self,
        X: Any,
        y: Any,
        *,
        sample_weight: Any = None,
        cv: Any = None,
        groups: Any = None,
        checkpoint_path: FilePath | None = None,
    ) -> FitContext:
        """Validate the parameters and the data, and draw the seed, without modifying ``self``."""
        self._check_parameters()
        dataset = check_dataset(X, y, sample_weight)
        if checkpoint_path is None or not Path(checkpoint_path).is_file():
            self._check_size(dataset)  # a stored run opens whatever its size
        sources = RandomSources(self.random_state, cv, groups)
        if checkpoint_path is None:
            splits, seed = sources.draw_splits_and_seed(dataset)
            return FitContext(dataset, get_column_names(X), splits, seed, None)

        checkpoint = Checkpoint(checkpoint_path, self._checkpoint_classes)
        splits, seed, record = sources.restore_or_draw(dataset, checkpoint)
        context = FitContext(dataset, get_column_names(X), splits, seed, checkpoint)
        identity = self._describe_run(context)
        if checkpoint.version <= 2:
            check_format_2_identity(checkpoint, self, dataset, splits, seed)
        else:
            upgrade_identity(checkpoint)
            checkpoint.check_identity(identity)
        checkpoint.set_header(identity, seed, to_stored_fields(record))
        return context

    def _set_fitted_attributes(self, X: Any, **attributes: Any) -> Self:
        """Set all the fitted attributes at once, so that a failed fit keeps the previous model."""
        validate_data(self, X, skip_check_array=True)
        self.__dict__.update(attributes)
        return self

    def _check_parameters(self) -> None:
        """Raise ValueError if a constructor parameter is invalid."""
        raise NotImplementedError

    def _check_size(self, dataset: Dataset) -> None:
        """Raise ValueError if the fit would exceed the estimator's size limits."""
        parameters = self.get_params(deep=False)
        requested_unit_count = parameters.get("n_units") or parameters["max_units"]
        n_samples, n_features = dataset.X.shape
        n_units = min(int(requested_unit_count), n_samples // MIN_SAMPLES_PER_UNIT)
        self._size_limits.check_size(type(self).__name__, n_samples, n_features, n_units)

    def _describe_run(self, context: FitContext) -> dict[str, str]:
        """Describe, by name, everything that must match for a checkpoint to be resumed."""
        dataset = context.raw_dataset
        values = {"X": dataset.X, "y": dataset.y, "sample_weight": dataset.weights}
        values |= self.get_params(deep=False) | self._resolve_parameters(context)
        for name in ("verbose", "n_jobs"):  # they do not affect the result
            values.pop(name, None)
        identity = {name: _describe_value(value) for name, value in values.items()}
        if not isinstance(self.random_state, Integral):
            identity["random_state"] = f"<None or a generator, which drew {context.seed}>"
        return {"estimator": type(self).__name__} | identity

    def _resolve_parameters(self, context: FitContext) -> dict[str, Any]:
        """Return the effective value of each parameter that can be written in several ways."""
        return {}


def fit_output_layer(
    units: Units, dataset: Dataset, ridge: float | None, basis: str = "gaussian"
) -> Units:
    """Return the units with the weights and the bias from :func:`fit_weights`."""
    weights, bias = fit_weights(units.compute_activations(dataset, basis).T, dataset.y, ridge)
    return units.with_coefficients(np.append(weights, bias))


def _describe_value(value: Any) -> str:
    """Return a parameter's repr, or the shape and the hash of an array."""
    if isinstance(value, np.ndarray):
        return f"<array of shape {value.shape}, hash {compute_digest(encode_value(value))[:16]}>"
    return repr(value.item() if isinstance(value, np.generic) else value)
