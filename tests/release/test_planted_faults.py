"""Mutation testing: a fault planted in a copy of the package makes the tests fail."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).parents[2]


class Fault(NamedTuple):
    """A text replacement in a module of the package, and the tests that must detect it."""

    module: str
    original: str
    replacement: str
    target: str  # a pytest node id


def make_no_op_fault(module, operator, parent_subscript):
    """Create a fault that makes a pEFSFA operator return its parents unchanged."""
    stub = f"def {operator}(*arguments):\n    return arguments[{parent_subscript}]\n\n\ndef unused("
    return Fault(f"pefsfa/{module}.py", f"def {operator}(", stub, "tests/pefsfa/test_operators.py")


# Each fault, and text from the cell that must fail
CHAPTER_FAULTS = {
    "credit ignores sign": (
        Fault(
            "niche/credit.py",
            "credit = weights *",
            "credit = abs(weights) *",
            "book/02-credit.ipynb",
        ),
        "credit = niche_credit(A, y, clip=None)",
    ),
    "Jacobian halved": (
        Fault(
            "core/derivatives.py",
            "d_centres *= (2 *",
            "d_centres *= (1 *",
            "book/01-networks.ipynb",
        ),
        "The Jacobian is right",
    ),
    "emigrants dropped": (
        Fault("islands/worker.py", "emigrants |= rank_emigrants", "pass", "book/07-islands.ipynb"),
        "Bit for bit the same",
    ),
}
MUTATION_OPERATORS = [
    "add_random",
    "delete_random",
    "shift_centre",
    "shift_radius",
    "flip_input",
    "add_beside_best",
]
UNIT_TEST_FAULTS = {
    "neurons_exchange": make_no_op_fault("crossover", "neurons_exchange", ":2"),
    **{name: make_no_op_fault("mutation", name, "0") for name in MUTATION_OPERATORS},
    "fitness ignored": Fault(
        "niche/population.py",
        "select_parents(fitness,",
        "select_parents(0 * fitness,",
        "tests/niche/test_generations.py",
    ),
    "stored state ignored": Fault(
        "islands/epochs.py",
        "stored_state or RunState(",
        "RunState(",
        "tests/storage/test_stored_files.py::test_unfinished_checkpoint_runs_remaining_epochs",
    ),
    "lock not shared": Fault(
        "storage/files.py",
        'f".{self._path.name}.lock"',
        'f".{id(self)}.lock"',
        "tests/storage/test_checkpoint.py::test_concurrent_run_on_same_path_is_rejected",
    ),
    "study not locked": Fault(
        "storage/files.py",
        'f".{self._path.name}.lock"',
        'f".{os.getpid()}.lock"',
        "tests/studies/test_study_file.py",
    ),
    "outdated rows returned": Fault(
        "studies/runner.py",
        "if reuse_outdated else current",
        "",
        "tests/studies/test_outdated_rows.py",
    ),
    "function attributes not hashed": Fault(
        "storage/fingerprint.py",
        "value.__closure__, vars(value),",
        "value.__closure__,",
        "tests/storage/test_fingerprint_edits.py",
    ),
    "seed redrawn": Fault(
        "base/randomness.py",
        "stored and fingerprint == stored.fingerprint_after",
        "False",
        "tests/storage/test_checkpoint.py::test_advanced_generator_resumes_its_last_run",
    ),
    "stored field name changed": Fault(
        "storage/names.py",
        '"Units.coefficients": "weights"',
        '"Units.coefficients": "coefficients"',
        "tests/storage/test_stored_files.py",
    ),
    "stored wrapper name changed": Fault(
        "storage/names.py",
        '"CustomMutation": "UsersMutation"',
        '"CustomMutation": "CustomMutation"',
        "tests/storage/test_stored_files.py",
    ),
    "Gauss-Newton matrix not projected": Fault(
        "core/derivatives.py",
        "J -= coordinates",
        "J -= 0 * coordinates",
        "tests/core/test_derivatives.py",
    ),
    "genome sorted by column": Fault(
        "pefsfa/individual.py",
        "self.neurons[order]",
        "np.sort(self.neurons, axis=0)",
        "tests/pefsfa/test_selection.py",
    ),
}


def run_pytest_with_fault(fault, directory, *options):
    """Copy the project to ``directory``, plant ``fault`` there, and run its target tests."""
    for name in ("rbfbook", "book", "tests"):
        shutil.copytree(ROOT / name, directory / name)
    shutil.copy(ROOT / "pyproject.toml", directory)

    module_path = directory / "rbfbook" / fault.module
    source = module_path.read_text("utf-8")
    assert source.count(fault.original) == 1
    module_path.write_text(source.replace(fault.original, fault.replacement), "utf-8")

    return subprocess.run(
        [sys.executable, "-m", "pytest", *options, fault.target],
        cwd=directory,
        env=os.environ | {"PYTHONPATH": str(directory), "IPYTHONDIR": str(directory / "profiles")},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("name", CHAPTER_FAULTS)
def test_nbval_detects_fault(tmp_path, name):
    fault, cell_text = CHAPTER_FAULTS[name]
    process = run_pytest_with_fault(fault, tmp_path, "--nbval")
    assert process.returncode == pytest.ExitCode.TESTS_FAILED
    assert cell_text in process.stdout


@pytest.mark.parametrize("name", UNIT_TEST_FAULTS)
def test_unit_test_detects_fault(tmp_path, name):
    process = run_pytest_with_fault(UNIT_TEST_FAULTS[name], tmp_path, "--exitfirst")
    assert process.returncode == pytest.ExitCode.TESTS_FAILED
    assert "1 failed" in process.stdout
