import numpy as np
import pytest

from rbfbook.core.svd import compute_svd_from_gram

pytestmark = pytest.mark.parametrize(
    ("n_units", "rank"), [(1, 1), (2, 2), (3, 1), (40, 40), (40, 25)]
)


@pytest.fixture
def A(rng, n_units, rank):
    """A random matrix with ``n_units`` columns and the given rank."""
    return rng.normal(size=(60, rank)) @ rng.normal(size=(rank, n_units))


def test_svd_matches_numpy_without_zero_singular_values(A, rank):
    svd = compute_svd_from_gram(A.T @ A)
    assert svd.sigma[::-1] == pytest.approx(np.linalg.svd(A)[1][:rank])
    assert (svd.V * svd.sigma**2) @ svd.V.T == pytest.approx(A.T @ A)


def test_implicit_products_match_explicit_singular_vectors(A, rng, n_units, rank):
    svd = compute_svd_from_gram(A.T @ A)
    vector = rng.normal(size=n_units)
    assert svd.apply_vt(vector) == pytest.approx(vector @ svd.V)
    assert svd.apply_v(vector[:rank]) == pytest.approx(svd.V @ vector[:rank])
