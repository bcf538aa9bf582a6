"""Wrappers that keep user-defined crossovers and mutations from corrupting the population."""

import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from ..core.types import Array
from ..storage.fingerprint import compute_fingerprint
from ..storage.names import STORED_NAMES
from .individual import Individual
from .problem import Problem


@dataclass(eq=False)
class _CustomOperator:
    """A wrapper that passes copies of the parents to ``function``, and validates its children.

    The names of its instance attributes are hashed into checkpoints of format 2.
    """

    function: Callable[..., Any]
    parameter_names: ClassVar[tuple[str, ...]]

    def __post_init__(self) -> None:
        unwrapped = getattr(self.function, "func", self.function)  # a partial has no name
        self.__name__ = getattr(unwrapped, "__name__", type(unwrapped).__name__)
        try:
            inspect.signature(self.function, follow_wrapped=False).bind(*self.parameter_names)
        except TypeError:
            raise ValueError(
                f"specialities contains {self.function!r} where a function of "
                f"({', '.join(self.parameter_names)}) is expected."
            ) from None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _CustomOperator) and other.function is self.function

    def _check_child(self, child: Any, parents: list[Individual], problem: Problem) -> Individual:
        """Return a validated copy of ``child``, or the parent with the same genes."""
        try:
            if not isinstance(child, Individual):
                raise ValueError(f"it must be an Individual, got {type(child).__name__}.")
            inputs = _check_inputs(child.inputs, problem)
            neurons = _check_neurons(child.neurons, len(inputs), problem)
        except (TypeError, ValueError) as error:
            message = f"The operator {self.__name__} returned an invalid child: {error}"
            raise ValueError(message) from None
        for parent in parents:
            if parent.inputs == inputs and np.array_equal(parent.neurons, neurons):
                return parent  # whose error is already known
        return Individual(inputs, neurons)


class CustomMutation(_CustomOperator):
    """A user-defined mutation."""

    parameter_names = ("parent", "problem", "rng")

    def __call__(self, parent: Individual, problem: Problem, rng: Generator) -> Individual:
        child = self.function(_copy_individual(parent), problem, rng)
        return self._check_child(child, [parent], problem)


class CustomCrossover(_CustomOperator):
    """A user-defined crossover."""

    parameter_names = ("a", "b", "problem", "rng")

    def __call__(
        self, a: Individual, b: Individual, problem: Problem, rng: Generator
    ) -> list[Individual]:
        children = self.function(_copy_individual(a), _copy_individual(b), problem, rng)
        if not isinstance(children, tuple | list) or len(children) != 2:
            raise ValueError(
                f"The crossover {self.__name__} must return a pair of Individuals, "
                f"got {children!r}."
            )
        return [self._check_child(child, [a, b], problem) for child in children]


def describe_operator(operator: Callable[..., Any]) -> str:
    """Return a built-in operator's name, or a custom operator's name and fingerprint."""
    if not isinstance(operator, _CustomOperator):
        return STORED_NAMES[operator.__name__]
    python_version = "{}.{}".format(*sys.version_info)  # the fingerprint covers bytecode
    return f"{operator.__name__} {compute_fingerprint(operator.function)} (Python {python_version})"


def _copy_individual(individual: Individual) -> Individual:
    """Return a copy that shares no array with ``individual``."""
    return replace(individual, neurons=individual.neurons.copy())


def _check_inputs(inputs: Any, problem: Problem) -> tuple[int, ...]:
    """Return ``inputs`` as a tuple, if it holds valid feature indices in ascending order."""
    indices = list(inputs)
    are_integers = all(isinstance(j, Integral) and not isinstance(j, bool) for j in indices)
    is_ascending = are_integers and indices == sorted(set(indices))
    if not (indices and is_ascending and 0 <= indices[0] <= indices[-1] < problem.n_inputs):
        raise ValueError(
            f"inputs must be one or more indices from 0 to {problem.n_inputs - 1}, in ascending "
            f"order, got {inputs!r}."
        )
    return tuple(map(int, indices))


def _check_neurons(values: Any, n_features: int, problem: Problem) -> Array:
    """Return a validated float copy of the neurons, with each radius raised to the minimum."""
    neurons = np.array(values, float, order="C")
    if neurons.ndim != 2 or neurons.shape[1] != n_features + 1:
        raise ValueError(
            f"with {n_features} inputs, neurons must have shape (n_neurons, {n_features + 1}), "
            f"got {neurons.shape}."
        )
    if not 1 <= len(neurons) <= problem.max_units:
        raise ValueError(
            f"it has {len(neurons)} neurons, but must have from 1 to problem.max_units="
            f"{problem.max_units}. Return the parent if the change cannot be made."
        )
    if not np.isfinite(neurons).all():
        raise ValueError("neurons must be finite, but contains NaN or infinity.")
    radii = neurons[:, -1]
    if radii.min() < 0:
        raise ValueError(f"it has the negative radius {radii.min():g}. Take the absolute value.")
    np.maximum(radii, problem.least_radius, out=radii)
    return neurons
