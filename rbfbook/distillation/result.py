"""The outcome of a fit, in the data's original units. A finished checkpoint holds only this."""

from dataclasses import dataclass
from typing import Any

from ..core.types import Array


@dataclass
class Result:
    """The networks of a fit, with all that describes their errors."""

    networks: list[dict[str, Any]]  # each as in a network file
    errors: dict[str, Array]  # the columns of the front
    chosen_index: int
    history: list[dict[str, Any]]
    outliers: Array  # rows of the user's data
    calibration_rows: Array  # likewise
    calibration_clusters: Array  # a label for each of those rows, equal for dependent ones
    absolute_residuals: Array  # of each network on each of those rows, divided by target_std
    target_mean: float
    target_std: float
    has_contiguous_folds: bool  # whether the default folds took the samples for a time series
