"""A server light enough not to be what a crawl benchmark measures: server.py SITE LATENCY.

SITE is a folder, or the size of the sample site. It prints its port, and serves from memory.
"""

import asyncio
import random
import sys
from pathlib import Path
from urllib.parse import unquote

from tests.sample_site import html_of, item


def load(site):
    if site.isdigit():
        size = int(site)
        paths = [item(n)[0] for n in range(size)]
        return {path: html_of(path, size).encode() for path in paths}, size
    files = Path(site).rglob("*.html")
    return {f"/{file.relative_to(site)}": file.read_bytes() for file in files}, 0


class Connection(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport, self.received = transport, b""

    def data_received(self, data):
        self.received += data
        if self.received.endswith(b"\r\n\r\n"):
            path, self.received = unquote(self.received.split()[1]).partition("?")[0], b""
            body = PAGES.get(path) or ((SIZE and html_of(path, SIZE)) or "").encode()
            head = b"HTTP/1.1 %s\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n"
            reply = head % (b"200 OK" if body else b"404 Not Found", len(body)) + body
            if LATENCY:
                wait = random.uniform(0, 2 * LATENCY)
                asyncio.get_running_loop().call_later(wait, self.transport.write, reply)
            else:
                self.transport.write(reply)


async def main():
    server = await asyncio.get_running_loop().create_server(Connection, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    (PAGES, SIZE), LATENCY = load(sys.argv[1]), float(sys.argv[2])
    asyncio.run(main())
