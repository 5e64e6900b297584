"""Every engine keeps the same promises."""

import sys
from functools import partial

import networkx as nx
import numpy as np
import pytest

import pagerank
from crawlrank.engines.pool import Pool
from crawlrank.errors import Failure
from crawlrank.graph import ranking
from tests.engines import tasks
from tests.sparks import spark  # noqa: F401


@pytest.fixture(scope="module")
def cluster(spark):  # noqa: F811
    from pyspark import cloudpickle

    cloudpickle.register_pickle_by_value(tasks)
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    return spark


@pytest.fixture(params=["one core", "three cores", pytest.param("spark", marks=pytest.mark.spark)])
def engine(request):
    if request.param == "spark":
        return request.getfixturevalue("cluster")
    return Pool(1 if request.param == "one core" else 3)


def test_map_keeps_order(engine):
    assert list(engine.map(tasks.square_slowly_if_small, range(6))) == [0, 1, 4, 9, 16, 25]


def test_no_items_give_no_results(engine):
    assert list(engine.map(abs, [])) == []
    assert engine.shuffle(tasks.by_remainder, [], tasks.words) == []
    with engine.hold(abs, []) as held:
        assert held.map(tasks.times, 2) == []


def test_shuffle_groups_by_key_in_item_order(engine):
    assert engine.shuffle(tasks.by_remainder, [4, 3, 1, 0], tasks.words) == [
        (0, ["3a", "3c", "0a", "0c"]),
        (1, ["4a", "4c", "1a", "1c"]),
        (7, []),
    ]


def test_hold_loads_once_for_many_rounds(engine, tmp_path):
    with engine.hold(partial(tasks.load_noting, tmp_path), range(4)) as held:
        assert held.map(tasks.times, 2) == [0, 2, 4, 6]
        assert held.map(tasks.times, 3) == [0, 3, 6, 9]
    assert [note.read_text() for note in tmp_path.iterdir()] == ["loaded"] * 4


def test_hold_shuffled_has_a_partition_for_every_key(engine):
    with engine.hold_shuffled(tasks.by_remainder, [3, 0], tasks.words, 9) as held:
        partitions = held.map(tasks.times, 1)
    assert partitions == [(0, ["3a", "3c", "0a", "0c"]), *((key, []) for key in range(1, 9))]


def test_errors_arrive_as_themselves(engine, tmp_path):
    with pytest.raises(Failure) as failure:
        engine.shuffle(tasks.refusing_scatter, [2, 3], tasks.words)
    assert str(failure.value) == "three is refused; try another"
    with pytest.raises(FileNotFoundError) as missing:
        list(engine.map(tasks.read_file, [str(tmp_path / "absent")] * 2))
    assert missing.value.filename == str(tmp_path / "absent")


@pytest.mark.spark
def test_executors_get_our_code_from_the_driver(cluster):
    [files] = cluster.map(tasks.code_location, [0])
    assert all(".zip/" in file for file in files)


@pytest.mark.spark
def test_a_library_that_executors_lack_is_named(cluster):
    with pytest.raises(Failure, match="executors can't import no_such_library"):
        list(cluster.map(tasks.import_absent, [0]))


PAGES = 301


def random_links(seed):
    """Repeats, self links and dangling pages are all likely."""
    random = np.random.default_rng(seed)
    for _ in range(2):
        yield random.integers(20, PAGES, 400), random.integers(0, PAGES - 5, 400)


def all_links():
    batches = [batch for seed in range(3) for batch in random_links(seed)]
    return map(np.concatenate, zip(*batches, strict=True))


@pytest.mark.parametrize("capacity", [4000, 60_000, 1 << 20])
def test_ranks_are_the_scripts_to_the_last_bit(engine, capacity):
    matrix = pagerank.transition(*all_links(), PAGES)
    outlinks = np.bincount(
        [source for source, _ in set(zip(*all_links(), strict=True))], minlength=PAGES
    )
    scores = [np.full(PAGES, 1 / PAGES)]
    for _ in range(3):
        scores.append(
            pagerank.step(scores[-1], outlinks, partial(pagerank.inflow, matrix), 0.85, True)
        )

    ranks = ranking.rank(engine, random_links, range(3), scores[0], 3, capacity=capacity)

    assert ranks.scores.tolist() == scores[-1].tolist()
    assert ranks.changes == np.abs(np.diff(scores, axis=0)).max(axis=1).tolist()
    assert ranks.outlinks.tolist() == outlinks.tolist()


def test_ranks_converge_to_networkx():
    graph = nx.DiGraph(zip(*all_links(), strict=True))
    graph.add_nodes_from(range(PAGES))
    expected = nx.pagerank(graph, tol=1e-14, max_iter=500)
    ranks = ranking.rank(
        Pool(2), random_links, range(3), np.full(PAGES, 1 / PAGES), 200, capacity=12_000
    )
    assert ranks.scores == pytest.approx([expected[page] for page in range(PAGES)], abs=1e-10)


def test_too_many_pages_are_refused_at_once():
    start = np.broadcast_to(1.0, ranking.MAX_PAGES + 1)
    with pytest.raises(Failure, match="too many"):
        ranking.rank(Pool(), random_links, [], start, 1)
