"""`--db`, against a real MariaDB, MySQL and SQLite."""

import sqlite3
from contextlib import closing, suppress

import pymysql
import pytest
import trustme

from crawlrank.errors import Failure
from crawlrank.export.sql import open_output
from tests import servers
from tests.running import complaint_of, dataset, free_ports, output_of
from tests.web import wait_for

USUAL_TABLE = "CREATE TABLE output (page_id VARCHAR(250), page_url VARCHAR(250), page_rank DOUBLE)"
OLD = [("old", "http://old.test/", 1.0)]
AWKWARD = [
    ("0", "http://a.test/?q='); DROP TABLE output; --", 0.1 + 0.2),
    ("1", 'http://a.test/"é"/漢字/😀', 1.2345678901234567e-12),
    ("2'", "http://a.test/%s%20:name\\'\\", 0.0),
]


@pytest.fixture(scope="module")
def mariadb_port(tmp_path_factory):
    with servers.mariadb(tmp_path_factory.mktemp("mariadb")) as port:
        yield port


@pytest.fixture(scope="module")
def mysql_port(tmp_path_factory):
    with servers.mysql(tmp_path_factory.mktemp("mysql")) as port:
        yield port


class Server:
    def __init__(self, port):
        self.port = port
        self.url = f"mysql://root@127.0.0.1:{port}/PageRank"
        with servers.connect(port) as connection:
            connection.query("DROP DATABASE IF EXISTS PageRank")
            connection.query("CREATE DATABASE PageRank")

    def run(self, *statements):
        with servers.connect(self.port, "PageRank") as connection, connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)
            return list(cursor.fetchall())


class SQLite:
    def __init__(self, file):
        self.file = file
        self.url = f"sqlite:///{file}"

    def run(self, statement):
        with closing(sqlite3.connect(self.file, isolation_level=None)) as connection:
            return connection.execute(statement).fetchall()


@pytest.fixture(params=["mariadb", "mysql"])
def server(request):
    return Server(request.getfixturevalue(f"{request.param}_port"))


@pytest.fixture(params=["mariadb", "mysql", "sqlite"])
def database(request, tmp_path):
    if request.param == "sqlite":
        return SQLite(tmp_path / "ranks.db")
    return Server(request.getfixturevalue(f"{request.param}_port"))


def load(database, rows, replace=False):
    with open_output(database.url, replace) as table:
        table.load(rows)


def stored(database):
    return sorted(database.run("SELECT page_id, page_url, page_rank FROM output"))


def many_rows(count=30_000):
    return [(str(n), f"http://a.test/{n}", 1 / (n + 1)) for n in range(count)]


def test_any_text_and_every_bit_of_a_score_arrive(database):
    rows = [*AWKWARD, ("3", "http://a.test/" + "é" * 5000, 1e300)]
    load(database, rows)
    assert stored(database) == rows


def test_rank_fills_the_table_and_the_file(database, tmp_path):
    printed = output_of("rank", dataset(tmp_path))
    assert output_of("rank", tmp_path, "--db", database.url) == ""
    output_of("rank", tmp_path, "--db", database.url, "--replace", "-o", tmp_path / "ranks")
    lines = [f"{id}\t{url}\t{score:.10g}" for id, url, score in stored(database)]
    assert lines == sorted(printed.splitlines())
    assert (tmp_path / "ranks").read_text(encoding="utf-8") == printed


def test_a_table_with_rows_is_refused_before_the_data_set_is_read(database, tmp_path):
    load(database, OLD)
    assert "--replace" in complaint_of("rank", tmp_path / "absent", "--db", database.url)
    assert stored(database) == OLD


def test_rows_that_came_during_ranking_are_refused_too(database):
    with open_output(database.url, replace=False) as table:
        load(database, OLD)
        with pytest.raises(Failure, match="already has rows"):
            table.load(AWKWARD)
    assert stored(database) == OLD


def test_replace_swaps_all_rows(database):
    load(database, OLD)
    load(database, many_rows(), replace=True)
    assert stored(database) == sorted(many_rows())


def test_ctrl_c_leaves_the_old_rows(database):
    def interrupted():
        yield from many_rows()
        raise KeyboardInterrupt

    load(database, OLD)
    with pytest.raises(KeyboardInterrupt):
        load(database, interrupted(), replace=True)
    assert stored(database) == OLD


def test_a_connection_lost_midway_leaves_the_old_rows(server):
    def cut_off():
        yield from many_rows()
        dirty = "SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED"
        wait_for(lambda: server.run(dirty, "SELECT COUNT(*) FROM output")[0][0] > 1000)
        assert stored(server) == OLD
        [(loader,)] = server.run(
            "SELECT trx_mysql_thread_id FROM information_schema.innodb_trx WHERE trx_rows_modified"
        )
        server.run(f"KILL CONNECTION {loader}")
        yield from many_rows()

    load(server, OLD)
    with pytest.raises(Failure, match=r"Lost connection|gone away|was killed"):
        load(server, cut_off(), replace=True)
    assert stored(server) == OLD


def test_a_connection_that_ends_during_ranking_is_made_again(server):
    with open_output(server.url, replace=False) as table:
        others = "SELECT id FROM information_schema.processlist WHERE command = 'Sleep'"
        for (idle,) in wait_for(lambda: server.run(others)):
            with suppress(pymysql.OperationalError):  # it may have closed by now
                server.run(f"KILL CONNECTION {idle}")
        table.load(OLD)
    assert stored(server) == OLD


def test_the_users_own_table_is_used_as_it_is(server):
    server.run(USUAL_TABLE + " CHARSET utf8mb4", "ALTER TABLE output ADD note TEXT FIRST")
    before, rows = server.run("SHOW CREATE TABLE output"), [*AWKWARD, ("3", "é" * 250, 1.0)]
    load(server, rows)
    assert (server.run("SHOW CREATE TABLE output"), stored(server)) == (before, rows)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("7", "x" * 251, 1.0), "page 7's URL has 251 characters, and output.page_url holds 250"),
        (("7" * 251, "x", 1.0), "too long for column 'page_id'"),
        (("7", "http://a.test/漢", 1.0), "utf8mb4"),
    ],
)
def test_what_does_not_fit_is_an_error_on_a_lax_server_too(server, row, message):
    server.run(USUAL_TABLE)
    load(server, OLD)
    with pytest.raises(Failure, match=message):
        load(server, [*many_rows(), row], replace=True)
    assert stored(server) == OLD


@pytest.mark.parametrize("engine", ["MyISAM", "MEMORY"])
def test_replace_refuses_a_table_that_cannot_roll_back(server, engine):
    server.run(f"{USUAL_TABLE} ENGINE={engine}")
    load(server, OLD)
    with pytest.raises(Failure, match="can't roll back"), open_output(server.url, replace=True):
        pass
    assert stored(server) == OLD


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("page_id INT, url TEXT, page_rank DOUBLE", "no column page_url"),
        ("page_id INT, page_url TEXT, page_rank INT", "would round"),
        ("page_id INT, page_url TEXT, page_rank DECIMAL(8, 2)", "would round"),
    ],
)
def test_an_unfit_table_is_refused(server, columns, message):
    server.run(f"CREATE TABLE output ({columns})")
    with pytest.raises(Failure, match=message):
        load(server, OLD)


def test_a_password_may_be_in_the_url_or_the_environment(server, tmp_path):
    password = "s3cr@t/é:x"
    me = "me@'127.0.0.1'"
    server.run(f"CREATE USER {me} IDENTIFIED BY '{password}'", f"GRANT ALL ON PageRank.* TO {me}")
    command = ["rank", dataset(tmp_path), "--replace", "--db"]
    output_of(*command, server.url.replace("root", "me"), env={"MYSQL_PWD": password})
    output_of(*command, server.url.replace("root", f"me:{password}"))
    assert len(stored(server)) == 3


@pytest.mark.parametrize(
    ("url", "status", "message"),
    [
        ("mysql://root:a@hush@127.0.0.1:{port}/PageRank", 1, "MYSQL_PWD"),
        ("mariadb://root@127.0.0.1:{port}/PageRank?password=hush", 1, "MYSQL_PWD"),
        ("mysql://root:hush@127.0.0.1:{closed}/PageRank", 1, "that the server runs"),
        ("mysql://root@127.0.0.1:{port}/absent", 1, "create the database"),
        ("mysql://root:hush@127.0.0.1:{port}/PageRank?useSSL=false", 2, "useSSL"),
        ("mysql://root:hush@127.0.0.1:{port}", 2, "must be"),
        ("mysql://root:hush/PageRank", 2, "must be"),
        ("root:hush@127.0.0.1/PageRank", 2, "must be"),
        ("mysql://root:hush@127.0.0.1:{port}/PageRank?autocommit=false", 2, "autocommit"),
        ("mysql://root:hush@127.0.0.1:{port}/PageRank?ssl_ca=absent.pem", 1, "absent.pem"),
        ("mysql://root:hush@127.0.0.1:{port}/PageRank?ssl_ca={folder}/pr0", 1, "PEM"),
        ("mysql://root:hush@127.0.0.1:{port}/PageRank?ssl_mode=VERIFY_CA", 2, "needs ssl_ca"),
        ("sqlite:///{folder}/ranks.db?timeout=x", 2, "timeout"),
        ("sqlite://", 2, "must be"),
        ("sqlite:///{folder}/keyvalue", 1, "not a database"),
    ],
)
def test_failures_are_one_line_without_the_password(server, tmp_path, url, status, message):
    url = url.format(port=server.port, closed=free_ports(1)[0], folder=tmp_path)
    complaint = complaint_of("rank", dataset(tmp_path), "--db", url, status=status)
    assert message in complaint
    assert "hush" not in complaint


@pytest.mark.parametrize("slip", [[], ["--database"], ["-o"]])
def test_a_misplaced_url_is_not_echoed_with_its_password(tmp_path, slip):
    url, status = "mysql://me:hu@sh@127.0.0.1:1/PageRank", 1 if slip == ["-o"] else 2
    assert "sh@" not in complaint_of("rank", dataset(tmp_path), *slip, url, status=status)


def test_an_auto_increment_column_keeps_id_zero(server):
    columns = "page_id INT PRIMARY KEY AUTO_INCREMENT, page_url TEXT, page_rank DOUBLE"
    server.run(f"CREATE TABLE output ({columns})")
    load(server, many_rows(2))
    assert [id for id, _, _ in stored(server)] == [0, 1]


def test_ssl_ca_checks_the_signer_and_ssl_mode_the_name_too(mysql_port, tmp_path):
    server = Server(mysql_port)
    [(data,)] = server.run("SELECT @@datadir")
    server.run("CREATE USER sealed REQUIRE SSL", "GRANT ALL ON PageRank.* TO sealed")
    command = ["rank", dataset(tmp_path), "--db"]
    url = server.url.replace("root", "sealed")
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")

    for query, cause in [
        (f"ssl_ca={tmp_path}/other.pem", "certificate verify failed"),
        (f"ssl_ca={data}ca.pem&ssl_mode=verify_identity", "not valid for '127.0.0.1'"),
    ]:
        complaint = complaint_of(*command, f"{url}?{query}")
        assert cause in complaint
        assert "check that ssl_ca is the server's CA" in complaint
    output_of(*command, f"{url}?ssl_ca={data}ca.pem")
    assert len(stored(server)) == 3


def test_verify_identity_takes_a_certificate_that_names_the_host(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    own = tmp_path / "own.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(own)
    with servers.mariadb(tmp_path, f"--ssl-cert={own}", f"--ssl-key={own}") as port:
        server = Server(port)
        server.url += f"?ssl_ca={tmp_path}/ca.pem&ssl_mode=VERIFY_IDENTITY"
        load(server, OLD)
        assert stored(server) == OLD


def test_ssl_ca_never_falls_back_to_plain_text(mariadb_port, tmp_path):
    trustme.CA().cert_pem.write_to_path(tmp_path / "ca.pem")
    server = Server(mariadb_port)
    server.url += f"?ssl_ca={tmp_path}/ca.pem"
    with pytest.raises(Failure, match="turn on TLS"):
        load(server, OLD)
