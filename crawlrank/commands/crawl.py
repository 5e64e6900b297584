"""Crawl as crawler.py does, and keep what was fetched as WARC files in DIR.

crawlrank crawl myseedURLs.txt 2000 site

The same command resumes a crawl that was cut short, and a larger MAX continues it.
"""

import argparse
import os
import sys
from contextlib import closing
from pathlib import Path

import crawler
from crawlrank.errors import Failure, Usage


def configure(parser: argparse.ArgumentParser) -> None:
    crawler.add_arguments(parser)
    parser.add_argument("output_dir", metavar="DIR", type=Path, help="where the files go")
    parser.add_argument(
        "--any-domain", action="store_true", help="follow links to every public address"
    )


def run(args: argparse.Namespace) -> None:
    if args.any_domain and args.domain:
        raise Usage("give --any-domain or --domain, not both")
    try:
        crawl(args)
    except crawler.Failure as failure:
        raise Failure(str(failure)) from None
    except OSError as error:
        if error.filename:
            raise
        raise Failure(f"{args.output_dir}: {error.strerror}; the same command resumes") from None
    except KeyboardInterrupt as stop:
        print(f"crawlrank: {str(stop) or 'interrupted'}; the same command resumes", file=sys.stderr)
        os._exit(130)  # as in crawler.py: don't wait for requests that nobody needs any more


def crawl(args: argparse.Namespace) -> None:
    from crawlrank.crawl.store import Store
    from crawlrank.crawl.web import ArchivingWeb
    from crawlrank.files.locks import locked
    from crawlrank.graph.dataset.writer import write_dataset

    seeds = crawler.read_seeds(args.seeds)
    args.output_dir.mkdir(parents=True, exist_ok=True)
    with locked(args.output_dir, "crawl"), closing(Store(args.output_dir)) as store:
        graph = crawler.crawl(seeds, ArchivingWeb(seeds, args, store), store.keep)
        links = ((source, target) for source, targets in graph.links() for target in targets)
        write_dataset(args.output_dir, list(graph.pages), links)
        for name in "crawler.output.partial", "links.output.partial":
            (args.output_dir / name).unlink(missing_ok=True)  # the WARC files hold all they did
