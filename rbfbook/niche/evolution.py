"""Whitehead's genetic algorithm as a scikit-learn estimator."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, Self

import numpy as np
import pandas as pd
from tqdm import tqdm

from ..base.estimator import BaseRBFRegressor
from ..base.limits import MIN_SAMPLES_PER_UNIT, SizeLimits, clip_unit_count
from ..core.basis import BASES
from ..core.parameters import check_boolean, check_choice, check_integer, check_real
from ..core.threads import limit_threads
from .credit import PAPER_CLIP, Clip, check_clip
from .defaults import LITERAL_DEFAULTS, REDUNDANCY_DEFAULTS
from .encoding import WidthRange
from .population import COLUMN_NORMALIZATIONS, EvolutionConfig, Generation, evolve_population
from .selection import FITNESS_FUNCTIONS, REPLACEMENT_RULES, FitnessFunction, ReplacementFunction

MIN_UNIT_LIMIT = 8  # always allowed, so that a few replicate groups can have one unit each
SNAPSHOT_COUNT = 41  # networks in the history, at logarithmic intervals: enough for an animation


class NicheGARegressor(BaseRBFRegressor):
    """Whitehead's genetic algorithm, in which units compete for credit in orthogonal niches.

    Each generation replaces a quarter of the units by children of parents drawn in proportion to
    their fitness. The generation with the lowest training error is kept. No gradient is used.

    Parameters
    ----------
    n_units : int
        On a small dataset, reduced to about a third of the distinct samples.
    n_generations : int
    literal : bool
        Run the paper's algorithm, without our survivor selection. Parameters left at None then
        take the values tuned for that algorithm on Mackey-Glass, given below in brackets. For the
        paper's final weights too, add ``ridge=0``.
    selection : str or function, optional
        The fitness for parent selection. By default "shifted_credit", the credit minus its minimum
        ["positive_credit", its positive part]. "absolute_credit" is its absolute value; "weight",
        "unshared" and "uniform" serve for ablations. A function takes the
        :class:`~rbfbook.niche.Niches`, and returns a finite, non-negative fitness for each unit.
    replacement : str or function, optional
        Survivor selection: which units are replaced. By default "redundant", those that backward
        elimination removes ["idle", those whose credit is nearest to zero]; or "least_fit" or
        "random". A function takes ``niches, count, rng``, and returns the indices of ``count``
        distinct units.
    columns : {"raw", "centred", "unit", "centred_unit"}, optional
        Whether each unit's activations are centred, and scaled to norm 1, before credit is
        assigned. By default "centred".
    clip : (float, float) or None
        The range to which the singular values are clipped. It does not affect "redundant".
    creep : float, optional
        The step size of the creep mutation, in radii of the unit. By default 0.2 [0.5].
    widths : (float, float), optional
        The range of the radii, in diagonals of the features' bounding box. By default 0.04 to 1
        [0.04 to 0.25].
    jumps : float, optional
        The crossover probability, and the mean number of bit flips per child. By default 0.1
        [0.02].
    basis : {"gaussian", "inverse_multiquadric", "thin_plate"}
    ridge : float, optional
        The L2 penalty on the final weights. By default it maximises the marginal likelihood; 0
        gives ordinary least squares.
    random_state : int, optional
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    network_ : RBFNetwork
    history_ : DataFrame
        One row per ``generation``, with the training ``nrmse``, the fraction of units with
        ``negative_credit``, the number of ``niches``, and at some generations the ``network``.

    References
    ----------
    Whitehead (1996), *Genetic Evolution of Radial Basis Function Coverage Using Orthogonal
    Niches*, sections III and IV.

    Examples
    --------
    >>> X = np.linspace(0, 6, 100)[:, None]
    >>> model = NicheGARegressor(n_units=10, n_generations=100, random_state=0)
    >>> model.fit(X, np.sin(X[:, 0])).predict([[1.0]]).round(2)
    array([0.84])
    """

    history_: pd.DataFrame

    _size_limits = SizeLimits(units=2000)  # a generation takes cubic time: then about two seconds

    def __init__(
        self,
        n_units: int = 50,
        n_generations: int = 2000,
        *,
        literal: bool = False,
        selection: str | FitnessFunction | None = None,
        replacement: str | ReplacementFunction | None = None,
        columns: str | None = None,
        clip: Clip = PAPER_CLIP,
        creep: float | None = None,
        widths: WidthRange | None = None,
        jumps: float | None = None,
        basis: str = "gaussian",
        ridge: float | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.n_units = n_units
        self.n_generations = n_generations
        self.literal = literal
        self.selection = selection
        self.replacement = replacement
        self.columns = columns
        self.clip = clip
        self.creep = creep
        self.widths = widths
        self.jumps = jumps
        self.basis = basis
        self.ridge = ridge
        self.random_state = random_state
        self.verbose = verbose

    @limit_threads()
    def fit(self, X: Any, y: Any) -> Self:
        """Run all the :meth:`generations`, and keep the network with the lowest training error.

        Parameters
        ----------
        X : array or data frame of shape (n_samples, n_features)
        y : array of shape (n_samples,)

        Returns
        -------
        self
        """
        states = self.generations(X, y)
        n_states = self.n_generations + 1
        snapshot_generations = set(np.geomspace(1, n_states, SNAPSHOT_COUNT).round() - 1)
        records = []
        for state in tqdm(states, total=n_states, disable=not self.verbose):
            if state.generation == 0:
                best = state
            best = state if state.nrmse < best.nrmse else best
            records.append(_make_record(state, state.generation in snapshot_generations))
        return self._set_fitted_attributes(X, network_=best.network, history_=pd.DataFrame(records))

    def generations(self, X: Any, y: Any) -> Iterator[Generation]:
        """Iterate over the generations of a run, without modifying the estimator.

        Parameters
        ----------
        X : array or data frame of shape (n_samples, n_features)
        y : array of shape (n_samples,)

        Returns
        -------
        iterator of :class:`~rbfbook.niche.Generation`
            The random initial population, and then each generation. You may stop at any point.

        Examples
        --------
        >>> X = np.linspace(0, 6, 100)[:, None]
        >>> for state in NicheGARegressor(10, random_state=0).generations(X, np.sin(X[:, 0])):
        ...     if state.nrmse < 0.001:
        ...         break
        >>> state.network.predict([[1.0]]).round(2)
        array([0.84])
        """
        context = self._prepare_fit(X, y)
        n_distinct = len(np.unique(context.dataset.X, axis=0))  # replicates constrain no more units
        max_units = max(n_distinct // MIN_SAMPLES_PER_UNIT, MIN_UNIT_LIMIT)
        n_units = clip_unit_count(min(self.n_units, max_units), context.dataset.X)
        states = evolve_population(context, n_units, self._resolve_config())
        return islice(states, self.n_generations + 1)

    def _resolve_config(self) -> EvolutionConfig:
        """Return the parameters, with each None replaced by the default for ``literal``."""
        defaults = LITERAL_DEFAULTS if self.literal else REDUNDANCY_DEFAULTS
        parameters = {name: getattr(self, name) for name in EvolutionConfig._fields}
        unset = {name: value for name, value in defaults.items() if parameters[name] is None}
        return EvolutionConfig(**parameters | unset)

    def _check_parameters(self) -> None:
        """Raise ValueError if a constructor parameter is invalid."""
        check_integer("n_units", self.n_units)
        check_integer("n_generations", self.n_generations, minimum=0)
        check_boolean("literal", self.literal)
        config = self._resolve_config()
        if not callable(config.selection):
            check_choice("selection, unless it is a function,", config.selection, FITNESS_FUNCTIONS)
        if not callable(config.replacement):
            name = "replacement, unless it is a function,"
            check_choice(name, config.replacement, REPLACEMENT_RULES)
        if self.literal and config.replacement == "redundant":
            raise ValueError(
                'literal=True cannot be combined with replacement="redundant", which is not in the '
                "paper. Set literal=False or replacement=None."
            )
        check_choice("columns", config.columns, COLUMN_NORMALIZATIONS)
        check_choice("basis", self.basis, BASES)
        check_clip(self.clip)
        check_real("creep", config.creep)
        check_real("jumps", config.jumps)
        widths = config.widths
        if not (np.shape(widths) == (2,) and 0 < widths[0] < widths[1] < np.inf):
            raise ValueError(f"widths must be (low, high) with 0 < low < high, got {widths!r}.")
        if self.ridge is not None:
            check_real("ridge", self.ridge)


def _make_record(state: Generation, include_network: bool) -> dict[str, Any]:
    """Return the row of ``history_`` for one generation."""
    return {
        "generation": state.generation,
        "nrmse": state.nrmse,
        "negative_credit": np.count_nonzero(state.credit < 0) / len(state.credit),
        "niches": state.n_niches,
        "network": state.network if include_network else None,
    }
