"""The part of storage that a search needs. For a plain path, it imports nothing that is slow."""

import os
import re
lazy from urllib.parse import unquote

lazy from crawlrank.files.storage import open_file

URI = re.compile(r"(?P<scheme>[A-Za-z][A-Za-z0-9+.-]+)://(?P<host>[^/]*)(?P<path>.*)", re.DOTALL)


def path_of(location: str) -> str | None:
    """The path on this machine, or None for a remote location."""
    uri = URI.fullmatch(location)
    if not uri:
        return location
    return unquote(uri["path"]) if uri["scheme"].lower() == "file" else None


def is_uri(location: str) -> bool:
    return bool(URI.fullmatch(location))


def trimmed(location: str) -> str:
    """Without any end `/`, but for the two of a URI that has no host, as `hdfs:///` hasn't."""
    return re.sub(r"(?<!:)(?<!:/)/+$", "", location)


def absolute(location: str) -> str:
    """The same place from any working folder: an absolute path or a remote URI, with no end `/`."""
    path = path_of(location)
    return trimmed(location) if path is None else os.path.realpath(path)


def read(location: str, size: int | None = None) -> bytes:
    """A file's bytes, or a pipe's: all, or up to `size`."""
    path = path_of(location)
    with open_file(location) if path is None else open(path, "rb") as file:  # noqa: PTH123
        return bytes(file.read(size))
