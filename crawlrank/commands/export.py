"""Write out a corpus's ranks, links or inverted index as lines of text.

crawlrank export site.corpus links -o links.txt
crawlrank export site.corpus ranks --db sqlite:///ranks.db
"""

import argparse
from typing import BinaryIO

from crawlrank import layout
from crawlrank.commands import destination
from crawlrank.engine import add_spark_option, open_engine
from crawlrank.errors import Usage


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

    from crawlrank import export, storage
    from crawlrank.corpus import Corpus

    corpus = Corpus(args.corpus)
    storage.refuse_overwriting(args.output, [args.corpus])
    job = {"ranks": export.ranks, "links": export.links, "index": export.index}[args.what]
    # Spark's executors can reach the corpus and a URI, but not this machine's temporary folder.
    shared = args.output if args.output and layout.is_uri(args.output) else args.corpus

    def write(file: BinaryIO) -> None:
        with open_engine(args.spark) as engine:
            export.export(job, engine, corpus, shared if args.spark else None, file)

    with destination.open_destination(args) as out:
        out.fill(write, export.rows(corpus))
