"""The context of an operator: the training samples, the constraints, and an individual's errors."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.basis import compute_min_radius
from ..core.dataset import Dataset
from ..core.objective import Prior, RidgeSolution, solve_output_weights
from ..core.types import Array
from .departures import DEFAULT_DEPARTURES
from .individual import Individual

# A sample "activates" a neuron within one radius. The paper gives no threshold.
ACTIVATION_THRESHOLD = np.exp(-1)


@dataclass
class Problem:
    """The training samples and the constraints, which every operator receives.

    Attributes
    ----------
    rows
        The training samples. ``rows.X`` has the inliers of each feature in [0, 1], and lacks
        constant and duplicate columns. ``rows.y`` has mean 0 and variance 1. Both are shuffled and
        read-only.
    max_units : int
        The maximum number of neurons in a child.
    departures : collection of str
        The departures from the paper that are enabled.
    """

    rows: Dataset
    max_units: int = 20
    departures: Collection[str] = DEFAULT_DEPARTURES
    search_steps: int = 0  # steps of local search that no island has yet counted as evaluations

    @property
    def n_inputs(self) -> int:
        """The number of features that a mask can select from."""
        return self.rows.X.shape[1]

    @cached_property
    def least_radius(self) -> float:
        """The minimum radius. A narrower neuron could lie between the samples."""
        return compute_min_radius(len(self.rows))

    def activations(self, individual: Individual) -> Array:
        """Compute each neuron's activation on each training sample.

        Parameters
        ----------
        individual : Individual

        Returns
        -------
        array of shape (n_neurons, n_samples)
        """
        return individual.to_units().compute_activations(self.rows)

    def residuals(self, individual: Individual) -> Array:
        """Compute the target minus the network's output, with least-squares weights.

        Parameters
        ----------
        individual : Individual

        Returns
        -------
        array of shape (n_samples,)
        """
        return self.solve_weights(individual).residual

    def solve_weights(self, individual: Individual, log_det_weight: float = 0.0) -> RidgeSolution:
        """Fit an individual's output weights on all the training samples."""
        return solve_output_weights(self.rows, individual.to_units(), Prior(log_det_weight))

    def local_errors(self, individual: Individual) -> Array:
        """Sum the absolute residuals within the radius of each neuron (section 2.3).

        Parameters
        ----------
        individual : Individual

        Returns
        -------
        array of shape (n_neurons,)
            Infinite for a neuron that covers no sample, which would otherwise have the lowest sum.
        """
        if "local_errors" not in individual.cache:
            solution = self.solve_weights(individual)
            is_covered = solution.A[:-1] > ACTIVATION_THRESHOLD
            errors = is_covered @ np.abs(solution.residual)
            individual.cache["local_errors"] = np.where(is_covered.any(axis=1), errors, np.inf)
        return individual.cache["local_errors"]

    def moved_to(
        self, inputs: tuple[int, ...], individual: Individual, rng: np.random.Generator
    ) -> Individual:
        """Transfer an individual's neurons to another set of features.

        Parameters
        ----------
        inputs : tuple of int
            The indices of the features, in ascending order.
        individual : Individual
        rng : Generator

        Returns
        -------
        Individual
            With the same radii, and a new coordinate for each feature that it lacked.
        """
        if inputs == individual.inputs:
            return individual
        if "mean_coordinates" in self.departures:
            centres = self._compute_mean_coordinates(individual)[:, inputs]
        else:
            centres = rng.random((len(individual), len(inputs)))
        for index, feature in enumerate(inputs):
            if feature in individual.inputs:
                centres[:, index] = individual.centres[:, individual.inputs.index(feature)]
        return Individual(inputs, np.concatenate([centres, individual.radii], axis=1))

    def _compute_mean_coordinates(self, individual: Individual) -> Array:
        """Compute Σ_k φ_i(x_k) x_k / Σ_k φ_i(x_k) for each neuron, on all the features."""
        if "means" not in individual.cache:
            A = self.activations(individual)
            individual.cache["means"] = A @ self.rows.X / A.sum(axis=1, keepdims=True)
        return individual.cache["means"]
