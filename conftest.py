import pytest


@pytest.fixture(autouse=True)
def doctest_directory(request, monkeypatch):
    """An empty working directory for each doctest, since some examples write files."""
    if isinstance(request.node, pytest.DoctestItem):
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))
