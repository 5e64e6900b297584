"""The results page and its JSON, over HTTP."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from bs4 import BeautifulSoup

from tests.corpus.support import crawlrank, urls
from tests.serve import town
from tests.serve.support import every_page, texts


@pytest.mark.parametrize("query", ["house", "by2 by3", "BY17", "by2 by3 by4 by5"])
def test_the_pages_of_results_list_each_match_once_by_rank(site, query):
    urls = [
        url
        for soup in every_page(site, "/", q=query, order="rank")
        for url in texts(soup, ".hits .url")
    ]
    assert sorted(urls) == sorted(town.pages_with(*query.lower().split()))
    scores = [town.SCORES[url] for url in urls]
    assert scores == pytest.approx(sorted(scores, reverse=True), rel=1e-5)


def test_a_result_has_its_title_url_snippet_and_rank(site):
    [hit] = site.soup("/", q="Welcome", order="rank").select(".hits li")
    assert (hit.h2.a["href"], hit.h2.text, texts(hit, ".url")) == (
        town.HOME,
        "Town hall",
        [town.HOME],
    )
    assert (texts(hit, "p mark"), texts(hit, ".standing b")) == (["welcome"], ["Rank 1"])
    assert texts(hit, ".score") == [f"{town.SCORES[town.HOME]:.4g}"]


def test_a_page_without_a_title_goes_by_its_url(site):
    assert texts(site.soup("/", q="nobody"), ".hits h2") == [town.ORPHAN]


@pytest.mark.parametrize(
    ("query", "page", "heading"),
    [
        ("house", 1, "Results 1–10 of 240 for house"),
        ("house -by2", 12, "Results 111–120 of 120 for house -by2"),
        ("the by17", 2, "Results 11–15 of 15 for by17"),
        ('"by3 by2"', 1, 'No page matches "by3 by2"'),
        ("-house", 1, "Add a word to search for"),
        ("house castle", 1, "No page contains all of “house castle”"),
        ("the of", 1, "Add a word to search for"),
        ("?!", 1, "Add a word to search for"),
        ("  ", 1, "Search 244 pages"),
    ],
)
def test_the_heading_says_what_was_found(site, query, page, heading):
    assert texts(site.soup("/", q=query, page=page, order="rank"), "h1") == [heading]


@pytest.mark.parametrize("typed", [town.HOME, "TOWN.test", town.MOVED])
def test_a_pasted_url_leads_to_its_page(site, typed):
    link = site.soup("/", q=typed).select_one(".named a")
    assert texts(site.soup(link["href"]), "h1") == ["Town hall"]
    assert site.get("/api/search", q=typed).json()["page"]["url"] == town.HOME


def test_an_address_that_was_not_crawled_is_said_to_be_missing(site):
    typed, notes = town.HOME + "absent", ["This address isn't in the corpus."]
    assert texts(site.soup("/", q=typed), ".notice") == notes
    assert site.get("/api/search", q=typed).json()["notes"] == notes


def test_the_page_opens_in_best_match_and_switches_order(site, corpus):
    soup = site.soup("/", q="houses", top=3)
    assert texts(soup, ".hits .url") == urls(corpus.search("houses", 3, order="match"))
    assert texts(soup, ".switch [aria-current]") == ["Best match"]
    soup = site.soup(soup.select(".switch a")[1]["href"])
    assert texts(soup, "h1, .switch [aria-current]") == ["PageRank", "No page contains “houses”"]
    kept = {field["name"]: field["value"] for field in soup.select("form input")}
    assert kept == {"q": "houses", "order": "rank", "top": "3"}


def test_the_page_says_what_it_searched_for_instead(site):
    assert texts(site.soup("/", q="huose by17"), "h1, .notice") == [
        "Results 1–10 of 15 for house by17",
        "No page has “huose”; searched for “house”.",
    ]


def test_why_shows_the_parts_of_a_match_score(site, corpus):
    soup = site.soup(site.soup("/", q="town hall").select_one(".standing")["href"])
    *parts, total = map(float, texts(soup, "#match .amount"))
    assert total == round(corpus.search("town hall", order="match")[0].score, 2)
    assert sum(parts) == pytest.approx(total, abs=0.005 * len(parts))
    assert "1 in title" in soup.select_one("#match").text


@pytest.mark.parametrize("path", ["/?q=house&order=rank", "/?q=house", "/pages?"])
def test_bars_keep_one_scale_from_page_to_page(site, path):
    bars = [bar for n in (1, 2) for bar in site.soup(f"{path}&page={n}").select(".bar rect")]
    widths = [float(bar["width"].removesuffix("%")) for bar in bars]
    assert widths == sorted(widths, reverse=True) and widths[0] == 100 > widths[-1]


def test_a_page_past_the_end_leads_back_to_the_search(site):
    soup = BeautifulSoup(site.get("/", q="by17", page=9, top=5).text, "html.parser")
    assert soup.select_one("[name=q]")["value"] == "by17"
    back = site.soup(soup.select_one(".empty a")["href"])
    assert texts(back, "h1") == ["Results 1–5 of 15 for by17"]


def test_the_json_is_that_of_the_search_command(site, corpus):
    expected = json.loads(
        crawlrank("search", corpus.location, "by2", "--top", 999, "--json").stdout
    )
    hits, path = [], "/api/search?q=the+BY2&top=50"
    while path:
        answer = site.get(path).json()
        assert (answer["words"], answer["ignored"]) == (["by2"], ["the"])
        hits, path = hits + answer["hits"], answer["next"]
    assert len(hits) == 120
    assert hits == expected


def test_a_results_page_links_to_the_same_as_json(site):
    soup = site.soup("/", q="by2 & by3", page=2)
    hits = site.get(soup.footer.a["href"]).json()["hits"]
    assert len(hits) == 10
    assert [hit["url"] for hit in hits] == texts(soup, ".hits .url")


def test_no_words_give_no_hits(site):
    nothing = {"words": [], "ignored": [], "hits": [], "next": None, "total": 0}
    assert site.get("/api/search").json().items() >= nothing.items()
    assert site.get("/api/search", order="match").json().items() >= nothing.items()


@pytest.mark.parametrize(
    ("parameters", "status", "phrase"),
    [
        *(({"page": bad}, 400, "whole number") for bad in ["0", "-1", "x", "1.5", "²", "9" * 5000]),
        ({"order": "best"}, 400, "rank or match"),
        ({"top": "101"}, 400, "from 1 to 100"),
        ({"q": "x" * 2049}, 400, "at most 2,048"),
        ({"page": "25"}, 404, "ends before page 25"),
        ({"page": "999999999"}, 404, "ends before"),
    ],
)
def test_a_bad_request_is_told_why(site, parameters, status, phrase):
    page, api = (site.get(path, **{"q": "house"} | parameters) for path in ("/", "/api/search"))
    assert (page.status_code, api.status_code) == (status, status)
    assert phrase in page.text
    assert phrase in api.json()["error"]


@pytest.mark.parametrize("path", ["/?q=", "/page?url="])
@pytest.mark.parametrize("text", ["%00", "%ff%fe", "%", "http://[x", "a..b/", "%ED%A0%80.", "//"])
def test_garbled_text_finds_nothing(site, path, text):
    reply = site.get(path + text)
    assert reply.status_code == (200 if path == "/?q=" else 404)
    assert 'class="empty"' in reply.text


def test_sixteen_clients_at_once_each_get_their_own_answers(site):
    def client(divisor):
        word, url = f"by{divisor}", town.house(divisor)
        best = sorted(town.pages_with(word), key=town.SCORES.get, reverse=True)[:10]
        for _ in range(5):
            assert texts(site.soup("/", q=word, order="rank"), ".hits .url") == best
            assert [hit["url"] for hit in site.get("/api/search", q=word).json()["hits"]] == best
            assert texts(site.soup("/page", url=url), "h1") == [f"House {divisor}"]

    with ThreadPoolExecutor(16) as clients:
        list(clients.map(client, range(2, 18)))
