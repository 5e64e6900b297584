"""WARC 1.1 records, each as a gzip member of its own."""

import base64
import hashlib
import http.client
import uuid
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime

from isal import isal_zlib

import crawler

FIELDS = "application/warc-fields"
# These describe the body as it was sent. It is stored decoded, so they are set aside by name.
OF_THE_WIRE = ("content-encoding", "transfer-encoding", "content-length")


def lines(fields: Iterable[tuple[str, object]]) -> str:
    texts = (f"{name}: {value}".replace("\r", " ").replace("\n", " ") for name, value in fields)
    return "".join(f"{text}\r\n" for text in texts)


def digest(data: bytes) -> str:
    return "sha1:" + base64.b32encode(hashlib.sha1(data, usedforsecurity=False).digest()).decode()


def record(kind: str, content_type: str, block: bytes, more: Mapping[str, str]) -> bytes:
    fields = {
        "WARC-Type": kind,
        "WARC-Record-ID": f"<urn:uuid:{uuid.uuid4()}>",
        "WARC-Date": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}",
        **more,
        "WARC-Block-Digest": digest(block),
        "Content-Type": content_type,
        "Content-Length": len(block),
    }
    whole = b"WARC/1.1\r\n%s\r\n%s\r\n\r\n" % (lines(fields.items()).encode(), block)
    return isal_zlib.compress(whole, level=1, wbits=31)


def info_record(fields: Iterable[tuple[str, object]]) -> bytes:
    return record("warcinfo", FIELDS, lines(fields).encode(), {})


def metadata_record(url: str, fields: Iterable[tuple[str, object]]) -> bytes:
    return record("metadata", FIELDS, lines(fields).encode(), {"WARC-Target-URI": url})


def response_record(reply: crawler.Reply) -> bytes:
    """A reply whose body wasn't downloaded is marked as truncated. Cookies are left out."""
    body = reply.body or b""
    headers = [
        (f"X-Crawler-{name}" if name.lower() in OF_THE_WIRE else name, value)
        for name, value in reply.headers.items()
        if not name.lower().startswith("set-cookie")
    ]
    head = f"HTTP/1.1 {reply.status} {http.client.responses.get(reply.status, '')}\r\n"
    head += lines([*headers, ("Content-Length", len(body))]) + "\r\n"
    fields = {"WARC-Target-URI": reply.url, "WARC-Payload-Digest": digest(body)}
    if reply.address:
        fields["WARC-IP-Address"] = reply.address
    if reply.body is None:
        fields["WARC-Truncated"] = "unspecified"
    block = head.encode("latin-1", "replace") + body
    return record("response", "application/http; msgtype=response", block, fields)
