"""The chapters run in the two environments that a reader may set up."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import fakes
import nbformat
import psutil
import pytest
from chapter_parameters import PARAMETER_OVERRIDES, load_chapter

from rbfbook.islands.connection import is_listening

UV = Path(sys.executable).with_name("uv")
NEWEST_PYTHON = "3.15"  # the other tests run on the one in .python-version
CONDA = shutil.which("micromamba") or shutil.which("conda")
JOB_COUNT_SCRIPT = """
import ipyparallel, rbfbook
client = ipyparallel.Client()
client.wait_for_engines(4, timeout=120, interactive=False)
with rbfbook.mpi_islands() as cluster:
    assert (cluster.private, cluster.ranks) == (False, [0, 1, 2, 3])
print(sum(client.queue_status()[engine]["completed"] for engine in client.ids))
"""


def make_environment(prefix, home_directory):
    """Return the only environment variables for a command in the installation at ``prefix``."""
    return {
        "PATH": os.pathsep.join([str(prefix / "bin"), os.defpath]),
        "HOME": str(home_directory),
        "IPYTHONDIR": str(home_directory / "profiles"),
    }


def test_each_chapter_runs_in_empty_directory_with_other_parameters(tmp_path, checkout):
    prefix = tmp_path / "env"
    subprocess.check_call([UV, "venv", "--seed", "--python", NEWEST_PYTHON, prefix])
    subprocess.check_call([prefix / "bin/pip", "install", "--quiet", ".[book]"], cwd=checkout)
    for chapter in checkout.glob("book/*.ipynb"):
        directory = tmp_path / "isolated" / chapter.stem
        directory.mkdir(parents=True)
        if chapter.stem[0].isdigit():
            nbformat.write(load_chapter(chapter, PARAMETER_OVERRIDES[chapter.stem]), chapter)
        shutil.move(chapter, directory)
    shutil.rmtree(checkout)

    chapters = sorted(tmp_path.glob("isolated/*/*.ipynb"))
    assert len(chapters) > 10
    for chapter in chapters:
        command = ["jupyter", "execute", "--timeout=300", chapter.name]
        subprocess.check_call(command, cwd=chapter.parent, env=make_environment(prefix, tmp_path))


@pytest.mark.skipif(not CONDA and "CI" not in os.environ, reason="needs micromamba or conda")
def test_nbval_passes_in_conda_on_running_cluster(tmp_path, checkout):
    prefix = tmp_path / "env"
    command = [CONDA, "env", "create", "--quiet", "--yes", "-p", prefix, "-f", "environment.yml"]
    subprocess.check_call(command, cwd=checkout)
    options = {"cwd": checkout, "env": make_environment(prefix, tmp_path)}

    def count_completed_jobs():
        return int(subprocess.check_output(["python", "-c", JOB_COUNT_SCRIPT], **options))

    cluster = psutil.Popen(["ipcluster", "start", "--engines=MPI", "-n", "4"], **options)
    try:
        connection_path = tmp_path / "profiles/profile_default/security/ipcontroller-client.json"
        while not is_listening(connection_path):
            assert cluster.poll() is None
            time.sleep(0.2)
        initial_job_count = count_completed_jobs()
        assert fakes.get_bound_addresses(cluster.children(recursive=True)) == {"127.0.0.1"}
        subprocess.check_call(["pytest", "--nbval", "book"], **options)
        # The chapters used this cluster, and left it running.
        assert count_completed_jobs() > initial_job_count + 50
    finally:
        cluster.terminate()
        cluster.wait()
