import os

import fakes
import pytest

from rbfbook import KMeansRBFRegressor


@pytest.fixture(scope="module")
def network():
    return KMeansRBFRegressor(3, random_state=0).fit(*fakes.make_dataset()).network_


def test_save_rejects_read_only_file(network, tmp_path):
    path = tmp_path / "network.json"
    path.write_text("original")
    path.chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        network.save(path)
    assert path.read_text() == "original"


def test_save_rejects_pipe(network, tmp_path):
    path = tmp_path / "pipe"
    os.mkfifo(path)
    with pytest.raises(OSError, match="pipe or a device"):
        network.save(path)
    assert path.is_fifo()
