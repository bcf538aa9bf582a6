"""Section III: credit assignment, by sharing the fit among the units in orthogonal niches."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack

from ..core.arrays import check_matrix, check_vector
from ..core.basis import TINY
from ..core.normal_equations import RANK_CUTOFF
from ..core.parameters import check_real
from ..core.subset_selection import eliminate_backward
from ..core.svd import TruncatedSVD, compute_svd_from_gram
from ..core.threads import limit_threads
from ..core.types import Array

type Clip = tuple[float, float] | None
PAPER_CLIP = (0.033, 30.0)  # section IV
# Our choice. It makes a near duplicate cheap to remove, at the scale where the paper clips a niche.
REDUNDANCY_RIDGE = PAPER_CLIP[0] ** 2


@dataclass(frozen=True, eq=False)
class Niches:
    """The niches of the activation matrix A = UΣVᵀ. The arrays are read-only.

    Attributes
    ----------
    credit : array of shape (n_units,)
        Equation 3. Some entries may be negative.
    weights : array of shape (n_units,)
        The bracket in equation 1. Without clipping, these are the least-squares weights.
    sigma : array of shape (n_niches,)
        The singular values after clipping, in ascending order.
    unclipped : array of shape (n_niches,)
        The singular values before clipping.
    f : array of shape (n_niches,)
        The target's coordinate in each niche.
    """

    credit: Array
    weights: Array
    sigma: Array
    unclipped: Array
    f: Array
    _svd: TruncatedSVD = field(repr=False)
    _gram: Array = field(repr=False)
    _moments: Array = field(repr=False)

    def __post_init__(self) -> None:
        # A selection function must not modify what the replacement function receives.
        for array in (self.credit, self.weights, self.sigma, self.unclipped, self.f):
            array.setflags(write=False)

    @property
    @limit_threads()
    def V(self) -> Array:
        """The right singular vectors, with shape (n_units, n_niches)."""
        self._svd.V.setflags(write=False)
        return self._svd.V

    @property
    def shares(self) -> Array:
        """Equation 2: the credit of each unit in each niche, with shape (n_units, n_niches)."""
        return self.weights[:, None] * self.V * (self.sigma * self.f)

    @property
    def unshared_credit(self) -> Array:
        """Section II's (φ · f)² / ‖φ‖², which is correct only for orthogonal units."""
        coordinates = self.V * self.unclipped  # φ_i = Σ_j σ_j v_ij u_j
        return (coordinates @ self.f) ** 2 / ((coordinates**2).sum(axis=1) + TINY)

    @limit_threads()
    def most_redundant(self, count: int, ridge: float = REDUNDANCY_RIDGE) -> Array:
        """Find the units whose removal raises the error least, by backward elimination.

        This rule is not in the paper, and it ignores the clip.

        Parameters
        ----------
        count : int
            The number of units to remove, one at a time.
        ridge : float
            The L2 penalty on the weights in that error.

        Returns
        -------
        array of shape (count,)
            The indices of the units, in order of removal.
        """
        check_real("ridge", ridge)
        max_sigma = self.unclipped.max(initial=1.0)
        ridge = max(ridge, (RANK_CUTOFF * max_sigma) ** 2)  # G must be invertible
        regularized = self._gram.copy()
        np.einsum("ii->i", regularized)[:] += ridge
        # (G + λI)⁻¹ = L⁻ᵀ L⁻¹, for the Cholesky factor L
        L, _ = lapack.dpotrf(regularized.T, lower=True, overwrite_a=True)
        L_inverse, _ = lapack.dtrtri(L, lower=True, overwrite_c=True)
        inverse_gram = L_inverse.T @ L_inverse
        return eliminate_backward(inverse_gram, inverse_gram @ self._moments, count)


def compute_niches_from_gram(gram: Array, moments: Array, clip: Clip) -> Niches:
    """Compute the niches from the inner products φ_i · φ_l and φ_i · f, without forming U."""
    svd = compute_svd_from_gram(gram)
    sigma = svd.sigma if clip is None else svd.sigma.clip(*clip)
    f = svd.apply_vt(moments) / svd.sigma  # f_j = u_j · f, where u_j = A v_j / σ_j
    weights = svd.apply_v(f / sigma)  # the bracket in equation 1: Σ_j v_ij f_j / σ_j
    credit = weights * svd.apply_v(sigma * f)  # equation 3
    return Niches(credit, weights, sigma, svd.sigma, f, svd, gram.copy(), moments.copy())


def check_clip(clip: Clip) -> None:
    """Raise ValueError unless ``clip`` is None or a valid range of singular values."""
    if clip is not None and not (np.shape(clip) == (2,) and 0 <= clip[0] <= clip[1] > 0):
        raise ValueError(f"clip must be None or (low, high) with 0 <= low <= high, got {clip!r}.")


@limit_threads()
def compute_niches(activations: ArrayLike, target: ArrayLike, clip: Clip = PAPER_CLIP) -> Niches:
    """Compute the niches of an activation matrix, without centring or scaling it.

    Parameters
    ----------
    activations, target, clip
        As for :func:`niche_credit`.

    Returns
    -------
    Niches
    """
    check_clip(clip)
    A = check_matrix(activations, "activations")
    if np.shape(target) != A.shape[:1]:
        raise ValueError(
            f"activations has {len(A)} rows, but target has shape {np.shape(target)}. "
            f"Expected shape ({len(A)},)."
        )
    f = check_vector(target, "target", len(A))
    return compute_niches_from_gram(A.T @ A, f @ A, clip)


def niche_credit(activations: ArrayLike, target: ArrayLike, clip: Clip = PAPER_CLIP) -> Array:
    """Compute the credit of each unit, by sharing in orthogonal niches.

    Parameters
    ----------
    activations : array of shape (n_samples, n_units)
    target : array of shape (n_samples,)
    clip : (float, float) or None
        Singular values below a millionth of the largest are dropped, and the rest are clipped to
        this range.

    Returns
    -------
    array of shape (n_units,)
        The credits, which sum to the squared norm of the least-squares fit.

    References
    ----------
    Whitehead (1996), equation 3.

    Examples
    --------
    >>> niche_credit([[1.0, 0.0], [0.0, 2.0], [0.0, 0.0]], [3.0, 4.0, 5.0]).round(6)
    array([ 9., 16.])
    """
    return compute_niches(activations, target, clip).credit.copy()
