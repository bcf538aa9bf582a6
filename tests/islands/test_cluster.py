"""Studies on the engines, which run their trials through ``Cluster.map_unordered``."""

import os
import signal
import time

import fakes
import numpy as np
import pandas as pd
import pytest

from rbfbook import NicheGARegressor, mpi_islands, run_study
from rbfbook.islands.connection import ClusterError


@pytest.fixture(scope="class")
def cluster():
    with mpi_islands(2) as cluster:
        yield cluster


def run_selection_study(path):
    """Compare two selection rules, and return each trial's score and process id."""

    def run_trial(selection, seed):
        X, y = fakes.make_dataset()
        estimator = NicheGARegressor(8, 20, selection=selection, random_state=seed).fit(X, y)
        return {"score": estimator.score(X, y), "pid": os.getpid()}

    rules = ["uniform", lambda niches: np.abs(niches.credit)]
    return run_study(run_trial, path, selection=rules, seed=range(3)).drop(columns="selection")


@pytest.mark.xdist_group("study-on-engines")
@pytest.mark.usefixtures("cluster")
class TestStudyOnEngines:
    def test_trials_run_on_all_engines_with_identical_results(self, cluster, tmp_path):
        remote_results = run_selection_study(tmp_path / "remote.csv")
        local_results = fakes.call_locally(run_selection_study, tmp_path / "local.csv")
        assert set(remote_results.pop("pid")) == set(cluster.pids)
        assert set(local_results.pop("pid")) == {os.getpid()}
        pd.testing.assert_frame_equal(remote_results, local_results)

    def test_running_trial_is_saved_when_another_raises(self, tmp_path):
        def run_trial(n):
            time.sleep(n)
            return {"value": 1 / n}

        path = tmp_path / "results.csv"
        with pytest.raises(ClusterError, match=r"the trial with {'n': 0}"):
            run_study(run_trial, path, n=[1, 0, 2])
        assert pd.read_csv(path)["n"].tolist() == [1]

    def test_lost_engine_reruns_only_unfinished_trials(self, tmp_path):
        path = tmp_path / "results.csv"
        marker_path = tmp_path / "marker"

        def run_trial(n):
            if n == 4 and not marker_path.exists():
                marker_path.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return {"ran_after_crash": marker_path.exists()}

        results = run_study(run_trial, path, n=range(6))
        assert sorted(pd.read_csv(path)["n"]) == list(range(6))
        assert results["ran_after_crash"][:4].sum() <= 1  # the other engine's running trial
        assert results["ran_after_crash"][4]
