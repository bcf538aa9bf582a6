"""The library versions and the processor behind a result, which determine its rounding."""

import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import threadpool_info

from .._version import __version__
from ..storage.fingerprint import hash_text

NUMERICAL_LIBRARIES = ("numpy", "scipy", "scikit-learn", "moocore")


@cache
def get_provenance(*extra_packages: str) -> dict[str, str]:
    """Return this process's ``versions`` and ``processor`` cells, including ``extra_packages``."""
    versions = [f"rbfbook {__version__}", f"source {_hash_source()}"]
    versions += [f"Python {platform.python_version()}"]
    versions += [f"{name} {version(name)}" for name in (*NUMERICAL_LIBRARIES, *extra_packages)]
    blas_libraries = [info for info in threadpool_info() if info["user_api"] == "blas"]
    versions += sorted({f"{info['internal_api']} {info['version']}" for info in blas_libraries})
    # A virtual machine may report only the vendor. The BLAS kernels identify the architecture.
    architectures = {info.get("architecture") for info in blas_libraries} - {None, ""}
    kernels = [f"{architecture} kernels" for architecture in sorted(architectures)]
    processor = "; ".join([_get_processor_name(), *kernels])
    return {"versions": "; ".join(versions), "processor": processor}


def get_rbfbook_version(versions: str) -> str:
    """Return the part of a ``versions`` cell that identifies rbfbook's own code."""
    return versions.partition("; Python")[0]


def _hash_source() -> str:
    """Hash the package's source files, which a reader may edit without changing the version."""
    paths = sorted(Path(__file__).parents[1].glob("**/*.py"))
    return hash_text("".join(path.read_text("utf-8") for path in paths))


def _get_processor_name() -> str:
    """Return the model name of the CPU."""
    cpuinfo = Path("/proc/cpuinfo")  # on Linux, platform.processor() gives only the architecture
    for line in cpuinfo.read_text().splitlines() if cpuinfo.exists() else []:
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()
