import pytest

from rbfbook.islands.supervisor import publish_connection_file


@pytest.fixture
def source(tmp_path):
    return tmp_path / "source.json"


@pytest.fixture
def link(tmp_path):
    return tmp_path / "link.json"


def test_missing_connection_file_is_not_published(source, link):
    publish_connection_file(source, link)
    assert not link.exists(follow_symlinks=False)


@pytest.mark.parametrize("text", ["", '{"port": 1'])
def test_partial_connection_file_is_not_published(source, link, text):
    source.write_text(text)
    publish_connection_file(source, link)
    assert not link.exists(follow_symlinks=False)


def test_complete_connection_file_is_published(source, link):
    source.write_text('{"port": 12}')
    publish_connection_file(source, link)
    assert link.read_text() == '{"port": 12}'
