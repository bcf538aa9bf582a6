"""The stored tuning study is fair to every GA."""

from rbfbook.replication import load_results
from rbfbook.replication.tuning import SEARCH_SPACES


def test_every_ga_has_same_number_of_tuning_runs():
    run_counts = load_results("tuning")["method"].value_counts()
    assert run_counts[list(SEARCH_SPACES)].nunique() == 1
