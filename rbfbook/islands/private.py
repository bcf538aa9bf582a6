"""Start and stop a private cluster, for a user who has none running."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

from . import loopback
from .connection import STARTUP_POLL_INTERVAL, ClusterError, is_listening

CONTROLLER_TIMEOUT = 60  # seconds: importing ipyparallel from a slow disk can take this long
LOG_TAIL_LENGTH = 3000  # characters of a failed cluster's log, which hold its last traceback


class PrivateCluster:
    """A controller and MPI engines that listen on loopback only, and exit with this process."""

    def __init__(self, n_engines: int) -> None:
        search_path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
        launcher = shutil.which(loopback.LAUNCHER, path=search_path)
        if not launcher:
            raise ClusterError(
                f"A private cluster needs MPICH's {loopback.LAUNCHER}. On Linux or macOS, run  "
                "pip install mpich  to get it. With another MPI, start your own cluster."
            )
        profile_directory = tempfile.mkdtemp(prefix="rbfbook-")
        self.connection_path = Path(profile_directory, "security", "ipcontroller-client.json")
        self._log_file = tempfile.TemporaryFile("w+")  # noqa: SIM115 - closed by stop_processes
        environment = {
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
            "IPYTHONDIR": profile_directory,
            "PYTHONPATH": os.pathsep.join(os.path.abspath(entry) for entry in sys.path),
        }
        script = Path(__file__).with_name("supervisor.py")
        self._supervisor = subprocess.Popen(
            [sys.executable, "-P", script, profile_directory, launcher, str(n_engines)],
            stdin=subprocess.PIPE,
            stdout=self._log_file,
            stderr=self._log_file,
            env=os.environ | loopback.ENVIRONMENT | environment,
            start_new_session=True,  # Ctrl-C reaches only the caller, which then stops the cluster
        )

    def is_running(self) -> bool:
        """Return whether the supervisor process is still running."""
        return self._supervisor.poll() is None

    def wait_for_controller(self) -> None:
        """Block until the controller accepts connections, or raise ClusterError."""
        deadline = time.monotonic() + CONTROLLER_TIMEOUT
        while not is_listening(self.connection_path):
            if not self.is_running() or time.monotonic() > deadline:
                raise self.make_startup_error()
            time.sleep(STARTUP_POLL_INTERVAL)

    def make_startup_error(self) -> ClusterError:
        """Return an error that quotes the end of the cluster's log."""
        self._log_file.seek(0)
        log_tail = self._log_file.read()[-LOG_TAIL_LENGTH:]
        return ClusterError(f"The private cluster did not start:\n{log_tail}")

    def stop_processes(self) -> None:
        """Tell the supervisor to kill the cluster, and wait until it has exited."""
        if not self._log_file.closed:
            self._supervisor.communicate(b"stop")
            self._log_file.close()
