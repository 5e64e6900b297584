"""Data sets, as we and other tools write them, and `crawlrank rank`."""

import bz2
import gzip
import os
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pagerank
from crawlrank.engines.pool import Pool
from crawlrank.errors import Failure
from crawlrank.graph import ranking
from crawlrank.graph.dataset.ranks import formatted, rank_dataset
from crawlrank.graph.dataset.reader import read_dataset
from crawlrank.graph.dataset.writer import write_dataset
from tests.running import complaint_of, dataset, finish, output_of, random_dataset, start


def rows(folder, iterations=10, damping=0.85, spread=True, capacity=1 << 20):
    return list(
        rank_dataset(
            Pool(1), read_dataset(str(folder), capacity), iterations, damping, spread
        ).rows()
    )


def test_only_links_among_the_pages_are_written(tmp_path):
    links = [("a", "c"), ("a", "x"), ("a", "é"), ("x", "a"), ("a", "c"), ("c", "a")]
    write_dataset(tmp_path, ["a", "é", "c"], iter(links))
    assert {file.name: file.read_bytes().decode() for file in tmp_path.iterdir()} == {
        "keyvalue": "0\ta\n1\té\n2\tc\n",
        "transition": "0\t2,1\n1\t\n2\t0\n",
        "pr0": "0\t1\n1\t1\n2\t1\n",
    }


def test_the_undamped_sum_of_a_simple_hadoop_job(tmp_path):
    options = ["--iterations", 1, "--damping", 1, "--dangling", "drop"]
    assert output_of("rank", dataset(tmp_path), *options) == (
        "2\thttp://a.test/é 'x' \"y\"\t1.5\n1\thttp://a.test/b,c;d\t0.5\n0\thttp://a.test/\t0\n"
    )


def test_all_ones_give_a_mean_of_one_after_ten_iterations(tmp_path):
    printed = output_of("rank", random_dataset(tmp_path, 50))
    assert printed == "".join(f"{id}\t{url}\t{score:.10g}\n" for id, url, score in rows(tmp_path))
    assert np.mean([score for _, _, score in rows(tmp_path)]) == pytest.approx(1)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.data())
def test_scores_match_a_dense_matrix(tmp_path_factory, data):
    ids = data.draw(
        st.one_of(
            st.integers(1, 12).map(lambda size: [str(n + 5) for n in range(size)]),
            st.lists(st.text("0129aé", min_size=1, max_size=3), min_size=1, unique=True),
        ).flatmap(st.permutations)
    )
    lines = data.draw(st.lists(st.tuples(st.sampled_from(ids), st.lists(st.sampled_from(ids)))))
    first = np.array([data.draw(st.integers(1, 9)) / 4 for _ in ids])
    damping, spread = data.draw(st.sampled_from([0.5, 0.85, 1])), data.draw(st.booleans())
    folder = dataset(
        tmp_path_factory.mktemp("dense"),
        keyvalue="".join(f"{id}\tu{id}\n" for id in ids),
        transition="".join(f"{id}\t{','.join(targets)}\n" for id, targets in lines),
        pr0="".join(f"{id}\t{score}\n" for id, score in zip(ids, first, strict=True)),
    )
    matrix = np.zeros((len(ids), len(ids)))
    for source, targets in lines:
        matrix[[ids.index(target) for target in targets], ids.index(source)] = 1
    matrix[:, matrix.sum(axis=0) == 0] = spread
    matrix /= np.maximum(matrix.sum(axis=0), 1)
    expected = first
    for _ in range(4):
        expected = (1 - damping) * first.mean() + damping * matrix @ expected

    capacity = data.draw(st.sampled_from([80, 256, 16000]))
    scores = {(id, url): score for id, url, score in rows(folder, 4, damping, spread, capacity)}

    assert scores == pytest.approx({(id, f"u{id}"): x for id, x in zip(ids, expected, strict=True)})


def test_ties_go_by_id_whatever_the_order_of_lines(tmp_path):
    dataset(tmp_path, keyvalue="10\ta\n2\tb\n1\tc\n", transition="", pr0="1\t1\n10\t1\n2\t1\n")
    assert [id for id, _, _ in rows(tmp_path)] == ["1", "2", "10"]


@pytest.mark.parametrize(
    "files",
    [
        {"transition": "0\t1,2\n1\t2\n"},
        {"transition": "0\t1,2\n1\t2\n2"},
        {"transition": "\ufeff0\t1,2\r\n\r\n1\t2\r\n"},
        {"transition": "0\t1,2\r1\t2\r"},
        {"transition": "# links\n 0   1, 2, \n1\t2\t\n\t\n"},
        {"transition": "0 1 2\n1 2\n"},
        {"transition": "0\t1\n1\t2\n0\t2\n0\t2\n"},
        {"transition": '0,"1,2"\n1,2\n2,\n,\n'},
        {"transition": "Source\tTargets\n0\t1,2\n1\t2\n", "pr0": "page_id,rank\n0,1\n1,1\n2,1"},
        {"transition": None, "TRANSITION.GZ": gzip.compress(b"0\t1,2\n1\t2\n")},
        {"transition": None, "transition/0.deflate": zlib.compress(b"0\t1,2\n1\t2\n")},
        {"pr0": "2;1.0\n0;1.0E0\n1;+1\n"},
        {"transition": '0\t"1,2"\n1\t2\n', "pr0": "id\trank\n0\t1\n1\t1\n2\t1\n"},
        {"transition": "0\t,1,,2,\n1\t00000000002\n", "pr0": "0\t;1\n1\t1\n2\t1\n"},
        {"pr0": None, "PR0.txt": "0\t1\n1\t1\n2\t1\n"},
        {
            "transition": None,
            "transition/part-r-00000.gz": gzip.compress(b"1\t2\n"),
            "transition/part-r-00001.bz2": bz2.compress(b"0\t1\n"),
            "transition/part-r-00002": "0\t2",
            "transition/part-r-00003": "",
            "transition/_SUCCESS": "done",
            "transition/_temporary/part-r-00000": "9\t9",
            "transition/.part-r-00002.crc": b"crc\xff",
        },
    ],
)
def test_other_spellings_give_the_same_ranks(tmp_path, files):
    assert rows(dataset(tmp_path / "other", **files)) == rows(dataset(tmp_path / "clean"))


def test_the_folders_of_a_hadoop_job(tmp_path):
    clean = dataset(tmp_path / "clean")
    files = {
        "keyvalue/keyvalue.txt": (clean / "keyvalue").read_bytes(),
        "transition/transition.txt": (clean / "transition").read_bytes(),
        "pagerank/pr0/pr.txt": (clean / "pr0").read_bytes(),
        "pagerank/pr1/part-r-00000": "0\t7\n",
        "cache/part-r-00000": "other",
    }
    dataset(tmp_path / "pagerank", keyvalue=None, transition=None, pr0=None, **files)
    assert output_of("rank", "pagerank", cwd=tmp_path) == output_of("rank", clean)


def test_scores_are_rounded_and_written_as_the_script_prints_them():
    random = np.random.default_rng(0)
    digits, exponents = random.integers(10**9, 10**10, 50_000), random.integers(-25, 3, 50_000)
    halves = np.array([f"{n}5e{e}" for n, e in zip(digits, exponents, strict=True)], float)
    edges = np.concatenate(
        [halves, 10.0 ** np.arange(-30, 30), 9.9999999995 * 10.0 ** np.arange(-9, 12)]
    )
    others = [0, 5e-324, 1e308, *10 ** random.uniform(-16, 12, 50_000)]
    scores = np.concatenate([edges, np.nextafter(edges, 0), np.nextafter(edges, np.inf), others])
    assert ranking.printed(scores).tolist() == list(map(float, pagerank.format_scores(scores)))
    for batch in scores, scores[(scores >= 1e-4) & (scores < 1e9)]:
        assert formatted(batch).to_pylist() == pagerank.format_scores(batch)


@pytest.mark.parametrize("split_bytes", [3, 1000])
@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"transition": "0\t1\n\n1\t2,7\n"}, "transition, line 3: id '7' is not in keyvalue"),
        ({"transition": "0\t1\r\n3\t\r\n"}, "transition, line 2: id '3' is not in"),
        ({"transition": '0\t1\n""\t2\n'}, "transition, line 2: id '' is not in"),
        ({"transition": "0\t0x1\n"}, "transition, line 1: id '0x1' is not in"),
        ({"transition": "0\t1\n1\t-1\n"}, "transition, line 2: id '-1' is not in"),
        ({"transition": f"0\t{'9' * 30}\n"}, "transition, line 1: id '9+' is not in"),
        ({"transition": "0\t1\n\t2\n"}, "transition, line 2: expected ID<tab>ID,ID"),
        ({"transition": "#N/A\t1\n"}, "transition, line 1: id '#N/A' is not in"),
        ({"transition": "0\t1\t2\n"}, "transition, line 1: expected"),
        ({"transition": None, "transition/a": "0\t1\n", "transition/b": "x"}, "/b, line 1: id 'x'"),
        ({"transition": None, "transition.gz": gzip.compress(b"0\t1\n")[:-9]}, "copy the file"),
        ({"keyvalue": "0\ta\n1\n"}, "keyvalue, line 2: expected ID<tab>URL"),
        ({"keyvalue": "1\ta\n0\tb\n1\tc\n"}, "keyvalue, line 3: id '1' is given twice"),
        ({"keyvalue": b"0\ta\n1\t\xe9\n"}, "keyvalue, line 2: not UTF-8"),
        ({"keyvalue": "0\ta\n".encode("utf-16")}, "keyvalue, line 1: not UTF-8"),
        ({"keyvalue": "\n"}, "keyvalue lists no pages"),
        ({"keyvalue": ""}, "keyvalue lists no pages"),
        ({"pr0": "0\t1\n1\t1\n"}, "keyvalue, line 3: id '2' is not in pr0"),
        ({"pr0": ""}, "keyvalue, line 1: id '0' is not in pr0"),
        ({"pr0": "0\t1\n5\t1\n"}, "pr0, line 2: id '5' is not in"),
        ({"pr0": "0\t1\n1\t1\n0\t1\n"}, "pr0, line 3: id '0' is given twice"),
        ({"pr0": "0\t1\n1\tnan\n"}, "pr0, line 2: the score of '1' isn't a number"),
        ({"pr0": "0\t-1\n"}, "pr0, line 1: the score"),
        ({"pr0": "0\t1,5\n"}, "pr0, line 1: the score"),
        ({"pr0": "0\t0\n1\t0\n2\t0\n"}, "add up to 0"),
        ({"pr0": "0\t1e999\n1\t0\n2\t0\n"}, "add up to inf"),
        ({"transition": None, "transition/_temporary/0": "0\t1"}, "no part file"),
        ({"transition": None, "transition/0.snappy": "x"}, "hadoop fs -text"),
        ({"pr0": None}, "has no pr0"),
        ({"keyvalue": None, "crawl.json": "{}"}, "run its `crawlrank crawl` again"),
        ({"pr0": None, "pr0.txt": "", "pr0.gz": ""}, "has both"),
    ],
)
def test_bad_input_is_refused_by_file_and_line(tmp_path, files, message, split_bytes):
    with pytest.raises(Failure, match=message):
        rows(dataset(tmp_path, **files), capacity=16 * split_bytes)


@pytest.mark.parametrize("option", ["--iterations=0", "--damping=nan", "--damping=2", "--replace"])
def test_bad_arguments(tmp_path, option):
    assert option.partition("=")[0] in complaint_of("rank", dataset(tmp_path), option, status=2)


def test_a_failed_run_leaves_the_earlier_output(tmp_path):
    output = tmp_path / "ranks"
    assert output_of("rank", dataset(tmp_path / "good").as_uri(), "-o", output) == ""
    assert "line 1" in complaint_of("rank", dataset(tmp_path / "bad", transition="x"), "-o", output)
    assert "no folder" in complaint_of("rank", tmp_path / "absent", "-o", output)
    assert output.read_text(encoding="utf-8") == output_of("rank", tmp_path / "good")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["bad", "good", "ranks"]


def test_a_full_disk_and_a_closed_pipe(tmp_path):
    assert "No space left" in complaint_of("rank", dataset(tmp_path), "-o", "/dev/full")
    reader, writer = os.pipe()
    os.close(reader)
    done = finish(start("-m", "crawlrank", "rank", tmp_path, stdout=writer))
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, "")


def test_a_part_that_is_a_broken_link_is_not_passed_over(tmp_path):
    dataset(tmp_path, transition=None, **{"transition/a": "0\t1"})
    (tmp_path / "transition/b").symlink_to("absent")
    assert "transition/b: No such file" in complaint_of("rank", tmp_path)


def test_the_output_never_replaces_an_input_or_the_database(tmp_path):
    before, database = output_of("rank", dataset(tmp_path)), tmp_path / "ranks.db"
    for options in [tmp_path / "transition"], [database, "--db", f"sqlite:///{database}"]:
        assert "would spoil" in complaint_of("rank", tmp_path, "-o", *options, status=2)
    assert output_of("rank", tmp_path, "-o", "-") == before


def test_dev_stdout_adds_to_the_file_behind_it(tmp_path):
    (log := tmp_path / "log").write_text("earlier\n")
    with log.open("a") as file:
        output_of("rank", dataset(tmp_path), "-o", "/dev/stdout", stdout=file)
    assert log.read_text(encoding="utf-8") == "earlier\n" + output_of("rank", tmp_path)
