"""The claims of Whitehead (1996), with the metric and the baseline that test each."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import combinations

import numpy as np
import pandas as pd

from ..core.subset_selection import select_by_ols
from ..core.types import Array
from ..datasets import mackey_glass_task
from ..least_squares import activations, fit_weights, nrmse
from ..niche.credit import niche_credit
from . import load_results
from .verdicts import (
    Claim,
    Finding,
    aggregate_by_seed,
    check_all_cases,
    mark_untestable,
    run_paired_test,
)
from .whitehead import ABLATION_SIZES, EXTREME_SIZES, READINGS, SEEDS, SIZES

SMALL_SIZES = SIZES[:2]
LARGE_SIZES = SIZES[-2:]
# A subset selection problem that is small enough for exhaustive search
CANDIDATE_COUNT = 12
SUBSET_SIZE = 3
CANDIDATE_RADIUS = 0.3
ROUNDING_TOLERANCE = 1e-9

_load_cached_results = cache(load_results)


def get_seed_means(
    method: str, ablation: str = "none", sizes: Sequence[int] = ABLATION_SIZES, metric: str = "test"
) -> pd.Series:
    """Return each seed's geometric mean of a stored metric over the network sizes.

    Parameters
    ----------
    method : str
        A method of the study, or a key of ``READINGS``.
    ablation : str
        A key of :data:`.whitehead.ABLATIONS`.
    sizes : sequence of int
        The numbers of units.
    metric : str
        A column of the study.

    Returns
    -------
    Series
        Indexed by seed.
    """
    study = _load_cached_results("whitehead")
    is_selected = (study["method"] == READINGS.get(method, method)) & (study["control"] == ablation)
    return aggregate_by_seed(study[is_selected & study["n_units"].isin(sizes)], metric)


def compare_with_baseline(baseline: str, reading: str, sizes: Sequence[int] = SIZES) -> Finding:
    """Test whether the GA has a lower test error than another method, in the stored study.

    Parameters
    ----------
    baseline : str
        A method of the study.
    reading : {"literal", "ours"}
    sizes : sequence of int
        The numbers of units, over which the error is averaged.

    Returns
    -------
    Finding
    """
    return run_paired_test(
        get_seed_means(reading, sizes=sizes), get_seed_means(baseline, sizes=sizes)
    )


def evaluate_size_trend(baseline: str, reading: str) -> Finding:
    """Test whether the ratio of the GA's error to a baseline's is lower for larger networks.

    Parameters
    ----------
    baseline, reading
        As for :func:`compare_with_baseline`.

    Returns
    -------
    Finding
    """
    large_ratios, small_ratios = (
        get_seed_means(reading, sizes=sizes) / get_seed_means(baseline, sizes=sizes)
        for sizes in (LARGE_SIZES, SMALL_SIZES)
    )
    return run_paired_test(large_ratios, small_ratios)


def _compare_variants(variant: str, baseline: str, reading: str, metric: str = "test") -> Finding:
    """Test whether the ablation ``variant`` has a lower metric than the ablation ``baseline``."""
    return run_paired_test(
        get_seed_means(reading, variant, metric=metric),
        get_seed_means(reading, baseline, metric=metric),
    )


def _evaluate_sampling_error_trend(reading: str) -> Finding:
    """Test whether a roulette wheel raises the error less in the largest population."""
    small_ratios, large_ratios = (
        get_seed_means(reading, "roulette", [size]) / get_seed_means(reading, sizes=[size])
        for size in EXTREME_SIZES
    )
    return run_paired_test(large_ratios, small_ratios)


def _sample_candidate_activations(seed: int) -> tuple[Array, Array]:
    """Return the activations of a few random units on Whitehead's task, and the target."""
    X, _, y, _ = mackey_glass_task(seed)
    centres = np.random.default_rng(seed).choice(X, CANDIDATE_COUNT, replace=False)
    return activations(X, centres, CANDIDATE_RADIUS), y


def _is_credit_exact(seed: int) -> bool:
    """Return whether the credits sum to the fit's squared norm, and ignore the units' order."""
    A, y = _sample_candidate_activations(seed)
    prediction = A @ np.linalg.lstsq(A, y)[0]
    squared_norm = prediction @ prediction
    credit = niche_credit(A, y)
    reversed_credit = niche_credit(A[:, ::-1], y)[::-1]
    has_exact_sum = np.isclose(credit.sum(), squared_norm, rtol=ROUNDING_TOLERANCE)
    ignores_order = np.allclose(credit, reversed_credit, atol=ROUNDING_TOLERANCE * squared_norm)
    return bool(has_exact_sum and ignores_order)


def _is_ols_optimal(seed: int) -> bool:
    """Return whether OLS selects as good a subset as exhaustive search does."""
    A, y = _sample_candidate_activations(seed)

    def compute_error(indices: Sequence[int]) -> float:
        """Return the training NRMSE of a subset of the candidates."""
        weights, bias = fit_weights(A[:, indices], y)
        return nrmse(y, A[:, indices] @ weights + bias)

    min_error = min(map(compute_error, combinations(range(CANDIDATE_COUNT), SUBSET_SIZE)))
    ols_error = compute_error(select_by_ols(A.T, y, SUBSET_SIZE).tolist())
    return ols_error <= min_error + ROUNDING_TOLERANCE


@cache
def _check_all_seeds(predicate: Callable[[int], bool]) -> Finding:
    """Give the verdict on a claim that ``predicate`` is true for every seed."""
    return check_all_cases(pd.Series([predicate(seed) for seed in SEEDS]))


FIGURE_1_LINK = "04-niche-ga.ipynb#figure-1"
CREDIT_LINK = "05-controls.ipynb#does-the-credit-matter"
NICHES_LINK = "05-controls.ipynb#where-the-units-go"
WHOLE_NETWORK_LINK = "05-controls.ipynb#a-ga-of-whole-networks"
CLAIMS = [
    Claim(
        "beats k-means",
        "The GA forecasts better than a network whose units are placed by k-means clustering.",
        "The GA's error over that of k-means, across the paper's six sizes.",
        FIGURE_1_LINK,
        partial(compare_with_baseline, "k-means, period"),
    ),
    Claim(
        "beats OLS",
        "The GA forecasts better than OLS, which picks units one at a time.",
        "The GA's error over that of OLS, across the six sizes.",
        FIGURE_1_LINK,
        partial(compare_with_baseline, "OLS, period"),
    ),
    Claim(
        "lead on k-means grows",
        "The GA gains on k-means as the networks grow.",
        "The ratio of their errors with 125 and 150 units, over that with 25 and 50.",
        FIGURE_1_LINK,
        partial(evaluate_size_trend, "k-means, period"),
    ),
    Claim(
        "lead on OLS grows",
        "The GA gains on OLS as the networks grow.",
        "The ratio of their errors with 125 and 150 units, over that with 25 and 50. A deficit "
        "that narrows counts as a gain.",
        FIGURE_1_LINK,
        partial(evaluate_size_trend, "OLS, period"),
    ),
    Claim(
        "sampling error fades",
        "Luck in the drawing of parents does less harm in a larger population.",
        "The factor by which independent random draws raise the error with 150 units, over that "
        "factor with 25.",
        "05-controls.ipynb#luck-in-the-draw",
        _evaluate_sampling_error_trend,
    ),
    Claim(
        "beats drift",
        "Evolution among the units makes a better network than aimless change does.",
        "The error over that of drift, in which parents and losers are both drawn at random.",
        CREDIT_LINK,
        partial(_compare_variants, "none", "drift"),
    ),
    Claim(
        "credit picks parents",
        "It helps to choose parents by their credit, when random units are replaced.",
        "The error over that with random parents. Nothing else then steers the GA.",
        CREDIT_LINK,
        partial(_compare_variants, "random losers", "drift"),
    ),
    Claim(
        "… with chosen losers",
        "It still helps when the units to be replaced are well chosen.",
        "The error over that with random parents, and the same rule for who goes.",
        CREDIT_LINK,
        partial(_compare_variants, "none", "random parents"),
    ),
    Claim(
        "sharing lowers error",
        "The paper's shared credit gives a better network than crediting each unit on its own.",
        "The error over that with unshared credit. Neither side is clipped.",
        CREDIT_LINK,
        # Unshared credit has no singular values to clip, so the shared credit is unclipped too.
        partial(_compare_variants, "no clip", "unshared credit"),
    ),
    Claim(
        "sharing keeps niches",
        "Sharing keeps the units from converging on one another.",
        "The number of niches that the units span with unshared credit, over that with shared. "
        "Neither side is clipped.",
        NICHES_LINK,
        partial(_compare_variants, "unshared credit", "no clip", metric="niches"),
    ),
    Claim(
        "units follow credit",
        "The units spread over the niches in accordance with the credit in each.",
        "The share of the units that would have to move for each niche's share of the units to "
        "match its share of the credit, over the same under drift.",
        NICHES_LINK,
        partial(_compare_variants, "none", "drift", metric="mismatch"),
    ),
    Claim(
        "clipping helps",
        "Clipping, which limits the credit of nearly identical units, gives better forecasts.",
        "The error over that without the clip.",
        "05-controls.ipynb#the-clip",
        partial(_compare_variants, "none", "no clip"),
    ),
    Claim(
        "cheaper than whole networks",
        "Evolving the units of one network is cheaper than evolving whole networks.",
        "The error over that of a GA of whole networks, after 2,000 least-squares fits each, with "
        "the 100 units for which the paper gives its cost.",
        WHOLE_NETWORK_LINK,
        partial(compare_with_baseline, "whole-network GA", sizes=[100]),
    ),
    Claim(
        "… with 50 units",
        "It is cheaper for a smaller network too.",
        "The same ratio with 50 units, for which neither GA was tuned.",
        WHOLE_NETWORK_LINK,
        partial(compare_with_baseline, "whole-network GA", sizes=[50]),
    ),
    Claim(
        "credits sum",
        "The units' credits add up to the whole fit, in whatever order the units come.",
        "Their sum beside a least-squares fit, for sets of 12 random units.",
        "02-credit.ipynb",
        lambda reading: _check_all_seeds(_is_credit_exact),
    ),
    Claim(
        "OLS is best",
        "OLS picks the best subset of its candidates.",
        "Its 3 units of 12 beside the best of all 220 subsets.",
        "03-mackey-glass.ipynb#does-ols-pick-the-best-subset",
        lambda reading: _check_all_seeds(_is_ols_optimal),
    ),
    Claim(
        "values",
        "The errors are those drawn in the paper's Figure 1.",
        "Our copy of the paper lacks the picture.",
        FIGURE_1_LINK,
        mark_untestable("no values to compare"),
    ),
]
