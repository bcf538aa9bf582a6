"""Whitehead 1996: cooperative coevolution of units, with credit shared in orthogonal niches."""

from .credit import Niches
from .population import Generation

__all__ = ["Generation", "Niches"]
