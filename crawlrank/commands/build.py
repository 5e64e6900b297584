"""Rank and index the HTML pages of WARC files or of a folder, as a corpus to search.

crawlrank build site -o site.corpus
crawlrank build warc.paths.gz --limit 10 -o sample.corpus
crawlrank build public --base-url https://example.org/ -o public.corpus
"""

import argparse
import sys
import time

from crawlrank.engines.interface import add_spark_option, open_engine
from crawlrank.errors import Usage
lazy from crawlrank.build.draft import check_replaceable
lazy from crawlrank.build.job import build
lazy from crawlrank.build.sources import Source, has_listing, sources_of
lazy from crawlrank.corpus.coverage import coverage_lines, unchecked_total
lazy from crawlrank.text.stopwords import ENGLISH, read_stopwords

COMMON_CRAWL = "https://data.commoncrawl.org/"
MAX_NOTICES = 20


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="+",
        metavar="SOURCE",
        help="a WARC file, a folder of them or a warc.paths.gz, by path or URL; or an HTML folder",
    )
    parser.add_argument(
        "-o", "--output", required=True, metavar="CORPUS", help="the folder to make or replace"
    )
    parser.add_argument("--iterations", type=int, default=30, metavar="N", help="default: 30")
    parser.add_argument(
        "--stopwords",
        metavar="FILE",
        help="words to ignore, by line or by comma (default: English function words)",
    )
    parser.add_argument("--limit", type=int, metavar="N", help="read a listing's first N files")
    parser.add_argument(
        "--base-url",
        metavar="URL",
        help="the address of an HTML folder, or of a listing's paths if not Common Crawl's",
    )
    parser.add_argument(
        "--index-all", action="store_true", help="also index the pages that say noindex"
    )
    add_spark_option(parser)


def run(args: argparse.Namespace) -> None:
    if args.iterations < 1:
        raise Usage("--iterations must be 1 or more")
    if not args.output or not all(args.sources):
        raise Usage("a SOURCE or CORPUS is empty; give a path or URI")
    began = time.monotonic()

    stopwords = chosen_stopwords(args.stopwords)
    files = chosen_sources(args)
    check_replaceable(args.output)  # before Spark takes its time to start
    with open_engine(args.spark) as engine:
        made, notices = build(
            engine, files, args.output, args.iterations, stopwords, index_all=args.index_all
        )
    for notice in notices[:MAX_NOTICES]:
        print(notice, file=sys.stderr)
    if len(notices) > MAX_NOTICES:
        print(f"and likewise {len(notices) - MAX_NOTICES:,} more files", file=sys.stderr)
    if made.noindex:
        print(
            f"Pages that say noindex, and so are never hits: {made.noindex:,}; "
            "--index-all makes them searchable",
            file=sys.stderr,
        )
    for line in coverage_lines(made):
        print(line, file=sys.stderr)
    print(
        f"Built {args.output} in {time.monotonic() - began:.1f} s; pages: {made.shards[-1]:,}; "
        f"links: {made.links:,}; broken links: {made.broken[-1]:,}; "
        f"redirects: {made.redirects[-1]:,}; unchecked links: {unchecked_total(made):,}",
        file=sys.stderr,
    )


def chosen_sources(args: argparse.Namespace) -> list[Source]:
    if args.limit is not None and args.limit < 1:
        raise Usage("--limit must be 1 or more")
    base_url = args.base_url or (COMMON_CRAWL if has_listing(args.sources) else None)
    return sources_of(args.sources, base_url, args.limit)


def chosen_stopwords(location: str | None) -> list[str]:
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
