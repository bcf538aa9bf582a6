"""The stored study of departures supports pEFSFA's defaults."""

from rbfbook.pefsfa.departures import DEFAULT_DEPARTURES, DEPARTURES
from rbfbook.replication import load_results
from rbfbook.replication.departures import is_beneficial


def test_default_departures_are_exactly_the_beneficial_ones():
    study = load_results("departures")
    assert {name for name in DEPARTURES if is_beneficial(study, name)} == set(DEFAULT_DEPARTURES)
