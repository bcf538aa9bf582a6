"""Guillén et al. 2007: memetic NSGA-II with feature selection, in a heterogeneous island model."""

from .departures import DEPARTURES
from .individual import Individual
from .problem import Problem
from .specialities import SPECIALITIES

__all__ = ["DEPARTURES", "SPECIALITIES", "Individual", "Problem"]
