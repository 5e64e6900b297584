"""Predict the country of the pages in HTML and WARC files."""

import math
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

import pyarrow as pa

import crawler
from crawler import MAX_BODY
from crawlrank import storage
from crawlrank.archive import read_pages
from crawlrank.country.features import SCHEMA, features_of
from crawlrank.country.model import Model
from crawlrank.engine import Engine
from crawlrank.errors import Failure
from crawlrank.page import Page, parse_page
from crawlrank.records import GZIP_MAGIC, RECORD_START

FILES_A_TASK = 500
PAGES_A_BATCH = 2_000
COMMON_TAG = re.compile(
    r"<(?:!doctype|html|head|meta|title|body|frameset|div|p|span|a|br|h\d|table|ul)[\s/>]", re.I
)
MHTML = re.compile(r"^MIME-Version:", re.MULTILINE)

Prediction = tuple[str, str, float]  # a URL or a file's name, a country, its probability


def predictions(engine: Engine, model: Model, files: list[str]) -> Iterator[Prediction | Failure]:
    """A prediction for each page, in the order given, and a Failure for each bad file."""
    size = min(math.ceil(len(files) / engine.slots), FILES_A_TASK)
    tasks = [files[start : start + size] for start in range(0, len(files), size)]
    return chain.from_iterable(engine.map(partial(predict_files, model), tasks))


def predict_files(model: Model, files: list[str]) -> list[Prediction | Failure]:
    """The same for some of the files."""
    found: list[Prediction | Failure] = []

    def rows_of(file: str) -> Iterator[dict[str, Any]]:
        try:
            for url, page in pages_in(file):
                content = {name: getattr(page, name) for name in Page.__slots__}
                yield content | {
                    "url": url,
                    "name": url or re.sub(r"[\t\r\n\ud800-\udfff]", "?", file),
                }
        except Failure as failure:
            found.append(failure)
        except OSError as error:
            found.append(Failure(f"{file}: {error.strerror or error}"))

    rows = chain.from_iterable(map(rows_of, files))
    while batch := list(islice(rows, PAGES_A_BATCH)):
        features = features_of(pa.RecordBatch.from_pylist(batch, SCHEMA), model.uses_url)
        countries, probabilities = model.predict(features)
        names = [row["name"] for row in batch]
        found += zip(names, countries.tolist(), probabilities.tolist(), strict=True)
    return found


def pages_in(location: str) -> Iterable[tuple[str, Page]]:
    """A file's pages and their URLs. An HTML file has no URL."""
    start = storage.read_start(location, MAX_BODY + 1)
    # A damaged WARC file may start with anything, and a page may quote a WARC record.
    may_be_warc = ".warc" in location.lower() or b"<html" not in start[:1024].lower()
    find_record = RECORD_START.search if may_be_warc else RECORD_START.match
    if start.startswith(GZIP_MAGIC) or find_record(start):
        return read_pages(location)
    return [("", html_page(location, start))]


def html_page(location: str, content: bytes) -> Page:
    """The page in an HTML file."""
    html = crawler.decode(content, "")
    if "\0" in html[:1024] or not COMMON_TAG.search(html) or MHTML.search(html, 0, 1024):
        problem = "is neither HTML nor WARC" if content else "is empty"
        raise Failure(f"{location} {problem}; give a page saved as HTML, or a WARC file")
    if len(content) > MAX_BODY:
        raise Failure(f"{location} is over {MAX_BODY >> 20} MiB, the limit for a page; shorten it")
    page = parse_page(html, "")
    if page.text.count("\ufffd") > len(page.text) / 20:
        raise Failure(f"{location} doesn't name its charset; save it as UTF-8")
    return page
