"""Charsets and link finding, against an HTML5 parser."""

import random
import subprocess
import sys
import tarfile

import pytest

from crawler import decode, find_links, resolve, resolve_all
from tests.scripts.crawling import CRAWLER, browser_hrefs

URL = "http://h.test/d/e?q=1"


def browser_links(html):
    base, hrefs = browser_hrefs(html)
    return resolve_all(hrefs, (base and resolve(base, URL)) or URL)


@pytest.mark.parametrize(
    ("html", "paths"),
    [
        ("<base href=/x/><a href=y>", ["/x/y"]),
        ("<a href=y><base target=_top><base href=/x/><base href=/z/><a href=#f>", ["/x/y", "/x/"]),
        ("<a href='/p?a=1&copy=2&amp;b=3&copyx;&#35;f'>", ["/p?a=1&copy=2&b=3&copyx;"]),
        ("<a href=/1 HREF=/2>", ["/1"]),
        ("<AREA\nhref = '/1'><frameset><frame src=/2 href=/n>", ["/1", "/2"]),
        ("<meta http-equiv=Refresh content=\"5; URL = '/1'x\">", ["/1"]),
        ("<meta content=0,/1 http-equiv=refresh><meta http-equiv=refresh content=50>", ["/1"]),
        ("<meta name=x content='0;url=/n'><link href=/n><iframe src=/n></iframe><a name=n>", []),
        ("<!-- <a href=/n> --><p title='<a href=/n>'><script>'<a href=/n>'</script>", []),
        ("<script><!-- <script></script> <a href=/n> --></script><a href=/1>", ["/1"]),
        ("<textarea><a href=/n></textarea><template><a href=/n></template><a href=/1>", ["/1"]),
        ("<svg><title/><style/></svg><noscript><a href=/1></noscript>", ["/1"]),
        ("<![if x]><a href=/1><![x]]><a href='/n>", ["/1"]),
        (f"<a href='/1?&#{'9' * 5000};'><a href=/2>", ["/1?&", "/2"]),
        (f"<a href='/{'n' * 9000}'><a title='{'x' * 9000}' href='/1#{'x' * 9000}'>", ["/1"]),
    ],
    ids=lambda value: str(value)[:40],
)
def test_links(html, paths):
    assert find_links(html, URL) == ["http://h.test" + path for path in paths]


@pytest.mark.parametrize(
    ("body", "header", "text"),
    [
        ("é".encode(), "", "é"),
        (b"\xe9", "", "\ufffd"),
        (b"\x80", '; Charset="ISO-8859-1"', "€"),
        ("<meta charset=koi8-r>я".encode("koi8-r"), "; charset=unheard-of", "я"),
        ("<meta charset=koi8-r>я".encode("cp1251"), "; charset=windows-1251", "я"),
        ("<meta charset=gb2312>镕".encode("gbk"), "", "镕"),
        ("<meta charset=utf-16>é".encode(), "; charset=hex", "é"),
        ("é".encode("utf-8-sig"), "; charset=latin1", "é"),
        ("<!-- <meta charset=latin1> --><meta charset=utf-8>é".encode(), "", "é"),
        ("①".encode("cp932"), "; charset=Windows-31J", "①"),
        ("é".encode("utf-16"), "; charset=latin1", "é"),
    ],
)
def test_charset_is_the_boms_or_the_headers_or_the_metas_or_utf_8(body, header, text):
    assert decode(body, "text/html" + header).rpartition(">")[2] == text


def test_an_empty_script_in_xhtml_hides_nothing():
    html = decode(b'<script src="a.js"/><a href="http://h/"/>', "application/xhtml+xml")
    assert find_links(html, URL) == ["http://h/"]


def test_real_pages_have_a_browsers_links(data):
    with tarfile.open(data / "pages/readability.tar.xz") as archive:
        pages = {
            m.name: decode(archive.extractfile(m).read(), "")
            for m in archive
            if m.name.endswith(".html")
        }
    assert len(pages) == 76
    assert [n for n, html in pages.items() if find_links(html, URL) != browser_links(html)] == []


SCRAPS = [
    *"<>/=\"' \n\t\r\f-!?&;#\0\xa0\x0bé",
    *["<a ", "<A\n", "<a/", "<area ", "<base ", "<abbr ", "<p ", "</a>", "</p ", "<b>", "</b>"],
    *["href", "href=", "HREF = ", ' href="', " href='", "title=", "&amp;", "&copy", "&#65", "&lt;"],
    *["<!--", "-->", "--!>", "<!-->", "<![CDATA[", "]]>", "<!doctype ", "<?", "</"],
    *(f"<{slash}{name}>" for slash in ("", "/") for name in ["script", "template", "noscript"]),
    *(f"<{slash}{name}>" for slash in ("", "/") for name in ["style", "TITLE", "textarea", "xmp"]),
    *["<script ", "</script ", "</scriptx>", "<iframe>", "</iframe>", "<noframes>", "</noframes>"],
]


def broken_page(rng):
    links = [f"<a href={n}>" for n in range(20)] + [f'{n}">' for n in range(10)]
    return "".join(rng.choices(SCRAPS + links, k=rng.randrange(1, 40)))


def test_sloppy_markup_has_a_browsers_links():
    rng = random.Random(0)
    tags = ["<a href={}>", '<A title=">"\nHREF = "{}">', "<area href='{}'/>", "<a name=x href={} >"]
    around = ["{}", "<p>{}", "1 < 2 {}", "<!--{}-->", "<script>{}</script >", "<TITLE>{}</title>"]
    around += ["<textarea>{}</textarea>", "<noscript>{}</noscript>", "<b title=it's>{}", "</a>{}"]
    for _ in range(2000):
        html = "".join(rng.choice(around).format(rng.choice(tags).format(n)) for n in range(9))
        assert find_links(html, URL) == browser_links(html), html


def test_random_bytes_crash_nothing():
    rng = random.Random(0)
    for _ in range(2000):
        body = bytearray(broken_page(rng).encode())
        for _ in range(3):
            body.insert(rng.randrange(len(body)), rng.randrange(256))
        charset = rng.choice(["utf-8", "utf-7", "utf-16", "big5", "idna", "zlib", "undefined"])
        links = find_links(decode(bytes(body), f"text/html; charset={charset}"), URL)
        assert all(resolve(link) == link for link in links)


@pytest.mark.parametrize(
    ("start", "unit"),
    [
        *(("", unit) for unit in ["<", "<a ", "<a href='", '<p x="', "<!--", "<!", "<title "]),
        *(("", unit) for unit in ["<script>", "<script><!--", "<textarea>", "<meta charset="]),
        ("<script><!--", "<script "),
        ("<a href=", "&a"),
        ("<meta http-equiv=refresh content='0", " "),
    ],
)
def test_ten_megabytes_of_unclosed_tags_finish(start, unit):
    """Quadratic time would be days, so the deadline needn't be tight."""
    program = f"""if True:
        import crawler
        body = {start!r} + {unit!r} * (10**7 // {len(unit)})
        print(crawler.find_links(crawler.decode(body.encode(), ""), "http://h/"))"""
    run = [sys.executable, "-c", program]
    assert subprocess.check_output(run, cwd=CRAWLER.parent, timeout=300) == b"[]\n"
