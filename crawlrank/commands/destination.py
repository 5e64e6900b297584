"""Where `rank` and `export` put their results: `-o`, standard output, or the table of `--db`."""

from __future__ import annotations  # or a NamedTuple would load the lazy imports that it names

import argparse
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO, NamedTuple

from crawlrank.errors import Usage
from crawlrank.files import progress
lazy from crawlrank.export import sql
lazy from crawlrank.export.sql import Output, Row
lazy from crawlrank.files import storage


class Destination(NamedTuple):
    file: BinaryIO | None
    table: Output | None

    def fill(self, text: Iterable[bytes | memoryview], rows: Iterable[Row], count: int) -> None:
        """`text` and the `count` rows are each made only if there is a place for them."""
        if self.file:
            is_shown = self.file.isatty()  # a bar would get in among the lines
            text = progress.counted(text, "writing", "B", size=len, quiet=is_shown)
            self.file.writelines(text)
            self.file.flush()  # a full disk should show before the table changes
        if self.table:
            self.table.load(progress.counted(rows, "loading", "rows", count))


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="default: standard output, unless --db is given"
    )
    parser.add_argument(
        "--db",
        metavar="URL",
        help="fill the table `output` of mysql://USER@HOST/DATABASE or sqlite:///FILE; "
        "a password may be in MYSQL_PWD",
    )
    parser.add_argument(
        "--replace", action="store_true", help="with --db: swap out the rows that the table has"
    )


@contextmanager
def open_destination(args: argparse.Namespace) -> Iterator[Destination]:
    """The file and the table, each found fit before any work is done."""
    if args.replace and args.db is None:
        raise Usage("--replace is for a table's rows; add --db URL, or leave it out")
    with ExitStack() as stack:
        file = table = None
        if args.db is not None:
            if (url := sql.parse_url(args.db)).drivername == "sqlite":
                storage.refuse_overwriting(args.output, [str(url.database)])
            table = stack.enter_context(sql.open_output(args.db, args.replace))
        if args.output and args.output != "-":
            storage.check_writable(args.output)
            file = stack.enter_context(storage.writing(args.output))
        elif args.output or not table:
            # Under PYTHONUNBUFFERED, sys.stdout.buffer would say nothing of a short write.
            file = stack.enter_context(open(1, "wb", closefd=False))
        yield Destination(file, table)
