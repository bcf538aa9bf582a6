import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbfbook import niche_credit
from rbfbook.least_squares import activations
from rbfbook.niche.credit import compute_niches

CLIPS = [None, (0.033, 30), (1, 2)]


def make_problem(seed):
    """Return the activations of 12 random units on 60 samples, and a random target."""
    rng = np.random.default_rng(seed)
    return activations(rng.random((60, 3)), rng.random((12, 3)), 0.7), rng.normal(size=60)


def remove_units_by_brute_force(A, f, ridge, count):
    """Run backward elimination, refitting a ridge regression for every candidate."""

    def compute_cost(units):
        augmented = np.vstack([A[:, units], ridge**0.5 * np.eye(len(units))])
        return np.linalg.lstsq(augmented, np.append(f, np.zeros(len(units))))[1][0]

    kept = list(range(A.shape[1]))
    removed = []
    for _ in range(count):
        removed.append(min(kept, key=lambda unit: compute_cost([i for i in kept if i != unit])))
        kept.remove(removed[-1])
    return removed


@given(st.integers(0, 1000), st.sampled_from(CLIPS))
def test_credit_matches_equation_3_with_explicit_svd(seed, clip):
    A, f = make_problem(seed)
    U, sigma, Vt = np.linalg.svd(A, full_matrices=False)
    sigma = sigma.clip(*clip) if clip else sigma
    f_j = U.T @ f
    expected = (f_j / sigma @ Vt) * (f_j * sigma @ Vt)
    assert niche_credit(A, f, clip) == pytest.approx(expected, abs=1e-6 * np.abs(expected).max())


@given(st.integers(0, 1000), st.sampled_from(CLIPS))
def test_credits_sum_to_squared_norm_of_fit(seed, clip):
    A, f = make_problem(seed)
    g = A @ np.linalg.lstsq(A, f)[0]
    assert niche_credit(A, f, clip).sum() == pytest.approx(g @ g)


@given(st.integers(0, 1000), st.sampled_from(CLIPS))
def test_credit_is_independent_of_unit_order(seed, clip):
    A, f = make_problem(seed)
    expected = niche_credit(A, f, clip)
    assert niche_credit(A[:, ::-1], f, clip)[::-1] == pytest.approx(expected, rel=1e-4, abs=1e-5)


def test_duplicate_units_share_credit_equally():
    A, f = make_problem(0)
    original = niche_credit(A, f, clip=None)
    with_duplicate = niche_credit(np.column_stack([A, A[:, 0]]), f, clip=None)
    assert with_duplicate[[0, -1]] == pytest.approx(original[0] / 2, rel=1e-5)


def test_inactive_units_get_zero_credit():
    assert niche_credit(np.zeros((5, 3)), np.ones(5)).tolist() == [0, 0, 0]


def test_credit_rejects_target_of_wrong_length():
    with pytest.raises(ValueError, match="3 rows, but target"):
        niche_credit(np.eye(3), np.ones(2))


def test_credit_rejects_reversed_clip():
    with pytest.raises(ValueError, match="clip must be"):
        niche_credit(np.eye(3), np.ones(3), (2, 1))


@pytest.mark.parametrize("clip", CLIPS, ids=str)
@pytest.mark.parametrize(
    ("arguments", "ridge"), [({}, 0.033**2), ({"ridge": 0.5}, 0.5)], ids=["default", "ridge=0.5"]
)
def test_most_redundant_matches_backward_elimination_for_any_clip(arguments, ridge, clip):
    A, f = make_problem(0)
    removed = compute_niches(A, f, clip).most_redundant(6, **arguments)
    assert removed.tolist() == remove_units_by_brute_force(A, f, ridge, 6)
