"""pagerank.py as it is handed in: one file in an empty folder, run as a process."""

import ast
import os
import pty
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import pagerank

COMMAND = [sys.executable, "-I", "pagerank.py"]
RANKED = b"b 0.649122807\na 0.350877193\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(pagerank.__file__, tmp_path)
    files = {"urls": "a\nb\n", "links": "a b\n", "others": "x y\n", "empty": ""}
    for name, text in (files | {"pagerank.output": "earlier"}).items():
        Path(name).write_text(text)


def run(arguments, **options):
    return subprocess.run([*COMMAND, *arguments.split()], capture_output=True, **options)


def assert_failed_cleanly(status, stderr, expected_status, cause):
    assert (status, stderr.count(b"\n")) == (expected_status, 1), stderr
    assert cause in stderr.decode()
    assert Path("pagerank.output").read_text() == "earlier"
    assert not list(Path().glob("*.tmp"))


def test_ranks_and_sums_up():
    done = run("urls links 1 --iterations 200")
    assert (done.returncode, done.stdout) == (0, b"")
    assert Path("pagerank.output").read_bytes() == RANKED
    summary = b"2 pages, 1 links, 0 links dropped, 200 iterations, sum 1.000; "
    assert done.stderr == summary + b"pagerank.output begins:\n" + RANKED


def test_quiet_says_nothing():
    done = run("urls links 1e-14 -q --output scores")
    assert (done.returncode, done.stderr, Path("scores").read_bytes()) == (0, b"", RANKED)


def test_imports_only_the_standard_library_and_numpy():
    modules = set()
    for node in ast.walk(ast.parse(Path("pagerank.py").read_text())):
        if isinstance(node, ast.Import):
            modules |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            modules.add(node.module)
    assert {module.partition(".")[0] for module in modules} - sys.stdlib_module_names == {"numpy"}


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        *[(f"urls links {bad}", 2, "THRESHOLD") for bad in ["0", "-1", "nan", "inf", "abc", ""]],
        *[(f"urls links 1 --damping {bad}", 2, "--damping") for bad in ["-1", "85", "nan", "x"]],
        ("urls links 1 --iterations 0", 2, "--iterations"),
        ("urls links 1 --dangling keep", 2, "spread"),
        ("urls links 1 --output ./links", 2, "would replace the input"),
        ("missing links 1", 1, "can't read missing: No such file"),
        ("urls missing 1", 1, "can't read missing: No such file"),
        ("urls . 1", 1, "Is a directory"),
        ("empty links 1", 1, "lists no pages"),
        ("links urls 1", 1, "swapped"),
        ("urls urls 1", 1, "swapped"),
        ("urls others 1", 1, "starts at a listed page"),
        ("urls links 1 --output missing/scores", 1, "can't write missing/scores"),
        ("urls links 1 --output .", 1, "Is a directory"),
    ],
)
def test_a_failure_is_one_line_and_loses_nothing(arguments, status, cause):
    done = run(arguments)
    assert_failed_cleanly(done.returncode, done.stderr, status, cause)


def test_a_write_that_fails_midway_loses_nothing():
    done = run("urls links 1", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9)))
    assert_failed_cleanly(done.returncode, done.stderr, 1, "can't write pagerank.output")


def start(arguments, **options):
    def hear_ctrl_c():  # a shell's background jobs inherit deafness to it
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    return subprocess.Popen([*COMMAND, *arguments.split()], preexec_fn=hear_ctrl_c, **options)


def test_ctrl_c_while_reading():
    os.mkfifo("pipe")
    process = start("urls pipe 1", stderr=subprocess.PIPE)
    with Path("pipe").open("wb", buffering=0) as pipe:
        pipe.write(b"a b\n" * 1_000_000)  # returns only once most of it has been read
        process.send_signal(signal.SIGINT)
    _, stderr = process.communicate(timeout=60)
    assert_failed_cleanly(process.returncode, stderr, 130, "interrupted")


def test_progress_on_a_terminal_and_ctrl_c_while_iterating():
    screen, terminal = pty.openpty()
    process = start("urls links 1 --iterations 1000000000", stderr=terminal)
    os.close(terminal)
    shown = b""
    while b"iteration 2: change" not in shown:
        shown += os.read(screen, 4096)
    process.send_signal(signal.SIGINT)
    while not shown.endswith(b"\n"):
        shown += os.read(screen, 4096)
    assert_failed_cleanly(process.wait(60), shown, 130, "pagerank: interrupted")
    os.close(screen)


def test_reads_a_pipe_and_writes_to_one():
    done = run("urls /dev/stdin 1e-14 -q --output /dev/stdout", input=b"a b\n")
    assert (done.returncode, done.stdout) == (0, RANKED)


def test_a_closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    process = start("urls links 1 --output /dev/stdout", stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    _, stderr = process.communicate(timeout=60)
    assert_failed_cleanly(process.returncode, stderr, 1, "Broken pipe")


def test_output_goes_through_a_symbolic_link():
    Path("latest").symlink_to("pagerank.output")
    run("urls links 1e-14 --output latest", check=True)
    assert Path("latest").is_symlink()
    assert Path("pagerank.output").read_bytes() == RANKED
