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
    assert not list(Path().glob(".*"))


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
    others = {module.partition(".")[0] for module in modules} - {"numpy"}
    subprocess.run([sys.executable, "-IS", "-c", f"import {', '.join(others)}"], check=True)


def test_an_old_python_is_told_in_one_line():
    ast.parse(Path("pagerank.py").read_text(), feature_version=(3, 6))  # it gets to the check
    program = "import runpy, sys; sys.version_info = (3, 8); runpy.run_path('pagerank.py')"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True)
    assert_failed_cleanly(done.returncode, done.stderr, 1, "needs Python 3.9")


def run_with_numpy(source):
    """Python looks in a script's own folder first."""
    Path("numpy.py").write_text(source)
    return subprocess.run(
        [sys.executable, "pagerank.py", "urls", "links", "1"], capture_output=True
    )


def test_an_old_numpy_is_told_in_one_line():
    done = run_with_numpy("__version__ = '1.19.5'")
    assert_failed_cleanly(done.returncode, done.stderr, 1, "numpy 1.21")


def test_ctrl_c_while_importing():
    done = run_with_numpy("raise KeyboardInterrupt")
    assert (done.returncode, done.stderr) == (130, b"")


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


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_while_reading(stop):
    os.mkfifo("pipe")
    process = start("urls pipe 1", stderr=subprocess.PIPE)
    with Path("pipe").open("wb", buffering=0) as pipe:
        pipe.write(b"a b\n" * 1_000_000)  # returns only once most of it has been read
        process.send_signal(stop)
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


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"])
def test_a_log_behind_standard_output_is_added_to(name):
    with Path("pagerank.output").open("ab") as log:
        assert start(f"urls links 1e-14 -q --output {name}", stdout=log).wait(60) == 0
    assert Path("pagerank.output").read_bytes() == b"earlier" + RANKED


def test_a_private_output_is_private_all_along():
    Path("pagerank.output").chmod(0o600)
    with pagerank.replacing("pagerank.output") as file:
        assert os.fstat(file.fileno()).st_mode & 0o777 == 0o600
    assert Path("pagerank.output").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
def test_ranks_without_a_stderr(redirection):
    line = f'"$@" urls links 1e-14 --output /dev/stdout {redirection}'
    done = subprocess.run(["sh", "-c", line, "sh", *COMMAND], capture_output=True)
    assert (done.returncode, done.stdout) == (0, RANKED)


@pytest.mark.parametrize("arguments", ["secret empty 1", "{} links 1", "urls links {}"])
def test_no_message_shows_a_password(arguments):
    url = "http://me:hunter2@a.test/"
    Path("secret").write_text(url)
    stderr = run(arguments.format(url)).stderr
    assert b"me:***@a.test" in stderr and b"hunter2" not in stderr
