"""Read a data set, ours or another tool's. Its pages are read here, and its links by tasks."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.engines.interface import CAPACITY
from crawlrank.errors import Failure
from crawlrank.files import storage
from crawlrank.graph.dataset.splits import Split, find_splits, read_lines
from pagerank import Floats, Ints

FORMATS = {"keyvalue": "ID<tab>URL", "transition": "ID<tab>ID,ID,...", "pr0": "ID<tab>NUMBER"}
HEADER = re.compile(
    r"\W*((page.?|node.?)?id|source|from)\W+"
    r"(page.?)?(url|(out.?)?links|targets?|to|score|rank|pr0?)\W*",
    re.IGNORECASE,
)
NUMBER = r"^\+?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


@dataclass(frozen=True)
class Records:
    """The lines of one of the three files, each as an id and the value after it."""

    name: str
    splits: list[Split]
    table: pa.Table  # id, value, and where it stood: split, line

    @cached_property
    def ids(self) -> pa.Array:
        return self.table["id"].combine_chunks()

    @cached_property
    def values(self) -> pa.Array:
        return self.table["value"].combine_chunks()

    def refuse(self, row: int, problem: str) -> NoReturn:
        split: Split = self.splits[self.table["split"][row].as_py()]
        split.refuse(self.table["line"][row].as_py(), problem)

    def refuse_any(self, wrong: Any, problem: Callable[[str], str]) -> None:
        """Fail with `problem(id)` at the first row that is marked wrong, if any is."""
        if len(rows := np.flatnonzero(wrong)):
            self.refuse(rows[0], problem(quoted(self.ids[rows[0]])))

    def refuse_malformed(self, wrong: Any) -> None:
        self.refuse_any(wrong, lambda _: f"expected {FORMATS[self.name]}; mend or remove the line")


@dataclass(frozen=True)
class Numbering:
    """From ids to page numbers. Most ids just count up, and then tasks need no list of them."""

    pages: int
    first: int = 0
    ids: pa.Array | None = None

    def numbers(self, ids: pa.Array) -> Ints:
        """Each id's page, or -1."""
        if self.ids is not None:
            return np.asarray(pc.index_in(ids, self.ids).fill_null(-1))
        short = pc.less_equal(pc.binary_length(ids), 18)
        if not pc.all(whole := pc.and_(pc.ascii_is_decimal(ids), short)).as_py():
            ids = pc.if_else(whole, ids, "-1")
        numbers = np.asarray(pc.cast(ids, pa.int64())) - self.first
        return np.where((numbers >= 0) & (numbers < self.pages), numbers, -1)


@dataclass(frozen=True)
class Dataset:
    """Pages in the order of their ids, and where to find their links."""

    ids: pa.Array
    urls: pa.Array
    start: Floats
    numbering: Numbering
    transition: list[Split]


def read_dataset(folder: str, capacity: int = CAPACITY) -> Dataset:
    splits = {name: find_splits(find_input(folder, name), capacity) for name in FORMATS}
    pages = read_pages(splits["keyvalue"])
    if not len(pages.ids):
        raise Failure(f"{folder}: keyvalue lists no pages; give it {FORMATS['keyvalue']} lines")
    numbering = numbering_of(pages.ids)
    start = read_start(splits["pr0"], numbering)
    pages.refuse_any(
        np.isnan(start), lambda id: f"id {id} is not in pr0; add it there, or remove it here"
    )
    with np.errstate(over="ignore"):
        if not 0 < (total := start.sum()) < np.inf:
            raise Failure(f"{folder}: the scores in pr0 add up to {total:g}; give each page 1")
    return Dataset(pages.ids, pages.values, start, numbering, splits["transition"])


def find_input(folder: str, name: str) -> str:
    """The file or folder of that name, in any case, perhaps with `.txt` or `.gz` added."""
    if not storage.is_folder(folder):
        raise Failure(
            f"{folder} is no folder; give the one that holds keyvalue, transition and pr0"
        )
    names = storage.names(folder)
    suffixes = ["", ".txt", ".tsv", ".csv"]
    spellings = {name + suffix + end for suffix in suffixes for end in ["", ".gz", ".bz2", ".zst"]}
    found = [name] if name in names else [other for other in names if other.lower() in spellings]
    if len(found) > 1:
        raise Failure(f"{folder} has both {found[0]} and {found[1]}; keep one")
    if not found:
        raise Failure(f"{folder} has no {name}; a data set is keyvalue, transition and pr0")
    return storage.join(storage.absolute(folder), found[0])


def read_records(name: str, splits: list[Split]) -> Records:
    tables = [fields(read_lines(split), number) for number, split in enumerate(splits)]
    table = pa.concat_tables(tables or [fields(pa.array([], pa.large_string()), 0)])
    records = Records(name, splits, table)
    # A third column may be a weight, and leaving it out would give a wrong result.
    extra = pc.match_substring(records.values, "\t")
    records.refuse_malformed(pc.or_(pc.equal(records.ids, ""), extra))
    return records


def fields(lines: pa.Array, split: int) -> pa.Table:
    """The id and value of each line that isn't blank, a comment or a header."""
    lines = pc.ascii_ltrim(pc.ascii_rtrim(lines, " \t"), " ")
    blank = pc.or_(pc.equal(pc.ascii_ltrim(lines, " \t,;"), ""), pc.starts_with(lines, "# "))
    kept = np.flatnonzero(pc.invert(blank))
    if len(kept) and HEADER.fullmatch(lines[kept[0]].as_py()):
        kept = kept[1:]
    pairs = pc.split_pattern_regex(lines.take(kept), "[ \t]*[ \t,;][ \t]*", max_splits=1)
    ids, values = pc.list_element(pairs, 0), pc.list_slice(pairs, 1, 2, return_fixed_size_list=True)
    return pa.table(
        {
            "id": unquoted(ids),
            "value": unquoted(values.flatten().fill_null("")),
            "split": np.full(len(kept), split, np.int32),
            "line": kept,
        }
    )


def unquoted(texts: pa.Array) -> pa.Array:
    """Without the quotes that a spreadsheet puts round a cell."""
    if not pc.any(opened := pc.starts_with(texts, '"')).as_py():
        return texts
    inner = pc.replace_substring(pc.utf8_slice_codeunits(texts, 1, -1), '""', '"')
    return pc.if_else(pc.and_(opened, pc.ends_with(texts, '"')), inner, texts)


def read_pages(splits: list[Split]) -> Records:
    """The lines of keyvalue, by id. Shorter ids come first, which puts numbers in their order."""
    records = read_records("keyvalue", splits)
    records.refuse_malformed(pc.equal(records.values, ""))
    keys = pa.table({"length": pc.binary_length(records.ids), "id": records.ids})
    order = pc.sort_indices(keys, [("length", "ascending"), ("id", "ascending")])
    pages = Records(records.name, splits, records.table.take(order))
    pages.refuse_any(np.append(False, pc.equal(pages.ids[1:], pages.ids[:-1])), repeated)
    return pages


def numbering_of(ids: pa.Array) -> Numbering:
    first = ids[0].as_py()
    if first.isdecimal() and len(first) < 18:
        counted = pa.array(np.arange(len(ids)) + int(first)).cast(ids.type)
        if counted.equals(ids):
            return Numbering(len(ids), first=int(first))
    return Numbering(len(ids), ids=ids)


def read_start(splits: list[Split], numbering: Numbering) -> Floats:
    """Each page's score in pr0, or NaN."""
    records = read_records("pr0", splits)
    records.refuse_any(
        pc.invert(pc.match_substring_regex(records.values, NUMBER)),
        lambda id: f"the score of {id} isn't a number of 0 or more; expected {FORMATS['pr0']}",
    )
    pages, rows = numbering.numbers(records.ids), np.arange(len(records.ids))
    records.refuse_any(pages < 0, unknown)
    first_rows = np.full(numbering.pages, len(rows))
    np.minimum.at(first_rows, pages, rows)
    records.refuse_any(first_rows[pages] != rows, repeated)
    start = np.full(numbering.pages, np.nan)
    start[pages] = pc.cast(records.values, pa.float64())
    return start


def read_links(numbering: Numbering, split: Split) -> Iterator[tuple[Ints, Ints]]:
    """The sources and targets in a split of `transition`."""
    records = read_records("transition", [split])
    lists = pc.ascii_split_whitespace(pc.replace_substring(records.values, ",", " "))
    ids, rows = lists.flatten(), np.asarray(pc.list_parent_indices(lists))
    filled = pc.not_equal(ids, "")
    ids, rows = ids.filter(filled), rows[np.asarray(filled)]
    numbers = numbering.numbers(pa.concat_arrays([records.ids, ids]))
    sources, targets = np.split(numbers, [len(records.ids)])
    records.refuse_any(sources < 0, unknown)
    if len(strays := np.flatnonzero(targets < 0)):
        records.refuse(rows[strays[0]], unknown(quoted(ids[strays[0]])))
    yield sources[rows], targets


def quoted(id: pa.Scalar) -> str:
    return repr(id.as_py()[:40])


def unknown(id: str) -> str:
    return f"id {id} is not in keyvalue; add it there, or remove it here"


def repeated(id: str) -> str:
    return f"id {id} is given twice; remove one of its lines"
