"""The table output(page_id, page_url, page_rank) in MySQL, MariaDB or SQLite."""

import os
import ssl
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from crawlrank.errors import Failure, Usage

type Row = tuple[int | str, str, float]

OUTPUT = sa.Table(
    "output",
    sa.MetaData(),
    sa.Column("page_id", sa.String(250)),
    sa.Column("page_url", sa.Text),
    sa.Column("page_rank", sa.Double),
    mysql_engine="InnoDB",
    mysql_charset="utf8mb4",
)
INSERT = "INSERT INTO output (page_id, page_url, page_rank) VALUES ({0}, {0}, {0})"
CAN_ROLL_BACK = """
    SELECT e.transactions = 'YES'
    FROM information_schema.tables t JOIN information_schema.engines e ON e.engine = t.engine
    WHERE t.table_schema = DATABASE() AND t.table_name = 'output'
"""
ROWS_PER_BATCH = 10_000
FEWEST_DECIMALS = 10
# PyMySQL has more, but takes the text "false" for true, which would turn off TLS or transactions.
FILE_OPTIONS = ("unix_socket", "ssl_ca", "ssl_cert", "ssl_key")
SSL_MODES = ("VERIFY_CA", "VERIFY_IDENTITY")  # as the mysql client names them

WAY_OUT = {  # by MySQL error number
    1045: "check the user, and give the password in MYSQL_PWD",
    1049: "create the database first",
    1366: "check the columns' types; page_url needs CHARACTER SET utf8mb4",
    1406: "widen the column",
    2003: "check the host and port, and that the server runs",
    2026: "turn on TLS in the server, or leave out the ssl options",
}
TLS_WAY_OUT = "check that ssl_ca is the server's CA and, for VERIFY_IDENTITY, the host's name"


@dataclass(frozen=True)
class Output:
    """A table that has the three columns."""

    database: sa.Engine
    replace: bool
    url_limit: int | None  # in characters
    can_roll_back: bool

    def load(self, rows: Iterable[Row]) -> None:
        """Fill the table with (id, URL, score) rows, in one transaction."""
        insert = INSERT.format("%s" if is_mysql(self.database) else "?")
        rows = self.fitting(rows)
        try:
            with transaction(self.database) as connection:
                if self.replace:
                    connection.execute(OUTPUT.delete())  # TRUNCATE would commit
                else:
                    refuse_rows(connection)  # again, for ranking may have taken hours
                while batch := list(islice(rows, ROWS_PER_BATCH)):
                    connection.exec_driver_sql(insert, batch)
        except Failure as failure:
            if self.can_roll_back:
                raise
            raise Failure(f"{failure}; the table can't roll back, so it may be part full") from None

    def fitting(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            if self.url_limit is not None and len(row[1]) > self.url_limit:
                raise Failure(
                    f"page {row[0]}'s URL has {len(row[1])} characters, and output.page_url holds "
                    f"{self.url_limit}; run: ALTER TABLE output MODIFY page_url TEXT"
                )
            yield row


@contextmanager
def open_output(address: str, replace: bool) -> Iterator[Output]:
    database = open_database(parse_url(address))
    try:
        yield checked_output(database, replace)
    finally:
        database.dispose()


def checked_output(database: sa.Engine, replace: bool) -> Output:
    """The table, created if need be, and found fit to be loaded."""
    with transaction(database) as connection:
        OUTPUT.create(connection, checkfirst=True)
        types = column_types(connection)
        can_roll_back = not is_mysql(database) or bool(connection.scalar(sa.text(CAN_ROLL_BACK)))
        if not replace:
            refuse_rows(connection)
        elif not can_roll_back:
            raise Failure(
                "the table `output` can't roll back, so a failed --replace would lose its rows; "
                "run: ALTER TABLE output ENGINE=InnoDB"
            )
    if is_mysql(database) and rounds_off(types["page_rank"]):
        raise Failure(
            f"output.page_rank is {types['page_rank']}, which would round the scores away; "
            "run: ALTER TABLE output MODIFY page_rank DOUBLE"
        )
    url_limit = getattr(types["page_url"], "length", None) if is_mysql(database) else None
    return Output(database, replace, url_limit, can_roll_back)


def parse_url(address: str) -> sa.URL:
    """The URL of a database that we can fill. No message repeats it, for it may hold a password."""
    if not address.startswith("sqlite"):
        address = address.replace("@", "%40", max(address.count("@") - 1, 0))  # in a password
    try:
        url = sa.make_url(address)
    except sa.exc.ArgumentError, ValueError:
        url = None
    if url and url.database and url.database != ":memory:":
        if url.get_backend_name() in ("mysql", "mariadb"):
            return url.set(drivername="mysql+pymysql").update_query_dict({"charset": "utf8mb4"})
        if url.get_backend_name() == "sqlite" and not url.host:
            return url.set(drivername="sqlite")
    raise Usage("--db must be mysql://USER@HOST[:PORT]/DATABASE or sqlite:///FILE")


def open_database(url: sa.URL) -> sa.Engine:
    options: dict[str, Any] = {}
    is_server = url.drivername != "sqlite"
    for name, value in url.query.items():
        if not is_server or name not in (*FILE_OPTIONS, "ssl_mode", "charset", "password"):
            known = ", ".join(FILE_OPTIONS)
            raise Usage(f"--db has no option {name}; MySQL's are {known} and ssl_mode")
        if name in FILE_OPTIONS and not Path(str(value)).exists():
            raise Failure(f"--db: {name} names {value}, which doesn't exist; check the path")
    if is_server:
        url = with_tls_checks(url)
        # Unless told, a server may cut what doesn't fit, and give id 0 another number.
        options["sql_mode"] = "STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION,NO_AUTO_VALUE_ON_ZERO"
        if password := url.password or url.query.get("password") or os.environ.get("MYSQL_PWD"):
            options["password"] = os.fsencode(str(password))  # PyMySQL sends a str as Latin-1
    # The ping replaces a connection that timed out during ranking.
    return sa.create_engine(url, connect_args=options, pool_pre_ping=True)


def with_tls_checks(url: sa.URL) -> sa.URL:
    """Check the host's name only if asked: a certificate that MySQL made itself names no host."""
    mode = str(url.query.get("ssl_mode", "")).upper()
    if mode and (mode not in SSL_MODES or "ssl_ca" not in url.query):
        raise Usage(f"--db: ssl_mode must be {' or '.join(SSL_MODES)}, and needs ssl_ca=FILE")
    if "ssl_ca" not in url.query:
        return url
    checks = {"ssl_check_hostname": str(mode == "VERIFY_IDENTITY")}
    return url.difference_update_query(["ssl_mode"]).update_query_dict(checks)


def is_mysql(database: sa.Engine) -> bool:
    return database.name == "mysql"


@contextmanager
def transaction(database: sa.Engine) -> Iterator[sa.Connection]:
    """A connection that commits if the block ends well, and whose errors are one line long."""
    try:
        with database.begin() as connection:
            yield connection
    except ssl.SSLError as error:
        raise Failure(f"--db: can't use an ssl file ({error.reason}); give it as PEM") from None
    except sa.exc.DBAPIError as error:
        details = error.orig.args if error.orig else ("unknown error",)
        way_out = WAY_OUT.get(details[0], "mend that and run the command again")
        if isinstance(getattr(error.orig, "original_exception", None), ssl.SSLError):
            way_out = TLS_WAY_OUT
        raise Failure(f"database {database.url.database}: {details[-1]}; {way_out}") from None


def column_types(connection: sa.Connection) -> dict[str, Any]:
    columns = sa.inspect(connection).get_columns(OUTPUT.name)
    types = {column["name"].lower(): column["type"] for column in columns}
    if missing := [column.name for column in OUTPUT.columns if column.name not in types]:
        raise Failure(
            f"the table `output` has no column {' or '.join(missing)}; add what is missing, "
            "or use another database"
        )
    return types


def rounds_off(column_type: Any) -> bool:
    decimals = 0 if isinstance(column_type, sa.Integer) else getattr(column_type, "scale", None)
    return decimals is not None and decimals < FEWEST_DECIMALS


def refuse_rows(connection: sa.Connection) -> None:
    any_row = sa.select(sa.literal(1)).select_from(OUTPUT).limit(1).with_for_update()
    if connection.scalar(any_row):
        raise Failure("the table `output` already has rows; add --replace to swap them out")
