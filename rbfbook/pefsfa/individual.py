"""Section 2.1: the encoding of a network."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.types import Array
from ..core.units import Units


@dataclass(eq=False)
class Individual:
    """The genes of a network. They exclude the output weights, which least squares supplies.

    ``len(individual)`` is its number of neurons.

    Attributes
    ----------
    inputs : tuple of int
        The indices of the selected features, in ascending order: the paper's binary mask.
    neurons : array of shape (n_neurons, len(inputs) + 1)
        In each row, a centre on those features and then a radius.
    error : float or None
        The 3-fold NRMSE, or None until it has been evaluated.
    """

    inputs: tuple[int, ...]
    neurons: Array
    error: float | None = None

    def __len__(self) -> int:
        return len(self.neurons)

    @property
    def centres(self) -> Array:
        """A view of ``neurons`` without its last column."""
        return self.neurons[:, :-1]

    @centres.setter
    def centres(self, values: Array) -> None:
        self.neurons[:, :-1] = values

    @property
    def radii(self) -> Array:
        """A view of the last column of ``neurons``, with shape (n_neurons, 1)."""
        return self.neurons[:, -1:]

    @radii.setter
    def radii(self, values: Array) -> None:
        self.neurons[:, -1:] = values

    def with_neurons(self, neurons: Array) -> Individual:
        """Create an individual with other neurons, on the same features.

        Parameters
        ----------
        neurons : array of shape (n_neurons, len(inputs) + 1)
            Each row is a centre, and then a radius.

        Returns
        -------
        Individual
        """
        return Individual(self.inputs, neurons)

    def to_units(self) -> Units:
        """Decode the genes to units, without weights."""
        return Units(self.inputs, self.centres.copy(), self.radii.copy())

    @cached_property
    def genome(self) -> tuple[tuple[int, ...], bytes]:
        """A hashable key that is equal for duplicates, whatever the order of their neurons."""
        order = np.lexsort(self.neurons.T)
        return self.inputs, self.neurons[order].tobytes()

    @property
    def cache(self) -> dict[object, Array]:
        """Results that depend only on the current genes. A fit individual is often a parent."""
        genes = tuple(self.inputs), self.neurons.tobytes()  # a custom operator may modify them
        return self._caches_by_genes.setdefault(genes, {})

    @cached_property
    def _caches_by_genes(self) -> dict[object, dict[object, Array]]:
        return {}

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Individual, (self.inputs, self.neurons, self.error)  # omits the caches
