"""Tiny builders of WARC files: `write_warc(path, [page(url, "text", links), redirect(a, b)])`."""

import gzip
import uuid
from html import escape

DATE = "2024-01-01T00:00:00Z"
ARC_HEAD = (
    b"filedesc://a.arc 0.0.0.0 20040101000000 text/plain 65\n"
    b"1 0 Test\nURL IP-address Archive-date Content-type Archive-length\n\n"
)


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
    if not body:
        headers.setdefault("Content-Length", 0)
    lines = [f"HTTP/1.1 {status} Reply", *(f"{name}: {value}" for name, value in headers.items())]
    body = body.encode() if isinstance(body, str) else body
    block = "\r\n".join(lines).encode() + b"\r\n\r\n" + body
    return record("response", url, block, "application/http; msgtype=response", **options)


def page(url, text="", links=(), title="", **options):
    anchors = "".join(f'<a href="{escape(link)}"></a>' for link in links)
    return response(url, f"<title>{escape(title)}</title><p>{escape(text)}</p>{anchors}", **options)


def redirect(url, target, status=301, **options):
    return response(url, status=status, headers={"Location": target}, **options)


def revisit(url, status=200, head="Content-Type: text/html", **options):
    block = f"HTTP/1.1 {status} Reply\r\n{head}\r\n\r\n".encode()
    return record("revisit", url, block, "application/http; msgtype=response", **options)


def arc_record(url, text):
    block = f"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<p>{escape(text)}".encode()
    return f"{url} 192.0.2.1 20040101000000 text/html {len(block)}\n".encode() + block + b"\n"


def no_reply(url, reason, **options):
    block = f"fetch-error: {reason}\r\n".encode()
    return record("metadata", url, block, "application/warc-fields", **options)


def write_warc(path, records):
    """Write the records, each as its own gzip member if the name ends in .gz; return the path."""
    with path.open("wb") as file:
        for one in records:
            file.write(gzip.compress(one, 6, mtime=0) if path.suffix == ".gz" else one)
    return path
