"""The overview, and the full lists behind it."""

import math

import pytest

from crawlrank.serve.curve import curve_of
from tests import warcs
from tests.corpus.support import corpus_of
from tests.serve import town
from tests.serve.support import every_page, serving, texts

DEAD_ENDS = [url for url, links in town.LINKS.items() if not links]
BROKEN = [url for n in range(40) if town.holders_of(url := f"{town.GONE}/{n}")]
BROKEN += [town.GONE, town.DOWN]


def listed(site, path, selector=".url"):
    return [text for soup in every_page(site, path) for text in texts(soup, selector)]


def test_the_bars_are_as_long_as_the_top_scores(site):
    soup = site.soup("/overview")
    best = sorted(town.SCORES, key=town.SCORES.get, reverse=True)[:10]
    assert texts(soup, "#top .url") == best
    lengths = [float(bar["width"].rstrip("%")) for bar in soup.select("#top rect")]
    assert lengths == pytest.approx(
        [100 * town.SCORES[u] / town.SCORES[best[0]] for u in best], abs=0.01
    )


def test_all_pages_and_all_dead_ends_can_be_read(site):
    assert sorted(listed(site, "/pages")) == sorted(town.PAGES)
    assert sorted(listed(site, "/dead-ends")) == sorted(DEAD_ENDS)
    share = sum(map(town.SCORES.get, DEAD_ENDS))
    assert f"They hold {share:.1%}" in site.soup("/overview").select_one("#dead-ends").text


def test_broken_links_are_listed_with_the_pages_that_hold_them(site):
    assert set(listed(site, "/broken", ".target")) - {town.MAIL} == set(BROKEN)
    first = site.soup("/overview").select_one("#broken li")
    assert texts(first, ".status, .target") == ["404 Not Found", town.GONE]
    holders = listed(site, first.select_one(".more")["href"])
    assert sorted(holders) == sorted(town.holders_of(town.GONE))


def test_a_redirect_is_listed_with_its_target_and_holder(site):
    rows = [texts(row, ".status, a") for row in site.soup("/redirects").select(".problems > li")]
    assert ["301 Moved Permanently", town.MOVED, town.HOME, town.house(3)] in rows


@pytest.mark.parametrize("row", [2, 9999])
def test_a_stale_link_never_shows_another_urls_holders(site, row):
    assert site.get("/broken/holders", row=row, url=town.GONE).status_code == 404


def test_the_curve_has_a_point_for_each_iteration(site, corpus):
    titles = texts(site.soup("/overview"), ".curve circle")
    assert len(titles) == 30
    assert [float(t.split()[-1]) for t in titles] == pytest.approx(
        corpus.manifest.changes, rel=0.01
    )


@pytest.mark.parametrize(
    "changes", [[0.3], [0.1, 0.1], [0.0], [0.2, 1e-17, 0.0], [0.9**n for n in range(999)]]
)
def test_points_stand_where_the_axes_say(changes):
    curve = curve_of(changes)
    (top, _), *_, (bottom, _) = curve.exponents.items()
    assert len(curve.exponents) <= 8 and len(curve.iterations) <= 8
    for iteration, x in curve.iterations.items():
        assert curve.points[iteration - 1][0] == x
    for change, (x, y) in zip(changes, curve.points, strict=True):
        assert 0 <= x <= 100 and 0 <= y <= 100
        exponent = math.log10(change) if change else bottom
        assert top + (bottom - top) * y / 100 == pytest.approx(exponent, abs=0.01)


def test_a_corpus_of_one_bare_page_has_every_view(tmp_path):
    corpus = corpus_of(tmp_path, [warcs.page("http://h.test/")])
    with serving(corpus.location) as site:
        counts = texts(site.soup("/overview"), ".figures a")
        assert counts == ["1 page", "0 broken links", "0 redirects", "1 dead end"]
        assert texts(site.soup("/page", url="h.test"), ".account .amount") == [
            "0.000",
            "0.150",
            "0.850",
            "1.000",
        ]
        for path in ["/broken", "/redirects"]:
            assert "There are none" in site.soup(path).text
