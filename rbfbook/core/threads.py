"""Limit BLAS and OpenMP to one thread during a fit.

The matrices are too small to benefit from more threads, and engines would oversubscribe the cores.
numpy and scipy each bundle a BLAS, and two thread pools that busy-wait can take ten times as long
as one thread. The thread count also changes the order of sums, and so the result of a search.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import threadpoolctl


class _SharedLimit:
    """A reference-counted limit of one thread: the first holder sets it, and the last lifts it."""

    def __init__(self, is_per_thread: bool) -> None:
        self._is_per_thread = is_per_thread
        self._lock = threading.Lock()
        self._holder_count = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._holder_count:
                with _control_openblas():
                    self._limiter = _select_libraries(self._is_per_thread).limit(limits=1)
            self._holder_count += 1

    def __exit__(self, *exception_info: object) -> None:
        with self._lock:
            self._holder_count -= 1
            if not self._holder_count:
                with _control_openblas():
                    self._limiter.restore_original_limits()


class _ThreadState(threading.local):
    """The limit on the libraries that keep a thread count for each calling thread."""

    def __init__(self) -> None:
        self.limit = _SharedLimit(is_per_thread=True)


_process_limit = _SharedLimit(is_per_thread=False)
_thread_state = _ThreadState()


@contextmanager
def limit_threads() -> Iterator[None]:
    """Run a block or a decorated function with one BLAS thread and one OpenMP thread."""
    with _process_limit, _thread_state.limit:
        yield


@cache
def _select_libraries(is_per_thread: bool) -> Any:
    """Return the controller of the libraries whose limit is per thread, or of all the others."""
    controller = threadpoolctl.ThreadpoolController()  # the lookup takes milliseconds
    per_thread = controller.select(user_api="openmp", internal_api="mkl", threading_layer="openmp")
    if is_per_thread:
        return per_thread
    others = [
        library["filepath"] for library in controller.info() if library not in per_thread.info()
    ]
    return controller.select(filepath=others)


@contextmanager
def _control_openblas() -> Iterator[None]:
    """Let this thread set OpenBLAS's limit, and any thread afterwards.

    From version 3.8, threadpoolctl ignores every thread but the one that set the limit last.
    """
    release_control = getattr(threadpoolctl.OpenBLASController, "clear_controlling_thread", dict)
    release_control(force=True)
    yield
    release_control(force=True)
