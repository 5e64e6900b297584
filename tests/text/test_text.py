"""Pages into text, and text into words."""

import tarfile

import pytest

from crawlrank.text.markup import decode
from crawlrank.text.page import parse_page
from crawlrank.text.stopwords import parse_stopwords
from crawlrank.text.words import terms, words
from tests.scripts.crawling import script_links

URL = "http://www.h.test/d/e"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hello, WORLD_wide 42nd", "hello world wide 42nd"),
        ("Straße STRASSE ΟΔΟΣ οδος İstanbul", "strasse strasse οδοσ οδοσ istanbul"),
        ("cafe\u0301 café ﬁne Ｗｉｄｅ", "café café fine wide"),
        (
            "hy\u00adphen zero\u200bwidth no\u00a0break em—dash",
            "hyphen zero width no break em dash",
        ),
        ("CO₂ العـــربية", "co2 العربية"),
        ("Java™ note¹ ❤️love", "java note love"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        ("用Python写，東京タワー", "用 python 写 東京タワー"),
    ],
)
def test_words(text, expected):
    assert words(text) == expected.split()


def test_unspaced_scripts_are_indexed_by_characters_and_pairs():
    assert terms("a北京市") == ["a", "北", "京", "市", "北京", "京市"]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<p>one</p><p>two</p>three<br>four", "one two three four"),
        ("<table><tr><td>a<td>b</table><ul><li>c<li>d</ul>", "a b c d"),
        ("<b>W</b>or<!-- x -->d<wbr>s <a href=x>li</a><my-tag>nk</my-tag>", "words link"),
        ("a<div>b</div>c<select><option>d<option>e</select>", "a b c d e"),
        ("x<script>no</script><style>no</style><template>no</template><p hidden>no</p>", "x"),
        ("<body><noscript><p>no</noscript><p>x", "x"),
        ("<head><noscript><p>no</p></noscript></head><body>x", "x"),
        ("<p title=no>x<noscript>no</noscript><iframe>no</iframe><img alt=no>", "x"),
        ("<ruby>東<rt>とう</rt>京<rt>きょう</rt></ruby>", "東京"),
        ("<video><p hidden>no<script>no</script></p></video>caf&eacute;", "café"),
        ("<p>東京\n  大学<p>京都\n<p>府<br>市", "東京大学 京都 府 市"),
        ("<p>東京\n <a href=x>大学</a>\n院 <a href=x>x</a>\n市", "東京大学院 x 市"),
        ("herons<sup><a href=#n>1</a></sup> 1<sup>st</sup> CO<sub>2</sub>", "herons 1 1st co2"),
        (
            "<a href=a>Products</a><b><a href=b>Pricing</a></b> <b>H</b>eron",
            "products pricing heron",
        ),
        ('<div hidden id="S:0">a</div><table hidden><tbody id="S:1"><td>b</table>', "a b"),
        ("<x-y><template shadowrootmode=open><style>no</style><p>a<p>b</template>c", "a b c"),
        ("<p hidden=until-found>a<p hiDDen id=dialog>no", "a"),
        ("a\0\1b &#0;\3c", "a b c"),
        ("<frameset><frame src=a></frameset>", ""),
        ("", ""),
    ],
)
def test_visible_text(html, expected):
    assert words(parse_page(html, URL).text) == expected.split()


def test_a_charset_counts_however_late_in_the_head():
    html = f"<head><style>{'p { color: red }' * 4000}</style><meta charset=koi8-r></head>привет"
    assert parse_page(decode(html.encode("koi8-r"), "text/html")[0], URL).text == "привет"


def test_each_link_has_its_text():
    html = """<a href=/a#1>One\n two</a><a href=/a#2>One two</a><a href=/a><h2>x</h2>y</a>
        <a href=/b><img alt=Logo></a><a href=/c aria-label=Close> </a><area href=/d alt=North>"""
    anchors = [(url[-1], text) for url, text in parse_page(html, URL).anchors]
    assert anchors == [
        ("a", "One two"),
        ("a", "x y"),
        ("b", "Logo"),
        ("c", "Close"),
        ("d", "North"),
    ]


def test_title_language_and_hosts():
    page = parse_page(
        """<html lang=" PT_br"><body><svg><title>tip</title></svg><title> A\n title </title>
        <a href=//b.test:81/x></a><a href=//h.test/></a><a href="http://[::1]/"></a>
        <a href=https://b.test?q></a>""",
        URL,
    )
    assert (page.title, page.language) == ("A title", "pt-br")
    assert sorted(page.outside_hosts) == ["[::1]", "b.test"]
    assert parse_page("<meta http-equiv=Content-Language content='de, en'>", URL).language == "de"
    assert parse_page("<a href=/x></a><a href=http://b.test/></a>", "").links == ["http://b.test/"]


def test_links_are_the_crawlers():
    html = """<title/><a href=first><base href=/x/><base href=/no/><area href=y><a href>
        <a href=z.pdf><meta http-equiv=REFRESH content="0; url=next"><!-- <a href=no> -->"""
    expected = [f"http://www.h.test/x/{name}" for name in ("first", "y", "", "z.pdf", "next")]
    assert parse_page(html, URL).links == script_links(html, URL) == expected


@pytest.mark.parametrize(
    ("body", "header", "text"),
    [
        (b"\xe9", "", "\ufffd"),
        (b"\x80", '; Charset="ISO-8859-1"', "€"),
        ("<meta charset=koi8-r>я".encode("koi8-r"), "; charset=unheard-of", "я"),
        ("<meta charset=koi8-r>я".encode("cp1251"), "; charset=windows-1251", "я"),
        ("<meta charset=gb2312>镕".encode("gbk"), "", "镕"),
        ("<meta charset=utf-16>é".encode(), "; charset=hex", "é"),
        ("<!-- <meta charset=latin1> --><meta charset=utf-8>é".encode(), "", "é"),
        (f"<style>{'p{}' * 20_000}</style><meta charset=koi8-r>я".encode("koi8-r"), "", "я"),
        ("①".encode("cp932"), "; charset=Windows-31J", "①"),
        ("é".encode("utf-16"), "; charset=latin1", "é"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_charset_is_the_boms_or_the_headers_or_the_metas_or_utf_8(body, header, text):
    assert decode(body, "text/html" + header)[0].rpartition(">")[2] == text


def test_links_are_the_crawlers_on_real_pages(data):
    with tarfile.open(data / "pages/readability.tar.xz") as tar:
        files = [tar.extractfile(member).read() for member in tar if member.name.endswith(".html")]
    assert len(files) == 76
    for body in files:
        assert parse_page(decode(body, "")[0], URL).links == script_links(body, URL)


@pytest.mark.parametrize(
    "text",
    [
        "the\nÜber\n",
        "THE,über",
        "the; über\r\n\r\n",
        '"the", "über"',
        "# a list\nthe\tüber # two",
        "the|über|",
        " | a | list\nthe | article\nüber",
    ],
)
def test_stop_word_lists_as_people_write_them(text):
    assert parse_stopwords(text) == (["the", "über"], [])


def test_a_contraction_does_not_make_its_halves_stop_words():
    assert parse_stopwords("won't, a") == (["a"], ["won't"])
