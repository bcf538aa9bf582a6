"""The accuracy of a default ``RBFRegressor`` on common types of dataset."""

import itertools

import numpy as np
import pytest
from sklearn.linear_model import RidgeCV

from rbfbook import RBFRegressor
from rbfbook.least_squares import nrmse


def fit_model(function, X, noise_std, rng):
    """Fit a default estimator to ``function(X)`` plus Gaussian noise."""
    y = function(X) + rng.normal(0, noise_std, len(X))
    return RBFRegressor(random_state=0).fit(X, y)


def compute_test_error(function, X, X_test, noise_std, rng):
    """Fit to noisy samples of ``function``, and return the NRMSE against its noise-free values."""
    return nrmse(function(X_test), fit_model(function, X, noise_std, rng).predict(X_test))


def make_grid(low, high, n_samples=300):
    """Return evenly spaced samples of a single feature."""
    return np.linspace(low, high, n_samples)[:, None]


def test_fit_interpolates_two_level_factorial_design(rng):
    def compute_target(X):
        return np.prod(1 + X * [0.3, -0.2, 0.1, 0.25, 0, -0.15], axis=1)

    X = np.array(list(itertools.product([-1.0, 1], repeat=6)))
    X_test = rng.uniform(-1, 1, (500, 6))
    assert compute_test_error(compute_target, X, X_test, 0, rng) < 0.2


@pytest.mark.parametrize(("n_levels", "n_replicates"), [(2, 3), (3, 3), (4, 2)])
def test_fit_recovers_line_from_few_replicated_levels(rng, n_levels, n_replicates):
    X = make_grid(5, 20, n_levels).repeat(n_replicates, axis=0)
    assert compute_test_error(lambda X: 2 - 3 * X[:, 0], X, make_grid(5, 20), 1.5, rng) < 0.15


def test_fit_recovers_sigmoid_from_five_replicated_levels(rng):
    def compute_target(X):
        return 50 * np.tanh(X[:, 0] - 2)

    X = make_grid(0, 4, 5).repeat(3, axis=0)
    assert compute_test_error(compute_target, X, make_grid(0, 4), 3, rng) < 0.12


def test_fit_is_accurate_beside_gap_and_bounded_inside_it(rng):
    def compute_target(X):
        return np.abs(np.cos(4 * X[:, 0]))

    X = np.r_[rng.uniform(0, 1, (50, 1)), rng.uniform(2.5, 3.5, (50, 1))]
    X_test = make_grid(0, 3.5)
    expected = compute_target(X_test)
    predicted = fit_model(compute_target, X, 0.02, rng).predict(X_test)
    is_in_gap = (X_test[:, 0] > 1) & (X_test[:, 0] < 2.5)

    assert nrmse(expected[~is_in_gap], predicted[~is_in_gap]) < 0.1
    # The gap hides two periods, so a prediction there can only stay within the target's range.
    assert 0 < predicted[is_in_gap].min() <= predicted[is_in_gap].max() < 1
    assert nrmse(expected, predicted) < 0.85


def test_fit_recovers_high_frequency_among_irrelevant_features(rng):
    X, X_test = rng.random((2, 160, 3))
    assert compute_test_error(lambda X: np.cos(70 * X[:, 1]), X, X_test, 0.05, rng) < 0.12


def test_fit_recovers_seasonality_with_trend(rng):
    def compute_target(X):
        return 50 - 0.2 * X[:, 0] + 2 * np.cos(X[:, 0] * 2 * np.pi / 7)

    X = make_grid(0, 139, 140)
    assert compute_test_error(compute_target, X, make_grid(0, 139, 500), 0.2, rng) < 0.03


def test_fit_interpolates_few_noise_free_samples(rng):
    X = make_grid(0, 8, 8)
    assert compute_test_error(lambda X: np.cos(X[:, 0]), X, make_grid(0, 8), 0, rng) < 0.1


@pytest.mark.filterwarnings("error")
def test_fit_recovers_narrow_peak_in_large_dataset(rng):
    def compute_target(X):
        return X[:, 0] ** 2 - 4 * np.exp(-(((X[:, 1] - 0.8) / 0.002) ** 2))

    X, X_test = rng.random((2, 20_000, 2))
    assert compute_test_error(compute_target, X, X_test, 0.05, rng) < 0.25


def test_fit_recovers_linear_function_of_forty_features(rng):
    slopes = rng.normal(size=40)
    X, X_test = rng.normal(size=(2, 200, 40))
    assert compute_test_error(lambda X: X @ slopes, X, X_test, 0.3, rng) < 0.05


def test_fit_recovers_effects_of_rare_categories(rng):
    frequencies = 1 / np.arange(1, 21) ** 1.5
    indicators = np.eye(20)[rng.choice(20, 1600, p=frequencies / frequencies.sum())]
    X = np.column_stack([indicators, rng.random(1600)])
    effects = rng.normal(size=21)
    assert compute_test_error(lambda X: X @ effects, X[:800], X[800:], 0.05, rng) < 0.04


def test_fit_extrapolates_linear_trend(rng):
    def compute_target(X):
        return 2 * X[:, 0] + np.exp(-40 * (X[:, 0] - 0.5) ** 2)

    X = rng.random((200, 1))
    assert compute_test_error(compute_target, X, make_grid(-0.5, 1.5), 0.05, rng) < 0.1


def test_fit_matches_smooth_noise_free_function_closely(rng):
    def compute_target(X):
        return X[:, 0] ** 3 * X[:, 1] + np.cos(4 * X[:, 1])

    X = rng.random((60, 2))
    X_test = rng.uniform(0.05, 0.95, (500, 2))
    assert compute_test_error(compute_target, X, X_test, 0, rng) < 0.002


def test_fit_recovers_signal_in_differences_of_collinear_features(rng):
    def compute_target(X):
        return np.tanh(150 * (X[:, 1] - X[:, 0])) + 100 * (X[:, 2] - X[:, 0])

    x = rng.normal(size=700)
    offsets = rng.normal(0, 0.005, (2, 700))
    X = np.column_stack([x, x + offsets[0], x + offsets[1]])
    assert compute_test_error(compute_target, X[:200], X[200:], 0.05, rng) < 0.25


def test_fit_is_accurate_on_training_samples_with_feature_outliers(rng):
    X = np.column_stack([rng.lognormal(0, 2.5, 600), rng.random(600)])
    assert compute_test_error(lambda X: np.tanh(X[:, 0]) + X[:, 1], X, X, 0.02, rng) < 0.1


def test_fit_does_not_follow_skewed_noise(rng):
    def measure_error():
        X, X_test = rng.random((2, 400, 3))
        y = (rng.random(400) < 0.3) * (0.2 + 3 * X[:, 0]) * rng.exponential(size=400)
        model = RBFRegressor(random_state=0).fit(X, y)
        return nrmse(0.3 * (0.2 + 3 * X_test[:, 0]), model.predict(X_test))

    assert np.median([measure_error() for _ in range(3)]) < 0.6


def test_fit_with_group_offsets_is_about_as_accurate_as_ridge(rng):
    def measure_ratio():
        groups = np.arange(230).repeat(10)
        X = np.column_stack([rng.random((230, 2))[groups], rng.random(2300)])
        expected = X @ [2, 0, 1]
        y = expected + rng.normal(0, 0.5, 230)[groups] + rng.normal(0, 0.05, 2300)
        model = RBFRegressor(random_state=0).fit(X[:300], y[:300], groups=groups[:300])
        ridge = RidgeCV().fit(X[:300], y[:300])
        errors = [nrmse(expected[300:], fitted.predict(X[300:])) for fitted in (model, ridge)]
        return errors[0] / errors[1]

    assert np.median([measure_ratio() for _ in range(3)]) < 1.25


def test_fit_interpolates_geometric_levels(rng):
    X = np.geomspace(0.01, 100, 9).repeat(3)[:, None]
    X_test = np.geomspace(0.01, 100, 300)[:, None]
    assert compute_test_error(lambda X: X[:, 0] / (X[:, 0] + 0.3), X, X_test, 0.02, rng) < 0.12


def test_fit_recovers_difference_of_timestamps(rng):
    start = 1.6e9 + rng.uniform(0, 1e8, 600)
    X = np.column_stack([start, start + rng.uniform(0, 7200, 600)])
    assert compute_test_error(lambda X: (X @ [-1, 1]) / 3600, X[:300], X[300:], 0.05, rng) < 0.03


def test_linear_part_saturates_one_range_beyond_data(rng):
    model = fit_model(lambda X: 3 * X[:, 0], make_grid(0, 1, 100), 0.01, rng)
    assert model.predict([[-1e9], [-1], [1.5], [2], [1e9]]) == pytest.approx(
        [-3, -3, 4.5, 6, 6], abs=0.1
    )


def test_fit_combines_difference_of_timestamps_with_nonlinear_feature(rng):
    def compute_target(X):
        return 2e4 * (X[:, 1] - X[:, 0]) + np.sin(6 * X[:, 2])

    X = rng.random((600, 3)) @ [[1, 1, 0], [0, 1e-4, 0], [0, 0, 1]]
    assert compute_test_error(compute_target, X[:300], X[300:], 0.05, rng) < 0.2


def test_fit_reproduces_lookup_table_with_repeated_rows(rng):
    X = np.array(list(itertools.product(range(4), range(5))), float).repeat(3, axis=0)
    y = rng.normal(size=20).repeat(3)
    assert nrmse(y, RBFRegressor(random_state=0).fit(X, y).predict(X)) < 0.05


def test_fit_passes_near_means_of_many_replicated_points(rng):
    X = rng.random((55, 4)).repeat(4, axis=0)
    means = rng.normal(size=55).repeat(4)
    model = RBFRegressor(random_state=0).fit(X, means + rng.normal(0, 0.02, 220))
    assert nrmse(means, model.predict(X)) < 0.5  # a line has nearly 1
    assert model.front_["nrmse"].min() > 0.9


def test_fit_recovers_curve_from_few_levels_with_thousands_of_replicates(rng):
    X = make_grid(0, 1, 20).repeat(250, axis=0)
    assert (
        compute_test_error(
            lambda X: 3 * X[:, 0] + np.sin(9 * X[:, 0]), X, make_grid(0, 1), 0.3, rng
        )
        < 0.05
    )
