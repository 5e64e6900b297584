"""The listening socket, and uvicorn on it."""

import errno
import ipaddress
import os
import socket
import sys
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from crawlrank.errors import Failure


def listen(host: str, port: int) -> socket.socket:
    """Bound here and not by uvicorn, which would log a failure in its own words and exit."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Failure(f"port {port} is in use; choose another with --port") from None
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "Unknown host"
        raise Failure(
            f"can't listen on {bracketed(host)}:{port}: {cause}; choose another --host or --port"
        ) from None
    # Connections inherit this. Without it a reply's body can wait 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def allowed_hosts(host: str, address: str) -> set[str] | None:
    """The names that a loopback server answers to; None, for any name, on a network.

    A foreign site can point its own name at 127.0.0.1, and a browser would let it read the corpus.
    """
    if not ipaddress.ip_address(address).is_loopback:
        return None
    return {"localhost", "127.0.0.1", "[::1]", bracketed(address), bracketed(host.lower())}


def bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def raise_open_file_limit() -> None:
    """Each mapped file of a corpus holds a descriptor, and macOS starts a process with 256."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_240 if hard == resource.RLIM_INFINITY else hard  # the most that macOS grants
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def serve(app: ASGIApp, listener: socket.socket) -> None:
    """Answer requests until a signal comes. Ctrl-C ends in KeyboardInterrupt."""
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_level="error",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=5,
    )
    uvicorn.Server(config).run([listener])
