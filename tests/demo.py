"""Crawl, rank and search the sample site, with no internet: `python -m tests.demo FOLDER`."""

import subprocess
import sys
from pathlib import Path

from tests.sample_site import sample_site
from tests.web import serving

ROOT = Path(__file__).parents[1]
SEED = "http://sample.test"
COMMANDS = [
    "python crawler.py myseedURLs.txt 2000",
    "python pagerank.py crawler.output links.output 0.001",
    "crawlrank crawl myseedURLs.txt 2000 site",
    "crawlrank build site -o site.corpus",
    "crawlrank search site.corpus quantum lasers --top 5",
]


def main(folder):
    folder.mkdir(exist_ok=True)
    (folder / "myseedURLs.txt").write_text(SEED + "\n")
    site = sample_site()
    # The site is played by a proxy on loopback, so that its URLs are the same in every run.
    with serving(lambda url: site(url.removeprefix(SEED))) as server:
        for command in COMMANDS:
            print(f"\n$ {command}", flush=True)
            module, *arguments = command.removeprefix("python ").split()
            run = [sys.executable, "-m", module.removesuffix(".py"), *arguments]
            subprocess.run(run, cwd=folder, env=server.as_proxy(PYTHONPATH=str(ROOT)), check=True)
    program = Path(sys.executable).with_name("crawlrank")
    print(f"\nThe files are in {folder}/. To browse: {program} serve {folder}/site.corpus")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
