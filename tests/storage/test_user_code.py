"""Package metadata, and not the directory, decides what is the user's own code."""

import importlib
import json
import sys

import pytest

from rbfbook.storage.user_code import is_user_module

RECORD = {"probe-1.dist-info/RECORD": "probe/__init__.py,,\n"}
PURE_WHEEL = {"probe-1.dist-info/WHEEL": "Root-Is-Purelib: true\n"}
EGG_INFO = {
    "probe.egg-info/PKG-INFO": "Name: another-name\n",
    "probe.egg-info/top_level.txt": "probe\n",
    "probe.egg-info/SOURCES.txt": "probe\n",
}


@pytest.fixture
def classify_probe(tmp_path, monkeypatch):
    """Imports a package from ``sys.path`` beside some files, and classifies it."""

    def import_and_classify(files):
        root = tmp_path / "site"
        for name, text in ({"probe/__init__.py": "", "probe/inner.py": ""} | files).items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        monkeypatch.syspath_prepend(root)
        importlib.import_module("probe.inner")
        assert is_user_module("probe") == is_user_module("probe.inner")
        return is_user_module("probe")

    yield import_and_classify
    del sys.modules["probe"], sys.modules["probe.inner"]


def make_origin(directory):
    """Return the metadata of a package that was installed from ``directory``."""
    origin = json.dumps({"url": directory.as_uri(), "dir_info": {}})
    return {"probe-1.dist-info/direct_url.json": origin}


@pytest.mark.parametrize(
    "files",
    [RECORD, {"probe-1.dist-info/METADATA": "Name: probe\n"}, EGG_INFO],
    ids=["wheel", "no file list", "egg-info"],
)
def test_distribution_on_pythonpath_is_a_library(classify_probe, files):
    assert not classify_probe(files)


@pytest.mark.parametrize(
    "files",
    [{}, {"other-1.dist-info/RECORD": "other.py,,\n"}, EGG_INFO | {"pyproject.toml": ""}],
    ids=["alone", "beside a library", "source tree"],
)
def test_package_without_a_distribution_is_user_code(classify_probe, files):
    assert classify_probe(files)


def test_project_installed_from_a_local_directory_is_user_code(classify_probe, tmp_path):
    assert classify_probe(RECORD | PURE_WHEEL | make_origin(tmp_path))


def test_package_built_on_another_machine_is_a_library(classify_probe, tmp_path):
    assert not classify_probe(RECORD | PURE_WHEEL | make_origin(tmp_path / "absent"))


@pytest.mark.parametrize(
    "name", ["builtins", "os.path", "numpy.random.mtrand", "sklearn", "mpl_toolkits", "rbfbook"]
)
def test_installed_modules_are_libraries(name):
    assert not is_user_module(importlib.import_module(name).__name__)
