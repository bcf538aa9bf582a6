"""Read by every ``ipcluster`` of this environment. ``pip uninstall rbfbook-loopback`` undoes it."""

import runpy
from pathlib import Path

# A copy, since ipcluster would carry on without these settings if importing rbfbook failed
loopback = runpy.run_path(str(Path(__file__).with_name("rbfbook_loopback.py")))

c = get_config()  # noqa: F821 - ipcluster provides it
c.MPILauncher.mpi_cmd = [loopback["LAUNCHER"]]
c.MPILauncher.environment = loopback["ENVIRONMENT"]
