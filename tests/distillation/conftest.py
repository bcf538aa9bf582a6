import pytest

from rbfbook.core.threads import limit_threads


@pytest.fixture(autouse=True)
def thread_limit():
    """The limit of one thread under which ``fit`` runs these stages."""
    with limit_threads():
        yield
