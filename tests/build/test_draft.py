"""Two builds of one remote corpus, which no lock keeps apart."""

from contextlib import ExitStack

import pytest

from crawlrank import Corpus
from crawlrank.build import job
from crawlrank.build.draft import drafting
from crawlrank.errors import Failure
from crawlrank.files import storage
from tests.corpus.support import build_from, urls
from tests.warcs import page, write_warc


def build_of(name, folder, output):
    build_from([write_warc(folder / f"{name}.warc", [page(f"http://{name}.test/", "fox")])], output)


def overlap(monkeypatch, later):
    """Call `later` near the end of the next build."""
    write_graph = job.write_graph

    def interrupted(*arguments, **facts):
        monkeypatch.setattr(job, "write_graph", write_graph)
        later()
        write_graph(*arguments, **facts)

    monkeypatch.setattr(job, "write_graph", interrupted)


def test_a_later_build_that_ends_first_stands(s3, tmp_path, monkeypatch):
    overlap(monkeypatch, lambda: build_of("later", tmp_path, f"{s3}/corpus"))
    with pytest.raises(Failure, match="took over"):
        build_of("earlier", tmp_path, f"{s3}/corpus")
    assert urls(Corpus(f"{s3}/corpus").search("fox")) == ["http://later.test/"]
    assert storage.is_vacant(f"{s3}/corpus.partial")


def test_an_earlier_build_spares_the_corpus_and_the_later_draft(s3, tmp_path, monkeypatch):
    build_of("old", tmp_path, f"{s3}/corpus")
    drafts = []

    def start_later():
        drafts.append(stack.enter_context(drafting(f"{s3}/corpus")))
        storage.write(f"{drafts[0].joined}/links", b"the later build's")

    overlap(monkeypatch, start_later)
    with pytest.raises(KeyboardInterrupt), ExitStack() as stack:
        with pytest.raises(Failure, match="took over"):
            build_of("earlier", tmp_path, f"{s3}/corpus")
        assert storage.read(f"{drafts[0].joined}/links") == b"the later build's"
        raise KeyboardInterrupt
    assert urls(Corpus(f"{s3}/corpus").search("fox")) == ["http://old.test/"]
