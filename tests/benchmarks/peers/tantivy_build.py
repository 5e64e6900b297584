"""FastWARC and selectolax in two processes, then igraph and tantivy: SOURCE INDEX [exact].

It stores what a results page needs (URL, title and text). It indexes the title, the headings, the
texts of in-links and the body, with positions: by their stems, and with `exact` also as they are.
"""

import sys
from collections import defaultdict
from functools import lru_cache
from multiprocessing import Pool
from pathlib import Path
from urllib.parse import urljoin

from fastwarc.warc import ArchiveIterator, WarcRecordType
from selectolax.lexbor import LexborHTMLParser

FIELDS = ["title", "headings", "links", "text"]
joined = lru_cache(1 << 16)(urljoin)


def read(path):
    pages = []
    with path.open("rb") as file:
        for record in ArchiveIterator(file, record_types=WarcRecordType.response):
            if record.http_headers.status_code != 200 or record.http_content_type != "text/html":
                continue
            url, tree = record.headers["WARC-Target-URI"], LexborHTMLParser(record.reader.read())
            folder = url[: url.rindex("/") + 1]
            anchors = {
                (href, a.text())
                for a in tree.tags("a")
                if (href := (a.attrs.get("href") or "").partition("#")[0])
            }
            links = [(h if h.startswith("http") else joined(folder, h), t) for h, t in anchors]
            title = tree.css_first("title")
            headings = " ".join(node.text() for node in tree.css("h1, h2, h3, h4, h5, h6, dt"))
            tree.strip_tags(["script", "style"])
            text = tree.body.text(separator=" ")
            pages.append((url, title.text() if title else "", headings, text, links))
    return pages


def write_index(folder, documents, exact):
    """Index (url, rank, title, headings, in-link texts, text) tuples."""
    import tantivy

    schema = tantivy.SchemaBuilder()
    schema.add_bytes_field("url", stored=True)
    schema.add_float_field("rank", fast=True)
    for name in FIELDS:
        schema.add_text_field(name, stored=name in ("title", "text"), tokenizer_name="en_stem")
        if exact:
            schema.add_text_field(f"exact_{name}", index_option="freq")
    folder.mkdir()
    writer = tantivy.Index(schema.build(), str(folder)).writer(512_000_000, 2)
    for url, rank, *texts in documents:
        document = tantivy.Document()
        document.add_bytes("url", url.encode())
        document.add_float("rank", rank)
        for name, text in zip(FIELDS, texts, strict=True):
            document.add_text(name, text)
            if exact:
                document.add_text(f"exact_{name}", text)
        writer.add_document(document)
    writer.commit()
    writer.wait_merging_threads()


def main(source, folder, exact=""):
    with Pool(2) as pool:
        reading = pool.imap(read, sorted(Path(source).iterdir()))
        import igraph

        pages = [page for found in reading for page in found]
    numbers = {page[0]: number for number, page in enumerate(pages)}
    edges, called = set(), defaultdict(list)
    for source, page in enumerate(pages):
        for url, text in page[-1]:
            if (target := numbers.get(url, source)) != source:
                edges.add((source, target))
                called[target].append(text)
    ranks = igraph.Graph(len(pages), list(edges), directed=True).pagerank()
    documents = (
        (url, ranks[number], title, headings, " ".join(called[number]), text)
        for number, (url, title, headings, text, _) in enumerate(pages)
    )
    write_index(Path(folder), documents, exact)


if __name__ == "__main__":
    main(*sys.argv[1:])
