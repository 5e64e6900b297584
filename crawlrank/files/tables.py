"""Arrow tables as the stages pass them on: split by key, kept as Parquet, or turned into arrays."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from crawlrank.files import storage
from crawlrank.files.arrays import Array, distinct


def by_key(table: pa.Table, keys: Array) -> Iterator[tuple[int, pa.Table]]:
    """The rows for each small key that has any, in their order. Negative keys are left out."""
    shifted = (keys + 1).astype(np.min_scalar_type(int(keys.max(initial=0)) + 1))
    dropped, *sizes = np.bincount(shifted, minlength=1).tolist()
    grouped, start = table.take(np.argsort(shifted, kind="stable")[dropped:]), 0
    for key, size in enumerate(sizes):
        if size:
            yield key, grouped.slice(start, size)
        start += size


def range_of(numbers: Array, borders: list[int]) -> Array:
    """The range that each number lies in; -1 for a number below the first border."""
    return np.searchsorted(borders, numbers, side="right") - 1


def even_borders(weights: Array, count: int) -> list[int]:
    """Borders that cut a sequence into at most `count` ranges of about equal weight, none empty."""
    totals = np.cumsum(weights)
    cuts = np.searchsorted(totals, weights.sum() * np.arange(1, count) / count)
    return sorted({0, *cuts.tolist(), len(weights)})


def read_table(location: str, columns: list[str] | None = None) -> pa.Table:
    with storage.open_file(location) as file:
        return pq.ParquetFile(file).read(columns, use_threads=False)


def write_table(location: str, table: pa.Table, compression: str = "none") -> None:
    with storage.writing(location) as file:
        pq.write_table(
            table,
            file,
            compression=compression,
            use_dictionary=False,
            write_statistics=False,
            row_group_size=max(len(table) * (16 << 20) // max(table.nbytes, 1), 1),
        )


def string_arrays(strings: pa.Array | pa.ChunkedArray) -> tuple[Array, Array]:
    """The strings' bytes, end to end, and the offsets between them."""
    strings = strings.cast(pa.large_string())
    if isinstance(strings, pa.ChunkedArray):
        strings = strings.chunk(0) if strings.num_chunks == 1 else strings.combine_chunks()
    _, offsets, data = strings.buffers()
    offsets = np.frombuffer(offsets, np.int64, len(strings) + 1, 8 * strings.offset)
    return np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0]


def strings_from(data: Array | bytes, offsets: Array) -> pa.Array:
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)


def packed(rows: Array, values: Array) -> Array:
    """Pairs of 32-bit numbers as single numbers that sort by row, then value."""
    pairs = rows.astype(np.int64)
    pairs <<= 32
    pairs |= values
    return pairs


def grouped(pairs: Array, rows: int) -> tuple[Array, Array]:
    """Each row's distinct values in order, end to end, and the offsets between rows."""
    pairs = distinct(pairs)
    return pairs.astype(np.int32), np.searchsorted(pairs, np.arange(rows + 1) << 32)


def ranges(starts: Array, counts: Array) -> Array:
    """`counts[n]` numbers from `starts[n]` on, for each n, end to end."""
    numbers = np.repeat(starts - (np.cumsum(counts) - counts), counts)
    numbers += np.arange(len(numbers))
    return numbers


def offsets_of(sizes: Array) -> Array:
    """The borders between lists of these sizes, laid end to end."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets
