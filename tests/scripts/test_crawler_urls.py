"""URL spelling and identity."""

import json
import re

import ada_url
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler import identity, may_be_page, resolve, resolve_all

BASE = "http://h.test/d/e?q=1"
PIECES = [*"/\\.:?#@%[] \t\naé。0", "..", "%2e", "%7E", "http:", "HTTPS://", "//h", ":80", "\ud800"]
hrefs = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=12).map("".join)
seeded = settings(derandomize=True, max_examples=1500, deadline=None)


@pytest.mark.parametrize(
    ("href", "url"),
    [
        ("../../../a", "http://h.test/a"),
        ("\n\t/a ", "http://h.test/a"),
        ("\\a", "http://h.test/a"),
        ("", BASE),
        ("#top", BASE),
        ("?", "http://h.test/d/e?"),
        ("f/.", "http://h.test/d/f/"),
        ("http://a.test\\@b.test/", "http://a.test/@b.test/"),
        ("HTTPS://u:p@A.Test:443", "https://a.test"),
        ("//a.test:443?b=%7e&a={}", "http://a.test:443?b=%7e&a={}"),
        ("/é b?ü c", "http://h.test/%C3%A9%20b?%C3%BC%20c"),
        ("//Faß.test", "http://xn--fa-hia.test"),
        ("//[::A]:81", "http://[::a]:81"),
        *((bad, None) for bad in ["http://[x", "//a..b/", "//a:99999", "//a b", "//", "tel:1"]),
    ],
)
def test_spelling(href, url):
    assert resolve(href, BASE) == url


def test_identity():
    same = ["http://h/~a%2f{", "https://h/%7Ea%2F%7b/", "http://h/%7e%61%2f{"]
    others = ["http://h/~a/{", "http://h/~A%2f{", "http://h:81/~a%2f{", "http://h/~a%2f{?"]
    assert len({identity(url) for url in same}) == 1
    assert len({identity(url) for url in same + others}) == 5
    assert identity("http://h?a") == identity("http://h/?a") != identity("http://h/?a/")


def test_only_the_path_s_extension_counts():
    assert all(map(may_be_page, ["http://a.zip", "http://h/?f=a.pdf", "http://h/node.js/"]))
    assert not any(map(may_be_page, ["http://h/a.PDF?x", "http://h/a%2Ecss"]))


def comparable(url):
    """A URL without what our spelling rules change, or leave, on purpose."""
    url = ada_url.URL(url)
    url.hash = url.username = url.password = ""
    return url.href


def web_platform_cases(data):
    cases = json.loads((data / "urls/urltestdata.json").read_text())
    return [case for case in cases if isinstance(case, dict)]


def test_web_platform_urls(data):
    cases = [c for c in web_platform_cases(data) if c.get("protocol") in ("http:", "https:")]
    missed = []
    for case in cases:
        url = resolve(case["input"], resolve(case["base"] or "") or "")
        # Only an empty path and the escaping of ASCII punctuation may differ from the answer.
        expected = re.escape(re.sub(r"(?<=://)[^/]*@|#.*", "", case["href"]))
        expected = re.sub("%(22|27|3C|3E|60|7B|7D)", r"(\g<0>|\\x\1)", expected)
        if not (url and re.fullmatch(expected, re.sub(r"^\w+://[^/?]+(?=\?|$)", r"\g<0>/", url))):
            missed.append(case)
    assert len(cases) == 247
    assert len(missed) <= 28
    assert all(has_odd_host(case) for case in missed)


def has_odd_host(case):
    """The host isn't written as a plain name, so it is left to urllib3."""
    return not re.search(r"//([a-z0-9]+\.)*[a-z]+(:\d+)?(/|$)", case["input"])


def test_web_platform_failures_are_no_links_but_for_bad_addresses(data):
    cases = [c for c in web_platform_cases(data) if c.get("failure")]
    cases = [c for c in cases if re.match("https?:", c["input"])]
    accepted = [c["input"] for c in cases if resolve(c["input"], resolve(c["base"] or "") or "")]
    assert len(cases) > 150
    assert [
        url for url in accepted if not re.search(r"(//|\.)(\d+|0x\w*)\.?(/|$)", url, re.I)
    ] == []


@seeded
@given(hrefs, st.sampled_from([BASE, "https://h", ""]))
def test_spelling_never_raises_and_is_idempotent(href, base):
    url = resolve(href, base)
    if url is not None:
        assert re.fullmatch(r"https?://[!-\"$-~]+", url)
        assert resolve(url) == resolve(url, BASE) == url
        assert identity(url) == identity(re.sub("^https?", "http", url))


@seeded
@given(st.lists(st.sampled_from([p for p in PIECES if p != "\ud800"]), max_size=10).map("".join))
def test_a_url_we_accept_is_the_one_a_browser_would_request(href):
    if url := resolve(href, BASE):
        assert comparable(url) == comparable(ada_url.join_url(BASE, href))


@seeded
@given(hrefs)
def test_the_folder_shortcut_changes_nothing(href):
    assert resolve_all([href], BASE, "utf-8") == {href: resolve(href.partition("#")[0], BASE)}
