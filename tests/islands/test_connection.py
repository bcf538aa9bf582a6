"""``mpi_islands`` on a cluster that the user has started with ``ipcluster``."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import fakes
import ipyparallel
import pytest

from rbfbook import mpi_islands
from rbfbook.islands import connection, pool, worker
from rbfbook.islands.connection import ClusterError, get_connection_path, is_listening

MAGICS_SCRIPT = """
import ipyparallel, rbfbook
with rbfbook.mpi_islands():
    pass
client = ipyparallel.Client()
%px answer = 42
print(client[:]["answer"])
"""


@pytest.fixture(scope="class")
def cluster_process(run_ipcluster):
    """A running MPI cluster with the default configuration, whose engines have registered."""
    with run_ipcluster("--engines=MPI") as process:
        with mpi_islands():
            pass
        yield process


@pytest.fixture
def client(cluster_process):
    """The user's own connection to that cluster."""
    with ipyparallel.Client() as client:
        client.wait_for_engines(2, interactive=False)
        yield client


@pytest.fixture
def stale_connection_path():
    """The default connection file, with the address of a port on which nothing listens."""
    with socket.socket() as bound_socket:
        bound_socket.bind(("127.0.0.1", 0))
        address = {"interface": "tcp://127.0.0.1", "registration": bound_socket.getsockname()[1]}
        path = get_connection_path(None, None)
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(address))
        yield path


def get_engine_pids(client):
    """Return the set of the process ids of the client's engines."""
    return set(client[:].apply_sync(os.getpid))


@pytest.mark.xdist_group("running-cluster")
@pytest.mark.usefixtures("cluster_process")
class TestRunningCluster:
    def test_cluster_is_detected_and_overrides_n_engines(self):
        with mpi_islands(4) as cluster:
            assert not cluster.private
            assert cluster.ranks == [0, 1]

    def test_sockets_are_bound_to_loopback(self, cluster_process):
        with mpi_islands():
            processes = cluster_process.children(recursive=True)
            assert fakes.get_bound_addresses(processes) == {"127.0.0.1"}

    def test_engines_remain_usable_after_failed_run(self):
        with mpi_islands() as cluster, pytest.raises(ClusterError, match="injected fault"):
            fakes.run_counters(1000, fault="raise in migration")
        with mpi_islands() as next_cluster:
            assert next_cluster.pids == cluster.pids
            assert fakes.run_counters() == fakes.EXPECTED_TOTALS

    def test_profile_selects_cluster(self, client):
        with mpi_islands(profile="default") as cluster:
            assert set(cluster.pids) == get_engine_pids(client)
            assert fakes.run_counters() == fakes.EXPECTED_TOTALS

    def test_given_client_is_used_and_left_open(self, client):
        with mpi_islands(client=client) as cluster:
            assert cluster.client is client
            assert set(cluster.pids) == get_engine_pids(client)
            assert fakes.run_counters() == fakes.EXPECTED_TOTALS
        assert client[:].apply_sync(abs, -3) == [3, 3]

    def test_waiting_for_busy_engine_logs_warning(self, client, monkeypatch, caplog):
        monkeypatch.setattr(pool, "WARNING_DELAY", 1)
        client[1].apply_async(time.sleep, 3)
        with mpi_islands():
            assert "busy with other work" in caplog.text

    def test_migration_waits_for_busy_engine(self, client):
        islands = {index: fakes.CounterIsland(index, total=1) for index in range(4)}
        with mpi_islands() as cluster, closing(cluster.start_run(islands, {})) as run:
            run.run_batch(range(1))
            client[1].apply_async(time.sleep, 4 * worker.TIME_SLICE)
            client[0].apply_sync(abs, 0)  # ensures that the previous job has been sent
            run.run_batch(range(1, 2))
            assert [island.total for island in run.get_islands()] == [16] * 4

    def test_concurrent_runs_do_not_mix_messages(self):
        def run_in_own_block(initial_total):
            with mpi_islands():
                return fakes.run_counters(initial_total, n_epochs=20)

        with ThreadPoolExecutor() as executor:
            totals = list(executor.map(run_in_own_block, [1, 3]))
        assert totals == [[4**20] * 4, [3 * 4**20] * 4]

    def test_px_magic_binds_to_user_client(self, tmp_path):
        script_path = tmp_path / "magics.ipy"
        script_path.write_text(MAGICS_SCRIPT)
        assert b"[42, 42]" in subprocess.check_output(["ipython", script_path], timeout=90)

    def test_python_version_mismatch_is_rejected(self, monkeypatch):
        engine_version = connection.PYTHON_VERSION
        monkeypatch.setattr(connection, "PYTHON_VERSION", "3.9")
        message = rf"Engine \d runs Python {engine_version}, but this is Python 3.9"
        with pytest.raises(ClusterError, match=message), mpi_islands():
            pass


def test_lost_engine_raises_with_restart_hint(run_ipcluster, tmp_path):
    with (
        run_ipcluster("--engines=MPI"),
        mpi_islands(),
        pytest.raises(ClusterError, match="ipcluster stop"),
    ):
        fakes.run_counters(fault="kill", marker_path=tmp_path / "marker")


@pytest.mark.usefixtures("fast_profile")
def test_engines_without_mpi_are_rejected(run_ipcluster):
    with run_ipcluster(cluster_id="plain"), ipyparallel.Client(cluster_id="plain") as client:
        client.wait_for_engines(2, interactive=False)
        with pytest.raises(ClusterError, match="--engines=MPI"), mpi_islands(cluster_id="plain"):
            pass


@pytest.mark.usefixtures("fast_profile")
@pytest.mark.parametrize(
    ("source", "reported"),
    [("__version__ = '0.0.1'", "0.0.1"), ("raise ImportError", "ImportError")],
)
def test_engines_without_matching_rbfbook_are_rejected(run_ipcluster, tmp_path, source, reported):
    (tmp_path / "rbfbook.py").write_text(source)
    with (
        run_ipcluster("--engines=MPI", PYTHONPATH=str(tmp_path)),
        pytest.raises(ClusterError, match=f"reports {reported}.*Restart the cluster from"),
        mpi_islands(),
    ):
        pass


@pytest.mark.usefixtures("fast_profile")
def test_late_engines_are_awaited_until_timeout(run_ipcluster, monkeypatch, caplog):
    monkeypatch.setattr(pool, "WARNING_DELAY", 1)
    monkeypatch.setattr(pool, "MIN_STARTUP_TIMEOUT", 0)
    with run_ipcluster("--engines=MPI", "--delay=8"):
        with pytest.raises(ClusterError, match="0 of 1 engines"), mpi_islands(timeout=0.5):
            pass
        with mpi_islands() as cluster:
            assert cluster.ranks == [0, 1]
        assert "engines to register" in caplog.text


@pytest.mark.usefixtures("fast_profile")
def test_crash_recovery_hint_works_and_preserves_other_clusters(run_ipcluster, monkeypatch):
    monkeypatch.setattr(connection, "HEARTBEAT_TIMEOUT", 3)
    with run_ipcluster(cluster_id="other"):
        with run_ipcluster("--engines=MPI") as process, ipyparallel.Client() as client:
            with mpi_islands(client=client, timeout=100) as cluster:
                fakes.kill_process_tree(process)
                with pytest.raises(ClusterError, match="has stopped"):
                    cluster.map(abs, [-1])
            client.close(linger=0)

        with pytest.raises(ClusterError) as error_info, mpi_islands(profile="default"):
            pass
        for stale_path in re.search("remove (.*) first", str(error_info.value))[1].split(" and "):
            Path(stale_path).unlink()

        with run_ipcluster("--engines=MPI"), mpi_islands(profile="default"):
            assert fakes.run_counters() == fakes.EXPECTED_TOTALS
        assert is_listening(get_connection_path(None, "other"))


def test_stale_connection_file_of_named_cluster_is_reported(stale_connection_path):
    message = re.escape(f"remove {stale_connection_path}")
    with pytest.raises(ClusterError, match=message), mpi_islands(profile="default"):
        pass


@pytest.mark.usefixtures("stale_connection_path")
def test_stale_connection_file_falls_back_to_private_cluster():
    with mpi_islands(1) as cluster:
        assert cluster.private


def test_missing_cluster_extra_raises_with_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "ipyparallel", None)
    with pytest.raises(ImportError, match="pip install cloudpickle ipyparallel"), mpi_islands():
        pass
