import numpy as np
import pytest
from hypothesis import settings

from rbfbook import (
    KMeansRBFRegressor,
    NicheGARegressor,
    OLSRBFRegressor,
    PEFSFARegressor,
    RBFRegressor,
)

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")

FAST_PARAMETERS = {
    KMeansRBFRegressor: {"n_units": 15},
    OLSRBFRegressor: {"n_units": 15},
    NicheGARegressor: {"n_units": 15, "n_generations": 100},
    PEFSFARegressor: {"n_generations": 8, "population_size": 12, "migration_interval": 4},
    RBFRegressor: {"max_units": 8, "n_generations": 1, "cv": 2},
}


@pytest.fixture(params=FAST_PARAMETERS, ids=lambda estimator_class: estimator_class.__name__)
def default_estimator(request):
    """Each estimator, unfitted and seeded, with its default parameters."""
    return request.param(random_state=0)


@pytest.fixture
def fast_estimator(default_estimator):
    """Each estimator, unfitted and seeded, with parameters that keep a fit short."""
    return default_estimator.set_params(**FAST_PARAMETERS[type(default_estimator)])


@pytest.fixture
def rng():
    """A random generator with a fixed seed."""
    return np.random.default_rng(0)
