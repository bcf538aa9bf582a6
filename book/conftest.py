"""Configure how ``pytest --nbval book`` compares a new run with the stored outputs."""

import os
from pathlib import Path

import pytest

from rbfbook.notebook.checks import ENFORCE_VARIABLE

collect_ignore_glob = ["*.py"]


def pytest_configure(config):
    """Enforce the range checks, and set the options of nbval."""
    os.environ[ENFORCE_VARIABLE] = "1"
    config.option.nbval_sanitize_with = str(Path(__file__).with_name("sanitize.cfg"))
    config.option.nbval_current_env = True
    config.option.nbval_cell_timeout = 300


def pytest_collectstart(collector):
    """Exclude stderr, which holds the progress bars, from the comparison."""
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("stderr",)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Assign all the cells of a chapter to one xdist worker: they share a kernel."""
    if config.pluginmanager.hasplugin("xdist"):
        for item in items:
            if item.path.suffix == ".ipynb":
                item.add_marker(pytest.mark.xdist_group(item.path.stem))
