"""RBFRegressor against its peers: its test error, its error estimate and its interval coverage."""

from functools import partial
from importlib.metadata import version

import numpy as np
from catboost import CatBoostRegressor
from erbf import ERBFRegressor
from sklearn.model_selection import GridSearchCV

from rbfbook import RBFRegressor, mpi_islands, run_study
from rbfbook.least_squares import nrmse
from rbfbook.replication import peers

from . import suite


def make_erbf():
    """Create erbf's regressor, with a grid search over its L2 penalty."""
    return GridSearchCV(ERBFRegressor(n_rbf=60, random_state=0), {"alpha": [1e-4, 1e-2, 1]}, cv=3)


def make_catboost():
    """Create CatBoost's default regressor, on one thread and without output."""
    return CatBoostRegressor(silent=True, thread_count=1, allow_writing_files=False)


PEERS = peers.PEERS | {"CatBoost": make_catboost, "erbf": make_erbf}
PEER_PACKAGES = {"CatBoost": "catboost", "erbf": "erbf"}  # which a study's provenance omits
RBF_VARIANTS = {"RBFRegressor": {}, "25 units": {"max_units": 25}}


def fit_and_score(model, X, X_test, y, y_test):
    """Return a model's test NRMSE, and RBFRegressor's size, features, estimate and coverage."""
    scores = {"test": nrmse(y_test, model.fit(X, y).predict(X_test))}
    if hasattr(model, "front_"):
        scores["n_units"] = model.network_.n_units
        scores["inputs"] = np.flatnonzero(model.support_)
        estimated_error = model.front_.set_index("n_units")["nrmse"][scores["n_units"]]
        scores["estimate"] = estimated_error * y.std() / y_test.std()
        low, high = model.predict_interval(X_test).T
        scores["covered"] = np.mean((low <= y_test) & (y_test <= high))
    return scores


def run_trial(problem, split, method, seed, data_directory):
    """Fit one method on one train-test split of a problem, and return its scores."""
    if method in PEERS:
        model = PEERS[method]()
    else:
        model = RBFRegressor(random_state=seed, **RBF_VARIANTS[method])
    scores = fit_and_score(model, *suite.load_problem(problem, split, data_directory))
    if method in PEER_PACKAGES:
        package = PEER_PACKAGES[method]
        scores["library"] = f"{package} {version(package)}"
    return scores


def run_experiment(path, options):
    """Run every method on the problems of the suite, and store the results in ``path``."""
    trial = partial(run_trial, data_directory=options.data_directory)
    run_grid = partial(run_study, trial, path)
    methods = [*PEERS, "RBFRegressor"]
    with mpi_islands(options.engines):
        run_grid(problem=suite.PROBLEMS, split=[0], method=methods, seed=[0])
        run_grid(problem=suite.MULTI_SPLIT_PROBLEMS, split=[1, 2], method=methods, seed=[0])
        run_grid(problem=suite.PROBLEMS, split=[0], method=["RBFRegressor"], seed=range(3))
        run_grid(problem=["mackey_glass"], split=range(3), method=["25 units"], seed=[0])
        run_grid(problem=["product"], split=range(5), method=["RBFRegressor"], seed=[0])
