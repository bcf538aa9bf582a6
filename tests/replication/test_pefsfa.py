"""The metrics of the pEFSFA study."""

import pytest

from rbfbook.replication.pefsfa import compute_front_error


def test_front_error_uses_largest_network_within_each_size_limit():
    # For the limits 1 to 5: no network, 2 units twice, and then two errors that are clipped.
    expected = (1 * 0.5 * 0.5 * 0.01 * 1) ** (1 / 5)
    assert compute_front_error([2, 4, 5], [0.5, 1e-9, 70], 5) == pytest.approx(expected)
