"""Convert user data to finite float arrays. Each error names the column and the remedy."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from .types import Array

TEMPORAL_TYPES = {"date", "datetime", "datetime64", "time", "timedelta", "timedelta64", "period"}
TEMPORAL_ERROR = (
    "is not numeric: it holds dates or durations, which have no numeric unit. Convert them, as in "
    "(dates - dates.min()) / pd.Timedelta(days=1), or drop the column."
)
NON_NUMERIC_HINT = (
    "If 3,750 means 3.75, use read_csv(..., decimal=','), and if it means 3750, thousands=','. "
    "Encode categories with OneHotEncoder, convert dates to numbers, or drop the column."
)


def fill_masked(values: Any) -> Array:
    """Convert ``values`` to an array, with NaN for any masked entry."""
    if isinstance(values, np.ma.MaskedArray):
        return np.ma.filled(values.astype(float), np.nan)
    return np.asarray(values)


def get_column_names(X: Any) -> tuple[str, ...] | None:
    """Return the column labels of a pandas or polars frame as strings, or None for an array."""
    if not hasattr(X, "columns"):
        return None
    names = tuple(str(name) for name in X.columns)
    if len(set(names)) < len(names):
        duplicate = next(name for name in names if names.count(name) > 1)
        raise ValueError(f"X has several columns named {duplicate!r}. Use unique column names.")
    return names


def check_matrix(X: Any, argument_name: str = "X") -> Array:
    """Return ``X`` as a finite float array of shape (n_samples, n_features), or raise an error."""
    names = get_column_names(X)
    if type(X).__module__.startswith("polars.dataframe"):
        _reject_temporal_columns(X.schema, argument_name)
    matrix = X.to_numpy() if names else X
    matrix = fill_masked(matrix) if np.ma.isMaskedArray(matrix) else matrix
    is_float_array = type(matrix) is np.ndarray and matrix.dtype == float
    if not (is_float_array and matrix.ndim == 2 and matrix.size):
        matrix = _convert_to_float(matrix, argument_name, names)
    if not (np.isfinite(matrix.min()) and np.isfinite(matrix.max())):
        row, column = np.argwhere(~np.isfinite(matrix))[0].tolist()
        invalid_value = "NaN or a masked value" if np.isnan(matrix[row, column]) else "infinity"
        raise ValueError(
            f"{_describe_column(argument_name, names, column)} contains {invalid_value}, first in "
            f"row {row}. Drop those rows, or impute them with sklearn.impute.SimpleImputer."
        )
    return matrix


def check_vector(values: Any, argument_name: str, n_samples: int) -> Array:
    """Return ``values`` as a finite float array of shape (n_samples,), or raise an error."""
    values = fill_masked(values)
    if values.shape != (n_samples,):
        raise ValueError(
            f"X has {n_samples} rows, but {argument_name} has shape {values.shape}. "
            f"Expected shape ({n_samples},)."
        )
    return check_matrix(values[:, None], argument_name)[:, 0]


def _reject_temporal_columns(schema: Any, argument_name: str) -> None:
    """Raise ValueError for a polars date or duration, which ``to_numpy`` would turn into ticks."""
    for name, dtype in schema.items():
        if dtype.is_temporal():
            raise ValueError(f"Column {name!r} of {argument_name} {TEMPORAL_ERROR}")


def _convert_to_float(matrix: Any, argument_name: str, names: tuple[str, ...] | None) -> Array:
    """Convert to float64. Non-numeric dtypes go column by column, so an error can name one."""
    cells = np.asarray(matrix)
    if cells.ndim == 2 and cells.dtype.kind in "OUSMm":
        matrix = np.empty(cells.shape)
        for column, values in enumerate(cells.T):
            subject = _describe_column(argument_name, names, column)
            if pd.api.types.infer_dtype(values) in TEMPORAL_TYPES:
                raise ValueError(f"{subject} {TEMPORAL_ERROR}")
            try:
                matrix[:, column] = np.where(pd.isna(values), np.nan, values.astype(object))
            except (TypeError, ValueError) as error:
                message = f"{subject} is not numeric ({error}). {NON_NUMERIC_HINT}"
                raise type(error)(message) from None
    return check_array(matrix, dtype=np.float64, ensure_all_finite=False)


def _describe_column(argument_name: str, names: tuple[str, ...] | None, column: int) -> str:
    """Return the subject of an error message, such as "Column 'age' of X"."""
    if argument_name != "X":
        return argument_name
    return f"Column {names[column]!r} of X" if names else f"Column {column} of X"
