"""Read networks of formats 1 and 2."""

from typing import Any


def upgrade_network_fields(version: int, fields: dict[str, Any]) -> dict[str, Any]:
    """Convert the fields of a network file to the current format."""
    if version <= 1:
        fields = fields | {"slopes": None, "ranges": None}
    if version <= 2:
        fields = fields | {"linear_bounds": None}
    return fields
