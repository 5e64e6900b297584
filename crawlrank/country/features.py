"""Turn pages into hashed features. Only COLUMNS are read: no address, and no header.

Each field of a page is cut into chunks in bulk. Python then sees each distinct chunk once, to name
its features, and a sparse product takes the names' hashes back to the pages.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from urllib.parse import unquote

import mmh3
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from crawlrank.country.hosts import is_address, site_of, tld_country
from crawlrank.files.tables import string_arrays, strings_from
from crawlrank.text.page import host_of
from crawlrank.text.words import PLAIN_ASCII, SEAM, terms, words

SCHEMA = pa.schema(
    {
        "url": pa.string(),
        "title": pa.string(),
        "text": pa.string(),
        "language": pa.string(),
        "outside_hosts": pa.list_(pa.string()),
    }
)
COLUMNS = SCHEMA.names
BUCKETS = 2**20

type Codes = NDArray[np.str_]  # two-letter country codes
type Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Features:
    """A row of feature values for each page, and the country that its TLD names, or ""."""

    matrix: csr_array
    tld: Codes

    def __getitem__(self, which: NDArray[np.bool_]) -> Features:
        return Features(self.matrix[which], self.tld[which])


@dataclass(frozen=True)
class Field:
    """One kind of evidence. A page's features of this kind make a vector of the given length."""

    chunks: pa.ListArray
    names: Callable[[str], list[str]]
    length: float


def features_of(pages: pa.RecordBatch, uses_url: bool) -> Features:
    """The features of a batch of pages."""
    urls = usable_urls(pages, uses_url)
    first, *rest = (hashed(field) for field in fields(pages, urls))
    tld = np.array([tld_country(host_of(url)) for url in urls], "U2")
    return Features(sum(rest, start=first), tld)


def stacked(batches: list[Features]) -> Features:
    """Several batches as one."""
    matrix = vstack([batch.matrix for batch in batches], format="csr")
    return Features(matrix, np.concatenate([batch.tld for batch in batches]))


def usable_urls(pages: pa.RecordBatch, uses_url: bool) -> list[str]:
    """The pages' URLs, blank where the host is an address, which would give the label away."""
    urls = pages["url"].to_pylist()
    return [url if uses_url and not is_address(host_of(url)) else "" for url in urls]


def fields(pages: pa.RecordBatch, urls: list[str]) -> Iterator[Field]:
    """All the evidence in a batch of pages. The text comes last, so that the sum copies it once."""
    hosts = pa.array([host_of(url) for url in urls], pa.string())
    yield Field(word_chunks(pages["title"]), word_names, 0.2)
    yield Field(pc.ascii_split_whitespace(pages["language"].fill_null("")), language_names, 0.5)
    yield Field(pages["outside_hosts"], link_names, 0.3)
    yield Field(pc.ascii_split_whitespace(hosts), tld_names, 0.5)
    yield Field(pc.split_pattern(pa.array(urls, pa.string()), "/"), url_names, 0.3)
    # Stored models know words that touch, as two links' may, as one word.
    yield Field(word_chunks(pc.replace_substring(pages["text"], SEAM, "")), word_names, 1.0)


def word_chunks(texts: pa.StringArray) -> pa.ListArray:
    """Each text's pieces between ASCII punctuation, which is where words.py cuts first too."""
    data, offsets = string_arrays(texts)
    return pc.ascii_split_whitespace(strings_from(data.tobytes().translate(PLAIN_ASCII), offsets))


def word_names(chunk: str) -> list[str]:
    """The terms that a search would find a chunk under. One of ASCII is a term already."""
    return [chunk] if chunk and chunk.isascii() else terms(chunk)


def language_names(tag: str) -> list[str]:
    """`de-at` gives language:de and language:de-at."""
    return [f"language:{name}" for name in (tag.partition("-")[0], tag) if name]


def link_names(host: str) -> list[str]:
    """`www.orf.at` gives link:orf.at and link:.at."""
    if is_address(host):
        return []
    site = site_of(host)
    return [f"link:{site}", f"link:.{site.rpartition('.')[2]}"]


def tld_names(host: str) -> list[str]:
    """`www.ox.ac.uk` gives tld:.uk and tld:.ac.uk."""
    suffix = site_of(host).partition(".")[2]
    return [f"tld:.{name}" for name in (suffix.rpartition(".")[2], suffix) if name]


def url_names(segment: str) -> list[str]:
    """The words in a part of a URL. Numbers stay out: some host names spell their address."""
    return [f"url:{word}" for word in words(unquote(segment)) if not any(map(str.isdigit, word))]


def hashes(names: Iterator[list[str]]) -> csr_array:
    """A row for each list of names, with an entry in each name's bucket."""
    listed: list[str] = []
    starts = [0]
    for own in names:
        listed += own
        starts.append(len(listed))
    entries = np.ones(len(listed), np.float32), buckets_of(listed), np.array(starts, np.int32)
    return csr_array(entries, shape=(len(starts) - 1, BUCKETS))


def buckets_of(names: list[str]) -> NDArray[np.int32]:
    """Each name's bucket, by its signed MurmurHash3. Stored models depend on it."""
    return np.abs(np.fromiter(map(mmh3.hash, names), np.int32, len(names))) % BUCKETS


def hashed(field: Field) -> csr_array:
    """A row for each page. A feature counts once, however often the page has it."""
    pages, chunks = len(field.chunks), field.chunks.flatten().dictionary_encode()
    if not len(chunks):
        return csr_array((pages, BUCKETS), dtype=np.float32)
    starts = field.chunks.offsets.to_numpy()
    has = (np.ones(len(chunks), np.float32), chunks.indices.to_numpy(), starts - starts[0])
    matrix = csr_array(has) @ hashes(map(field.names, chunks.dictionary.to_pylist()))
    counts = np.diff(matrix.indptr)
    values = field.length / np.sqrt(np.maximum(counts, 1))
    matrix.data = np.repeat(values.astype(np.float32), counts)
    return matrix


def names_in(
    pages: pa.RecordBatch, uses_url: bool, buckets: NDArray[np.intp]
) -> Counter[tuple[int, str]]:
    """How often the pages have each feature that hashes to one of the buckets."""
    names: Counter[str] = Counter()
    for field in fields(pages, usable_urls(pages, uses_url)):
        for chunk in field.chunks.flatten().value_counts().to_pylist():
            names.update(dict.fromkeys(field.names(chunk["values"]), chunk["counts"]))
    listed = list(names)
    bucket = buckets_of(listed)
    found = np.flatnonzero(np.isin(bucket, buckets))
    return Counter({(int(bucket[n]), listed[n]): names[listed[n]] for n in found})
