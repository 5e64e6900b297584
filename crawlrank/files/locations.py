"""Paths and URIs, for readers that must start without importing pyarrow."""

import os


def is_uri(location: str) -> bool:
    return "://" in location


def absolute(location: str) -> str:
    """As storage.absolute, but a plain path doesn't pay for importing pyarrow."""
    if not is_uri(location):
        return os.path.realpath(location)
    from crawlrank.files import storage

    return storage.absolute(location)


def read(location: str) -> bytes:
    if not is_uri(location):
        with open(location, "rb") as file:  # noqa: PTH123 (pathlib is slow to import)
            return file.read()
    from crawlrank.files import storage

    return storage.read(location)
