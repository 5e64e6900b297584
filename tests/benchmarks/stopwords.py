"""The share of an exported index that stop words would take, for docs/mapreduce.md.

python -m tests.benchmarks.stopwords
"""

import os
import tempfile
from pathlib import Path

from tests.benchmarks import archives
from tests.benchmarks.harness import outside_data, print_table
from tests.running import output_of


def index_size(source, *options):
    """The number of pages, of terms and of postings."""
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, "corpus")
        output_of("build", source, "-o", corpus, *options)
        pages = output_of("export", corpus, "ranks").count("\n")
        index = output_of("export", corpus, "index")
    return pages, index.count("\n"), index.count("\n") + index.count(" ")


def saving(name, source):
    pages, terms, postings = index_size(source, "--stopwords", os.devnull)
    _, fewer_terms, fewer = index_size(source)
    counts = (f"{count:,}" for count in (pages, postings, terms - fewer_terms))
    return name, *counts, f"{1 - fewer / postings:.1%}"


def main():
    sources = {
        "The PostgreSQL and Python manuals": archives.two_manuals(),
        "Common Crawl, many languages": outside_data() / "warc/common-crawl-sample.warc.gz",
    }
    rows = [saving(*source) for source in sources.items()]
    print_table(["Corpus", "Pages", "Postings", "Stop words", "Their share of postings"], rows)


if __name__ == "__main__":
    main()
