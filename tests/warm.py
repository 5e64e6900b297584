"""Run a Python command in a process of its own that has the libraries imported already.

Importing them is most of what a small command does, and the tests run a thousand commands. Our own
code is still imported afresh. With CRAWLRANK_TEST_COLD set, every command starts a new interpreter.
"""

import gc
import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

LIBRARIES = ["bs4", "numpy", "pyarrow.compute", "pyarrow.parquet", "pycurl", "requests"]
LIBRARIES += ["selectolax.lexbor", "sqlalchemy.dialects.mysql", "sqlalchemy.dialects.sqlite"]
# Python or a library may read any other variable as it starts.
READ_LATE = {"PYTHONPATH", "http_proxy", "https_proxy", "MYSQL_PWD"}

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(LIBRARIES)  # it passes over any that aren't installed


def run(command, cwd=None, env=None, timeout=600, **options):
    """subprocess.run with the output as text, for Python with a script, `-m` or `-c`."""
    command, env = list(map(str, command)), dict(env or os.environ)
    changed = {name for name, _ in env.items() - os.environ.items()}
    is_usual = command[0] == sys.executable and changed <= READ_LATE and not options
    if not is_usual or os.environ.get("CRAWLRANK_TEST_COLD"):
        usual = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        return subprocess.run(command, cwd=cwd, env=env, timeout=timeout, **usual | options)
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, "stdout"), Path(folder, "stderr")]
        process = FORKS.Process(target=become, args=(command[1:], cwd or Path.cwd(), env, outputs))
        process.start()
        try:
            process.join(timeout)
            if process.exitcode is None:
                raise subprocess.TimeoutExpired(command, timeout)
        finally:
            process.kill()
        printed = (file.read_text("utf-8") for file in outputs)
        return subprocess.CompletedProcess(command, process.exitcode, *printed)


def become(arguments, cwd, env, outputs):
    gc.freeze()  # or each collection would copy the libraries' memory
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for descriptor, path in enumerate(outputs, 1):
        with path.open("wb") as file:
            os.dup2(file.fileno(), descriptor)
    if arguments[0] == "-m":
        sys.argv = arguments[1:]
        runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
    elif arguments[0] == "-c":
        sys.argv = ["-c", *arguments[2:]]
        exec(arguments[1], {"__name__": "__main__"})
    else:
        sys.argv = arguments
        runpy.run_path(arguments[0], run_name="__main__")
