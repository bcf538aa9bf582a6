"""The benchmark problems of the two papers."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .core.arrays import check_vector, fill_masked
from .core.parameters import check_integer, check_real
from .core.types import Array
from .network import RBFNetwork

# The Mackey-Glass equation
STEPS_PER_TIME_UNIT = 10  # of Runge-Kutta, which makes the series accurate to six digits
INITIAL_VALUE = 1.2
FEEDBACK_GAIN = 0.2
DECAY_RATE = 0.1

# Whitehead's task
LAGS = (0, 6, 12, 18)
HORIZON = 85
BURN_IN_TIME = 500  # by then the series has reached its attractor
FIRST_TEST_TIME = 4000
TASK_SAMPLE_COUNT = 500  # for training, and as many for testing

# Section 3 of Guillén et al. Each feature is x1, x2 or zero, plus uniform noise of some width.
FEATURE_SOURCES = (None, 0, None, None, 0, None, 1, 1, 0, 1)
NOISE_WIDTHS = (1, 0.5, 1, 0.5, 0, 1, 0, 0.5, 0.15, 0.15)
TRUE_FEATURES = [4, 6]
GRID = np.mgrid[0:1:20j]  # 20 points, including both ends
# The paper's network and test set are unavailable, so these four are our choices.
PLANTED_UNIT_COUNT = 5
PLANTED_RADIUS_RANGE = (0.1, 0.4)  # from two grid steps to nearly half the square
PLANTED_WEIGHT_RANGE = (0.5, 1.5)  # so that every unit matters
TEST_SAMPLE_COUNT = 1000


def mackey_glass(length: int, tau: float = 17) -> Array:
    """Integrate x' = 0.2 x(t-τ) / (1 + x(t-τ)¹⁰) - 0.1 x, with x(0) = 1.2 and zero before.

    The method is fourth-order Runge-Kutta, with cubic Hermite interpolation of the delayed value at
    each half step. The series is chaotic, so only +, -, * and / on Python floats are used: they
    round identically on every machine, unlike ``pow`` and vectorised sums.

    Parameters
    ----------
    length : int
        The number of values.
    tau : float
        The delay τ, a positive multiple of 0.1. Whitehead uses 17; 30 is harder to predict.

    Returns
    -------
    array of shape (length,)
        The values x(0), x(1) and so on.

    Examples
    --------
    >>> mackey_glass(19)[17:].round(6)
    array([0.21922 , 0.244884])
    """
    h = 1 / STEPS_PER_TIME_UNIT
    check_integer("length", length)
    check_real("tau", tau, minimum=h)
    delay_steps = round(tau * STEPS_PER_TIME_UNIT)
    if not np.isclose(delay_steps, tau * STEPS_PER_TIME_UNIT, rtol=1e-12):
        raise ValueError(f"tau must be a multiple of the time step {h}, got {tau!r}.")

    x = INITIAL_VALUE
    series = [x]
    # The feedback at the start, middle and end of each step, so the jump at t = 0 stays sharp.
    delayed_feedback = deque([(0.0, 0.0, 0.0)] * min(delay_steps, length * STEPS_PER_TIME_UNIT))
    for _ in range(length - 1):
        for _ in range(STEPS_PER_TIME_UNIT):
            start, middle, end = delayed_feedback.popleft()
            k1 = start - DECAY_RATE * x
            k2 = middle - DECAY_RATE * (x + h / 2 * k1)
            k3 = middle - DECAY_RATE * (x + h / 2 * k2)
            k4 = end - DECAY_RATE * (x + h * k3)
            x_next = x + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
            # Hermite: x(h/2) = (x(0) + x(h)) / 2 + h (x'(0) - x'(h)) / 8
            x_middle = (x + x_next) / 2 + h / 8 * (k1 - (end - DECAY_RATE * x_next))
            delayed_feedback.append(
                (_compute_feedback(x), _compute_feedback(x_middle), _compute_feedback(x_next))
            )
            x = x_next
        series.append(x)
    return np.array(series)


def _compute_feedback(x: float) -> float:
    """Compute 0.2 x / (1 + x¹⁰) without ``pow``."""
    fifth_power = x * x * x * x * x
    return FEEDBACK_GAIN * x / (1 + fifth_power * fifth_power)


def delay_embedding(
    series: ArrayLike, lags: Sequence[int] = LAGS, horizon: int = HORIZON
) -> tuple[Array, Array]:
    """Convert a time series to a regression problem on its lagged values.

    Parameters
    ----------
    series : array of shape (n_times,)
    lags : sequence of int
        The delay of each feature, in time steps.
    horizon : int
        The number of time steps ahead to predict.

    Returns
    -------
    X : array of shape (n_samples, len(lags))
        The features x(t - lag). Row 0 is t = max(lags).
    y : array of shape (n_samples,)
        The targets x(t + horizon).

    Examples
    --------
    >>> X, y = delay_embedding(np.arange(6), lags=(0, 2), horizon=3)
    >>> X, y
    (array([[2., 0.]]), array([5.]))
    """
    if np.ndim(series) != 1:
        raise ValueError(
            f"series must have one dimension, got shape {np.shape(series)}. Pass one column."
        )
    missing = np.flatnonzero(pd.isna(fill_masked(series)))
    if missing.size:
        raise ValueError(
            f"series has a gap at index {missing[0]}. Removing it would shift the lags. "
            "Interpolate it, or embed each unbroken segment and stack the results."
        )
    values = check_vector(series, "series", np.size(series))
    if np.ndim(lags) != 1:
        raise ValueError(
            f"lags must be a sequence of delays, got {lags!r}. "
            "For the last 12 values, pass lags=range(12)."
        )
    check_integer("horizon", horizon)
    check_integer("len(lags)", len(lags))
    for lag in lags:
        check_integer("Each entry of lags", lag, minimum=0)
    times = np.arange(max(lags), len(values) - horizon)
    if not times.size:
        raise ValueError(
            f"series must have more than max(lags) + horizon = {max(lags) + horizon} values, "
            f"got {len(values)}."
        )
    return values[times[:, None] - np.array(lags)], values[times + horizon]


def mackey_glass_task(
    random_state: int | None = 0, offset: int = 0
) -> tuple[Array, Array, Array, Array]:
    """Generate Whitehead's task: predict the Mackey-Glass series 85 steps ahead.

    The test times are 4000 to 4499. The 500 training times are drawn from 500 on, and end early
    enough for every training target to precede every test feature.

    Parameters
    ----------
    random_state : int, optional
        The seed for the training times.
    offset : int
        Shifts all the times to a later segment of the series, for tuning hyperparameters.

    Returns
    -------
    X_train, X_test : arrays of shape (500, 4)
    y_train, y_test : arrays of shape (500,)

    Examples
    --------
    >>> [part.shape for part in mackey_glass_task()]
    [(500, 4), (500, 4), (500,), (500,)]
    """
    check_integer("offset", offset, minimum=0)
    X, y = delay_embedding(mackey_glass(offset + FIRST_TEST_TIME + TASK_SAMPLE_COUNT + HORIZON))
    rng = np.random.default_rng(random_state)
    allowed_times = np.arange(BURN_IN_TIME, FIRST_TEST_TIME - max(LAGS) - HORIZON)
    train_times = np.sort(rng.choice(allowed_times, TASK_SAMPLE_COUNT, replace=False))
    test_times = FIRST_TEST_TIME + np.arange(TASK_SAMPLE_COUNT)
    train = train_times + offset - max(LAGS)
    test = test_times + offset - max(LAGS)
    return X[train], X[test], y[train], y[test]


class PlantedProblem(NamedTuple):
    """A synthetic regression problem with its ground truth.

    Attributes
    ----------
    X, y : arrays
        The training samples.
    X_test, y_test : arrays
        The test samples, whose target has no noise.
    support : array of bool
        A mask of the true features.
    network : RBFNetwork
        The function that generated the target.
    """

    X: Array
    y: Array
    X_test: Array
    y_test: Array
    support: Array
    network: RBFNetwork


def make_planted_inputs(
    noise: float = 0.0, shuffle: bool = False, random_state: int | None = None
) -> PlantedProblem:
    """Generate the feature selection problem of Guillén et al., section 3.

    The target is a random network of 5 units on a 20 × 20 grid. The other 8 features are noise, or
    noisy copies of the true two. The 1,000 test samples are uniform on the unit square.

    Parameters
    ----------
    noise : float
        The standard deviation of the noise on ``y``, as a fraction of the target's.
    shuffle : bool
        Permute the columns. Otherwise the true features are columns 4 and 6.
    random_state : int, optional

    Returns
    -------
    PlantedProblem

    Examples
    --------
    >>> problem = make_planted_inputs(random_state=0)
    >>> problem.X.shape, np.flatnonzero(problem.support)
    ((400, 10), array([4, 6]))
    """
    check_real("noise", noise)
    rng = np.random.default_rng(random_state)
    n_units, n_features = PLANTED_UNIT_COUNT, len(FEATURE_SOURCES)
    centres = np.zeros((n_units, n_features))
    centres[:, TRUE_FEATURES] = rng.random((n_units, 2))
    radii = np.full((n_units, n_features), np.inf)
    radii[:, TRUE_FEATURES] = rng.uniform(*PLANTED_RADIUS_RANGE, (n_units, 1))
    signs = rng.choice([-1, 1], n_units)
    weights = signs * rng.uniform(*PLANTED_WEIGHT_RANGE, n_units)

    grid = np.reshape(np.meshgrid(GRID, GRID, indexing="ij"), (2, -1))
    X = _make_features(grid, rng)
    X_test = _make_features(rng.random((2, TEST_SAMPLE_COUNT)), rng)
    relative_noise = noise * rng.standard_normal(len(X))

    order = rng.permutation(n_features) if shuffle else np.arange(n_features)
    X = X[:, order]
    X_test = X_test[:, order]
    network = RBFNetwork(centres[:, order], radii[:, order], weights)
    y_clean = network.predict(X)
    y = y_clean + y_clean.std() * relative_noise
    return PlantedProblem(X, y, X_test, network.predict(X_test), network.support, network)


def _make_features(points: Array, rng: np.random.Generator) -> Array:
    """Build the ten features from the two true coordinates, of shape (2, n_samples)."""
    zeros = np.zeros(points.shape[1])
    signals = np.column_stack([zeros if j is None else points[j] for j in FEATURE_SOURCES])
    return signals + rng.random(signals.shape) * np.array(NOISE_WIDTHS)
