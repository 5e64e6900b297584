"""The folder beside a corpus in which its next version takes shape."""

import re
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from itertools import filterfalse

import pyarrow as pa

from crawlrank.corpus import layout
from crawlrank.errors import Failure
from crawlrank.files import arrays, storage
from crawlrank.files.arrays import Array
from crawlrank.files.locks import locked
from crawlrank.files.tables import string_arrays

MARKER = "unfinished-crawlrank-build"
PARSED = f"parsed-{layout.VERSION}"
FOLDERS = ("pages", "index", "text", "links", "graph", "broken", "redirects")
OURS = re.compile(rf"{layout.MANIFEST}|({'|'.join(FOLDERS)})(/\d+\.(arrays|parquet))?|.*\.DS_Store")

type Column = Array | tuple[Array, Array] | pa.Array | pa.ChunkedArray


@dataclass(frozen=True)
class Draft:
    location: str
    stamp: str

    @property
    def own(self) -> str:
        """What no other run writes to. Remote storage has no lock to keep a second one out."""
        return storage.join(self.location, f"run-{self.stamp}")

    @property
    def corpus(self) -> str:
        return storage.join(self.own, "corpus")

    @property
    def parsed(self) -> str:
        """What has been read from the WARC files. A later run takes it up."""
        return storage.join(self.location, PARSED)

    @property
    def joined(self) -> str:
        return storage.join(self.own, "joined")

    def write(self, folder: str, number: int, **columns: Column) -> None:
        """Write an array file. A column is numbers, Arrow strings, or values and row offsets."""
        with storage.writing(layout.part(self.corpus, folder, number)) as file:
            file.writelines(arrays.encoded(self.stamp, flattened(columns)))


def flattened(columns: Mapping[str, Column]) -> dict[str, Array]:
    flat = {}
    for name, column in columns.items():
        if isinstance(column, pa.Array | pa.ChunkedArray):
            column = string_arrays(column)
        if isinstance(column, tuple):
            column, flat[f"{name}.offsets"] = column
        flat[name] = column
    return flat


def check_replaceable(output: str) -> None:
    """Only a corpus or an empty folder may give way to a new corpus."""
    if storage.is_vacant(output):
        return
    if not layout.is_corpus(output):
        raise Failure(f"{output} exists and is no corpus; give -o a new name")
    names = storage.names(output)
    names += [
        f"{top}/{name}" for top in FOLDERS for name in storage.names(storage.join(output, top))
    ]
    if foreign := next(filterfalse(OURS.fullmatch, names), None):
        raise Failure(f"{output} holds {foreign}, which a build would delete; move that first")


@contextmanager
def drafting(output: str) -> Iterator[Draft]:
    """A draft that becomes the corpus at `output` if the block ends well."""
    check_replaceable(output)
    draft = Draft(f"{storage.absolute(output)}.partial", uuid.uuid4().hex)
    marker = storage.join(draft.location, MARKER)
    if not storage.is_vacant(draft.location) and not storage.exists(marker):
        raise Failure(f"{draft.location} is in the way; move it, or give -o another name")
    storage.make_folder(draft.location)
    local = storage.local_path(draft.location)
    with locked(local, "build") if local else nullcontext():
        storage.write(marker, draft.stamp.encode())
        if local:  # the lock shows that no earlier run still needs its folder
            for name in {*storage.names(draft.location)} - {MARKER, PARSED}:
                storage.remove(storage.join(draft.location, name))
        for folder in draft.parsed, draft.joined, *(f"{draft.corpus}/{name}" for name in FOLDERS):
            storage.make_folder(folder)
        try:
            yield draft
        except BaseException:
            yield_to_later_run(draft, output)
            with suppress(OSError):  # Spark's tasks may still be writing there
                storage.remove(draft.own)
            if not any(name.endswith(".parquet") for name in storage.names(draft.parsed)):
                storage.remove(draft.location)  # there is nothing to take up later
            raise
        yield_to_later_run(draft, output)
        check_replaceable(output)
        storage.publish(draft.corpus, output, layout.MANIFEST)
        storage.remove(draft.location)


def yield_to_later_run(draft: Draft, output: str) -> None:
    """Fail if a build of the same corpus has started since this one did."""
    marker = storage.join(draft.location, MARKER)
    is_under_way = storage.exists(marker)
    if is_under_way and storage.read(marker) == draft.stamp.encode():
        return
    storage.remove(draft.own if is_under_way else draft.location)
    raise Failure(f"a later build of {output} took over, so this one wrote nothing")
