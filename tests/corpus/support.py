"""Running the commands, and an oracle that shares no code with the index."""

import csv
import io
import sys
import unicodedata
from itertools import groupby
from pathlib import Path

from crawlrank import Corpus
from crawlrank.build.job import build
from crawlrank.build.sources import sources_of
from crawlrank.engines.interface import CAPACITY
from crawlrank.engines.pool import Pool
from crawlrank.export.sheets import SHEETS, csv_of
from crawlrank.text.stopwords import ENGLISH
from tests import warm
from tests.warcs import write_warc

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "crawlrank"]
TINY = 400  # a capacity at which a few dozen pages cross every border that a million would


def crawlrank(*arguments, **options):
    return warm.run([*COMMAND, *arguments], **{"cwd": ROOT, **options})


def assert_refused(done, status, *phrases):
    assert done.returncode == status, done.stderr
    assert done.stderr.count("\n") == 1, done.stderr
    for phrase in phrases:
        assert phrase in done.stderr


def build_from(
    sources, output, engine=None, stopwords=None, capacity=CAPACITY, base_url=None, **options
):
    """The corpus and the build's notices. One slot keeps every task in this process."""
    files = sources_of([str(source) for source in sources], base_url, None)
    stopwords = ENGLISH.split() if stopwords is None else stopwords
    engine = engine or Pool(1)
    _, notices = build(engine, files, str(output), 30, stopwords, capacity, **options)
    return Corpus(output), notices


def corpus_of(folder, records, **options):
    return build_from([write_warc(folder / "a.warc.gz", records)], folder / "corpus", **options)[0]


def pages(corpus):
    return [corpus.page(number) for number in range(len(corpus))]


def urls(hits):
    return [hit.url for hit in hits]


def edges(corpus):
    return {(hit.url, corpus.page(n).url) for hit in pages(corpus) for n in hit.links_out}


def problems(corpus, kind):
    return [
        (found.url, found.status, found.detail, [corpus.page(n).url for n in found.holders])
        for found in corpus.problems(kind, top=10**6)
    ]


def everything(corpus):
    """All that a reader can see of a corpus, but for its index."""
    rows = [
        (hit.url, hit.rank, hit.title, hit.text, list(hit.links_in), list(hit.links_out))
        for hit in pages(corpus)
    ]
    lists = problems(corpus, "broken"), problems(corpus, "redirects"), list(corpus.dead_ends)
    sheets = [b"".join(csv_of(SHEETS[name], corpus)) for name in ("broken", "redirects")]
    return rows, corpus.manifest.changes, lists, sheets


def sheet(corpus, name):
    """The rows of a CSV export, below its header."""
    content = b"".join(csv_of(SHEETS[name], corpus)).decode("utf-8-sig")
    return [tuple(row) for row in csv.reader(io.StringIO(content, newline=""))][1:]


def plain_words(text):
    """Runs of letters, marks and digits, without case. Good for scripts that use spaces."""

    def is_in_word(character):
        category = unicodedata.category(character)
        return category[0] in "LM" or category in ("Nd", "Nl")

    visible = (c for c in text if unicodedata.category(c) != "Cf" or c == "\u200b")
    runs = ("".join(run) for is_word, run in groupby(visible, is_in_word) if is_word)
    return {unicodedata.normalize("NFKC", run).casefold() for run in runs}
