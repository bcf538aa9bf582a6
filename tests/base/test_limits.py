import tracemalloc

import pytest

from rbfbook import OLSRBFRegressor
from rbfbook.least_squares import nrmse

SIZES = {"units": 4, "samples": 30, "features": 2, "activations": 120}


def set_size_limit(monkeypatch, estimator, name, maximum):
    """Override one size limit of the estimator's class for the rest of the test."""
    limits = estimator._size_limits._replace(**{name: maximum})
    monkeypatch.setattr(type(estimator), "_size_limits", limits)


@pytest.mark.parametrize(("name", "size"), SIZES.items())
def test_fit_accepts_size_at_limit(
    fast_estimator, size_parameter, problem, monkeypatch, name, size
):
    fast_estimator.set_params(**{size_parameter: 4})
    set_size_limit(monkeypatch, fast_estimator, name, size)
    assert fast_estimator.fit(problem.X[:30], problem.y[:30]).network_.n_units <= 4


@pytest.mark.parametrize(("name", "size"), SIZES.items())
def test_fit_rejects_size_above_limit(
    fast_estimator, size_parameter, problem, monkeypatch, name, size
):
    fast_estimator.set_params(**{size_parameter: 4})
    set_size_limit(monkeypatch, fast_estimator, name, size - 1)
    with pytest.raises(ValueError, match=rf"at most {size - 1} .*, got {size}\."):
        fast_estimator.fit(problem.X[:30], problem.y[:30])


def test_fit_clips_excessive_unit_count_on_small_dataset(fast_estimator, size_parameter, problem):
    fast_estimator.set_params(**{size_parameter: 10**6})
    assert fast_estimator.fit(problem.X[:12], problem.y[:12]).network_.n_units <= 12


def test_ols_rejects_more_units_than_candidates(rng):
    with pytest.raises(ValueError, match="at most 1,500"):
        OLSRBFRegressor(5000).fit(rng.random((15_000, 2)), rng.random(15_000))


def test_fit_and_predict_on_large_dataset_use_under_one_gigabyte(problem, rng):
    X = rng.random((1_000_000, 4))
    y = problem.compute_target(X)
    tracemalloc.start()
    try:
        predicted = OLSRBFRegressor(random_state=0).fit(X[:40_000], y[:40_000]).predict(X)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 1e9
    assert nrmse(y, predicted) < 0.1
