"""Whitehead's Figure 1 and its ablations. Each method has its own tuned hyperparameters."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ..baselines import KMeansRBFRegressor, OLSRBFRegressor
from ..core.types import Array, FilePath
from ..datasets import mackey_glass_task
from ..least_squares import activations, nrmse
from ..network import RBFNetwork
from ..niche.credit import Niches, compute_niches
from ..niche.evolution import NicheGARegressor
from ..niche.population import REPLACEMENT_FRACTION
from ..niche.selection import compute_fitness, select_replaced_units
from ..studies.runner import run_study
from . import load_results, tuning
from .tuning import SIZES, Parameters

SEEDS = range(20)
ABLATION_SIZES = (50, 100)
EXTREME_SIZES = (SIZES[0], SIZES[-1])
AVERAGED_GENERATION_COUNT = 100  # the population's statistics are means over the last generations
READINGS = {"literal": "paper's GA", "ours": "redundancy GA"}  # the method for each reading
# These select their width from the training samples, or have no hyperparameter to tune.
UNTUNED_BASELINES: dict[str, Callable[[], Any]] = {
    "OLS, tuned": OLSRBFRegressor,
    "k-means, tuned": KMeansRBFRegressor,
    "OLS, no overlap": lambda: OLSRBFRegressor(width="nearest", ridge=0),
    "k-means, no overlap": lambda: KMeansRBFRegressor(width="nearest", ridge=0),
}


def _freeze_survivor_selection(model: NicheGARegressor) -> Parameters:
    """Return a ``replacement`` that keeps using the model's fitness when ``selection`` changes."""
    selection = model.selection
    replacement = model.replacement
    assert selection is not None and replacement is not None

    def select_units(niches: Niches, count: int, rng: np.random.Generator) -> Array:
        """Select the units to replace, by the model's original fitness."""
        fitness = compute_fitness(niches, selection)
        return select_replaced_units(niches, fitness, count, replacement, rng)

    return {"replacement": select_units}


def _make_roulette_parameters(model: NicheGARegressor) -> Parameters:
    """Return the parameters that replace stochastic universal sampling by a roulette wheel."""
    selection = model.selection
    assert selection is not None
    rng = np.random.default_rng([model.random_state, 1])

    # Given these counts as the fitness, stochastic universal sampling reproduces them exactly.
    def draw_child_counts(niches: Niches) -> Array:
        """Draw each unit's number of children by roulette-wheel selection."""
        fitness = compute_fitness(niches, selection)
        return rng.multinomial(round(REPLACEMENT_FRACTION * len(fitness)), fitness / fitness.sum())

    return _freeze_survivor_selection(model) | {"selection": draw_child_counts}


def _make_unshared_parameters(model: NicheGARegressor) -> Parameters:
    """Return the parameters that substitute unshared credit wherever the model uses credit."""
    # These two rules are equivalent for a credit that is never negative.
    if model.replacement in ("least_fit", "idle"):
        return {"selection": "unshared", "replacement": "least_fit"}
    return {"selection": "unshared"}


# For each ablation, a function that returns the parameters to change in a model
ABLATIONS: dict[str, Callable[[Any], Parameters]] = {
    "none": lambda model: {},
    "random parents": lambda model: _freeze_survivor_selection(model) | {"selection": "uniform"},
    "random losers": lambda model: {"replacement": "random"},
    "drift": lambda model: {"selection": "uniform", "replacement": "random"},
    "unshared credit": _make_unshared_parameters,
    "no clip": lambda model: {"clip": None},
    "roulette": _make_roulette_parameters,
    "least fit go": lambda model: {"replacement": "least_fit"},
    "idle go": lambda model: {"replacement": "idle"},
    "inverse multiquadric": lambda model: {"basis": "inverse_multiquadric"},
    "thin plate": lambda model: {"basis": "thin_plate"},
}
# Those that test the paper's claims, and those that test our own defaults
CLAIM_ABLATIONS = ("random parents", "random losers", "drift", "unshared credit", "no clip")
DESIGN_ABLATIONS = ("least fit go", "idle go", "inverse multiquadric", "thin plate")

_get_cached_task = cache(mackey_glass_task)


@cache
def _get_best_candidate(method: str, n_units: int) -> int:
    """Return the number of the best candidate in the stored tuning study, at the nearest size."""
    nearest_size = min(SIZES, key=lambda size: abs(size - n_units))
    return tuning.select_best_candidate(load_results("tuning"), method, nearest_size)


def make_estimator(method: str, n_units: int) -> Any:
    """Create the estimator of one method, with the hyperparameters that it has in the study.

    Parameters
    ----------
    method : str
        A key of ``UNTUNED_BASELINES``, ``tuning.SEARCH_SPACES`` or ``tuning.OVERLAP_BASELINES``.
    n_units : int

    Returns
    -------
    estimator
    """
    if method in UNTUNED_BASELINES:
        model = UNTUNED_BASELINES[method]()
    else:
        model = tuning.make_candidate(method, _get_best_candidate(method, n_units))
    return model.set_params(n_units=n_units)


def run_trial(method: str, n_units: int, seed: int, control: str = "none") -> dict[str, float]:
    """Fit one method on Whitehead's task, and score it.

    Parameters
    ----------
    method, n_units
        As for :func:`make_estimator`.
    seed : int
        For both the training times and the method.
    control : str
        A key of ``ABLATIONS``.

    Returns
    -------
    dict
        The "train" and "test" NRMSE. For a niche GA, also the mean "niches" and "negative_credit"
        of its last generations, and "mismatch": the total variation distance between the two
        results of :func:`compute_niche_fractions`.
    """
    X, X_test, y, y_test = _get_cached_task(seed)
    model = make_estimator(method, n_units).set_params(random_state=seed)
    model.set_params(**ABLATIONS[control](model)).fit(X, y)
    scores = {"train": nrmse(y, model.predict(X)), "test": nrmse(y_test, model.predict(X_test))}
    if isinstance(model, NicheGARegressor):
        last_generations = model.history_.tail(AVERAGED_GENERATION_COUNT)
        scores |= last_generations[["niches", "negative_credit"]].mean().to_dict()
        unit_fractions, credit_fractions = compute_niche_fractions(model.network_, X, y)
        scores["mismatch"] = np.abs(unit_fractions - credit_fractions).sum() / 2
    return {name: float(f"{value:.4g}") for name, value in scores.items()}


def compute_niche_fractions(network: RBFNetwork, X: Array, y: Array) -> tuple[Array, Array]:
    """Compute each niche's fraction of the units, and its fraction of the credit.

    A unit counts in a niche by the fraction of its squared norm that lies along that niche.

    Parameters
    ----------
    network : RBFNetwork
    X : array of shape (n_samples, n_features)
    y : array of shape (n_samples,)

    Returns
    -------
    unit_fractions, credit_fractions : arrays of shape (n_niches,)
        Each sums to 1.
    """
    A = activations(X, network.centres, network.radii, network.basis)
    niches = compute_niches(A - A.mean(axis=0), y - y.mean(), clip=None)
    squared_coordinates = (niches.V * niches.sigma) ** 2  # φ_i = Σ_j σ_j v_ij u_j
    squared_norms = squared_coordinates.sum(axis=1, keepdims=True)
    occupancy = (squared_coordinates / np.where(squared_norms > 0, squared_norms, 1)).sum(axis=0)
    return occupancy / occupancy.sum(), niches.f**2 / (niches.f @ niches.f)


def run_experiment(path: FilePath) -> None:
    """Run every method and every ablation at its sizes, for every seed.

    Parameters
    ----------
    path : path
        The study's CSV file, which is resumed if it exists.
    """
    main_gas = list(READINGS.values())
    other_gas = [method for method in tuning.SEARCH_SPACES if method not in main_gas]
    for methods, ablations, sizes in [
        ([*main_gas, *tuning.OVERLAP_BASELINES, *UNTUNED_BASELINES], ["none"], SIZES),
        (other_gas, ["none"], ABLATION_SIZES),
        (main_gas, CLAIM_ABLATIONS, ABLATION_SIZES),
        (main_gas, ["roulette"], EXTREME_SIZES),
        ([READINGS["ours"]], DESIGN_ABLATIONS, ABLATION_SIZES[-1:]),
    ]:
        run_study(run_trial, path, seed=SEEDS, method=methods, control=ablations, n_units=sizes)
