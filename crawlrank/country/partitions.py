"""Cut a corpus's pages into partitions.

The cut depends on the corpus alone, never on the engine, so that every engine adds up the same
numbers in the same order.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq

from crawlrank.corpus import layout
from crawlrank.errors import Failure
from crawlrank.files import storage

PAGES_A_PARTITION = 12_500
# Each partition sends back a gradient an iteration, so their number bounds the driver's memory.
FEWEST, MOST = 2, 64
# A row group is about 16 MB. Larger batches have fewer distinct words a page, and so go faster.
GROUPS_A_BATCH = 3


@dataclass(frozen=True)
class RowGroup:
    """The least that can be read of a Parquet file."""

    file: str
    number: int
    pages: int


type Partition = list[RowGroup]


def partitions(corpus: str) -> list[Partition]:
    """Runs of row groups, with about as many pages in each."""
    groups = [group for file in layout.page_files(corpus) for group in row_groups(file)]
    pages = sum(group.pages for group in groups)
    count = min(max(round(pages / PAGES_A_PARTITION), FEWEST), MOST)
    runs: list[Partition] = [[] for _ in range(count)]
    before = 0
    for group in groups:
        runs[(before + group.pages // 2) * count // pages].append(group)
        before += group.pages
    return [run for run in runs if run]


def row_groups(location: str) -> list[RowGroup]:
    """The row groups of a file that hold pages."""
    with opened(location) as file:
        metadata = file.metadata
    sizes = (metadata.row_group(number).num_rows for number in range(metadata.num_row_groups))
    return [RowGroup(storage.absolute(location), n, size) for n, size in enumerate(sizes) if size]


def batches(partition: Partition, columns: list[str]) -> Iterator[pa.RecordBatch]:
    """Some columns of a partition's pages, a batch at a time."""
    for start in range(0, len(partition), GROUPS_A_BATCH):
        tables = [read(group, columns) for group in partition[start : start + GROUPS_A_BATCH]]
        yield from pa.concat_tables(tables).combine_chunks().to_batches()


def read(group: RowGroup, columns: list[str]) -> pa.Table:
    """Some columns of a row group."""
    with opened(group.file) as file:
        return file.read_row_group(group.number, columns, use_threads=False)


@contextmanager
def opened(location: str) -> Iterator[pq.ParquetFile]:
    with storage.open_file(location) as file:
        try:
            yield pq.ParquetFile(file)
        except pa.ArrowInvalid:
            raise Failure(f"{location} is damaged; build the corpus again") from None
