"""A page's own view: its numbers against an independent solution, and its picture."""

import re
from decimal import Decimal

import numpy as np
import pytest

from crawlrank.serve.score import falling_places
from tests import warcs
from tests.corpus.support import crawlrank
from tests.serve import town
from tests.serve.support import every_page, serving, texts

KINDS_OF_PAGE = [town.HOME, town.ORPHAN, town.ODD, town.LONG, *map(town.house, range(0, 240, 12))]


def account(soup):
    """The parts of the score by name, and the score."""
    *parts, score = map(Decimal, texts(soup, ".account .amount"))
    return dict(zip(texts(soup, ".account .key"), parts, strict=True)), score


def brought_to(url):
    sources = [source for source, links in town.LINKS.items() if url in links]
    return {source: 0.85 * town.SCORES[source] / len(town.LINKS[source]) for source in sources}


def as_shown(value):
    return pytest.approx(value, abs=1e-6)


@pytest.mark.parametrize("url", KINDS_OF_PAGE)
def test_the_parts_are_right_and_add_up_to_the_score(site, url):
    parts, score = account(site.soup("/page", url=url))
    assert sum(parts.values()) == score
    assert float(score) == as_shown(town.SCORES[url])
    dead = sum(town.SCORES[page] for page, links in town.LINKS.items() if not links)
    expected = [
        sum(brought_to(url).values()),
        0.15 / len(town.PAGES),
        0.85 * dead / len(town.PAGES),
    ]
    assert [float(part) for part in parts.values()][:3] == as_shown(expected)


def test_scores_that_have_not_settled_still_add_up(tmp_path):
    a, b = "http://h.test/a", "http://h.test/b"
    source = warcs.write_warc(tmp_path / "a.warc", [warcs.page(a, links=[b]), warcs.page(b)])
    crawlrank("build", source, "-o", tmp_path / "corpus", "--iterations", 1, check=True)
    with serving(tmp_path / "corpus") as site:
        parts, score = account(site.soup("/page", url=b))
        assert len(site.soup("/overview").select(".curve circle")) == 1
    # One step from a half each gives a = 0.2875 and b = 0.7125.
    assert (str(score), {name: str(part) for name, part in parts.items()}) == (
        "0.7125",
        {
            "1 in-link": "0.2444",
            "Random jump": "0.0750",
            "Dead ends": "0.3028",
            "Remainder": "0.0903",
        },
    )


def test_every_in_link_is_listed_by_what_it_brings(site):
    listed = []
    for soup in every_page(site, "/page", "#in", url=town.HOME):
        *rows, others, total = map(float, texts(soup, "#in .amount"))
        assert sum(rows) + others == pytest.approx(total, abs=6e-6)
        listed += zip(texts(soup, "#in .url"), rows, strict=True)
    assert len(listed) == len(brought_to(town.HOME))
    assert dict(listed) == as_shown(brought_to(town.HOME))
    assert listed == sorted(listed, key=lambda row: -row[1])


def test_every_out_link_is_listed(site):
    soups = every_page(site, "/page", "#out", url=town.HOME)
    listed = [url for soup in soups for url in texts(soup, "#out .url")]
    assert sorted(listed) == sorted(town.LINKS[town.HOME])


@pytest.mark.parametrize("url", [town.HOME, town.ORPHAN, town.house(7), town.house(8)])
def test_the_picture_accounts_for_the_whole_score_on_both_sides(site, url):
    soup = site.soup("/page", url=url)
    trunk = float(soup.select_one(".flow line")["y2"]) - float(soup.select_one(".flow line")["y1"])
    sides = [texts(side, ".note") for side in soup.select(".flow ul")]
    shares = [[float(text.strip("<%")) / 100 for text in side] for side in sides]
    assert list(map(sum, shares)) == pytest.approx([1, 1], abs=0.005)
    ends = [re.search(r" ([\d.]+)V([\d.]+)", path["d"]) for path in soup.select(".flow path")]
    widths = [float(end[2]) - float(end[1]) for end in ends]
    assert widths == pytest.approx([trunk * share for side in shares for share in side], abs=1.1)


def test_a_page_without_links_says_so(site):
    assert "No page links here" in site.soup("/page", url=town.ORPHAN).select_one("#why").text
    assert "dead end" in site.soup("/page", url=town.house(7)).select_one("#out").text


def test_a_url_full_of_punctuation_has_a_view(site):
    link = site.soup("/", q="שלום").select_one(".standing")
    assert texts(site.soup(link["href"]), ".address") == [town.ODD]


@pytest.mark.parametrize("count", [0, 1, 7, 50, 99])
def test_falling_places_are_the_start_of_a_stable_sort(count):
    values = np.random.default_rng(count).integers(0, 9, 50).astype(float)
    assert (
        list(falling_places(values, count)) == sorted(range(50), key=lambda n: -values[n])[:count]
    )
