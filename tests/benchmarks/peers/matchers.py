"""tantivy and SQLite FTS5 by BM25, over the fields of a corpus's own pages; and Pagefind."""

import json
import shutil
import sqlite3
import subprocess
from pathlib import Path

import tantivy

from crawlrank.corpus.explanation import passages_of
from crawlrank.text.fields import Field
from crawlrank.text.words import words

FIELDS = {
    "title": [Field.TITLE],
    "headings": [Field.HEADING, Field.TERM],
    "links": [Field.IN_LINK, Field.OWN_LINK],
    "text": [Field.BODY, Field.LINK, Field.MENU],
}
# The best of a grid, on the PostgreSQL and Python sets.
TANTIVY_BOOSTS = {"title": 0.5, "headings": 0.25, "links": 1.0, "text": 1.0}
FTS5_WEIGHTS = "2, 0.5, 0.5, 0.1"


def documents(corpus):
    """Each page's URL and its text in each field. Links with one text count once."""
    for page in map(corpus.page, range(len(corpus))):
        passages = passages_of(page).items()
        texts = ([text for (at, _), text in passages if at in kinds] for kinds in FIELDS.values())
        yield page.url, *map(" ".join, texts)


def open_tantivy(corpus, folder, exact=False, boosts=TANTIVY_BOOSTS):
    """By stems; with `exact`, which is slower and better, also by the words as they are."""
    tokenizers = {"": "en_stem"} | ({"exact_": "default"} if exact else {})
    path = folder / f"tantivy-bm25-{len(tokenizers)}"
    if not path.exists():
        schema = tantivy.SchemaBuilder()
        schema.add_bytes_field("url", stored=True)
        for kind, tokenizer in tokenizers.items():
            for name in FIELDS:
                schema.add_text_field(kind + name, tokenizer_name=tokenizer)
        shutil.rmtree(draft := path.with_suffix(".draft"), ignore_errors=True)
        draft.mkdir()
        writer = tantivy.Index(schema.build(), str(draft)).writer(3_000_000_000, 1)
        for url, *texts in documents(corpus):
            pairs = list(zip(FIELDS, texts, strict=True))
            fields = {kind + name: text for kind in tokenizers for name, text in pairs}
            writer.add_document(tantivy.Document(url=url.encode(), **fields))
        writer.commit()
        writer.wait_merging_threads()
        draft.rename(path)
    index = tantivy.Index.open(str(path))
    searcher = index.searcher()
    boosts = {kind + name: boost for kind in tokenizers for name, boost in boosts.items()}
    names = list(boosts)

    def search(text):
        query = index.parse_query(text, names, boosts, conjunction_by_default=True)
        hits = searcher.search(query, 10, count=False).hits
        return [searcher.doc(address).get_first("url").decode() for _, address in hits]

    return search


def open_fts5(corpus, folder, weights=FTS5_WEIGHTS):
    path = folder / "fts5-bm25.db"
    if not path.exists():
        (draft := path.with_suffix(".draft")).unlink(missing_ok=True)
        with sqlite3.connect(draft) as db:
            db.execute(
                f"create virtual table words using fts5({', '.join(FIELDS)}, content='',"
                " tokenize='porter unicode61')"
            )
            insert = f"insert into words(rowid, {', '.join(FIELDS)}) values (?, ?, ?, ?, ?)"
            db.executemany(insert, ((n, *texts) for n, (_, *texts) in enumerate(documents(corpus))))
            db.execute("insert into words(words) values ('optimize')")
        db.close()
        draft.rename(path)
    db = sqlite3.connect(f"file:{path}?immutable=1", uri=True)
    db.execute("pragma mmap_size = 2000000000")
    select = f"select rowid from words where words match ? order by bm25(words, {weights}) limit 10"

    def search(text):
        return [corpus.page(row).url for (row,) in db.execute(select, [text])]

    return search


def in_query_language(search, stopwords):
    """A peer as a site would set it up: a typed identifier is a phrase, and no word is an operator.

    A page needs all the words but the stop words. If none has them all, any will do.
    """

    def answer(typed):
        phrases = [" ".join(words(token)) for token in typed.split() if words(token)]
        kept = [f'"{p}"' for p in [p for p in phrases if p not in stopwords] or phrases]
        return (search(" AND ".join(kept)) or search(" OR ".join(kept))) if kept else []

    return answer


def pagefind_answers(bundle, queries):
    """The paths of each query's first ten hits, from Pagefind's own JavaScript under Node."""
    script = Path(__file__).with_name("pagefind.mjs")
    done = subprocess.run(
        ["node", script, bundle], input=json.dumps(queries), stdout=subprocess.PIPE, text=True
    )
    done.check_returncode()
    return json.loads(done.stdout)
