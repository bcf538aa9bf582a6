"""Distinguish the user's own code from installed libraries, and find the values that it reads."""

import dis
import importlib.metadata
import os
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

STANDARD_LIBRARY = Path(os.__file__).parent
PROJECT_FILES = ("pyproject.toml", "setup.py")
# Code that calls these can read a global whose name is not in its bytecode.
DYNAMIC_LOOKUPS = {"globals", "eval", "exec"}
DYNAMIC_IMPORTS = {"import_module", "__import__"}
NOTEBOOK_HISTORY = {"In", "Out"}


def is_user_module(name: str) -> bool:
    """Return whether a module is Python code that belongs to no installed distribution.

    A project that was installed from a local directory, editable or not, is the user's too.
    """
    package = name.partition(".")[0]
    if package in ("rbfbook", *sys.builtin_module_names):
        return False
    if name == "__main__" or name not in sys.modules:
        return True
    for candidate in (name, package):  # a compiled package creates submodules without files
        namespace = getattr(sys.modules.get(candidate), "__dict__", {})
        if file := namespace.get("__file__"):
            return _is_user_file(file, candidate)
        if directories := list(namespace.get("__path__") or ()):  # a namespace package
            return all(_is_user_file(f"{path}/__init__.py", candidate) for path in directories)
    return True


def iter_referenced_values(function: FunctionType) -> Iterator[Any]:
    """Yield the global values that a function reads, and the user modules that it imports.

    For ``package.module.name``, the value is that of ``name``. Lazy imports are resolved.
    """
    namespace = function.__globals__
    instructions = list(_iter_instructions(function.__code__))
    operands = {item.argval for item in instructions if isinstance(item.argval, str)}
    has_dynamic_import = not DYNAMIC_IMPORTS.isdisjoint(operands)
    for index, instruction in enumerate(instructions):
        name = instruction.argval
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"):
            if name in namespace:
                yield _resolve_attributes(name, instructions[index + 1 :], namespace)
            elif name in DYNAMIC_LOOKUPS:
                yield _select_public_globals(namespace)
        elif instruction.opname == "IMPORT_NAME":
            level, from_names = (operand.argval for operand in instructions[index - 2 : index])
            from_names = from_names if isinstance(from_names, tuple) else ()
            yield _import_user_module(name, namespace, from_names, level)
        elif instruction.opname == "LOAD_CONST" and isinstance(name, str):
            # A string may name a global, as in pandas' "a > @limit", or a module to import.
            yield from (namespace.get(match) for match in re.findall(r"@(\w+)", name))
            if has_dynamic_import and re.fullmatch(r"\w+(\.\w+)*", name):
                yield _import_user_module(name, namespace)


def is_lazy_import(value: Any) -> bool:
    """Return whether ``value`` is the placeholder of a ``lazy import``."""
    return type(value).__name__ == "lazy_import"


def _resolve_attributes(
    name: str, following: list[dis.Instruction], namespace: dict[str, Any]
) -> Any:
    """Look up a global, and then the attributes that follow it for as long as they are modules'."""
    try:
        value = eval(name, namespace) if is_lazy_import(namespace[name]) else namespace[name]
    except ImportError:
        return None
    for instruction in takewhile(lambda item: item.opname == "LOAD_ATTR", following):
        if not isinstance(value, ModuleType):
            break
        value = getattr(value, instruction.argval, None)
    return value


def _select_public_globals(namespace: dict[str, Any]) -> dict[str, Any]:
    """Return all the globals except private names and a notebook's history."""
    names = [name for name in namespace if not name.startswith("_")]
    return {name: namespace[name] for name in names if name not in NOTEBOOK_HISTORY}


def _import_user_module(
    name: str, namespace: dict[str, Any], from_names: tuple[str, ...] = (), level: int = 0
) -> Any:
    """Execute an import statement if it names the user's code, and return what it depends on."""
    if not level and not _is_user_package(name.partition(".")[0]):
        return None
    try:
        module = __import__(name, namespace, None, from_names, level)
    except ImportError:  # the function may handle that itself
        return None
    values = [getattr(module, item, None) for item in from_names] or module
    return values, _compile_sources(module)  # an engine imports the files, which may be newer


def _compile_sources(module: ModuleType) -> dict[str, CodeType]:
    """Compile the current source of a module, and of the user modules that it has imported."""
    sources = {}
    pending = [module.__name__]
    for name in pending:
        namespace = vars(sys.modules[name])
        if file := namespace.get("__file__"):
            sources[name] = compile(Path(file).read_bytes(), file, "exec")
        for value in list(namespace.values()):
            attribute = "__name__" if isinstance(value, ModuleType) else "__module__"
            owner = str(getattr(value, attribute, ""))
            if owner in sys.modules and owner not in pending and is_user_module(owner):
                pending.append(owner)
    return sources


def _iter_instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """Yield the bytecode instructions of ``code`` and of the functions nested in it."""
    yield from (item for item in dis.get_instructions(code) if item.opname != "EXTENDED_ARG")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iter_instructions(constant)


def _is_user_package(name: str) -> bool:
    """Apply :func:`is_user_module` to a top-level package, without importing it."""
    if name in sys.modules:
        return is_user_module(name)
    spec = find_spec(name)
    return spec is not None and (spec.origin is None or _is_user_file(spec.origin, name))


@cache
def _is_user_file(file: str, module_name: str) -> bool:
    """Return whether a module's file is Python source that no metadata beside its package lists."""
    path = Path(file)
    if path.suffix != ".py":
        return False
    depth = module_name.count(".") + (path.stem == "__init__")
    root = path.parents[min(depth, len(path.parents) - 1)]
    package = module_name.partition(".")[0]
    if package in sys.stdlib_module_names and path.is_relative_to(STANDARD_LIBRARY):
        return False
    return not (root.is_dir() and package in _list_libraries(root, root.stat().st_mtime_ns))


@cache
def _list_libraries(directory: Path, modification_time: int) -> set[str]:
    """Return the top-level names that were installed in ``directory`` from a package index.

    ``modification_time`` invalidates the cache when something is installed there.
    """
    names = set()
    for distribution in importlib.metadata.distributions(path=[str(directory)]):
        if not _is_local_project(distribution):
            record = distribution.read_text("RECORD") or ""
            names.update((distribution.read_text("top_level.txt") or "").split())
            paths = (line.partition(",")[0] for line in record.splitlines())
            names.update(path.partition("/")[0].removesuffix(".py") for path in paths)
            if not record:  # as in some system packages
                names.add(distribution.metadata.get("Name", "").replace("-", "_").lower())
    return names


def _is_local_project(distribution: importlib.metadata.Distribution) -> bool:
    """Return whether metadata describes a source tree, or pure Python installed from one."""
    if distribution.read_text("SOURCES.txt"):  # setuptools leaves an egg-info in the source tree
        root = Path(str(distribution.locate_file("")))
        return any((path / name).exists() for path in (root, root.parent) for name in PROJECT_FILES)
    origin = distribution.origin  # PEP 610
    is_pure_python = "Root-Is-Purelib: true" in (distribution.read_text("WHEEL") or "")
    if origin is None or not origin.url.startswith("file:") or not is_pure_python:
        return False
    return Path.from_uri(origin.url).is_dir()  # conda records a directory of its build machine
