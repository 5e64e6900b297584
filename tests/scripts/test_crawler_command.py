"""The seed file, the arguments, and the ways in which a crawl can fail."""

import resource
import signal
import socket
import subprocess

import pytest
from requests.adapters import HTTPAdapter

import crawler
from tests import warm
from tests.scripts.crawling import CRAWLER, HOST, PYTHON, command, crawl, lines, on_host
from tests.web import after, page, redirect, reset, robots, serving, status, wait_for

SEEDS = ["http://a.test", "http://b.test/x,y?q=1"]


@pytest.fixture
def earlier(tmp_path):
    """A folder with an earlier run's files, which must outlast the test."""
    files = [tmp_path / "crawler.output", tmp_path / "links.output"]
    for file in files:
        file.write_text("earlier\n")
    yield tmp_path
    assert [file.read_text() for file in files] == ["earlier\n"] * 2
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff{}\r\n\r\n{}",
        "  {}\t\r{}\xa0\n\n{0}\n".replace("{0}", SEEDS[0]),
        "10.01.2024\nSeed URLs:\nurl\n{}\n{}\n",
        "# from the course page\n{} # main\n{}\n",
        '"{}",,\n,,\n"{}",,\n',
        "{}, {}",
        "{};{}",
        "<{}> <{}>",
        "A.TEST\nHTTP://b.test:80/x,y?q=1#top",
    ],
)
def test_seed_files_as_people_save_them(tmp_path, text):
    (tmp_path / "seeds").write_bytes(text.format(*SEEDS).encode())
    assert crawler.read_seeds(str(tmp_path / "seeds")) == SEEDS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "has no URL"),
        (b"ftp://a.test", "line 1"),
        (b"URL,Name\nhttp://a.test/x,Home", "line 1"),
        (b"www.a.test x\nhttp://b.test", "line 1"),
        (b"www.a,test\nhttp://b.test", "line 1"),
        (b"http//a.test\nhttp://b.test", "line 1"),
        (b"http://a.test/  Home page", "line 1"),
        (b"http://a.test\n\nhtp:/b.test", "line 3"),
        (b"http://a.test\nand so on", "line 2"),
        (b"http://a.test/caf\xe9", "UTF-8"),
        ("http://a.test".encode("utf-16"), "UTF-8"),
    ],
)
def test_bad_seed_files(tmp_path, content, message):
    (tmp_path / "seeds").write_bytes(content)
    with pytest.raises(crawler.Failure, match=message):
        crawler.read_seeds(str(tmp_path / "seeds"))


@pytest.mark.parametrize(
    ("arguments", "exit_status", "word"),
    [
        ("missing.txt 5", 1, "missing.txt"),
        ("localhost:1 5", 1, "start it with http://"),
        (". 5", 1, "directory"),
        ("seeds.txt 5 --output-dir seeds.txt", 1, "seeds.txt"),
        ("", 2, "SEEDS"),
        ("seeds.txt 0", 2, "MAX"),
        ("seeds.txt many", 2, "MAX"),
        ("seeds.txt 5 --workers 0", 2, "--workers"),
        ("seeds.txt 5 --timeout nan", 2, "--timeout"),
        ("seeds.txt 5 --delay -1", 2, "--delay"),
        ("seeds.txt 5 --exclude (", 2, "--exclude"),
        ("seeds.txt 5 --domain a..b", 2, "--domain"),
        ("seeds.txt 5 --domain http://h.test/docs/", 2, "--exclude"),
        ("ftp://me:secret@h.test 5", 1, "me:***@h.test"),
        ("5 http://me:secret@h.test", 2, "me:***@h.test"),
        ("seeds.txt 5 --user-agent é", 2, "--user-agent"),
    ],
)
def test_bad_arguments(earlier, arguments, exit_status, word):
    (earlier / "seeds.txt").write_text("http://127.0.0.1:1")
    done = warm.run([PYTHON, CRAWLER, *arguments.split()], cwd=earlier)
    (line,) = done.stderr.splitlines()
    assert done.returncode == exit_status
    assert word in line
    assert "secret" not in line


@pytest.mark.parametrize(
    ("site", "words"),
    [
        ({"/": status(403)}, ["HTTP 403", "--user-agent"]),
        ({"/": redirect("http://b.test/")}, ["out of scope", "b.test", "--domain"]),
        ({"/robots.txt": robots("User-agent: *\nDisallow: /")}, ["--ignore-robots"]),
        ({"/": status(200, "{}", "application/json")}, ["not HTML"]),
    ],
)
def test_a_seed_that_leads_to_no_page(earlier, site, words):
    run = crawl(earlier, site)
    (line,) = run.stderr.splitlines()
    assert run.status == 1
    assert all(word in line for word in [HOST, *words])


def test_a_seed_that_refuses_connections(earlier):
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        seed = f"127.0.0.1:{bound.getsockname()[1]}"
        run = crawl(earlier, {}, seeds=seed, env={"no_proxy": "127.0.0.1"})
    assert run.status == 1
    assert "Connection refused" in run.stderr


def test_a_name_that_does_not_resolve(monkeypatch):
    def unknown(*_):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    monkeypatch.setenv("no_proxy", "*")
    skip = crawler.request(HTTPAdapter(), 1, "http://nowhere.invalid", {}, crawler.is_success)
    assert skip == crawler.Skip("no reply: 'Name or service not known'", temporary=True)


@pytest.mark.parametrize("size", [45, 100])
@pytest.mark.parametrize("failure", [reset, status(502)])
def test_an_outage_leaves_partial_files(earlier, size, failure):
    good = ["/", *(f"/{n}" for n in range(1, 40))]
    once_each = dict.fromkeys([*good, "/robots.txt"], page(*range(1, size)))
    run = crawl(earlier, lambda path: once_each.pop(path, failure), "--workers", 32)
    assert run.status == 1
    assert "outage" in run.stderr
    assert "40 pages are in crawler.output.partial" in run.stderr
    assert lines(earlier / "crawler.output.partial") == good


def test_an_outage_just_before_a_new_host_is_one_too(earlier):
    once_each = {"/": page("http://new.h.test/"), "/robots.txt": status(404)}
    run = crawl(earlier, lambda path: once_each.pop(path, reset))
    assert (run.status, "outage" in run.stderr) == (1, True)


def test_the_advice_on_scope_works_as_given(tmp_path):
    site = {"/": redirect("http://b.test/"), "http://b.test/": page()}
    advice = crawl(tmp_path, site).stderr.partition(" give ")[2]
    assert crawl(tmp_path, site, *advice.split()).pages == ["/"]


def test_a_domain_may_name_port_80(tmp_path):
    run = crawl(tmp_path, {"/": page("http://h.test:81/")}, "--domain", "h.test:80")
    assert run.server.requested == [HOST + "/"]


def test_dead_links_and_dead_hosts_are_no_outage(tmp_path):
    links = page(*(f"http://{n}.h.test/" for n in range(25)), "/dead")
    site = {"/": links, "/robots.txt": status(404)}
    run = crawl(tmp_path, lambda url: site.get(url, reset), "--workers", 32)
    assert (run.status, run.pages, run.links) == (0, ["/"], [])


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_leaves_partial_files_without_waiting_for_the_server(earlier, how):
    site = {"/": page("a"), "/a": page("stuck"), "/stuck": after(9999, reset)}
    with serving(on_host(site)) as server:
        arguments = command(earlier, HOST + "/", 9, "--timeout", 9999)
        process = subprocess.Popen(
            arguments, cwd=earlier, env=server.as_proxy(), stderr=subprocess.PIPE, text=True
        )
        wait_for(lambda: HOST + "/stuck" in server.requested)
        process.send_signal(how)
        (line,) = process.communicate(timeout=60)[1].splitlines()
    assert process.returncode == 130
    assert "crawler.output.partial" in line
    assert lines(earlier / "crawler.output.partial") == ["/", "/a"]
    assert lines(earlier / "links.output.partial") == ["/ /a", "/a /stuck"]


def test_a_full_disk_spares_both_earlier_files(earlier):
    with serving(on_host({"/": page(*range(99))})) as server:
        done = subprocess.run(
            command(earlier, HOST, 1),
            cwd=earlier,
            env=server.as_proxy(),
            capture_output=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
        )
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)


def test_quiet_verbose_and_output_dir(tmp_path):
    site = {"/": page("a"), "/a": redirect("/b")}
    assert crawl(tmp_path, site, "-q", "--output-dir", "new/folder").stderr == ""
    assert (tmp_path / "new/folder/crawler.output").read_bytes() == b"http://h.test/\n"
    assert f"{HOST}/a -> {HOST}/b: HTTP 404\n" in crawl(tmp_path, site, "-v").stderr


def test_seeds_may_be_one_url(tmp_path):
    with serving({"/": page()}) as server:
        subprocess.run([PYTHON, CRAWLER, server.url, "5"], cwd=tmp_path, check=True)
    assert lines(tmp_path / "crawler.output") == [server.url]


def test_a_good_run_keeps_modes_and_symlinks_and_clears_partial_files(tmp_path):
    (tmp_path / "elsewhere").touch(0o600)
    (tmp_path / "crawler.output").symlink_to("elsewhere")
    (tmp_path / "links.output.partial").touch()
    crawl(tmp_path, {"/": page()})
    assert lines(tmp_path / "elsewhere") == ["/"]
    assert (tmp_path / "elsewhere").stat().st_mode & 0o777 == 0o600
    assert not list(tmp_path.glob("*.partial"))


def test_a_closed_stderr_changes_nothing(tmp_path):
    with serving({"/": page()}) as server:
        closed = ["sh", "-c", '"$@" 2>&-', "sh", PYTHON, CRAWLER, server.url, "5"]
        assert subprocess.check_output(closed, cwd=tmp_path) == b""
    assert lines(tmp_path / "crawler.output") == [server.url]


@pytest.mark.parametrize(
    ("error", "exit_status", "message"),
    [("KeyboardInterrupt", 130, ""), ("ImportError", 1, crawler.NEEDS + "\n")],
)
def test_a_failed_import_gives_no_traceback(tmp_path, error, exit_status, message):
    (tmp_path / "bs4.py").write_text(f"raise {error}")
    env = {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run([PYTHON, CRAWLER], env=env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (exit_status, message)
