"""The guard of --any-domain. Names and addresses here are only judged, never contacted."""

import pytest

import crawler
from crawlrank import cli
from crawlrank.crawl import addresses
from crawlrank.crawl.access import Access
from crawlrank.crawl.addresses import Guard
from tests.web import page, redirect, robots, serving

PRIVATE = """
    127.0.0.1 127.1 0x7f000001 2130706433 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254
    100.64.0.1 224.0.0.1 255.255.255.255 [::1] [::] [fe80::1] [fd00::1] [fec0::1] [ff02::1]
    [::ffff:10.0.0.1] [::10.0.0.1] [64:ff9b::10.0.0.1] [64:ff9b:1::1] [2002:a00:1::]
    localhost localhost. a.localhost
"""


def test_private_literals_are_refused_and_public_ones_allowed():
    guard = Guard(["http://h.test"], [])
    public = ["8.8.8.8", "[2001:4860::1]", "[::ffff:8.8.8.8]", "[64:ff9b::8.8.8.8]", "a.test"]
    hosts = PRIVATE.split() + public
    assert [h for h in hosts if guard.allows(crawler.resolve(f"http://{h}/"))] == public


def test_a_seeds_own_address_is_allowed_on_the_port_it_names():
    guard = Guard(["http://10.0.0.1", "http://127.0.0.1:8000"], [])
    urls = ["https://10.0.0.1", "http://127.0.0.1:8000/a", "http://127.0.0.1", "http://10.0.0.2"]
    assert list(map(guard.allows, urls)) == [True, True, False, False]


def test_names_are_judged_by_what_they_resolve_to(monkeypatch):
    monkeypatch.setattr(addresses, "addresses_of", {"seed": ["10.0.0.1"]}.get)
    guard = Guard(["http://seed"], ["intranet.test"])
    assert guard.allows("http://seed", "10.0.0.9")
    assert guard.allows("http://twin", "10.0.0.1")
    assert guard.allows("http://wiki.intranet.test", "10.0.0.2")
    assert guard.allows("http://outer", "8.8.8.8")
    assert not guard.allows("http://inner", "10.0.0.2")


@pytest.fixture
def inner(monkeypatch):
    """A server that only a name leads to, as with an intranet's."""
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(addresses, "looks_private", lambda _: False)
    with serving({"/": page(), "/rules": robots("User-agent: *\nDisallow: /")}) as server:
        server.url = f"http://localhost:{server.server_port}"
        yield server
    assert server.log == []


def web_of(server, *options):
    return Access([server.url], cli.parse_arguments(["crawl", "seeds", "9", "dir", *options])).web


def test_a_name_that_leads_to_loopback_is_never_connected_to(inner):
    with serving({"/": page(), "/go": redirect(inner.url)}) as outer:
        web = web_of(outer, "--any-domain")
        assert web.fetch_page(outer.url).skip is None
        assert "private address" in web.fetch_page(outer.url + "/go").skip.reason
        web = web_of(outer, "--any-domain", "--ignore-robots")
        assert web.fetch_page(inner.url).skip == addresses.PRIVATE


def test_robots_txt_cannot_redirect_to_a_private_address(inner):
    with serving({"/": page(), "/robots.txt": redirect(inner.url + "/rules")}) as outer:
        assert web_of(outer).fetch_page(outer.url).skip is None
