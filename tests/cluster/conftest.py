import pytest

from tests.cluster.hadoop import running_cluster
from tests.conftest import folder_from


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    jars = folder_from("CRAWLRANK_TEST_HADOOP").resolve()
    with running_cluster(tmp_path_factory.mktemp("hadoop"), jars) as cluster:
        yield cluster
