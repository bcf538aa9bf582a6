"""The checkpoint file: the state of a run between two epochs."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ..core.types import FilePath
from .encoding import Constructors, decode_value, encode_value, make_constructors
from .files import WriteLock, get_file_signature, read_document, write_document

FORMAT_NAME = "rbfbook checkpoint"
FORMAT_VERSION = 4


class RunState(NamedTuple):
    """The progress of a run: all that is needed to resume it."""

    completed_epochs: int
    islands: Sequence[Any]
    records: list[Any]


class Checkpoint:
    """The checkpoint file of one run.

    Parameters
    ----------
    path : path
        The file is read at once if it exists.
    classes : iterable of type
        The dataclasses that the state may contain. Reading creates no other objects.
    """

    def __init__(self, path: FilePath, classes: Iterable[type] = ()) -> None:
        self.path = path
        self.version = FORMAT_VERSION  # of the file on disk
        self._constructors = make_constructors(classes)
        self._signature = get_file_signature(path)
        self.fields = self._read_fields() if Path(path).is_file() else {}  # as it was opened
        self.first_version = self.fields.get("first_version", self.version)
        self._header: dict[str, Any] = {}

    def check_identity(self, identity: dict[str, str]) -> None:
        """Raise ValueError, naming each difference, if the file is of another run."""
        stored = self.fields.get("identity", identity)
        names = [name for name in identity | stored if stored.get(name) != identity.get(name)]
        if names:
            before = ", ".join(f"{name}={stored.get(name)}" for name in names)
            now = ", ".join(f"{name}={identity.get(name)}" for name in names)
            raise ValueError(
                f"The checkpoint {self.path} was created with {before}, but this fit has {now}. "
                "Restore the original to resume it, or pass another path."
            )

    def set_header(self, identity: dict[str, str], seed: int, draws: Any) -> None:
        """Set the fields that are constant during the run."""
        self._header = {
            "identity": identity,
            "first_version": self.first_version,
            "seed": seed,
            "draws": encode_value(draws),
        }

    @contextmanager
    def acquire_lock(self) -> Iterator[None]:
        """Hold the file's lock. Raise ValueError if another run holds it, or has written since."""
        with self._lock:
            if get_file_signature(self.path) != self._signature:
                raise ValueError(
                    f"Another run has written {self.path} since this one read it. Fit again to "
                    "resume from it, or pass another path."
                )
            yield

    def load_state(self, constructors: Constructors | None = None) -> RunState | None:
        """Decode the state that the file held when it was opened, or return None if it is new."""
        if not self.fields:
            return None
        try:
            islands = decode_value(self.fields["islands"], constructors or self._constructors)
            records = decode_value(self.fields["records"], {})
            return RunState(self.fields["epochs_done"], islands, records)
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(
                f"The checkpoint {self.path} does not hold the state of this estimator "
                f"({error!r}). Pass another path."
            ) from None

    def save_state(self, state: RunState) -> None:
        """Atomically replace the file with the header and ``state``."""
        fields = self._header | {
            "epochs_done": state.completed_epochs,
            "islands": encode_value(state.islands),
            "records": encode_value(state.records),
        }
        fields["digest"] = compute_digest(fields)
        write_document(self.path, FORMAT_NAME, FORMAT_VERSION, fields)
        self.version = FORMAT_VERSION
        self._signature = get_file_signature(self.path)

    def _read_fields(self) -> dict[str, Any]:
        """Read the file, and verify its checksum."""
        self.version, fields = read_document(self.path, FORMAT_NAME, FORMAT_VERSION)
        if fields.pop("digest", None) != compute_digest(fields):
            raise ValueError(
                f"The checkpoint {self.path} is corrupted: its digest does not match its content. "
                "Delete it, or pass another path."
            )
        return fields

    @cached_property
    def _lock(self) -> WriteLock:
        return WriteLock(self.path, timeout=0)


def compute_digest(data: Any) -> str:
    """Return the SHA-256 hash of JSON data."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()
