"""From the sources that a user names to pieces of WARC files and folders, one for each task."""

import gzip
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from hashlib import sha256

from crawlrank.build.crawls import CrawlFile, counting
from crawlrank.build.folders import HTML_NAME, Folder, folder_at
from crawlrank.engines.interface import CAPACITY
from crawlrank.errors import Failure, Usage
from crawlrank.files import storage
from crawlrank.files.download import is_web
from crawlrank.files.streams import open_stream
from crawlrank.warc import wacz
from crawlrank.warc.crawl_folder import Manifest
from crawlrank.warc.revisits import Revisit

# Also `b.warc (1).gz` and `b.warc.gz.open`, but no index, checksum or page that is named after one.
WARC_NAME = re.compile(
    r"""^(?!.*\.(cdxj?|idx|md5|sha\d*|txt|json|log|xml|x?html?|paths|torrent)(\.gz)?$)
    .*(\.(warc|wacz)\b[^/]* | \.(arc|wat|wet)([ ]?\(\d+\))?(\.gz|\.zst)?(\.open)?)$""",
    re.IGNORECASE | re.VERBOSE,
)
WACZ_NAME = re.compile(r"\.wacz\b[^/]*$", re.IGNORECASE)
PATHS_NAME = re.compile(r"\.paths(\.gz)?$", re.IGNORECASE)
PIECES_PER_SLOT = 8  # enough that no core idles for long at the end
REMOTE_PIECES_PER_SLOT = 2  # each costs two requests
END = 1 << 62

Source = storage.File | Folder


@dataclass(frozen=True)
class Entry(storage.File):
    """A WARC file in the WACZ at `location`. Its `size` is 0 unless it can be read in pieces."""

    name: str
    zip_size: int


@dataclass(frozen=True)
class Piece:
    """The records of a file that start from `start` up to `stop`."""

    file: storage.File  # a download's size is unknown, and given as 0
    start: int = 0
    stop: int = END
    exact: bool = True  # whether a record is known to begin at `start`
    # A crawl vouches for all its records as of one date, though an unchanged page's is older.
    date: str = ""
    obeys_nofollow: bool = False  # as its crawl did
    revisits: tuple[Revisit, ...] = ()  # if any, only their originals are wanted

    @property
    def source(self) -> str:
        """Its file, as notices name it."""
        file = self.file
        return f"{file.location} ({file.name})" if isinstance(file, Entry) else file.location

    @property
    def name(self) -> str:
        """The same in a later run, unless the file has changed."""
        return sha256(repr(self).encode()).hexdigest()[:24]


def has_listing(sources: list[str]) -> bool:
    return any(map(PATHS_NAME.search, sources))


def sources_of(names: list[str], base_url: str | None, limit: int | None) -> list[Source]:
    """The WARC files and the folders of HTML. `base_url` is for a listing if there is one."""
    site = None if has_listing(names) else base_url
    folders, others = [], []
    for name in names:
        path = None if is_web(name) else storage.local_path(name)
        if site and path and path.is_dir() and (folder := folder_at(path, site)).pages:
            folders.append(folder)
        else:
            others.append(name)
    return [*dict.fromkeys(folders), *warc_files(others, base_url or "", limit)]


def warc_files(sources: list[str], base_url: str, limit: int | None) -> list[storage.File]:
    """Each WARC file that the sources name, once."""
    if limit is not None and not has_listing(sources):
        raise Usage("--limit counts the files of a warc.paths.gz, and no SOURCE is one")
    files = []
    for source in sources:
        listed = listed_in(source, base_url, limit) if PATHS_NAME.search(source) else [source]
        for location in listed:
            files += files_at(location)
    # A crawl's file may also be named alone. It keeps its crawl.
    files.sort(key=lambda file: (file.location, isinstance(file, CrawlFile)))
    return list({Piece(file).source: file for file in files}.values())


def files_at(location: str) -> list[storage.File]:
    if is_web(location):
        return unzipped(storage.File(location, 0, 0))
    files = storage.files(location)
    if storage.is_folder(location):
        locations = [file.location for file in files]
        files = counting([file for file in files if WARC_NAME.search(file.location)], locations)
        if not files and any(map(HTML_NAME.search, locations)):
            raise Usage(
                f"{location} holds HTML and no WARC file; to index a folder of HTML on this "
                "machine, give its address with --base-url URL"
            )
        if not files:
            raise Failure(
                f"{location} holds no .warc, .arc or .wacz file; make some with `crawlrank crawl`"
            )
    elif not files:
        raise Failure(f"{location} is no regular file; save it as one first")
    return [one for file in files for one in unzipped(file)]


def unzipped(file: storage.File) -> list[storage.File]:
    """A WACZ's WARC files. Any other file is read as it is, and so is a WACZ that is cut off."""
    is_download = is_web(file.location)
    may_be_warc = is_download or WARC_NAME.search(file.location)
    if (
        may_be_warc
        and not WACZ_NAME.search(file.location)
        and not storage.local_path(file.location)
    ):
        return [file]  # a look at it would cost a request
    with open_stream(file.location, 0, 0) as stream:
        if stream.read(len(wacz.MAGIC)) != wacz.MAGIC:
            return [file]
        size = stream.size if is_download else file.size
        stream.seek(0)
        entries = [one for one in wacz.entries(stream, size) if WARC_NAME.search(one.filename)]
    files: list[storage.File] = []
    for entry in entries:
        can_cut = entry.compress_type == zipfile.ZIP_STORED and not is_download
        length = min(entry.file_size, size) if can_cut else 0
        files.append(Entry(file.location, length, file.modified, entry.filename, size))
    return files or [file]


def listed_in(listing: str, base_url: str, limit: int | None) -> list[str]:
    """The first `limit` files of a Common Crawl warc.paths.gz."""
    with open_stream(listing) as file:
        content = b"".join(iter(partial(file.read, 1 << 20), b""))
    try:
        text = gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content
        paths = [line.strip() for line in text.decode("utf-8-sig").splitlines() if line.strip()]
    except OSError, EOFError, zlib.error, UnicodeDecodeError:
        paths = []
    if not paths or not all(map(WARC_NAME.search, paths)):
        raise Failure(f"{listing} is no list of WARC files; give a crawl's warc.paths.gz")
    if any(re.search(r"\.w[ae]t(\.gz)?$", path) for path in paths):
        raise Failure(f"{listing} lists WAT or WET files, which hold no HTML; give warc.paths.gz")
    if limit is None:
        raise Usage(f"{listing} lists {len(paths):,} files; say how many to read with --limit N")
    return [storage.join(base_url, path.lstrip("/")) for path in paths[:limit]]


def pieces_of(
    sources: Sequence[Source], slots: int, capacity: int = CAPACITY
) -> list[Piece | Folder]:
    """Pieces that keep all slots busy. A download stays whole, since one request is politer."""
    is_local = all(storage.local_path(source.location) for source in sources)
    count = slots * (PIECES_PER_SLOT if is_local else REMOTE_PIECES_PER_SLOT)
    share = sum(source.size for source in sources) // count
    size = min(max(1 << share.bit_length(), capacity // 128), 2 * capacity)
    return [piece for source in sources for piece in pieces_in(source, size)]


def pieces_in(source: Source, size: int) -> Iterator[Piece | Folder]:
    if isinstance(source, Folder):
        yield from source.pieces(size)
        return
    file, crawl = source, Manifest()
    if isinstance(source, CrawlFile):  # a task needn't be sent the whole manifest
        file = storage.File(source.location, source.size, source.modified)
        crawl = source.crawl.manifest
    for start in range(0, file.size or 1, size):
        stop = start + size if start + size < file.size else END
        yield Piece(file, start, stop, start == 0, crawl.date, crawl.nofollow)
