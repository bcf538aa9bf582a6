"""Section 2.5: the 3-fold cross-validated error of the weights, for a batch of individuals."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from itertools import groupby, pairwise

import numpy as np

from ..base.splits import compute_fold_edges
from ..core.dataset import Dataset
from ..core.normal_equations import solve_normal_equations
from ..core.types import Array
from ..core.units import BLOCK_SIZE
from .individual import Individual

FOLD_COUNT = 3  # as in the paper
# Entry k of each array is one of the training folds for test fold k.
TRAINING_FOLDS = [np.roll(range(FOLD_COUNT), -shift) for shift in range(1, FOLD_COUNT)]
SIZE_MULTIPLE = 4  # networks are zero-padded to a multiple of this, so that more share a batch


def compute_cv_errors(individuals: Sequence[Individual], dataset: Dataset) -> Array:
    """Compute the fitness of each individual: its mean test NRMSE over three contiguous folds.

    Only the weights are cross-validated. The centres and radii were tuned on every sample, so this
    underestimates the test error of the network.

    Parameters
    ----------
    individuals : sequence of Individual
    dataset : Dataset
        With a target of variance 1.

    Returns
    -------
    array of shape (len(individuals),)
        Infinite where the error is not finite.
    """
    indices_by_size = defaultdict(list)
    for index in sorted(range(len(individuals)), key=lambda i: individuals[i].inputs):
        size = SIZE_MULTIPLE * math.ceil(len(individuals[index].neurons) / SIZE_MULTIPLE)
        indices_by_size[size].append(index)
    edges = compute_fold_edges(dataset.X, FOLD_COUNT)
    errors = np.empty(len(individuals))
    for size, indices in indices_by_size.items():
        batch_length = max(1, BLOCK_SIZE // (size * len(dataset)))
        for start in range(0, len(indices), batch_length):
            batch = indices[start : start + batch_length]
            members = [individuals[index] for index in batch]
            errors[batch] = _compute_batch_errors(members, size, dataset, edges)
    return np.where(np.isfinite(errors), errors, np.inf)


def _compute_batch_errors(
    individuals: list[Individual], size: int, dataset: Dataset, edges: list[int]
) -> Array:
    """Solve w = lstsq(A[train], y[train]) for each network and fold, and average the test RMSE."""
    is_neuron = np.arange(size) < np.array([[len(member.neurons)] for member in individuals])
    matrices = _build_fold_matrices(individuals, is_neuron, dataset, edges)

    # A matrix times its transpose holds both the Gram matrix and, in its last column, A y.
    products = matrices @ matrices.swapaxes(2, 3)
    training = reduce(np.add, (products[:, folds] for folds in TRAINING_FOLDS))
    diagonals = np.einsum("...ii->...i", training)
    diagonals[..., :size] += ~is_neuron[:, None]  # so that the padding gets weight 0
    weights = solve_normal_equations(training[..., :-1, :-1], training[..., :-1, -1])

    predictions = (weights[:, :, None] @ matrices[:, :, :-1])[:, :, 0]
    residuals = predictions - matrices[:, :, -1]
    squared_errors = np.vecdot(residuals, residuals)
    fold_lengths = np.diff(edges)
    is_nonempty = fold_lengths > 0  # four samples fill only two folds
    return np.sqrt(squared_errors[:, is_nonempty] / fold_lengths[is_nonempty]).mean(axis=1)


def _build_fold_matrices(
    individuals: list[Individual], is_neuron: Array, dataset: Dataset, edges: list[int]
) -> Array:
    """Stack the activations, a row of ones and the target, for each network and fold.

    The result is zero-padded to shape (n_networks, FOLD_COUNT, size + 2, longest fold).
    """
    n_networks, size = is_neuron.shape
    network_indices, neuron_indices = np.nonzero(is_neuron)
    activations = []
    for features, group in groupby(individuals, lambda member: member.inputs):
        # One matrix product serves all the networks that share a mask.
        merged = Individual(features, np.concatenate([member.neurons for member in group]))
        activations.append(merged.to_units().compute_activations(dataset))
    A = np.concatenate(activations)
    matrices = np.zeros((n_networks, FOLD_COUNT, size + 2, max(np.diff(edges))))
    for fold, (start, stop) in enumerate(pairwise(edges)):
        fold_matrices = matrices[:, fold, :, : stop - start]
        fold_matrices[network_indices, neuron_indices] = A[:, start:stop]
        fold_matrices[:, -2] = 1
        fold_matrices[:, -1] = dataset.y[start:stop]
    return matrices
