"""Write out a corpus's ranks, links or inverted index as lines of text.

crawlrank export site.corpus links -o links.txt
crawlrank export site.corpus ranks --db sqlite:///ranks.db
"""

import argparse
from typing import BinaryIO

from crawlrank.commands import destination
from crawlrank.engines.interface import add_spark_option, open_engine
from crawlrank.errors import Usage
from crawlrank.files import locations


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", metavar="CORPUS", help="a folder made by `crawlrank build`")
    parser.add_argument(
        "what",
        choices=["ranks", "links", "index"],
        help="lines of URL SCORE, of SOURCE TARGET, or of TERM<tab>URL URL ...",
    )
    destination.add_options(parser)
    add_spark_option(parser)


def run(args: argparse.Namespace) -> None:
    if args.db is not None and args.what != "ranks":
        raise Usage(f"--db takes ranks only; export the {args.what} with -o FILE")

    from crawlrank.corpus.reading import Corpus
    from crawlrank.export import lines
    from crawlrank.files import storage

    corpus = Corpus(args.corpus)
    storage.refuse_overwriting(args.output, [args.corpus])
    job = {"ranks": lines.ranks, "links": lines.links, "index": lines.index}[args.what]
    # Spark's executors can reach the corpus and a URI, but not this machine's temporary folder.
    shared = args.output if args.output and locations.is_uri(args.output) else args.corpus

    def write(file: BinaryIO) -> None:
        with open_engine(args.spark) as engine:
            lines.export(job, engine, corpus, shared if args.spark else None, file)

    with destination.open_destination(args) as out:
        out.fill(write, lines.rows(corpus))
