"""A file on a web server, read as a stream that picks up where it broke off."""

import time
from contextlib import suppress
from types import TracebackType

import requests
import urllib3

import crawler
from crawlrank.errors import Failure

PAUSES = (1, 2, 4, 8, 16, 32, 60, 60)  # seconds; Common Crawl asks for at most one retry a second
MAX_PAUSE = 300
TIMEOUT = 60
BUSY = (429, 500, 502, 503, 504)


class Busy(Exception):
    """The server asks to be tried again."""


class Download:
    """Has `read` and `seek`, as a binary file does."""

    def __init__(self, url: str) -> None:
        self.url, self.position = url, 0
        self.reply: requests.Response | None = None
        self.version: str | None = None  # None until the server has answered
        self.rest = 0.0

    def __enter__(self) -> "Download":
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        self.seek(0)

    def seek(self, offset: int) -> None:
        if self.reply is not None:
            self.reply.close()
        self.reply, self.position = None, offset

    def read(self, size: int) -> bytes:
        for tries, pause in enumerate([*PAUSES, None]):
            try:
                return self.read_once(size)
            except (Busy, requests.RequestException, urllib3.exceptions.HTTPError) as error:
                self.seek(self.position)
                # A host that has never answered is more likely mistyped than busy.
                if pause is None or (self.version is None and tries == 2):
                    why = error if isinstance(error, Busy) else type(error).__name__
                    raise Failure(
                        f"can't download {self.url} ({why}); check the URL and the network, then "
                        "run the same command to go on"
                    ) from None
                time.sleep(max(pause, self.rest))
        raise AssertionError("the last try returns or raises")

    def read_once(self, size: int) -> bytes:
        if self.reply is None:
            self.reply = self.request()
        data: bytes = self.reply.raw.read(size) if self.reply.ok else b""
        self.position += len(data)
        return data

    def request(self) -> requests.Response:
        """A reply whose body stands at `position`."""
        headers = {"User-Agent": f"crawlrank/{crawler.VERSION}", "Accept-Encoding": "identity"}
        if self.position:
            headers["Range"] = f"bytes={self.position}-"
        self.reply = reply = requests.get(self.url, headers=headers, stream=True, timeout=TIMEOUT)
        self.version, self.rest = self.version or "", 0.0
        if reply.status_code in BUSY:
            with suppress(ValueError):
                self.rest = min(int(reply.headers.get("Retry-After", "")), MAX_PAUSE)
            raise Busy(f"status {reply.status_code}")
        if reply.status_code == 416 and self.position:  # there is nothing past that position
            return reply
        if not reply.ok:
            raise Failure(f"{self.url} gave status {reply.status_code}; check the URL")
        version = reply.headers.get("ETag") or reply.headers.get("Last-Modified", "")
        if self.version not in ("", version):
            raise Failure(f"{self.url} changed while it was read; run the same command again")
        self.version = version
        unwanted = 0 if reply.status_code == 206 else self.position  # some servers ignore Range
        while unwanted and (data := reply.raw.read(min(unwanted, 1 << 20))):
            unwanted -= len(data)
        return reply
