"""pagerank.py's arithmetic, against independent solvers and published vectors."""

import json
import lzma
import subprocess
import sys
from pathlib import Path

import networkx
import numpy as np
import pytest

import pagerank


@pytest.fixture
def rank(tmp_path, monkeypatch):
    """Rank pages and (source, target) pairs; returns the printed scores, in their order."""
    monkeypatch.chdir(tmp_path)

    def run(pages, links, threshold=1e-13, *options):
        (tmp_path / "urls").write_text("".join(f"{page}\n" for page in pages))
        (tmp_path / "links").write_text("".join(f"{a} {b}\n" for a, b in links))
        monkeypatch.setattr(sys, "argv", ["", "urls", "links", *map(str, [threshold, *options])])
        pagerank.rank_files(pagerank.parse_arguments())
        lines = (tmp_path / "pagerank.output").read_text().splitlines()
        return {page: float(score) for page, score in map(str.split, lines)}

    return run


def random_graph(seed):
    """Page count and links, with repeats, self links and dead ends."""
    rng = np.random.default_rng(seed)
    pages = int(rng.integers(1, 80))
    return pages, rng.integers(0, pages, (rng.integers(0, 5 * pages), 2)).tolist()


def dense_pagerank(pages, links, threshold, damping, start, spread):
    matrix = np.zeros((pages, pages))
    for source, target in links:
        matrix[target, source] = 1
    if spread:
        matrix[:, ~matrix.any(axis=0)] = 1
    matrix /= np.maximum(matrix.sum(axis=0), 1)
    history = [np.full(pages, start)]
    while len(history) < 2 or np.abs(history[-1] - history[-2]).max() >= threshold:
        history.append((1 - damping) / pages + damping * matrix @ history[-1])
    return history[-1], len(history) - 1


@pytest.mark.parametrize(
    ("pages", "links", "expected"),
    [
        ("ab", ["ab"], {"a": 0.350877, "b": 0.649123}),
        ("ab", ["aa", "ab", "ba"], {"a": 0.649123}),
        ("abc", ["ab", "ab", "ac", "ba", "ca"], {"b": 0.256757, "c": 0.256757}),
        ([*"abc", *range(1997)], ["ab", "bc"], {"c": 0.001285}),
        ("abcd", [], dict.fromkeys("abcd", 0.25)),
        ("ab", ["ab", "ax", "xa"], {"a": 0.350877, "b": 0.649123}),
        ("a", ["ah", "ax"], {"a": 1}),
    ],
    ids=["dead end", "self link", "repeat", "isolated", "no links", "unlisted", "one-page crawl"],
)
def test_worked_examples(rank, pages, links, expected):
    scores = rank(pages, links)
    assert {page: scores[page] for page in expected} == pytest.approx(expected, abs=5e-7)


@pytest.mark.parametrize("seed", range(60))
def test_stops_where_a_dense_matrix_does_with_the_same_scores(rank, capfd, seed):
    pages, links = random_graph(seed)
    damping, threshold = [0.85, 0.5, 0.99, 0, 0.85][seed % 5], [1e-3, 1e-6, 0.1][seed % 3]
    init, start = ("uniform", 1 / pages) if seed % 4 == 0 else ("0.25", 0.25)
    dangling = "drop" if seed % 7 < 3 else "spread"
    options = "--damping", damping, "--init", init, "--dangling", dangling
    scores = rank(range(pages), links, threshold, *options)
    expected, count = dense_pagerank(pages, links, threshold, damping, start, dangling == "spread")
    assert [scores[str(page)] for page in range(pages)] == pytest.approx(expected, rel=1e-9)
    assert f" {count} iterations" in capfd.readouterr().err


@pytest.mark.parametrize("seed", range(20))
def test_converges_to_networkx(rank, seed):
    pages, links = random_graph(seed)
    graph = networkx.DiGraph([(str(a), str(b)) for a, b in links])
    graph.add_nodes_from(map(str, range(pages)))
    expected = networkx.pagerank(graph, tol=1e-14, max_iter=1000)
    assert rank(range(pages), links) == pytest.approx(expected, abs=1e-9)


def test_the_untidy_2024_crawl_converges_to_networkx(rank, data):
    urls = (data / "umich-2024/crawler.output").read_text().split()
    lines = (data / "umich-2024/links.output").read_text().splitlines()
    links = [line.split() for line in lines]
    graph = networkx.DiGraph(links)
    graph.add_nodes_from(urls)
    expected = networkx.pagerank(graph.subgraph(urls), tol=1e-15, max_iter=1000)
    assert rank(urls, links) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("dangling", "summary"),
    [("spread", "46 iterations, sum 1.283"), ("drop", "38 iterations, sum 1.073")],
)
def test_the_2017_crawl(rank, data, tmp_path, capfd, dangling, summary):
    urls = (data / "umich-2017/crawler.output").read_text().split()
    lines = lzma.decompress((data / "umich-2017/links.output.xz").read_bytes()).splitlines()
    rank(urls, [line.decode().split() for line in lines], 0.001, "--dangling", dangling)
    assert f"2,000 pages, 166,312 links, 0 links dropped, {summary}" in capfd.readouterr().err
    if dangling == "spread":
        top = b"http://eecs.umich.edu 0.02184897193\n"
        assert (tmp_path / "pagerank.output").read_bytes().startswith(top)


@pytest.mark.parametrize("suite", ["networkx", "graphx"])
def test_published_converged_vectors(rank, data, suite):
    cases = json.loads((data / f"pagerank-vectors/{suite}.json").read_text())
    assert cases
    for case in cases:
        scores = rank(case["expected"], case["edges"], 1e-13, "--damping", case["damping"])
        assert scores == pytest.approx(case["expected"], abs=1e-6), case["name"]


@pytest.mark.parametrize(
    ("graph", "answer", "iterations"),
    [
        ("dir-input", "dir-output", 14),
        ("undir-input", "undir-output", 26),
        ("example-directed-input", "example-directed-PR", 2),
        ("example-undirected-input", "example-undirected-PR", 2),
    ],
)
def test_ldbc_vectors(rank, data, graph, answer, iterations):
    def rows(name):
        return map(str.split, (data / "pagerank-vectors/ldbc" / name).read_text().splitlines())

    expected = {page: float(score) for page, score in rows(answer)}
    links = [(source, target) for source, *targets in rows(graph) for target in targets]
    scores = rank(expected, links, 1, "--init", "uniform", "--iterations", iterations)
    assert scores == pytest.approx(expected, rel=1e-4)  # the suite's own tolerance


def test_a_change_equal_to_the_threshold_is_not_below_it(rank, capfd):
    assert rank("a", [], 0.75, "--damping", 0) == {"a": 1}
    assert " 2 iterations" in capfd.readouterr().err


def test_a_fixed_count_outlasts_convergence(rank, capfd):
    rank("ab", ["ab"], 0.1, "--iterations", 500)
    assert " 500 iterations" in capfd.readouterr().err


def test_a_threshold_below_rounding_error_is_refused(rank):
    with pytest.raises(pagerank.Failure, match="out of reach"):  # the last bit flips for ever
        rank("abcd", ["db", "ab", "bd", "ba"], 1e-300)


def test_undamped_scores_that_swing_for_ever_are_refused(rank):
    with pytest.raises(pagerank.Failure, match=r"keep changing by 0\.25"):
        rank("abc", ["ab", "ba", "ca"], 0.001, "--damping", 1)


def test_ties_keep_the_order_of_the_url_list(rank):
    pages = [str(page) for page in np.random.default_rng(0).permutation(500)]
    assert list(rank([*pages, "top"], [(page, "top") for page in pages])) == ["top", *pages]


def test_scores_that_print_alike_are_ties():
    printed = pagerank.format_scores(np.array([1e-5, 0.3, 0.1 + 0.2, 2.0]))
    assert printed == ["1e-05", "0.3", "0.3", "2"]
    assert pagerank.falling_order(printed).tolist() == [3, 1, 2, 0]


def test_inflow_keeps_every_bit_across_partitions_and_link_orders():
    rng, pages = np.random.default_rng(0), 20000
    sources, targets = rng.integers(0, pages, 90000), (300 * rng.random(90000) ** 9).astype(int) * 7
    shares = rng.random(pages) ** 10
    whole = pagerank.inflow(pagerank.transition(sources, targets, pages), shares)
    expected = np.zeros(pages)
    for source, target in set(zip(sources, targets)):
        expected[target] += shares[source]
    assert whole == pytest.approx(expected, rel=1e-12)

    parts, borders = [], [0, 0, 1, 3, 500, 501, 9000, pages]
    for first, last in zip(borders, borders[1:]):
        ours = rng.permutation(np.flatnonzero((first <= targets) & (targets < last)))
        matrix = pagerank.transition(sources[ours], targets[ours] - first, last - first)
        parts.append(pagerank.inflow(matrix, shares))
    assert np.concatenate(parts).tobytes() == whole.tobytes()


def test_importing_changes_nothing_in_the_process():
    program = (
        "import os, signal\n"
        "def state(): return dict(os.environ), list(map(signal.getsignal, [2, 15]))\n"
        "before = state()\n"
        "import pagerank\n"
        "print(before == state())"
    )
    folder = Path(pagerank.__file__).parent
    assert subprocess.check_output([sys.executable, "-c", program], cwd=folder) == b"True\n"
