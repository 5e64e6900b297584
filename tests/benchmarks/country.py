"""Training on 100,000 pages, against TF-IDF + LinearSVC: python -m tests.benchmarks.country [PAGES]

The pages are drawn from the paragraphs of Debian's handbook, so their accuracy tells only that both
contestants did the same job. No paragraph, in any language, is on both sides of the split.
"""

import os
import random
import re
import string
import subprocess
import sys
from collections import defaultdict
from itertools import count, islice
from pathlib import Path

from crawlrank.country.hosts import Part, part_of
from tests import warcs
from tests.benchmarks.harness import ROOT, SCRATCH, outside_data, print_table, race
from tests.country import handbook
from tests.country.hosting import ADDRESSES

HOSTED_ABROAD = 0.15  # the share of sites that are in the US, whatever their language
FEWEST_PARAGRAPHS = 300  # of a country
MADE_UP_WORDS = 30  # a page


def paragraph_pools(manuals):
    """{country: {part: paragraphs}}. Those that recur on two sides of the split are left out."""
    sides, by_country = defaultdict(set), defaultdict(list)
    for country, section, _, own in handbook.sections(manuals):
        by_country[country] += own
        for text in own:
            sides[text].add(handbook.part_of_section(section))
    pools = {
        country: {part: [text for text in texts if sides[text] == {part}] for part in Part}
        for country, texts in by_country.items()
        if len(texts) >= FEWEST_PARAGRAPHS
    }
    return {country: pool for country, pool in pools.items() if all(pool.values())}


def made_up_word(rng):
    """One of a million names, some far commoner than others: the web's long tail of words."""
    number = int(1e6 ** rng.random()) * 2_654_435_761
    return "".join(string.ascii_lowercase[number // 26**place % 26] for place in range(7))


def pages(pools):
    """WARC records without end, on sites of 1 to 2,000 pages with neutral URLs."""
    rng = random.Random(1)
    sizes = [len(pool[Part.TRAINING]) for pool in pools.values()]
    for number in count():
        site, (country,) = f"site{number}.com", rng.choices(list(pools), sizes)
        pool = pools[country][part_of(site)]
        address = ADDRESSES["US" if rng.random() < HOSTED_ABROAD else country]
        footer = [made_up_word(rng) for _ in range(MADE_UP_WORDS // 2)]
        for page in range(min(int(rng.paretovariate(1.0)), 2000)):
            names = [made_up_word(rng) for _ in range(MADE_UP_WORDS // 2)]
            text = " ".join([*rng.choices(pool, k=rng.randint(1, 14)), *names, *footer])
            yield warcs.page(f"https://{site}/{page}", text, ip=address)


def corpus_of(size):
    corpus = SCRATCH / "country" / f"corpus-{size}"
    if not corpus.exists():
        corpus.parent.mkdir(parents=True, exist_ok=True)
        pools = paragraph_pools(Path(os.environ["CRAWLRANK_TEST_MANUALS"]))
        warc = warcs.write_warc(corpus.with_suffix(".warc"), islice(pages(pools), size))
        subprocess.run([sys.executable, "-m", "crawlrank", "build", warc, "-o", corpus], check=True)
        warc.unlink()
    return corpus


def main(size=100_000):
    geoip, corpus = outside_data() / "geoip/dbip-country.mmdb", corpus_of(int(size))
    train = ["-m", "crawlrank", "country", "train", corpus, "--geoip", geoip]
    commands = {
        "crawlrank": [sys.executable, *train, "-o", corpus.with_suffix(".model")],
        "TF-IDF + LinearSVC": [
            sys.executable,
            "-m",
            "tests.benchmarks.peers.tfidf_svc",
            corpus,
            geoip,
        ],
    }
    # race() keeps no output, so a shell puts each contestant's accuracy in a file.
    printed = {name: corpus.with_suffix(f".{n}.txt") for n, name in enumerate(commands)}
    saving = {
        name: ["sh", "-c", 'exec "$@" > "$0"', printed[name], *commands[name]] for name in commands
    }
    costs = race(saving, rounds=1, cwd=ROOT)
    print_table(
        ["Trainer", "Seconds", "Times as long", "Largest process, MB", "Accuracy"],
        [
            [
                name,
                f"{cost.seconds:.1f}",
                f"{cost.seconds / costs['crawlrank'].seconds:.1f}",
                f"{cost.megabytes:,.0f}",
                re.search(r"^Model +(\S+%)", printed[name].read_text(), re.MULTILINE)[1],
            ]
            for name, cost in costs.items()
        ],
    )
    print(printed["crawlrank"].read_text())


if __name__ == "__main__":
    main(*sys.argv[1:])
