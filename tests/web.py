"""A real HTTP server on loopback, which can also play other hosts as their proxy.

A site is a mapping (or a function) from a path, or behind the proxy a whole URL, to a reply.
A reply is a function of the request handler; `page`, `redirect` and `status` build the usual ones.
"""

import contextlib
import mimetypes
import os
import random
import socket
import ssl
import struct
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


def status(code, body=b"", content_type="text/html", **headers):
    def reply(handler):
        data = body.encode() if isinstance(body, str) else body
        handler.send_response(code)
        fields = {"Content-Type": content_type, "Content-Length": len(data)}
        fields |= {name.replace("_", "-"): value for name, value in headers.items()}
        for name, value in fields.items():
            handler.send_header(name, value)
        handler.end_headers()
        if handler.command != "HEAD":
            handler.wfile.write(data)

    return reply


def raw(data):
    return lambda handler: handler.wfile.write(data)


def page(*hrefs, text=""):
    return status(200, text + "".join(f'<a href="{href}">link</a> ' for href in hrefs))


def redirect(location, code=301, **headers):
    return status(code, Location=location, **headers)


def robots(text):
    return status(200, text, "text/plain")


def after(seconds, reply):
    return lambda handler: (time.sleep(seconds), reply(handler))


def in_turn(*replies):
    """Each reply once, then the last for ever."""
    left = list(replies)
    return lambda handler: (left.pop(0) if len(left) > 1 else left[0])(handler)


def reset(handler):
    handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    handler.close_connection = True


def trickle(at_once, slowly):
    def reply(handler):
        handler.wfile.write(at_once)
        for byte in slowly:
            time.sleep(0.05)
            handler.wfile.write(bytes([byte]))

    return reply


def folder(root):
    """A site of the files in a folder."""

    def site(path):
        file = root / unquote(path.partition("?")[0]).lstrip("/")
        file = file / "index.html" if file.is_dir() else file
        kind = mimetypes.guess_type(file)[0] or "application/octet-stream"
        return status(200, file.read_bytes(), kind) if file.is_file() else None

    return site


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    tunnel = ""

    def do_GET(self):
        server, url = self.server, self.tunnel + self.requestline.split()[1]
        server.log.append((url, time.monotonic(), self.headers))
        time.sleep(random.uniform(0, 2 * server.latency))
        (server.site(url) or status(404))(self)

    do_HEAD = do_GET

    def do_CONNECT(self):
        host = self.path.removesuffix(":443")
        self.server.tunnels.append(host)
        self.send_response(200)
        self.end_headers()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.server.authority.issue_cert(host).configure_cert(context)
        self.request = context.wrap_socket(self.request, server_side=True)
        self.setup()
        self.tunnel, self.close_connection = f"https://{host}", False

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, site, latency=0, authority=None, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.site = site if callable(site) else site.get
        self.latency, self.authority = latency, authority
        self.log, self.tunnels = [], []
        self.url = f"http://127.0.0.1:{self.server_port}"

    @property
    def requested(self):
        """What was asked for, robots.txt aside."""
        return [url for url, _, _ in self.log if not url.endswith("/robots.txt")]

    def handle_error(self, *_):
        """Clients hang up on purpose."""

    def as_proxy(self, **more):
        """An environment that sends every request here."""
        clean = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
        return clean | {"http_proxy": self.url, "https_proxy": self.url} | more


@contextlib.contextmanager
def serving(site, **options):
    with Server(site, **options) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def wait_for(condition, seconds=240):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"{condition} never came true"
        time.sleep(0.01)
    return value
