import pytest

from crawlrank import storage
from tests.scale import servers


@pytest.fixture(scope="package")
def s3_server(tmp_path_factory):
    if not servers.WEED:
        pytest.skip("weed (SeaweedFS) is not installed")
    with servers.seaweedfs(tmp_path_factory.mktemp("s3")) as endpoint:
        yield endpoint


@pytest.fixture
def s3(s3_server, tmp_path, monkeypatch):
    """The URI of a folder that isn't there yet."""
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", s3_server)
    yield f"s3://bucket/{tmp_path.name}"
    storage.connect.cache_clear()
