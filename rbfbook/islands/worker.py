"""The code that runs on an engine: its islands of a run, and their migration over MPI."""

import io
import pickle
import sys
import time
import traceback
import warnings
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..core.threads import limit_threads
from ..storage.user_code import is_user_module
from .epochs import Emigrants, EpochRecords, advance_islands, collect_emigrants
from .serialization import serialize_value

MESSAGE_TAG = 1996  # arbitrary, but unlikely to collide with the user's own messages
# Seconds
POLL_INTERVAL = 0.002  # negligible latency, yet it leaves the core to other processes
TIME_SLICE = 1.0  # after this a job returns, so that other clients can use the engine


@dataclass
class Shard:
    """The part of a run that one engine holds between epochs."""

    config: Any
    islands: dict[int, Any]
    n_ranks: int
    idle_timeout: float  # seconds without a request, after which the client is presumed dead
    next_epoch: int
    last_used: float = field(default_factory=time.monotonic)
    inbox: dict[int, dict[int, Emigrants]] = field(default_factory=dict)  # by epoch, then by rank


class BatchProgress(NamedTuple):
    """The new records of a job, and its serialized islands if the batch is complete."""

    records: EpochRecords
    islands: bytes | None


class JobResult(NamedTuple):
    """What a job returned, warned and printed."""

    value: Any
    warnings: list[tuple[str, type[Warning], str, int]]  # the arguments of warn_explicit
    output: str


_shards: dict[str, Shard] = {}  # by run id, since several clients may share an engine
_pending_sends: list[Any] = []  # MPI reads a buffer until the send completes, so keep it alive
_pending_receives: list[Any] = []


def run_job(job: bytes) -> bytes:
    """Run a pickled ``(function, arguments)`` on one thread, and return its pickled JobResult."""
    loaded_modules = set(sys.modules)
    output = io.StringIO()
    try:
        function, arguments = pickle.loads(job)
        with (
            limit_threads(),
            warnings.catch_warnings(record=True, action="default") as caught,
            redirect_stdout(output),
        ):
            value = function(*arguments)
        issued = [(str(w.message), w.category, w.filename, w.lineno) for w in caught]
        return serialize_value(JobResult(value, issued, output.getvalue()))
    except Exception:
        raise RuntimeError(output.getvalue() + traceback.format_exc()) from None
    finally:
        # The user may edit a file that the job imported, and an engine outlives many edits.
        for name in list(filter(is_user_module, sys.modules.keys() - loaded_modules)):
            if getattr(sys.modules[name], "__spec__", None):  # otherwise it cannot be reimported
                del sys.modules[name]


def load_shard(
    run_id: str, config: bytes, islands: bytes, n_ranks: int, idle_timeout: float, next_epoch: int
) -> None:
    """Store this engine's islands of a run, and discard any shard that has timed out."""
    for other_id, shard in list(_shards.items()):
        if time.monotonic() > shard.last_used + shard.idle_timeout:
            discard_shard(other_id)
    _shards[run_id] = Shard(
        pickle.loads(config), pickle.loads(islands), n_ranks, idle_timeout, next_epoch
    )


def discard_shard(run_id: str) -> None:
    """Free this engine's islands of a run."""
    _shards.pop(run_id, None)


def advance_shard(run_id: str, stop_epoch: int) -> BatchProgress:
    """Run the epochs before ``stop_epoch``, or as many as can start within ``TIME_SLICE``."""
    shard = _shards[run_id]
    deadline = time.monotonic() + TIME_SLICE
    records: EpochRecords = {}
    while shard.next_epoch < stop_epoch and time.monotonic() < deadline:
        emigrants = exchange_emigrants(run_id, shard, deadline)
        if emigrants is not None:
            records |= advance_islands(shard.islands, shard.config, shard.next_epoch, emigrants)
            shard.next_epoch += 1
    shard.last_used = time.monotonic()
    is_complete = shard.next_epoch == stop_epoch
    return BatchProgress(records, serialize_value(shard.islands) if is_complete else None)


def exchange_emigrants(run_id: str, shard: Shard, deadline: float) -> Emigrants | None:
    """Send this rank's emigrants to the others. Return those of all ranks, or None on timeout.

    This is an all-gather by polled point-to-point messages that carry ``run_id``. MPI's collective
    would busy-wait, hang when a rank fails, and later deliver the failed run's data.
    """
    from mpi4py import MPI

    world = MPI.COMM_WORLD
    received = shard.inbox.setdefault(shard.next_epoch, {})  # a fast rank may be an epoch ahead
    if world.rank not in received:
        received[world.rank] = collect_emigrants(shard.islands, shard.config)
        message = pickle.dumps((run_id, shard.next_epoch, world.rank, received[world.rank]))
        others = [rank for rank in range(shard.n_ranks) if rank != world.rank]
        _pending_sends.extend((run_id, world.isend(message, rank, MESSAGE_TAG)) for rank in others)

    while not _poll_messages(world, run_id) or len(received) < shard.n_ranks:
        if time.monotonic() > deadline:
            return None
        time.sleep(POLL_INTERVAL)
    emigrants: Emigrants = {}
    for rank_emigrants in shard.inbox.pop(shard.next_epoch).values():
        emigrants |= rank_emigrants
    return emigrants


def _poll_messages(world: Any, run_id: str) -> bool:
    """Move received messages to their inboxes. Return whether this run's sends have completed."""
    while incoming := world.improbe(tag=MESSAGE_TAG):
        _pending_receives.append(incoming.irecv())
    for request in list(_pending_receives):
        is_complete, message = request.test()
        if is_complete:
            _pending_receives[:] = [other for other in _pending_receives if other is not request]
            message_run_id, epoch, rank, emigrants = pickle.loads(message)
            if message_run_id in _shards:
                _shards[message_run_id].inbox.setdefault(epoch, {})[rank] = emigrants
    _pending_sends[:] = [(owner, send) for owner, send in _pending_sends if not send.Test()]
    return all(owner != run_id for owner, _ in _pending_sends)
