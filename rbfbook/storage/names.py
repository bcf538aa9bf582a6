"""The names under which classes, fields and functions appear in files.

Files must outlive renames. So when you rename something below, change the key and keep the value.
The constructor parameters of the estimators are stored too, but they are public and never change.
"""

# The name in the code: the name in files
STORED_NAMES = {
    # The state of pEFSFA in a checkpoint
    "NSGA2Island": "Island",
    "NSGA2Island.index": "number",
    "NSGA2Island.specialities": "specialities",
    "NSGA2Island.rng": "rng",
    "NSGA2Island.population": "population",
    "NSGA2Island.evaluation_count": "evaluations",
    "Individual": "Individual",
    "Individual.inputs": "inputs",
    "Individual.neurons": "neurons",
    "Individual.error": "error",
    # The networks of RBFRegressor in a checkpoint of format 1
    "Units": "Units",
    "Units.features": "inputs",
    "Units.centres": "centres",
    "Units.radii": "radii",
    "Units.coefficients": "weights",
    # The result of RBFRegressor in a checkpoint
    "Result": "Result",
    "Result.networks": "networks",
    "Result.errors": "errors",
    "Result.chosen_index": "chosen",
    "Result.history": "history",
    "Result.outliers": "outliers",
    "Result.calibration_rows": "held_out",
    "Result.calibration_clusters": "clusters",
    "Result.absolute_residuals": "misses",
    "Result.target_mean": "mean",
    "Result.target_std": "spread",
    "Result.has_contiguous_folds": "contiguous",
    # The "draws" field of a checkpoint
    "DrawRecord.fingerprint_before": "found",
    "DrawRecord.fingerprint_after": "left",
    "DrawRecord.splits": "splits",
    # In the identity of a checkpoint
    "CustomCrossover": "UsersCrossover",
    "CustomMutation": "UsersMutation",
    "two_point_inputs": "two_point_inputs",
    "neuron_addition": "neuron_addition",
    "blx_alpha": "blx_alpha",
    "neurons_exchange": "neurons_exchange",
    "flip_input": "flip_input",
    "add_random": "add_random",
    "delete_random": "delete_random",
    "add_at_worst_row": "add_at_worst_row",
    "add_beside_best": "add_beside_best",
    "shift_centre": "shift_centre",
    "shift_radius": "shift_radius",
    "local_search": "local_search",
    # In the key of a study row whose parameter is one of the book's problems
    "make_planted_task": "planted",
    "make_friedman_task": "friedman",
    "make_interacting_task": "interacting",
    "make_lags_task": "lags",
}


def get_stored_name(definition: object) -> str:
    """Return the name in files of a class or function. Only rbfbook's own can differ."""
    name = getattr(definition, "__name__", type(definition).__name__)
    is_ours = str(getattr(definition, "__module__", "")).startswith("rbfbook.")
    return STORED_NAMES.get(name, name) if is_ours else name


def get_stored_fields(class_name: str) -> dict[str, str]:
    """Return ``{field name: name in files}`` for the fields of a class."""
    prefix = f"{class_name}."
    return {
        name.removeprefix(prefix): stored_name
        for name, stored_name in STORED_NAMES.items()
        if name.startswith(prefix)
    }
