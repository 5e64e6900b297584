"""Which captures are pages, where links lead, and the ranks that follow."""

import lzma
import subprocess
import sys

import numpy as np
import pytest

from tests.corpus.support import ROOT, build_from, corpus_of, edges, pages, problems, urls
from tests.warcs import no_reply, page, redirect, response, write_warc

A, B, C, D = (f"http://h.test/{name}" for name in "abcd")
EARLY, LATE = "2020-01-01T00:00:00Z", "2020-01-01T00:00:00.5Z"


def test_ranks_are_thirty_steps_from_one_over_n(tmp_path):
    corpus = corpus_of(tmp_path, [page(A, links=[B, B + "#x", A, "http://out.test/"]), page(B)])
    matrix, scores, changes = np.array([[0, 0.5], [1, 0.5]]), np.full(2, 0.5), []
    for _ in range(30):
        old, scores = scores, 0.15 / 2 + 0.85 * matrix @ scores
        changes.append(abs(scores - old).max())
    assert edges(corpus) == {(A, B)}
    assert [hit.rank for hit in pages(corpus)] == pytest.approx(scores[::-1], rel=1e-14)
    assert corpus.manifest.changes == pytest.approx(changes, abs=1e-15)
    assert (list(corpus.outlinks), list(corpus.dead_ends)) == ([0, 1], [0])
    assert (list(corpus.page(0).links_in), corpus.manifest.links) == ([1], 1)


def test_ties_go_by_url(tmp_path):
    names = ["https://a.test/", "http://b.test/", "http://b.test/a-", "http://b.test/a/"]
    assert urls(pages(corpus_of(tmp_path, map(page, names)))) == sorted(names)


@pytest.mark.parametrize(
    ("captures", "expected"),
    [
        ([page(A, "old", date=EARLY), page(A, "new", date=LATE)], [(A, "new")]),
        ([page(A, "old", date=EARLY), page(A + "/", "new", date=LATE)], [(A + "/", "new")]),
        ([page(A, "old", date="never"), page(A, "new", date=EARLY)], [(A, "new")]),
        ([page(A, "old", date=EARLY), response(A, status=404, date=LATE)], []),
        ([page(A, "old", date=EARLY), redirect(A, B, date=LATE)], []),
        ([page(A, "old", date=EARLY), response(A, status=503, date=LATE)], [(A, "old")]),
        ([page(A, "old", date=EARLY), no_reply(A, "timeout", date=LATE)], [(A, "old")]),
        ([page(A, "old", date=EARLY), response(A, status=304, date=LATE)], [(A, "old")]),
        (
            [page(A + "/", "old", date=EARLY), response(A, status=404, date=LATE)],
            [(A + "/", "old")],
        ),
        ([page(A, "same time"), redirect(A, A)], [(A, "same time")]),
    ],
)
def test_the_latest_capture_wins_in_either_order(tmp_path, captures, expected):
    for order in captures, captures[::-1]:
        found = pages(corpus_of(tmp_path, [*order, page(B)]))
        assert [(hit.url, hit.text.strip()) for hit in found if hit.url != B] == expected


def test_captures_of_one_instant_give_one_page_in_either_order(tmp_path):
    captures = [page(A, "one"), page(A, "two")]
    assert len({corpus_of(tmp_path, c).page(0).text for c in (captures, captures[::-1])}) == 1


def test_redirects_and_spellings_only_repoint_links(tmp_path):
    secure = "https://h.test/%7Ed/"
    records = [
        page(A, links=[B, "/~d", "/loop", "/away", "/back"]),
        redirect(B, "c", 302),
        redirect(C, secure),
        page(secure, links=["https://h.test/a/"]),
        redirect("http://h.test/loop", "/pool"),
        redirect("http://h.test/pool", "/loop"),
        redirect("http://h.test/away", "http://out.test/"),
        redirect("http://h.test/back", A),
    ]
    corpus = corpus_of(tmp_path, records)
    assert edges(corpus) == {(A, secure), (secure, A)}
    assert [corpus.find(url).url for url in (B, "H.test/~d#x", A)] == [secure, secure, A]
    assert [corpus.find(url) for url in ("http://h.test/loop", "http://[", "")] == [None] * 3
    assert problems(corpus, "broken") == [("http://h.test/loop", 301, "http://h.test/pool", [A])]


@pytest.mark.parametrize(("moved_on", "expected"), [(LATE, {A, B}), ("2021-01-01T00:00:00Z", {B})])
def test_another_spelling_that_redirects_in_a_later_crawl_ends_a_page(tmp_path, moved_on, expected):
    records = [page(A, date=EARLY), redirect("https://h.test/a", B, date=moved_on), page(B)]
    assert {hit.url for hit in pages(corpus_of(tmp_path, records))} == expected


def test_broken_links_and_redirects_are_kept_with_the_pages_that_hold_them(tmp_path):
    gone, slow, moved, docs = (
        f"http://h.test/{name}" for name in ("gone", "slow", "moved", "docs")
    )
    records = [
        page(A, links=[B, gone, gone + "/", slow, docs, "/file"]),
        page(B, links=[moved, docs + "/"]),
        page(docs + "/"),
        redirect(docs, docs + "/"),
        redirect(moved, gone, 307),
        response(gone, status=404),
        no_reply(slow, "timed out"),
        response("http://h.test/unlinked", status=404),
        response("http://h.test/file", status=503, date=EARLY),
        response("http://h.test/file", headers={"Content-Type": "text/plain"}, date=LATE),
    ]
    corpus = corpus_of(tmp_path, records)
    broken = [(gone, 404, "", [A]), (moved, 404, "", [B]), (slow, 0, "timed out", [A])]
    assert problems(corpus, "broken") == broken
    assert problems(corpus, "redirects") == [(docs, 301, docs + "/", [A]), (moved, 307, gone, [B])]
    assert [found.url for found in corpus.problems("broken", top=5, start=2)] == [slow]


def test_ranks_of_a_real_graph_are_those_of_the_script(data, tmp_path):
    lines = (
        lzma.decompress((data / "umich-2017/links.output.xz").read_bytes()).decode().splitlines()
    )
    numbers, links = {}, {}
    for line in lines[::5]:
        source, target = (numbers.setdefault(url, len(numbers)) for url in line.split()[:2])
        links.setdefault(source, []).append(target)
    names = [f"http://h.test/{number}" for number in range(len(numbers))]
    records = [
        page(name, links=[names[t] for t in links.get(n, [])]) for n, name in enumerate(names)
    ]
    corpus, _ = build_from([write_warc(tmp_path / "a.warc.gz", records)], tmp_path / "corpus")

    (tmp_path / "urls").write_text("\n".join(sorted(names)))
    pairs = [f"{names[s]} {names[t]}\n" for s, targets in links.items() for t in targets if s != t]
    (tmp_path / "links").write_text("".join(pairs))
    script = [sys.executable, ROOT / "pagerank.py", "urls", "links", "0.001"]
    subprocess.run([*script, "--init", "uniform", "--iterations", "30"], cwd=tmp_path, check=True)
    expected = (tmp_path / "pagerank.output").read_text().splitlines()
    assert [f"{hit.url} {hit.rank:.10g}" for hit in pages(corpus)] == expected
