"""Lossless conversion between the state of a run and JSON data. Decoding executes no code."""

import base64
import dataclasses
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from typing import Any

import numpy as np

from .names import STORED_NAMES, get_stored_fields

type Constructors = Mapping[str, Callable[..., Any]]  # by the stored name of each class


def encode_value(value: Any) -> Any:
    """Convert ``value`` to JSON data, from which :func:`decode_value` restores it bit for bit."""
    match value:
        case np.generic():
            return encode_value(value.item())
        case float() if not np.isfinite(value):
            return {"float": str(value)}
        case None | str() | int() | float():
            return value
        case list():
            return [encode_value(item) for item in value]
        case tuple():
            return {"tuple": encode_value(list(value))}
        case dict():
            return {"dict": [[key, encode_value(item)] for key, item in value.items()]}
        case np.ndarray():
            data = base64.b64encode(value.tobytes()).decode()
            return {"array": [value.dtype.str, value.shape, data]}
        case np.random.Generator():
            return {"generator": value.bit_generator.state}
    return {STORED_NAMES[type(value).__name__]: encode_value(to_stored_fields(value))}


def decode_value(data: Any, constructors: Constructors) -> Any:
    """Invert :func:`encode_value`. Objects are created only through ``constructors``."""
    if isinstance(data, list):
        return [decode_value(item, constructors) for item in data]
    if not isinstance(data, dict):
        return data
    [(tag, content)] = data.items()
    match tag:
        case "float":
            return float(content)
        case "tuple":
            return tuple(decode_value(content, constructors))
        case "dict":
            return {key: decode_value(item, constructors) for key, item in content}
        case "array":
            dtype, shape, buffer = content
            return np.frombuffer(base64.b64decode(buffer), dtype).reshape(shape).copy()
        case "generator":
            generator = np.random.default_rng()
            generator.bit_generator.state = content
            return generator
    return constructors[tag](**decode_value(content, constructors))


def make_constructors(classes: Iterable[type]) -> Constructors:
    """Return the constructors with which :func:`decode_value` restores these dataclasses."""
    return {STORED_NAMES[cls.__name__]: partial(from_stored_fields, cls) for cls in classes}


def to_stored_fields(instance: Any) -> dict[str, Any]:
    """Return the fields of a dataclass instance, keyed by their names in files."""
    names = _get_field_names(instance.__class__)
    return {stored_name: getattr(instance, name) for stored_name, name in names.items()}


def from_stored_fields[T](cls: type[T], /, **stored_fields: Any) -> T:
    """Create a dataclass instance from fields that are keyed by their names in files."""
    names = _get_field_names(cls)  # type: ignore[arg-type]
    return cls(**{names[stored_name]: value for stored_name, value in stored_fields.items()})


@cache
def _get_field_names(cls: Any) -> dict[str, str]:
    """Return ``{name in files: field name}``. Raise KeyError if the table omits a field."""
    stored_names = get_stored_fields(cls.__name__)
    return {stored_names[field.name]: field.name for field in dataclasses.fields(cls)}
