"""Whitehead's two baselines: centres from k-means, and from orthogonal least squares."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.cluster import KMeans

from .base.estimator import BaseRBFRegressor, fit_output_layer
from .base.limits import SizeLimits, clip_unit_count
from .base.splits import make_interleaved_folds
from .core.dataset import Dataset
from .core.parameters import check_choice, check_integer, check_real
from .core.subset_selection import select_by_ols
from .core.threads import limit_threads
from .core.types import Array
from .core.units import Units, compute_nearest_distances

type UnitFactory = Callable[[float], Units]  # takes the width

MIN_WIDTH = 1e-3  # narrower units lose their digits in compute_squared_distances
MIN_OVERLAP = 0.1  # such units no longer overlap at all
FOLD_COUNT = 5
WIDTH_GRID = 2.0 ** np.arange(2, -7, -1)  # in diagonals of the unit cube
GRID_REFINEMENTS = (2**0.5, 2**0.25)  # then the step of the grid is halved, twice
# The width is tuned on a subsample, since the optimum hardly changes with more samples.
TUNING_SAMPLES = 1250
TUNING_SAMPLES_PER_UNIT = 5
# OLS stores every candidate's activation on every sample, which these limit to 240 MB.
MAX_OLS_CANDIDATES = 1500
MAX_OLS_SAMPLES = 20_000


def _compute_kmeans_centres(X: Array, n_units: int, seed: int) -> Array:
    """Return the cluster centres of one run of k-means."""
    return KMeans(n_units, n_init=1, random_state=seed).fit(X).cluster_centers_


def _make_units(centres: Array, width: float) -> Units:
    """Create units of one width, widened where a centre lies outside [0, 1] and data are sparse."""
    distances_outside = np.maximum(np.abs(centres - 0.5) - 0.5, 0)
    return Units(np.arange(centres.shape[1]), centres, width + distances_outside)


class _FixedWidthRegressor(BaseRBFRegressor):
    """A network whose units share one width. A subclass selects the centres."""

    def __init__(
        self,
        n_units: int = 50,
        *,
        width: float | str = "tuned",
        overlap: float = 1.0,
        ridge: float | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_units = n_units
        self.width = width
        self.overlap = overlap
        self.ridge = ridge
        self.random_state = random_state

    @limit_threads()
    def fit(self, X: Any, y: Any) -> Self:
        """Select the width and the centres, and solve for the weights.

        Parameters
        ----------
        X : array or data frame of shape (n_samples, n_features)
        y : array of shape (n_samples,)

        Returns
        -------
        self
        """
        context = self._prepare_fit(X, y)
        dataset = context.dataset.shuffle_samples(context.rng)
        n_units = clip_unit_count(self.n_units, dataset.X)
        width = self._select_width(dataset, n_units, context.seed)
        make_units = self._make_unit_factory(dataset, n_units, context.seed)
        units = fit_output_layer(make_units(width), dataset, self.ridge)
        network = context.scaling.to_network(units)
        return self._set_fitted_attributes(X, network_=network, width_=width)

    def _make_unit_factory(self, dataset: Dataset, n_units: int, seed: int) -> UnitFactory:
        """Return a function that selects the units for a given width."""
        raise NotImplementedError

    def _select_width(self, dataset: Dataset, n_units: int, seed: int) -> float:
        """Resolve the ``width`` parameter to a number."""
        if self.width == "tuned":
            subsample = dataset.take_first(max(TUNING_SAMPLES, TUNING_SAMPLES_PER_UNIT * n_units))
            return self._tune_width(subsample, n_units, seed)
        if self.width == "nearest":
            centres = _compute_kmeans_centres(dataset.X, n_units, seed)
            return float(self.overlap * compute_nearest_distances(centres).mean())
        return float(self.width)

    def _tune_width(self, dataset: Dataset, n_units: int, seed: int) -> float:
        """Minimise the cross-validated error over the width, by a coarse-to-fine grid search."""
        folds = []
        for split in make_interleaved_folds(dataset.X, FOLD_COUNT):
            train = dataset.take_samples(split.train if split.train.size else split.test)
            test = dataset.take_samples(split.test)
            make_units = self._make_unit_factory(train, clip_unit_count(n_units, train.X), seed)
            folds.append((train, test, make_units))

        def compute_cv_error(width: float) -> float:
            """Sum the squared test errors of this width over the folds."""
            squared_error = 0.0
            for train, test, make_units in folds:
                units = fit_output_layer(make_units(width), train, self.ridge)
                squared_error += np.sum((units.predict(test.X) - test.y) ** 2)
            return squared_error

        diagonal = dataset.X.shape[1] ** 0.5
        errors = {width: compute_cv_error(width) for width in diagonal * WIDTH_GRID}
        for factor in GRID_REFINEMENTS:
            best = min(errors, key=errors.__getitem__)
            errors |= {width: compute_cv_error(width) for width in (best * factor, best / factor)}
        return float(min(errors, key=errors.__getitem__))

    def _check_parameters(self) -> None:
        """Raise ValueError if a constructor parameter is invalid."""
        check_integer("n_units", self.n_units)
        if isinstance(self.width, str):
            check_choice("width", self.width, ["tuned", "nearest"])
        else:
            check_real("width", self.width, minimum=MIN_WIDTH)
        check_real("overlap", self.overlap, minimum=MIN_OVERLAP)
        if self.overlap != 1 and self.width != "nearest":
            raise ValueError(
                f"overlap={self.overlap!r} has no effect with width={self.width!r}. "
                'Set width="nearest" or overlap=1.'
            )
        if self.ridge is not None:
            check_real("ridge", self.ridge)


class KMeansRBFRegressor(_FixedWidthRegressor):
    """Gaussian units of one width, at the k-means centres of the features.

    Parameters
    ----------
    n_units : int
        On a small dataset, reduced to the number of distinct samples, or a third of the samples.
    width : "tuned", "nearest" or float
        The radius, for features rescaled to [0, 1]. "tuned" selects it by cross-validation.
        "nearest" is the heuristic of the 1990s: the mean distance between nearest k-means centres.
    overlap : float
        The factor that multiplies that distance.
    ridge : float, optional
        The L2 penalty on the weights. By default it maximises the marginal likelihood; 0 gives
        ordinary least squares.
    random_state : int, optional

    Attributes
    ----------
    network_ : RBFNetwork
    width_ : float

    References
    ----------
    Whitehead (1996), section IV, which takes the method from Moody and Darken (1989).

    Examples
    --------
    >>> X = np.linspace(0, 6, 100)[:, None]
    >>> model = KMeansRBFRegressor(n_units=10, random_state=0).fit(X, np.sin(X[:, 0]))
    >>> model.predict([[1.0]]).round(2)
    array([0.84])
    """

    _size_limits = SizeLimits(units=5000)  # each of a tuned fit's 66 solves then takes 30 s

    def _make_unit_factory(self, dataset: Dataset, n_units: int, seed: int) -> UnitFactory:
        """Run k-means once, since its centres do not depend on the width."""
        centres = _compute_kmeans_centres(dataset.X, n_units, seed)
        return lambda width: _make_units(centres, width)


class OLSRBFRegressor(_FixedWidthRegressor):
    """Gaussian units of one width, on training samples selected by orthogonal least squares.

    On a large dataset the candidates are 1,500 random samples, scored on 20,000 samples. The
    weights are fitted on all the samples.

    Parameters
    ----------
    n_units, width, overlap, ridge, random_state
        As for :class:`KMeansRBFRegressor`, whose attributes it has too.

    References
    ----------
    Whitehead (1996), section II, which takes the method from Chen, Cowan and Grant (1991).

    Examples
    --------
    >>> X = np.linspace(0, 6, 100)[:, None]
    >>> model = OLSRBFRegressor(n_units=10, random_state=0).fit(X, np.sin(X[:, 0]))
    >>> model.predict([[1.0]]).round(2)
    array([0.84])
    """

    _size_limits = SizeLimits(units=MAX_OLS_CANDIDATES)

    def _make_unit_factory(self, dataset: Dataset, n_units: int, seed: int) -> UnitFactory:
        """Return a function that runs OLS among candidates of a given width."""
        dataset = dataset.take_first(MAX_OLS_SAMPLES)
        centres = dataset.X[:MAX_OLS_CANDIDATES]

        def select_units(width: float) -> Units:
            """Select the units by OLS among candidates of this width."""
            candidates = _make_units(centres, width)
            selected = select_by_ols(candidates.compute_activations(dataset), dataset.y, n_units)
            return candidates.take_units(selected if selected.size else slice(1))  # at least one

        return select_units
