"""Cluster fixtures. With class scope, a class shares them, and any other test gets its own."""

import os
import sys
import sysconfig
from contextlib import contextmanager
from pathlib import Path

import fakes
import psutil
import pytest

from rbfbook.islands.connection import get_connection_path, is_listening

# By default a cluster starts seven more processes, and its engines take six seconds to register.
FAST_PROFILE_CONFIG = """
c.IPController.use_threads = True
c.HeartMonitor.period = 250
c.HeartMonitor.max_heartmonitor_misses = 120
c.IPEngine.enable_nanny = False
"""


@pytest.fixture(scope="class", autouse=True)
def ipython_directory(tmp_path_factory):
    """An empty IPYTHONDIR, so that no test connects to a cluster of the developer's."""
    directory = tmp_path_factory.mktemp("ipython")
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("IPYTHONDIR", str(directory))
        monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
        monkeypatch.setenv("PYTHONPATH", str(Path(fakes.__file__).parent))
        yield directory


@pytest.fixture(scope="class")
def fast_profile(ipython_directory):
    """A default profile whose cluster starts quickly."""
    profile_directory = ipython_directory / "profile_default"
    profile_directory.mkdir()
    (profile_directory / "ipython_config.py").write_text(FAST_PROFILE_CONFIG)


@pytest.fixture(scope="class")
def run_ipcluster(ipython_directory):
    """A context manager that runs ``ipcluster`` with two engines, and yields its process."""
    loopback_config = Path(sys.prefix, "etc", "ipython", "ipcluster_config.py")
    assert loopback_config.exists(), (
        f"Without {loopback_config}, these tests would open ports. Run  pip install ./loopback"
    )

    @contextmanager
    def run_cluster(*options, cluster_id=None, **environment):
        command = ["ipcluster", "start", "-n", "2", *options, f"--cluster-id={cluster_id or ''}"]
        process = psutil.Popen(command, env=os.environ | environment, cwd=ipython_directory)
        try:
            assert fakes.wait_until(lambda: is_listening(get_connection_path(None, cluster_id)))
            yield process
        finally:
            if process.poll() is None:
                fakes.kill_process_tree(process)
                process.wait()

    return run_cluster
