import numpy as np
import pytest

from rbfbook import RBFRegressor
from rbfbook.core.dataset import Dataset
from rbfbook.distillation.outliers import find_outliers
from rbfbook.least_squares import nrmse

X = np.random.default_rng(5).uniform(-1.7, 1.7, (300, 3))
Y_CLEAN = 10 + np.sin(2 * X[:, 0]) + X[:, 1] ** 2 / 2
Y = Y_CLEAN + np.random.default_rng(6).normal(0, 0.1, 300)


def find_outlier_indices(y):
    """Return the indices of the samples of X whose target in ``y`` is flagged as an outlier."""
    return np.flatnonzero(find_outliers(Dataset.from_arrays(X, y))).tolist()


@pytest.mark.parametrize(
    "outliers",
    [[-999], [0], [3.4e38, 9999, 105], [-999] * 30, [16, 5, 17, 4]],
    ids=["sentinel", "zero", "several magnitudes", "10% of samples", "shifts"],
)
def test_find_outliers_flags_exactly_the_corrupted_samples(outliers):
    y = np.append(outliers, Y[len(outliers) :])
    assert find_outlier_indices(y) == list(range(len(outliers)))


@pytest.mark.parametrize(
    "make_target",
    [
        lambda rng: Y,
        lambda rng: np.exp(3 * X[:, 0] + X[:, 1]),
        lambda rng: np.exp(X[:, 0] / 2 + rng.normal(size=300)),
        lambda rng: np.abs(X[:, 0]) + (X[:, 1] > 0),
        lambda rng: (rng.random(300) < 0.05) * rng.lognormal(size=300),
        lambda rng: (rng.random(300) < 0.7) * rng.pareto(1.5, 300),
        lambda rng: rng.poisson(0.1 * np.exp(X[:, 0])).astype(float),
        lambda rng: np.where(X[:, 0] < -1.5, 0, 100 + Y),
        lambda rng: np.sin(X[:, 0] * X[:, 1]),
    ],
    ids=[
        "smooth",
        "exponential",
        "log-normal",
        "kink and step",
        "zero-inflated",
        "Pareto",
        "counts",
        "cut-off",
        "noise-free",
    ],
)
def test_find_outliers_flags_nothing_in_uncorrupted_data(rng, make_target):
    assert find_outlier_indices(make_target(rng)) == []


@pytest.mark.parametrize(
    "noise_std",
    [np.exp(2 * X[:, 1]), np.where(X[:, 1] > 1.3, 20, 1)],
    ids=["exponential", "one noisy region"],
)
def test_heteroscedastic_noise_rarely_causes_false_positives(rng, noise_std):
    targets = [X[:, 0] + noise_std * rng.normal(size=300) for _ in range(10)]
    assert sum(bool(find_outlier_indices(y)) for y in targets) <= 1


def test_find_outliers_flags_code_among_mostly_zero_targets():
    y = np.append(9999, np.maximum(Y - 11.5, 0)[1:])
    assert np.mean(y == 0) > 0.8
    assert find_outlier_indices(y) == [0]


def test_find_outliers_flags_codes_that_fill_one_region():
    is_missing = X[:, 1] < -1.5
    assert find_outlier_indices(np.where(is_missing, 65535, Y)) == [*np.flatnonzero(is_missing)]


@pytest.mark.parametrize("signs", [(1, 1), (1, -1)])
def test_find_outliers_keeps_tops_of_narrow_peaks(rng, signs):
    x = rng.permutation(np.linspace(-1.7, 1.7, 240))
    peaks = np.exp(-(((x[:, None] - [-0.8, 0.5]) / 0.014) ** 2)) @ signs
    assert not find_outliers(
        Dataset.from_arrays(x[:, None], peaks + rng.normal(0, 0.01, 240))
    ).any()


@pytest.mark.parametrize(
    "is_inside", [X[:, 2] > 1.4, (X[:, 0] > 1.1) & (X[:, 2] < -1.1)], ids=["edge", "corner"]
)
def test_find_outliers_keeps_samples_beyond_high_step(is_inside):
    assert find_outlier_indices(Y + 40 * is_inside) == []


def test_find_outliers_flags_errors_within_range_of_target(rng):
    y = 5 * np.sin(2 * X[:, 0]) + rng.normal(0, 0.1, 300)
    y[:4] -= 8 * np.sign(y[:4])
    assert find_outlier_indices(y) == [0, 1, 2, 3]


@pytest.mark.parametrize("n_flagged", [1, 2])
def test_find_outliers_keeps_samples_that_binary_feature_explains(n_flagged):
    flag = np.arange(300) < n_flagged
    assert find_outlier_indices(Y + 50 * flag) == list(range(n_flagged))
    assert not find_outliers(Dataset.from_arrays(np.column_stack([X, flag]), Y + 50 * flag)).any()


@pytest.mark.filterwarnings("error")
def test_remove_outliers_false_keeps_every_sample():
    y = np.append(-999, Y[1:])
    model = RBFRegressor(5, remove_outliers=False, random_state=0).fit(X, y)
    assert model.outliers_.size == 0
    assert model.predict(X).mean() == pytest.approx(y.mean(), abs=1)


@pytest.fixture(scope="module")
def fit_with_outliers():
    """A model fitted with outliers at indices 7, 20 and 300, and the warnings of that fit."""
    # Merging the duplicate of sample 7 and dropping sample 0 both shift the internal indices.
    X_train = np.vstack([X, X[[7]]])
    y = np.append(Y, -999)
    y[[7, 20]] = -999, 1e30
    weights = np.append(0, np.ones(300))
    with pytest.warns(UserWarning) as warnings:
        model = RBFRegressor(random_state=0).fit(X_train, y, sample_weight=weights)
    return model, warnings


def test_outlier_warning_lists_samples_and_points_to_caller(fit_with_outliers):
    _, warnings = fit_with_outliers
    expected = "3 sample(s) as outliers: row 7 (y = -999), row 20 (y = 1e+30), row 300"
    assert expected in str(warnings[0].message)
    assert warnings[0].filename == __file__


def test_outliers_attribute_holds_original_indices(fit_with_outliers):
    model, _ = fit_with_outliers
    assert model.outliers_.tolist() == [7, 20, 300]


def test_outliers_do_not_affect_fit_or_error_estimate(fit_with_outliers):
    model, _ = fit_with_outliers
    assert nrmse(Y_CLEAN, model.predict(X)) < 0.06
    assert model.front_["nrmse"].min() == pytest.approx(0.1 / Y.std(), rel=0.25)


@pytest.mark.filterwarnings("error")
def test_rare_binary_feature_is_selected_and_causes_no_outliers(rng):
    X = np.column_stack([rng.random((20_000, 2)), np.arange(20_000) % 2000 == 77])
    y = np.sin(4 * X[:, 0]) + 8 * X[:, 2] + rng.normal(0, 0.1, 20_000)
    model = RBFRegressor(random_state=0).fit(X, y)
    assert model.support_.tolist() == [True, False, True]
    assert model.predict(X[77::2000]) == pytest.approx(y[77::2000], abs=0.8)
