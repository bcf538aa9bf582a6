"""The user-defined functions and estimators behind the ``custom`` and ``function`` fixtures.

The fixtures hold fingerprints of this code, including its names and constants. Only add to it.
"""

from functools import partial

import numpy as np

from rbfbook import KMeansRBFRegressor, NicheGARegressor, PEFSFARegressor
from rbfbook.least_squares import nrmse
from rbfbook.pefsfa import SPECIALITIES, Individual, mutation

SCALE = 0.2


def rescale_radii(parent, problem, rng):
    radii = parent.radii * rng.lognormal(0, SCALE)
    child = Individual(parent.inputs, np.hstack([parent.centres, radii]))
    return mutation.shift_centre(child, problem, rng)


def swap_parents(a, b, problem, rng):
    return b, a


def compute_score(observed, predicted):
    return 1 - nrmse(observed, predicted)


def make_custom_estimator():
    mutations = [rescale_radii, partial(mutation.local_search, n_steps=3)]
    specialities = SPECIALITIES | {"exchange": (swap_parents, mutations)}
    return PEFSFARegressor(12, 6, 3, specialities=specialities, random_state=0)


def make_study_parameters():
    return [
        compute_score,
        lambda niches: np.abs(niches.credit),
        nrmse,
        SPECIALITIES,
        KMeansRBFRegressor(5),
        NicheGARegressor(8, selection="uniform"),
        make_custom_estimator(),
    ]


def run_trial(parameter):
    return {"type": type(parameter).__name__, "scale": SCALE}
