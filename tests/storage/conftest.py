import pytest

from rbfbook import regressor
from rbfbook.islands import epochs


@pytest.fixture
def executed_epochs(monkeypatch):
    """A list that receives the index of each epoch that runs in this process.

    ``RBFRegressor`` has no epochs, and appends "teacher" for each fit that it runs.
    """
    executed = []

    def record_epoch(islands, config, epoch, emigrants, advance_islands=epochs.advance_islands):
        executed.append(epoch)
        return advance_islands(islands, config, epoch, emigrants)

    def record_teacher(*arguments, fit_teacher=regressor.fit_teacher):
        executed.append("teacher")
        return fit_teacher(*arguments)

    monkeypatch.setattr(regressor, "fit_teacher", record_teacher)
    monkeypatch.setattr(epochs, "advance_islands", record_epoch)
    return executed
