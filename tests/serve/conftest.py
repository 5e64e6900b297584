import pytest

from tests.corpus.support import corpus_of
from tests.serve import town
from tests.serve.support import open_chromium, serving


@pytest.fixture(scope="package")
def corpus(tmp_path_factory):
    return corpus_of(tmp_path_factory.mktemp("town"), town.records())


@pytest.fixture(scope="package")
def site(corpus):
    """The town, served. No test may make the server log an error."""
    with serving(corpus.location) as served:
        yield served
        assert served.interrupt() == (130, "crawlrank: interrupted\n")


@pytest.fixture(scope="module")
def chromium():
    with open_chromium() as browser:
        yield browser
