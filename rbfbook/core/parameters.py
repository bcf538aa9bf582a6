"""Validate parameters. Each error names the parameter, its value and the valid values."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np


def check_integer(name: str, value: Any, minimum: int = 1) -> None:
    """Raise ValueError unless ``value`` is an integer of at least ``minimum``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be an integer of at least {minimum}, got {value!r}.")


def check_real(name: str, value: Any, minimum: float = 0.0) -> None:
    """Raise ValueError unless ``value`` is a finite number of at least ``minimum``."""
    if not isinstance(value, Real) or not minimum <= float(value) < np.inf:
        raise ValueError(f"{name} must be a finite number of at least {minimum}, got {value!r}.")


def check_boolean(name: str, value: Any) -> None:
    """Raise ValueError unless ``value`` is True or False."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, got {value!r}.")


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Raise ValueError unless ``value`` is one of ``choices``."""
    if not np.isscalar(value) or value not in choices:
        raise ValueError(f"{name} must be one of {list(choices)}, got {value!r}.")


def check_subset(name: str, values: Any, choices: Collection[str]) -> None:
    """Raise ValueError unless ``values`` is a collection of entries of ``choices``."""
    # Iterating over {"name": False} yields the key, which would enable what the user disabled.
    has_false_flag = isinstance(values, dict) and False in values.values()
    if has_false_flag or isinstance(values, str) or not isinstance(values, Collection):
        raise ValueError(f"{name} must be a tuple of names from {list(choices)}, got {values!r}.")
    for value in values:
        check_choice(f"Each entry of {name}", value, choices)
