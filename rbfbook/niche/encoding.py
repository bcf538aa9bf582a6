"""The binary encoding of units, and the three genetic operators of section IV.

A string is a row of integer genes: one for each coordinate of the centre, then one for the width.
The paper gives no ranges and no rates.
"""

import numpy as np
from numpy.random import Generator

from ..core.types import Array
from ..core.units import Units

BITS_PER_GENE = 16  # the last bit is far finer than any step that matters
MAX_GENE = 2**BITS_PER_GENE - 1
CENTRE_RANGE = (-0.25, 1.25)  # the rescaled features lie in [0, 1], and a centre may lie outside
WIDTH_RANGE = (0.04, 1.0)  # in diagonals of the unit cube, on a logarithmic scale
JUMP_RATE = 0.1  # the crossover probability, and the mean number of bit flips per string

_CENTRE_SPAN = CENTRE_RANGE[1] - CENTRE_RANGE[0]

type WidthRange = tuple[float, float]


def sample_strings(n_units: int, n_features: int, rng: Generator) -> Array:
    """Draw uniformly random strings, with shape (n_units, n_features + 1)."""
    return rng.integers(MAX_GENE + 1, size=(n_units, n_features + 1))


def decode_strings(
    strings: Array, min_width: float = 0.0, widths: WidthRange = WIDTH_RANGE
) -> Units:
    """Convert each string to the centre and the radius of a unit."""
    n_features = strings.shape[1] - 1
    diagonal = n_features**0.5
    fractions = strings / MAX_GENE
    centres = CENTRE_RANGE[0] + _CENTRE_SPAN * fractions[:, :-1]
    low, high = widths
    radii = diagonal * low * np.exp(np.log(high / low) * fractions[:, -1:])
    return Units(range(n_features), centres, np.maximum(radii, min_width))


def recombine_strings(
    strings: Array, mates: Array, rng: Generator, rate: float = JUMP_RATE
) -> Array:
    """Apply one-point crossover to each string and its mate, with probability ``rate``."""
    n_strings, n_genes = strings.shape
    n_bits = n_genes * BITS_PER_GENE
    is_crossed = rng.random(n_strings) < rate
    cut_points = np.where(is_crossed, rng.integers(1, n_bits, size=n_strings), n_bits)
    gene_starts = BITS_PER_GENE * np.arange(n_genes)
    kept_bit_counts = np.clip(cut_points[:, None] - gene_starts, 0, BITS_PER_GENE)
    mate_masks = MAX_GENE >> kept_bit_counts
    return (strings & ~mate_masks) | (mates & mate_masks)


def mutate_strings(strings: Array, rng: Generator, rate: float = JUMP_RATE) -> Array:
    """Apply bit-flip mutation, with ``rate`` flips per string on average."""
    is_flipped = rng.random(strings.shape) < rate / strings.shape[1]
    bit_indices = rng.integers(BITS_PER_GENE, size=strings.shape)
    return strings ^ (is_flipped << bit_indices)


def apply_creep(
    strings: Array, step_size: float, rng: Generator, widths: WidthRange = WIDTH_RANGE
) -> Array:
    """Add Gaussian noise to each gene, so that a centre moves by about ``step_size`` radii."""
    n_features = strings.shape[1] - 1
    steps = rng.normal(0, MAX_GENE * step_size / n_features**0.5, strings.shape)
    steps[:, :-1] *= decode_strings(strings, widths=widths).radii / _CENTRE_SPAN
    steps[:, -1] /= np.log(widths[1] / widths[0])
    return np.rint(strings + steps).clip(0, MAX_GENE).astype(strings.dtype)
