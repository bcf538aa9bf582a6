"""A Sphinx extension: every build executes every chapter and enforces its ranges."""

import os

from rbfbook.notebook.checks import ENFORCE_VARIABLE


def setup(app):
    """Enforce the range checks, and mark every page as outdated."""
    os.environ[ENFORCE_VARIABLE] = "1"
    # Sphinx would skip an unchanged page, though the package may have changed.
    app.connect("env-get-outdated", lambda app, env, *changes: env.found_docs)
