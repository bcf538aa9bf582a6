"""The singular values and right singular vectors of A = UΣVᵀ, from the Gram matrix V Σ² Vᵀ."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from .normal_equations import RANK_CUTOFF
from .types import Array

LAPACK_BLOCK_SIZE = 8  # columns that dsytrd reduces at a time: a quarter faster than unblocked


@dataclass(frozen=True, eq=False)
class TruncatedSVD:
    """The nonzero singular values σ, in ascending order, and their columns of V.

    V is stored as the product QZ: the Householder reflectors Q make the Gram matrix tridiagonal,
    and Z holds the eigenvectors of the result. Applying both to a vector is cheaper than forming V.
    """

    sigma: Array
    Z: Array
    reflectors: tuple[Array, Array]

    def apply_vt(self, vector: Array) -> Array:
        """Compute Vᵀ vector."""
        return self._apply_reflectors(vector[:, None], "T")[:, 0] @ self.Z

    def apply_v(self, coordinates: Array) -> Array:
        """Compute V coordinates."""
        return self._apply_reflectors(self.Z @ coordinates[:, None], "N")[:, 0]

    @cached_property
    def V(self) -> Array:
        """The right singular vectors, as columns."""
        return self._apply_reflectors(np.eye(len(self.Z)), "N") @ self.Z

    def _apply_reflectors(self, columns: Array, transpose_flag: str) -> Array:
        """Multiply ``columns`` by Q if ``transpose_flag`` is "N", or by Qᵀ if it is "T"."""
        return lapack.dormqr("L", transpose_flag, *self.reflectors, columns, columns.shape[1])[0]


def compute_svd_from_gram(gram: Array) -> TruncatedSVD:
    """Decompose the Gram matrix, and drop the singular values below ``RANK_CUTOFF``."""
    householder_vectors, diagonal, off_diagonal, tau, _ = lapack.dsytrd(
        gram, lower=True, lwork=LAPACK_BLOCK_SIZE * len(gram)
    )
    eigenvalues, Z, failed = lapack.dstevd(diagonal, off_diagonal if off_diagonal.size else [0])
    if failed:
        raise np.linalg.LinAlgError("The eigenvalues of the Gram matrix did not converge.")
    n_dropped = np.searchsorted(eigenvalues, RANK_CUTOFF**2 * abs(eigenvalues[-1]), side="right")
    # Reflector i begins at row i + 1. Prepending an identity gives the layout that dormqr expects.
    order = np.arange(-1, len(gram) - 1)
    reflectors = householder_vectors.T[order].T, np.append(0, tau)
    return TruncatedSVD(np.sqrt(eigenvalues[n_dropped:]), Z[:, n_dropped:], reflectors)
