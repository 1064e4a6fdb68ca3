import pytest
from serving import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for all tests, since it takes seconds to start. Use `Server` for an empty folder or other options."""
    with Server(tmp_path_factory.mktemp("data")) as running:
        yield running
