"""No page costs more than the bound, and no ordinary page is touched by it."""

import resource
import tarfile
import unicodedata

import pytest
from selectolax.lexbor import LexborHTMLParser

from crawlrank.engines.pool import Pool
from crawlrank.errors import Failure
from crawlrank.text import markup, meter
from crawlrank.text.page import parse_page
from crawlrank.text.words import words
from tests import web
from tests.corpus.support import TINY, build_from, everything, urls
from tests.crawl.support import listed, run
from tests.running import finish, start
from tests.text.costly import SHAPES
from tests.warcs import page, response, write_warc

URL = "http://a.test/"
FONTS = SHAPES["fonts"](4000) + "<a href=next>needle</a>"


def test_no_shape_takes_much_time_or_memory():
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))

    program = """if True:
        from crawlrank.text.page import parse_page
        from crawlrank.text.words import words
        from tests.text.costly import SHAPES
        for shape in SHAPES.values():
            print("needle" in words(parse_page("needle " + shape(20_000), "http://a.test/").text))
    """
    done = finish(start("-c", program, preexec_fn=cap))
    assert done.stdout.split() == ["True"] * len(SHAPES), done.stderr


@pytest.mark.parametrize(
    "shape",
    ["fonts", "stray end tags", "videos", "attributes", "tag names", "long formatting", "tables"],
)
def test_a_flattened_page_keeps_its_words_links_and_directives(shape):
    head = "<html lang=fr><title>A <b></title><meta name=robots content='noindex'><base href=/b/>"
    tail = "<p>W<b>or</b>d<!-- <p>no --><script>'<p>no'</script><p><a x='>' HREF=\"e>f\">last</a>"
    found = parse_page(head + SHAPES[shape](40_000) + tail, URL)
    assert (found.simplified, found.title, found.language) == ("flattened", "A <b>", "fr")
    assert (found.noindex, found.anchors) == (True, [(URL + "b/e>f", "last")])
    assert [word for word in words(found.text) if word not in ("text", "x")] == ["word", "last"]


def test_a_flattened_page_has_the_links_and_embeds_of_a_cheap_one():
    tail = """<template><template></template><a href=no></a></template>
        <script src=s.js></script><table><td><a href=yes>yes<td>more</table>
        <iframe src=f></iframe><img srcset="z.png 2x"><video src=v poster=p><source src=w></video>
        <object data=o></object><p>after"""
    cheap, costly = (parse_page(SHAPES["fonts"](count) + tail, URL) for count in (9, 4000))
    assert (cheap.simplified, costly.simplified) == ("", "flattened")
    assert (costly.anchors, costly.embeds) == (cheap.anchors, cheap.embeds)
    assert (len(costly.anchors), len(costly.embeds), words(costly.text)[-1]) == (1, 7, "after")


@pytest.mark.parametrize("fonts", [0, 4000])
def test_notes_and_labels_stay_apart_from_their_neighbours(fonts):
    tail = """<p><ruby>kan<rt>no</p>Einstein<sup>1</sup><span hidden></span>
        x<svg><text>apples</text><svg><text>pears</text><text>plums</text></svg></svg>y"""
    found = words(parse_page(SHAPES["fonts"](fonts) + tail, URL).text)
    assert found[-8:] == ["kan", "einstein", "1", "x", "apples", "pears", "plums", "y"]


@pytest.mark.parametrize("fonts", [0, 4000])
def test_a_tooltip_that_is_left_open_ends_with_its_drawing(fonts):
    found = parse_page(SHAPES["fonts"](fonts) + "<svg><title>tip</svg><a href=a>after</a>", URL)
    assert (found.links, words(found.text)[-1]) == ([URL + "a"], "after")


def test_footnote_links_and_lines_of_a_label_are_words_of_their_own():
    html = """Bohr<sup><a href=#a>a</a></sup> Planck<a href=#b role=doc-noteref>4</a><svg>
        <metadata>no</metadata><text><tspan x=0>Lo<tspan>ad</tspan></tspan><tspan x=0>balancer"""
    assert words(parse_page(html, URL).text) == ["bohr", "a", "planck", "4", "load", "balancer"]


def test_a_page_that_is_too_costly_even_when_flat_keeps_its_start(monkeypatch):
    monkeypatch.setattr(meter, "MOST_MEMORY", 1 << 20)
    found = parse_page(SHAPES["links"](20_000), URL)
    assert found.simplified == "flattened and cut short"
    assert 1000 < len(found.links) < 20_000
    assert found.links[:1000] == [f"{URL}{number}" for number in range(1000)]


def test_links_past_the_limit_are_dropped(monkeypatch):
    monkeypatch.setattr(markup, "MOST_LINKS", 3)
    found = parse_page("<a href=a><img srcset='b, c'><a href=d>text<img src=e>", URL)
    assert (found.links, len(found.embeds), words(found.text)) == ([URL + "a"], 2, ["text"])
    assert found.simplified == "left with its first 3 links"


def test_an_unknown_lexbor_is_refused(monkeypatch):
    with pytest.raises(Failure, match="selectolax"):
        meter.function("missing")
    monkeypatch.setattr(meter, "DOCUMENT_NODES", 19)
    with pytest.raises(Failure, match="selectolax"):
        meter.check_layout()


def test_shadow_roots_may_nest_deeply():
    assert words(parse_page(SHAPES["shadow roots"](1500), URL).text) == ["x"] * 1500


def test_only_the_first_30_of_a_pile_of_marks_count():
    marks = "\u0301\u0316"
    assert words("a" + marks * 9999 + "b") == [unicodedata.normalize("NFC", f"a{marks * 15}b")]


@pytest.mark.parametrize("step", [meter.STEP, 61])
def test_real_pages_get_the_tree_of_a_parse_in_one_go(data, monkeypatch, step):
    monkeypatch.setattr(meter, "STEP", step)
    with tarfile.open(data / "pages/readability.tar.xz") as archive:
        sources = [archive.extractfile(one).read() for one in archive if one.name.endswith("html")]
    assert len(sources) == 76
    for source in [*sources, b"<p><table>", b"<!doctype html><p><table>"]:
        tree, is_whole = meter.metered_tree(source)
        assert is_whole
        assert tree.html == LexborHTMLParser(source, options=meter.AS_WRITTEN).html


def test_a_build_names_each_costly_page_whatever_the_engine(tmp_path):
    records = [response(URL + "a", FONTS), page(URL + "next"), response(URL + "b", FONTS)]
    source = write_warc(tmp_path / "a.warc.gz", records)
    one, notices = build_from([source], tmp_path / "one")
    two, others = build_from([source], tmp_path / "two", Pool(2), capacity=TINY)
    assert (everything(one), notices) == (everything(two), others)
    assert urls(one.search("needle")) == [URL + "a", URL + "b"]
    assert notices[0].splitlines() == [
        f"{URL}{name} costs too much to read as it is, so it was flattened" for name in "ab"
    ]


def test_a_folder_build_names_a_costly_page(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/a.html").write_text(FONTS)
    corpus, [notice] = build_from([tmp_path / "site"], tmp_path / "corpus", base_url=URL)
    assert urls(corpus.search("needle")) == [notice.split()[0]] == [URL + "a.html"]


def test_a_crawl_names_a_costly_page_and_follows_its_links(tmp_path):
    server = run(tmp_path, {"/": web.page(text=FONTS), "/next": web.page()})
    assert len(listed(tmp_path)) == 2
    assert "/ costs too much to read as it is, so it was flattened" in server.stderr
