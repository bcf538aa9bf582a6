import copy
from functools import partial

import numpy as np
import pandas as pd
import pytest

from rbfbook import PEFSFARegressor
from rbfbook.pefsfa import SPECIALITIES, Individual, crossover, mutation

X = np.random.default_rng(0).random((100, 3))
Y = np.sin(6 * X[:, 0]) * X[:, 2]


def make_model(specialities=None, **parameters):
    """Create a seeded estimator with 8 generations of 20 individuals per island."""
    return PEFSFARegressor(8, 20, 4, specialities=specialities, random_state=0, **parameters)


def make_model_with_mutation(mutate):
    """Create an estimator in which ``mutate`` replaces the mutations of island 2."""
    return make_model(SPECIALITIES | {"parameters": (crossover.blx_alpha, [mutate])})


def fit_and_export_front(model, **fit_arguments):
    """Fit ``model``, and return the source code of each network of its front."""
    return [network.to_python() for network in model.fit(X, Y, **fit_arguments).front_["network"]]


def scale_radii(parent, problem, rng, factor=1.1):
    """Multiply every radius by ``factor``, as a custom mutation."""
    return parent.with_neurons(np.hstack([parent.centres, factor * parent.radii]))


def test_history_records_custom_operator_by_name_on_its_island():
    model = make_model_with_mutation(partial(scale_radii, factor=1.2)).fit(X, Y)
    records = model.history_.dropna(subset="tried").itertuples()
    assert {record.island for record in records if "scale_radii" in record.tried} == {2}


def test_wrapping_built_in_operators_does_not_change_result():
    def wrap_operator(operator):
        # "search_everywhere" would add local_search again beside a wrapped copy.
        return operator if operator is mutation.local_search else partial(operator)

    wrapped = {
        name: (wrap_operator(cross), [wrap_operator(mutate) for mutate in mutations])
        for name, (cross, mutations) in SPECIALITIES.items()
    }
    expected = fit_and_export_front(make_model())
    assert fit_and_export_front(make_model(SPECIALITIES)) == expected
    assert fit_and_export_front(make_model(wrapped)) == expected


def test_fit_accepts_single_speciality_without_mutations():
    model = make_model({"only": (crossover.blx_alpha, [])}, literal=True).fit(X, Y)
    assert set().union(*model.history_["tried"].dropna()) == {"blx_alpha"}


def scale_radii_in_place(parent, problem, rng):
    """Apply ``scale_radii`` by modifying the parent."""
    parent.radii *= 1.1
    return parent


def scale_radii_with_stale_error(parent, problem, rng):
    """Apply ``scale_radii``, but leave the parent's error on the child."""
    child = copy.copy(parent)
    child.neurons = scale_radii(parent, problem, rng).neurons
    return child


@pytest.mark.parametrize("mutate", [scale_radii_in_place, scale_radii_with_stale_error])
def test_modified_parent_or_stale_error_does_not_change_result(mutate):
    expected = fit_and_export_front(make_model_with_mutation(scale_radii))
    assert fit_and_export_front(make_model_with_mutation(mutate)) == expected


def test_cached_local_errors_are_invalidated_when_operator_modifies_parent():
    def check_cache(parent, problem, rng):
        problem.local_errors(parent)
        parent.centres += 0.1
        uncached = parent.with_neurons(parent.neurons.copy())
        assert np.array_equal(problem.local_errors(parent), problem.local_errors(uncached))
        return parent

    history = make_model_with_mutation(check_cache).fit(X, Y).history_
    assert any("check_cache" in counts for counts in history["tried"].dropna())


def test_operators_with_same_name_are_numbered_and_their_search_steps_counted():
    searches = [partial(mutation.local_search, n_steps=n_steps) for n_steps in (2, 7)]
    specialities = {"only": (crossover.blx_alpha, searches)}
    history = make_model(specialities, n_islands=1, local_search=()).fit(X, Y).history_
    call_counts = pd.DataFrame(history["tried"].dropna().tolist()).sum()
    search_steps = 2 * call_counts["local_search 2"] + 7 * call_counts["local_search 3"]
    assert history["evaluations"].max() == 20 + 8 * 20 + search_steps


def test_zero_radius_is_raised_to_minimum():
    model = make_model_with_mutation(partial(scale_radii, factor=0)).fit(X, Y)
    assert min(network.radii.min() for network in model.front_["network"]) > 0.05


@pytest.mark.parametrize(
    ("make_child", "message"),
    [
        (lambda parent: None, "must be an Individual, got NoneType"),
        (lambda parent: parent.neurons, "must be an Individual"),
        (lambda parent: parent.with_neurons(parent.neurons * np.nan), "NaN"),
        (lambda parent: parent.with_neurons(-parent.neurons), "negative radius"),
        (lambda parent: parent.with_neurons(parent.centres), "must have shape"),
        (lambda parent: parent.with_neurons(parent.neurons[0]), "must have shape"),
        (lambda parent: parent.with_neurons(parent.neurons[:0]), "has 0 neurons"),
        (lambda parent: parent.with_neurons(np.tile(parent.neurons, (21, 1))), "max_units"),
        (lambda parent: Individual((), parent.radii), "one or more indices from 0 to 2"),
        (lambda _: Individual((3,), np.ones((1, 2))), "one or more indices from 0 to 2"),
        (lambda _: Individual((-1,), np.ones((1, 2))), "one or more indices from 0 to 2"),
        (lambda _: Individual((1, 0), np.ones((1, 3))), "ascending order"),
        (lambda _: Individual((False, True), np.ones((1, 3))), "one or more indices from 0 to 2"),
    ],
)
def test_invalid_child_error_names_operator(make_child, message):
    def return_invalid_child(parent, problem, rng):
        return make_child(parent)

    with pytest.raises(
        ValueError, match=f"return_invalid_child returned an invalid child.*{message}"
    ):
        make_model_with_mutation(return_invalid_child).fit(X, Y)


@pytest.mark.parametrize(
    ("specialities", "message"),
    [
        ({}, "must be a dict"),
        ([crossover.blx_alpha], "must be a dict"),
        ({"a": (crossover.blx_alpha, scale_radii)}, r"\(crossover, \[mutations\]\)"),
        ({"a": (mutation.add_random, [])}, r"function of \(a, b, problem, rng\)"),
        ({"a": (crossover.blx_alpha, ["scale_radii"])}, r"function of \(parent, problem, rng\)"),
        ({"a": (lambda a, b, problem, rng: a, [])}, "must return a pair"),
        ({"a": (lambda a, b, problem, rng: (a, None), [])}, "invalid child"),
        ({"a": (lambda a, b, problem, rng: problem.rows.y.sort(), [])}, "read-only"),
    ],
)
def test_fit_rejects_invalid_specialities(specialities, message):
    with pytest.raises(ValueError, match=message):
        make_model(specialities).fit(X, Y)


@pytest.fixture
def checkpoint_path(tmp_path):
    """The path of a checkpoint that does not exist yet."""
    return tmp_path / "run.json"


def test_checkpoint_resumes_with_equal_custom_operator(checkpoint_path):
    original = make_model_with_mutation(partial(scale_radii, factor=1.2))
    expected = fit_and_export_front(original, checkpoint=checkpoint_path)
    resumed = make_model_with_mutation(partial(scale_radii, factor=1.2))
    assert fit_and_export_front(resumed, checkpoint=checkpoint_path) == expected


@pytest.mark.parametrize(
    "other_model",
    [
        make_model(),
        make_model(dict(reversed(SPECIALITIES.items()))),
        make_model_with_mutation(partial(scale_radii, factor=1.3)),
    ],
    ids=["default", "reordered", "other argument"],
)
def test_checkpoint_rejects_other_operators(checkpoint_path, other_model):
    original = make_model_with_mutation(partial(scale_radii, factor=1.2))
    original.fit(X, Y, checkpoint=checkpoint_path)
    with pytest.raises(ValueError, match="was created with specialities"):
        other_model.fit(X, Y, checkpoint=checkpoint_path)


def test_default_checkpoint_resumes_with_copy_of_specialities(checkpoint_path):
    expected = fit_and_export_front(make_model(), checkpoint=checkpoint_path)
    resumed = make_model(dict(SPECIALITIES))
    assert fit_and_export_front(resumed, checkpoint=checkpoint_path) == expected


def test_default_checkpoint_rejects_modified_global_specialities(checkpoint_path, monkeypatch):
    make_model().fit(X, Y, checkpoint=checkpoint_path)
    monkeypatch.setitem(SPECIALITIES, "parameters", (crossover.blx_alpha, [scale_radii]))
    with pytest.raises(ValueError, match="was created with specialities"):
        make_model().fit(X, Y, checkpoint=checkpoint_path)
