"""The guard of --any-domain. Names and addresses here are only judged, never contacted."""

import argparse
import socket

import pytest

import crawler
from crawlrank.commands.crawl import configure
from crawlrank.crawl import addresses
from crawlrank.crawl.addresses import Guard
from crawlrank.crawl.store import Store
from crawlrank.crawl.web import ArchivingWeb
from tests.web import page, redirect, serving

PRIVATE = """
    127.0.0.1 127.1 0x7f000001 2130706433 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254
    100.64.0.1 224.0.0.1 255.255.255.255 [::1] [::] [fe80::1] [fd00::1] [fec0::1] [ff02::1]
    [::ffff:10.0.0.1] [::10.0.0.1] [64:ff9b::10.0.0.1] [64:ff9b:1::1] [2002:a00:1::]
    localhost localhost. a.localhost
"""


def test_private_literals_are_refused_and_public_ones_allowed():
    guard = Guard(["http://h.test"])
    public = ["8.8.8.8", "[2001:4860::1]", "[::ffff:8.8.8.8]", "[64:ff9b::8.8.8.8]", "a.test"]
    hosts = PRIVATE.split() + public
    assert [h for h in hosts if guard.allows_url(crawler.resolve(f"http://{h}/"))] == public


def test_a_seeds_own_address_is_allowed_on_the_port_it_names():
    guard = Guard(["http://10.0.0.1", "http://127.0.0.1:8000"])
    urls = ["https://10.0.0.1", "http://127.0.0.1:8000/a", "http://127.0.0.1", "http://10.0.0.2"]
    assert list(map(guard.allows_url, urls)) == [True, True, False, False]


def test_names_are_judged_by_what_they_resolve_to(monkeypatch):
    dns = {"seed": ["10.0.0.1"], "twin": ["10.0.0.1"], "inner": ["10.0.0.2"]}
    dns["mixed"] = ["169.254.0.1", "8.8.8.8"]
    monkeypatch.setattr(addresses, "addresses_of", dns.get)
    guard = Guard(["http://seed"])
    assert guard.allowed_addresses("seed", 80) == guard.allowed_addresses("twin", 80) == dns["seed"]
    assert guard.allowed_addresses("mixed", 80) == ["8.8.8.8"]
    with pytest.raises(crawler.Skip):
        guard.allowed_addresses("inner", 80)


def test_a_name_that_leads_to_loopback_is_never_connected_to(tmp_path, monkeypatch):
    look_up = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *a, **k: look_up("127.0.0.1", *a, **k))
    monkeypatch.setenv("no_proxy", "*")
    parser = argparse.ArgumentParser()
    configure(parser)
    with serving({"/": page()}) as inner:
        target = f"http://inner.test:{inner.server_port}/"
        with serving({"/": page(), "/go": redirect(target)}) as outer:
            seed = f"http://seed.test:{outer.server_port}/"
            options = parser.parse_args(["seeds", "9", "dir", "--any-domain"])
            web = ArchivingWeb([seed], options, Store(tmp_path))
            assert web.visit(seed).skip is None
            assert "private address" in web.visit(seed + "go").skip.reason
            options.ignore_robots = True
            assert web.visit(target).skip.reason == "private address"
    assert inner.log == []
