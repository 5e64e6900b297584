"""Files and folders, named by a path or by a file://, hdfs://, webhdfs:// or s3:// URI.

A location is a string. Pass it through `absolute` before a task gets it: Spark's executors work in
another folder.
"""

import ctypes
import errno
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
from pyarrow import fs

import pagerank
from crawlrank.errors import Failure, Usage
from crawlrank.files.locations import URI, path_of, trimmed
from crawlrank.files.locations import absolute as absolute
from crawlrank.files.locations import read as read
from crawlrank.files.scratch import scratch_folder
lazy from crawlrank.files.webhdfs import Hdfs

LOCAL = fs.LocalFileSystem()
RENAME_EXCHANGE = 2  # from linux/fs.h
S3_TRIES = 9  # for each request; the pauses double, and add up to 6 s


@dataclass(frozen=True, order=True)
class File:
    location: str
    size: int
    modified: int  # in nanoseconds


def local_path(location: str) -> Path | None:
    return None if (path := path_of(location)) is None else Path(path)


def join(folder: str, *names: str) -> str:
    return "/".join([trimmed(folder), *names])


def locate(location: str) -> tuple[fs.FileSystem, str]:
    """The filesystem that holds a location, and its path there."""
    uri = URI.fullmatch(location := absolute(location))
    if re.search("[\ud800-\udfff]", location):  # pyarrow takes only names in UTF-8
        raise Failure(f"the name {location!a} isn't UTF-8; rename it")
    if not uri:
        return LOCAL, location
    scheme = uri["scheme"].lower()
    if scheme in ("s3", "s3a"):
        return connect("s3", uri["host"]), uri["host"] + uri["path"]
    if scheme in ("hdfs", "webhdfs"):
        return connect(scheme, uri["host"]), uri["path"] or "/"
    raise Failure(
        f"{location}: can't use {scheme}://; give a path, or a file, hdfs, webhdfs or s3 URI"
    )


@cache
def connect(scheme: str, host: str) -> fs.FileSystem:
    """A client for an S3 bucket or an HDFS NameNode."""
    if scheme == "s3":
        endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
        # Only Amazon is asked where a bucket lies: another server's bucket is none of its business.
        region = None if endpoint else fs.resolve_s3_region(host)
        retries = fs.AwsDefaultS3RetryStrategy(S3_TRIES)
        return fs.S3FileSystem(endpoint_override=endpoint, region=region, retry_strategy=retries)
    if scheme == "webhdfs":
        return fs.PyFileSystem(fs.FSSpecHandler(Hdfs(host)))
    user, _, address = host.rpartition("@")
    try:
        # "default" and the zeros leave the NameNode and the number of copies to Hadoop's settings.
        return fs.HadoopFileSystem(address or "default", port=0, user=user or None, replication=0)
    except OSError as error:
        raise Failure(
            f"can't open hdfs://{host}: {str(error).splitlines()[0]}; check the address, and set "
            "JAVA_HOME, HADOOP_HOME and CLASSPATH as docs/spark.md shows, or use webhdfs://"
        ) from None


def is_hdfs(location: str) -> bool:
    return location.lower().startswith(("hdfs://", "webhdfs://"))


def is_connected() -> bool:
    """Whether this process has opened a remote filesystem."""
    return connect.cache_info().currsize > 0


def info(location: str) -> fs.FileInfo:
    filesystem, path = locate(location)
    return filesystem.get_file_info(path)


def exists(location: str) -> bool:
    return bool(info(location).type != fs.FileType.NotFound)


def is_folder(location: str) -> bool:
    return bool(info(location).type == fs.FileType.Directory)


def is_vacant(location: str) -> bool:
    """Whether nothing is there but an empty folder. On S3, emptied folders may linger in it."""
    if not is_folder(location):
        return not exists(location)
    filesystem, path = locate(location)
    on_s3 = filesystem.type_name == "s3"
    found = filesystem.get_file_info(fs.FileSelector(path, allow_not_found=True, recursive=on_s3))
    return not any(entry.is_file or not on_s3 for entry in found)


def names(folder: str) -> list[str]:
    """The sorted names of all that lies directly in a folder; none if there is no such folder."""
    filesystem, path = locate(folder)
    found = filesystem.get_file_info(fs.FileSelector(path, allow_not_found=True))
    return sorted(entry.base_name for entry in found)


def files(location: str) -> list[File]:
    """The file at a location, or all below it, sorted. Names that start with `.` are hidden."""
    location = absolute(location)
    filesystem, path = locate(location)
    top = filesystem.get_file_info(path)
    if top.type == fs.FileType.NotFound:
        raise not_found(location)
    found = (
        [top] if top.is_file else filesystem.get_file_info(fs.FileSelector(path, recursive=True))
    )
    return sorted(
        File(location + below, entry.size, entry.mtime_ns or 0)
        for entry in found
        if entry.is_file and "/." not in (below := entry.path.removeprefix(path))
    )


def not_found(location: str) -> FileNotFoundError:
    return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), location)


def open_file(location: str) -> pa.NativeFile:
    """A seekable binary file, not decompressed."""
    filesystem, path = locate(location)
    if filesystem.type_name == "hdfs" and not exists(location):  # libhdfs would print a stack trace
        raise not_found(location)
    try:
        return filesystem.open_input_file(path)
    except FileNotFoundError:
        raise not_found(location) from None


def refuse_overwriting(output: str | None, inputs: list[str]) -> None:
    """Fail if an output file is one of the inputs, or lies in one."""
    for location in inputs:
        if output and f"{absolute(output)}/".startswith(f"{absolute(location)}/"):
            raise Usage(f"writing {output} would spoil {location}; name a file elsewhere")


def check_writable(output: str) -> None:
    """Fail now if HDFS would refuse a file, since `writing` sends it only once it is whole."""
    if is_hdfs(output):
        write(probe := join(output.rpartition("/")[0], draft_name()), b"")
        remove(probe)


def write(location: str, content: bytes) -> None:
    with writing(location) as file:
        file.write(content)


@contextmanager
def writing(location: str) -> Iterator[BinaryIO]:
    """A binary file that takes the location's place when the block ends well, and else never."""
    local = local_path(location)
    if location.endswith("/") or (is_hdfs(location) and is_folder(location)):
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), location)
    if local:
        try:
            with pagerank.replacing(local) as file:
                yield file
        except OSError as error:
            if error.errno and (error.filename is None or str(error.filename).endswith(".draft")):
                error.filename = location
            raise
    else:
        with scratch_folder() as folder:
            draft = Path(folder, "draft")
            with draft.open("wb") as file:
                yield file
            upload(draft, location)


def draft_name() -> str:
    """A hidden name of its own for each writer, since Spark may run a task twice at once."""
    return f".{uuid.uuid4().hex}.draft"


def upload(source: Path, location: str) -> None:
    filesystem, path = locate(location)
    # S3 shows an object only once it is whole. HDFS shows a file as it grows, but can rename it.
    draft = path if filesystem.type_name == "s3" else join(path.rpartition("/")[0], draft_name())
    if isinstance(filesystem, fs.PyFileSystem):
        filesystem.handler.fs.put_file(source, draft)
    else:
        fs.copy_files(str(source), draft, LOCAL, filesystem)
    if draft != path:
        filesystem.move(draft, path)


def make_folder(location: str) -> None:
    """Make a folder and its parents, if they aren't there. S3 needs none."""
    filesystem, path = locate(location)
    if filesystem.type_name != "s3":
        filesystem.create_dir(path)


def remove(location: str) -> None:
    """Delete a file, or a folder and all in it, if it is there."""
    filesystem, path = locate(location)
    kind = filesystem.get_file_info(path).type
    if kind == fs.FileType.Directory:
        with suppress(FileNotFoundError):  # some S3 servers list an emptied folder for a while
            filesystem.delete_dir(path)
    elif kind == fs.FileType.File:
        filesystem.delete_file(path)


def publish(draft: str, folder: str, marker: str) -> None:
    """Put a finished folder in the place of another on the same filesystem.

    S3 can't rename, so there a reader may miss files for a while, but never finds old beside new.
    The file named `marker` is always there, so the folder is known as ours even after a crash.
    """
    draft, folder = absolute(draft), absolute(folder)
    (filesystem, source), (_, target) = locate(draft), locate(folder)
    for entry in filesystem.get_file_info(fs.FileSelector(source, recursive=True)):
        if entry.base_name.endswith(".draft"):  # of a task that was killed
            filesystem.delete_file(entry.path)
    if filesystem.type_name == "s3":
        for name in set(names(folder)) - {marker}:
            remove(join(folder, name))
        below = [file.location.removeprefix(draft) for file in files(draft)]
        for name in sorted(below, key=lambda name: name != f"/{marker}"):
            filesystem.copy_file(source + name, target + name)
        remove(draft)
        return
    if filesystem is LOCAL and exists(folder):
        shutil.copymode(folder, draft)
        if exchanged(draft, folder):
            remove(draft)
            return
    old = f"{draft}.old"
    remove(old)
    try:
        if exists(folder):
            filesystem.move(target, f"{source}.old")
        filesystem.move(source, target)
    finally:
        if exists(old) and not exists(folder):
            filesystem.move(f"{source}.old", target)
    remove(old)


def exchanged(one: str, other: str) -> bool:
    """Swap two local folders in one step, if the system can. Linux can, but not over NFS."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    if rename is None:
        return False
    here = 0  # unused, since the paths are absolute
    return bool(rename(here, os.fsencode(one), here, os.fsencode(other), RENAME_EXCHANGE) == 0)
