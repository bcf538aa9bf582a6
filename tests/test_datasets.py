import hashlib

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from rbfbook.datasets import delay_embedding, mackey_glass, mackey_glass_task, make_planted_inputs


def solve_delay_equation(tau, n_intervals):
    """Solve the Mackey-Glass equation by the method of steps, and sample it at integer times."""

    def compute_derivative(t, x, history):
        delayed = history(t - tau)[0] if history else 0.0
        return 0.2 * delayed / (1 + delayed**10) - 0.1 * x

    history = None
    x = 1.2
    series = []
    for start in tau * np.arange(n_intervals):
        solution = solve_ivp(
            compute_derivative,
            (start, start + tau),
            [x],
            args=(history,),
            rtol=1e-11,
            atol=1e-12,
            dense_output=True,
        )
        history = solution.sol
        x = solution.y[0, -1]
        series.extend(history(np.arange(np.ceil(start), start + tau))[0])
    return series


@pytest.mark.parametrize("tau", [17, 30, 4.5])
def test_mackey_glass_matches_method_of_steps(tau):
    expected = solve_delay_equation(tau, n_intervals=10)
    assert mackey_glass(len(expected), tau=tau) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("tau", [0, -3, 17.25, np.nan, "30"])
def test_mackey_glass_rejects_invalid_tau(tau):
    with pytest.raises(ValueError, match="tau must be"):
        mackey_glass(10, tau=tau)


def test_mackey_glass_is_bitwise_reproducible():
    digest = hashlib.sha256(mackey_glass(5000).astype("<f8").tobytes()).hexdigest()
    assert digest[:16] == "77783514608f639b"


def test_delay_embedding_applies_default_lags_and_horizon():
    X, y = delay_embedding(np.arange(200.0))
    assert (y - X.max(axis=1) == 85).all()
    assert (X[:, :1] - X == [0, 6, 12, 18]).all()


@pytest.mark.parametrize(
    ("series", "lags", "message"),
    [
        (np.arange(50), 12, r"lags must be a sequence.*lags=range\(12\)"),
        (np.ones((50, 2)), (0, 1), r"series must have one dimension, got shape \(50, 2\)"),
        ([1, 2, np.nan, 4, 5], (0, 1), "series has a gap at index 2.*Interpolate"),
    ],
)
def test_delay_embedding_error_names_argument_and_remedy(series, lags, message):
    with pytest.raises(ValueError, match=message):
        delay_embedding(series, lags, horizon=1)


def test_mackey_glass_task_puts_test_features_after_training_targets():
    times = {value: t for t, value in enumerate(mackey_glass(4600))}
    _, X_test, y, _ = mackey_glass_task(0)
    assert max(times[value] for value in y) < min(times[value] for value in X_test.flat)


@pytest.fixture
def planted_problem():
    """The feature selection problem with 10% noise and shuffled features."""
    return make_planted_inputs(noise=0.1, shuffle=True, random_state=3)


def test_planted_target_is_function_of_true_features_plus_requested_noise(planted_problem):
    y_clean = planted_problem.network.predict(planted_problem.X * planted_problem.support)
    assert np.std(planted_problem.y - y_clean) / y_clean.std() == pytest.approx(0.1, rel=0.1)


def test_planted_true_features_lie_on_grid(planted_problem):
    true_features = planted_problem.X.T[planted_problem.support]
    assert [len(set(values)) for values in true_features] == [20, 20]
