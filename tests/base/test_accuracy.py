"""The accuracy of every estimator, with default parameters, on small, noisy and wide datasets."""

import numpy as np
import pytest

from rbfbook import (
    KMeansRBFRegressor,
    NicheGARegressor,
    OLSRBFRegressor,
    PEFSFARegressor,
    RBFRegressor,
)
from rbfbook.datasets import make_planted_inputs
from rbfbook.least_squares import nrmse

FEATURE_SELECTORS = [PEFSFARegressor, RBFRegressor]


def compute_error_ratio_to_mean(model, y_train, X_test, y_test):
    """Return the model's test error divided by that of predicting the mean of ``y_train``."""
    baseline_error = nrmse(y_test, np.full(len(y_test), y_train.mean()))
    return nrmse(y_test, model.predict(X_test)) / baseline_error


def test_error_on_smooth_function_is_near_noise_level(problem, reference_error):
    assert reference_error < 1.5 * problem.noise.std() / problem.y.std()


def test_fit_is_robust_to_samples_sorted_by_target(default_estimator, problem, error_limit):
    order = np.argsort(problem.y)
    model = default_estimator.fit(problem.X[order], problem.y[order])
    assert nrmse(problem.y_test, model.predict(problem.X_test)) < error_limit


def test_fit_predicts_means_of_replicates(default_estimator, rng):
    points = rng.random((5, 2))
    means = np.array([0.0, 3, 1, -2, 2])
    y = np.repeat(means, 20) + rng.normal(0, 0.3, 100)
    model = default_estimator.fit(np.repeat(points, 20, axis=0), y)
    assert model.predict(points) == pytest.approx(means, abs=0.3)


def test_fit_interpolates_between_replicated_points(default_estimator, problem, rng):
    points = rng.random((25, 5))
    X_test = rng.random((500, 5))
    X = np.repeat(points, 4, axis=0)
    model = default_estimator.fit(X, problem.compute_target(X) + rng.normal(0, 0.01, 100))
    assert nrmse(problem.compute_target(X_test), model.predict(X_test)) < 0.8
    assert nrmse(problem.compute_target(points), model.predict(points)) < 0.15


@pytest.mark.filterwarnings("error")
def test_fit_handles_target_that_is_constant_within_folds(default_estimator, problem):
    model = default_estimator.fit(problem.X[:30], np.append(1.0, np.zeros(29)))
    assert np.abs(np.median(model.predict(problem.X_test))) < 0.1


# Without feature selection, the test error of 4 units on 10 features varies widely with the seed,
# and can exceed the 1.06 of the mean. The training error then shows that the signal was fitted.
@pytest.mark.parametrize(
    ("estimator_class", "max_training_error", "max_test_error"),
    [
        (OLSRBFRegressor, 0.5, 1.3),
        (NicheGARegressor, 0.3, 1.25),
        (PEFSFARegressor, 0.001, 0.001),
        (RBFRegressor, 1e-6, 1e-6),
    ],
)
def test_twelve_samples_of_ten_features_give_small_accurate_network(
    rng, estimator_class, max_training_error, max_test_error
):
    X, X_test = np.split(rng.random((112, 10)), [12])
    model = estimator_class(random_state=0).fit(X, X[:, 0])
    assert model.network_.n_units <= 4
    assert nrmse(X[:, 0], model.predict(X)) < max_training_error
    assert nrmse(X_test[:, 0], model.predict(X_test)) < max_test_error


def test_kmeans_does_not_overfit_twelve_samples_of_ten_features(rng):
    # Its centres ignore the target, and for most seeds its ridge shrinks the fit to the mean.
    X, X_test = np.split(rng.random((112, 10)), [12])
    model = KMeansRBFRegressor(random_state=0).fit(X, X[:, 0])
    assert model.network_.n_units <= 4
    assert compute_error_ratio_to_mean(model, X[:, 0], X_test, X_test[:, 0]) < 1.05


@pytest.mark.parametrize("seed", range(2))
def test_predictions_from_thirty_noisy_samples_are_bounded(default_estimator, seed):
    rng = np.random.default_rng(seed)
    X = rng.random((30, 1))
    model = default_estimator.fit(X, np.sin(6 * X[:, 0]) + rng.normal(0, 0.3, 30))
    training_range = np.linspace(X.min(), X.max(), 500)
    extended_range = np.linspace(-0.1, 1.1, 500)
    assert np.abs(model.predict(training_range[:, None]) - np.sin(6 * training_range)).max() < 1
    assert np.abs(model.predict(extended_range[:, None])).max() < 3


@pytest.mark.parametrize("estimator_class", FEATURE_SELECTORS)
def test_every_network_of_front_generalises_from_noisy_grid(estimator_class):
    planted = make_planted_inputs(noise=0.1, random_state=100)
    model = estimator_class(random_state=0).fit(planted.X, planted.y)
    for network in model.front_["network"]:
        assert nrmse(planted.y_test, network.predict(planted.X_test)) < 0.6
    assert nrmse(planted.y_test, model.predict(planted.X_test)) < 0.1


@pytest.mark.parametrize("estimator_class", FEATURE_SELECTORS)
def test_fit_selects_three_relevant_features_among_two_hundred(estimator_class, rng):
    X = rng.random((500, 200))
    y = np.sin(5 * X[:, 17]) + 2 * X[:, 90] + 6 * (X[:, 151] - 0.5) ** 2 + rng.normal(0, 0.05, 500)
    model = estimator_class(random_state=0).fit(X, y)
    assert np.flatnonzero(model.support_).tolist() == [17, 90, 151]


@pytest.mark.parametrize("seed", range(4))
def test_regressor_neither_overfits_pure_noise_nor_underestimates_its_error(seed):
    values = np.random.default_rng(seed).normal(size=(2060, 51))
    X, X_test = np.split(values[:, 1:], [60])
    y, y_test = np.split(values[:, 0], [60])
    model = RBFRegressor(random_state=0).fit(X, y)
    assert model.front_["nrmse"].min() > 0.93
    assert compute_error_ratio_to_mean(model, y, X_test, y_test) < 1.03


def test_pefsfa_does_not_overfit_pure_noise_with_more_features_than_samples(rng):
    X, X_test = np.split(rng.normal(size=(1040, 200)), [40])
    y, y_test = np.split(rng.normal(0, 0.5, 1040), [40])
    model = PEFSFARegressor(150, random_state=0).fit(X, y)
    assert compute_error_ratio_to_mean(model, y, X_test, y_test) < 1.02


def test_pefsfa_fits_sum_of_forty_features_without_overfitting(rng):
    features = rng.normal(size=(1150, 40))
    X, X_test = np.split(features, [150])
    y, y_test = np.split(features.sum(axis=1) + rng.normal(0, 0.5, 1150), [150])
    model = PEFSFARegressor(150, random_state=0).fit(X, y)
    # The test error varies with the seed from half that of the mean to about the same.
    assert nrmse(y, model.predict(X)) < 0.95
    assert compute_error_ratio_to_mean(model, y, X_test, y_test) < 1.02
