"""The link report: which URLs are broken, redirect or went unchecked, and who holds them."""

import random

import pytest

from crawlrank.engines.pool import Pool
from tests.build.test_folders import BASE, folder_of
from tests.corpus.support import (
    TINY,
    build_from,
    corpus_of,
    edges,
    everything,
    pages,
    problems,
    sheet,
)
from tests.warcs import no_reply, page, redirect, response, write_warc

H = "http://h.test/"
CHECKED = {"fields": {"WARC-Truncated": "unspecified"}}
PDF = {"Content-Type": "application/pdf"}


@pytest.mark.parametrize(
    "tag",
    [
        "<img src=x>",
        "<img srcset='ok 1x, x 2x'>",
        "<script src=x></script>",
        "<link rel=stylesheet href=x>",
        "<iframe src=x></iframe>",
        "<object data=x></object>",
        "<embed src=x>",
        "<input type=image src=x>",
        "<video poster=x></video>",
        "<video><source src=x></video>",
        "<audio><track src=x></audio>",
        "<div hidden><noscript><img src=x></noscript></div>",
    ],
)
def test_an_embed_is_a_link_for_the_report_and_no_edge(tmp_path, tag):
    records = [response(H, f"<p>{tag}<iframe src=ok></iframe>"), page(H + "ok")]
    corpus = corpus_of(tmp_path, [*records, response(H + "x", status=404)])
    assert problems(corpus, "broken") == [(H + "x", 404, "", [H])]
    assert (edges(corpus), corpus.manifest.unchecked) == (set(), {})


@pytest.mark.parametrize(
    ("bad", "good"),
    [
        (H + "guide", H + "guide/"),
        ("https://h.test/a", H + "a"),
        (H + "%7Ea", H + "~a"),
        (H + "caf%c3%a9", H + "caf%C3%A9"),
    ],
)
@pytest.mark.parametrize("kind", ["broken", "redirects"])
def test_holders_are_those_of_the_very_spelling(tmp_path, bad, good, kind):
    reply = response(bad, status=404) if kind == "broken" else redirect(bad, good)
    records = [page(H + "1", links=[bad]), page(H + "2", links=[good]), page(good), reply]
    for order in records, records[::-1]:
        corpus = corpus_of(tmp_path, order)
        assert [(url, holders) for url, *_, holders in problems(corpus, kind)] == [(bad, [H + "1"])]
        assert corpus.manifest.broken[-1] + corpus.manifest.redirects[-1] == 1
        assert edges(corpus) == {(H + "1", good), (H + "2", good)}


def test_a_chain_has_its_length_and_its_end(tmp_path):
    names = ["far", "lost", "mute", "away", "mail", "loop", "login"]
    records = [
        response(H, "".join(f"<a href={name}></a><a href={name}>To {name}</a>" for name in names)),
        redirect(H + "far", "near", 302),
        redirect(H + "near", H),
        redirect(H + "lost", "gone"),
        response(H + "gone", status=410),
        redirect(H + "mute", "down"),
        no_reply(H + "down", "timed out"),
        redirect(H + "away", "http://out.test/"),
        redirect(H + "mail", "mailto:a@h.test"),
        redirect(H + "loop", "loop"),
        redirect(H + "login", "login?next=1", 302),
        no_reply(H + "login?next=1", "too many redirects\r\nendless: 1"),
    ]
    corpus = corpus_of(tmp_path, records)
    assert sheet(corpus, "broken") == [
        (H, H + "login", "302", "redirects for ever", "To login"),
        (H, H + "loop", "301", "redirects for ever", "To loop"),
        (H, H + "lost", "410", f"Gone after 1 redirect, at {H}gone", "To lost"),
        (H, H + "mute", "", f"timed out after 1 redirect, at {H}down", "To mute"),
    ]
    assert sheet(corpus, "redirects") == [
        (H, H + "away", "301", "http://out.test/", "1"),
        (H, H + "far", "302", H, "2"),
        (H, H + "lost", "301", H + "gone", "1"),
        (H, H + "mail", "301", "mailto:a@h.test", "1"),
        (H, H + "mute", "301", H + "down", "1"),
    ]
    assert [one.final_status for one in corpus.problems("redirects")] == [None, 200, 410, None, 0]


@pytest.mark.parametrize(("status", "unchecked"), [(201, 0), (204, 0), (206, 0), (429, 1)])
def test_what_works_is_not_broken(tmp_path, status, unchecked):
    records = [page(H, links=["a", "b"]), redirect(H + "a", "c"), page(H + "c")]
    corpus = corpus_of(tmp_path, [*records, response(H + "b", status=status, headers=PDF)])
    assert problems(corpus, "broken") == []
    assert sum(corpus.manifest.unchecked.values()) == unchecked


def test_a_page_whose_links_were_not_reached_is_no_dead_end(tmp_path):
    ends = {"bare": [], "out": ["//out.test/"], "file": ["a.pdf", "b"], "bad": ["gone", "bad/"]}
    others = {"cut": ["unasked"], "checked": ["html"], "moved": ["old"]}
    records = [page(H + name, links=links) for name, links in (ends | others).items()]
    records += [
        response(H + "gone", status=404),
        response(H + "b", headers=PDF, **CHECKED),
        response(H + "html", **CHECKED),
        redirect(H + "old", "html"),
    ]
    corpus = corpus_of(tmp_path, records)
    assert {corpus.page(n).url for n in corpus.dead_ends} == {H + name for name in ends}
    assert corpus.manifest.unchecked == {"not in the archives": 4}


def test_a_folder_of_html_has_the_whole_report(tmp_path):
    files = {
        "index.html": "<a href=a/><img src=here.png?v=1></a><img src=gone.png alt=Logo>",
        "a/index.html": "<a href=../%62.html></a><a href=//out.test/></a><a href=../.x/y.html></a>",
        "b.html": "<a href=a.pdf>Paper</a><a href=http://h.test/v1/index.html></a>",
        "alone.html": "",
        "here.png": "",
        ".x/y.html": "",
    }
    corpus, _ = build_from([folder_of(tmp_path / "site", files)], tmp_path / "c", base_url=BASE)
    assert sheet(corpus, "broken") == [
        (BASE + "b.html", BASE + "a.pdf", "404", "Not Found", "Paper"),
        (BASE + "index.html", BASE + "gone.png", "404", "Not Found", "Logo"),
    ]
    assert corpus.manifest.unchecked == {"outside --base-url": 1}
    depths = {row[0].removeprefix(BASE): row[3] for row in sheet(corpus, "pages")}
    assert depths == {"index.html": "0", "a/index.html": "1", "b.html": "2", "alone.html": ""}


def test_the_report_is_that_of_following_each_link_by_hand(tmp_path):
    chance = random.Random(3)
    urls = [f"{H}{n}{end}" for n in range(60) for end in ("~", "%7E", "~/")]
    site = {
        url: chance.choice([200, 200, 404, chance.choice(urls), chance.choice(urls)])
        for url in urls[:170]
    }
    links = {url: chance.sample(urls, chance.randrange(6)) for url in urls}
    replies = {200: lambda url: page(url, links=links[url]), 404: lambda u: response(u, status=404)}
    records = [
        replies[reply](url) if reply in replies else redirect(url, reply)
        for url, reply in site.items()
    ]
    whole = corpus_of(tmp_path, records)

    broken, redirects, unchecked = set(), set(), set()
    for holder in pages(whole):
        for link in links[holder.url]:
            end, hops = link, 0
            while isinstance(site.get(end), str) and hops < 50:
                end, hops = site[end], hops + 1
            if hops == 50 or site.get(end) == 404:
                broken.add((holder.url, link))
            if 0 < hops < 50:
                redirects.add((holder.url, link, "301", end, str(hops)))
            if end not in site:
                unchecked.add(link)
    assert sorted(row[:2] for row in sheet(whole, "broken")) == sorted(broken)
    assert sorted(sheet(whole, "redirects")) == sorted(redirects)
    assert whole.manifest.unchecked == {"not in the archives": len(unchecked)}

    chance.shuffle(records)
    files = [write_warc(tmp_path / f"{n}.warc", records[n::3]) for n in range(3)]
    split, _ = build_from(files, tmp_path / "split", Pool(2), capacity=TINY)
    assert len(split.manifest.broken) > 5 and everything(split) == everything(whole)
    assert split.manifest.unchecked == whole.manifest.unchecked


def test_a_malformed_address_is_broken(tmp_path):
    bad = ["htps://a.test/", "http://", "http://[bad", "http://exa mple.test/", "https://a.test:x/"]
    others = ["mailto:a@b.test", "javascript:go()", "http://ｆｕｌｌ.test/", "tel:1"]
    corpus = corpus_of(tmp_path, [page(H, links=bad + others)])
    assert problems(corpus, "broken") == [
        (href.replace(" ", "%20"), 0, "the address is malformed", [H]) for href in bad
    ]
    assert (len(corpus), corpus.manifest.unchecked) == (1, {})
