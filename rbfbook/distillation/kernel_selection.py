"""Choose the kernel of the Gaussian process: its length scales, its features and its warping."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.stats import rankdata
from sklearn.preprocessing import normalize

from ..core.dataset import Dataset
from ..core.objective import MIN_VARIANCE
from ..core.types import Array
from .gaussian_process import GaussianProcess, Kernel, clip_features, compute_posterior
from .marginal_likelihood import compute_information, maximize_likelihood

PILOT_SAMPLE_COUNT = 250  # enough to tell the modes of the likelihood apart
MAX_STEPS = 8  # of each search; the winning start gets twice as many
INITIAL_NOISE = 0.05
SHORT_LENGTH_SCALE = 0.1  # in standard deviations
SCREENING_DEGREE = 4  # enough for a function of one feature with a few bends
UNIFORM_FRACTION = 0.2  # of the initial precision: a feature that screening misses can recover
WARP_KNOT_COUNT = 11  # the deciles


def select_kernel(dataset: Dataset) -> tuple[GaussianProcess, float]:
    """Return the process with the lowest penalised cost that the search finds, and that cost.

    The likelihood has a mode at each scale of the data, so several starts compete.
    """
    smooth_start = _make_kernel(screen_features(dataset))
    smooth = _search_on_pilot(smooth_start, dataset)
    starts = [replace(smooth_start, warp=fit_quantile_warp(dataset.X))]
    starts += [_make_short_start(smooth, k) for k in (1, 2) if k <= dataset.X.shape[1]]
    candidates = [smooth, *(_search_on_pilot(start, dataset) for start in starts)]
    best = min(candidates, key=compute_penalized_cost).kernel

    # The features that the pilot samples found no use for get another chance.
    logs, strengths = np.split(best.parameters, [-2])
    floor = min(logs.max(), 0) + np.log(INITIAL_NOISE**2 / len(logs))
    best = replace(best, parameters=np.append(logs.clip(floor), strengths))
    process = eliminate_features(maximize_likelihood(best, dataset, 2 * MAX_STEPS))
    return process, compute_penalized_cost(process)


def fit_pilot_process(dataset: Dataset) -> GaussianProcess:
    """Fit a quick Gaussian process to the leading samples, without selecting features."""
    pilot = dataset.take_first(PILOT_SAMPLE_COUNT)
    smooth = _search_on_pilot(_make_kernel(screen_features(pilot)), pilot)
    short = _search_on_pilot(_make_short_start(smooth, 1), pilot)
    return min(smooth, short, key=lambda process: process.cost)


def eliminate_features(process: GaussianProcess) -> GaussianProcess:
    """Drop the weaker half of the features for as long as that lowers the penalised cost.

    This is recursive feature elimination (Guyon et al., 2002). Irrelevant features fit the noise
    together, so that removing them one at a time would stall.
    """
    while len(process.kernel.features) > 1:
        information = compute_information(process).diagonal()[:-2]
        kernel = process.kernel.take_features(
            rankdata(information, "ordinal") > len(information) / 2
        )
        # The noise that those features fitted must return to the noise term.
        residuals, _ = process.compute_leave_one_out()
        kernel.parameters[-1] = np.log(np.mean(residuals**2) / process.amplitude + MIN_VARIANCE)
        smaller = maximize_likelihood(kernel, process.dataset, MAX_STEPS)
        if compute_penalized_cost(smaller) >= compute_penalized_cost(process):
            break
        process = smaller
    # The few that halving leaves over go one at a time, with the other length scales fixed.
    for feature in process.kernel.features[np.argsort(process.kernel.parameters[:-2])[:-1]]:
        kernel = process.kernel.take_features(process.kernel.features != feature)
        smaller = compute_posterior(kernel, process.dataset)
        if compute_penalized_cost(smaller) >= compute_penalized_cost(process):
            break
        process = smaller
    return process


def compute_penalized_cost(process: GaussianProcess) -> float:
    """Add log (e d / k)^k nats for naming k of d features, and one nat for a warping."""
    k, d = len(process.kernel.features), process.dataset.X.shape[1]
    is_warped = process.kernel.warp is not clip_features
    return process.cost + k * (1 + np.log(d / k)) + is_warped


def screen_features(dataset: Dataset) -> Array:
    """Return a relevance per feature, with sum 1, by independence screening (Fan and Lv, 2008).

    The score is the squared correlation of polynomials in a feature's rank with the target, and
    with the target's magnitude, which reveals the factors of a product.
    """
    n_samples = len(dataset)
    ranks = 2 * rankdata(dataset.X, axis=0) / (n_samples + 1) - 1
    polynomials = legvander(ranks, SCREENING_DEGREE)[..., 1:].reshape(n_samples, -1)
    targets = np.column_stack([dataset.y, np.abs(dataset.y - np.median(dataset.y))])
    A, B = (normalize(M - M.mean(axis=0), axis=0) for M in (polynomials, targets))
    excess = (A.T @ B) ** 2 - 1 / n_samples  # beyond the mean for an irrelevant feature
    scores = excess.reshape(dataset.X.shape[1], -1).sum(axis=1).clip(MIN_VARIANCE)
    return (1 - UNIFORM_FRACTION) * scores / scores.sum() + UNIFORM_FRACTION / len(scores)


def fit_quantile_warp(X: Array) -> partial[Array]:
    """Return the input warping (Snoek et al., 2014) that spreads each feature's values evenly."""
    tables = []
    for column in np.sort(X, axis=0).T:
        knots = np.unique(column[np.linspace(0, len(X) - 1, WARP_KNOT_COUNT, dtype=int)])
        mean_ranks = (column.searchsorted(knots) + column.searchsorted(knots, "right")) / 2
        table = np.array([knots, 12**0.5 * (mean_ranks / len(X) - 0.5)])  # with variance 1
        # Beyond the data, the warping goes on at its mean slope for one more range.
        first, last = table[:, 0], table[:, -1]
        tables.append(np.column_stack([2 * first - last, table, 2 * last - first]))
    return partial(_interpolate_columns, tables)


def _interpolate_columns(tables: list[Array], X: Array) -> Array:
    """Map each column of ``X`` through the piecewise linear function of its table."""
    return np.column_stack([np.interp(x, *table) for x, table in zip(X.T, tables, strict=True)])


def _search_on_pilot(start: Kernel, dataset: Dataset) -> GaussianProcess:
    """Tune a kernel on the leading samples, and return its posterior on all of them."""
    process = maximize_likelihood(start, dataset.take_first(PILOT_SAMPLE_COUNT), MAX_STEPS)
    is_complete = len(process.dataset) == len(dataset)
    return process if is_complete else compute_posterior(process.kernel, dataset)


def _make_short_start(smooth: GaussianProcess, n_short: int) -> Kernel:
    """Return a start for the fine detail that ``smooth`` took for noise, in ``n_short`` features.

    Along such a feature, the residuals of adjacent samples are alike (the Durbin-Watson statistic).
    """
    residuals, _ = smooth.compute_leave_one_out()
    changes = np.diff(residuals[np.argsort(smooth.dataset.X, axis=0, kind="stable")], axis=0)
    short_features = np.square(changes).sum(axis=0).argsort()[:n_short]
    precisions = np.full(changes.shape[1], UNIFORM_FRACTION / changes.shape[1])
    precisions[short_features] = (n_short * SHORT_LENGTH_SCALE) ** -2
    # Until the search has found the detail, much of the target is trend and noise.
    linear, noise = 0.2, 0.4
    return Kernel(np.arange(len(precisions)), np.log([*precisions, linear, noise]))


def _make_kernel(precisions: Array) -> Kernel:
    """Return a kernel with these values of 1/r², and a linear term of half the amplitude."""
    linear = 1 / (2 * precisions.sum())
    return Kernel(np.arange(len(precisions)), np.log([*precisions, linear, INITIAL_NOISE]))
