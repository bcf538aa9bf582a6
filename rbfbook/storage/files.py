"""Atomic file writes, locks, and versioned JSON documents."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..core.types import FilePath

WRITE_PERMISSION_BITS = 0o222  # a file with none of them is read-only, even for root


class WriteLock:
    """A reentrant lock on ``path`` that every process respects, in a hidden file beside it.

    The operating system releases it when its process dies. On a file system without ``flock``,
    the lock file names its owner instead, and only the same host can tell that the owner is dead.
    """

    def __init__(self, path: FilePath, timeout: float) -> None:
        self._path = check_writable(path)
        self._lock_path = self._path.with_name(f".{self._path.name}.lock")
        self._lock = FileLock(self._lock_path, timeout)

    def __enter__(self) -> None:
        try:
            self._lock.acquire()
        except Timeout:
            raise ValueError(self._describe_conflict()) from None

    def __exit__(self, *exception_info: object) -> None:
        self._lock.release()

    def _describe_conflict(self) -> str:
        """Return the error message for a lock that another run holds."""
        message = f"Another run is using {self._path}, and holds the lock file {self._lock_path}."
        with suppress(OSError, ValueError):  # the file is empty where flock works
            pid, host, *_ = self._lock_path.read_text().split()
            message += f" Its owner is process {pid} on host {host}: if that has ended, delete it."
        return f"{message} Wait until the run ends, or pass another path."


def check_writable(path: FilePath) -> Path:
    """Return the resolved path, or raise OSError if it must not be written.

    A rename would replace even a read-only file or a device, so the write itself is no check.
    """
    path = Path(path).resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: its directory does not exist. Create it.")
    if path.is_dir():
        raise IsADirectoryError(f"Cannot write {path}: it is a directory. Pass a file path.")
    if not path.exists():
        return path
    if not path.is_file():
        raise OSError(f"Cannot write {path}: it is a pipe or a device. Pass a regular file.")
    if is_read_only(path):
        raise PermissionError(
            f"Cannot write {path}: it is read-only. Change its permissions, or pass another path."
        )
    return path


def is_read_only(path: Path) -> bool:
    """Return whether an existing file may not be written."""
    return not (path.stat().st_mode & WRITE_PERMISSION_BITS and os.access(path, os.W_OK))


def get_file_signature(path: FilePath) -> tuple[int, int, int] | None:
    """Return the inode, size and modification time, which a write changes, or None if absent."""
    try:
        status = os.stat(path)
    except FileNotFoundError, NotADirectoryError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def write_atomically(path: FilePath, text: str) -> None:
    """Write ``text`` to a temporary file in the same directory, and rename it to ``path``."""
    path = check_writable(path)
    temporary_path = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with _name_path_in_errors(path), temporary_path.open("xb") as file:
            if path.exists():
                temporary_path.chmod(path.stat().st_mode)
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def append_durably(path: Path, text: str) -> None:
    """Append ``text`` to a file, and flush it to the disk."""
    with _name_path_in_errors(path), path.open("ab") as file:
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())


def write_document(path: FilePath, format_name: str, version: int, fields: dict[str, Any]) -> None:
    """Atomically write a versioned JSON object, with one line per field or matrix row."""
    document = {"format": format_name, "version": version, **fields}
    lines = [f'  "{key}": {_format_value(value)}' for key, value in document.items()]
    write_atomically(path, "{\n" + ",\n".join(lines) + "\n}\n")


def read_document(path: FilePath, format_name: str, max_version: int) -> tuple[int, dict[str, Any]]:
    """Read a file from :func:`write_document`, and return its format version and its fields."""
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is truncated or is not an {format_name} file: {error}") from None
    if not isinstance(document, dict) or document.pop("format", None) != format_name:
        raise ValueError(f'{path} is not an {format_name} file: check its "format" field.')
    version = document.pop("version", None)
    if type(version) is not int or not 1 <= version <= max_version:
        raise ValueError(
            f"{path} has format version {version!r}, but this rbfbook reads versions 1 to "
            f"{max_version}. If the file is newer, upgrade rbfbook."
        )
    return version, document


@contextmanager
def _name_path_in_errors(path: Path) -> Iterator[None]:
    """Add ``path`` to an OSError, since that of a failed ``write`` names no file."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None


def _format_value(value: Any) -> str:
    """Serialize ``value`` as JSON, with one line per element if the elements are nested."""
    if isinstance(value, list) and value and isinstance(value[0], list | dict):
        return "[\n    " + ",\n    ".join(json.dumps(row) for row in value) + "\n  ]"
    return json.dumps(value)
