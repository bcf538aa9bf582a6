"""Paths that the chapters read and write, independent of the working directory."""

import atexit
import shutil
import tempfile
from pathlib import Path

PENGUINS_PATH = Path(__file__).with_name("penguins.csv")


def make_temp_path(name: str) -> Path:
    """Return a path in a new temporary directory, which is deleted when the kernel exits.

    A study that is stored there has no rows to reuse, so its cell always runs every trial.

    Parameters
    ----------
    name : str
        The file name.

    Returns
    -------
    Path
        The file does not exist yet.
    """
    directory = tempfile.mkdtemp(prefix="rbfbook-")
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    return Path(directory, name)
