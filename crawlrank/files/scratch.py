"""Folders in TMPDIR. Those of a run that was killed are cleared by the next."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from crawlrank.errors import Failure
from crawlrank.files.locks import locked

PREFIX = "crawlrank-"
MARKER = ".crawlrank-scratch"  # so that a user's own folder of such a name is left alone


@contextmanager
def scratch_folder() -> Iterator[str]:
    clear_abandoned(tempfile.gettempdir())
    with tempfile.TemporaryDirectory(prefix=PREFIX) as folder:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            with suppress(OSError):  # where there are no locks, it is never taken as abandoned
                fcntl.flock(descriptor, fcntl.LOCK_EX)
                Path(folder, MARKER).touch()
            yield folder
        finally:
            os.close(descriptor)


@cache
def clear_abandoned(parent: str) -> None:
    for folder in Path(parent).glob(f"{PREFIX}*"):
        with suppress(OSError, Failure):
            if (folder / MARKER).stat().st_uid == os.getuid():
                with locked(folder, "run"):
                    shutil.rmtree(folder)
