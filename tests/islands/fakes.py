"""Fake islands with fault injection, small estimators, and process helpers.

Engines and subprocesses import this module too.
"""

import os
import re
import signal
import time
from contextlib import suppress
from contextvars import Context
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from rbfbook import PEFSFARegressor, RBFRegressor
from rbfbook.islands import worker
from rbfbook.islands.epochs import run_epochs

FAULT_SIGNALS = {"kill": signal.SIGKILL, "freeze": signal.SIGSTOP, "interrupt": signal.SIGINT}
EXPECTED_TOTALS = [4**3] * 4  # from run_counters with its default arguments


@dataclass
class CounterIsland:
    """An island that adds the other islands' totals to its own.

    Its config may have these keys:

    - ``delays``: the seconds to sleep, by (island index, epoch).
    - ``fault``: "raise", "hang" or a key of ``FAULT_SIGNALS``, which island 1 injects in epoch 1.
      With "raise in migration", it raises whenever it is asked for emigrants.
    - ``marker_path``: a file that the fault creates, so that a replayed epoch succeeds.
    """

    index: int
    total: int

    def get_emigrants(self, config):
        """Return this island's total."""
        if config.get("fault") == "raise in migration" and self.index == 1:
            raise ZeroDivisionError("injected fault")
        return self.total

    def run_epoch(self, config, immigrants, epoch):
        """Add the immigrants to the total, and apply any delay or fault."""
        self.total += sum(immigrants)
        time.sleep(config.get("delays", {}).get((self.index, epoch), 0))
        if "fault" in config and (self.index, epoch) == (1, 1):
            inject_fault_once(config["fault"], Path(config["marker_path"]))
        return [{"epoch": epoch, "index": self.index, "total": self.total}]


class UnpicklingLogger:
    """A fake dataset that appends a line to a file each time that it is unpickled."""

    def __init__(self, log_path):
        self.log_path = log_path

    def __setstate__(self, state):
        self.__dict__ = state
        with open(self.log_path, "a") as file:
            file.write("unpickled\n")


def inject_fault_once(fault, marker_path):
    """Raise, hang or signal this process, unless ``marker_path`` exists. Create it first."""
    if marker_path.exists():
        return
    marker_path.touch()
    if fault == "raise":
        raise ZeroDivisionError("injected fault")
    if fault == "hang":
        time.sleep(600)
    else:
        os.kill(os.getpid(), FAULT_SIGNALS[fault])


def run_counters(initial_total=1, n_epochs=3, **config):
    """Run four counter islands, and return their totals. Each epoch multiplies them by four."""
    islands = [CounterIsland(index, initial_total) for index in range(4)]
    islands, _ = run_epochs(islands, config, n_epochs)
    return [island.total for island in islands]


def count_shards(_):
    """Return the number of runs whose islands this engine holds."""
    return len(worker._shards)


def call_locally(function, *arguments):
    """Call ``function`` as if outside any ``mpi_islands`` block, by using an empty context."""
    return Context().run(function, *arguments)


def make_pefsfa(n_islands=1):
    """Create a small PEFSFARegressor. The checkpoints in tests/stored hash these parameters."""
    return PEFSFARegressor(12, 12, 3, n_islands, random_state=0)


def make_regressor():
    """Create a small RBFRegressor. The checkpoints in tests/stored hash these parameters."""
    return RBFRegressor(8, n_generations=2, random_state=0)


def make_dataset():
    """Return X and y for 120 samples, with two relevant features among four."""
    X = np.random.default_rng(0).random((120, 4))
    return X, np.sin(6 * X[:, 0]) * np.cos(5 * X[:, 2])


def fit_front(estimator, **fit_parameters):
    """Fit ``estimator``, and return each network of its front as source code, at full precision."""
    estimator.fit(*make_dataset(), **fit_parameters)
    return [network.to_python() for network in estimator.front_["network"]]


def get_child_processes():
    """Return this process's descendants, except the workers and trackers that joblib keeps."""
    children = psutil.Process().children(recursive=True)
    ignored = re.compile("joblib|resource_tracker")
    return [child for child in children if not ignored.search(" ".join(child.cmdline()))]


def get_bound_addresses(processes):
    """Return the local IP addresses of all the sockets of ``processes``."""
    return {socket.laddr.ip for process in processes for socket in process.net_connections()}


def kill_process_tree(root):
    """Kill the process ``root`` and all its descendants."""
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def is_alive(process):
    """Return whether ``process`` exists and is not a zombie."""
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_for_exit(processes):
    """Wait until all ``processes`` have exited. Return False on timeout."""
    return wait_until(lambda: not any(map(is_alive, processes)))


def wait_until(condition, timeout=90):
    """Poll ``condition`` until it is true. Return False after ``timeout`` seconds."""
    deadline = time.monotonic() + timeout
    while not (is_met := condition()) and time.monotonic() < deadline:
        time.sleep(0.01)
    return is_met
