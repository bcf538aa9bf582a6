"""The recipe for SSH works as the chapter prints it."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import nbformat
import pytest

RELEASE_DIRECTORY = Path(__file__).parent
FIT_SCRIPT = """
import os, pathlib
from rbfbook import PEFSFARegressor, mpi_islands
from rbfbook.datasets import make_planted_inputs

problem = make_planted_inputs(random_state=0)
model = PEFSFARegressor(45, random_state=0)
with mpi_islands(cluster_id="two", timeout=200) as cluster:
    assert len({os.readlink(f"/proc/{pid}/ns/net") for pid in cluster.pids}) == 2
    remote_network = model.fit(problem.X, problem.y).network_.to_python()
assert model.fit(problem.X, problem.y).network_.to_python() == remote_network
pathlib.Path("passed").touch()
"""


def can_create_network_namespaces():
    """Return whether this process can create the virtual hosts of two_hosts.sh."""
    command = ["unshare", "--net", "--mount", "ip", "link", "add", "type", "veth"]
    return shutil.which("ip") and shutil.which("unshare") and subprocess.call(command) == 0


@pytest.mark.skipif(not can_create_network_namespaces(), reason="needs root on Linux, and iproute2")
def test_fit_on_two_hosts_is_bit_identical_to_local_fit(tmp_path):
    cells = nbformat.read(
        RELEASE_DIRECTORY.parents[1] / "book" / "13-clusters.ipynb", as_version=4
    ).cells
    text = "\n".join(cell.source for cell in cells)
    (tmp_path / "recipe.sh").write_text(re.search(r"(?s)Over SSH.*?```sh\n(.*?)```", text)[1])
    (tmp_path / "fit.py").write_text(FIT_SCRIPT)
    environment = os.environ | {"HOME": str(tmp_path), "IPYTHONDIR": str(tmp_path / ".ipython")}
    command = [RELEASE_DIRECTORY / "two_hosts.sh", "recipe.sh"]
    subprocess.check_call(command, cwd=tmp_path, env=environment, timeout=400)
    assert (tmp_path / "passed").exists()
