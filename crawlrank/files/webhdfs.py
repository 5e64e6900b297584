"""HDFS over its HTTP interface, which needs no JVM: fsspec's client, made fit for long jobs.

As it comes, that client waits for ever, tells no file's time, ignores a refused rename, takes a
DataNode's error for the file's bytes, and fails if the NameNode sends it to a dead DataNode.
"""

import errno
import getpass
import os
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
from fsspec.implementations.webhdfs import WebHDFS
from fsspec.spec import AbstractBufferedFile
from requests.adapters import HTTPAdapter

from crawlrank.errors import Failure
from crawlrank.files.patience import Temporary, patiently

PORT = 9870
TIMEOUTS = (10, 300)  # seconds to connect, and of silence after that
DATANODE_TRIES = 40
REFUSAL_TRIES = 8  # a DataNode words a passing fault just as it does a lasting one
DATANODE_PAUSE = 0.1  # seconds; the next try goes to another DataNode
READ_AHEAD = 1 << 18  # bytes


class TimedAdapter(HTTPAdapter):
    def send(self, request: requests.PreparedRequest, *args: Any, **options: Any) -> Any:
        options["timeout"] = TIMEOUTS
        return super().send(request, *args, **options)


class Hdfs(WebHDFS):  # type: ignore[misc]
    """A client for the NameNode at [USER@]HOST[:PORT]."""

    cachable = False

    def __init__(self, address: str) -> None:
        self.uri = f"webhdfs://{address}"
        try:
            parts = urlsplit(self.uri)
            host, port = parts.hostname, parts.port or PORT
        except ValueError:
            host = None
        if not host:
            raise Failure(f"{self.uri}/ names no NameNode; write webhdfs://HOST:{PORT}/PATH")
        user = parts.username or os.environ.get("HADOOP_USER_NAME") or getpass.getuser()
        super().__init__(f"[{host}]" if ":" in host else host, port, user=user)
        self.session.mount("http://", TimedAdapter())
        self.unreachable: set[str] = set()  # DataNodes, by IP address

    def _call(self, op: str, method: str = "get", path: str = "", **options: Any) -> Any:
        """The NameNode's reply. A refusal is an OSError of one line, that names the file."""
        try:
            return super()._call(op, method, path, **options)
        except FileNotFoundError:
            raise FileNotFoundError(
                errno.ENOENT, os.strerror(errno.ENOENT), self.uri + path
            ) from None
        except (PermissionError, RuntimeError, ValueError) as error:
            raise Failure(f"{self.uri}{path}: {str(error).splitlines()[0]}") from None
        except requests.RequestException as error:
            raise Failure(
                f"no WebHDFS answers at {self.uri} ({cause_of(error)}); give the active "
                f"NameNode's HTTP port, usually {PORT}, or with Kerberos use hdfs://"
            ) from None

    @staticmethod
    def _process_info(info: dict[str, Any]) -> Any:
        info["mtime"] = info["modificationTime"] / 1000
        return WebHDFS._process_info(info)

    def isfile(self, path: str) -> bool:
        """The inherited one takes any failure for absence."""
        return bool(self.info(path)["type"] == "file")

    def mv(self, path1: str, path2: str, **_: Any) -> None:
        """Rename in one step, over a file if one is there."""
        self._call("RENAME", "put", path1, destination=path2, renameoptions="OVERWRITE")

    def _open(self, path: str, mode: str = "rb", **_: Any) -> Any:
        """A file that reads with `cat_file`."""
        return AbstractBufferedFile(self, path, mode, block_size=READ_AHEAD)

    def cat_file(self, path: str, start: int, end: int) -> bytes:
        return self.transfer(
            "OPEN", "get", path, self.session.get, offset=start, length=end - start
        )

    def put_file(self, lpath: Path, rpath: str) -> None:
        def send(url: str) -> Any:
            with lpath.open("rb") as file:
                headers = {"Content-Type": "application/octet-stream"}
                return self.session.put(url, data=file, headers=headers)

        self.transfer("CREATE", "put", rpath, send, overwrite="true")

    def transfer(
        self, op: str, method: str, path: str, send: Callable[[str], Any], **options: Any
    ) -> bytes:
        """The body of a DataNode's reply to `send(url)`.

        For ten minutes after a DataNode has died, the NameNode still picks it unless told not to.
        """

        def attempt() -> bytes:
            again = partial(Temporary, tries=DATANODE_TRIES, pause=DATANODE_PAUSE)
            excluded = ",".join(self.unreachable) or None
            try:
                reply = self._call(
                    op, method, path, redirect=False, excludedatanodes=excluded, **options
                )
            except Failure:
                if not excluded:
                    raise
                self.unreachable.clear()  # no other has the block, and they may be back
                raise again("no DataNode left to ask") from None
            if url := reply.headers.get("Location"):  # an HttpFS gateway reads files itself
                node = str(urlsplit(url).hostname)
                try:
                    reply = send(url)
                    reply.raise_for_status()
                except requests.HTTPError as error:
                    raise again(cause_of(error), tries=REFUSAL_TRIES) from None
                except requests.RequestException as error:
                    with suppress(OSError):
                        self.unreachable.add(socket.gethostbyname(node))
                    raise again(f"DataNode {node}: {cause_of(error)}") from None
            return bytes(reply.content)

        return patiently(attempt, self.uri + path)


def cause_of(error: requests.RequestException) -> str:
    if error.response is None:
        return type(error).__name__
    with suppress(ValueError, KeyError, IndexError):
        return str(error.response.json()["RemoteException"]["message"].splitlines()[0])
    return f"status {error.response.status_code}"
