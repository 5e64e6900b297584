"""build, search and export as a user types them."""

import gzip
import json
import os
import re
import resource
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from crawlrank import Corpus
from crawlrank.errors import Failure
from crawlrank.files import patience
from tests.corpus.support import (
    COMMAND,
    ROOT,
    assert_refused,
    build_from,
    corpus_of,
    crawlrank,
    pages,
    urls,
)
from tests.running import on_terminal
from tests.warcs import page, response, write_warc
from tests.web import in_turn, serving, status

A, B = "http://h.test/a", "http://h.test/b"
SITE = [page(A, "the red fox", [B], "First \x1b[2J"), page(B, "a red hen", title="Second")]
RANKS = f"{B} 0.649122807\n{A} 0.350877193\n"


@pytest.fixture
def warc(tmp_path):
    return write_warc(tmp_path / "site.warc.gz", SITE)


@pytest.fixture
def corpus(warc, tmp_path):
    return build_from([warc], tmp_path / "corpus")[0].location


def test_build_a_folder_then_search_and_export(warc, tmp_path):
    (tmp_path / "crawler.output").write_text(A)
    output = tmp_path / "new/corpus"
    built = crawlrank("build", tmp_path, warc, "-o", f"file://{output}/")
    assert re.fullmatch(r"Built \S+ in \S+ s; pages: 2; links: 1; .*\n", built.stderr)
    assert [path.name for path in output.parent.iterdir()] == ["corpus"]
    found = crawlrank("search", output, "The", "RED")
    assert (found.stdout, found.stderr) == (RANKS, "Ignored stop words: the.\n")
    assert crawlrank("export", output, "ranks").stdout == RANKS
    assert crawlrank("export", f"file://{output}", "links").stdout == f"{A} {B}\n"
    crawlrank("export", output, "index", "-o", tmp_path / "index")
    assert (tmp_path / "index").read_text().endswith(f"hen\t{B}\nred\t{B} {A}\nsecond\t{B}\n")


def test_search_output(corpus):
    [hit] = json.loads(crawlrank("search", corpus, "red", "--top", 1, "--json").stdout)
    rank = pytest.approx(0.649123, abs=1e-6)
    assert hit == {"url": B, "rank": rank, "title": "Second", "snippet": "a red hen"}
    shown = on_terminal("search", corpus, "fox")
    assert re.sub("\x1b.[0-9;]*m", "", shown) == f"First [2J\n  {A}  rank 0.3509\n  the red fox\n\n"
    assert "\x1b[1;33mfox" in shown


@pytest.mark.parametrize(
    ("query", "notice"),
    [
        ("fox hen", "No page contains all of: fox, hen.\n"),
        ("the of", "The query has only stop words (the, of); add a word to search for.\n"),
        ("++", "The query has no letters or digits; add a word to search for.\n"),
    ],
)
def test_no_hits_is_a_plain_message(corpus, query, notice):
    done = crawlrank("search", corpus, query)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", notice)


def test_search_imports_only_numpy(corpus):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "search", corpus, "red", "--json"]
    imports = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, check=True).stderr
    assert " numpy\n" in imports
    assert not re.search(r"\| +(pyarrow|requests|crawler|selectolax)\n", imports)


def test_the_corpus_remembers_its_options(warc, tmp_path):
    (tmp_path / "stop").write_bytes("\ufeffRed,hen\r\n".encode())
    options = ["--stopwords", tmp_path / "stop", "--iterations", 3]
    crawlrank("build", warc, "-o", tmp_path / "corpus", *options)
    corpus = Corpus(tmp_path / "corpus")
    assert (urls(corpus.search("the hen")), corpus.search("red")) == ([A], [])
    assert len(corpus.manifest.changes) == 3


def test_export_ranks_to_a_database(corpus, tmp_path):
    command = ["export", corpus, "ranks", "--db", f"sqlite:///{tmp_path}/ranks.db"]
    assert crawlrank(*command).stdout == ""
    assert_refused(crawlrank(*command), 1, "--replace")
    assert crawlrank(*command, "--replace").returncode == 0
    with closing(sqlite3.connect(tmp_path / "ranks.db")) as database:
        rows = database.execute("select page_id, page_url, page_rank from output").fetchall()
    expected = [(str(hit.number), hit.url, hit.rank) for hit in pages(Corpus(corpus))]
    assert [(str(number), url, rank) for number, url, rank in rows] == expected


@pytest.mark.parametrize(
    ("line", "status", "phrase"),
    [
        ("build @missing -o @new", 1, "No such file"),
        ("build @empty -o @new", 1, "is empty"),
        ("build @text -o @new", 1, "is no WARC file"),
        ("build @folder -o @new", 1, "holds no .warc"),
        ("build @errors.warc -o @new", 1, "HTML page with status 200"),
        ("build @site.warc.gz -o @folder", 1, "is no corpus"),
        ("build @site.warc.gz -o @text", 1, "is no corpus"),
        ("build @site.warc.gz -o @taken", 1, "is in the way"),
        ("build @site.warc.gz -o @new --stopwords @site.warc.gz", 1, "is no list of words"),
        ("build @site.warc.gz -o @new --limit 2", 2, "warc.paths.gz"),
        ("build @site.warc.gz -o @new --iterations 0", 2, "1 or more"),
        ("build @warc.paths -o @new", 2, "--limit"),
        ("build @wet.paths -o @new --limit 1", 1, "give warc.paths.gz"),
        ("search @folder word", 1, "no corpus at"),
        ("search @text word", 1, "no corpus at"),
        ("search @missing word --top 0", 2, "1 or more"),
        ("export @missing ranks", 1, "no corpus at"),
        ("export @missing links --db sqlite://", 2, "ranks only"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(warc, tmp_path, line, status, phrase):
    files = {"empty": "", "text": "words\n", "folder/notes": "mine", "taken.partial/notes": "mine"}
    for name, text in (files | {"warc.paths": "a.warc.gz", "wet.paths": "a.warc.wet.gz"}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    write_warc(tmp_path / "errors.warc", [response(A, status=404)])
    before = sorted(tmp_path.rglob("*"))
    assert_refused(crawlrank(*line.replace("@", f"{tmp_path}/").split()), status, phrase)
    assert sorted(tmp_path.rglob("*")) == before


def test_a_users_file_inside_a_corpus_is_never_deleted(corpus, warc, tmp_path):
    assert_refused(crawlrank("export", corpus, "ranks", "-o", f"{corpus}/corpus.json"), 2, "inside")
    (tmp_path / "corpus/notes.txt").write_text("mine")
    assert_refused(crawlrank("build", warc, "-o", corpus), 1, "notes.txt")


def test_a_newer_or_damaged_corpus_is_refused(corpus, tmp_path):
    os.truncate(tmp_path / "corpus/index/00000.arrays", 500)
    assert_refused(crawlrank("search", corpus, "red"), 1, "damaged")
    manifest = tmp_path / "corpus/corpus.json"
    manifest.write_text(manifest.read_text().replace('"version": 2', '"version": 3'))
    assert_refused(crawlrank("search", corpus, "red"), 1, "format 3")


def test_a_full_disk_leaves_the_old_corpus(corpus, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    larger = write_warc(tmp_path / "larger.warc", [page(A, "word " * 10_000)])
    assert_refused(crawlrank("build", larger, "-o", corpus, preexec_fn=limit_file_size), 1, "large")
    assert crawlrank("search", corpus, "red").stdout == RANKS
    with open("/dev/full", "w") as full:  # noqa: PTH123
        assert_refused(crawlrank("export", corpus, "index", stdout=full), 1, "No space")


def test_a_closed_pipe_is_quiet(corpus):
    reader, writer = os.pipe()
    os.close(reader)
    for command in ["search", corpus, "red"], ["export", corpus, "index"]:
        assert crawlrank(*command, stdout=writer).stderr == ""
    os.close(writer)


class Archive(BaseHTTPRequestHandler):
    """Serves `server.files`. Each request first uses up one of its path's `server.faults`."""

    def do_GET(self):
        server = self.server
        server.requests.append((self.path, self.headers["Range"]))
        fault = next(server.faults.get(self.path, iter(())), None)
        if fault == "stall":
            server.stalled.set()
            server.released.wait(120)
        if fault in ("busy", "stall") or self.path not in server.files:
            return self.send_error(503 if fault else 404)
        start = int(self.headers["Range"][6:-1]) if self.headers["Range"] and server.ranges else 0
        body = server.files[self.path][start:]
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", '"1"')
        self.end_headers()
        return self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

    def do_HEAD(self):
        self.send_response(200)
        self.send_header("ETag", '"1"')
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Archive) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.handle_error = lambda *_: None  # builds are killed on purpose
        server.files = {f"/crawl/{n}.warc.gz": gzip.compress(one) for n, one in enumerate(SITE)}
        listing = "".join(f"crawl/{n}.warc.gz\n" for n in range(3))
        server.files["/warc.paths.gz"] = gzip.compress(listing.encode())
        server.requests, server.faults, server.ranges = [], {}, True
        server.stalled, server.released = threading.Event(), threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.released.set()
        server.shutdown()


@pytest.mark.parametrize("ranges", [True, False])
def test_a_download_waits_and_picks_up_where_it_broke_off(server, tmp_path, monkeypatch, ranges):
    pauses = []
    monkeypatch.setattr(patience.time, "sleep", pauses.append)
    records = [page(f"{A}{n:03}", os.urandom(20_000).hex()) for n in range(100)]
    server.files["/big.warc"], server.ranges = b"".join(records), ranges
    server.faults["/big.warc"] = iter(["busy", "busy", "cut"])
    corpus, notices = build_from([f"{server.url}/big.warc"], tmp_path / "corpus")
    assert (len(corpus), notices, pauses[:2]) == (100, [], [1, 1])
    assert [bool(wanted) for _, wanted in server.requests] == [False, False, False, True]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_build_keeps_the_old_corpus_and_its_finished_files(server, tmp_path, stop):
    output = tmp_path / "corpus"
    build_from([write_warc(tmp_path / "old.warc", [page(A, "old")])], output)
    command = ["build", f"{server.url}/warc.paths.gz", "--base-url", server.url, "--limit", "2"]
    command += ["-o", str(output)]
    server.faults["/crawl/1.warc.gz"] = iter(["stall"])
    options = {"stderr": subprocess.PIPE, "text": True, "cwd": ROOT, "start_new_session": True}
    with subprocess.Popen([*COMMAND, *command], **options) as build:
        try:
            assert server.stalled.wait(120)
            while build.poll() is None and not list(tmp_path.glob("corpus.partial/*/*.json")):
                server.released.wait(0.02)
            assert_refused(crawlrank(*command), 1, "another build")
        finally:
            os.killpg(build.pid, stop)
        assert build.stderr.read() == ("crawlrank: interrupted\n" if stop == signal.SIGINT else "")
    assert urls(Corpus(output).search("old")) == [A]

    assert crawlrank(*command).returncode == 0
    assert crawlrank("export", output, "ranks").stdout == RANKS
    asked = [path for path, _ in server.requests]
    assert [asked.count(f"/crawl/{n}.warc.gz") for n in range(3)] == [1, 2, 0]
    assert not (tmp_path / "corpus.partial").exists()


def test_a_download_that_was_no_warc_is_fetched_again(warc, tmp_path):
    good, other = status(200, warc.read_bytes(), ETag="1"), status(200, page("http://h.test/c"))
    site = {
        "/1": in_turn(good, status(200, "only its head is asked for", ETag="1")),
        "/2": in_turn(status(200, "Log in"), other),
        "/3": in_turn(status(404), good),
    }
    with serving(site) as server:
        sources = [server.url + path for path in site]
        with pytest.raises(Failure, match="404"):
            build_from(sources, tmp_path / "corpus")
        corpus, notices = build_from(sources, tmp_path / "corpus")
    assert (len(corpus), notices) == (3, [])


@pytest.mark.parametrize("tags", [[{"ETag": "1"}, {"ETag": "2"}], [{}, {}]])
def test_a_download_that_may_have_changed_is_fetched_again(tmp_path, tags):
    old, new = status(200, page(A, "old"), **tags[0]), status(200, page(A, "new"), **tags[1])
    site = {"/1": in_turn(old, new), "/2": in_turn(status(404), status(200, page(A + "2")))}
    with serving(site) as server:
        sources = [server.url + path for path in site]
        with pytest.raises(Failure, match="404"):
            build_from(sources, tmp_path / "corpus")
        assert build_from(sources, tmp_path / "corpus")[0].search("new")


def test_a_users_file_in_a_subfolder_of_a_corpus_is_never_deleted(warc, corpus):
    Path(corpus, "pages/notes.txt").write_text("mine")
    assert_refused(crawlrank("build", warc, "-o", corpus), 1, "pages/notes.txt")


def test_a_corpus_with_a_cut_manifest_can_be_built_again(warc, corpus):
    os.truncate(f"{corpus}/corpus.json", 100)
    assert_refused(crawlrank("search", corpus, "red"), 1, "damaged; build the corpus again")
    assert len(build_from([warc], corpus)[0]) == 2


def test_stop_words_may_come_by_pipe_and_options_among_the_words(warc, tmp_path):
    crawlrank("build", warc, "--stopwords", "/dev/stdin", "-o", tmp_path / "corpus", input="fox")
    found = crawlrank("search", tmp_path / "corpus", "fox", "--top", 1, "red")
    assert (found.stdout, found.stderr) == (f"{B} 0.649122807\n", "Ignored stop words: fox.\n")


def test_a_manifest_without_a_version_is_refused(corpus):
    manifest = Path(corpus, "corpus.json")
    manifest.write_text(manifest.read_text().replace('"version": 2, ', ""))
    assert_refused(crawlrank("search", corpus, "red"), 1, "format None")


def test_a_library_that_the_verb_itself_imports_is_named():
    code = "import sys; sys.modules['bs4'] = None; import crawlrank.cli as c; sys.exit(c.main())"
    command = [sys.executable, "-c", code, "crawl", "--help"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, "beautifulsoup4" in done.stderr) == (1, True)


def test_search_takes_an_order_and_words_to_leave_out(tmp_path):
    records = [page(A, "red foxes"), page(B, "red hens")]
    corpus = corpus_of(tmp_path, records).location
    assert crawlrank("search", corpus, "red", "-hens", "--top", 5).stdout == f"{A} 0.5\n"
    done = crawlrank("search", corpus, "--order", "match", "fox", "rde", "--json")
    [hit] = json.loads(done.stdout)
    assert (hit["url"], hit["score"] > 0) == (A, True)
    assert done.stderr == "No page has “rde”; searched for “red”.\n"
