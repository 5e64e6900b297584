"""Crawl as crawler.py does, and keep what was fetched as WARC files in DIR.

crawlrank crawl myseedURLs.txt 2000 site

The same command resumes a crawl that was cut short, and refreshes one that finished. A larger MAX
continues it. After the pages, what they link and embed is checked.
"""

import argparse
import gc
import os
import re
from pathlib import Path
from typing import NoReturn

import crawler
from crawlrank.cli import complain
from crawlrank.errors import Failure, Usage
lazy from crawlrank.crawl.job import crawl


def configure(parser: argparse.ArgumentParser) -> None:
    crawler.add_arguments(parser)
    pattern = crawler.checked(re.compile, bool, "a regular expression")
    add = parser.add_argument
    add("output_dir", metavar="DIR", type=Path, help="where the files go")
    add("--any-domain", action="store_true", help="follow links to every public address")
    add("--include", type=pattern, action="append", help="crawl only URLs that match this")
    add("--nofollow", action="store_true", help="obey nofollow in rel, <meta> and X-Robots-Tag")
    add("--sitemaps", action="store_true", help="after the linked pages, crawl the sitemaps'")
    add("--external", action="store_true", help="check links to other sites too")
    add("--pages-only", action="store_true", help="check no links")


def run(args: argparse.Namespace) -> None:
    if args.any_domain and args.domain:
        raise Usage("give --any-domain or --domain, not both")
    if args.external and args.pages_only:
        raise Usage("give --external or --pages-only, not both")

    try:
        crawl(args)
    except (crawler.Failure, Failure) as failure:
        leave(str(failure), 1)
    except OSError as error:
        leave(f"{error.filename or args.output_dir}: {error.strerror}", 1)
    except KeyboardInterrupt as stop:
        leave(f"{str(stop) or 'interrupted'}; the same command resumes", 130)
    gc.freeze()  # or the interpreter's exit searches all that the crawl made for garbage


def leave(message: str, status: int) -> NoReturn:
    os._exit(complain(message, status))  # don't wait for requests that nobody needs any more
