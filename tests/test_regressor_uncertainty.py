"""The cross-validated error estimates and the prediction intervals of ``RBFRegressor``."""

import copy
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter
from sklearn.datasets import make_friedman1
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit

from rbfbook import RBFRegressor
from rbfbook.distillation.teacher import fit_teacher
from rbfbook.least_squares import nrmse


def fit_model(X, y, cv=None, **fit_arguments):
    """Fit a seeded estimator with the default size."""
    return RBFRegressor(cv=cv, random_state=0).fit(X, y, **fit_arguments)


def get_error_estimate(model, column="nrmse"):
    """Return one column of the row of ``front_`` that describes ``network_``."""
    return model.front_.set_index("n_units").loc[model.network_.n_units, column]


def estimate_min_error(X, y, cv=None, **fit_arguments):
    """Fit networks of up to 10 units, and return the lowest estimated NRMSE."""
    return RBFRegressor(10, cv, random_state=0).fit(X, y, **fit_arguments).front_["nrmse"].min()


def compute_coverage(intervals, y):
    """Return the fraction of ``y`` that lies within its interval."""
    low, high = intervals.T
    return np.mean((low <= y) & (y <= high))


@pytest.fixture(scope="module")
def friedman_fit():
    """A model of Friedman's first function with 15 irrelevant features, and 3,000 test samples."""
    X, y = make_friedman1(3600, 20, noise=1, random_state=5)
    return fit_model(X[:600], y[:600]), X[600:], y[600:]


def test_friedman_fit_selects_relevant_features(friedman_fit):
    model, _, _ = friedman_fit
    assert np.flatnonzero(model.support_).tolist() == [0, 1, 2, 3, 4]


def test_front_estimates_test_error_of_every_size(friedman_fit):
    model, X_test, y_test = friedman_fit
    sizes = model.front_["n_units"].tolist()
    assert sizes == list(range(1, len(sizes) + 1))
    test_errors = [nrmse(y_test, copy.copy(model).select(size).predict(X_test)) for size in sizes]
    assert model.front_["nrmse"].tolist() == pytest.approx(test_errors, rel=0.2)


@pytest.mark.parametrize("cv", [None, 3, GroupKFold(3), "list"])
def test_groups_prevent_leakage_of_group_effect(rng, cv):
    groups = np.repeat(np.arange(40), 6)
    X = rng.random((40, 2))[groups] + rng.normal(0, 1e-3, (240, 2))
    y = rng.normal(size=40)[groups]
    cv = list(GroupKFold(3).split(X, y, groups)) if cv == "list" else cv
    assert estimate_min_error(X, y, cv, groups=groups) > 0.9


def test_time_series_split_raises_error_estimate_for_random_walk(rng):
    X = np.arange(300.0)[:, None]
    y = rng.normal(size=300).cumsum()
    assert estimate_min_error(X, y, TimeSeriesSplit(4)) > 2 * estimate_min_error(X, y)


def test_duplicate_samples_do_not_lower_error_estimate_for_noise(rng):
    X = np.tile(rng.random((80, 3)), (5, 1))
    y = np.tile(rng.normal(size=80), 5)
    assert estimate_min_error(X, y) > 0.9


def test_error_estimate_with_replicates_applies_to_new_points(rng):
    def compute_target(X):
        return np.sin(3 * X[:, 0]) * X[:, 1] + X[:, 2] ** 2 + X[:, 3] * X[:, 4]

    ratios = []
    for _ in range(3):
        X = np.tile(rng.random((25, 5)), (4, 1))
        X_test = rng.random((2000, 5))
        model = fit_model(X, compute_target(X) + rng.normal(0, 0.005, 100))
        assert nrmse(compute_target(X), model.predict(X)) < 0.03
        test_error = nrmse(compute_target(X_test), model.predict(X_test))
        ratios.append(test_error / get_error_estimate(model))
    assert np.median(ratios) < 1.3  # an estimate from 25 distinct points has a high variance


def test_duplicates_and_equivalent_weights_give_same_error_estimate(rng):
    X = rng.random((30, 2))
    y = rng.normal(size=30)
    duplicated = fit_model(np.tile(X, (4, 1)), np.tile(y, 4))
    weighted = fit_model(X, y, sample_weight=np.full(30, 4))
    assert get_error_estimate(duplicated) == get_error_estimate(weighted) > 0.9


@pytest.mark.parametrize(
    "arguments",
    [
        {"cv": KFold(4)},
        {"cv": KFold(4, shuffle=True, random_state=0)},
        {"cv": list(KFold(3).split(range(160)))},
        {"groups": np.arange(160) // 10},
    ],
    ids=["KFold", "shuffled", "list", "groups"],
)
def test_custom_splits_do_not_leak_replicates(rng, arguments):
    X = np.tile(rng.random((40, 2)), (4, 1))
    y = np.tile(rng.normal(size=40), 4) + rng.normal(0, 0.01, 160)
    assert get_error_estimate(fit_model(X, y, **arguments)) > 0.85


def test_error_estimate_rises_if_final_teacher_underfits(rng, monkeypatch):
    def fit_constant_teacher(*arguments):
        teacher, out_of_fold = fit_teacher(*arguments)
        return replace(teacher, weights={"constant": 1.0}), out_of_fold

    X = np.arange(168.0)[:, None]
    y = np.sin(X[:, 0] * np.pi / 6) + rng.normal(0, 0.3, 168)
    assert get_error_estimate(fit_model(X, y)) < 0.6

    monkeypatch.setattr("rbfbook.regressor.fit_teacher", fit_constant_teacher)
    model = fit_model(X, y)
    assert get_error_estimate(model) >= 0.999 * nrmse(y, model.predict(X)) > 0.9


def test_error_estimate_is_honest_for_shuffled_near_replicates(rng):
    groups = rng.permutation(300) // 6
    X = rng.random((50, 3))[groups] + rng.normal(0, 0.003, (300, 3))
    assert get_error_estimate(fit_model(X, rng.normal(size=50)[groups])) > 0.9


def test_error_estimate_is_honest_for_four_way_interaction(rng):
    X, X_test = rng.uniform(-1, 1, (2, 500, 10))
    model = fit_model(X, X[:, :4].prod(axis=1) + rng.normal(0, 0.01, 500))
    y_test = X_test[:, :4].prod(axis=1) + rng.normal(0, 0.01, 500)
    assert nrmse(y_test, model.predict(X_test)) < 1.3 * get_error_estimate(model)


def test_error_estimate_is_honest_for_wide_linear_target(rng):
    X, X_test = rng.normal(size=(2, 500, 100))
    y, y_test = np.sum([X, X_test], axis=2) + rng.normal(size=(2, 500))
    model = fit_model(X, y)
    assert 1 / 1.3 < nrmse(y_test, model.predict(X_test)) / get_error_estimate(model) < 1.3


@pytest.mark.parametrize("n_samples", [30, 80])
def test_network_is_smallest_within_half_percent_of_lowest_estimate(rng, n_samples):
    X = rng.random((n_samples, 3))
    model = fit_model(X, np.sin(5 * X[:, 0] * X[:, 1]) + X[:, 2] ** 2)
    good_sizes = model.front_.query("nrmse <= 1.005 * nrmse.min()")["n_units"]
    assert model.network_.n_units == good_sizes.min() > 1


def test_confidence_interval_is_narrow_and_covers_true_error_for_gaussian_noise(rng):
    X = rng.random((300, 2))
    y = X[:, 0] + rng.normal(size=300)
    model = fit_model(X, y)
    low = get_error_estimate(model, "nrmse_low")
    high = get_error_estimate(model, "nrmse_high")
    assert low < 1 / y.std() < high
    assert high < 1.15 * get_error_estimate(model)


def test_confidence_interval_is_wide_for_heavy_tailed_noise(rng):
    X = rng.random((300, 2))
    model = fit_model(X, np.exp(X[:, 0] + 1.5 * rng.normal(size=300)))
    assert get_error_estimate(model, "nrmse_high") > 1.4 * get_error_estimate(model)


@pytest.fixture(scope="module")
def heteroscedastic_fit():
    """A model of data whose noise grows with the second feature, and 4,000 test samples."""
    rng = np.random.default_rng(3)
    X = rng.random((4600, 2))
    y = np.sin(8 * X[:, 0]) + (0.05 + 0.5 * X[:, 1]) * rng.normal(size=4600)
    return fit_model(X[:600], y[:600]), X[600:], y[600:]


@pytest.mark.parametrize("coverage", [0.5, 0.9])
def test_prediction_intervals_have_requested_coverage(heteroscedastic_fit, coverage):
    model, X, y = heteroscedastic_fit
    intervals = model.predict_interval(X, coverage)
    assert compute_coverage(intervals, y) == pytest.approx(coverage + 0.02, abs=0.05)


def test_prediction_intervals_widen_with_noise(heteroscedastic_fit):
    model, X, _ = heteroscedastic_fit
    widths = np.ptp(model.predict_interval(X), axis=1)
    assert widths[X[:, 1] > 0.8].mean() > 2 * widths[X[:, 1] < 0.2].mean()


def test_prediction_intervals_widen_outside_training_range(heteroscedastic_fit):
    model, X, _ = heteroscedastic_fit
    widths = np.ptp(model.predict_interval(X), axis=1)
    assert np.ptp(model.predict_interval([[5, 0.5]])) > 2 * widths.max()


def test_prediction_interval_is_infinite_if_coverage_cannot_be_calibrated(heteroscedastic_fit):
    model, X, _ = heteroscedastic_fit
    assert np.isinf(model.predict_interval(X[:1], 0.9999)).all()


def test_predict_interval_rejects_coverage_above_one(heteroscedastic_fit):
    model, X, _ = heteroscedastic_fit
    with pytest.raises(ValueError, match="between 0 and 1"):
        model.predict_interval(X, 90)


def test_prediction_intervals_follow_selected_size(heteroscedastic_fit):
    model, X, y = heteroscedastic_fit
    default_intervals = model.predict_interval(X)
    intervals = copy.copy(model).select(1).predict_interval(X)
    assert np.diff(intervals).mean() > np.diff(default_intervals).mean()
    assert 0.86 < compute_coverage(intervals, y) < 0.96


def test_prediction_intervals_widen_in_unsampled_region(rng):
    x = np.append(rng.uniform(0, 4, 60), rng.uniform(8, 12, 60))
    model = fit_model(x[:, None], np.cos(2 * x) + rng.normal(0, 0.05, 120))
    gap = np.linspace(4.5, 7.5, 100)
    intervals = model.predict_interval(gap[:, None])
    assert compute_coverage(intervals, np.cos(2 * gap)) > 0.8
    assert np.diff(intervals).max() > 3 * np.diff(model.predict_interval(x[:, None])).mean()


def test_prediction_intervals_hold_without_noise(rng):
    def measure_coverage():
        X = rng.uniform(-1, 1, (1080, 2))
        y = X[:, 0] ** 2 - X[:, 0] * X[:, 1]
        return compute_coverage(fit_model(X[:80], y[:80]).predict_interval(X[80:]), y[80:])

    assert np.mean([measure_coverage() for _ in range(3)]) > 0.82


def test_time_series_gets_warning_and_intervals_that_cover_later_samples(rng):
    def measure_coverage():
        series = lfilter([0.25], [1, -0.97], rng.normal(size=(4, 1000))).T[200:]
        X, y = series[:, :3], series @ [1, 0, 0, 0.7]
        with pytest.warns(UserWarning, match="folds are contiguous. Pass cv") as warnings:
            model = fit_model(X[:300], y[:300])
        assert warnings[0].filename == __file__
        return compute_coverage(model.predict_interval(X[300:]), y[300:])

    assert np.mean([measure_coverage() for _ in range(4)]) > 0.8


def test_single_held_out_group_gives_usable_intervals(rng):
    X = rng.random((1200, 2))
    y = X[:, 0] + rng.normal(0, 0.1, 1200)
    split = np.arange(140), np.arange(140, 200)
    model = fit_model(X[:200], y[:200], [split], groups=np.arange(200) // 70)
    assert 0.75 < compute_coverage(model.predict_interval(X[200:]), y[200:]) < 0.99
    assert get_error_estimate(model, "nrmse_low") < 0.95 * get_error_estimate(model)
