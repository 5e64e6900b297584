"""The ways in which an archive is compressed: as a run of gzip members, or of zstd frames."""

from collections.abc import Callable
from compression import zstd
from dataclasses import dataclass
from functools import partial
from typing import Any

from isal import isal_zlib

GZIP_MAGIC = b"\x1f\x8b\x08"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
DICTIONARY_MAGIC = b"\x5d\x2a\x4d\x18"  # of the frame with which a .warc.zst may begin
MAX_DICTIONARY = 32 << 20  # bytes
ERRORS: tuple[type[Exception], ...] = (isal_zlib.error, zstd.ZstdError)  # type: ignore[assignment]


@dataclass(frozen=True)
class Codec:
    name: str
    magic: bytes
    decompressor: Callable[[], Any]  # for one member
    feed_size: int  # bytes; what they can swell to must fit in memory
    peek_size: int  # bytes that are sure to yield the start of a member


# The inflater copies what it is fed past a member's end, so feed it little.
GZIP = Codec("gzip", GZIP_MAGIC, partial(isal_zlib.decompressobj, wbits=31), 1 << 14, 1 << 13)


def zstd_codec(read: Callable[[int, int], bytes]) -> Codec:
    """With the file's dictionary if it has one. `read` takes an offset and a size."""
    dictionary = None
    if read(0, 4) == DICTIONARY_MAGIC:
        content = read(8, min(int.from_bytes(read(4, 4), "little"), MAX_DICTIONARY))
        try:
            if content.startswith(ZSTD_MAGIC):
                content = zstd.ZstdDecompressor().decompress(content, MAX_DICTIONARY)
            dictionary = zstd.ZstdDict(content)
        except zstd.ZstdError, ValueError:
            pass  # each frame that needs it is then reported as damaged
    return Codec("zstd", ZSTD_MAGIC, partial(zstd.ZstdDecompressor, dictionary), 1 << 10, 129 << 10)
