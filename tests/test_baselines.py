import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbfbook import KMeansRBFRegressor, OLSRBFRegressor


def test_kmeans_finds_planted_clusters(rng):
    X = rng.normal(0, 0.01, (90, 1)) + np.repeat([0.0, 5, 10], 30)[:, None]
    model = KMeansRBFRegressor(3, width="nearest", random_state=0).fit(X, X[:, 0])
    assert np.sort(model.network_.centres[:, 0]) == pytest.approx([0, 5, 10], abs=0.01)
    assert model.network_.radii == pytest.approx(5, abs=0.02)


@pytest.mark.parametrize("estimator_class", [KMeansRBFRegressor, OLSRBFRegressor])
@given(st.floats(-12, 12), st.floats(-20, 20))
def test_fit_is_equivariant_to_feature_and_target_scale(
    estimator_class, feature_exponent, target_exponent
):
    X = np.random.default_rng(0).random((60, 2))
    y = np.sin(5 * X).sum(axis=1)
    X_scaled = X * [10**feature_exponent, 1]
    target_scale = 10**target_exponent
    model = estimator_class(8, width=0.5, random_state=0)
    predicted = model.fit(X_scaled, y * target_scale).predict(X_scaled) / target_scale
    assert predicted == pytest.approx(model.fit(X, y).predict(X), abs=1e-7)


def test_overlap_multiplies_nearest_width(rng):
    X = rng.random((60, 2))
    model = KMeansRBFRegressor(8, width="nearest", random_state=0)
    base_width = model.set_params(overlap=1).fit(X, X[:, 0]).width_
    assert model.set_params(overlap=3).fit(X, X[:, 0]).width_ == pytest.approx(3 * base_width)


def test_fit_rejects_overlap_with_tuned_width(rng):
    X = rng.random((60, 2))
    with pytest.raises(ValueError, match=r'overlap=3 has no effect.*width="nearest"'):
        KMeansRBFRegressor(overlap=3).fit(X, X[:, 0])
