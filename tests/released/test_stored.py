"""What each release stored opens today, and gives the answers that the release gave."""

import json
import shutil
from pathlib import Path

import pytest

from tests.released.answers import HOST, corpus_answers, model_answers, printed, site
from tests.web import serving

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/answers.json"))
CRAWL_FILES = ["crawler.output", "links.output", "keyvalue", "transition", "pr0"]


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


@pytest.fixture
def answers(stored):
    return json.loads((stored / "answers.json").read_text("utf-8"))


def test_the_corpus(stored, answers):
    assert corpus_answers(stored / "corpus") == answers["corpus"]


def test_the_model(stored, answers):
    assert model_answers(stored) == answers["model"]


def test_the_data_set(stored, answers):
    assert printed("rank", stored / "crawl") == answers["rank"]


def test_the_archives_build_the_same_corpus(stored, answers, tmp_path):
    assert len(list(stored.glob("crawl/*.warc.gz"))) > 1
    printed("build", stored / "crawl", "-o", tmp_path / "corpus")
    rebuilt = corpus_answers(tmp_path / "corpus")
    # A later build may space a page's text differently. The index shows that the words are there.
    changed = {"pages": None, "broken": None}
    assert rebuilt | changed == answers["corpus"] | changed
    # It lists a redirect to a broken URL under its own name. The same pages hold the same faults.
    assert faults(rebuilt) == faults(answers["corpus"])


def faults(answers):
    return {(status, page) for _, status, _, holders in answers["broken"] for page in holders}


def test_the_crawl_resumes_without_fetching_a_page_again(stored, tmp_path):
    files = [stored / "crawl" / name for name in CRAWL_FILES]
    before = [file.read_bytes() for file in files]
    for file in files:
        file.unlink()
    (tmp_path / "seeds").write_text(HOST + "/")
    with serving(site) as proxy:
        printed("crawl", tmp_path / "seeds", 100, stored / "crawl", env=proxy.as_proxy())
    assert [file.read_bytes() for file in files] == before
    assert set(proxy.requested) <= {f"{HOST}/fault"}, "only a 500 may be worth another try"
