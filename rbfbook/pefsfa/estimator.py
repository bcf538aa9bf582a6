"""pEFSFA as a scikit-learn estimator."""

from collections.abc import Collection
from typing import Any, Self

import numpy as np
import pandas as pd

from ..base.estimator import FitContext, fit_output_layer
from ..base.front import FrontRegressor, make_front_frame
from ..base.limits import SizeLimits, clip_unit_count
from ..base.scaling import Scaling
from ..base.splits import sort_by_replicates
from ..core.parameters import check_boolean, check_choice, check_integer, check_subset
from ..core.threads import limit_threads
from ..core.types import Array, FilePath
from ..core.units import Units
from ..islands.epochs import Record, run_epochs
from ..storage.legacy.checkpoints import has_format_1_front, has_format_1_preprocessing
from .config import LOCAL_SEARCH_STAGES, TOPOLOGIES, SearchConfig
from .custom_operators import describe_operator
from .departures import DEFAULT_DEPARTURES, DEPARTURES
from .individual import Individual
from .initialisation import compute_feature_relevance
from .island import NSGA2Island
from .overfitting import filter_by_parameter_count, shrink_weights
from .problem import Problem
from .selection import get_pareto_front
from .specialities import (
    SPECIALITIES,
    Specialities,
    assign_specialities,
    wrap_custom_operators,
)

MIN_SAMPLES_PER_NEURON = 5  # with fewer, a fold's weights cannot distinguish signal from noise
# The paper does not say which network it reports. We take the smallest within these tolerances.
RELATIVE_TOLERANCE = 1.05
ABSOLUTE_TOLERANCE = 0.001  # ratios between exact fits are meaningless


class PEFSFARegressor(FrontRegressor):
    """The parallel evolutionary feature selector of Guillén et al. (2007).

    ``network_`` is the smallest network of the Pareto front whose fitness is within 5%, plus 0.001,
    of the best. The fitness has selection bias: the centres were tuned on the samples it scores.

    Parameters
    ----------
    n_generations : int
    population_size : int
        Per island.
    migration_interval : int or None
        The number of generations between exchanges of Pareto fronts. None disables migration.
    n_islands : int
        Fewer islands than specialities divide them; more repeat them.
    max_units : int
        On a small dataset, reduced to one per five samples.
    specialities : dict of name: (crossover, [mutations]), optional
        The operators of each island, by default :data:`~rbfbook.pefsfa.SPECIALITIES`. They may
        include your own.
    specialised : bool
        If False, every island uses all the operators.
    topology : {"full", "ring"}
        Each island sends its front to all the others, or only to the next.
    masks : {"information", "random"}
        Draw the initial feature masks by mutual information with the target, or uniformly.
    local_search : collection of {"initial", "mutation", "final"}
        The stages at which Levenberg-Marquardt runs.
    literal : bool
        Run the paper's algorithm: without any departure, and without our final filter against
        overfitting, which removes narrow units between the samples.
    departures : collection of str, optional
        The changes in :data:`~rbfbook.pefsfa.DEPARTURES` to apply. By default all but
        "mean_coordinates", which did not lower the error. The final filter runs in any case.
    random_state : int, optional
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    network_ : RBFNetwork
    front_ : DataFrame
        One row per size: ``n_units``, ``fitness``, ``features`` and ``network``.
    history_ : DataFrame
        One row per ``island`` and ``event`` (start, generation, migration or final), with the
        ``generation``, that island's ``evaluations`` so far, its best ``fitness``, its ``front``,
        the fraction of ``masks`` that contain each feature, the children ``tried`` and those that
        ``survived``, counted by the last operator applied, and the numbers of immigrants that
        ``arrived`` and ``settled``. The evaluations of the whole run are the sum over the islands.

    References
    ----------
    Guillén, Pomares, González, Rojas, Herrera and Prieto (2007), *Parallel Multi-objective
    Memetic RBFNNs Design and Feature Selection for Function Approximation Problems*, section 2.

    Examples
    --------
    >>> X = np.random.default_rng(0).random((200, 3))
    >>> y = np.exp(-20 * (X[:, 1] - 0.5) ** 2)
    >>> model = PEFSFARegressor(n_generations=5, population_size=10, random_state=0).fit(X, y)
    >>> model.support_, model.network_.n_units
    (array([False,  True, False]), 1)
    """

    history_: pd.DataFrame

    _size_limits = SizeLimits(units=500, samples=1_000_000)  # every fitness reads every sample
    _checkpoint_classes = (NSGA2Island, Individual)

    def __init__(
        self,
        n_generations: int = 300,
        population_size: int = 50,
        migration_interval: int | None = 20,
        n_islands: int = 4,
        max_units: int = 20,
        *,
        specialities: Specialities | None = None,
        specialised: bool = True,
        topology: str = "full",
        masks: str = "information",
        local_search: Collection[str] = LOCAL_SEARCH_STAGES,
        literal: bool = False,
        departures: Collection[str] | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.n_generations = n_generations
        self.population_size = population_size
        self.migration_interval = migration_interval
        self.n_islands = n_islands
        self.max_units = max_units
        self.specialities = specialities
        self.specialised = specialised
        self.topology = topology
        self.masks = masks
        self.local_search = local_search
        self.literal = literal
        self.departures = departures
        self.random_state = random_state
        self.verbose = verbose

    @limit_threads()
    def fit(self, X: Any, y: Any, checkpoint: FilePath | None = None) -> Self:
        """Evolve the islands, and merge their Pareto fronts.

        Parameters
        ----------
        X : array or data frame of shape (n_samples, n_features)
        y : array of shape (n_samples,)
        checkpoint : path, optional
            Save the state to this file between epochs, and resume from it if it exists.

        Returns
        -------
        self
        """
        context = self._prepare_fit(X, y, checkpoint_path=checkpoint)
        config = self._make_config(context)
        islands = self._make_islands(config, context.rng)
        islands, records = run_epochs(
            islands, config, config.n_epochs, context.checkpoint, self.verbose
        )

        front = get_pareto_front([member for island in islands for member in island.population])
        regularize = self._should_regularize_front(context)
        front = filter_by_parameter_count(front, config.problem) if regularize else front
        all_units = [fit_final_weights(member, config.problem, regularize) for member in front]
        networks = [context.scaling.to_network(units) for units in all_units]
        fitness = np.array([member.error for member in front])
        is_near_best = fitness <= RELATIVE_TOLERANCE * fitness.min() + ABSOLUTE_TOLERANCE
        return self._set_fitted_attributes(
            X,
            network_=networks[is_near_best.argmax()],
            front_=make_front_frame(networks, fitness=fitness),
            history_=_make_history_frame(records, context.scaling),
        )

    def _should_regularize_front(self, context: FitContext) -> bool:
        """Return whether to drop oversized networks from the front, and shrink the weights."""
        return not has_format_1_front(context.checkpoint)

    def _make_config(self, context: FitContext) -> SearchConfig:
        """Prepare the dataset, and collect what all the islands share."""
        dataset = context.dataset.shuffle_samples(context.rng)
        if not has_format_1_preprocessing(context.checkpoint):
            dataset = sort_by_replicates(dataset)
        for array in (dataset.X, dataset.y):  # custom operators receive these
            array.setflags(write=False)
        max_units = min(self.max_units, max(1, len(dataset) // MIN_SAMPLES_PER_NEURON))
        problem = Problem(dataset, clip_unit_count(max_units, dataset.X), self._get_departures())
        return SearchConfig(
            problem=problem,
            relevance=self._compute_relevance(problem, context.seed),
            specialities=self._get_specialities(),
            population_size=self.population_size,
            n_generations=self.n_generations,
            migration_interval=self.migration_interval,
            topology=self.topology,
            local_search=tuple(self.local_search),
            filter_overfitting=not self.literal,
        )

    def _compute_relevance(self, problem: Problem, seed: int) -> Array:
        """Return the score of each feature, from which the initial masks are drawn."""
        if self.masks == "random":
            return np.ones(problem.n_inputs)
        by_rank = "ranked_information" in problem.departures
        return compute_feature_relevance(problem.rows, seed, by_rank)

    def _make_islands(self, config: SearchConfig, rng: np.random.Generator) -> list[NSGA2Island]:
        """Create the empty islands, each with its specialities and its own random generator."""
        n_variants = self.n_islands if self.specialised else 1
        return [
            NSGA2Island(index, assign_specialities(index, n_variants, config.specialities), child)
            for index, child in enumerate(rng.spawn(self.n_islands))
        ]

    def _get_specialities(self) -> Specialities:
        """Return the validated table of operators."""
        specialities = SPECIALITIES if self.specialities is None else self.specialities
        return wrap_custom_operators(specialities)

    def _get_departures(self) -> list[str]:
        """Return the sorted names of the departures to apply."""
        if self.departures is not None:
            return sorted(map(str, set(self.departures)))
        return [] if self.literal else sorted(DEFAULT_DEPARTURES)

    def _resolve_parameters(self, context: FitContext) -> dict[str, Any]:
        """Return the effective departures and stages, and each speciality's operators."""
        specialities = self._get_specialities()
        parameters: dict[str, Any] = {
            "departures": self._get_departures(),
            "local_search": sorted(map(str, set(self.local_search))),
            "specialities": list(specialities),
        }
        for name, (crossover, mutations) in specialities.items():
            operators = [describe_operator(operator) for operator in (crossover, *mutations)]
            parameters[f"specialities[{name!r}]"] = operators
        return parameters

    def _check_parameters(self) -> None:
        """Raise ValueError if a constructor parameter is invalid."""
        check_integer("n_generations", self.n_generations, minimum=0)
        check_integer("population_size", self.population_size, minimum=2)
        if self.migration_interval is not None:
            check_integer("migration_interval", self.migration_interval)
        check_integer("n_islands", self.n_islands)
        check_integer("max_units", self.max_units)
        self._get_specialities()
        check_boolean("specialised", self.specialised)
        check_choice("topology", self.topology, TOPOLOGIES)
        check_choice("masks", self.masks, ["information", "random"])
        check_subset("local_search", self.local_search, LOCAL_SEARCH_STAGES)
        check_boolean("literal", self.literal)
        if self.departures is not None:
            check_subset("departures", self.departures, DEPARTURES)
        if self.literal and self._get_departures():
            raise ValueError(
                f"literal=True cannot be combined with departures={self._get_departures()}. "
                "Set literal=False or departures=None."
            )


def fit_final_weights(individual: Individual, problem: Problem, shrink: bool) -> Units:
    """Fit an individual's output weights on all the samples, with optional shrinkage."""
    ridge = None if "marginal_likelihood" in problem.departures else 0.0
    units = fit_output_layer(individual.to_units(), problem.rows, ridge)
    return shrink_weights(units, problem) if shrink else units


def _make_history_frame(records: list[Record], scaling: Scaling) -> pd.DataFrame:
    """Build ``history_``, with the masks extended to the columns that the scaling dropped."""
    history = pd.DataFrame(records)
    masks = np.zeros((len(history), scaling.n_features))
    masks[:, scaling.kept_features] = history["masks"].tolist()
    return history.assign(masks=list(masks))
