"""Runs whose islands stay on the engines: errors, data transfer, batching and resuming."""

import json
import pickle
import signal
import subprocess
import sys

import fakes
import pytest

from rbfbook import mpi_islands
from rbfbook.islands.connection import ClusterError
from rbfbook.islands.epochs import run_epochs
from rbfbook.islands.pool import EnginePool

N_EPOCHS = 60
CRASHING_SCRIPT = """
import os, pickle, signal, sys
import fakes
from rbfbook.storage.checkpoint import Checkpoint

def save_and_crash(self, state, save_state=Checkpoint.save_state):
    save_state(self, state)
    if state.completed_epochs == int(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)

Checkpoint.save_state = save_and_crash
fakes.fit_front(pickle.load(sys.stdin.buffer), checkpoint=sys.argv[1])
"""


@pytest.fixture(scope="class")
def cluster():
    with mpi_islands(2) as cluster:
        yield cluster


@pytest.fixture(scope="class")
def three_engine_cluster():
    with mpi_islands(3) as cluster:
        yield cluster


@pytest.fixture(scope="class")
def short_timeout_cluster():
    with mpi_islands(3, timeout=5) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def local_fronts():
    estimators = make_estimators().items()
    return {name: fakes.call_locally(fakes.fit_front, estimator) for name, estimator in estimators}


def make_estimators():
    """Create each estimator that takes a checkpoint, by name."""
    return {"pefsfa": fakes.make_pefsfa(n_islands=4), "regressor": fakes.make_regressor()}


def collect_records(**config):
    """Run four distinct counter islands for ``N_EPOCHS``, and return their records."""
    islands = [fakes.CounterIsland(index, total=index) for index in range(4)]
    _, records = run_epochs(islands, config, N_EPOCHS)
    return records


@pytest.mark.xdist_group("remote-state")
@pytest.mark.usefixtures("cluster")
class TestEngineState:
    @pytest.mark.parametrize("fault", ["raise", "raise in migration"])
    def test_exception_includes_remote_traceback(self, tmp_path, fault):
        with pytest.raises(ClusterError, match=r"(?s)fakes.py.*ZeroDivisionError: injected"):
            fakes.run_counters(fault=fault, marker_path=tmp_path / "marker")

    @pytest.mark.parametrize("fault", ["raise", "raise in migration"])
    def test_failed_run_does_not_affect_next_run(self, tmp_path, fault):
        with pytest.raises(ClusterError, match="injected fault"):
            fakes.run_counters(1000, fault=fault, marker_path=tmp_path / "marker")
        assert fakes.run_counters() == fakes.EXPECTED_TOTALS

    def test_config_is_sent_once_per_engine(self, tmp_path):
        log_path = tmp_path / "log"
        totals = fakes.run_counters(n_epochs=5, dataset=fakes.UnpicklingLogger(log_path))
        assert totals == [4**5] * 4
        assert log_path.read_text().split() == ["unpickled"] * 2

    def test_finished_run_frees_its_shards(self, cluster):
        fakes.run_counters()
        assert cluster.map(fakes.count_shards, range(2)) == [0, 0]


@pytest.mark.xdist_group("remote-batches")
@pytest.mark.usefixtures("short_timeout_cluster")
class TestEpochBatches:
    @pytest.fixture
    def delays(self, rng):
        """A short random delay for each island and epoch, so that the ranks drift apart."""
        keys = [(index, epoch) for index in range(4) for epoch in range(N_EPOCHS)]
        return {key: 0.01 * rng.random() for key in keys}

    def test_timeout_applies_per_epoch_not_per_batch(self, delays):
        long_delays = {(epoch % 4, epoch): 1.5 for epoch in range(2, 7)}
        assert collect_records(delays=delays | long_delays) == fakes.call_locally(collect_records)

    def test_ranks_stay_synchronised_with_fewer_jobs_than_epochs(self, delays, monkeypatch):
        jobs = []

        def record_job(pool, *job, submit_job=EnginePool.submit_job):
            jobs.append(job)
            return submit_job(pool, *job)

        monkeypatch.setattr(EnginePool, "submit_job", record_job)
        assert collect_records(delays=delays) == fakes.call_locally(collect_records)
        assert 0 < len(jobs) < N_EPOCHS


@pytest.mark.xdist_group("remote-resume")
@pytest.mark.usefixtures("three_engine_cluster")
class TestResume:
    @pytest.mark.parametrize(
        ("name", "completed_epochs"),
        [("pefsfa", 1), ("pefsfa", 3), ("regressor", 0)],
    )
    def test_killed_run_resumes_on_engines_to_identical_front(
        self, tmp_path, local_fronts, name, completed_epochs
    ):
        path = tmp_path / "run.json"
        estimator = make_estimators()[name]
        command = [sys.executable, "-c", CRASHING_SCRIPT, path, str(completed_epochs)]
        process = subprocess.run(command, input=pickle.dumps(estimator))
        assert process.returncode == -signal.SIGKILL
        assert json.loads(path.read_text())["epochs_done"] == completed_epochs
        assert fakes.fit_front(estimator, checkpoint=path) == local_fronts[name]
