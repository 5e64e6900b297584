"""Predict the country of the pages in HTML and WARC files."""

import math
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, groupby
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from crawler import MAX_BODY
from crawlrank.build import report
from crawlrank.build.captures import Kind
from crawlrank.build.folders import HTML_NAME
from crawlrank.build.parse import parse_all
from crawlrank.build.sources import WARC_NAME, Source, files_at, pieces_of
from crawlrank.country.features import COLUMNS, SCHEMA, features_of
from crawlrank.country.model import Model
from crawlrank.engines.interface import Engine
from crawlrank.errors import Failure
from crawlrank.files import progress, storage
from crawlrank.files.download import is_web
from crawlrank.files.scratch import scratch_folder
from crawlrank.files.tables import read_table
from crawlrank.text.markup import decode, notice_of
from crawlrank.text.page import Page, parse_page
from crawlrank.warc import wacz
from crawlrank.warc.compression import DICTIONARY_MAGIC, GZIP_MAGIC, ZSTD_MAGIC
from crawlrank.warc.records import RECORD_START

FILES_A_TASK = 500
COMMON_TAG = re.compile(
    r"<(?:!doctype|html|head|meta|title|body|frameset|div|p|span|a|br|h\d|table|ul)[\s/>]", re.I
)
MHTML = re.compile(r"^MIME-Version:", re.MULTILINE)

type Prediction = tuple[str, str, float]  # a URL or a file's name, a country, its probability


def predictions(engine: Engine, model: Model, names: list[str]) -> Iterator[Prediction | Failure]:
    """A prediction for each page, in the order given, and a Failure for each bad file."""
    inputs = (*inputs_at(name) for name in names)
    for are_html, run in groupby(inputs, lambda one: isinstance(one, str)):
        judge = of_html_files if are_html else of_sources
        yield from judge(engine, model, list(run))


def inputs_at(location: str) -> list[Any]:
    """The archives that a build would read there, then the names of the HTML files."""
    if not (names := names_below(location)):
        return files_at(location) if is_warc(location) else [location]
    archives = files_at(location) if any(map(WARC_NAME.search, names)) else []
    return [*archives, *filter(HTML_NAME.search, names)] or [location]


def names_below(folder: str) -> list[str]:
    """What is no folder has none."""
    with suppress(OSError, Failure):  # html_page will say what is wrong
        if not is_web(folder) and storage.is_folder(folder):
            return [file.location for file in storage.files(folder)]
    return []


def is_warc(location: str) -> bool:
    """A damaged WARC file may start with anything, and a page may quote a WARC record."""
    if is_web(location):
        return True
    with suppress(OSError, Failure):  # html_page will say what is wrong
        if not storage.info(location).is_file:  # a pipe can be read only once
            return False
        start = storage.read(location, 1 << 20)
        may_be_damaged = ".warc" in location.lower() or b"<html" not in start[:1024].lower()
        find_record = RECORD_START.search if may_be_damaged else RECORD_START.match
        is_packed = start.startswith((GZIP_MAGIC, ZSTD_MAGIC, DICTIONARY_MAGIC, wacz.MAGIC))
        return bool(is_packed or find_record(start))
    return False


def of_sources(engine: Engine, model: Model, files: list[Source]) -> Iterator[Prediction | Failure]:
    """They are read by a build's first stage, so that even one file fills all cores."""
    with scratch_folder() as folder:
        receipts = parse_all(engine, folder, pieces_of(files, engine.slots))
        parts = [storage.join(folder, part) for receipt in receipts for part in receipt.parts]
        pages = sum(receipt.pages for receipt in receipts)
        yield from shown(engine.map(partial(predict_part, model), parts), pages)
    for source, group in groupby(receipts, lambda receipt: receipt.source):
        trouble = report.trouble_with(own := list(group))
        if not any(receipt.pages for receipt in own):
            yield Failure(f"{source} {trouble or 'holds no HTML page with status 200'}")
        elif trouble:
            print(source, trouble, file=sys.stderr)
    if lines := report.costly_pages(receipts):
        print(lines, file=sys.stderr)


def predict_part(model: Model, part: str) -> list[Prediction]:
    captures = read_table(part, [*COLUMNS, "kind"])
    pages = captures.filter(pc.equal(captures["kind"], Kind.PAGE))
    return predicted(model, pages, pages["url"].to_pylist())


def of_html_files(engine: Engine, model: Model, files: list[str]) -> Iterator[Prediction | Failure]:
    size = min(math.ceil(len(files) / engine.slots), FILES_A_TASK)
    tasks = [files[start : start + size] for start in range(0, len(files), size)]
    return shown(engine.map(partial(predict_files, model), tasks), len(files))


def shown(batches: Iterator[list[Any]], pages: int) -> Iterator[Prediction | Failure]:
    """The batches as one, with a bar unless the predictions themselves go to the terminal."""
    batches = progress.counted(batches, "predicting", "pages", pages, len, sys.stdout.isatty())
    return chain.from_iterable(batches)


def predict_files(model: Model, files: list[str]) -> list[Prediction | Failure]:
    """An HTML file has no URL, and goes by its name."""
    rows, names, failures = [], [], []
    for file in files:
        try:
            page = html_page(file)
        except Failure as failure:
            failures.append(failure)
        except IsADirectoryError:
            failures.append(Failure(f"{file} holds no WARC or HTML file"))
        except OSError as error:
            failures.append(Failure(f"{file}: {error.strerror or error}"))
        else:
            rows.append({name: getattr(page, name, "") for name in COLUMNS})
            names.append(re.sub(r"[\t\r\n\ud800-\udfff]", "?", file))
    return [*predicted(model, pa.Table.from_pylist(rows, SCHEMA), names), *failures]


def predicted(model: Model, pages: pa.Table, names: list[str]) -> list[Prediction]:
    if not names:
        return []
    [batch] = pages.combine_chunks().to_batches()
    countries, probabilities = model.predict(features_of(batch, model.uses_url))
    return list(zip(names, countries.tolist(), probabilities.tolist(), strict=True))


def html_page(location: str) -> Page:
    """The page in an HTML file."""
    content = storage.read(location, MAX_BODY + 1)
    html, _ = decode(content, "")
    if "\0" in html[:1024] or not COMMON_TAG.search(html) or MHTML.search(html, 0, 1024):
        problem = "is neither HTML nor WARC" if content else "is empty"
        raise Failure(f"{location} {problem}; give a page saved as HTML, or a WARC file")
    if len(content) > MAX_BODY:
        raise Failure(f"{location} is over {MAX_BODY >> 20} MiB, the limit for a page; shorten it")
    page = parse_page(html, "")
    if page.simplified:
        progress.say(notice_of(location, page.simplified))
    if page.text.count("\ufffd") > len(page.text) / 20:
        raise Failure(f"{location} doesn't name its true charset; save it as UTF-8")
    return page
