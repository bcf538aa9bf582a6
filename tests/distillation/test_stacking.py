import numpy as np
import pytest

from rbfbook.distillation.stacking import select_weights, solve_stacking_weights

NAMES = ["ridge", "process", "forest"]


def select_member_weights(E, clusters=None):
    """Select the weights of NAMES. Given ``clusters``, treat them as the user's groups."""
    is_blocked = clusters is not None
    return select_weights(E, NAMES, clusters if is_blocked else np.arange(E.shape[1]), is_blocked)


def test_weights_of_independent_members_are_inversely_proportional_to_variance(rng):
    E = rng.normal(size=(4, 20_000)) * np.sqrt([[1], [2], [2], [900]])
    assert solve_stacking_weights(E) == pytest.approx([0.5, 0.25, 0.25, 0], abs=0.01)


@pytest.mark.parametrize(
    ("bias_stds", "expected_weights"),
    [([0, 0.05, 0.05], [1, 0, 0]), ([1, 0, 1], [0, 1, 0]), ([2, 1, 1], [0, 0.5, 0.5])],
)
def test_simplest_candidate_that_is_as_good_as_best_is_selected(rng, bias_stds, expected_weights):
    E = rng.normal(size=2000) + np.c_[bias_stds] * rng.normal(size=(3, 2000))
    assert select_member_weights(E) == pytest.approx(expected_weights, abs=0.05)


def test_one_sample_does_not_decide_against_ridge(rng):
    E = rng.normal(size=300) + np.array([[0], [0.3], [0.3]]) * rng.normal(size=(3, 300))
    E[0, 0] = 100
    assert select_member_weights(E).tolist() == [1, 0, 0]


def test_gain_in_one_group_counts_as_one_observation(rng):
    clusters = np.arange(400) // 40
    E = np.tile(rng.normal(size=400), (3, 1))
    E[0, clusters == 0] += 2
    assert select_member_weights(E)[0] == 0
    assert select_member_weights(E, clusters)[0] == 1
