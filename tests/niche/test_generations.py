"""``NicheGARegressor.generations``, and custom selection and replacement functions."""

import dataclasses
from itertools import pairwise

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from rbfbook import NicheGARegressor, niche_credit
from rbfbook.least_squares import nrmse
from rbfbook.niche.credit import Niches
from rbfbook.niche.defaults import LITERAL_DEFAULTS

X = np.random.default_rng(0).random((120, 2))
Y = np.sin(6 * X[:, 0]) * X[:, 1]


def make_model(n_generations=30, **parameters):
    """Create a seeded estimator of 12 units, which replaces 3 of them per generation."""
    return NicheGARegressor(12, n_generations, random_state=0, **parameters)


def compute_error_curve(**parameters):
    """Return the training NRMSE of each generation of a run."""
    return [state.nrmse for state in make_model(**parameters).generations(X, Y)]


def find_replaced_units(before, after):
    """Return the indices of the units whose centres differ between two generations."""
    return np.flatnonzero((before.network.centres != after.network.centres).any(axis=1)).tolist()


def test_fit_records_every_generation_and_keeps_the_best():
    states = list(make_model().generations(X, Y))
    model = make_model().fit(X, Y)
    assert [state.generation for state in states] == list(range(31))
    assert [state.nrmse for state in states] == model.history_["nrmse"].tolist()
    best = min(states, key=lambda state: state.nrmse)
    assert best.network.to_python() == model.network_.to_python()


def test_state_credit_and_error_match_its_network():
    for state in make_model(5, ridge=0).generations(X, Y):
        network = state.network
        A = np.exp(-(((X[:, None] - network.centres) / network.radii) ** 2).sum(axis=2))
        expected = niche_credit(A - A.mean(axis=0), (Y - Y.mean()) / Y.std())
        assert state.credit == pytest.approx(expected, rel=1e-4, abs=1e-6)
        assert state.nrmse == pytest.approx(nrmse(Y, network.predict(X)), rel=1e-4)


def test_later_generations_do_not_modify_yielded_state():
    def take_snapshot(state):
        return state.credit.tolist(), state.network.to_python()

    expected = [take_snapshot(state) for state in make_model().generations(X, Y)]
    states = list(make_model().generations(X, Y))
    assert [take_snapshot(state) for state in states] == expected


def test_state_is_read_only():
    state = next(make_model().generations(X, Y))
    with pytest.raises(ValueError, match="read-only"):
        state.credit[0] = 0
    with pytest.raises(dataclasses.FrozenInstanceError):
        state.nrmse = 0


def test_generations_does_not_modify_fitted_estimator():
    model = make_model().fit(X[:, :1], Y)
    expected = model.predict(X[:, :1])
    list(model.generations(X, Y))
    assert (model.predict(X[:, :1]) == expected).all()


def test_generations_restores_thread_limits_before_each_yield():
    with threadpool_limits(2):
        expected = threadpool_info()
        for _ in make_model().generations(X, Y):
            assert threadpool_info() == expected


def test_generations_validates_data_before_first_iteration():
    with pytest.raises(ValueError, match="NaN"):
        make_model().generations(X, np.full(120, np.nan))


@pytest.mark.parametrize("parent_index", [0, 7])
def test_only_units_with_positive_fitness_become_parents(parent_index):
    replaced = [2, 3, 4]
    model = make_model(
        n_generations=1,
        creep=0,
        jumps=0,
        selection=lambda niches: np.arange(12) == parent_index,
        replacement=lambda niches, count, rng: np.arange(count) + 2,
    )
    before, after = (state.network.centres for state in model.generations(X, Y))
    assert (after[replaced] == before[parent_index]).all()
    assert (np.delete(after, replaced, axis=0) == np.delete(before, replaced, axis=0)).all()


def test_selection_function_matches_equivalent_named_rule():
    expected = compute_error_curve(selection="absolute_credit")
    assert compute_error_curve(selection=lambda niches: np.abs(niches.credit)) == expected
    assert expected != compute_error_curve()


def test_replacement_function_matches_equivalent_named_rule():
    curve = compute_error_curve(replacement=lambda niches, count, rng: niches.most_redundant(count))
    assert curve == compute_error_curve()


def test_literal_replaces_units_of_least_absolute_credit_without_backward_elimination(monkeypatch):
    monkeypatch.delattr(Niches, "most_redundant")
    for before, after in pairwise(make_model(literal=True).generations(X, Y)):
        replaced = find_replaced_units(before, after)
        magnitudes = np.abs(before.credit)
        assert np.sort(magnitudes[replaced]).tolist() == np.sort(magnitudes)[:3].tolist()


def test_literal_equals_passing_literal_defaults():
    assert compute_error_curve(literal=True) == compute_error_curve(**LITERAL_DEFAULTS)


def test_explicit_parameter_overrides_literal_default():
    curve = compute_error_curve(literal=True, selection="absolute_credit")
    assert curve != compute_error_curve(literal=True)


def test_clip_affects_run_only_through_credit():
    unclipped = compute_error_curve(selection="uniform", clip=None)
    assert unclipped == compute_error_curve(selection="uniform", clip=(1, 2))
    assert compute_error_curve(clip=None) != compute_error_curve(clip=(1, 2))


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        (lambda niches: np.full(12, np.nan), "unit 0 the fitness nan"),
        (lambda niches: np.full(12, np.inf), "infinite"),
        (lambda niches: niches.credit, "negative"),
        (lambda niches: np.ones(11), "each of the 12 units"),
        (lambda niches: None, "each of the 12 units"),
        (lambda niches: niches.credit.clip(0, out=niches.credit), "read-only"),
        ("fittest", "must be one of"),
    ],
)
def test_fit_rejects_invalid_selection(selection, message):
    with pytest.raises(ValueError, match=message):
        make_model(selection=selection).fit(X, Y)


@pytest.mark.parametrize(
    ("indices", "message"),
    [
        ([0, 1], "3 distinct units"),
        ([0, 1, 1], "3 distinct units"),
        ([0, 11, -1], "from 0 to 11"),
        ([0, 1, 12], "from 0 to 11"),
        ([0.0, 1.0, 2.0], "as integers"),
        (np.arange(12) < 3, "must return the indices"),
    ],
)
def test_fit_rejects_invalid_result_of_replacement_function(indices, message):
    with pytest.raises(ValueError, match=message):
        make_model(replacement=lambda niches, count, rng: indices).fit(X, Y)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"literal": True, "replacement": "redundant"}, "cannot be combined with replacement"),
        ({"literal": "no"}, "True or False"),
    ],
)
def test_fit_rejects_invalid_use_of_literal(parameters, message):
    with pytest.raises(ValueError, match=message):
        make_model(**parameters).fit(X, Y)


@pytest.fixture
def radii_by_generation(rng):
    """The radii of a run on [0, 1] with widths=(0.2, 0.3), and no creep, crossover or mutation."""
    X = np.r_[[[0.0], [1.0]], rng.random((200, 1))]
    model = make_model(widths=(0.2, 0.3), creep=0, jumps=0)
    return [state.network.radii.ravel() for state in model.generations(X, X[:, 0] ** 2)]


def test_initial_radii_lie_within_widths(radii_by_generation):
    radii = radii_by_generation[0]
    assert 0.19 < radii.min() < radii.max() < 0.31


def test_no_new_radius_appears_without_creep_or_jumps(radii_by_generation):
    assert set(radii_by_generation[-1]) <= set(radii_by_generation[0])
