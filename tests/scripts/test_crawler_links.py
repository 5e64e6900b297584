"""Charsets and link finding, against an HTML5 parser."""

import random
import tarfile

import pytest

from crawler import resolve
from tests import warm
from tests.scripts.crawling import CRAWLER, PYTHON, browser_hrefs, script_links

URL = "http://h.test/d/e?q=1"


def browser_links(html):
    base, hrefs = browser_hrefs(html)
    base = (base and resolve(base, URL)) or URL
    links = (resolve(href.partition("#")[0], base) for href in hrefs)
    return list(filter(None, dict.fromkeys(links)))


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
        ("<title/><a href=/1><a title=='x><a href=/2><a href='/3'>", ["/1", "/2", "/3"]),
        (f"<a title='{'x' * 9000}' href='/1#{'x' * 9000}'>", ["/1"]),
    ],
    ids=lambda value: str(value)[:40],
)
def test_links(html, paths):
    assert script_links(html, URL) == ["http://h.test" + path for path in paths]


@pytest.mark.parametrize(
    ("body", "header", "path"),
    [
        ("<a href=/é>".encode(), "", "/%C3%A9"),
        (b"<a href=/\xe9?\xe9>", '; Charset="ISO-8859-1"', "/%C3%A9?%E9"),
        ("<meta charset=koi8-r><a href=/я>".encode("koi8-r"), "; charset=unheard-of", "/%D1%8F"),
        ("<meta charset=koi8-r><a href=/я>".encode("cp1251"), "; charset=windows-1251", "/%D1%8F"),
        ("<meta charset=gb2312><a href=/s?k=茶>".encode("gbk"), "", "/s?k=%B2%E8"),
        (b"<a href=/?&#33590;>", "; charset=latin1", "/?%26%2333590%3B"),
        ("<meta charset=utf-16><a href=/é>".encode(), "; charset=hex", "/%C3%A9"),
        ("<a href=/é>".encode("utf-8-sig"), "; charset=latin1", "/%C3%A9"),
        ("<!-- <meta charset=latin1> --><meta charset=utf-8><a href=/é>".encode(), "", "/%C3%A9"),
        ("<a href=/?é>".encode("utf-16"), "; charset=latin1", "/?%C3%A9"),
    ],
)
def test_charset_is_the_boms_or_the_headers_or_the_metas(body, header, path):
    assert script_links(body, URL, "text/html" + header) == ["http://h.test" + path]


def test_an_empty_script_in_xhtml_hides_nothing():
    html = '<script src="a.js"/><a href="http://h/"/>'
    assert script_links(html, URL, "application/xhtml+xml") == ["http://h/"]


def test_real_pages_have_a_browsers_links(data):
    with tarfile.open(data / "pages/readability.tar.xz") as archive:
        pages = {m.name: archive.extractfile(m).read() for m in archive if m.name.endswith(".html")}
    assert len(pages) == 76
    assert [n for n, html in pages.items() if script_links(html, URL) != browser_links(html)] == []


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
        assert script_links(html, URL) == browser_links(html), html


def test_random_bytes_crash_nothing():
    rng = random.Random(0)
    for _ in range(2000):
        body = bytearray(broken_page(rng).encode())
        for _ in range(3):
            body.insert(rng.randrange(len(body)), rng.randrange(256))
        charset = rng.choice(["utf-8", "utf-7", "utf-16", "big5", "idna", "zlib", "undefined"])
        links = script_links(bytes(body), URL, f"text/html; charset={charset}")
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
        tags = crawler.read_tags(crawler.Reply("", 200, {{}}, body.encode()))
        print(crawler.find_links("http://h/", "", *tags))"""
    done = warm.run([PYTHON, "-c", program], cwd=CRAWLER.parent, timeout=300)
    assert (done.returncode, done.stdout) == (0, "[]\n")
