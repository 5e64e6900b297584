"""Keep two runs on one machine from writing the same folder."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

from crawlrank.errors import Failure


@contextmanager
def locked(folder: str | os.PathLike[str], job: str) -> Iterator[None]:
    """Hold a local folder. The system lets go of it if the process is killed."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Failure(f"another {job} is writing {folder}; wait for it to end") from None
        yield
    finally:
        os.close(descriptor)
