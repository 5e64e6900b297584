"""A server light enough not to be what a crawl benchmark measures: server.py SITE LATENCY.

SITE is a folder, the size of the sample site, or `hosts` for many small sites on 127.0.1.N. It
prints its port and serves from memory. For each line of input it prints, as JSON, what it has
served since the last.
"""

import asyncio
import json
import mimetypes
import random
import sys
import time
import zlib
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from tests.sample_site import html_of, item

HOSTS = [f"127.0.1.{number}" for number in range(1, 201)]
SLOW_HOSTS = HOSTS[::10]
PAGES_A_HOST = 15


def load(site):
    if site == "hosts":
        links = "".join(f"<a href=/{n}.html>" for n in range(PAGES_A_HOST)).encode()
        return dict.fromkeys(["/", *(f"/{n}.html" for n in range(PAGES_A_HOST))], links), 0
    if site.isdigit():
        size = int(site)
        paths = [item(n)[0] for n in range(size)]
        return {path: html_of(path, size).encode() for path in paths}, size
    files = (file for file in Path(site).rglob("*") if file.is_file())
    return {f"/{file.relative_to(site)}": file.read_bytes() for file in files}, 0


@cache
def resource(path, is_slow):
    """The body, its type and its ETag."""
    body = PAGES.get(path) or ((SIZE and html_of(path, SIZE)) or "").encode()
    if is_slow and path == "/robots.txt":
        body = b"User-agent: *\nCrawl-delay: 1"
    kind = mimetypes.guess_type(path)[0] or "text/html"
    return body, kind.encode(), b'"%x"' % zlib.crc32(body)


def reply_to(request, is_slow):
    method, target = request.split(maxsplit=2)[:2]
    body, kind, etag = resource(unquote(target).partition("?")[0], is_slow)
    if b"If-None-Match: " + etag in request:
        return b"HTTP/1.1 304 Not Modified\r\nETag: %s\r\n\r\n" % etag
    head = b"HTTP/1.1 %s\r\nContent-Type: %s\r\nContent-Length: %d\r\nETag: %s\r\n\r\n"
    head %= (b"200 OK" if body else b"404 Not Found", kind, len(body), etag)
    return head if method == b"HEAD" else head + body


class Connection(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport, self.received = transport, b""
        self.is_slow = transport.get_extra_info("sockname")[0] in SLOW_HOSTS

    def data_received(self, data):
        self.received += data
        if self.received.endswith(b"\r\n\r\n"):
            reply, self.received = reply_to(self.received, self.is_slow), b""
            wait = random.uniform(0, 2 * LATENCY)
            SERVED.append([time.monotonic(), wait, len(reply), self.is_slow])
            if LATENCY:
                asyncio.get_running_loop().call_later(wait, self.transport.write, reply)
            else:
                self.transport.write(reply)


def report():
    if not sys.stdin.readline():
        sys.exit()
    print(json.dumps(SERVED), flush=True)
    SERVED.clear()


async def main():
    loop = asyncio.get_running_loop()
    server = await loop.create_server(Connection, "127.0.0.1", 0)
    port = server.sockets[0].getsockname()[1]
    if sys.argv[1] == "hosts":
        await loop.create_server(Connection, HOSTS, port)
    loop.add_reader(sys.stdin, report)
    print(port, flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    (PAGES, SIZE), LATENCY, SERVED = load(sys.argv[1]), float(sys.argv[2]), []
    asyncio.run(main())
