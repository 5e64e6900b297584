"""Crawl as crawler.py does, and keep what was fetched as WARC files in DIR.

crawlrank crawl myseedURLs.txt 2000 site

The same command resumes a crawl that was cut short, and a larger MAX continues it.
"""

import argparse
import os
from pathlib import Path
from typing import NoReturn

import crawler
from crawlrank.cli import complain
from crawlrank.errors import Usage


def configure(parser: argparse.ArgumentParser) -> None:
    crawler.add_arguments(parser)
    parser.add_argument("output_dir", metavar="DIR", type=Path, help="where the files go")
    parser.add_argument(
        "--any-domain", action="store_true", help="follow links to every public address"
    )


def run(args: argparse.Namespace) -> None:
    if args.any_domain and args.domain:
        raise Usage("give --any-domain or --domain, not both")
    from crawlrank.crawl.job import crawl

    try:
        crawl(args)
    except crawler.Failure as failure:
        leave(str(failure), 1)
    except OSError as error:
        leave(f"{error.filename or args.output_dir}: {error.strerror}", 1)
    except KeyboardInterrupt as stop:
        leave(f"{str(stop) or 'interrupted'}; the same command resumes", 130)


def leave(message: str, status: int) -> NoReturn:
    os._exit(complain(message, status))  # don't wait for requests that nobody needs any more
