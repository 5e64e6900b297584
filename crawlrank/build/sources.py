"""From the sources that a user names to pieces of WARC files, one for each task."""

import gzip
import re
import zlib
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from hashlib import sha256

from crawlrank.engines.interface import CAPACITY
from crawlrank.errors import Failure, Usage
from crawlrank.files import storage
from crawlrank.files.download import Download
from crawlrank.warc.records import Readable

WARC_NAME = re.compile(r"\.(warc|wat|wet)(\.gz)?$", re.IGNORECASE)
PATHS_NAME = re.compile(r"\.paths(\.gz)?$", re.IGNORECASE)
PIECES_PER_SLOT = 8  # enough that no core idles for long at the end
END = 1 << 62


@dataclass(frozen=True)
class Piece:
    """The records of a file that start from `start` up to `stop`."""

    file: storage.File  # a download's size is unknown, and given as 0
    start: int = 0
    stop: int = END
    exact: bool = True  # whether a record is known to begin at `start`

    @property
    def name(self) -> str:
        """The same in a later run, unless the file has changed."""
        return sha256(repr(self).encode()).hexdigest()[:24]


def is_web(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def open_source(location: str) -> AbstractContextManager[Readable]:
    return Download(location) if is_web(location) else storage.open_file(location)


def warc_files(sources: list[str], base_url: str, limit: int | None) -> list[storage.File]:
    """Each WARC file that the sources name, once."""
    if limit is not None and not any(map(PATHS_NAME.search, sources)):
        raise Usage("--limit counts the files of a warc.paths.gz, and no SOURCE is one")
    files = []
    for source in sources:
        listed = listed_in(source, base_url, limit) if PATHS_NAME.search(source) else [source]
        for location in listed:
            files += files_at(location)
    return sorted(set(files))


def files_at(location: str) -> list[storage.File]:
    if is_web(location):
        return [storage.File(location, 0, 0)]
    files = storage.files(location)
    if storage.is_folder(location):
        files = [file for file in files if WARC_NAME.search(file.location)]
        if not files:
            raise Failure(
                f"{location} holds no .warc or .warc.gz file; make some with `crawlrank crawl`"
            )
    elif not files:
        raise Failure(f"{location} is no regular file; save it as one first")
    return files


def listed_in(listing: str, base_url: str, limit: int | None) -> list[str]:
    """The first `limit` files of a Common Crawl warc.paths.gz."""
    with open_source(listing) as file:
        content = b"".join(iter(partial(file.read, 1 << 20), b""))
    try:
        text = gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content
        paths = [line.strip() for line in text.decode("utf-8-sig").splitlines() if line.strip()]
    except (OSError, EOFError, zlib.error, UnicodeDecodeError):
        paths = []
    if not paths or not all(map(WARC_NAME.search, paths)):
        raise Failure(f"{listing} is no list of WARC files; give a crawl's warc.paths.gz")
    if any(re.search(r"\.w[ae]t(\.gz)?$", path) for path in paths):
        raise Failure(f"{listing} lists WAT or WET files, which hold no HTML; give warc.paths.gz")
    if limit is None:
        raise Usage(f"{listing} lists {len(paths):,} files; say how many to read with --limit N")
    return [storage.join(base_url, path.lstrip("/")) for path in paths[:limit]]


def pieces_of(files: list[storage.File], slots: int, capacity: int = CAPACITY) -> list[Piece]:
    """Pieces that keep all slots busy. A download stays whole, since one request is politer."""
    share = sum(file.size for file in files) // (slots * PIECES_PER_SLOT)
    size = min(max(1 << share.bit_length(), capacity // 128), 2 * capacity)
    return [
        Piece(file, start, start + size if start + size < file.size else END, exact=start == 0)
        for file in files
        for start in range(0, file.size or 1, size)
    ]
