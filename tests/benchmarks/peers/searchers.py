"""tantivy and SQLite FTS5 over a corpus's own pages, each set up to return the best pages fast."""

import shutil
import sqlite3

import pyarrow.parquet as pq
import tantivy

from crawlrank.corpus.layout import page_files


def documents(corpus):
    """(url, text, rank), by falling rank."""
    for path in page_files(corpus.location):
        for batch in pq.ParquetFile(path).iter_batches(
            10_000, columns=["url", "title", "text", "rank"]
        ):
            for url, title, text, rank in zip(*batch.to_pydict().values(), strict=True):
                yield url, f"{title} {text}", rank


def open_tantivy(corpus, folder):
    """Sorted by a fast field. Only URLs are stored, in rank order, so few blocks are read."""
    schema = tantivy.SchemaBuilder()
    schema.add_bytes_field("url", stored=True)
    schema.add_text_field("text", index_option="basic")
    schema.add_float_field("rank", fast=True)
    schema, path = schema.build(), folder / "tantivy"
    if not path.exists():
        draft = folder / "tantivy.draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        writer = tantivy.Index(schema, str(draft)).writer(2_000_000_000, 1)
        for url, text, rank in documents(corpus):
            writer.add_document(tantivy.Document(url=url.encode(), text=text, rank=rank))
        writer.commit()
        writer.wait_merging_threads()
        draft.rename(path)
    index = tantivy.Index.open(str(path))
    searcher = index.searcher()

    def search(text):
        query = index.parse_query(text, ["text"], conjunction_by_default=True)
        hits = searcher.search(query, 100, count=False, order_by_field="rank").hits
        return [searcher.doc(address).get_first("url").decode() for _, address in hits]

    return search


def open_fts5(corpus, folder):
    """Row ids in rank order, so that a query stops early; no positions; one merged segment."""
    path = folder / "fts5.db"
    if not path.exists():
        draft = folder / "fts5.draft"
        draft.unlink(missing_ok=True)
        with sqlite3.connect(draft) as db:
            db.execute("create table pages(id integer primary key, url text)")
            db.execute(
                "create virtual table words using fts5(text, content='', detail=none, columnsize=0,"
                " tokenize='unicode61 remove_diacritics 0')"
            )
            for number, (url, text, _) in enumerate(documents(corpus)):
                db.execute("insert into pages values (?, ?)", (number, url))
                db.execute("insert into words(rowid, text) values (?, ?)", (number, text))
            db.execute("insert into words(words) values ('optimize')")
        db.close()
        draft.rename(path)
    db = sqlite3.connect(f"file:{path}?immutable=1", uri=True)
    db.execute("pragma mmap_size = 2000000000")
    select = "select url from words join pages on id = words.rowid where words match ?"

    def search(text):
        return [url for (url,) in db.execute(f"{select} order by words.rowid limit 100", [text])]

    return search
