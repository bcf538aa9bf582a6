"""``mpi_islands``, and the cluster object that it yields."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from ..core.parameters import check_integer, check_real
from . import connection
from .connection import ClusterError
from .epochs import active_cluster
from .pool import EnginePool
from .remote import RemoteRun


class Cluster:
    """The engines of one MPI world, as yielded by :func:`mpi_islands`."""

    def __init__(self, pool: EnginePool) -> None:
        self._pool = pool

    @property
    def ranks(self) -> list[int]:
        """The MPI rank of each engine."""
        return [engine.rank for engine in self._pool.engines]

    @property
    def pids(self) -> list[int]:
        """The process id of each engine, in the same order."""
        return [engine.pid for engine in self._pool.engines]

    @property
    def private(self) -> bool:
        """Whether the cluster was started for this block."""
        return self._pool.is_private

    @property
    def client(self) -> Any:
        """The ``ipyparallel.Client``, for running your own code on the engines."""
        return self._pool.run_with_retry(lambda: self._pool.client)

    def start_run(self, islands: dict[int, Any], config: Any) -> RemoteRun:
        """Distribute the islands over the engines."""
        return self._pool.run_with_retry(lambda: RemoteRun(self._pool, islands, config))

    def map(self, function: Callable[..., Any], *iterables: Iterable[Any]) -> list[Any]:
        """Compute ``list(map(function, *iterables))``, with each call on the next idle engine.

        Parameters
        ----------
        function : callable
            It may be defined in a notebook or a script.
        *iterables
            Its arguments.

        Returns
        -------
        list
            The results, in the order of the arguments.
        """
        argument_tuples = list(zip(*iterables, strict=False))
        results: list[Any] = [None] * len(argument_tuples)
        self.map_unordered(function, argument_tuples, on_result=results.__setitem__)
        return results

    def map_unordered(
        self,
        function: Callable[..., Any],
        argument_tuples: Sequence[tuple[Any, ...]],
        on_result: Callable[[int, Any], None],
    ) -> None:
        """Run each call on the next idle engine, and call ``on_result(index, result)`` as it ends.

        If a call raises, no further call starts. The running ones finish, and then it is reported.
        """
        pool = self._pool
        unfinished = dict(enumerate(argument_tuples))

        def run_unfinished_calls() -> None:
            """Schedule the calls that have no result yet. A retry calls this again."""
            queue = deque(unfinished)
            idle_ranks = deque(self.ranks)
            running: dict[Any, tuple[int, int]] = {}  # each job's call index and rank
            errors = []
            with pool.abort_on_exit(running):
                while queue or running:
                    while queue and idle_ranks:
                        index = queue.popleft()
                        rank = idle_ranks.popleft()
                        running[pool.submit_job(rank, function, *unfinished[index])] = index, rank
                    for job in pool.wait_for_any(running, time.monotonic(), pool.timeout):
                        index, rank = running.pop(job)
                        idle_ranks.append(rank)
                        try:
                            result = pool.get_result(job)
                        except ClusterError as error:
                            errors.append(error)
                            queue.clear()
                        else:
                            on_result(index, result)
                            del unfinished[index]
            if errors:
                raise errors[0]

        pool.run_with_retry(run_unfinished_calls)


@contextmanager
def mpi_islands(
    n_engines: int = 4,
    *,
    profile: str | None = None,
    cluster_id: str | None = None,
    client: Any = None,
    timeout: float = 3600.0,
) -> Iterator[Cluster]:
    """Run the fits and studies of a ``with`` block on MPI engines, with identical results.

    If an ``ipcluster`` is running, all its engines are used, and it is left running. Otherwise a
    private cluster is started on the loopback interface, and stopped at the end of the block.

    Parameters
    ----------
    n_engines : int
        The size of the private cluster.
    profile, cluster_id : str, optional
        Identify a running cluster, as for ``ipcluster``. It is an error if it is not running.
    client : ipyparallel.Client, optional
        Use this connection, and leave it open.
    timeout : float
        The maximum wait in seconds: for one job or epoch, or for engines that are busy with other
        work or have not yet registered.

    Yields
    ------
    Cluster
    """
    check_integer("n_engines", n_engines)
    check_real("timeout", timeout)
    connection.import_ipyparallel()
    is_named = profile is not None or cluster_id is not None
    if is_named and client is not None:
        raise ValueError(
            f"client cannot be combined with profile={profile!r} and cluster_id={cluster_id!r}. "
            "Pass either the client or those two."
        )
    path = connection.get_connection_path(profile, cluster_id)
    is_running = client is None and connection.is_listening(path)
    if is_named and not is_running:
        raise ClusterError(connection.describe_missing_cluster(profile, cluster_id))
    with closing(EnginePool(n_engines, path if is_running else None, client, timeout)) as pool:
        cluster = Cluster(pool)
        cluster.map(print, [])  # connects now, so that an error precedes any work
        token = active_cluster.set((os.getpid(), cluster))
        try:
            yield cluster
        finally:
            active_cluster.reset(token)
