"""The fingerprint in checkpoints of format 2 and study files of format 1.

It overlooks some edits, so it serves only to recognise those files. It must never change.
"""

import dis
import hashlib
import site
import sys
import sysconfig
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from ..names import STORED_NAMES, get_stored_name

_LIBRARY_DIRECTORIES = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
)


def _is_user_module(name: str) -> bool:
    """Return whether a module is the user's notebook, script or file, and not a library."""
    if name == "__main__" or name not in sys.modules:
        return True
    return _is_user_file(name, getattr(sys.modules[name], "__file__", None) or "")


def _is_user_file(module_name: str, file: str) -> bool:
    """Return whether ``file`` is Python source outside rbfbook and the library directories."""
    is_ours = module_name.partition(".")[0] == "rbfbook"
    return file.endswith(".py") and not file.startswith(_LIBRARY_DIRECTORIES) and not is_ours


def compute_legacy_fingerprint(value: Any) -> str:
    """Hash ``value``, including the code of its functions and the values that they read."""
    return _hash_value(value, ancestor_ids=())


def _hash_value(value: Any, ancestor_ids: tuple[int, ...]) -> str:
    """Hash ``value`` recursively. ``ancestor_ids`` detects reference cycles."""
    if id(value) in ancestor_ids:
        return "itself"
    if value is None or isinstance(value, int | float | str | bytes):
        text = repr(value)
    else:
        hashes = [_hash_value(part, (*ancestor_ids, id(value))) for part in _get_parts(value)]
        ordered = sorted(hashes) if isinstance(value, set | frozenset) else hashes
        text = " ".join([get_stored_name(type(value)), *ordered])
    return hashlib.sha256(text.encode()).hexdigest()


def _get_parts(value: Any) -> Any:
    """Return the simpler values that determine ``value``."""
    match value:
        case list() | tuple() | set() | frozenset():
            return value
        case dict():
            return list(value.items())
        case ModuleType():
            return [value.__name__]
        case FunctionType() | type() if _is_library_definition(value):
            if value.__module__.startswith("rbfbook."):  # a release may move or rename it
                return [STORED_NAMES.get(value.__qualname__, value.__qualname__), "rbfbook"]
            return [value.__qualname__, value.__module__]
        case FunctionType():
            defaults = [value.__defaults__, value.__kwdefaults__]
            closure = [cell.cell_contents for cell in value.__closure__ or ()]
            return [value.__code__, defaults, closure, _get_referenced_globals(value)]
        case CodeType():
            return [value.co_code, value.co_names, value.co_consts]
        case type():
            members = vars(value).items()
            public = {name: item for name, item in members if not name.startswith(("__", "_abc"))}
            return [value.__bases__, public, vars(value).get("__call__")]
        case staticmethod() | classmethod():
            return [value.__func__]
        case property():
            return [value.fget]
    return _reduce_object(value)


def _is_library_definition(value: FunctionType | type) -> bool:
    """Return whether a library defines ``value``, as opposed to a wrapper with a copied name."""
    if isinstance(value, type):
        return not _is_user_module(value.__module__)
    exported = getattr(sys.modules.get(value.__module__), value.__name__, None)
    return exported is value and not _is_user_module(value.__globals__["__name__"])


def _reduce_object(value: Any) -> list[Any]:
    """Return the parts from which pickle would rebuild an object, such as an array."""
    try:
        reduced = value.__reduce_ex__(2)
    except TypeError, RuntimeError:  # a lock or an open file, which holds no parameter
        return [type(value)]
    if isinstance(reduced, str):  # pickle stores only the name of a compiled or cached function
        return [reduced, getattr(value, "__module__", None), getattr(value, "__wrapped__", None)]
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]


def _get_referenced_globals(function: FunctionType) -> dict[str, Any]:
    """Return the global values that a function reads, including those in the user's modules."""
    instructions = list(_iter_instructions(function.__code__))

    def get_operands(*opnames: str) -> list[Any]:
        return [item.argval for item in instructions if item.opname in opnames]

    attributes = get_operands("LOAD_ATTR", "LOAD_METHOD")
    values = {name: function.__globals__.get(name) for name in get_operands("LOAD_GLOBAL")}
    for name, value in list(values.items()):
        if isinstance(value, ModuleType) and _is_user_module(value.__name__):
            values[name] = [getattr(value, attribute, None) for attribute in attributes]
    imports = {f"import {name}": _read_user_source(name) for name in get_operands("IMPORT_NAME")}
    return values | imports


def _read_user_source(module_name: str) -> bytes | None:
    """Return the source of a module's top-level package, or None if it is not the user's."""
    spec = find_spec(module_name.partition(".")[0]) if module_name else None
    if spec and spec.origin and _is_user_file(spec.name, spec.origin):
        return Path(spec.origin).read_bytes()
    return None


def _iter_instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """Yield the bytecode instructions of ``code`` and of the functions nested in it."""
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iter_instructions(constant)
