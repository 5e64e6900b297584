"""crawler.py's tests of order, manners and whole sites, with `crawlrank crawl` in its place."""

# ruff: noqa: F403, F405
import sys

import pytest

from tests.scripts import crawling
from tests.scripts.test_crawler_manners import *
from tests.scripts.test_crawler_order import *
from tests.scripts.test_crawler_sites import *


@pytest.fixture(autouse=True)
def the_package(monkeypatch):
    def program(folder, seeds, limit):
        for pattern in "crawl[-.]*", "keyvalue", "transition", "pr0":
            for earlier in folder.glob(pattern):
                earlier.unlink()
        return [sys.executable, "-m", "crawlrank", "crawl", seeds, limit, ".", "--pages-only"]

    monkeypatch.setattr(crawling, "program", program)
    monkeypatch.setenv("PYTHONPATH", str(crawling.CRAWLER.parent))


def test_early_hints_are_passed_over(tmp_path):
    site = {"/": page("a", "b"), "/a": hinted, "/b": page("/")}
    assert crawl(tmp_path, site).links == ["/ /a", "/ /b", "/a /b", "/b /"]


def test_timeout_bounds_trickled_headers(tmp_path):
    site = {"/": page("slow"), "/slow": trickle(HEAD, b"X-Slow: " + b"x" * 9999)}
    assert "skipped 1: no reply: timed out" in crawl(tmp_path, site, "--timeout", 1).stderr


def test_a_slow_host_holds_up_no_other(tmp_path):
    slow = {f"{OTHER}/{n}": page() for n in range(12)}
    fast = {f"/{n}": page() for n in range(300)}
    site = slow | fast | {"/": page(*slow, *fast)}
    site[f"{OTHER}/robots.txt"] = robots("User-agent: *\nCrawl-delay: 0.5")
    run = crawl(tmp_path, site, "--workers", 2, limit=999)
    assert run.pages == ["/", *slow, *fast]
    assert set(run.server.requested[-3:]) <= set(slow)  # a busy machine may swap two of them
