"""Every estimator rejects invalid arguments, with a message that names the remedy."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone


def test_fit_rejects_single_sample(default_estimator):
    with pytest.raises(ValueError, match="at least 4 samples"):
        default_estimator.fit([[1.0, 2.0]], [3.0])


@pytest.mark.parametrize(
    ("value", "message"),
    [(np.nan, "NaN.*Imputer"), (np.inf, "infinity"), ("3,750", "decimal.*thousands")],
)
def test_invalid_value_error_names_column_and_remedy(default_estimator, frame, value, message):
    frame["lambda"] = [value, *frame["lambda"].iloc[1:]]
    with pytest.raises(ValueError, match=f"Column 'lambda'.*{message}"):
        default_estimator.fit(frame, frame["flow rate"])


def test_fit_rejects_target_of_wrong_length(default_estimator, problem):
    with pytest.raises(ValueError, match=r"240 rows, but y has shape \(239,\)"):
        default_estimator.fit(problem.X, problem.y[1:])


def test_fit_rejects_negative_count_parameters(default_estimator, problem):
    names = {"n_units", "max_units", "n_generations"} & set(default_estimator.get_params())
    for name in sorted(names):
        with pytest.raises(ValueError, match=f"{name} must be an integer"):
            clone(default_estimator).set_params(**{name: -1}).fit(problem.X, problem.y)


def test_fit_rejects_masked_feature_value(default_estimator, problem):
    X = np.ma.masked_equal(problem.X, problem.X[3, 1])
    with pytest.raises(ValueError, match=r"Column 1 of X.*masked"):
        default_estimator.fit(X, problem.y)


def test_fit_rejects_masked_target_value(default_estimator, problem):
    y = np.ma.masked_equal(problem.y, problem.y[3])
    with pytest.raises(ValueError, match=r"y contains.*masked.*row 3"):
        default_estimator.fit(problem.X, y)


@pytest.mark.parametrize("timezone", [None, "UTC"])
def test_error_for_date_column_advises_on_dates_only(default_estimator, problem, timezone):
    days = pd.date_range("2020-01-01", periods=240, tz=timezone)
    with pytest.raises(ValueError, match=r"'day' of X is not numeric.*dates") as error:
        default_estimator.fit(pd.DataFrame({"a": problem.X[:, 0], "day": days}), problem.y)
    assert "decimal" not in str(error.value)


def test_fit_rejects_polars_date_column(default_estimator, problem):
    days = pl.Series(range(240), dtype=pl.Int32).cast(pl.Date)
    X = pl.DataFrame({"x": problem.X[:, 0], "day": days})
    with pytest.raises(ValueError, match=r"'day' of X is not numeric.*dates"):
        default_estimator.fit(X, problem.y)


def test_fit_rejects_multiple_targets(default_estimator, problem):
    with pytest.raises(ValueError, match="MultiOutputRegressor"):
        default_estimator.fit(problem.X, np.column_stack([problem.y, problem.y]))
