"""A corpus of format 1 has no index for best match."""

from itertools import pairwise
from pathlib import Path

import pytest

from crawlrank import Corpus
from crawlrank.errors import Failure
from crawlrank.text.words import words
from tests.corpus.support import assert_refused, build_from, crawlrank, pages, urls
from tests.serve.support import serving, texts

RELEASED = Path(__file__).parents[1] / "released/1"


@pytest.fixture
def old():
    return Corpus(RELEASED / "corpus")


def test_operators_find_what_they_do_after_a_rebuild(old, tmp_path):
    new, _ = build_from([RELEASED / "crawl"], tmp_path / "corpus")
    for page in pages(old):
        found = words(page.text)
        for one, other in pairwise(found[:12]):
            assert page.url in urls(old.search(f'"{one} {other}"'))
            for query in f'"{one} {other}"', f"{one} -{other}", f'{one} OR "{other} {one}"':
                assert urls(old.search(query)) == urls(new.search(query)), query


def test_best_match_asks_for_a_rebuild(old):
    word = words(old.page(0).title)[-1]
    with pytest.raises(Failure, match="needs a rebuild"):
        old.search(word, order="match")
    assert_refused(crawlrank("search", old.location, word, "--order", "match"), 1, "a rebuild")
    with serving(old.location) as site:
        soup = site.soup("/", q=word)
        assert texts(soup, ".hits .url") == urls(old.search(word, 10)) != []
        assert "needs a rebuild" in texts(soup, ".notice")[0]
        assert site.get(soup.select_one(".standing")["href"] + f"&q={word}").ok
        assert site.get("/api/search", q=word, order="match").status_code == 409
