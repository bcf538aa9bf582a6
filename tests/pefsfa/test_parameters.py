"""The effect of each parameter of ``PEFSFARegressor`` on a short run."""

import numpy as np
import pytest

from rbfbook import PEFSFARegressor
from rbfbook.core.levenberg_marquardt import minimize_levenberg_marquardt
from rbfbook.least_squares import nrmse
from rbfbook.pefsfa import DEPARTURES, SPECIALITIES, island, mutation
from rbfbook.pefsfa.departures import DEFAULT_DEPARTURES
from rbfbook.pefsfa.island import NSGA2Island
from rbfbook.pefsfa.selection import select_survivors

X = np.random.default_rng(0).random((150, 5))
Y = np.sin(6 * X[:, 0]) * X[:, 2] + 2 * X[:, 3] + np.random.default_rng(1).normal(0, 0.05, 150)
ALL_OPERATOR_NAMES = {
    operator.__name__
    for crossover, mutations in SPECIALITIES.values()
    for operator in (crossover, *mutations)
}


def fit_model(n_generations=20, population_size=20, migration_interval=5, **parameters):
    """Fit a small seeded estimator to X and Y."""
    model = PEFSFARegressor(n_generations, population_size, migration_interval, random_state=0)
    return model.set_params(**parameters).fit(X, Y)


def export_front(model):
    """Return the source code of each network of the front, for exact comparisons."""
    return tuple(network.to_python() for network in model.front_["network"])


def get_operators_by_island(model):
    """Return the set of operator names that each island applied."""
    history = model.history_.query("event == 'generation'")
    return [set().union(*counts) for _, counts in history.groupby("island")["tried"]]


def exclude_departure(name):
    """Return the names of all the departures except ``name``."""
    return set(DEPARTURES) - {name}


def test_literal_islands_use_operators_of_section_2_6():
    shared_mutations = {"shift_centre", "shift_radius", "local_search"}
    assert get_operators_by_island(fit_model(literal=True)) == [
        {"two_point_inputs", "flip_input"},
        {"neuron_addition", "add_random", "delete_random", "add_at_worst_row", "add_beside_best"},
        {"blx_alpha", *shared_mutations},
        {"neurons_exchange", *shared_mutations},
    ]


def test_unspecialised_islands_each_use_every_operator():
    assert get_operators_by_island(fit_model(40, specialised=False)) == [ALL_OPERATOR_NAMES] * 4


def test_two_islands_partition_specialities():
    first, second = get_operators_by_island(fit_model(40, n_islands=2))
    assert first | second == ALL_OPERATOR_NAMES
    assert {"two_point_inputs", "blx_alpha"} <= first - second


@pytest.fixture(scope="module")
def history_without_migration():
    """The history of 45 generations on four islands that do not migrate."""
    return fit_model(45, 10, migration_interval=None, n_islands=4).history_


def test_run_without_migration_records_all_generations_and_no_migration(history_without_migration):
    assert "migration" not in set(history_without_migration["event"])
    generations = history_without_migration.query("event == 'generation'")
    assert generations.groupby("island").size().tolist() == [45] * 4


def test_islands_are_independent_without_migration(history_without_migration):
    history = fit_model(45, 10, migration_interval=None, n_islands=6).history_
    expected = history_without_migration["fitness"].tolist()
    assert history.query("island < 4")["fitness"].tolist() == expected


@pytest.mark.parametrize(
    ("topology", "senders"),
    [("full", [[1, 2, 3], [0, 2, 3], [0, 1, 3], [0, 1, 2]]), ("ring", [[3], [0], [1], [2]])],
)
def test_migration_follows_topology(topology, senders):
    history = fit_model(topology=topology).history_
    for migration in history.query("event == 'migration'").itertuples():
        records = history.query(f"event == 'generation' and generation == {migration.generation}")
        sender_records = records.iloc[senders[migration.island]]
        receiver_record = records.iloc[migration.island]
        assert migration.arrived == sum(map(len, sender_records["front"]))
        assert migration.fitness == min(*sender_records["fitness"], receiver_record["fitness"])


@pytest.mark.parametrize(
    ("stages", "expected_step_limits"),
    [((), set()), (("initial",), {5}), (("mutation",), {5}), (("final",), {100})],
    ids=["none", "initial", "mutation", "final"],
)
def test_local_search_runs_only_at_requested_stages(monkeypatch, stages, expected_step_limits):
    step_limits = []

    def record_step_limit(solution, max_steps):
        step_limits.append(max_steps)
        return minimize_levenberg_marquardt(solution, max_steps)

    monkeypatch.setattr(mutation, "minimize_levenberg_marquardt", record_step_limit)
    operator_names = set().union(*get_operators_by_island(fit_model(local_search=stages)))
    assert ("local_search" in operator_names) == (stages == ("mutation",))
    assert set(step_limits) == expected_step_limits
    if stages == ("initial",):
        assert len(step_limits) == 4 * 10  # the clustered half of each island


@pytest.mark.parametrize("topology", ["full", "ring"])
def test_final_search_covers_every_point_of_every_front(monkeypatch, topology):
    searched_points = set()

    def record_parent(parent, *args):
        searched_points.add((len(parent), parent.error))
        return mutation.local_search(parent, *args)

    monkeypatch.setattr(island, "local_search", record_parent)
    history = fit_model(topology=topology, local_search=["final"]).history_
    fronts = history.query("event == 'migration' and generation == 20")["front"]
    assert searched_points == {tuple(point) for front in fronts for point in front}


def test_literal_equals_no_departures_without_overfitting_filter(monkeypatch):
    monkeypatch.setattr(NSGA2Island, "_filter_overfitting", lambda self, config: None)
    assert export_front(fit_model(literal=True)) == export_front(fit_model(departures=()))


def test_default_equals_passing_default_departures():
    assert export_front(fit_model()) == export_front(fit_model(departures=DEFAULT_DEPARTURES))


@pytest.mark.parametrize(
    ("parameters", "expected_call_count"),
    [({"departures": ()}, 4), ({"departures": ["no_repeats"]}, 4), ({}, 4), ({"literal": True}, 0)],
)
def test_overfitting_filter_runs_unless_literal(monkeypatch, parameters, expected_call_count):
    calls = []
    monkeypatch.setattr(NSGA2Island, "_filter_overfitting", lambda self, config: calls.append(self))
    fit_model(0, **parameters)
    assert len(calls) == expected_call_count


def test_enabling_or_disabling_any_departure_changes_result():
    subsets = [DEPARTURES, (), *map(exclude_departure, DEPARTURES)]
    subsets += [[name] for name in DEPARTURES]
    assert len({export_front(fit_model(10, departures=subset)) for subset in subsets}) == 12


def test_ranked_information_admits_weak_features_to_initial_masks():
    def get_mask_union(departures):
        return sum(fit_model(0, departures=departures).history_["masks"]) > 0

    unranked = get_mask_union(exclude_departure("ranked_information"))
    assert unranked.tolist() == [False, False, False, True, False]
    assert get_mask_union(["ranked_information"]).all()


@pytest.mark.parametrize(
    ("departures", "expects_duplicates"),
    [(exclude_departure("no_repeats"), True), (["no_repeats"], False)],
    ids=["disabled", "enabled"],
)
def test_no_repeats_removes_duplicates_before_selection(
    monkeypatch, departures, expects_duplicates
):
    duplicate_counts = []

    def record_duplicates(pool, count):
        duplicate_counts.append(len(pool) - len({individual.genome for individual in pool}))
        return select_survivors(pool, count)

    monkeypatch.setattr(island, "select_survivors", record_duplicates)
    fit_model(5, departures=departures)
    assert any(duplicate_counts) == expects_duplicates


def test_search_everywhere_applies_local_search_on_every_island():
    operators = get_operators_by_island(fit_model(departures=["search_everywhere"]))
    assert ["local_search" in names for names in operators] == [True] * 4


def test_first_two_islands_skip_local_search_without_search_everywhere():
    model = fit_model(departures=exclude_departure("search_everywhere"))
    first, second, *_ = get_operators_by_island(model)
    assert "local_search" not in first | second


def test_final_weights_are_regularised_only_with_marginal_likelihood():
    def compute_excess_error(departures):
        """Return the network's training NRMSE minus that of least squares on its units."""
        network = fit_model(5, departures=departures, local_search=()).network_
        A = np.exp(-(((X[:, None] - network.centres) / network.radii) ** 2).sum(axis=2))
        A = np.column_stack([A, np.ones(len(A))])
        return nrmse(Y, network.predict(X)) - nrmse(Y, A @ np.linalg.lstsq(A, Y)[0])

    assert compute_excess_error(exclude_departure("marginal_likelihood")) < 1e-10
    assert compute_excess_error(["marginal_likelihood"]) > 1e-10


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"specialised": "ring"}, "True or False"),
        ({"topology": "star"}, "must be one of"),
        ({"departures": "no_repeats"}, "tuple of names"),
        ({"departures": ["no repeats"]}, "must be one of"),
        ({"departures": ["no_repeats"], "literal": True}, "cannot be combined with departures"),
        ({"departures": {"no_repeats": False}}, "tuple of names"),
        ({"local_search": True}, "tuple of names"),
    ],
)
def test_fit_rejects_invalid_parameter(parameters, message):
    with pytest.raises(ValueError, match=message):
        fit_model(**parameters)
