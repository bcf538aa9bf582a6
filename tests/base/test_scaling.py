"""Every estimator is robust to the scale, the dtype and the outliers of its data."""

import numpy as np
import pytest

from rbfbook.least_squares import nrmse


@pytest.mark.parametrize(
    "transform",
    [
        lambda X: X * [1e-6, 1e6],
        lambda X: X + 1.7e9,
        lambda X: X.astype(np.float32),
        lambda X: np.rint(X * 10_000).astype(int),
    ],
    ids=["scaled", "timestamps", "float32", "integers"],
)
def test_fit_is_robust_to_feature_scale_offset_and_dtype(
    default_estimator, problem, error_limit, transform
):
    model = default_estimator.fit(transform(problem.X), problem.y)
    assert nrmse(problem.y_test, model.predict(transform(problem.X_test))) < error_limit


@pytest.mark.parametrize("scale", [1e23, 1e-23])
def test_fit_is_robust_to_target_scale(default_estimator, problem, error_limit, scale):
    model = default_estimator.fit(problem.X, scale * problem.y)
    assert nrmse(problem.y_test, model.predict(problem.X_test) / scale) < error_limit


def test_fit_drops_constant_and_duplicate_features(default_estimator, problem, error_limit):
    def add_redundant_features(X):
        return np.column_stack([np.full(len(X), 3.3), X, X[:, 0]])

    model = default_estimator.fit(add_redundant_features(problem.X), problem.y)
    predicted = model.predict(add_redundant_features(problem.X_test))
    assert nrmse(problem.y_test, predicted) < error_limit
    assert model.support_.tolist() == [False, True, True, False]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_fit_drops_feature_that_varies_only_by_rounding(fast_estimator, problem, dtype):
    x = problem.X[:, 0].astype(dtype)
    X = np.column_stack([problem.X, (dtype(0.1) + x) - x])
    assert not fast_estimator.fit(X, problem.y).support_[2]


def test_fit_accepts_boolean_features(default_estimator, rng):
    X = rng.random((200, 2)) < 0.5
    y = 1.0 * (X[:, 0] ^ X[:, 1]) + 2 * X[:, 0]
    assert nrmse(y, default_estimator.fit(X, y).predict(X)) < 0.02


def test_fit_is_robust_to_single_feature_outlier(default_estimator, problem, error_limit):
    problem.X[7, 0] = 1e9
    model = default_estimator.fit(problem.X, problem.y)
    assert nrmse(problem.y_test, model.predict(problem.X_test)) < error_limit


def test_fit_is_accurate_on_inliers_of_heavy_tailed_feature(default_estimator, rng):
    X = np.column_stack([rng.standard_cauchy(600), rng.random(600)])
    y = np.tanh(X[:, 0]) + X[:, 1]
    is_inlier = np.abs(X[300:, 0]) < 3
    predicted = default_estimator.fit(X[:300], y[:300]).predict(X[300:])
    assert nrmse(y[300:][is_inlier], predicted[is_inlier]) < 0.16


def test_fit_is_accurate_on_small_distant_cluster(default_estimator, problem, rng):
    is_distant = rng.random(240) < 0.1
    X = np.column_stack([problem.X[:, 0] + 1e4 * is_distant, problem.X[:, 1]])
    y = 3 * is_distant + X[:, 1] + problem.noise
    residuals = y - default_estimator.fit(X, y).predict(X)
    assert np.abs(residuals[is_distant]).mean() < 0.4


@pytest.mark.filterwarnings("error")
def test_fit_reproduces_constant_target(default_estimator, problem):
    model = default_estimator.fit(problem.X[:60], np.full(60, 0.1))
    assert model.predict(problem.X_test) == pytest.approx(0.1, rel=1e-12)


def test_network_stores_training_range(fast_estimator, problem):
    network = fast_estimator.fit(problem.X, problem.y).network_
    assert not network.outside(problem.X).any()
    assert network.outside(problem.X + 1).all()
