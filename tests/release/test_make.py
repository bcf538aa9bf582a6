"""``make`` sets up its environment on a machine with only Python 3.15, and no compiler."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

UV = Path(sys.executable).with_name("uv")
# What make, pip and pyenv call. There is no Python and no compiler among them.
SYSTEM_COMMANDS = (
    "awk basename bash cat cut dirname env grep head ls make readlink realpath sed sh sort touch tr"
    " uname uniq"
)


@pytest.fixture
def python_315():
    command = [UV, "python", "find", "--system", "--no-project", "3.15"]
    executable = subprocess.check_output(command, cwd="/", text=True).strip()
    return Path(executable).resolve()


@pytest.fixture
def bin_directory(tmp_path):
    """The only entry of PATH for ``run_make``."""
    directory = tmp_path / "bin"
    directory.mkdir()
    for command in SYSTEM_COMMANDS.split():
        (directory / command).symlink_to(shutil.which(command))
    return directory


@pytest.fixture
def run_make(checkout, bin_directory, tmp_path):
    def run_target(*arguments):
        inherited = {name: os.environ[name] for name in os.environ if "PYENV" not in name}
        environment = inherited | {"PATH": str(bin_directory), "PYENV_ROOT": tmp_path / "pyenv"}
        command = [bin_directory / "make", *arguments]
        return subprocess.run(
            command, cwd=checkout, env=environment, capture_output=True, text=True
        )

    return run_target


def write_unsupported_python(path):
    """Create an executable that fails the version check, as an old Python does."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("#!/bin/sh\nexit 1\n")
    path.chmod(0o755)


def get_venv_version(checkout):
    """Return the output of ``python --version`` in the checkout's environment."""
    return subprocess.check_output([checkout / ".venv/bin/python", "--version"], text=True)


def test_unsupported_python_fails_without_creating_a_venv(run_make, bin_directory, checkout):
    write_unsupported_python(bin_directory / "python3")
    result = run_make("book")
    assert result.returncode != 0
    assert "Found no Python 3.14 or later" in result.stderr
    assert not (checkout / ".venv").exists()


def test_unusable_venv_is_replaced(run_make, python_315, checkout):
    write_unsupported_python(checkout / ".venv/bin/python")
    (checkout / ".venv/bin/uv").touch()
    result = run_make(".venv/bin/uv", f"PYTHON={python_315}")
    assert result.returncode == 0, result.stderr
    assert get_venv_version(checkout).startswith("Python 3.15")


@pytest.mark.skipif(not shutil.which("pyenv"), reason="needs pyenv")
def test_pyenv_with_only_python_315_runs_the_tests(
    run_make, bin_directory, python_315, checkout, tmp_path
):
    versions = tmp_path / "pyenv" / "versions"
    versions.mkdir(parents=True)
    (versions / "3.15.0").symlink_to(python_315.parents[1])
    (bin_directory / "pyenv").symlink_to(Path(shutil.which("pyenv")).resolve())
    write_unsupported_python(bin_directory / "python3")  # where .python-version leads its shim
    result = run_make(".venv/dev")
    assert result.returncode == 0, result.stderr
    assert get_venv_version(checkout).startswith("Python 3.15")
    # These differ between the two versions: they involve bytecode, lazy imports or fastcan.
    tests = ["tests/storage", "tests/core", "tests/islands/test_serialization.py"]
    subprocess.check_call([checkout / ".venv/bin/pytest", "--quiet", *tests], cwd=checkout)
