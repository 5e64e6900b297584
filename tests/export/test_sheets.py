"""The CSV exports."""

import pyarrow as pa
import pytest

from crawlrank import Corpus
from crawlrank.export import sheets
from crawlrank.export.spreadsheet import as_text
from tests.corpus.support import ROOT, TINY, assert_refused, corpus_of, crawlrank, sheet
from tests.serve import town
from tests.warcs import page, response

H = "http://h.test/"
ALTERED = ["=1+1", "+1", "-x", "@a", " =1", "＝1", "'a", "007", "3.10", "1/2", "50%", "1E5", "$5"]
ALTERED += ["TRUE", "#N/A", "March 2020", "5 Oct", "2020-01-02", "9:30 pm", "1" * 16, "(5)"]
UNALTERED = ["", "a=b", "404", "0", "May", "Python 3.10", "東京", 'a;"=1",b', "2 cats", "#general"]


def test_only_what_a_spreadsheet_would_alter_gets_an_apostrophe():
    cells = as_text(pa.chunked_array([ALTERED + UNALTERED])).to_pylist()
    assert cells == [f"'{text}" for text in ALTERED] + UNALTERED


def test_the_files_to_the_byte(tmp_path):
    html = '<title>=Café; "x"</title><a href=gone>@a</a><a href=a></a><a href=//out.test/></a>'
    records = [response(H, html), page(H + "a", links=[H]), response(H + "gone", status=404)]
    corpus = corpus_of(tmp_path, records).location
    title = '"\'=Café; ""x"""'
    expected = {
        "broken": "\ufeffsource,target,status,detail,text\n"
        f'"{H}","{H}gone",404,"Not Found","\'@a"\n',
        "redirects": "\ufeffsource,target,status,final,hops\n",
        "pages": "\ufeffurl,title,score,depth,links_in,links_out,in_sitemap\n"
        f'"{H}",{title},0.5,,1,1,\n"{H}a","",0.5,,1,1,\n',
        "ranks": f'Id,Label,Score\n"{H}",{title},0.5\n"{H}a","{H}a",0.5\n',
        "links": f'Source,Target\n"{H}","{H}a"\n"{H}a","{H}"\n',
    }
    for what, content in expected.items():
        assert crawlrank("export", corpus, what, "--csv").stdout == content

    failed = crawlrank("export", corpus, "broken", "--fail-if-any", "-o", tmp_path / "b.csv")
    assert (failed.returncode, (tmp_path / "b.csv").read_text("utf-8")) == (1, expected["broken"])
    assert failed.stderr == (
        "Unchecked 1: not in the archives\ncrawlrank: broken links: 1; unchecked links: 1\n"
    )
    assert crawlrank("export", corpus, "redirects", "--fail-if-any").returncode == 0


def test_rows_do_not_depend_on_shards_or_stretches(tmp_path, monkeypatch):
    whole = corpus_of(tmp_path, town.records())
    expected = {name: sheet(whole, name) for name in sheets.SHEETS}
    holders = {source for source, target, *_ in expected["broken"] if target == town.GONE}
    assert holders == town.holders_of(town.GONE)
    assert set(expected["links"]) == {(s, t) for s, links in town.LINKS.items() for t in links}
    monkeypatch.setattr(sheets, "ROWS", 3)
    split = corpus_of(tmp_path, town.records(), capacity=10 * TINY)
    assert len(split.shards) > 2
    assert {name: sheet(split, name) for name in sheets.SHEETS} == expected


def test_a_corpus_of_version_1_exports_what_it_has():
    corpus = Corpus(ROOT / "tests/released/1/corpus")
    assert (H, H + "gone", "404", "Not Found", "") in sheet(corpus, "broken")
    assert (H, H + "old", "301", H + "herons/", "") in sheet(corpus, "redirects")
    assert {row[3] for row in sheet(corpus, "pages")} == {""}
    assert "build it again" in crawlrank("export", corpus.location, "broken").stderr


@pytest.mark.parametrize(
    "options", [["index", "--csv"], ["ranks", "--fail-if-any"], ["pages", "--spark", "local"]]
)
def test_options_that_do_not_fit_are_refused(options):
    assert_refused(crawlrank("export", "corpus", *options), 2, options[1])
