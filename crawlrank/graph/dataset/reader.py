"""Read a data set, ours or another tool's. Its pages are read here, and its links by tasks."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.engines.interface import CAPACITY
from crawlrank.errors import Failure
from crawlrank.files import storage
from crawlrank.files.tables import string_arrays, strings_from
from crawlrank.graph.dataset.splits import Split, find_splits, lines_of, read_bytes
from crawlrank.warc.crawl_folder import MANIFEST
from pagerank import Floats, Ints

FORMATS = {"keyvalue": "ID<tab>URL", "transition": "ID<tab>ID,ID,...", "pr0": "ID<tab>NUMBER"}
HEADER = re.compile(
    r"\W*((page.?|node.?)?id|source|from)\W+"
    r"(page.?)?(url|(out.?)?links|targets?|to|score|rank|pr0?)\W*",
    re.IGNORECASE,
)
NUMBER = r"^\+?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
RECORDS = pa.schema(
    {"id": pa.large_string(), "value": pa.large_string(), "split": pa.int64(), "line": pa.int64()}
)

type Fields = tuple[pa.Array, pa.Array, Ints]  # ids, values, and the lines that they stood on


@dataclass(frozen=True)
class Records:
    """The lines of one of the three files, each as an id and the value after it."""

    splits: list[Split]
    table: pa.Table

    @cached_property
    def ids(self) -> pa.Array:
        return whole(self.table["id"])

    @cached_property
    def values(self) -> pa.Array:
        return whole(self.table["value"])

    def refuse(self, row: int, problem: str) -> NoReturn:
        split: Split = self.splits[self.table["split"][row].as_py()]
        split.refuse(self.table["line"][row].as_py(), problem)

    def refuse_any(self, wrong: Any, problem: Callable[[str], str]) -> None:
        """Fail with `problem(id)` at the first row that is marked wrong, if any is."""
        if len(rows := np.flatnonzero(wrong)):
            self.refuse(int(rows[0]), problem(quoted(self.ids[rows[0]])))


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
        digits, offsets = string_arrays(ids)
        lengths = np.diff(offsets)
        if (digits - ord("0") > 9).any() or ((lengths < 1) | (lengths > 9)).any():
            ids = pc.if_else(pc.match_substring_regex(ids, r"^0*\d{1,9}$"), ids, "-1")
        numbers: Ints = pc.cast(ids, pa.int32()).to_numpy() - self.first
        numbers[(numbers < 0) | (numbers >= self.pages)] = -1
        return numbers


@dataclass(frozen=True)
class Dataset:
    """Pages in the order of their ids, and where to find their links."""

    ids: pa.Array
    urls: pa.Array
    start: Floats
    numbering: Numbering
    transition: list[Split]


def read_dataset(folder: str, capacity: int = CAPACITY) -> Dataset:
    # Parsed links take many times the room of their text, and small tasks share out evenly.
    sizes = {"keyvalue": capacity // 2, "transition": capacity // 16, "pr0": capacity // 2}
    splits = {name: find_splits(find_input(folder, name), size) for name, size in sizes.items()}
    with ThreadPoolExecutor(2) as threads:
        reading_pages = threads.submit(read_pages, splits["keyvalue"])
        reading_scores = threads.submit(read_scores, splits["pr0"])
    pages = reading_pages.result()
    if not len(pages.ids):
        raise Failure(f"{folder}: keyvalue lists no pages; give it {FORMATS['keyvalue']} lines")
    numbering = numbering_of(pages.ids)
    start = start_of(reading_scores.result(), numbering)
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
    if not found and name == "pr0" and "pagerank" in names:  # Hadoop jobs keep pr0, pr1, ... there
        return find_input(storage.join(folder, "pagerank"), name)
    if not found and MANIFEST in names:
        raise Failure(f"{folder} has no {name} yet; run its `crawlrank crawl` again to finish it")
    if not found:
        raise Failure(f"{folder} has no {name}; a data set is keyvalue, transition and pr0")
    return storage.join(storage.absolute(folder), found[0])


def read_records(name: str, splits: list[Split]) -> Records:
    tables = [fields(name, split, number) for number, split in enumerate(splits)]
    return Records(splits, pa.concat_tables(tables or [RECORDS.empty_table()]))


def fields(name: str, split: Split, number: int) -> pa.Table:
    data = read_bytes(split)
    ids, values, lines = clean_fields(data) or untidy_fields(name, lines_of(data, split), split)
    columns = [unquoted(ids), unquoted(values), np.full(len(lines), number), lines]
    return pa.table(columns, schema=RECORDS)


def clean_fields(data: bytes) -> Fields | None:
    """The fields, if each line is just `ID<tab>VALUE`, as programs write them."""
    text = np.frombuffer(data, np.uint8)
    gaps = np.flatnonzero(text <= ord(" "))
    lines = np.arange(len(gaps) // 2)
    if not data.endswith(b"\n") or text[gaps].tobytes() != b"\t\n" * len(lines):
        return None
    pieces = strings_from(data, np.append(0, np.column_stack([gaps, gaps + 1])))
    ids, values = pieces.take(4 * lines), pieces.take(4 * lines + 2)  # each has a gap after it
    if pc.ascii_is_alnum(ids).false_count or np.isin(text[gaps[::2] + 1], list(b",;")).any():
        return None
    try:
        values.validate(full=True)
    except pa.ArrowInvalid:  # it isn't UTF-8
        return None
    return None if HEADER.fullmatch(f"{ids[0]} {values[0]}") else (ids, values, lines)


def untidy_fields(name: str, lines: pa.Array, split: Split) -> Fields:
    """The fields of each line that isn't blank, a comment or a header."""
    lines = pc.ascii_ltrim(pc.ascii_rtrim(lines, " \t"), " ")
    blank = pc.or_(pc.equal(pc.ascii_ltrim(lines, " \t,;"), ""), pc.starts_with(lines, "# "))
    kept = np.flatnonzero(pc.invert(blank))
    if len(kept) and HEADER.fullmatch(lines[kept[0]].as_py()):
        kept = kept[1:]
    pairs = pc.split_pattern_regex(lines.take(kept), "[ \t]*[ \t,;][ \t]*", max_splits=1)
    ids = pc.list_element(pairs, 0)
    values = pc.list_slice(pairs, 1, 2, return_fixed_size_list=True).flatten().fill_null("")
    # A third column may be a weight, and leaving it out would give a wrong result.
    wrong = np.flatnonzero(pc.or_(pc.equal(ids, ""), pc.match_substring(values, "\t")))
    if len(wrong):
        split.refuse(int(kept[wrong[0]]), malformed(name))
    return ids, values, kept


def unquoted(texts: pa.Array) -> pa.Array:
    """Without the quotes that a spreadsheet puts round a cell."""
    if not pc.any(opened := pc.starts_with(texts, '"')).as_py():
        return texts
    inner = pc.replace_substring(pc.utf8_slice_codeunits(texts, 1, -1), '""', '"')
    return pc.if_else(pc.and_(opened, pc.ends_with(texts, '"')), inner, texts)


def read_pages(splits: list[Split]) -> Records:
    """The lines of keyvalue, by id. Shorter ids come first, which puts numbers in their order."""
    records = read_records("keyvalue", splits)
    records.refuse_any(pc.equal(records.values, ""), lambda _: malformed("keyvalue"))
    if numbering_of(records.ids).ids is None:  # they count up already
        return records
    keys = pa.table({"length": pc.binary_length(records.ids), "id": records.ids})
    order = pc.sort_indices(keys, [("length", "ascending"), ("id", "ascending")])
    pages = Records(splits, records.table.take(order))
    pages.refuse_any(np.append(False, pc.equal(pages.ids[1:], pages.ids[:-1])), repeated)
    return pages


def numbering_of(ids: pa.Array) -> Numbering:
    first = ids[0].as_py() if len(ids) else ""
    if first.isdecimal() and len(first) < 9:
        counted = pa.array(np.arange(len(ids)) + int(first)).cast(ids.type)
        if counted.equals(ids):
            return Numbering(len(ids), first=int(first))
    return Numbering(len(ids), ids=ids)


def read_scores(splits: list[Split]) -> Records:
    """The lines of pr0."""
    records = read_records("pr0", splits)
    records.refuse_any(
        pc.invert(pc.match_substring_regex(records.values, NUMBER)),
        lambda id: f"the score of {id} isn't a number of 0 or more; expected {FORMATS['pr0']}",
    )
    return records


def start_of(records: Records, numbering: Numbering) -> Floats:
    """Each page's score in pr0, or NaN."""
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
    data, offsets = string_arrays(records.values)
    spaced = data - (data == ord(",")) * np.uint8(ord(",") - ord(" "))  # commas become spaces
    lists = pc.ascii_split_whitespace(strings_from(spaced, offsets))
    ids, rows = lists.flatten(), pc.list_parent_indices(lists).to_numpy()
    if (filled := pc.not_equal(ids, "")).false_count:
        ids, rows = ids.filter(filled), rows[np.asarray(filled)]
    sources, targets = numbering.numbers(records.ids), numbering.numbers(ids)
    records.refuse_any(sources < 0, unknown)
    if len(strays := np.flatnonzero(targets < 0)):
        records.refuse(rows[strays[0]], unknown(quoted(ids[strays[0]])))
    yield sources.take(rows), targets


def whole(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def quoted(id: pa.Scalar) -> str:
    return repr(id.as_py()[:40])


def malformed(name: str) -> str:
    return f"expected {FORMATS[name]}; mend or remove the line"


def unknown(id: str) -> str:
    return f"id {id} is not in keyvalue; add it there, or remove it here"


def repeated(id: str) -> str:
    return f"id {id} is given twice; remove one of its lines"
