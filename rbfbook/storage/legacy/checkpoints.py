"""Read checkpoints of formats 1 to 3."""

from collections.abc import Callable
from dataclasses import replace
from numbers import Integral
from types import SimpleNamespace
from typing import Any

import numpy as np

from ...core.dataset import Dataset
from ...core.units import Units
from ..checkpoint import Checkpoint, compute_digest
from ..encoding import encode_value, make_constructors
from ..fingerprint import compute_fingerprint
from .fingerprint import compute_legacy_fingerprint
from .networks import upgrade_network_fields

# The constants of the RBFRegressor that wrote format 1
FORMAT_1_FIXED_EPOCHS = 3  # in addition to n_generations
FORMAT_1_RELATIVE_TOLERANCE = 1.005
FORMAT_1_ABSOLUTE_TOLERANCE = 1e-6
FORMAT_1_MAX_DISTINCT_SAMPLES = 32
FORMAT_1_MIN_COPIES = 4
# The state of an unfinished RBFRegressor in formats 2 and 3, which restarts from its seed
FORMAT_3_UNFINISHED_CLASSES = (
    "Island",
    "Work",
    "Trial",
    "Kernel",
    "Lesson",
    "Student",
    "Rows",
    "Units",
)
# The constants of pEFSFA in formats 1 and 2
FORMAT_2_PAPER_OPERATORS = "1bc78783ba4b443ab8d266f6357f82acdbcbf8b6a4b3cab4bf8fe36431f56dab"
FORMAT_2_DEPARTURE_COUNT = 5


def get_fingerprint_function(checkpoint: Checkpoint) -> Callable[[Any], str]:
    """Return the function that hashed the random sources when the checkpoint's run began."""
    return compute_legacy_fingerprint if checkpoint.first_version <= 2 else compute_fingerprint


def check_format_2_identity(
    checkpoint: Checkpoint, estimator: Any, dataset: Dataset, splits: Any, seed: int
) -> None:
    """Raise ValueError if a checkpoint of format 1 or 2, with one hash, is of another run."""
    parameters, details = _get_format_2_parameters(estimator)
    data = [dataset.X, dataset.y, dataset.weights, splits] if splits else [dataset.X, dataset.y]
    fixed_seed = seed if isinstance(estimator.random_state, Integral) else None
    identity = [type(estimator).__name__, parameters, fixed_seed, data]
    expected = {
        "identity": compute_digest(encode_value(identity)),
        "details": details,
        "seed": seed,
    }
    if any(checkpoint.fields.get(name, value) != value for name, value in expected.items()):
        raise ValueError(
            f"The checkpoint {checkpoint.path} was created with other data or parameters, or with "
            f"other operators. Its format, {checkpoint.version}, does not record which. Restore "
            "the original to resume it, or pass another path."
        )


def _get_format_2_parameters(estimator: Any) -> tuple[dict[str, Any], list[Any]]:
    """Return the parameters that formats 1 and 2 hashed, and the "details" field of format 2.

    A parameter that format 1 did not know was omitted at its default.
    """
    parameters = estimator.get_params(deep=False)
    for name in ("verbose", "cv", "random_state", "n_jobs"):
        parameters.pop(name, None)
    if "specialities" not in parameters:  # RBFRegressor
        if parameters["remove_outliers"]:
            del parameters["remove_outliers"]
        keep = parameters.pop("keep")
        return parameters | ({} if keep is None else {"keep": sorted(map(str, keep))}), []

    departures = estimator._get_departures()
    del parameters["specialities"], parameters["topology"], parameters["departures"]
    parameters |= {"local_search": sorted(estimator.local_search), "literal": not departures}
    operators = compute_legacy_fingerprint(list(estimator._get_specialities().items()))
    if operators != FORMAT_2_PAPER_OPERATORS:
        parameters["specialities"] = operators
    if estimator.topology != "full":
        parameters["topology"] = estimator.topology
    if estimator.departures is not None and 0 < len(departures) < FORMAT_2_DEPARTURE_COUNT:
        parameters["departures"] = departures
    return parameters, [departures, bool(estimator.literal)]


def has_format_1_preprocessing(checkpoint: Checkpoint | None) -> bool:
    """Return whether the run began in format 1, and so must resume with that preprocessing.

    Format 1 kept features that vary only by rounding error, and did not sort replicates together.
    """
    return checkpoint is not None and checkpoint.first_version == 1


def has_format_1_front(checkpoint: Checkpoint | None) -> bool:
    """Return whether pEFSFA finished in format 1, whose front was neither filtered nor shrunk.

    Call this after the run: resuming an unfinished file rewrites it in the current format.
    """
    return checkpoint is not None and checkpoint.version == 1


def upgrade_identity(checkpoint: Checkpoint) -> None:
    """Add to the identity of a format-3 file the parameter that its RBFRegressor did not have."""
    if checkpoint.version == 3 and checkpoint.fields["identity"]["estimator"] == "RBFRegressor":
        checkpoint.fields["identity"]["remove_outliers"] = "True"


def read_old_result(
    checkpoint: Checkpoint, dataset: Dataset, n_generations: int, fit_scaling: Callable[..., Any]
) -> dict[str, Any] | None:
    """Return the fields of RBFRegressor's Result in formats 1 to 3, or None if it is unfinished."""
    if checkpoint.version == 1:
        fields = _read_format_1_result(checkpoint, dataset, n_generations, fit_scaling)
    else:
        constructors = dict.fromkeys(FORMAT_3_UNFINISHED_CLASSES, lambda **fields: None)
        state = checkpoint.load_state(constructors | {"Result": dict})
        fields = state.islands[0] if state else None
        if fields:
            fields["networks"] = [
                upgrade_network_fields(2, network) for network in fields["networks"]
            ]
    if not fields:
        return None
    return fields | {"clusters": np.arange(len(fields["held_out"])), "contiguous": False}


def _read_format_1_result(
    checkpoint: Checkpoint, dataset: Dataset, n_generations: int, fit_scaling: Callable[..., Any]
) -> dict[str, Any] | None:
    """Return the fields of RBFRegressor's Result in a format-1 checkpoint, or None if unfinished.

    The file holds rescaled networks, so ``fit_scaling`` must reproduce its scaling of ``dataset``.
    """
    constructors = dict(make_constructors([Units]))
    constructors |= dict.fromkeys(["Island", "Lesson", "Student", "Table"], SimpleNamespace)
    state = checkpoint.load_state(constructors)
    if state is None or state.completed_epochs < n_generations + FORMAT_1_FIXED_EPOCHS:
        return None
    transfer_set, students = state.islands[0].lesson, state.islands[0].ladder
    scaling = fit_scaling(_merge_format_1_duplicates(dataset))
    all_units = [replace(student.units, features=transfer_set.inputs) for student in students]
    errors = np.hypot(transfer_set.error, [student.gap for student in students])
    max_error = FORMAT_1_RELATIVE_TOLERANCE * errors.min() + FORMAT_1_ABSOLUTE_TOLERANCE
    return {
        "networks": [scaling.to_network(units)._to_fields() for units in all_units],
        "errors": {"nrmse": errors},
        "chosen": int(np.argmax(errors <= max_error)),
        "history": state.records,
        "outliers": np.empty(0, int),
        "held_out": np.empty(0, int),
        "misses": np.empty((len(students), 0)),
        "mean": scaling.target_mean,
        "spread": scaling.target_std,
    }


def _merge_format_1_duplicates(dataset: Dataset) -> Dataset:
    """Merge duplicate samples into weights as format 1 did: unless only a few are distinct."""
    dataset = dataset.take_samples(dataset.weights > 0)
    samples = np.column_stack([dataset.X, dataset.y])
    _, first, labels = np.unique(samples, axis=0, return_index=True, return_inverse=True)
    if len(first) <= min(FORMAT_1_MAX_DISTINCT_SAMPLES, len(dataset) // FORMAT_1_MIN_COPIES):
        return dataset
    return Dataset(dataset.X[first], dataset.y[first], np.bincount(labels.ravel(), dataset.weights))
