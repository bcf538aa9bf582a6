"""The book is reproducible: versions are pinned, and each stored result has its provenance."""

import re
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import rbfbook
from rbfbook.replication import RESULTS_DIRECTORY, load_results

ROOT = Path(__file__).parents[1]


def test_every_requirement_is_pinned_within_its_bounds_without_url():
    pins = [Requirement(line) for line in (ROOT / "versions.txt").read_text().splitlines()]
    assert all(re.fullmatch(r"==[\w.]+", str(pin.specifier)) and not pin.url for pin in pins)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    for requirement in (Requirement(line) for group in groups for line in group):
        name = canonicalize_name(requirement.name)
        versions = [str(pin.specifier).removeprefix("==") for pin in pins if pin.name == name]
        assert versions or name == "rbfbook", f"versions.txt lacks {name}. Run `make versions`."
        assert all(version in requirement.specifier for version in versions)


@pytest.mark.parametrize(
    "study_name", sorted(path.stem for path in RESULTS_DIRECTORY.glob("*.csv"))
)
def test_every_stored_result_records_versions_and_processor(study_name):
    results = load_results(study_name)
    assert results["versions"].str.contains(r"^rbfbook \d.*; numpy \d").all()
    assert (results["processor"].str.len() > 0).all()


def test_citation_and_changelog_have_package_version():
    assert f"version: {rbfbook.__version__}\n" in (ROOT / "CITATION.cff").read_text()
    assert f"## {rbfbook.__version__}\n" in (ROOT / "CHANGELOG.md").read_text("utf-8")
