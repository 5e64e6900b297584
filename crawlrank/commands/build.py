"""Rank and index the HTML pages of WARC files, as a corpus to search.

crawlrank build site -o site.corpus
crawlrank build warc.paths.gz --limit 10 -o sample.corpus
"""

import argparse
import sys
import time

from crawlrank.engines.interface import add_spark_option, open_engine
from crawlrank.errors import Usage

COMMON_CRAWL = "https://data.commoncrawl.org/"
MAX_NOTICES = 20


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="+",
        metavar="SOURCE",
        help="a WARC file (plain or gzip), a folder of them, or a warc.paths.gz; as a path or URL",
    )
    parser.add_argument(
        "-o", "--output", required=True, metavar="CORPUS", help="the folder to make or replace"
    )
    parser.add_argument("--iterations", type=int, default=30, metavar="N", help="default: 30")
    parser.add_argument(
        "--stopwords",
        metavar="FILE",
        help="words to leave out, by line or by comma (default: English function words)",
    )
    parser.add_argument("--limit", type=int, metavar="N", help="read a listing's first N files")
    parser.add_argument(
        "--base-url",
        default=COMMON_CRAWL,
        metavar="URL",
        help=f"what a listing's paths lie under (default: {COMMON_CRAWL})",
    )
    add_spark_option(parser)


def run(args: argparse.Namespace) -> None:
    if args.iterations < 1:
        raise Usage("--iterations must be 1 or more")
    if args.limit is not None and args.limit < 1:
        raise Usage("--limit must be 1 or more")
    if not args.output or not all(args.sources):
        raise Usage("a SOURCE or CORPUS is empty; give a path or URI")
    began = time.monotonic()

    from crawlrank.build.draft import check_replaceable
    from crawlrank.build.job import build
    from crawlrank.build.sources import warc_files

    stopwords = chosen_stopwords(args.stopwords)
    files = warc_files(args.sources, args.base_url, args.limit)
    check_replaceable(args.output)  # before Spark takes its time to start
    try:
        with open_engine(args.spark) as engine:
            made, notices = build(engine, files, args.output, args.iterations, stopwords, show)
    finally:
        show("")
    for notice in notices[:MAX_NOTICES]:
        print(notice, file=sys.stderr)
    if len(notices) > MAX_NOTICES:
        print(f"and likewise {len(notices) - MAX_NOTICES:,} more files", file=sys.stderr)
    print(
        f"Built {args.output} in {time.monotonic() - began:.1f} s; pages: {made.shards[-1]:,}; "
        f"links: {made.links:,}; broken links: {made.broken[-1]:,}; "
        f"redirects: {made.redirects[-1]:,}",
        file=sys.stderr,
    )


def chosen_stopwords(location: str | None) -> list[str]:
    from crawlrank.text.stopwords import ENGLISH, read_stopwords

    if location is None:
        return ENGLISH.split()
    stopwords, unused = read_stopwords(location)
    if unused:
        print(
            f"{location}: entries that aren't one word, such as {unused[0]!r}, stay searchable "
            f"({len(unused):,} in all)",
            file=sys.stderr,
        )
    return stopwords


def show(progress: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{progress}", end="", file=sys.stderr, flush=True)
