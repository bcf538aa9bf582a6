"""The problems on which pEFSFA is tested: the paper's own, and harder ones."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from ..core.types import Array
from ..datasets import (
    BURN_IN_TIME,
    FIRST_TEST_TIME,
    HORIZON,
    TEST_SAMPLE_COUNT,
    delay_embedding,
    mackey_glass,
    make_planted_inputs,
)

SAMPLE_COUNT = 400  # as in the paper
SMALL_SAMPLE_COUNT = 100  # so few that a network of 20 units can overfit
FEATURE_COUNT = 20
LAGS = range(0, 40, 2)
FIRST_TUNING_SEED = 1000  # seeds from here up select our defaults, and those below evaluate them
TUNING_OFFSET = 5000  # the tuning seeds get a later segment of the series


class Task(NamedTuple):
    """A regression problem for feature selection.

    Attributes
    ----------
    X, y : arrays
        The training samples.
    X_test, y_test : arrays
        The test samples, whose target has no noise.
    support : array of bool, or None
        A mask of the true features, if the problem has any.
    """

    X: Array
    y: Array
    X_test: Array
    y_test: Array
    support: Array | None


def make_planted_task(seed: int, noise: float = 0.0) -> Task:
    """Generate the problem of the paper's section 3, with its features shuffled.

    Parameters
    ----------
    seed : int
    noise : float
        The standard deviation of the noise, as a fraction of the target's.

    Returns
    -------
    Task
    """
    problem = make_planted_inputs(noise, shuffle=True, random_state=seed)
    return Task(problem.X, problem.y, problem.X_test, problem.y_test, problem.support)


def make_friedman_task(seed: int, n_samples: int = SAMPLE_COUNT) -> Task:
    """Generate Friedman's first function of 5 features among 20, with about 20% noise.

    Parameters
    ----------
    seed : int
    n_samples : int
        The number of training samples.

    Returns
    -------
    Task
    """
    rng = np.random.default_rng(seed)
    X = rng.random((n_samples + TEST_SAMPLE_COUNT, FEATURE_COUNT))
    true_features = rng.choice(FEATURE_COUNT, 5, replace=False)
    a, b, c, d, e = X[:, true_features].T
    y = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
    return _split_samples(X, y, true_features, rng.standard_normal(n_samples))


def make_interacting_task(seed: int) -> Task:
    """Generate a sum of two products of two features each, among 20, with 20% noise.

    No feature is correlated with the target on its own.

    Parameters
    ----------
    seed : int

    Returns
    -------
    Task
    """
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (SAMPLE_COUNT + TEST_SAMPLE_COUNT, FEATURE_COUNT))
    true_features = rng.choice(FEATURE_COUNT, 4, replace=False)
    a, b, c, d = X[:, true_features].T
    y = a * b + 0.5 * c * d
    return _split_samples(X, y, true_features, 0.2 * y.std() * rng.standard_normal(SAMPLE_COUNT))


def make_lags_task(seed: int) -> Task:
    """Generate Whitehead's Mackey-Glass forecast, with 20 lags as the features.

    Parameters
    ----------
    seed : int
        For the training times. From ``FIRST_TUNING_SEED`` up, all the times are later.

    Returns
    -------
    Task
        Its ``support`` is None, since no subset of the lags is the true one.
    """
    offset = TUNING_OFFSET if seed >= FIRST_TUNING_SEED else 0
    X, y = _embed_series(offset)
    allowed_times = np.arange(BURN_IN_TIME, FIRST_TEST_TIME - max(LAGS) - HORIZON)
    train_times = np.random.default_rng(seed).choice(allowed_times, SAMPLE_COUNT, replace=False)
    train = train_times - max(LAGS)
    return Task(X[train], y[train], X[-TEST_SAMPLE_COUNT:], y[-TEST_SAMPLE_COUNT:], None)


@cache
def _embed_series(offset: int) -> tuple[Array, Array]:
    """Return the delay embedding of the Mackey-Glass series from time ``offset`` on."""
    series = mackey_glass(offset + FIRST_TEST_TIME + TEST_SAMPLE_COUNT + HORIZON)
    return delay_embedding(series[offset:], LAGS)


def _split_samples(X: Array, y: Array, true_features: Array, noise: Array) -> Task:
    """Add ``noise`` to the first samples for training, and keep the rest for testing."""
    n_train = len(noise)
    support = np.isin(range(X.shape[1]), true_features)
    return Task(X[:n_train], y[:n_train] + noise, X[n_train:], y[n_train:], support)


PROBLEMS: dict[str, Callable[[int], Task]] = {
    "planted": make_planted_task,
    "Friedman": make_friedman_task,
    "interacting": make_interacting_task,
    "lags": make_lags_task,
    "noisy planted": partial(make_planted_task, noise=0.1),
    "short Friedman": partial(make_friedman_task, n_samples=SMALL_SAMPLE_COUNT),
}
