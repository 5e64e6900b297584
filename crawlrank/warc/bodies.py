"""The body of an archived HTTP reply, with its chunking and compression undone."""

import re
import zlib

import pyarrow as pa

from crawler import MAX_BODY

LAST_CHUNK = re.compile(rb"(?m)^0+(;.*)?\r?$")
CHUNK_SIZE = re.compile(rb"(?:\r?\n)?([0-9A-Fa-f]{1,15})[ \t]*(?:;.*)?\r?\n")
ARROW_CODECS = {"br": "brotli", "zstd": "zstd"}


class BadBody(Exception):
    """A page whose body can't be had. The message says why."""


def decoded_body(headers: dict[str, str], body: bytes) -> bytes:
    """Undo chunking and compression. Many archives have done so already, and left the header."""
    if "chunked" in headers.get("transfer-encoding", "").lower():
        body = unchunked(body)
    for coding in reversed(headers.get("content-encoding", "").lower().split(",")):
        body = decompressed(coding.strip(), body)
    if len(body) > MAX_BODY:
        raise BadBody(f"over {MAX_BODY >> 20} MiB")
    return body


def unchunked(body: bytes) -> bytes:
    chunks, position = [], 0
    while (line := CHUNK_SIZE.match(body, position)) and (size := int(line[1], 16)):
        position = line.end() + size
        chunks.append(body[line.end() : position])
    return b"".join(chunks) if line or chunks else body


def lacks_last_chunk(body: bytes) -> bool:
    """Whether it is in chunks, and stops before the empty one that ends them."""
    return bool(CHUNK_SIZE.match(body)) and not LAST_CHUNK.search(body[-1000:])


def decompressed(coding: str, body: bytes) -> bytes:
    """At most a byte over MAX_BODY."""
    if not coding or body[:64].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<") or not body:
        return body
    try:
        if coding in ("gzip", "x-gzip") and body.startswith(b"\x1f\x8b"):
            return zlib.decompressobj(31).decompress(body, MAX_BODY + 1)
        if coding == "deflate":  # servers send it both with zlib's header and without
            return zlib.decompressobj(15 if body[0] & 15 == 8 else -15).decompress(
                body, MAX_BODY + 1
            )
        if coding in ARROW_CODECS:
            stream = pa.CompressedInputStream(pa.BufferReader(body), ARROW_CODECS[coding])
            return bytes(stream.read(MAX_BODY + 1))
    except OSError, zlib.error:
        raise BadBody("undecodable body") from None
    return body
