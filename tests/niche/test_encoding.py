import numpy as np
import pytest

from rbfbook.niche import encoding


def test_recombination_has_one_cut_point_and_expected_rate(rng):
    zeros = np.zeros((2000, 3), int)
    children = encoding.recombine_strings(zeros, zeros + encoding.MAX_GENE, rng)
    bit_strings = ["".join(f"{gene:016b}" for gene in child) for child in children]
    assert all("10" not in bit_string for bit_string in bit_strings)
    assert children.any(axis=1).mean() == pytest.approx(encoding.JUMP_RATE, abs=0.02)


def test_mutation_flips_single_bits_at_expected_rate(rng):
    flip_counts = np.bitwise_count(encoding.mutate_strings(np.zeros((5000, 4), int), rng))
    assert flip_counts.max() == 1
    assert flip_counts.sum(axis=1).mean() == pytest.approx(encoding.JUMP_RATE, abs=0.02)


def test_creep_moves_centre_by_step_size_times_radius(rng):
    strings = np.full((4000, 4), encoding.MAX_GENE // 2)
    before = encoding.decode_strings(strings)
    after = encoding.decode_strings(encoding.apply_creep(strings, 0.2, rng))
    rms_distance = np.mean(((after.centres - before.centres) ** 2).sum(axis=1)) ** 0.5
    assert rms_distance == pytest.approx(0.2 * before.radii[0], rel=0.05)
