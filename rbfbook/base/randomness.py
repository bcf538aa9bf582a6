"""The random draws that precede a fit: its cross-validation splits and its seed."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from sklearn.utils.validation import check_random_state

from ..core.dataset import Dataset
from ..core.parameters import check_integer
from ..storage.checkpoint import Checkpoint
from ..storage.encoding import decode_value, from_stored_fields
from ..storage.legacy.checkpoints import get_fingerprint_function
from .splits import MAX_SPLIT_COUNT, Split, Splits, make_requested_splits

SEED_LIMIT = 2**31  # scikit-learn accepts any seed below this


@dataclass
class DrawRecord:
    """The splits that were drawn, and the fingerprints of the sources before and after drawing."""

    fingerprint_before: str
    fingerprint_after: str
    splits: Any


class RandomSources:
    """The arguments that determine the splits and the seed. Drawing may advance their state."""

    def __init__(self, random_state: Any, cv: Any, groups: Any) -> None:
        self.random_state = random_state
        self.cv = list(islice(cv, MAX_SPLIT_COUNT + 1)) if isinstance(cv, Iterator) else cv
        self.groups = None if groups is None else np.asarray(groups)

    def draw_splits_and_seed(self, dataset: Dataset) -> tuple[Splits, int]:
        """Draw new splits from ``cv``, and a new seed from ``random_state``."""
        splits = [] if self.cv is None else make_requested_splits(self.cv, dataset, self.groups)
        return splits, draw_seed(self.random_state)

    def restore_or_draw(
        self, dataset: Dataset, checkpoint: Checkpoint
    ) -> tuple[Splits, int, DrawRecord]:
        """Return the checkpoint's splits and seed if these sources drew them, or else new ones.

        The sources match if their state is the one before or after the original draw. The third
        value is the record for the checkpoint's header.
        """
        sources = {"random_state": self.random_state, "cv": self.cv, "groups": self.groups}
        compute_fingerprint = get_fingerprint_function(checkpoint)
        fingerprint = compute_fingerprint(sources)
        stored_seed = checkpoint.fields.get("seed")
        fields = decode_value(checkpoint.fields.get("draws"), {})
        stored = from_stored_fields(DrawRecord, **fields) if fields else None
        if stored and fingerprint == stored.fingerprint_after:
            return _restore_splits(stored.splits), checkpoint.fields["seed"], stored
        splits, seed = self.draw_splits_and_seed(dataset)
        if stored and fingerprint == stored.fingerprint_before:
            splits = _restore_splits(stored.splits)
        if self.random_state is None and stored_seed is not None:
            seed = stored_seed
        return splits, seed, stored or DrawRecord(fingerprint, compute_fingerprint(sources), splits)


def _restore_splits(stored: Any) -> Splits:
    """Convert the plain tuples of a checkpoint back to splits."""
    return stored if isinstance(stored, int) else [Split(*pair) for pair in stored]


def draw_seed(random_state: Any) -> int:
    """Draw one integer from ``random_state``. None means numpy's global generator."""
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(SEED_LIMIT))
    if not isinstance(random_state, np.random.Generator):
        check_integer("random_state", random_state, minimum=0)
    return int(np.random.default_rng(random_state).integers(SEED_LIMIT))
