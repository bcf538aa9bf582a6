import pytest

from rbfbook.studies import runner


@pytest.fixture
def path(tmp_path):
    return tmp_path / "results.csv"


@pytest.fixture
def executed(monkeypatch):
    """The parameters of each trial that runs. Clear it between two studies."""
    combinations = []

    def record_trial(trial, combination, run_trial=runner._run_trial):
        combinations.append(dict(combination))
        return run_trial(trial, combination)

    monkeypatch.setattr(runner, "_run_trial", record_trial)
    return combinations
