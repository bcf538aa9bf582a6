from types import SimpleNamespace

import pytest

from rbfbook.islands import epochs


@pytest.mark.parametrize(
    ("epoch_seconds", "target_seconds", "expected_lengths"),
    [
        (0, 2, [1, 8, 11]),
        (0.5, 2, [1, 4, 4, 4, 4, 3]),
        (3, 2, [1] * 20),
        (0, 0, [1] * 20),
    ],
)
def test_batches_partition_epochs_by_target_duration(
    monkeypatch, epoch_seconds, target_seconds, expected_lengths
):
    completed_epochs = []
    lengths = []
    fake_time = SimpleNamespace(monotonic=lambda: epoch_seconds * len(completed_epochs))
    monkeypatch.setattr(epochs, "time", fake_time)
    for batch in epochs.iter_epoch_batches(range(5, 25), target_seconds):
        completed_epochs += batch
        lengths.append(len(batch))
    assert completed_epochs == list(range(5, 25))
    assert lengths == expected_lengths
