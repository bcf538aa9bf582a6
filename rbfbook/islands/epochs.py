"""The epoch loop that advances the islands, in this process or on engines."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Protocol

from tqdm import tqdm

from ..storage.checkpoint import Checkpoint, RunState

type Record = dict[str, Any]
type Emigrants = dict[int, Any]  # by the index of the island that sends them
type EpochRecords = dict[tuple[int, int], list[Record]]  # by epoch and island index

# A request to an engine costs milliseconds, and a lost engine costs one batch of epochs.
BATCH_SECONDS = 2.0
MAX_BATCH_GROWTH = 8  # the maximum ratio of a batch's length to that of the previous batch
CLOCK_RESOLUTION = 1e-3  # seconds: a coarse clock may measure zero
# A checkpoint holds all the records, so saving after every epoch would take quadratic time. The
# unsaved work may grow to this fraction of the epochs so far, while it is cheap relative to a save.
MAX_UNSAVED_FRACTION = 1 / 16
MIN_WORK_PER_SAVE = 10  # as a multiple of the duration of a save


class Island(Protocol):
    """A population and its random generator: the complete state of one island."""

    def get_emigrants(self, config: Any) -> Any:
        """Return the data to send to every other island. Receivers must not modify it."""

    def run_epoch(self, config: Any, immigrants: list[Any], epoch: int) -> list[Record]:
        """Evolve for one epoch, given the other islands' emigrants in index order."""


def collect_emigrants(islands: dict[int, Any], config: Any) -> Emigrants:
    """Return the emigrants of each island, by its index."""
    return {index: island.get_emigrants(config) for index, island in islands.items()}


def advance_islands(
    islands: dict[int, Any], config: Any, epoch: int, emigrants: Emigrants
) -> EpochRecords:
    """Run one epoch on each island in place, given all the emigrants, and return the records."""
    records = {}
    for index, island in islands.items():
        immigrants = [emigrants[sender] for sender in sorted(emigrants) if sender != index]
        records[epoch, index] = island.run_epoch(config, immigrants, epoch)
    return records


@dataclass
class LocalRun:
    """Islands that run sequentially in this process. ``RemoteRun`` is the same on engines."""

    islands: dict[int, Any]
    config: Any

    def run_batch(self, epochs: range) -> EpochRecords:
        """Run these epochs on every island, and return their records."""
        records: EpochRecords = {}
        for epoch in epochs:
            emigrants = collect_emigrants(self.islands, self.config)
            records |= advance_islands(self.islands, self.config, epoch, emigrants)
        return records

    def get_islands(self) -> list[Any]:
        """Return the islands in index order."""
        return list(self.islands.values())

    def close(self) -> None:
        """Do nothing, since a local run holds no resources."""


# Set by mpi_islands, with the process id: a forked child inherits the variable but not the sockets.
active_cluster: ContextVar[tuple[int, Any]] = ContextVar("active_cluster", default=(0, None))


def get_active_cluster() -> Any:
    """Return the cluster of the enclosing ``mpi_islands`` block, or None outside one."""
    pid, cluster = active_cluster.get()
    return cluster if pid == os.getpid() else None


def run_epochs(
    islands: Sequence[Island],
    config: Any,
    n_epochs: int,
    checkpoint: Checkpoint | None = None,
    verbose: bool = False,
) -> tuple[list[Any], list[Record]]:
    """Advance the islands through all the epochs, on the active cluster if there is one.

    Parameters
    ----------
    islands : sequence of Island
    config : object
        The constant data of the run, which each island method receives.
    n_epochs : int
    checkpoint : Checkpoint, optional
        Resume from its state if it has one, and save the state as the run proceeds.
    verbose : bool
        Show a progress bar.

    Returns
    -------
    islands : list
        In their final state.
    records : list of dict
        Ordered by epoch, and then by island.
    """
    stored_state = None if checkpoint is None else checkpoint.load_state()
    first_epoch, islands, records = stored_state or RunState(0, islands, [])
    if first_epoch == n_epochs:
        return list(islands), records

    cluster = get_active_cluster()
    start_run = LocalRun if cluster is None else cluster.start_run
    lock = nullcontext() if checkpoint is None else checkpoint.acquire_lock()
    batch_seconds = BATCH_SECONDS if checkpoint is None else 0
    with lock, closing(start_run(dict(enumerate(islands)), config)) as run:
        schedule = SaveSchedule(n_epochs)
        if checkpoint is not None:  # an invalid path should fail before any work
            with schedule.record_save(first_epoch):
                checkpoint.save_state(RunState(first_epoch, islands, records))
        with tqdm(initial=first_epoch, total=n_epochs, disable=not verbose) as progress_bar:
            for batch in iter_epoch_batches(range(first_epoch, n_epochs), batch_seconds):
                new_records = run.run_batch(batch)
                records += [record for key in sorted(new_records) for record in new_records[key]]
                if checkpoint is not None and schedule.is_due(batch.stop):
                    with schedule.record_save(batch.stop):
                        checkpoint.save_state(RunState(batch.stop, run.get_islands(), records))
                progress_bar.update(len(batch))
        return run.get_islands(), records


@dataclass
class SaveSchedule:
    """The rule for when to save a checkpoint, which keeps the total cost linear in the epochs."""

    n_epochs: int
    saved_epochs: int = 0
    next_save_time: float = 0.0

    def is_due(self, completed_epochs: int) -> bool:
        """Return whether the run has ended, or enough epochs or time have passed since a save."""
        return (
            completed_epochs == self.n_epochs
            or completed_epochs - self.saved_epochs >= MAX_UNSAVED_FRACTION * completed_epochs
            or time.monotonic() >= self.next_save_time
        )

    @contextmanager
    def record_save(self, completed_epochs: int) -> Iterator[None]:
        """Time a block that saves the state after ``completed_epochs``."""
        start_time = time.monotonic()
        yield
        end_time = time.monotonic()
        self.saved_epochs = completed_epochs
        self.next_save_time = end_time + MIN_WORK_PER_SAVE * (end_time - start_time)


def iter_epoch_batches(epochs: range, target_seconds: float) -> Iterator[range]:
    """Yield consecutive batches of epochs, each sized to take about ``target_seconds``."""
    length = 1
    while epochs:
        start_time = time.monotonic()
        yield epochs[:length]
        elapsed = time.monotonic() - start_time
        epochs = epochs[length:]
        growth = min(target_seconds / max(elapsed, CLOCK_RESOLUTION), MAX_BATCH_GROWTH)
        length = max(int(growth * length), 1)
