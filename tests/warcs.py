"""Tiny builders of WARC files: `write_warc(path, [page(url, "text", links), redirect(a, b)])`."""

import gzip
import uuid
from html import escape

DATE = "2024-01-01T00:00:00Z"


def record(kind, url, block, content_type, date=DATE, ip=None, fields=()):
    lines = [
        "WARC/1.1",
        f"WARC-Type: {kind}",
        f"WARC-Record-ID: <urn:uuid:{uuid.uuid5(uuid.NAMESPACE_URL, kind + url + date)}>",
        f"WARC-Date: {date}",
        f"WARC-Target-URI: {url}",
        *([f"WARC-IP-Address: {ip}"] if ip else []),
        *(f"{name}: {value}" for name, value in dict(fields).items()),
        f"Content-Type: {content_type}",
        f"Content-Length: {len(block)}",
    ]
    return "\r\n".join(lines).encode() + b"\r\n\r\n" + block + b"\r\n\r\n"


def response(url, body=b"", status=200, headers=(), **options):
    """A response record. `options` are `date`, `ip` and further WARC `fields`."""
    headers = {"Content-Type": "text/html; charset=utf-8", **dict(headers)}
    lines = [f"HTTP/1.1 {status} Reply", *(f"{name}: {value}" for name, value in headers.items())]
    body = body.encode() if isinstance(body, str) else body
    block = "\r\n".join(lines).encode() + b"\r\n\r\n" + body
    return record("response", url, block, "application/http; msgtype=response", **options)


def page(url, text="", links=(), title="", **options):
    anchors = "".join(f'<a href="{escape(link)}"></a>' for link in links)
    return response(url, f"<title>{escape(title)}</title><p>{escape(text)}</p>{anchors}", **options)


def redirect(url, target, status=301, **options):
    return response(url, status=status, headers={"Location": target}, **options)


def no_reply(url, reason, **options):
    block = f"fetch-error: {reason}\r\n".encode()
    return record("metadata", url, block, "application/warc-fields", **options)


def write_warc(path, records):
    """Write the records, each as its own gzip member if the name ends in .gz; return the path."""
    with path.open("wb") as file:
        for one in records:
            file.write(gzip.compress(one, 6, mtime=0) if path.suffix == ".gz" else one)
    return path
