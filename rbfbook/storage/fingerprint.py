"""Content hashes of functions and values, which are equal in every process that defines them alike.

There are three rules. What a library defines is identified by its name. The user's code is
identified by its instructions and the values that it reads. Any other object is identified by the
parts from which pickle would rebuild it. A false match would return a stale result, so in doubt
two values differ.
"""

import dis
import gc
import hashlib
import inspect
import io
import re
import sys
import weakref
from collections.abc import Iterable, Iterator, MappingView
from types import CellType, CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

from .names import STORED_NAMES
from .user_code import is_lazy_import, is_user_module, iter_referenced_values

DIGEST_LENGTH = 16  # hexadecimal digits of a short hash
# Attributes that describe code or cache something about it, and do not affect what it computes
IGNORED_ATTRIBUTES = {
    *("__doc__", "__module__", "__firstlineno__", "__annotate__", "__annotate_func__"),
    *("__annotations__", "__annotations_cache__", "__conditional_annotations__"),
    *("__dict__", "__weakref__", "__slotnames__", "_abc_impl", "_sklearn_version"),
    *("__builtins__", "__spec__", "__loader__", "__file__", "__cached__", "__path__"),
    "__warningregistry__",
}
SESSION_PACKAGES = ("IPython.", "ipykernel.")  # their objects hold a notebook's whole history
IGNORED_CODE_FLAGS = inspect.CO_HAS_DOCSTRING | inspect.CO_NESTED


def compute_fingerprint(value: Any) -> str:
    """Hash ``value``. A user-defined function is hashed by its code and the values that it reads.

    >>> compute_fingerprint(lambda x: 2 * x) == compute_fingerprint(lambda x: 2 * x)
    True
    >>> compute_fingerprint(lambda x: 2 * x) == compute_fingerprint(lambda x: 3 * x)
    False
    """
    while True:  # hashing imports what the code would import, which adds attributes to packages
        module_count = len(sys.modules)
        digest = _hash_graph(value)
        if len(sys.modules) == module_count:
            return digest


def hash_text(text: str) -> str:
    """Return a short SHA-256 hash. It begins with a letter, so no spreadsheet sees a number."""
    return "h" + hashlib.sha256(text.encode()).hexdigest()[:DIGEST_LENGTH]


def _hash_graph(root: Any) -> str:
    """Hash an object graph depth first, visiting each object once. A stack allows any depth."""
    visited: dict[int, tuple[Any, str]] = {}  # holding each object keeps its id unique
    stack: list[tuple[Any, Iterator[Any], list[str]]] = [([root], iter([root]), [])]
    while True:
        container, remaining_parts, hashes = stack[-1]
        for part in remaining_parts:
            part = part.resolve() if is_lazy_import(part) else part
            if text := _format_scalar(part):
                hashes.append(text)
            elif id(part) in visited:
                hashes.append(visited[id(part)][1])
            else:
                visited[id(part)] = part, f"cycle {len(stack)}"
                stack.append((part, iter(_get_parts(part)), []))
                break
        else:
            stack.pop()
            ordered = sorted(hashes) if type(container) in (set, frozenset) else hashes
            is_builtin = type(container).__module__ == "builtins"
            digest = hash_text(f"{is_builtin and type(container).__name__} {ordered}")
            if not stack:
                return digest
            visited[id(container)] = container, digest
            stack[-1][2].append(digest)


def _format_scalar(value: Any) -> str | None:
    """Return a string that identifies a built-in scalar, or None for any other value."""
    if value is None or type(value) in (bool, float, complex, str):
        return repr(value)
    if type(value) is int:
        return hex(value)
    return f"bytes {hashlib.sha256(value).hexdigest()}" if type(value) is bytes else None


def _get_parts(value: Any) -> Iterable[Any]:
    """Return the simpler values that determine ``value``."""
    if type(value) in (list, tuple, set, frozenset):
        return value
    if type(value) in (dict, MappingProxyType):
        items = list(value.items())
        return [(k, v) for k, v in items if not (isinstance(k, str) and k in IGNORED_ATTRIBUTES)]
    if str(type(value).__module__).startswith(SESSION_PACKAGES):
        return []
    if name := _find_library_name(value):
        return [name]
    match value:
        case FunctionType():
            defaults = [value.__defaults__, value.__kwdefaults__]
            state = [value.__closure__, vars(value), list(iter_referenced_values(value))]
            return [value.__code__, *defaults, *state]
        case CodeType():
            signature = [value.co_varnames, value.co_argcount, value.co_kwonlyargcount]
            flags = value.co_flags & ~IGNORED_CODE_FLAGS
            return [*signature, flags, value.co_exceptiontable, *_iter_operations(value)]
        case type():
            return [value.__name__, value.__bases__, type(value), vars(value)]
        case ModuleType():
            return [vars(value)]
        case CellType():
            return [value.cell_contents] if value != CellType() else []
        case MethodType():
            return [value.__func__, value.__self__]
        case staticmethod() | classmethod():
            return [value.__func__]
        case property():
            return [value.fget, value.fset, value.fdel]
        case io.TextIOWrapper():
            return [getattr(value, "name", None)]
        case weakref.ref():
            return [value()]
        case MappingView():
            return list(value)  # type: ignore[call-overload]
    return _reduce_object(value)


def _find_library_name(value: Any) -> str | None:
    """Return the name of a library's module, or of an object that such a module defines.

    That includes instances, such as ``scipy.stats.cauchy`` and numpy's global random generator.
    """
    if isinstance(value, ModuleType):
        is_library = sys.modules.get(value.__name__) is value and not is_user_module(value.__name__)
        return value.__name__ if is_library else None
    module_name = getattr(value, "__module__", None) or type(value).__module__
    if not isinstance(module_name, str) or is_user_module(module_name):
        return None
    members = list(getattr(sys.modules.get(module_name), "__dict__", {}).items())
    name = next((name for name, member in members if member is value), None)
    if module_name.startswith("rbfbook.") and name in STORED_NAMES:  # it may be moved or renamed
        return f"rbfbook.{STORED_NAMES[name]}"
    return name and f"{module_name}.{name}"


def _iter_operations(code: CodeType) -> Iterator[Any]:
    """Yield the name and the operand of each instruction, except docstrings and line numbers."""
    instructions = list(dis.get_instructions(code))
    for instruction, following in zip(
        instructions, instructions[1:] + instructions[:1], strict=True
    ):
        # The body of a class assigns its own docstring and line number.
        if following.opname != "STORE_NAME" or following.argval not in IGNORED_ATTRIBUTES:
            yield from (instruction.opname, instruction.argval)


def _reduce_object(value: Any) -> list[Any]:
    """Return the parts from which pickle would rebuild an object, or else all that it refers to."""
    try:
        reduced = value.__reduce_ex__(4)
    except Exception:  # such as a lock or a generator. Libraries raise many types of exception.
        return [type(value), re.sub(r"0x\w+", "", repr(value)), *gc.get_referents(value)]
    if isinstance(reduced, str):  # pickle stores only the name of a compiled or cached function
        wrapped = getattr(value, "__wrapped__", None) or gc.get_referents(value)
        return [reduced, getattr(value, "__module__", None), wrapped]
    parts = [list(part) if isinstance(part, Iterator) else part for part in reduced]
    is_user_object = is_user_module(type(value).__module__)  # __getstate__ may omit attributes
    return [type(value), *parts, is_user_object and getattr(value, "__dict__", None)]
