"""Section 2.6: the operators of each island, as a table that users can modify."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from . import crossover, mutation
from .custom_operators import CustomCrossover, CustomMutation

type Operator = Callable[..., Any]
type Specialities = Mapping[str, tuple[Operator, Sequence[Operator]]]

# Section 2.6 swaps the numbers of crossovers 1 and 4, so these follow its descriptions.
SPECIALITIES: dict[str, tuple[Operator, list[Operator]]] = {
    "inputs": (crossover.two_point_inputs, [mutation.flip_input]),
    "structure": (
        crossover.neuron_addition,
        [
            mutation.add_random,
            mutation.delete_random,
            mutation.add_at_worst_row,
            mutation.add_beside_best,
        ],
    ),
    "parameters": (
        crossover.blx_alpha,
        [mutation.shift_centre, mutation.shift_radius, mutation.local_search],
    ),
    "exchange": (
        crossover.neurons_exchange,
        [mutation.shift_centre, mutation.shift_radius, mutation.local_search],
    ),
}

# A copy, so that a user's modification of SPECIALITIES itself is detected.
PAPER_SPECIALITIES = {
    name: (cross, list(mutations)) for name, (cross, mutations) in SPECIALITIES.items()
}
_PAPER_CROSSOVERS = [cross for cross, _ in PAPER_SPECIALITIES.values()]
_PAPER_MUTATIONS = [mutate for _, mutations in PAPER_SPECIALITIES.values() for mutate in mutations]


def wrap_custom_operators(specialities: Specialities) -> Specialities:
    """Validate the table, and wrap each operator that is not the paper's in checks."""
    if not isinstance(specialities, Mapping) or not specialities:
        raise ValueError(
            f"specialities must be a dict of name: (crossover, [mutations]), got {specialities!r}."
        )
    wrapped = {}
    operators = []
    for name, entry in specialities.items():
        match name, entry:
            case str(), [cross, [*mutations]]:
                cross = cross if cross in _PAPER_CROSSOVERS else CustomCrossover(cross)
                mutations = [
                    mutate if mutate in _PAPER_MUTATIONS else CustomMutation(mutate)
                    for mutate in mutations
                ]
                wrapped[name] = cross, mutations
                operators += [cross, *mutations]
            case _:
                raise ValueError(
                    "Each entry of specialities must be 'name': (crossover, [mutations]), "
                    f"got {name!r}: {entry!r}."
                )
    _deduplicate_names(operators)
    return wrapped


def assign_specialities(island_index: int, n_islands: int, specialities: Specialities) -> list[str]:
    """Return the names of one island's specialities, which are assigned in round-robin order."""
    stride = min(n_islands, len(specialities))
    return list(specialities)[island_index % stride :: stride]


def _deduplicate_names(operators: list[Operator]) -> None:
    """Number the custom operators that share a name, since ``history_`` counts by name."""
    by_name = {operator.__name__: [operator] for operator in _PAPER_CROSSOVERS + _PAPER_MUTATIONS}
    for operator in operators:
        same_name = by_name.setdefault(operator.__name__, [])
        if operator not in same_name:
            same_name.append(operator)
        if same_name.index(operator):
            operator.__name__ += f" {same_name.index(operator) + 1}"
