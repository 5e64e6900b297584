"""A file on a web server, read as a stream that picks up where it broke off."""

from contextlib import AbstractContextManager, suppress
from functools import partial

import requests
import urllib3

import crawler
from crawlrank.errors import Failure
from crawlrank.files import progress
from crawlrank.files.patience import PAUSE, TRIES, Temporary, patiently

TIMEOUT = 60  # seconds
LONGEST_PAUSE = 300  # seconds, whatever Retry-After says
TRIES_UNANSWERED = 3  # a host that has never answered is more likely mistyped than busy


def is_web(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


class Download(AbstractContextManager["Download"]):
    """Has `read` and `seek`, as a binary file does."""

    def __init__(self, url: str, method: str = "GET") -> None:
        self.url, self.method, self.position = url, method, 0
        self.size = 0  # known from the first read on, if the server tells
        self.reply: requests.Response | None = None
        self.version: str | None = None  # None until the server has answered

    def __exit__(self, *_: object) -> None:
        self.hang_up()

    def hang_up(self) -> None:
        if self.reply is not None:
            self.reply.close()
        self.reply = None

    def seek(self, offset: int) -> None:
        self.hang_up()
        self.position = offset

    def read(self, size: int) -> bytes:
        return patiently(partial(self.read_once, size), self.url)

    def read_once(self, size: int) -> bytes:
        try:
            if self.reply is None:
                self.reply = self.request()
            data: bytes = self.reply.raw.read(size) if self.reply.ok else b""
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            self.hang_up()
            tries = TRIES_UNANSWERED if self.version is None else TRIES
            raise Temporary(type(error).__name__, tries) from None
        self.position += len(data)
        progress.DOWNLOADED.get()(len(data))
        return data

    def request(self) -> requests.Response:
        """A reply whose body stands at `position`."""
        headers = {"User-Agent": f"crawlrank/{crawler.VERSION}", "Accept-Encoding": "identity"}
        if self.position:
            headers["Range"] = f"bytes={self.position}-"
        reply = requests.request(
            self.method, self.url, headers=headers, stream=True, timeout=TIMEOUT
        )
        self.reply = reply
        self.version = self.version or ""
        if reply.status_code in crawler.TEMPORARY:
            self.hang_up()
            asked = reply.headers.get("Retry-After", "")
            pause = min(max(float(asked), PAUSE), LONGEST_PAUSE) if asked.isdecimal() else PAUSE
            raise Temporary(f"status {reply.status_code}", pause=pause)
        if reply.status_code == 416 and self.position:  # there is nothing past that position
            return reply
        if reply.status_code == 403:
            raise Failure(
                f"{self.url} gave status 403: no access or, from Common Crawl, too many requests; "
                "wait a while, then run the same command to go on"
            )
        if not reply.ok:
            raise Failure(f"{self.url} gave status {reply.status_code}; check the URL")
        version = reply.headers.get("ETag") or reply.headers.get("Last-Modified", "")
        if self.version not in ("", version):
            raise Failure(f"{self.url} changed while it was read; run the same command again")
        self.version = version
        if reply.status_code == 200 and reply.headers.get("Content-Length", "").isdecimal():
            self.size = int(reply.headers["Content-Length"])
        unwanted = 0 if reply.status_code == 206 else self.position  # some servers ignore Range
        while unwanted and (data := reply.raw.read(min(unwanted, 1 << 20))):
            unwanted -= len(data)
        return reply


def is_unchanged(url: str, version: str) -> bool:
    """Whether the server still gives that ETag or Last-Modified. It may give neither."""
    with Download(url, "HEAD") as download, suppress(Failure):
        if version:
            download.read(1)
    return download.version == version
