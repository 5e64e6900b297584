"""Long steps show a bar with a rate on a terminal, and nowhere else."""

import re

import pytest

from tests.country.world import made_up_sites, records
from tests.running import dataset, finish, on_terminal, start
from tests.warcs import page, write_warc
from tests.web import serving, status


def assert_bar(shown, what, count, unit):
    assert re.search(rf"{what}: [^\r]*{count} {unit} \[[^\r]*, +[\d.]+ {unit}/s\]", shown), shown


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A corpus, and what its build showed."""
    folder = tmp_path_factory.mktemp("built")
    warc = write_warc(folder / "a.warc", records(made_up_sites(200)))
    return folder / "corpus", on_terminal("build", warc, "-o", folder / "corpus")


def test_a_build_shows_each_stage_and_leaves_only_its_summary(built):
    _, shown = built
    assert_bar(shown, "reading", "200/200", "pages")
    assert_bar(shown, "ranking", "30/30", "iterations")
    assert_bar(shown, "indexing 200 pages", r"(\d+)/\1", "tasks")
    assert re.search(r"\r +\rBuilt .*\n$", shown)
    assert shown.count("\n") == 1


def test_the_workers_downloads_add_up(tmp_path):
    site = {f"/{n}": status(200, page(f"http://h.test/{n}", "word " * 20_000)) for n in range(4)}
    with serving(site) as server:
        shown = on_terminal("build", *(server.url + path for path in site), "-o", tmp_path / "c")
    assert re.search(r"downloading: [34]0\dkB \[[^\r]*B/s\]", shown), shown


def test_rank_and_a_load(tmp_path):
    shown = on_terminal("rank", dataset(tmp_path), "--db", f"sqlite:///{tmp_path}/ranks.db")
    assert_bar(shown, "ranking", "10/10", "iterations")
    assert_bar(shown, "loading", "3/3", "rows")


def test_export_shows_no_bar_among_its_lines(built, tmp_path):
    corpus, _ = built
    shown = on_terminal("export", corpus, "index", "-o", tmp_path / "index")
    assert_bar(shown, "exporting", r"(\d+)/\1", "tasks")
    assert re.search(r"writing: [\d.]+kB \[[^\r]*B/s\]", shown)
    assert "\r" not in on_terminal("export", corpus, "pages")


def test_country(built, data, tmp_path):
    (corpus, _), model = built, tmp_path / "model"
    geoip = data / "geoip/dbip-country.mmdb"
    shown = on_terminal("country", "train", corpus, "--geoip", geoip, "-o", model)
    assert_bar(shown, "reading features", r"(\d+)/\1", "tasks")
    assert_bar(shown, "fitting", "2", "iterations")
    with (tmp_path / "out").open("w") as out:
        shown = on_terminal("country", "predict", model, corpus.with_name("a.warc"), stdout=out)
    assert_bar(shown, "predicting", "200/200", "pages")


def test_a_pipe_gets_no_bar_and_pays_for_no_import(tmp_path):
    done = finish(start("-X", "importtime", "-m", "crawlrank", "rank", dataset(tmp_path)))
    assert "Ranked 3 pages" in done.stderr
    assert not re.search("tqdm|iterations/s", done.stderr)
