import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from rbfbook import paired_effect


@pytest.fixture
def errors_by_seed():
    return pd.Series([1.0, 10, 100], pd.Index([0, 1, 2], name="seed"))


def test_ratio_is_geometric_mean(rng):
    errors, baseline_errors = rng.lognormal(size=(2, 9))
    expected = np.prod(errors / baseline_errors) ** (1 / 9)
    assert paired_effect(errors, baseline_errors).ratio == pytest.approx(expected)


def test_interval_matches_paired_t_test_on_log_errors(rng):
    errors, baseline_errors = rng.lognormal(size=(2, 9))
    log_interval = ttest_rel(np.log(errors), np.log(baseline_errors)).confidence_interval()
    assert paired_effect(errors, baseline_errors)[1:] == pytest.approx(np.exp(log_interval))


def test_interval_has_nominal_coverage_despite_variance_between_seeds(rng):
    true_ratio = 0.8
    seed_effects = rng.lognormal(0, 3, (1000, 8))
    errors, baseline_errors = seed_effects * rng.lognormal(0, 0.1, (2, 1000, 8))
    effects = list(map(paired_effect, true_ratio * errors, baseline_errors, strict=True))
    _, low, high = np.transpose(effects)
    assert np.mean((low < true_ratio) & (high > true_ratio)) == pytest.approx(0.95, abs=0.02)
    assert high.mean() < 0.95


def test_series_are_paired_by_label(errors_by_seed):
    assert paired_effect(errors_by_seed, 2 * errors_by_seed[::-1]) == pytest.approx([0.5] * 3)


def test_disjoint_slices_of_one_column_are_paired_in_order():
    column = pd.Series([1.0, 10, 2, 20])
    assert paired_effect(column[:2], column[2:]) == pytest.approx([0.5] * 3)


def test_series_with_different_seeds_are_rejected(errors_by_seed):
    with pytest.raises(ValueError, match="same seeds"):
        paired_effect(errors_by_seed, errors_by_seed.rename({2: 3}))


def test_dicts_with_different_seeds_are_rejected():
    with pytest.raises(ValueError, match="same seeds"):
        paired_effect({0: 1, 1: 10}, {1: 10, 2: 100})


@pytest.mark.parametrize(
    ("errors", "message"),
    [
        ([1, 0], "positive"),
        ([1, np.nan], "contains nan"),
        ([1], "two or more"),
        ([1, 2, 3], "has 3 values, but control_errors has 2"),
    ],
)
def test_invalid_errors_are_rejected(errors, message):
    with pytest.raises(ValueError, match=message):
        paired_effect(errors, [1, 2])
