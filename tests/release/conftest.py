import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def checkout(tmp_path):
    """A copy of the files that git tracks, including uncommitted changes."""
    directory = tmp_path / "checkout"
    listing = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True)
    for name in filter(None, listing.split("\0")):
        destination = directory / name
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, destination)
    return directory
