"""The listening socket, and uvicorn on it."""

import errno
import os
import socket
import sys
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address
lazy import resource

import uvicorn
from starlette.types import ASGIApp

from crawlrank.errors import Failure

type Address = IPv4Address | IPv6Address


def listen(address: Address, port: int) -> socket.socket:
    """Bound here and not by uvicorn, which would log a failure in its own words and exit."""
    family = socket.AF_INET6 if address.version == 6 else socket.AF_INET
    try:
        listener = socket.create_server((str(address), port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Failure(f"port {port} is in use; choose another with --port") from None
        raise Failure(
            f"can't listen on {host_name(address)}:{port}: {os.strerror(error.errno or 0)}; "
            "choose another --host or --port"
        ) from None
    # Connections inherit this. Without it a reply's body can wait 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def allowed_hosts(address: Address) -> set[str] | None:
    """The names that a loopback server answers to; None, for any name, on a network.

    A foreign site can point its own name at 127.0.0.1, and a browser would let it read the corpus.
    """
    return {"localhost", "127.0.0.1", "[::1]", host_name(address)} if address.is_loopback else None


def host_name(address: Address) -> str:
    return f"[{address}]" if address.version == 6 else str(address)


def raise_open_file_limit() -> None:
    """Each mapped file of a corpus holds a descriptor, and macOS starts a process with 256."""
    if sys.platform != "win32":
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_240 if hard == resource.RLIM_INFINITY else hard  # the most that macOS grants
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def serve(app: ASGIApp, listener: socket.socket, greeting: str) -> None:
    """Answer requests until a signal comes. Ctrl-C ends in KeyboardInterrupt."""

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            print(greeting, file=sys.stderr, flush=True)  # only now are signals handled cleanly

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
    Server(config).run([listener])
