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
REVISIT = "http://netpreserve.org/warc/1.1/revisit"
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
    """A reply whose body wasn't downloaded is marked as truncated."""
    body = reply.body or b""
    fields = {"WARC-Payload-Digest": digest(body)}
    if reply.body is None:
        fields["WARC-Truncated"] = "unspecified"
    return reply_record("response", reply, body, fields)


def revisit_record(reply: crawler.Reply) -> bytes:
    """For a 304, or for a body that is stored already."""
    fields = {"WARC-Refers-To-Target-URI": reply.url}
    if reply.body is None:
        fields["WARC-Profile"] = f"{REVISIT}/server-not-modified"
    else:
        fields["WARC-Profile"] = f"{REVISIT}/identical-payload-digest"
        fields["WARC-Payload-Digest"] = digest(reply.body)
    return reply_record("revisit", reply, b"", fields)


def reply_record(kind: str, reply: crawler.Reply, body: bytes, more: dict[str, str]) -> bytes:
    """Cookies are left out, since an archive gets passed around."""
    headers = [
        (f"X-Crawler-{name}" if name.lower() in OF_THE_WIRE else name, value)
        for name, value in reply.headers.items()
        if not name.lower().startswith("set-cookie")
    ]
    head = f"HTTP/1.1 {reply.status} {http.client.responses.get(reply.status, '')}\r\n"
    head += lines([*headers, ("Content-Length", len(body))]) + "\r\n"
    fields = {"WARC-Target-URI": reply.url} | more
    if reply.address:
        fields["WARC-IP-Address"] = reply.address
    block = head.encode("latin-1", "replace") + body
    return record(kind, "application/http; msgtype=response", block, fields)
