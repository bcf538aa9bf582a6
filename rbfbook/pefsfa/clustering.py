"""Section 2.2: ICFA clustering, and our reconstructions of its two possibilistic variants.

All three minimise Σ u_ik² D_ik, where D_ik = ‖x_k - c_i‖² (y_k - o_i)² and o_i is the expected
output of centre i. The second factor attracts centres to where the target varies. They differ only
in the membership rule, which maps D, of shape (n_centres, n_samples), to the weights u².
"""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

from ..core.types import Array

type MembershipRule = Callable[[Array], Array]

ITERATION_COUNT = 10  # the centres only initialise the search, so they need not converge
INITIAL_JITTER = 0.01  # added to the random samples that are the first centres, so none coincide
MIGRATION_JITTER = 0.05  # between a migrating centre and the one that it joins
MIN_SQUARED_DISTANCE = 1e-6  # keeps the weight of a sample on a centre finite


def compute_fuzzy_weights(D: Array) -> Array:
    """Return u² by the fuzzy c-means rule, in which each sample's memberships u sum to 1."""
    # u_ik = 1 / Σ_l (D_ik / D_lk)
    return (1 / (D * (1 / D).sum(axis=0))) ** 2


def compute_possibilistic_weights(D: Array) -> Array:
    """Return u² by the possibilistic c-means rule, in which memberships u need not sum to 1."""
    # u_ik = 1 / (1 + D_ik / η_i), where η_i is the fuzzy mean of D_ik over the samples
    weights = compute_fuzzy_weights(D)
    eta = (weights * D).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
    return (1 / (1 + D / eta)) ** 2


def compute_fuzzy_possibilistic_weights(D: Array) -> Array:
    """Return fuzzy u² plus the squares of typicalities that sum to 1 over the samples."""
    return compute_fuzzy_weights(D) + compute_fuzzy_weights(D.T).T


MEMBERSHIP_RULES = (
    compute_fuzzy_weights,
    compute_possibilistic_weights,
    compute_fuzzy_possibilistic_weights,
)


def run_icfa(
    X: Array, y: Array, n_centres: int, membership_rule: MembershipRule, rng: np.random.Generator
) -> Array:
    """Return cluster centres from alternating optimisation and one attempt at migration."""
    initial = X[rng.choice(len(X), n_centres, replace=False)]
    initial = initial + rng.normal(0, INITIAL_JITTER, initial.shape)
    centres, distortions = optimize_centres(X, y, initial, membership_rule)
    above_mean = np.flatnonzero(distortions > distortions.mean())
    if len(above_mean) < 2:
        return centres
    # Of the centres above the mean distortion, the least distorted joins the most distorted.
    migrant = above_mean[distortions[above_mean].argmin()]
    migrated = centres.copy()
    migrated[migrant] = centres[distortions.argmax()] + rng.normal(0, MIGRATION_JITTER, X.shape[1])
    migrated, new_distortions = optimize_centres(X, y, migrated, membership_rule)
    return migrated if new_distortions.sum() < distortions.sum() else centres


def optimize_centres(
    X: Array, y: Array, centres: Array, membership_rule: MembershipRule
) -> tuple[Array, Array]:
    """Update memberships, centres and outputs in turn. Return the centres and their distortions."""
    w2 = np.ones((len(centres), len(X)))
    for _ in range(ITERATION_COUNT):
        d2 = cdist(centres, X, "sqeuclidean") + MIN_SQUARED_DISTANCE
        u2 = membership_rule(d2 * w2)
        # c_i = Σ_k u² w² x_k / Σ_k u² w²
        centre_weights = u2 * w2
        centres = centre_weights @ X / centre_weights.sum(axis=1, keepdims=True)
        # o_i = Σ_k u² d² y_k / Σ_k u² d²
        output_weights = u2 * d2
        outputs = output_weights @ y / output_weights.sum(axis=1)
        w2 = (y - outputs[:, None]) ** 2 + MIN_SQUARED_DISTANCE
    return centres, (centre_weights * d2).sum(axis=1)
