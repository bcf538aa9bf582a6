"""A run whose islands and data stay on the engines between epochs."""

import pickle
import time
import uuid
from typing import Any

from . import worker
from .epochs import EpochRecords
from .pool import EnginePool
from .serialization import serialize_value


class RemoteRun:
    """Islands on engines: island i runs on rank i modulo the number of engines.

    After each batch of epochs, the client keeps a serialized snapshot of each rank's islands. It
    deserializes them only for a checkpoint and at the end. If the cluster restarts, it sends them
    to the new engines, which replay the batch.
    """

    def __init__(self, pool: EnginePool, islands: dict[int, Any], config: Any) -> None:
        self._pool = pool
        self._config = serialize_value(config)
        self._n_ranks = min(len(pool.engine_ids), len(islands))
        self._snapshots = [
            serialize_value({i: islands[i] for i in islands if i % self._n_ranks == rank})
            for rank in range(self._n_ranks)
        ]
        self._run_id = uuid.uuid4().hex
        self._loaded_client: Any = None  # the client whose engines hold the shards

    def run_batch(self, epochs: range) -> EpochRecords:
        """Run these epochs on every island, and return their records."""
        records, self._snapshots = self._pool.run_with_retry(lambda: self._try_batch(epochs))
        return records

    def get_islands(self) -> list[Any]:
        """Deserialize the latest snapshots, and return the islands in index order."""
        islands: dict[int, Any] = {}
        for snapshot in self._snapshots:
            islands |= pickle.loads(snapshot)
        return [islands[index] for index in sorted(islands)]

    def close(self) -> None:
        """Tell the engines to free this run's islands."""
        if self._pool.are_engines_alive():
            for rank in range(self._n_ranks):
                self._pool.submit_job(rank, worker.discard_shard, self._run_id)

    def _try_batch(self, epochs: range) -> tuple[EpochRecords, list[bytes]]:
        """Run a batch once, and return its records and the new snapshots."""
        pool = self._pool
        if self._loaded_client is not pool.client:
            self._loaded_client = pool.client
            self._load_shards(epochs.start)

        def submit_request(rank: int) -> Any:
            """Ask one engine to advance its islands to the end of the batch."""
            return pool.submit_job(rank, worker.advance_shard, self._run_id, epochs.stop)

        records: EpochRecords = {}
        snapshots = {}
        last_progress_time = time.monotonic()
        ranks_by_job = {submit_request(rank): rank for rank in range(self._n_ranks)}
        with pool.abort_on_exit(ranks_by_job):
            while ranks_by_job:
                for job in pool.wait_for_any(ranks_by_job, last_progress_time, pool.timeout):
                    rank = ranks_by_job.pop(job)
                    progress = pool.get_result(job)
                    records |= progress.records
                    snapshots[rank] = progress.islands
                    if progress.records:
                        last_progress_time = time.monotonic()
                    if progress.islands is None:
                        ranks_by_job[submit_request(rank)] = rank
        return records, [snapshots[rank] for rank in range(self._n_ranks)]

    def _load_shards(self, next_epoch: int) -> None:
        """Send the configuration and its snapshot to each engine."""
        pool = self._pool
        idle_timeout = 2 * pool.timeout  # a live client never waits this long between two epochs
        options = self._n_ranks, idle_timeout, next_epoch
        jobs = [
            pool.submit_job(rank, worker.load_shard, self._run_id, self._config, snapshot, *options)
            for rank, snapshot in enumerate(self._snapshots)
        ]
        pool.wait_for_all(jobs, pool.timeout)
