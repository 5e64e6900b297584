"""A folder that release 1 wrote continues and refreshes, to what a fresh crawl gives."""

import shutil
from pathlib import Path

import pytest

from tests.crawl.support import bodies, finish, manifest, outputs, records, start, statuses
from tests.released.answers import HOST, site
from tests.web import serving

RELEASED = Path(__file__).parents[1] / "released/1/crawl"


def crawl(folder):
    with serving(site) as server:
        server.stderr = finish(start(folder, server, 100, seed=HOST + "/"))
    return server


def state(folder):
    return outputs(folder), bodies(folder), statuses(folder), manifest(folder)["depths"]


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fresh")
    crawl(folder)
    return state(folder)


def test_it_refreshes(tmp_path, fresh):
    shutil.copytree(RELEASED, tmp_path / "dir")
    assert "0 new, 0 changed, 0 gone" in crawl(tmp_path).stderr
    assert state(tmp_path) == fresh
    assert len(list(records(tmp_path, "revisit"))) == len(fresh[1])


def test_it_continues(tmp_path, fresh):
    """The first file is that of a run with a MAX of 3."""
    folder = shutil.copytree(RELEASED, tmp_path / "dir")
    (folder / "crawl-00001.warc.gz").unlink()
    first = (folder / "crawler.output").read_text().splitlines(keepends=True)[:3]
    (folder / "crawler.output").write_text("".join(first))
    assert HOST + "/" not in crawl(tmp_path).requested
    assert state(tmp_path) == fresh
