"""Locate a cluster's controller, connect to it, and validate its engines."""

import json
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from .._version import __version__

START_COMMAND = "ipcluster start --engines=MPI -n 4"
RESTART_HINT = f"Run  ipcluster stop  and then  {START_COMMAND}"
PYTHON_VERSION = "{}.{}".format(*sys.version_info)

# Seconds
STARTUP_POLL_INTERVAL = 0.05
CONNECT_TIMEOUT = 2  # a running controller accepts at once
HEARTBEAT_INTERVAL = 1
HEARTBEAT_TIMEOUT = 15  # a controller runs no jobs, and replies within milliseconds

# Sent as source text, because the engine may lack rbfbook or run another Python. It initialises
# MPI only under an MPI launcher, since elsewhere that would open a port for nothing.
PROBE_SOURCE = """
def probe_engine():
    import os, sys
    python_version, rank_and_size = "%d.%d" % sys.version_info[:2], (0, 1)
    try:
        from rbfbook import __version__ as version
        if "mpi4py.MPI" in sys.modules or any("PMI" in key for key in os.environ):
            from mpi4py import MPI
            rank_and_size = MPI.COMM_WORLD.rank, MPI.COMM_WORLD.size
    except ImportError as error:
        version = repr(error)
    return python_version, version, *rank_and_size, os.getpid()
result = probe_engine()
"""


class EngineInfo(NamedTuple):
    """An engine's result for ``PROBE_SOURCE``."""

    python_version: str
    rbfbook_version: str  # or the ImportError
    rank: int
    world_size: int
    pid: int


class ClusterError(RuntimeError):
    """The cluster cannot be used, or a job failed on it."""


class EngineLost(ClusterError):
    """An engine died or stopped responding."""


def get_connection_path(profile: str | None, cluster_id: str | None) -> Path:
    """Return the path of the file in which ``ipcluster`` stores this cluster's address."""
    from IPython.paths import get_ipython_dir

    name = f"ipcontroller-{cluster_id}-client.json" if cluster_id else "ipcontroller-client.json"
    return Path(get_ipython_dir(), f"profile_{profile or 'default'}", "security", name)


def is_listening(connection_path: Path) -> bool:
    """Return whether the file's controller accepts connections. ``Client`` takes 10 s to fail."""
    try:
        address = json.loads(connection_path.read_text())
        host = address["interface"].removeprefix("tcp://")
        host = address["location"] if host in ("*", "0.0.0.0") else host
        if not address.get("ssh") and address["interface"].startswith("tcp://"):
            socket.create_connection((host, address["registration"]), CONNECT_TIMEOUT).close()
    except OSError, ValueError, KeyError:
        return False
    return True


def describe_missing_cluster(profile: str | None, cluster_id: str | None) -> str:
    """Return the error message for a named cluster that is not running.

    It lists this cluster's stale files, since ``ipcluster clean`` would delete other clusters' too.
    """
    path = get_connection_path(profile, cluster_id)
    prefix = path.name.removesuffix("client.json")
    names = [path.name, f"{prefix}engine.json", f"cluster-{cluster_id or ''}.json"]
    stale_paths = [str(stale) for stale in map(path.with_name, names) if stale.exists()]
    hint = f"If it has crashed, remove {' and '.join(stale_paths)} first. " if stale_paths else ""
    return (
        f"No cluster is running for profile={profile!r} and cluster_id={cluster_id!r} ({path}). "
        f"{hint}Run  {START_COMMAND}  with the same --profile and --cluster-id."
    )


def create_client(connection_path: Path) -> Any:
    """Return a connected ipyparallel client that does not register the ``%px`` magics."""

    class Client(import_ipyparallel().Client):  # type: ignore[misc]
        is_initialized = False

        def activate(self, *args: Any, **kwargs: Any) -> Any:
            """Register the magics, except when the constructor asks."""
            return super().activate(*args, **kwargs) if self.is_initialized else None

    client = Client(str(connection_path))
    client.is_initialized = True
    return client


class Heartbeat:
    """A liveness check on a client's controller, for which ipyparallel has no timeout."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._ping_thread = threading.Thread()
        self._ping_time = time.monotonic()

    def is_alive(self) -> bool:
        """Send a ping if one is due, and return False if the last one has timed out."""
        is_due = time.monotonic() > self._ping_time + HEARTBEAT_INTERVAL
        if is_due and not self._ping_thread.is_alive():
            self._ping_time = time.monotonic()
            self._ping_thread = threading.Thread(target=self._send_ping, daemon=True)
            self._ping_thread.start()
        return time.monotonic() < self._ping_time + HEARTBEAT_TIMEOUT

    def _send_ping(self) -> None:
        """Block until the controller replies to a status request."""
        with suppress(Exception):  # an error reply also shows that it is alive
            self._client.queue_status()


def check_engines(engines: dict[int, EngineInfo]) -> list[int]:
    """Return the engine ids in MPI rank order. Raise ClusterError if any engine is incompatible."""
    hint = f"Restart the cluster from this environment, {sys.prefix}, or from an identical one."
    for engine_id, engine in engines.items():
        if engine.python_version != PYTHON_VERSION:  # functions are sent as bytecode
            raise ClusterError(
                f"Engine {engine_id} runs Python {engine.python_version}, but this is Python "
                f"{PYTHON_VERSION}. {hint}"
            )
        if engine.rbfbook_version != __version__:
            raise ClusterError(
                f"Engine {engine_id} needs rbfbook {__version__} and mpi4py, but reports "
                f"{engine.rbfbook_version}. {hint}"
            )
    ranks_and_sizes = sorted((engine.rank, engine.world_size) for engine in engines.values())
    if ranks_and_sizes != [(rank, len(engines)) for rank in range(len(engines))]:
        raise ClusterError(
            "The engines do not form one complete MPI world: their (rank, size) pairs are "
            f"{ranks_and_sizes}. {RESTART_HINT}"
        )
    return sorted(engines, key=lambda engine_id: engines[engine_id].rank)


def import_ipyparallel() -> Any:
    """Return the ipyparallel module, or raise an ImportError that says what to install."""
    try:
        import cloudpickle  # noqa: F401
        import ipyparallel
        import mpi4py  # noqa: F401
    except ImportError as error:
        raise ImportError(
            f"mpi_islands needs the libraries of the cluster extra ({error}). Run  pip install "
            "cloudpickle ipyparallel mpi4py mpich  but omit mpich if MPI is already installed."
        ) from None
    return ipyparallel
