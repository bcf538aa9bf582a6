"""A script that runs a private cluster until its standard input closes or a child process exits.

The input closes however the parent dies, even by ``kill -9``, so no process is orphaned.
"""

import contextlib
import json
import os
import select
import shutil
import subprocess
import sys
from pathlib import Path

import psutil

# Seconds. Each poll takes milliseconds of CPU time from the engines.
STARTUP_POLL_INTERVAL = 0.1
POLL_INTERVAL = 0.5
HEARTBEAT_MILLISECONDS = 250  # an engine registers only after it has answered a heartbeat
MAX_MISSED_HEARTBEATS = 40  # an engine that is silent for these ten seconds has hung


def publish_connection_file(source: Path, link: Path) -> None:
    """Link to the controller's file once it is complete JSON. A partial one crashes the engines."""
    with contextlib.suppress(FileNotFoundError, json.JSONDecodeError):
        json.loads(source.read_text())
        link.symlink_to(source)


def main(profile_directory: str, launcher: str, n_engines: str) -> None:
    """Start the controller and the engines. On exit, kill them and delete the profile."""
    controller_file = Path(profile_directory, "security", "ipcontroller-engine.json")
    published_file = controller_file.with_name("published.json")
    controller_command = [
        *(sys.executable, "-m", "ipyparallel.controller", f"--profile-dir={profile_directory}"),
        *("--ip=127.0.0.1", "--location=127.0.0.1", "--usethreads", "--nodb"),
        f"--ping={HEARTBEAT_MILLISECONDS}",
        f"--HeartMonitor.max_heartmonitor_misses={MAX_MISSED_HEARTBEATS}",
    ]
    engine_command = [
        *(launcher, "-n", n_engines, sys.executable, "-m", "ipyparallel.engine", "--mpi"),
        *(f"--profile-dir={profile_directory}", "--IPEngine.enable_nanny=False"),
        f"--IPEngine.url_file={published_file}",
        *("--IPEngine.wait_for_url_file=60", "--IPEngine.timeout=60"),
    ]
    descendants: set[psutil.Process] = set()  # recorded early, since a dead launcher orphans ranks
    try:
        commands = controller_command, engine_command
        children = [subprocess.Popen(command, stdin=subprocess.DEVNULL) for command in commands]
        while all(child.poll() is None for child in children):
            descendants.update(psutil.Process().children(recursive=True))
            is_starting = not published_file.exists()
            if is_starting:
                publish_connection_file(controller_file, published_file)
            interval = STARTUP_POLL_INTERVAL if is_starting else POLL_INTERVAL
            if select.select([sys.stdin], [], [], interval)[0]:
                break
    finally:
        descendants.update(psutil.Process().children(recursive=True))
        for process in descendants:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        shutil.rmtree(profile_directory, ignore_errors=True)
        for _ in psutil.Process().children():
            os.wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
