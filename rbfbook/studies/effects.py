"""The effect of a method relative to a baseline, with its confidence interval."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from ..core.types import Array

CONFIDENCE_LEVEL = 0.95


class Effect(NamedTuple):
    """A ratio of errors, and its 95% confidence interval.

    Attributes
    ----------
    ratio : float
        Below 1, the method has a lower error than its baseline.
    low, high : float
        The bounds of the interval. If it contains 1, the data do not show which is better.
    """

    ratio: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.ratio:#.3g} ({self.low:#.3g} to {self.high:#.3g})"


def paired_effect(errors: Any, control_errors: Any) -> Effect:
    """Compute the geometric mean of ``errors / control_errors`` over the seeds.

    The confidence interval is that of a paired t-test on the log errors. Pairing removes what a
    seed does to both methods alike, such as drawing a hard problem.

    Parameters
    ----------
    errors, control_errors : arrays of shape (n_seeds,)
        Positive numbers, with the seeds in the same order. Two dicts or pandas series are paired
        by their labels, unless they have none in common, like two slices of one table.

    Returns
    -------
    Effect
        The ratio, and its 95% confidence interval.

    Examples
    --------
    >>> print(paired_effect([0.10, 0.21, 0.38, 0.85], [0.20, 0.40, 0.80, 1.60]))
    0.507 (0.468 to 0.550)
    """
    if isinstance(errors, dict | pd.Series) and isinstance(control_errors, dict | pd.Series):
        errors = pd.Series(errors)
        control_errors = _align_by_label(pd.Series(control_errors), errors.index)
    log_errors = _compute_log_errors(errors, "errors")
    control_log_errors = _compute_log_errors(control_errors, "control_errors")
    if len(log_errors) != len(control_log_errors):
        raise ValueError(
            f"errors has {len(log_errors)} values, but control_errors has "
            f"{len(control_log_errors)}. Pass one value per seed in both."
        )
    differences = log_errors - control_log_errors
    mean = differences.mean()
    standard_error = differences.std(ddof=1) / len(differences) ** 0.5
    margin = standard_error * stats.t.ppf((1 + CONFIDENCE_LEVEL) / 2, df=len(differences) - 1)
    return Effect(*np.exp([mean, mean - margin, mean + margin]).tolist())


def _align_by_label(series: pd.Series, labels: pd.Index) -> pd.Series:
    """Reorder ``series`` to match ``labels``. Raise ValueError if they match only in part."""
    if labels.equals(series.index):
        return series
    if labels.is_unique and series.index.is_unique and set(labels) == set(series.index):
        return series.loc[labels]
    are_named = any(labels.names) and any(series.index.names)
    if are_named or labels.isin(series.index).any():
        raise ValueError(
            "errors and control_errors must be indexed by the same seeds, once each, got "
            f"{labels.tolist()} and {series.index.tolist()}. To pair them by position, use "
            ".to_numpy()."
        )
    return series  # the labels are row numbers of a larger table, so pair by position


def _compute_log_errors(errors: Any, argument_name: str) -> Array:
    """Return the logarithms of ``errors``, which must be two or more positive numbers."""
    values = np.asarray(errors, float)
    if values.ndim != 1 or len(values) < 2:
        raise ValueError(
            f"{argument_name} must have one value for each of two or more seeds, "
            f"got shape {values.shape}."
        )
    is_invalid = ~(np.isfinite(values) & (values > 0))
    if is_invalid.any():
        raise ValueError(
            f"{argument_name} must be positive and finite, but contains {values[is_invalid][0]}."
        )
    return np.log(values)
