"""The package works outside the checkout, with only its declared dependencies."""

import os
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")
FIT_SCRIPT = """
import numpy as np, rbfbook
assert "site-packages" in rbfbook.__file__
X = np.random.default_rng(0).random((200, 2))
y = np.sin(3 * X[:, 0])
for name in rbfbook.__all__:
    if name.endswith("Regressor"):
        model = getattr(rbfbook, name)(random_state=0)
        model.set_params(**{key: 3 for key in model.get_params() if key == "n_generations"})
        assert model.fit(X, y).score(X, y) > 0.95, name
"""
CLUSTER_SCRIPT = """
with rbfbook.mpi_islands(4) as cluster:
    assert cluster.ranks == [0, 1, 2, 3]
    assert rbfbook.PEFSFARegressor(25, random_state=0).fit(X, y).score(X, y) > 0.95
"""


@pytest.fixture(scope="module")
def wheel_path(tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("dist")
    subprocess.check_call([UV, "build", "--wheel", "-o", output_directory, ROOT])
    [path] = output_directory.glob("*.whl")
    return path


@pytest.fixture(scope="module", params=["wheel", "git", "wheel with oldest dependencies"])
def source(request):
    return request.param


@pytest.fixture(scope="module")
def package_url(source, wheel_path):
    return f"git+{ROOT.as_uri()}" if source == "git" else wheel_path.as_uri()


@pytest.fixture(scope="module")
def pinned_requirements(source):
    """The minimum version of each dependency if ``source`` asks for it, or else nothing."""
    if "oldest" not in source:
        return []
    if sys.version_info >= (3, 15):
        pytest.skip("the oldest dependencies have no wheels for this Python")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    return [requirement.replace(">=", "==") for requirement in project["dependencies"]]


@pytest.fixture(scope="module")
def core_python(tmp_path_factory, package_url, pinned_requirements):
    """The interpreter of an environment that has rbfbook without extras."""
    python = create_venv(tmp_path_factory.mktemp("core"))
    install_packages(python, f"rbfbook @ {package_url}", *pinned_requirements)
    return python


def create_venv(directory):
    """Create a virtual environment under ``directory``, and return its interpreter."""
    subprocess.check_call([UV, "venv", "--python", sys.executable, directory / "env"])
    return directory / "env/bin/python"


def install_packages(python, *requirements):
    """Install ``requirements`` into the environment of the interpreter ``python``."""
    command = [UV, "pip", "install", "--compile-bytecode", "--python", python, *requirements]
    subprocess.check_call(command)


def run_script(python, script, directory):
    """Run ``script`` in ``directory`` with minimal environment variables, and capture output."""
    environment = {"PATH": os.defpath, "HOME": str(directory)}
    command = [python, "-c", script]
    return subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True)


def test_wheel_has_type_marker(wheel_path):
    assert "rbfbook/py.typed" in zipfile.ZipFile(wheel_path).namelist()


def test_wheel_installs_no_data_files(wheel_path):
    names = zipfile.ZipFile(wheel_path).namelist()
    assert not [name for name in names if ".data/" in name]  # such as a cluster configuration


def test_estimators_fit_without_extras(core_python, tmp_path):
    process = run_script(core_python, FIT_SCRIPT, tmp_path)
    assert (process.returncode, process.stderr) == (0, "")


@pytest.mark.parametrize(
    ("script", "hint"),
    [
        (FIT_SCRIPT + CLUSTER_SCRIPT, "pip install cloudpickle ipyparallel"),
        ("import rbfbook.plots", "pip install matplotlib"),
    ],
    ids=["cluster", "plots"],
)
def test_missing_extra_reports_install_command(core_python, tmp_path, script, hint):
    assert hint in run_script(core_python, script, tmp_path).stderr


def test_cluster_extra_enables_mpi_islands(tmp_path, package_url, pinned_requirements):
    python = create_venv(tmp_path)
    install_packages(python, f"rbfbook @ {package_url}", *pinned_requirements)
    install_packages(python, f"rbfbook[cluster] @ {package_url}")
    process = run_script(python, FIT_SCRIPT + CLUSTER_SCRIPT, tmp_path)
    assert (process.returncode, process.stderr) == (0, "")
