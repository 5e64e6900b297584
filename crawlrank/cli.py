"""The `crawlrank` command: pick the verb, and turn every failure into one line."""

import argparse
import atexit
import gc
import importlib
import os
import signal
import sys
from typing import NoReturn

from crawlrank.errors import Failure, Usage
lazy from crawler import VERSION, masked

VERBS = {
    "crawl": "crawl a site into WARC files, resumably",
    "build": "rank and index WARC files, or a folder of HTML, as a corpus",
    "search": "list the pages that contain some words, by PageRank or best match",
    "export": "write out a corpus's ranks, links or index",
    "serve": "serve a corpus's search page",
    "rank": "run PageRank on a Hadoop-style data set",
    "country": "tell from a page's content where it is hosted",
}


class Parser(argparse.ArgumentParser):
    """An argument parser whose complaints are one line long."""

    def error(self, message: str) -> NoReturn:
        raise Usage(f"{message}; see `{self.prog} --help`")


def parse_arguments(argv: list[str]) -> argparse.Namespace:
    """The parsed command line. Only the verb typed is imported, since start-up time counts."""
    if not argv or argv[0] not in VERBS:
        overview().parse_args(argv or ["--help"])  # it prints help or the version, or raises
    command = importlib.import_module(f"crawlrank.commands.{argv[0]}")
    parser = Parser(
        f"crawlrank {argv[0]}",
        description=command.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(verb=argv[0], run=command.run)
    command.configure(parser)
    given = getattr(command, "prepare", list)(argv[1:])
    # An option may stand among the words or sources, but argparse can't mix that with actions.
    return (parser.parse_args if argv[0] == "country" else parser.parse_intermixed_args)(given)


def overview() -> Parser:
    parser = Parser("crawlrank", description="A small web search engine.")
    parser.add_argument("--version", action="version", version=f"crawlrank {VERSION}")
    verbs = parser.add_subparsers(required=True, metavar="COMMAND")
    for verb, summary in VERBS.items():
        verbs.add_parser(verb, help=summary)
    return parser


def install_line(library: str, args: argparse.Namespace) -> str:
    """What to tell a user whose installation lacks a library: all that this command needs."""
    given = vars(args).get
    needs = {"country": args.verb == "country", "spark": given("spark"), "sql": given("db")}
    extras = ",".join(filter(needs.get, needs)) or "search"
    return f'{library} is not installed; in the crawlrank checkout, run: pip install ".[{extras}]"'


def complain(message: object, status: int) -> int:
    line = str(message)
    if "@" in line:  # else there is no password to hide, and the import takes its time
        line = masked(line)
    print(f"crawlrank: {line}", file=sys.stderr)
    return status


def main(argv: list[str] | None = None) -> int:
    """Run one command and return its exit status."""
    argv = sys.argv[1:] if argv is None else argv
    # Start-up is most of a small job: idle BLAS threads spin, and imports leave no garbage to seek.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # nor is any worth seeking as the process ends
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # tidy up as after Ctrl-C
    args = argparse.Namespace(verb=None)  # importing the verb may already miss a library
    try:
        args = parse_arguments(argv)
        if sys.stdout is None:
            raise Failure("standard output is closed; send it to a file or to /dev/null")
        args.run(args)
        sys.stdout.flush()
    except Failure as failure:
        return complain(failure, 2 if isinstance(failure, Usage) else 1)
    except ModuleNotFoundError as missing:
        return complain(install_line(str(missing.name).partition(".")[0], args), 1)
    except KeyboardInterrupt:
        return complain("interrupted", 130)
    except OSError as error:
        # What stdout still holds can't be written, and Python would try again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return 141  # the reader has what it wanted, as with `| head`
        return complain(f"{error.filename}: {error.strerror}" if error.filename else error, 1)
    return 0
