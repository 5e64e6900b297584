"""The `--db` and `--replace` options. SQLAlchemy is imported only if they are used."""

from __future__ import annotations

import argparse
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from crawlrank.errors import Usage

if TYPE_CHECKING:
    from crawlrank.sql_table import Output


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--db",
        metavar="URL",
        help="fill the table `output` of mysql://USER@HOST/DATABASE or sqlite:///FILE; "
        "a password may be in MYSQL_PWD",
    )
    parser.add_argument(
        "--replace", action="store_true", help="with --db: swap out the rows that the table has"
    )


def open_table(args: argparse.Namespace) -> AbstractContextManager[Output | None]:
    """The table, found fit to be loaded; or None without `--db`."""
    if args.db is None:
        if args.replace:
            raise Usage("--replace is for a table's rows; add --db URL, or leave it out")
        return nullcontext()
    from crawlrank.sql_table import open_output

    return open_output(args.db, args.replace)
