"""Run crawler.py as its users do, and walk a site independently of it."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import unquote
from urllib.request import ProxyHandler, build_opener

import ada_url
from selectolax.lexbor import LexborHTMLParser
from urllib3 import HTTPHeaderDict

import crawler
from tests import warm
from tests.web import Server, serving

CRAWLER = Path(__file__).parents[2] / "crawler.py"
PYTHON = os.environ.get("CRAWLRANK_SCRIPTS_PYTHON", sys.executable)
HOST = "http://h.test"


@dataclass
class Run:
    status: int
    stderr: str
    pages: list[str]
    links: list[str]
    server: Server


def command(folder, seeds, limit, *options):
    (folder / "seeds.txt").write_text(seeds + "\n", encoding="utf-8")
    return [*program(folder, "seeds.txt", str(limit)), *map(str, options)]


def program(folder, seeds, limit):
    """tests/crawl puts `crawlrank crawl` in this place, and runs the same tests."""
    return [PYTHON, CRAWLER, seeds, limit]


def lines(path):
    """A file's lines, with the test host left off for brevity."""
    return path.read_text().replace(HOST, "").splitlines() if path.exists() else []


def on_host(site):
    """A site of paths, as the proxy is asked for it."""
    find = site if callable(site) else site.get
    return lambda url: find(url.removeprefix(HOST))


def crawl(folder, site, *options, seeds=HOST + "/", limit=100, env=None, **serve):
    """Crawl a site that a loopback proxy plays, so that no name is ever looked up."""
    with serving(on_host(site), **serve) as server:
        arguments = command(folder, seeds, limit, *options)
        done = warm.run(arguments, cwd=folder, env=server.as_proxy(**env or {}))
    assert "Traceback" not in done.stderr
    assert done.stdout == ""
    pages, links = lines(folder / "crawler.output"), lines(folder / "links.output")
    return Run(done.returncode, done.stderr, pages, links, server)


def reply_with(body, content_type="text/html"):
    body = body.encode() if isinstance(body, str) else body
    return crawler.Reply("", 200, HTTPHeaderDict({"Content-Type": content_type}), body)


def script_links(body, url, content_type="text/html"):
    return crawler.find_links(url, "", *crawler.read_tags(reply_with(body, content_type)))


def browser_hrefs(html):
    """A page's first <base href>, and its link targets as written, by an HTML5 parser."""
    tree, hrefs = LexborHTMLParser(html), []
    for node in tree.css("a[href], area[href], frame[src], meta[http-equiv][content]"):
        attributes = {name: value or "" for name, value in node.attributes.items()}
        if node.tag != "meta":
            hrefs.append(attributes.get("src" if node.tag == "frame" else "href"))
        elif attributes["http-equiv"].lower() == "refresh":
            hrefs += re.findall(r"(?i)^\s*\d+\s*;\s*url=(.+)", attributes["content"])
    base = tree.css_first("base[href]")
    return base and (base.attributes["href"] or ""), [href for href in hrefs if href is not None]


def key(url):
    return unquote(url).rstrip("/")


def walk(root, limit, proxy):
    """The lines of both files by a plain walk with lexbor and Ada, for a site without redirects."""
    opener = build_opener(ProxyHandler({"http": proxy}))
    queue, spelling, pages, dead = [root], {key(root): root}, {}, set()
    for url in queue:
        if len(pages) == limit:
            break
        try:
            with opener.open(url) as reply:
                html = reply.read() if reply.headers.get_content_type() == "text/html" else None
        except HTTPError:
            html = None
        if html is None:
            dead.add(url)
            continue
        pages[url] = []
        for href in browser_hrefs(html.decode(errors="replace"))[1]:
            target = ada_url.join_url(url, href).partition("#")[0]
            if target.startswith(HOST + "/") and not re.search(r"\.(svg|png|pdf|txt|zip)$", target):
                if key(target) not in spelling:
                    queue.append(target)
                pages[url].append(spelling.setdefault(key(target), target))
    links = [
        f"{source} {target}".replace(HOST, "")
        for source, targets in pages.items()
        for target in dict.fromkeys(targets)
        if target != source and target not in dead
    ]
    return [url.replace(HOST, "") for url in pages], links
