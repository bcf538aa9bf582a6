import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbfbook.core.subset_selection import eliminate_backward, select_by_ols
from rbfbook.least_squares import activations


def make_candidates(seed):
    """Return the activations of one candidate unit per random sample, and a random target."""
    rng = np.random.default_rng(seed)
    X = rng.random((80, 3))
    return activations(X, X, 0.4), rng.normal(size=80)


def compute_squared_error(A, y):
    """Return the residual sum of squares of the least-squares fit of ``y`` on ``A``."""
    residual = y - A @ np.linalg.lstsq(A, y)[0]
    return residual @ residual


def select_by_brute_force(A, y, n_units):
    """Run greedy forward selection with a bias, refitting by ``lstsq`` for every candidate."""
    bias = np.ones(len(y))
    selected = []
    for _ in range(n_units):
        errors = {
            candidate: compute_squared_error(
                np.column_stack([bias, A[:, [*selected, candidate]]]), y
            )
            for candidate in range(A.shape[1])
            if candidate not in selected
        }
        selected.append(min(errors, key=errors.get))
    return selected


@given(st.integers(0, 1000))
def test_ols_matches_brute_force_forward_selection(seed):
    A, y = make_candidates(seed)
    assert select_by_ols(A.T, y, 10).tolist() == select_by_brute_force(A, y, 10)


@given(st.integers(0, 1000))
def test_ols_matches_fastcan(seed):
    fastcan = pytest.importorskip("fastcan")  # it has no wheel for Python 3.15
    A, y = make_candidates(seed)
    expected = fastcan.FastCan(10, verbose=0).fit(A, y).indices_
    assert select_by_ols(A.T, y, 10).tolist() == expected.tolist()


def test_ols_stops_at_rank_of_candidates(rng):
    A = np.tile(rng.random((30, 2)), 4)
    assert len(select_by_ols(A.T, rng.random(30), 6)) == 2


def test_backward_elimination_matches_brute_force(rng):
    A = rng.normal(size=(40, 10)) + rng.normal(size=(40, 1))
    y = rng.normal(size=40)
    inverse_gram = np.linalg.inv(A.T @ A)
    kept = set(range(10))
    for removed in eliminate_backward(inverse_gram, inverse_gram @ A.T @ y, 6):
        errors = {unit: compute_squared_error(A[:, sorted(kept - {unit})], y) for unit in kept}
        assert removed == min(errors, key=errors.get)
        kept.remove(removed)
