import numpy as np
import pytest

from rbfbook import KMeansRBFRegressor, NicheGARegressor
from rbfbook.datasets import mackey_glass_task
from rbfbook.least_squares import nrmse
from rbfbook.niche.population import COLUMN_NORMALIZATIONS
from rbfbook.niche.selection import FITNESS_FUNCTIONS, REPLACEMENT_RULES

CHOICES = {
    "selection": FITNESS_FUNCTIONS,
    "replacement": REPLACEMENT_RULES,
    "columns": COLUMN_NORMALIZATIONS,
    "basis": ["inverse_multiquadric", "thin_plate"],
}
VARIANTS = [{name: value} for name, values in CHOICES.items() for value in values]


@pytest.mark.parametrize("parameters", VARIANTS, ids=str)
def test_every_variant_keeps_its_best_generation(parameters, rng):
    X = rng.random((100, 2))
    y = np.sin(6 * X[:, 0]) * X[:, 1]
    model = NicheGARegressor(10, 60, ridge=0, random_state=0, **parameters).fit(X, y)
    assert nrmse(y, model.predict(X)) <= model.history_["nrmse"].min() + 1e-6


def test_default_beats_tuned_kmeans_on_later_mackey_glass_segment():
    X, X_test, y, y_test = mackey_glass_task(7, offset=3000)
    model = NicheGARegressor(25, random_state=0).fit(X, y)
    baseline = KMeansRBFRegressor(25, random_state=0).fit(X, y)
    assert nrmse(y_test, model.predict(X_test)) < 0.75 * nrmse(y_test, baseline.predict(X_test))
