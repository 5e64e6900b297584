"""The `crawlrank` command: pick the verb, and turn every failure into one line."""

import argparse
import importlib
import os
import sys
from typing import NoReturn

from crawlrank.errors import Failure, Usage

VERBS = {
    "crawl": "crawl a site into WARC files, resumably",
    "build": "rank and index WARC files as a corpus",
    "search": "list the best pages that contain all the words",
    "export": "write out a corpus's ranks, links or index",
    "serve": "serve a corpus's search page",
    "rank": "run PageRank on a Hadoop-style data set",
    "country": "tell from a page's content where it is hosted",
}
EXTRA_OF_LIBRARY = {"pyspark": "spark", "sqlalchemy": "sql", "pymysql": "sql"}


class Parser(argparse.ArgumentParser):
    """An argument parser whose complaints are one line long."""

    def error(self, message: str) -> NoReturn:
        raise Usage(f"{message}; see `{self.prog} --help`")


def parse_arguments(argv: list[str]) -> argparse.Namespace:
    """The parsed command line. Only the verb typed is imported, since start-up time counts."""
    parser = Parser(prog="crawlrank", description="A small web search engine.")
    verbs = parser.add_subparsers(dest="verb", required=True, metavar="COMMAND")
    for verb, summary in VERBS.items():
        subparser = verbs.add_parser(
            verb, help=summary, formatter_class=argparse.RawDescriptionHelpFormatter
        )
        if argv[:1] == [verb]:
            command = importlib.import_module(f"crawlrank.commands.{verb}")
            subparser.description = command.__doc__
            subparser.set_defaults(run=command.run)
            command.configure(subparser)
    return parser.parse_args(argv or ["--help"])


def install_line(library: str, verb: str) -> str:
    """What to tell a user whose installation lacks a library."""
    extra = EXTRA_OF_LIBRARY.get(library, "country" if verb == "country" else "search")
    return f'{library} is not installed; in the crawlrank checkout, run: pip install ".[{extra}]"'


def complain(message: object, status: int) -> int:
    print(f"crawlrank: {message}", file=sys.stderr)
    return status


def main(argv: list[str] | None = None) -> int:
    """Run one command and return its exit status."""
    argv = sys.argv[1:] if argv is None else argv
    try:
        args = parse_arguments(argv)
        args.run(args)
        sys.stdout.flush()
    except Failure as failure:
        return complain(failure, 2 if isinstance(failure, Usage) else 1)
    except ModuleNotFoundError as missing:
        return complain(install_line(str(missing.name).partition(".")[0], argv[0]), 1)
    except KeyboardInterrupt:
        return complain("interrupted", 130)
    except OSError as error:
        # What stdout still holds can't be written, and Python would try again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return 141  # the reader has what it wanted, as with `| head`
        return complain(f"{error.filename}: {error.strerror}" if error.filename else error, 1)
    return 0
