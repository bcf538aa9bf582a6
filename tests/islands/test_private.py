"""The life cycle of the private cluster that ``mpi_islands`` starts."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from types import SimpleNamespace

import fakes
import psutil
import pytest

from rbfbook import mpi_islands
from rbfbook.islands import loopback
from rbfbook.islands.connection import ClusterError

HANGING_SCRIPT = """
import signal, sys
import fakes, rbfbook

signal.signal(signal.SIGINT, signal.default_int_handler)
with rbfbook.mpi_islands(2):
    fakes.run_counters(fault="hang", marker_path=sys.argv[1])
"""
ENGINE_COUNTS = [
    pytest.param(count, marks=pytest.mark.xdist_group(f"private-cluster-{count}"))
    for count in (1, 2, 3, 4, 8)
]


def make_estimators():
    """Create estimators with fewer islands than engines, as many, and more."""
    return [*map(fakes.make_pefsfa, (1, 4, 6)), fakes.make_regressor()]


@pytest.fixture(scope="module")
def local_fronts():
    return [fakes.fit_front(estimator) for estimator in make_estimators()]


@pytest.fixture(scope="class", params=ENGINE_COUNTS)
def block(request):
    """What was observed in an ``mpi_islands`` block, which has now exited."""
    estimators = make_estimators()
    with mpi_islands(request.param) as cluster:
        fronts = [fakes.fit_front(estimator) for estimator in estimators]
        processes = fakes.get_child_processes()
        observations = SimpleNamespace(
            n_engines=request.param,
            cluster=cluster,
            is_private=cluster.private,
            ranks=cluster.ranks,
            estimators=estimators,
            fronts=fronts,
            processes=processes,
            addresses=fakes.get_bound_addresses(processes),
        )
    return observations


@pytest.fixture
def default_sigint_handler():
    """Python's own SIGINT handler, since a test runner in the background may ignore the signal."""
    original_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, original_handler)


class TestCompletedBlock:
    def test_cluster_is_private_with_requested_size(self, block):
        assert block.is_private
        assert block.ranks == list(range(block.n_engines))

    def test_fits_are_bit_identical_to_local_fits(self, block, local_fronts):
        assert block.fronts == local_fronts

    def test_sockets_are_bound_to_loopback(self, block):
        assert block.addresses == {"127.0.0.1"}

    def test_all_processes_exit(self, block):
        assert fakes.wait_for_exit(block.processes)

    def test_fitted_estimator_can_be_pickled(self, block, local_fronts):
        restored = pickle.loads(pickle.dumps(block.estimators[1]))
        assert restored.network_.to_python() in local_fronts[1]

    def test_closed_cluster_rejects_work_without_restarting(self, block):
        with pytest.raises(ClusterError, match="block has ended"):
            block.cluster.map(abs, [-1])
        assert not fakes.get_child_processes()


@pytest.mark.parametrize(
    ("fault", "timeout"), [("kill", 600), ("interrupt", 600), ("freeze", 600), ("hang", 5)]
)
def test_lost_engine_restarts_cluster_and_replays_epoch(tmp_path, fault, timeout):
    with mpi_islands(2, timeout=timeout) as cluster:
        processes = fakes.get_child_processes()
        original_pids = cluster.pids
        totals = fakes.run_counters(fault=fault, marker_path=tmp_path / "marker")
        assert totals == fakes.EXPECTED_TOTALS
        assert not set(original_pids) & set(cluster.pids)
        processes += fakes.get_child_processes()
    assert fakes.wait_for_exit(processes)


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL], ids=["INT", "KILL"])
def test_signalled_caller_leaves_no_process(tmp_path, signal_number):
    marker_path = tmp_path / "marker"
    command = [sys.executable, "-c", HANGING_SCRIPT, marker_path]
    caller = psutil.Popen(command, stderr=subprocess.PIPE)
    assert fakes.wait_until(marker_path.exists)
    descendants = caller.children(recursive=True)
    caller.send_signal(signal_number)
    _, stderr = caller.communicate(timeout=60)
    assert (b"KeyboardInterrupt" in stderr) == (signal_number == signal.SIGINT)
    assert len(descendants) > 3
    assert fakes.wait_for_exit(descendants)


@pytest.mark.usefixtures("default_sigint_handler")
def test_keyboard_interrupt_stops_running_job_and_keeps_block_usable(tmp_path):
    marker_path = tmp_path / "marker"

    def interrupt_when_job_hangs():
        fakes.wait_until(marker_path.exists)
        os.kill(os.getpid(), signal.SIGINT)

    with mpi_islands(2, timeout=60) as cluster:
        original_engines = [psutil.Process(pid) for pid in cluster.pids]
        threading.Thread(target=interrupt_when_job_hangs).start()
        with pytest.raises(KeyboardInterrupt):
            fakes.run_counters(fault="hang", marker_path=marker_path)
        assert fakes.wait_for_exit(original_engines)
        assert fakes.run_counters() == fakes.EXPECTED_TOTALS


def test_tcp_only_mpich_binds_to_loopback(monkeypatch):
    # As on macOS: libfabric carries every message, and has no provider for shared memory.
    providers = loopback.ENVIRONMENT["FI_PROVIDER"].replace("shm", "absent")
    monkeypatch.setitem(loopback.ENVIRONMENT, "FI_PROVIDER", providers)
    monkeypatch.setenv("MPIR_CVAR_CH4_NETMOD", "ofi")
    monkeypatch.setenv("MPIR_CVAR_NOLOCAL", "1")
    with mpi_islands(2) as cluster:
        assert fakes.run_counters() == fakes.EXPECTED_TOTALS
        sockets = psutil.Process(cluster.pids[0]).net_connections()
        assert any(socket.status == psutil.CONN_LISTEN for socket in sockets)
        assert fakes.get_bound_addresses(fakes.get_child_processes()) == {"127.0.0.1"}
