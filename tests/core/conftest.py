import numpy as np
import pytest

from rbfbook.core.dataset import Dataset
from rbfbook.core.units import Units
from rbfbook.least_squares import activations


@pytest.fixture
def planted_units():
    """Three units on two features, with one radius each."""
    centres = np.array([[0.2, 0.3], [0.7, 0.8], [0.8, 0.2]])
    radii = np.array([[0.2], [0.3], [0.25]])
    return Units([0, 1], centres, radii)


@pytest.fixture
def planted_dataset(planted_units, rng):
    """300 noise-free samples of a network with the planted units."""
    X = rng.random((300, 2))
    A = activations(X, planted_units.centres, planted_units.radii)
    return Dataset.from_arrays(X, A @ [1.0, -2.0, 1.5] + 0.3)
