"""crawler.py beside its peers: `python -m tests.benchmarks.crawl [peers|latency|growth]...`"""

import contextlib
import os
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from tests.benchmarks.harness import ROOT, SCRATCH, cost, print_table, race

WORK = SCRATCH / "crawl"
PEERS = Path(__file__).with_name("peers")
# bs4 imports lxml and html5lib if it finds them, so we run as installed: on the three packages.
PLAIN_PYTHON = os.environ.get("CRAWLRANK_PLAIN_PYTHON", sys.executable)
MANUALS = {
    "PostgreSQL manual": "postgresql-doc-15/html",
    "Python manual": "python3.11-doc/html",
    "OpenJDK API": "openjdk-17-jre-headless/api",
}
UNTUNED = {"Debian handbook (not tuned on)": "debian-handbook/html/ja-JP"}


@contextlib.contextmanager
def serving(site, latency=0):
    """The seed URL of a manual, or of a sample site of this size."""
    is_manual = isinstance(site, str)
    served = Path(os.environ["CRAWLRANK_TEST_MANUALS"], site) if is_manual else site
    command = [sys.executable, "-m", "tests.benchmarks.server", str(served), str(latency)]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as server:
        try:
            seed = f"http://127.0.0.1:{int(server.stdout.readline())}/" + "index.html" * is_manual
            (WORK / "seeds.txt").write_text(seed)
            yield seed
        finally:
            server.terminate()


def ours(limit):
    return [PLAIN_PYTHON, ROOT / "crawler.py", "seeds.txt", limit, "--output-dir", "ours"]


def listed(folder="ours"):
    return len((WORK / folder / "crawler.output").read_text().splitlines())


def wget2(seed, site):
    """wget2 can't stop at a page count, so it gets the bytes of our pages as its quota."""
    root = Path(os.environ["CRAWLRANK_TEST_MANUALS"], site)
    urls = (WORK / "ours/crawler.output").read_text().split()
    quota = sum((root / url.split("/", 3)[3].partition("?")[0]).stat().st_size for url in urls)
    options = f"-q -r -l 0 --spider --max-threads 8 --accept '*.html' --quota {quota}"
    return ["sh", "-c", f"wget2 {options} {seed}; true"]  # a broken link is an error to it


def peers():
    rows, ratios = [], []
    for name, site in (MANUALS | UNTUNED).items():
        with serving(site) as seed:
            textbook = cost([sys.executable, PEERS / "crawl_textbook.py", seed, 2000], cwd=WORK)
            cost(ours(2000), cwd=WORK)
            scrapy = [sys.executable, PEERS / "crawl_scrapy.py", seed, 2000]
            commands = {"ours": ours(2000), "Scrapy": scrapy}
            if shutil.which("wget2"):
                commands["wget2"] = wget2(seed, site)
            costs = race(commands, cwd=WORK) | {"textbook": textbook}
        assert listed(".") >= 0.99 * listed(), "Scrapy did less work"
        we = costs.pop("ours")
        ratio = {peer: theirs.seconds / we.seconds for peer, theirs in costs.items()}
        ratios.append(ratio["Scrapy"])
        cells = [f"{ratio[p]:.2f}x" if p in ratio else "-" for p in ("Scrapy", "wget2", "textbook")]
        rows.append([name, listed(), f"{we.seconds:.2f} s", f"{we.megabytes:.0f} MB", *cells])
    print_table(["Site", "Pages", "Time", "Memory", "Scrapy", "wget2", "requests + bs4"], rows)
    print(f"Against Scrapy, geometric mean: {statistics.geometric_mean(ratios[:3]):.1f}x\n")


def latency():
    rows = []
    for name, site in [("PostgreSQL manual", MANUALS["PostgreSQL manual"]), ("Sample site", 2400)]:
        with serving(site, 0.1):
            seconds = cost(ours(2000), cwd=WORK).seconds
        limit = listed() * 0.1 / 8
        rows.append(
            [name, listed(), f"{seconds:.1f} s", f"{limit:.1f} s", f"{limit / seconds:.0%}"]
        )
    print_table(["Site", "Pages", "Time", "Limit", "Reached"], rows)


def growth():
    rows = []
    sites = [("Sample site", 24_000, [2000, 20_000])]
    for name, site, limits in [*sites, ("OpenJDK API", MANUALS["OpenJDK API"], [2000, 10_000])]:
        with serving(site):
            for limit in limits:
                used = cost(ours(limit), cwd=WORK)
                rows.append([name, listed(), f"{used.seconds:.1f} s", f"{used.megabytes:.0f} MB"])
    print_table(["Site", "Pages", "Time", "Memory"], rows)


if __name__ == "__main__":
    WORK.mkdir(parents=True, exist_ok=True)
    for part in sys.argv[1:] or ["peers", "latency", "growth"]:
        {"peers": peers, "latency": latency, "growth": growth}[part]()
