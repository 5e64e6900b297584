"""Our broken links beside LinkChecker's, on real sites with faults planted. Not in `make bench`.

    pip install linkchecker     # and the packages that real_sites.py names
    python -m tests.benchmarks.links [wordpress] [dokuwiki] [manual]

It exits 1 if we miss a link that LinkChecker reports, or report one that works.
"""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urljoin

import requests

from tests.benchmarks import real_sites
from tests.benchmarks.harness import cost, print_table

SITES = {name: getattr(real_sites, name) for name in ("wordpress", "dokuwiki", "manual")}
# Both leave out DokuWiki's views of a page, of which there is no end.
EXCLUDED = {"dokuwiki": r"[?&](do|rev|idx)="}
CRAWLRANK = [sys.executable, "-m", "crawlrank"]
# LinkChecker checks no other host unless told to. The last setting may be continued.
SETTINGS = "[checking]\nmaxrequestspersecond=10000\n[filtering]\ncheckextern=0\nignore=^mailto:\n"


def ours(seed, excluded, folder):
    exclude = ["--exclude", excluded] if excluded else []
    commands = [
        ["crawl", seed, 5000, folder / "crawl", *exclude],
        ["build", folder / "crawl", "-o", folder / "corpus"],
        ["export", folder / "corpus", "broken", "-o", folder / "ours.csv"],
    ]
    for command in commands:
        cost([*CRAWLRANK, *command])
    with (folder / "ours.csv").open(encoding="utf-8-sig") as file:
        return {row["target"] for row in csv.DictReader(file)}


def linkcheckers(seed, excluded, folder):
    (folder / "settings").write_text(SETTINGS + f" {excluded or ''}\n")
    command = ["linkchecker", "-f", folder / "settings", "--no-warnings", "-o", "csv", seed]
    lines = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    rows = csv.DictReader((line for line in lines if not line.startswith("#")), delimiter=";")
    return {
        urljoin(row["base"] or row["parentname"], row["urlname"]).partition("#")[0]
        for row in rows
        if row["valid"] == "False"
    }


def works(url):
    """As a third party finds. The sites redirect to no other host."""
    with requests.Session() as session:
        session.trust_env = False
        try:
            reply = session.get(url, timeout=60)
            if reply.status_code == 405:  # WordPress's address for pingbacks is for POST alone
                reply = session.post(url, timeout=60)
            return reply.ok
        except requests.exceptions.InvalidSchema:  # it led to mailto:
            return True
        except requests.TooManyRedirects:
            return False


def compare(name, seed):
    with tempfile.TemporaryDirectory() as folder:
        found = ours(seed, EXCLUDED.get(name), Path(folder))
        theirs = linkcheckers(seed, EXCLUDED.get(name), Path(folder))
    working = {url for url in found | theirs if url.startswith(seed) and works(url)}
    lists = {
        "missed": theirs - found - working,
        "ours, and works": found & working,
        "ours alone": found - theirs,
        "LinkChecker's, and works": theirs & working,
    }
    for label, urls in lists.items():
        sys.stderr.writelines(f"{name}, {label}: {url}\n" for url in sorted(urls))
    return [name, len(found), len(theirs), *map(len, lists.values())]


def main(names):
    rows = []
    for name in names:
        with SITES[name]() as seed:
            rows.append(compare(name, seed))
    header = ["Site", "Ours", "LinkChecker's", "We miss", "Ours that work"]
    print_table([*header, "Ours alone", "LinkChecker's that work"], rows)
    return any(row[3] or row[4] or not row[2] for row in rows)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or list(SITES)))
