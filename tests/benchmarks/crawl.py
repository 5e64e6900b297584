"""Both crawlers beside their peers: `python -m tests.benchmarks.crawl [PART]...`"""

import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.harness import ROOT, SCRATCH, cost, print_table, race
from tests.benchmarks.server import HOSTS

WORK = SCRATCH / "crawl"
PEERS = Path(__file__).with_name("peers")
# bs4 imports lxml and html5lib if it finds them, so each crawler runs as it is installed.
PLAIN_PYTHON = os.environ.get("CRAWLRANK_PLAIN_PYTHON", sys.executable)
SEARCH_PYTHON = os.environ.get("CRAWLRANK_SEARCH_PYTHON", sys.executable)
MANUALS = {
    "PostgreSQL manual": "postgresql-doc-15/html",
    "Python manual": "python3.11-doc/html",
    "OpenJDK API": "openjdk-17-jre-headless/api",
}
MORE_MANUALS = {"Linux manual": "linux-doc-6.1/html", "Git manual": "git-doc"}
UNTUNED = {
    "SQLite site (not tuned on)": "sqlite3",
    "Django manual (not tuned on)": "python-django-doc/html",
}
CONNECTIONS = 8


class Request(NamedTuple):
    time: float
    latency: float
    size: int
    is_to_slow_host: bool


@contextlib.contextmanager
def serving(site, latency=0):
    """The seed URL of a manual, of `hosts`, or of a sample site of this size."""
    is_manual = isinstance(site, str) and site != "hosts"
    served = Path(os.environ["CRAWLRANK_TEST_MANUALS"], site) if is_manual else site
    command = [sys.executable, "-m", "tests.benchmarks.server", str(served), str(latency)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=ROOT, **pipes) as server:
        port = int(server.stdout.readline())
        hosts = HOSTS if site == "hosts" else ["127.0.0.1"]
        seeds = [f"http://{host}:{port}/" + "index.html" * is_manual for host in hosts]
        (WORK / "seeds.txt").write_text("\n".join(seeds))

        def requests():
            server.stdin.write(b"\n")
            server.stdin.flush()
            return [Request(*row) for row in json.loads(server.stdout.readline())]

        yield seeds[0], requests


def package(limit, *options):
    return [SEARCH_PYTHON, "-m", "crawlrank", "crawl", "seeds.txt", limit, "package", *options]


def afresh():
    shutil.rmtree(WORK / "package", ignore_errors=True)


def script(limit):
    return [PLAIN_PYTHON, ROOT / "crawler.py", "seeds.txt", limit, "--output-dir", "script"]


def listed(folder="script"):
    return len((WORK / folder / "crawler.output").read_text().splitlines())


def wget2(seed, site):
    """wget2 can't stop at a page count, so it gets the bytes of our pages as its quota."""
    root = Path(os.environ["CRAWLRANK_TEST_MANUALS"], site)
    urls = (WORK / "script/crawler.output").read_text().split()
    quota = sum((root / url.split("/", 3)[3].partition("?")[0]).stat().st_size for url in urls)
    options = f"-q -r -l 0 --spider --max-threads 8 --accept '*.html' --quota {quota}"
    return ["sh", "-c", f"wget2 {options} {seed}; true"]  # a broken link is an error to it


def two_files(folder):
    return [(WORK / folder / name).read_bytes() for name in ("crawler.output", "links.output")]


def peers():
    """Scrapy checks no links, so nor does `crawlrank crawl` here."""
    rows, ratios = [], []
    for name, site in (MANUALS | MORE_MANUALS | UNTUNED).items():
        with serving(site) as (seed, _):
            commands = {"script": script(2000), "package": package(2000, "--pages-only")}
            costs = race(commands, before=afresh, cwd=WORK)
            costs["Scrapy"] = cost(
                [sys.executable, PEERS / "crawl_scrapy.py", seed, 2000], cwd=WORK
            )
            if shutil.which("wget2"):
                costs["wget2"] = cost(wget2(seed, site), cwd=WORK)
        assert listed(".") >= 0.99 * listed(), "Scrapy did less work"
        assert two_files("script") == two_files("package")
        ours = costs["script"], costs["package"]
        ratios.append([costs["Scrapy"].seconds / we.seconds for we in ours])
        rows.append([name, listed()])
        for we, ratio in zip(ours, ratios[-1], strict=True):
            rows[-1] += [f"{we.seconds:.2f} s, {we.megabytes:.0f} MB", f"{ratio:.1f}x"]
        rows[-1].append(
            f"{costs['wget2'].seconds / ours[1].seconds:.2f}x" if "wget2" in costs else "-"
        )
    print_table(
        ["Site", "Pages", "crawler.py", "Scrapy", "crawlrank crawl", "Scrapy", "wget2"], rows
    )
    for which, some in ("first three", ratios[:3]), ("last two", ratios[-2:]), ("all", ratios):
        means = [f"{statistics.geometric_mean(column):.1f}x" for column in zip(*some, strict=True)]
        print(f"Against Scrapy, geometric mean of {which}: {' and '.join(means)}")
    print()


def latency():
    """The limit is the latency of all requests, shared among the connections."""
    rows = []
    for crawler, command, name, wait in [
        ("crawler.py", script(2000), "PostgreSQL manual", 0.1),
        ("crawler.py", script(2000), "Sample site", 0.1),
        ("crawlrank crawl", package(2000), "PostgreSQL manual", 0.05),
        ("crawlrank crawl", package(2000), "Python manual", 0.05),
    ]:
        afresh()
        with serving(MANUALS.get(name, 2400), wait) as (_, requests):
            seconds, made = cost(command, cwd=WORK).seconds, requests()
        limit = sum(request.latency for request in made) / CONNECTIONS
        times = f"{seconds:.1f} s", f"{limit:.1f} s", f"{limit / seconds:.0%}"
        rows.append([crawler, name, f"{1000 * wait:.0f} ms", len(made), *times])
    print_table(["Crawler", "Site", "Latency", "Requests", "Time", "Limit", "Reached"], rows)


def hosts():
    """From the first request until the hosts without a Crawl-delay have no URL left."""
    afresh()
    with serving("hosts", 0.05) as (_, requests):
        cost(package(9999), cwd=WORK)
        made = requests()
    end = max(request.time for request in made if not request.is_to_slow_host)
    busy = sum(min(request.latency, max(end - request.time, 0)) for request in made)
    share = busy / (end - made[0].time) / CONNECTIONS
    print(f"{len(HOSTS)} hosts, {listed('package')} pages: connections {share:.0%} busy\n")


def refresh():
    rows = []
    for name, site in MANUALS.items():
        afresh()
        with serving(site) as (_, requests):
            runs = [(cost(package(2000), cwd=WORK).seconds, requests()) for _ in range(2)]
        first, again = (sum(request.size for request in made) for _, made in runs)
        times = [f"{seconds:.1f} s" for seconds, _ in runs]
        rows.append([name, len(runs[0][1]), *times, f"{again / first:.1%}"])
    print_table(["Site", "Requests", "Crawl and checks", "Refresh", "Its bytes"], rows)


def growth():
    rows = []
    with serving(24_000):
        for limit in 2000, 20_000:
            afresh()
            commands = script(limit), package(limit, "--pages-only")
            costs = [cost(command, cwd=WORK) for command in commands]
            rows.append([limit, *(f"{c.seconds:.1f} s, {c.megabytes:.0f} MB" for c in costs)])
    print_table(["Pages of the sample site", "crawler.py", "crawlrank crawl"], rows)


PARTS = {part.__name__: part for part in (peers, latency, hosts, refresh, growth)}

if __name__ == "__main__":
    WORK.mkdir(parents=True, exist_ok=True)
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
