"""The launcher and the environment that restrict MPICH to the loopback interface."""

import sys

LAUNCHER = "mpiexec.gforker"  # uses pipes, whereas the default launcher listens on all interfaces
# MPICH passes messages through UCX or through libfabric, whichever it was built with.
ENVIRONMENT = {
    "UCX_TLS": "self,sm",  # shared memory
    "FI_PROVIDER": "shm,tcp",  # libfabric uses those that it has: on macOS, only tcp
    "FI_TCP_IFACE": "lo0" if sys.platform == "darwin" else "lo",
}
