"""Default values for the hyperparameters that the paper leaves open."""

from typing import Any

from .encoding import JUMP_RATE, WIDTH_RANGE

# For literal=True: the best in rbfbook.replication.tuning, on a later segment of Mackey-Glass
LITERAL_DEFAULTS: dict[str, Any] = {
    "selection": "positive_credit",
    "replacement": "idle",
    "columns": "centred",
    "creep": 0.5,
    "widths": (0.04, 0.25),
    "jumps": 0.02,
}
# For literal=False. Tuning prefers narrower units here too, but other datasets need wide ones.
REDUNDANCY_DEFAULTS: dict[str, Any] = {
    "selection": "shifted_credit",
    "replacement": "redundant",
    "columns": "centred",
    "creep": 0.2,
    "widths": WIDTH_RANGE,
    "jumps": JUMP_RATE,
}
