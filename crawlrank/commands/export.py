"""Write out a corpus's broken links, redirects or pages as CSV, or its ranks, links or index.

crawlrank export site.corpus broken -o broken.csv --fail-if-any
crawlrank export site.corpus links --csv -o edges.csv
crawlrank export site.corpus ranks --db sqlite:///ranks.db
"""

import argparse
import sys
from collections.abc import Generator
from contextlib import closing

from crawlrank.commands import destination
from crawlrank.engines.interface import add_spark_option, open_engine
from crawlrank.errors import Failure, Usage
from crawlrank.files import locations
lazy from crawlrank.corpus.coverage import coverage_lines, unchecked_total
lazy from crawlrank.corpus.layout import UNKNOWN
lazy from crawlrank.corpus.reading import Corpus
lazy from crawlrank.export import lines
lazy from crawlrank.export.sheets import SHEETS, csv_of
lazy from crawlrank.files import storage

PROBLEMS = {"broken": "broken links", "redirects": "redirects"}
REPORTS = [*PROBLEMS, "pages"]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", metavar="CORPUS", help="a folder made by `crawlrank build`")
    parser.add_argument(
        "what",
        choices=[*REPORTS, "ranks", "links", "index"],
        help="the first three are CSV; the others are lines of URL SCORE, of SOURCE TARGET, "
        "and of TERM<tab>URL URL ...",
    )
    parser.add_argument("--csv", action="store_true", help="ranks or links as CSV, for Gephi")
    parser.add_argument(
        "--fail-if-any", action="store_true", help="exit 1 if broken or redirects has a row"
    )
    destination.add_options(parser)
    add_spark_option(parser)


def run(args: argparse.Namespace) -> None:
    is_csv = args.csv or args.what in REPORTS
    if args.db is not None and args.what != "ranks":
        raise Usage(f"--db takes ranks only; export the {args.what} with -o FILE")
    if args.csv and args.what == "index":
        raise Usage("the index has no CSV form; leave out --csv")
    if args.fail_if_any and args.what not in PROBLEMS:
        raise Usage("--fail-if-any is for broken and redirects; leave it out")
    if is_csv and args.spark:
        raise Usage("CSV is written on this machine; leave out --spark")

    corpus = Corpus(args.corpus)
    storage.refuse_overwriting(args.output, [args.corpus])
    text = as_csv(args, corpus) if is_csv else as_lines(args, corpus)
    with destination.open_destination(args) as out, closing(text):
        out.fill(text, lines.rows(corpus), len(corpus))
    if args.what in REPORTS:
        sum_up(args, corpus)


def as_csv(args: argparse.Namespace, corpus: Corpus) -> Generator[bytes]:
    yield from csv_of(SHEETS[args.what], corpus)


def as_lines(args: argparse.Namespace, corpus: Corpus) -> Generator[bytes]:
    job = {"ranks": lines.ranks, "links": lines.links, "index": lines.index}[args.what]
    # Spark's executors can reach the corpus and a URI, but not this machine's temporary folder.
    shared = args.output if args.output and locations.is_uri(args.output) else args.corpus
    with open_engine(args.spark) as engine:
        yield from lines.export(job, engine, corpus, shared if args.spark else None)


def sum_up(args: argparse.Namespace, corpus: Corpus) -> None:
    """Say what the report can't show, since an empty one would otherwise mean that all is well."""
    manifest = corpus.manifest
    lines = coverage_lines(manifest)
    if args.what == "pages" and manifest.version > 1 and (corpus.depths == UNKNOWN).any():
        lines.append("Depth is empty for pages whose source names no seed.")
    sys.stderr.writelines(f"{line}\n" for line in lines)
    if args.what in PROBLEMS:
        count = getattr(manifest, args.what)[-1]
        summary = f"{PROBLEMS[args.what]}: {count:,}"
        if manifest.unchecked is not None:
            summary += f"; unchecked links: {unchecked_total(manifest):,}"
        if count and args.fail_if_any:
            raise Failure(summary)
        print(summary.capitalize(), file=sys.stderr)
