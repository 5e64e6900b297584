"""Predict the country of the pages in HTML and WARC files."""

import math
import re
import sys
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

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

Prediction = tuple[str, str, float]  # a URL or a file's name, a country, its probability


def predictions(engine: Engine, model: Model, files: list[str]) -> Iterator[Prediction]:
    """A prediction for each page, in the order given."""
    size = min(math.ceil(len(files) / engine.slots), FILES_A_TASK)
    tasks = [files[start : start + size] for start in range(0, len(files), size)]
    return chain.from_iterable(engine.map(partial(predict_files, model), tasks))


def predict_files(model: Model, files: list[str]) -> list[Prediction]:
    """A prediction for each page in some files."""
    rows = (
        {name: getattr(page, name) for name in Page.__slots__} | {"url": url, "name": url or file}
        for file in files
        for url, page in pages_in(file)
    )
    found: list[Prediction] = []
    while batch := list(islice(rows, PAGES_A_BATCH)):
        features = features_of(pa.RecordBatch.from_pylist(batch, SCHEMA), model.uses_url)
        countries, probabilities = model.predict(features)
        names = [row["name"] for row in batch]
        found += zip(names, countries.tolist(), probabilities.tolist(), strict=True)
    return found


def pages_in(location: str) -> Iterator[tuple[str, Page]]:
    """A file's pages and their URLs. An HTML file has no URL. Content decides which kind it is."""
    with storage.open_file(location) as file:
        start = file.read(MAX_BODY + 1)
    if not (start.startswith(GZIP_MAGIC) or RECORD_START.match(start)):
        yield "", html_page(location, start)
        return
    pages = read_pages(location)
    if first := next(pages, None):
        yield from chain([first], pages)
    else:
        print(f"{location} holds no WARC record of an HTML page", file=sys.stderr)


def html_page(location: str, content: bytes) -> Page:
    """The page in an HTML file."""
    html = crawler.decode(content, "")
    if "\0" in html[:1024] or not COMMON_TAG.search(html):
        problem = "is neither HTML nor WARC" if content else "is empty"
        raise Failure(f"{location} {problem}; give a saved web page or a WARC file")
    if len(content) > MAX_BODY:
        raise Failure(f"{location} is over {MAX_BODY >> 20} MiB, the limit for a page; shorten it")
    return parse_page(html, "")
