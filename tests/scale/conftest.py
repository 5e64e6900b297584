import pytest

from crawlrank import storage
from tests.scale import servers


@pytest.fixture(scope="package")
def s3_server(tmp_path_factory):
    if not servers.WEED:
        pytest.skip("weed (SeaweedFS) is not installed")
    with servers.seaweedfs(tmp_path_factory.mktemp("s3")):
        yield


@pytest.fixture
def s3(s3_server, tmp_path):
    """The URI of a folder that isn't there yet."""
    yield f"s3://bucket/{tmp_path.name}"
    storage.connect.cache_clear()
