"""A result outside its tolerance range fails the build, but not a reader's own run."""

import pytest

from rbfbook.notebook.checks import ENFORCE_VARIABLE, check_in_range


def test_unenforced_check_prints_a_note_for_value_out_of_range(monkeypatch, capsys):
    monkeypatch.delenv(ENFORCE_VARIABLE, raising=False)
    check_in_range("error", 0.5, 0.1, 0.2)
    assert "describes a value from 0.1 to 0.2" in capsys.readouterr().out


def test_enforced_check_prints_value_in_range(monkeypatch, capsys):
    monkeypatch.setenv(ENFORCE_VARIABLE, "1")
    check_in_range("error", 0.15, 0.1, 0.2)
    assert capsys.readouterr().out == "error ≈ 0.150\n"


@pytest.mark.parametrize("value", [0.5, float("nan")])
def test_enforced_check_rejects_value_out_of_range(monkeypatch, value):
    monkeypatch.setenv(ENFORCE_VARIABLE, "1")
    with pytest.raises(AssertionError, match=r"outside the tolerance range \[0.1, 0.2\]"):
        check_in_range("error", value, 0.1, 0.2)
