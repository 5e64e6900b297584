"""Run crawlrank as users do, wait for things to happen, and make small data sets."""

import os
import pty
import random
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from tests import warm

ROOT = Path(__file__).parents[1]


def start(*arguments, env=None, **options):
    """Python, with these arguments, in a process group of its own."""
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": str(ROOT)} | (env or {}),
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options,
        encoding="utf-8",
        start_new_session=True,
    )


def finish(process):
    output, errors = process.communicate(timeout=600)
    return subprocess.CompletedProcess(process.args, process.returncode, output, errors)


def run(*arguments, env=None, **options):
    """A crawlrank command, to its end."""
    env = os.environ | {"PYTHONPATH": str(ROOT)} | (env or {})
    return warm.run([sys.executable, "-m", "crawlrank", *arguments], env=env, **options)


def output_of(*arguments, **options):
    """What a crawlrank command prints. It must succeed."""
    done = run(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def complaint_of(*arguments, status=1, **options):
    """The one line that a crawlrank command fails with."""
    done = run(*arguments, **options)
    assert (done.returncode, len(done.stderr.splitlines())) == (status, 1), done.stderr
    assert not done.stdout
    return done.stderr


def on_terminal(*arguments, **options):
    """What a terminal gets from a crawlrank command, with every step of a bar. It must succeed."""
    screen, terminal = pty.openpty()
    env = {"TERM": "vt100", "NO_COLOR": "", "TQDM_MININTERVAL": "0"} | options.pop("env", {})
    options = {"stdout": terminal, "stderr": terminal} | options
    process = start("-m", "crawlrank", *arguments, env=env, **options)
    os.close(terminal)
    shown = b""
    with suppress(OSError), os.fdopen(screen, "rb", 0) as file:
        while more := file.read(4096):
            shown += more
    assert finish(process).returncode == 0, shown
    return shown.decode().replace("\r\n", "\n")


def command_of(process):
    """Its words, or none if it has ended."""
    with suppress(psutil.Error):
        return process.cmdline()
    return []


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def free_ports(count):
    """They lie below those that the system hands out, so none is taken while a server starts."""
    ports = set()
    while len(ports) < count:
        port = random.SystemRandom().randrange(20_000, 32_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            ports.add(port)
    return list(ports)


def dataset(folder, **files):
    """A data set of three pages, with any of its files as given instead."""
    usual = {
        "keyvalue": "0\thttp://a.test/\n1\thttp://a.test/b,c;d\n2\thttp://a.test/é 'x' \"y\"\n",
        "transition": "0\t1,2\n1\t2\n2\t\n",
        "pr0": "0\t1\n1\t1\n2\t1\n",
    }
    for name, content in (usual | files).items():
        if content is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def random_dataset(folder, pages, seed=0):
    draw = random.Random(seed)
    lists = (",".join(map(str, draw.sample(range(pages), draw.randrange(5)))) for _ in range(pages))
    return dataset(
        folder,
        keyvalue="".join(f"{n}\thttp://a.test/{n}\n" for n in range(pages)),
        transition="".join(f"{n}\t{targets}\n" for n, targets in enumerate(lists)),
        pr0="".join(f"{n}\t1\n" for n in range(pages)),
    )
