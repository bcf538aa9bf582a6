"""A pool of ipyparallel engines in one MPI world: connection, jobs, timeouts and retries."""

import logging
import pickle
import time
import warnings
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from . import connection, worker
from .connection import ClusterError, EngineInfo, EngineLost, Heartbeat
from .private import PrivateCluster
from .serialization import serialize_value

MAX_ATTEMPTS = 3  # a job that kills its engine would do so on every attempt
LINGER_MILLISECONDS = 200  # in which a closing client may still send its last jobs
# Seconds
PRIVATE_STARTUP_TIMEOUT = 120.0  # private engines all import at once, on a few cores
MIN_STARTUP_TIMEOUT = 20.0  # for the user's engines to register and import, whatever the timeout
POLL_INTERVAL = 0.5  # between checks that the cluster is still running
WARNING_DELAY = 15.0  # before logging why we are waiting for the user's engines

logger = logging.getLogger("rbfbook")


class EnginePool:
    """The engines of a connection file or a client. With neither, those of a private cluster."""

    def __init__(
        self, n_engines: int, connection_path: Path | None, client: Any, timeout: float
    ) -> None:
        self.is_private = connection_path is None and client is None
        self.client = client
        self.timeout = timeout
        self.engine_ids: list[int] = []  # in rank order
        self.engines: list[EngineInfo] = []
        self._ipyparallel = connection.import_ipyparallel()
        self._n_engines = n_engines
        self._connection_path = connection_path
        self._owns_client = client is None
        self._heartbeat = Heartbeat(client)
        self._private_cluster: PrivateCluster | None = None
        self._warning_registry: dict[Any, Any] = {}  # shows each warning once, not per job
        self._is_closed = False

    def run_with_retry[T](self, operation: Callable[[], T], attempts: int = MAX_ATTEMPTS) -> T:
        """Connect and call ``operation``. If a private cluster loses an engine, restart it."""
        try:
            self._ensure_connected()
            return operation()
        except EngineLost as error:
            if not self.is_private:
                raise EngineLost(f"{error} {connection.RESTART_HINT}") from None
            self._release_cluster()
            if attempts == 1:
                raise
            return self.run_with_retry(operation, attempts - 1)
        except KeyboardInterrupt:
            if self.is_private:
                self._release_cluster()  # nothing else stops a running job
            raise

    def submit_job(self, rank: int, function: Callable[..., Any], *arguments: Any) -> Any:
        """Start ``function(*arguments)`` on the engine of this rank, and return its future."""
        job = serialize_value((function, arguments))
        return self.client[self.engine_ids[rank]].apply_async(worker.run_job, job)

    def get_result(self, job: Any) -> Any:
        """Return the value of a job from :meth:`submit_job`, and repeat its output here."""
        result = pickle.loads(self._get_reply(job))
        print(result.output, end="")
        for message, category, filename, line_number in result.warnings:
            registry = self._warning_registry
            warnings.warn_explicit(message, category, filename, line_number, registry=registry)
        return result.value

    def wait_for_all(self, jobs: list[Any], timeout: float, wait_reason: str = "") -> list[Any]:
        """Return the raw replies of all the jobs. Raise the first failure as soon as it occurs."""
        start_time = time.monotonic()
        with self.abort_on_exit(set(jobs)) as pending:
            while pending:
                for job in self.wait_for_any(pending, start_time, timeout, wait_reason):
                    pending.remove(job)
                    self._get_reply(job)
        return [self._get_reply(job) for job in jobs]

    def wait_for_any(
        self, jobs: Collection[Any], start_time: float, timeout: float, wait_reason: str = ""
    ) -> set[Any]:
        """Wait until at least one job has finished, and return those. Ctrl-C interrupts it."""
        for _ in self._poll_until_timeout(start_time, timeout, wait_reason):
            finished, _ = wait(jobs, POLL_INTERVAL, FIRST_COMPLETED)
            if finished:
                return finished
        raise EngineLost(
            f"An engine did not respond within {timeout:g} s. If it needs longer, increase timeout."
        )

    @contextmanager
    def abort_on_exit[Jobs: Collection[Any]](self, jobs: Jobs) -> Iterator[Jobs]:
        """Yield ``jobs``, and on exit cancel any that remain in it and have not started."""
        try:
            yield jobs
        finally:
            if jobs and self.are_engines_alive():
                message_ids = [job.msg_ids[0] for job in jobs]
                self.client.abort(message_ids, targets=self.engine_ids, block=False)

    def are_engines_alive(self) -> bool:
        """Return whether the pool is connected, and all its engines are still registered."""
        is_connected = bool(self.engine_ids) and self._is_controller_alive()
        return is_connected and set(self.engine_ids) <= set(self.client.ids)

    def close(self) -> None:
        """Release the cluster, and reject any further work."""
        self._is_closed = True
        self._release_cluster()

    def _ensure_connected(self) -> None:
        """Connect to a complete MPI world, after starting one if the cluster is private."""
        if self._is_closed:
            raise ClusterError(
                "This cluster's block has ended. Use it only inside  with mpi_islands():"
            )
        if self.are_engines_alive():
            return
        if self.is_private:
            self._release_cluster()
            self._private_cluster = PrivateCluster(self._n_engines)
            self._private_cluster.wait_for_controller()
            self._connection_path = self._private_cluster.connection_path
        elif self.engine_ids:
            raise EngineLost("The cluster has stopped, or lost an engine.")
        if self.client is None:
            assert self._connection_path is not None
            self.client = connection.create_client(self._connection_path)
            self._heartbeat = Heartbeat(self.client)
        engines = self._probe_engines(self._n_engines if self.is_private else 1)
        world_size = max(engine.world_size for engine in engines.values())
        if len(engines) < world_size:
            engines = self._probe_engines(world_size)
        self.engine_ids = connection.check_engines(engines)
        self.engines = [engines[engine_id] for engine_id in self.engine_ids]

    def _release_cluster(self) -> None:
        """Disconnect from the user's cluster, or stop the private one."""
        self.engine_ids = []
        try:
            if self.client is not None and self._owns_client:
                self.client.close(linger=LINGER_MILLISECONDS)
                self.client = None
        finally:
            if self._private_cluster is not None:
                self._private_cluster.stop_processes()
            self._private_cluster = None

    def _probe_engines(self, expected_count: int) -> dict[int, EngineInfo]:
        """Wait for ``expected_count`` engines, and query every registered engine."""
        user_timeout = max(self.timeout, MIN_STARTUP_TIMEOUT)
        timeout = PRIVATE_STARTUP_TIMEOUT if self.is_private else user_timeout
        self._wait_for_engines(expected_count, timeout)
        engine_ids = list(self.client.ids)
        expression = "exec(source, scope) or scope['result']"
        namespace = {"source": connection.PROBE_SOURCE, "scope": {}}
        jobs = [self.client[i].apply_async(eval, expression, namespace) for i in engine_ids]
        replies = self.wait_for_all(jobs, timeout, "engines that are busy with other work")
        return {i: EngineInfo(*reply) for i, reply in zip(engine_ids, replies, strict=True)}

    def _wait_for_engines(self, expected_count: int, timeout: float) -> None:
        """Block until ``expected_count`` engines have registered with the controller."""
        wait_reason = "engines to register. If none do, check that mpiexec started them"
        try:
            for _ in self._poll_until_timeout(time.monotonic(), timeout, wait_reason):
                if len(self.client.ids) >= expected_count:
                    return
                time.sleep(connection.STARTUP_POLL_INTERVAL)
            raise EngineLost(
                f"Only {len(self.client.ids)} of {expected_count} engines registered within "
                f"{timeout:g} s."
            )
        except EngineLost:
            if self._private_cluster is None:
                raise
            raise self._private_cluster.make_startup_error() from None

    def _poll_until_timeout(
        self, start_time: float, timeout: float, wait_reason: str
    ) -> Iterator[None]:
        """Yield once per poll for ``timeout`` seconds. Raise EngineLost if the cluster stops."""
        while time.monotonic() < start_time + timeout:
            if not self._is_controller_alive():
                raise EngineLost("The cluster has stopped.")
            is_slow = time.monotonic() > start_time + WARNING_DELAY
            if wait_reason and is_slow and not self.is_private:
                logger.warning(f"Waiting up to {timeout:g} s for {wait_reason}.")
                wait_reason = ""
            yield

    def _get_reply(self, job: Any) -> Any:
        """Return a job's raw reply, and translate ipyparallel's exceptions to ours."""
        try:
            return job.get()
        except self._ipyparallel.RemoteError as error:
            if error.ename == "EngineError":
                raise EngineLost(f"An engine was lost: {error.evalue.strip()}.") from None
            if error.ename == "KeyboardInterrupt":  # sent by the launcher when another rank dies
                raise EngineLost("An engine was interrupted.") from None
            raise ClusterError(f"A job failed on an engine:\n{error.evalue}") from None
        except self._ipyparallel.error.KernelError as error:
            raise EngineLost(f"An engine was lost: {error}.") from None

    def _is_controller_alive(self) -> bool:
        """Check the supervisor process of a private cluster, or else the heartbeat."""
        if self._private_cluster is not None:
            return self._private_cluster.is_running()
        return self._heartbeat.is_alive()
