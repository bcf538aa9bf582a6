"""Pickling for the engines, with the user's code serialized by value.

A plain pickle stores only a function's name. An engine cannot import a function from a notebook,
and may have imported an older version of the user's file.
"""

import io
import marshal
import operator
import sys
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

from ..storage.user_code import is_lazy_import, is_user_module, iter_referenced_values

_CACHED_FUNCTION_TYPE: Any = type(lru_cache(abs))  # even cloudpickle stores these by name


def serialize_value(value: Any) -> bytes:
    """Return bytes from which ``pickle.loads`` restores ``value`` on any engine."""
    import cloudpickle  # part of the cluster extra

    registered_modules = []

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, obj: Any) -> Any:
            """Serialize ``obj`` by value if it is the user's code."""
            if isinstance(obj, CodeType):  # cloudpickle would drop its file name from tracebacks
                return marshal.loads, (marshal.dumps(obj),)
            if isinstance(obj, _CACHED_FUNCTION_TYPE) and is_user_module(obj.__module__):
                return _make_cached_function, (obj.__wrapped__, obj.cache_parameters())
            if is_lazy_import(obj):  # the placeholder cannot be pickled
                return operator.getitem, ([obj.resolve()], 0)
            if isinstance(obj, FunctionType) and any(map(is_lazy_import, obj.__globals__.values())):
                list(iter_referenced_values(obj))  # imports the submodules that it reads
            module = _find_user_module(obj)
            if module and module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                registered_modules.append(module)
            return super().reducer_override(obj)

    buffer = io.BytesIO()
    try:
        Pickler(buffer).dump(value)
    finally:
        for module in registered_modules:
            cloudpickle.unregister_pickle_by_value(module)
    return buffer.getvalue()


def _make_cached_function(function: FunctionType, cache_parameters: dict[str, Any]) -> Any:
    """Wrap ``function`` in a new ``lru_cache``."""
    return lru_cache(**cache_parameters)(function)


def _find_user_module(obj: Any) -> ModuleType | None:
    """Return the importable user module that is ``obj`` or defines it, or None."""
    if isinstance(obj, ModuleType):
        name = obj.__name__
    elif isinstance(obj, FunctionType | type):
        name = obj.__module__
    else:
        return None
    return sys.modules.get(name) if name != "__main__" and is_user_module(name) else None
