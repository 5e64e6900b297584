"""WARC files to benchmark on: Debian's manuals, and made-up sites of small pages."""

import os
import string
from functools import cache, partial
from multiprocessing import Pool
from pathlib import Path

import numpy as np

from tests import warcs
from tests.benchmarks.harness import SCRATCH

VOCABULARY = 300_000
PAGES_PER_SITE = 200
WORDS, LINKS = 150, 10  # on a small page


def cached(name, fill):
    """A folder of WARC files, made by `fill(folder)` the first time."""
    folder = SCRATCH / "archives" / name
    if not folder.exists():
        draft = folder.with_suffix(".draft")
        draft.mkdir(parents=True, exist_ok=True)
        fill(draft)
        draft.rename(folder)
    return folder


def real(name, *manuals, every=1, files=8):
    """Every so many pages of some of Debian's manuals, dealt out evenly to the files."""

    def fill(draft):
        root = Path(os.environ["CRAWLRANK_TEST_MANUALS"])
        paths = [path for manual in manuals for path in sorted((root / manual).rglob("*.html"))]
        for number in range(files):
            records = (
                warcs.response(f"http://docs.test/{path.relative_to(root)}", path.read_bytes())
                for path in paths[::every][number::files]
            )
            warcs.write_warc(draft / f"{number}.warc.gz", records)

    return cached(name, fill)


def manuals():
    return real("manuals", "postgresql-doc-15", "python3.11", "openjdk-17-jre-headless")


def two_manuals():
    return real("two-manuals", "postgresql-doc-15", "python3.11")


def handbook():
    return real("handbook", "debian-handbook")


@cache
def vocabulary():
    """Made-up words, the commonest first. Word n is used in proportion to 1 / n."""
    random = np.random.default_rng(1)
    letters = "".join(random.choice(list(string.ascii_lowercase), 12 * 2 * VOCABULARY))
    lengths = random.integers(5, 12, 2 * VOCABULARY)
    words = dict.fromkeys(letters[12 * n : 12 * n + length] for n, length in enumerate(lengths))
    return np.array(list(words)[:VOCABULARY], object)


def small_pages(count, files=8):
    def fill(draft):
        with Pool() as pool:
            pool.map(partial(write_small_pages, draft, count, files), range(files))

    return cached(f"small-{count}", fill)


def write_small_pages(folder, count, files, number):
    pages = np.array_split(np.arange(count), files)[number]
    random = np.random.default_rng([count, number])
    records = (small_page(page, count, random) for page in pages.tolist())
    warcs.write_warc(folder / f"{number}.warc.gz", records)


def small_page(number, count, random):
    """Most links stay on the site. Early pages are favoured, and one page in 100 isn't there."""
    if number % 200 == 77:
        return warcs.response(url(number), status=404)
    if number % 200 == 177:
        return warcs.redirect(url(number), url(number - 1))
    words = vocabulary()[(VOCABULARY ** random.random(WORDS)).astype(int) - 1].tolist()
    site, draws = number - number % PAGES_PER_SITE, (random.random(LINKS) ** 2).tolist()
    hrefs = [path(site + int(draw * PAGES_PER_SITE)) for draw in draws[3:]]
    hrefs += [url(int(draw**2 * count)) for draw in draws[:3]]
    hrefs = hrefs if number % 50 != 49 else []  # a dead end
    items = "".join(
        f'<li><a href="{h}">{word}</a></li>' for h, word in zip(hrefs, words, strict=False)
    )
    text = "".join(f"<p>{' '.join(words[at : at + 35])}.</p>\n" for at in range(LINKS, WORDS, 35))
    head = f'<!doctype html><html lang="en"><title>{" ".join(words[-4:]).title()}</title>'
    html = f"{head}<nav><ul>{items}</ul></nav>\n<main>{text}</main></html>"
    return warcs.response(url(number), html, ip=f"192.0.2.{site % 251}")


def path(number):
    return f"/articles/{number % 7}/page-{number}.html"


def url(number):
    return f"https://www.site{number // PAGES_PER_SITE}.test{path(number)}"
