"""FastWARC and selectolax in two processes, then igraph and tantivy: SOURCE_FOLDER INDEX_FOLDER.

It stores what a results page needs (URL, title and text), and indexes without positions.
"""

import sys
from functools import lru_cache
from multiprocessing import Pool
from pathlib import Path
from urllib.parse import urljoin

from fastwarc.warc import ArchiveIterator, WarcRecordType
from selectolax.lexbor import LexborHTMLParser

joined = lru_cache(1 << 16)(urljoin)


def read(path):
    pages = []
    with path.open("rb") as file:
        for record in ArchiveIterator(file, record_types=WarcRecordType.response):
            if record.http_headers.status_code != 200 or record.http_content_type != "text/html":
                continue
            url, tree = record.headers["WARC-Target-URI"], LexborHTMLParser(record.reader.read())
            folder = url[: url.rindex("/") + 1]
            hrefs = {(a.attrs.get("href") or "").partition("#")[0] for a in tree.tags("a")} - {""}
            links = [h if h.startswith("http") else joined(folder, h) for h in hrefs]
            title = tree.css_first("title")
            tree.strip_tags(["script", "style"])
            pages.append((url, title.text() if title else "", tree.body.text(separator=" "), links))
    return pages


def write_index(folder, documents):
    """Index (url, title, text, rank) tuples."""
    import tantivy

    schema = tantivy.SchemaBuilder()
    schema.add_bytes_field("url", stored=True)
    schema.add_bytes_field("title", stored=True)
    schema.add_text_field("text", stored=True, index_option="basic")
    schema.add_float_field("rank", fast=True)
    folder.mkdir()
    writer = tantivy.Index(schema.build(), str(folder)).writer(512_000_000, 2)
    for url, title, text, rank in documents:
        document = tantivy.Document()
        document.add_bytes("url", url.encode())
        document.add_bytes("title", title.encode())
        document.add_text("text", f"{title} {text}")
        document.add_float("rank", rank)
        writer.add_document(document)
    writer.commit()
    writer.wait_merging_threads()


def main(source, folder):
    with Pool(2) as pool:
        reading = pool.imap(read, sorted(source.iterdir()))
        import igraph

        pages = [page for found in reading for page in found]
    numbers = {page[0]: number for number, page in enumerate(pages)}
    edges = [
        (source, target)
        for source, page in enumerate(pages)
        for target in set(map(numbers.get, page[3]))
        if target is not None and target != source
    ]
    ranks = igraph.Graph(len(pages), edges, directed=True).pagerank()
    write_index(folder, ((*page[:3], rank) for page, rank in zip(pages, ranks, strict=True)))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
