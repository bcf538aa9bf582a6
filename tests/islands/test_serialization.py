"""Functions from a notebook, a script or the user's own module, on the engines."""

import importlib
import os
import subprocess
import sys
import sysconfig
import textwrap
import venv
import warnings
from pathlib import Path
from types import SimpleNamespace

import fakes
import pytest

import rbfbook
from rbfbook import PEFSFARegressor, mpi_islands, run_study
from rbfbook.islands.connection import ClusterError

SCRIPT = """
import functools, sys
import numpy as np
import fakes
from rbfbook import PEFSFARegressor, mpi_islands
from rbfbook.pefsfa import SPECIALITIES

SCALE = float(sys.argv[1])

@functools.cache
def get_scale():
    return SCALE

def draw_factors(shape, rng):
    return np.exp(rng.normal(0, get_scale(), shape))

def perturb_neurons(parent, problem, rng):
    return parent.with_neurons(parent.neurons * draw_factors(parent.neurons.shape, rng))

specialities = SPECIALITIES | {"parameters": (lambda a, b, problem, rng: (b, a), [perturb_neurons])}
estimator = PEFSFARegressor(12, 20, 3, specialities=specialities, topology="ring", random_state=0)
local_front = fakes.fit_front(estimator, checkpoint="run.json")
if "--engines" in sys.argv:
    with mpi_islands(3):
        assert fakes.fit_front(estimator) == local_front
        assert fakes.fit_front(estimator.set_params(specialities=None)) != local_front
"""
LIBRARY_SCRIPT = """
import fakes, numpy, rbfbook, sys
assert not numpy.__file__.startswith(sys.prefix)
estimators = fakes.make_pefsfa(n_islands=2), fakes.make_regressor()
local_fronts = [fakes.fit_front(estimator) for estimator in estimators]
with rbfbook.mpi_islands(2):
    assert [fakes.fit_front(estimator) for estimator in estimators] == local_fronts
"""


def run_script(directory, source, *arguments):
    """Run ``source`` as a script in ``directory``, and return its standard error."""
    (directory / "script.py").write_text(source)
    command = [sys.executable, "script.py", *arguments]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True).stderr


@pytest.fixture(scope="class")
def first_run(tmp_path_factory):
    """The directory and the standard error of a run of ``SCRIPT``, locally and on engines."""
    directory = tmp_path_factory.mktemp("script")
    stderr = run_script(directory, SCRIPT, "0.1", "--engines")
    assert (directory / "run.json").exists(), stderr
    return SimpleNamespace(directory=directory, stderr=stderr)


@pytest.fixture(scope="class")
def module_directory(tmp_path_factory):
    """A directory on ``sys.path``, for the user's modules."""
    directory = tmp_path_factory.mktemp("modules")
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.syspath_prepend(directory)
        monkeypatch.setattr(sys, "dont_write_bytecode", True)  # a .pyc could hide a quick edit
        yield directory
    sys.modules.pop("user_module", None)


@pytest.fixture(scope="class")
def cluster(module_directory):
    """A private cluster whose engines can import from ``module_directory`` too."""
    with mpi_islands(2) as cluster:
        yield cluster


def test_fit_on_engines_works_with_libraries_on_pythonpath(tmp_path):
    venv.create(tmp_path / "empty", symlinks=True)
    directories = sysconfig.get_path("purelib"), Path(rbfbook.__file__).parents[1]
    search_path = os.pathsep.join([*map(str, directories), os.environ["PYTHONPATH"]])
    library_path = os.pathsep.join([f"{sys.prefix}/lib", os.environ.get("LD_LIBRARY_PATH", "")])
    environment = os.environ | {"PYTHONPATH": search_path, "LD_LIBRARY_PATH": library_path}
    command = [tmp_path / "empty/bin/python", "-c", LIBRARY_SCRIPT]
    subprocess.check_call(command, cwd=tmp_path, env=environment)


@pytest.mark.xdist_group("script-operators")
class TestScriptOperators:
    def test_fit_on_engines_is_bit_identical_to_local_fit(self, first_run):
        assert first_run.stderr == ""

    def test_checkpoint_resumes_after_comment_is_added(self, first_run):
        assert run_script(first_run.directory, "# edited\n" + SCRIPT, "0.1") == ""

    def test_checkpoint_is_rejected_after_global_changes(self, first_run):
        assert "with specialities['parameters']=" in run_script(first_run.directory, SCRIPT, "0.2")


@pytest.mark.xdist_group("user-functions")
@pytest.mark.usefixtures("cluster")
class TestUserFunctions:
    def test_engines_run_latest_version_of_module(self, cluster, module_directory):
        for factor in (2, 3):
            source = f"def scale_value(x): return {factor} * x"
            (module_directory / "user_module.py").write_text(source)
            importlib.invalidate_caches()
            module = importlib.reload(importlib.import_module("user_module"))
            assert cluster.map(module.scale_value, [1, 2]) == [factor, 2 * factor]
            assert cluster.map(lambda x, module=module: module.scale_value(x), [1]) == [factor]

    @pytest.mark.filterwarnings("ignore:.*other versions of the trial")
    def test_study_follows_edits_to_a_file_that_the_trial_imports(self, module_directory, tmp_path):
        def run_trial(seed):
            import outer_module

            return {"value": outer_module.get_value()}

        (module_directory / "outer_module.py").write_text("from inner_module import get_value")
        for value in (1, 2):
            (module_directory / "inner_module.py").write_text(f"def get_value(): return {value}")
            importlib.invalidate_caches()
            results = run_study(run_trial, tmp_path / "results.csv", seed=range(4))
            assert results["value"].tolist() == [value] * 4

    @pytest.mark.skipif(sys.version_info < (3, 15), reason="needs lazy imports")
    def test_function_with_lazy_imports_runs(self, cluster, module_directory):
        source = """
            lazy import xml.dom.pulldom
            lazy from colorsys import ONE_THIRD
            lazy import absent_library
            def read_constants(_): return xml.dom.pulldom.COMMENT, ONE_THIRD
        """
        (module_directory / "lazy_module.py").write_text(textwrap.dedent(source))
        importlib.invalidate_caches()
        module = importlib.import_module("lazy_module")
        assert cluster.map(module.read_constants, [0]) == [("COMMENT", 1 / 3)]

    def test_warnings_and_printed_output_reach_the_client(self, tmp_path, capsys):
        def run_trial(seed):
            print("seed", seed)
            warnings.warn("did not converge", FutureWarning, stacklevel=1)
            return {"value": seed}

        with pytest.warns(FutureWarning, match="did not converge") as caught:
            run_study(run_trial, tmp_path / "results.csv", seed=[7])
        assert caught[0].filename == __file__
        assert capsys.readouterr().out == "seed 7\n"

    def test_invalid_child_from_custom_operator_is_reported(self):
        specialities = {"only": (lambda a, b, problem, rng: (a, None), [])}
        with pytest.raises(ClusterError, match="returned an invalid child"):
            fakes.fit_front(PEFSFARegressor(2, 8, specialities=specialities))
