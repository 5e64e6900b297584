"""All that the later stages know of a URL: 16 bytes, which a page's links share end to end."""

import struct
from functools import lru_cache
from zlib import crc32

import numpy as np
import pyarrow as pa

import crawler
from crawlrank.files.arrays import Array
from crawlrank.files.tables import string_arrays
from crawlrank.graph.urlkey import url_key

KEYS = np.dtype([("key", "<u8"), ("letters", "<u4"), ("site", "<u4")])
PACK = struct.Struct("<QII").pack
NO_KEYS = bytes(KEYS.itemsize)
MAY_BE_PAGE = 1  # the last bit of `site`


@lru_cache(1 << 18)
def link_keys(url: str) -> bytes:
    """The URL's key, a checksum of its very letters, and one of its host."""
    host = crawler.split(url).host.removeprefix("www.")
    site = crc32(host.encode()) & ~MAY_BE_PAGE | crawler.may_be_page(url)
    return PACK(url_key(url), crc32(url.encode()), site)


def joined_keys(anchors: list[tuple[str, str]]) -> bytes:
    return b"".join([link_keys(url) for url, _ in anchors])


def unpacked(column: pa.ChunkedArray) -> tuple[Array, Array]:
    """A column's KEYS, and how many each row has."""
    data, offsets = string_arrays(pa.chunked_array([column.combine_chunks().view(pa.string())]))
    return data.view(KEYS), np.diff(offsets) // KEYS.itemsize


def spellings_of(keys: Array) -> Array:
    """A number for each URL as it is written. Its key alone takes `%7E` for `~`."""
    spellings: Array = keys["key"] ^ keys["letters"]
    return spellings
