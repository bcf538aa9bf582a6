"""The regressors that RBFRegressor is compared with. Each is tuned, then fitted on all samples."""

import warnings
from collections.abc import Callable
from functools import cache
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from ..core.types import Array

# Tuning costs a hundred fits, so it uses a subsample, as RBFRegressor's own tuning does.
GAUSSIAN_PROCESS_TUNING_SAMPLES = 1250
SVR_TUNING_SAMPLES = 800

# From a shorter length scale or more noise, the optimiser can converge to predicting the mean.
INITIAL_LENGTH_SCALE = 2.0
INITIAL_NOISE_LEVEL = 0.03
LENGTH_SCALE_BOUNDS = (0.05, 1000)

# For C, gamma × n_features and epsilon: the initial values, and the factor of one step
SVR_INITIAL_VALUES = np.array([10.0, 1.0, 0.05])
SVR_STEP_FACTORS = np.array([5.0, 2.0, 4.0])
SVR_MAX_ERROR_RATIO = 0.99  # a step must lower the squared error by 1%, so that the search ends
SVR_FOLD_COUNT = 3


class TunedRegressor(RegressorMixin, BaseEstimator):
    """A meta-estimator that selects a model for the data, and then fits it.

    Parameters
    ----------
    select_model : function
        Takes ``X, y``, and returns an unfitted regressor.
    """

    def __init__(self, select_model: Callable[[Array, Array], Any]) -> None:
        self.select_model = select_model

    def fit(self, X: Array, y: Array) -> Self:
        """Select the model, and fit it on all the samples.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)
        y : array of shape (n_samples,)

        Returns
        -------
        self
        """
        self.model_ = self.select_model(X, y).fit(X, y)
        return self

    def predict(self, X: Array) -> Array:
        """Predict the target with the selected model.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)

        Returns
        -------
        array of shape (n_samples,)
        """
        return self.model_.predict(X)


def _tune_gaussian_process(X: Array, y: Array) -> GaussianProcessRegressor:
    """Return a Gaussian process whose ARD kernel maximises a subsample's marginal likelihood."""
    ard_kernel = RBF([INITIAL_LENGTH_SCALE] * X.shape[1], LENGTH_SCALE_BOUNDS)
    kernel = ConstantKernel() * ard_kernel + WhiteKernel(INITIAL_NOISE_LEVEL)
    subsample = slice(GAUSSIAN_PROCESS_TUNING_SAMPLES)
    with warnings.catch_warnings():
        # The length scale of an irrelevant feature reaches its bound.
        warnings.simplefilter("ignore", ConvergenceWarning)
        tuned = GaussianProcessRegressor(kernel).fit(X[subsample], y[subsample])
    return GaussianProcessRegressor(tuned.kernel_, optimizer=None)


def _tune_svr(X: Array, y: Array) -> SVR:
    """Minimise an SVR's cross-validated error, by hill climbing on an unbounded log grid."""
    subsample = np.random.default_rng(0).permutation(len(y))[:SVR_TUNING_SAMPLES]

    def make_svr(point: tuple[int, ...]) -> SVR:
        """Create the SVR with the hyperparameters of a grid point."""
        C, gamma, epsilon = SVR_INITIAL_VALUES * SVR_STEP_FACTORS**point
        return SVR(C=C, gamma=gamma / X.shape[1], epsilon=epsilon)

    @cache
    def compute_cv_error(point: tuple[int, ...]) -> float:
        scoring = "neg_mean_squared_error"
        return -cross_val_score(
            make_svr(point), X[subsample], y[subsample], scoring=scoring, cv=SVR_FOLD_COUNT
        ).mean()

    steps = np.vstack([np.eye(3, dtype=int), -np.eye(3, dtype=int)])
    point = (0, 0, 0)
    while True:
        best_neighbour = min((tuple(point + step) for step in steps), key=compute_cv_error)
        if not compute_cv_error(best_neighbour) < SVR_MAX_ERROR_RATIO * compute_cv_error(point):
            return make_svr(point)
        point = best_neighbour


def _add_standard_scaling(model: Any) -> Pipeline:
    """Wrap a model so that it receives standardised features and a standardised target."""
    return make_pipeline(
        StandardScaler(), TransformedTargetRegressor(model, transformer=StandardScaler())
    )


PEERS: dict[str, Callable[[], Any]] = {
    "Gaussian process": lambda: _add_standard_scaling(TunedRegressor(_tune_gaussian_process)),
    "boosting": lambda: HistGradientBoostingRegressor(
        max_iter=500, min_samples_leaf=5, learning_rate=0.06, random_state=0
    ),
    "SVR": lambda: _add_standard_scaling(TunedRegressor(_tune_svr)),
}
