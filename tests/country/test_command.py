"""`crawlrank country`, as users run it."""

import gzip
import os
import re
import shutil
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pyarrow.parquet as pq
import pytest
from selectolax.lexbor import LexborHTMLParser

from crawlrank import cli
from crawlrank.corpus import layout
from crawlrank.country.hosts import Part, part_of
from crawlrank.country.model import read_model
from crawlrank.country.partitions import partitions
from tests import warcs, web
from tests.country.hosting import ADDRESSES, sites_in
from tests.country.world import WORDS, built, crawlrank, made_up_sites, records
from tests.crawl import support as crawling
from tests.serve.support import emulate, open_chromium
from tests.sparks import TWO_EXECUTORS, spark_environment

SITES = list(made_up_sites(800))
LEFT_OUT = [
    warcs.page("http://cdn.example.com/", "a", ip=ADDRESSES["US"], headers={"CF-Ray": "1"}),
    *(warcs.page(f"http://nowhere.example.com/{n}", "b") for n in range(2)),
    *(warcs.page(f"http://inside.example.com/{n}", "c", ip="10.0.0.1") for n in range(3)),
    *(warcs.page(f"http://lost.example.com/{n}", "d", ip="4000::1") for n in range(4)),
]
NAMES = {"US": "United States", "DE": "Germany", "RU": "Russia", "JP": "Japan"}
GERMAN = "<title>Köln</title><p>Impressum, Grüße und Öffnungszeiten"


def train(folder, corpus, geoip, *options, **run):
    """What `train` prints and writes."""
    model, report = folder / "model", folder / "report.html"
    files = ["--geoip", geoip, "-o", model, "--report", report]
    printed = crawlrank("country", "train", corpus, *files, *options, **run).stdout
    page = LexborHTMLParser(report.read_text())
    return SimpleNamespace(corpus=corpus, model=model, report=page, printed=printed)


@pytest.fixture(scope="module")
def usual(tmp_path_factory, geoip):
    folder = tmp_path_factory.mktemp("usual")
    return train(folder, built(folder, records(SITES) + LEFT_OUT), geoip)


@pytest.fixture
def predict(capsys):
    def predict(*arguments):
        assert cli.main(["country", "predict", *map(str, arguments)]) == 0
        return [line.split("\t") for line in capsys.readouterr().out.splitlines()]

    return predict


@pytest.fixture
def refusal(capfd):
    def refusal(*arguments, status=1):
        assert cli.main(["country", *map(str, arguments)]) == status
        (line,) = capfd.readouterr().err.splitlines()
        return line

    return refusal


def table(report, name):
    rows = report.css(f"#{name} tr")
    return [[" ".join(cell.text().split()) for cell in row.css("th, td")] for row in rows]


def sites_of(part):
    return [site for site in SITES if part_of(site[0]) == part]


def test_train_prints_counts_and_scores_beside_the_baselines(usual, tmp_path, predict):
    test = sites_of(Part.TEST)
    found = predict(usual.model, warcs.write_warc(tmp_path / "test.warc", records(test)))
    guesses = {
        "Model": [country for _, country, _ in found],
        "TLD, or else US": ["US" if h.endswith(".com") else h[-2:].upper() for h, _, _ in test],
        "Commonest country (US)": ["US"] * len(test),
    }
    lines = usual.printed.splitlines()
    assert lines[:2] == [
        "Pages: 800 labelled, 10 left out "
        "(served through a CDN: 1, no address: 2, private address: 3, unknown address: 4)",
        "Sites: {} training, {} validation, {} test".format(*(len(sites_of(p)) for p in Part)),
    ]
    for line, (name, guessed) in zip(lines[5:8], guesses.items(), strict=True):
        accuracy = np.mean(np.array(guessed) == [country for _, country, _ in test])
        interval = r" \([\d.]+ to [\d.]+\)"
        assert re.fullmatch(rf"{re.escape(name)} +{accuracy:.1%}{interval} +[\d.]+%", line)
    assert lines[-1].startswith("The model beats the TLD rule: +")


def test_the_report_has_every_section_and_needs_no_other_file(usual):
    report = usual.report
    assert [heading.text() for heading in report.css("h2")] == [
        "Data preparation",
        "Training strategy",
        "Results by country",
        "Mistakes",
        "Confusion matrix",
        "Most telling features",
    ]
    assert [pages for _, pages in table(report, "pages")[1:]] == ["1", "2", "3", "4", "800"]
    true = Counter(NAMES[country] for _, country, _ in sites_of(Part.TEST))
    assert {row[0]: int(row[2]) for row in table(report, "countries")[1:]} == true
    matrix = table(report, "matrix")[1:]
    assert {name[:-3]: sum(int(n or 0) for n in row) for name, *row in matrix} == true
    telling = {r.css_first("th").text(): r.css("li") for r in report.css("#telling tr")}
    assert {name.text() for name in telling["Russia"][:8]} == set(WORDS["RU"].split())
    assert not report.css("script, link, [src]")
    assert [link.text() for link in report.css("[href]")] == ["IP Geolocation by DB-IP"]


def test_nothing_in_the_report_is_cut_off_on_a_phone(usual):
    widest = """return Math.max(...[...document.querySelectorAll("body *")]
        .map(element => element.getBoundingClientRect().right))"""
    with open_chromium() as browser:
        emulate(browser, 390)
        browser.get(usual.model.with_name("report.html").as_uri())
        assert 300 < browser.execute_script(widest) <= 390


def test_a_pages_own_text_stays_text_in_the_report(tmp_path, geoip):
    pages = [
        warcs.response(f"http://{host}/", f'<html lang="<b>{c}</b>">', ip=ADDRESSES[c])
        for host, c, _ in SITES
    ]
    report = train(tmp_path, built(tmp_path, pages), geoip).report
    assert "language:<b>de</b>" in [name.text() for name in report.css("#telling li")]
    assert not report.css("#telling b")


def test_changing_every_test_pages_address_changes_no_prediction(usual, tmp_path, geoip, predict):
    def moved(host, country):
        return ("NO" if len(host) % 2 else "BR") if part_of(host) == Part.TEST else country

    pages = records((host, moved(host, country), text) for host, country, text in SITES)
    again = train(tmp_path, built(tmp_path, pages + LEFT_OUT), geoip)
    assert re.search(r"^Model +0\.0%", again.printed, re.MULTILINE)
    assert again.model.read_bytes() == usual.model.read_bytes()
    before = predict(usual.model, usual.corpus.with_name("pages.warc"))
    assert predict(again.model, tmp_path / "pages.warc") == before


def test_a_replys_address_and_headers_change_no_prediction(usual, tmp_path, predict):
    headers = {"Content-Language": "ja", "Server": "cloudflare", "Set-Cookie": "country=JP"}
    pages = [
        warcs.response("http://a.com/", GERMAN),
        warcs.response("http://a.com/", GERMAN, ip=ADDRESSES["JP"], headers=headers),
    ]
    plain, dressed = predict(usual.model, warcs.write_warc(tmp_path / "a.warc.gz", pages))
    assert plain == dressed


@pytest.mark.spark
def test_one_machine_and_two_spark_executors_agree(usual, tmp_path, geoip):
    corpus = shutil.copytree(usual.corpus, tmp_path / "corpus")
    for file in layout.page_files(str(corpus)):  # cut as finely as a large corpus is
        pq.write_table(pq.read_table(file), file, row_group_size=100)
    assert len(partitions(str(corpus))) == 2

    here = train(tmp_path, corpus, geoip)
    model = read_model(str(here.model))
    environment = os.environ | spark_environment(tmp_path)
    there = train(tmp_path, corpus, geoip, "--spark", TWO_EXECUTORS, env=environment)
    np.testing.assert_equal(vars(read_model(str(there.model))), vars(model))
    assert (there.printed, there.report.html) == (here.printed, here.report.html)
    # One partition adds the same numbers in another order.
    assert model.weights == pytest.approx(read_model(str(usual.model)).weights, abs=1e-3)
    assert len(model.weights) > 1000


def test_predict_takes_html_and_warc_files_whatever_their_names(usual, tmp_path, predict):
    files = {
        "utf8.html": GERMAN.encode(),
        "utf16.warc": GERMAN.encode("utf-16"),
        "latin.HTM": f"<META CHARSET=iso-8859-1>\r\n{GERMAN}".encode("latin-1"),
        "archive.html": gzip.compress(
            warcs.page("http://a.com/", "доставка москва рублей")
            + warcs.redirect("http://b.com/", "http://a.com/")
            + warcs.page("http://kiwi.co.nz/", "kia ora")
        ),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    found = predict(usual.model, *(tmp_path / name for name in files))
    assert [line[:2] for line in found] == [
        *([str(tmp_path / name), "DE"] for name in list(files)[:3]),
        ["http://a.com/", "RU"],
        ["http://kiwi.co.nz/", "NZ"],
    ]
    assert found[0][2] == found[1][2] == found[2][2]
    assert all(re.fullmatch(r"0\.\d{3}|1\.000", probability) for *_, probability in found)


def test_predict_takes_what_build_takes(usual, tmp_path, predict):
    (tmp_path / "crawl/deep").mkdir(parents=True)
    for name, site in zip(["a.warc.gz", "deep/b.warc"], SITES, strict=False):
        warcs.write_warc(tmp_path / "crawl" / name, records([site]))
    (tmp_path / "crawl/notes.txt").write_text("neither")
    (tmp_path / "crawl/a.html").write_text(GERMAN, encoding="utf-8")
    (tmp_path / "warc.paths").write_text("crawl/a.warc.gz\ncrawl/deep/b.warc\ncrawl/c.warc\n")
    names = ["a.warc.gz", "deep/b.warc", "a.html"]
    one_by_one = predict(usual.model, *(tmp_path / "crawl" / name for name in names))
    assert len(one_by_one) == 3
    assert predict(usual.model, tmp_path / "crawl") == one_by_one
    [(url, country, _)] = predict(usual.model, tmp_path / "crawl", "--base-url", "http://h.test/")
    assert (url, country) == ("http://h.test/a.html", "DE")
    with web.serving(web.folder(tmp_path)) as server:
        assert predict(usual.model, f"{server.url}/crawl/a.warc.gz") == one_by_one[:1]
        listing = [f"{server.url}/warc.paths", "--base-url", server.url, "--limit", 2]
        assert predict(usual.model, *listing) == one_by_one[:2]


def test_predict_judges_only_a_refreshed_crawls_own_pages(usual, tmp_path, predict):
    crawling.run(tmp_path, {"/": web.page("a", "b"), "/a": web.page(), "/b": web.page()})
    crawling.run(tmp_path, {"/": web.page("a"), "/a": web.page()})
    judged = [url for url, _, _ in predict(usual.model, tmp_path / "dir")]
    assert judged == [crawling.HOST + "/", crawling.HOST + "/a"]


def test_a_model_trained_with_no_url_never_looks_at_one(usual, tmp_path, geoip, predict):
    blind = train(tmp_path, usual.corpus, geoip, "--no-url")
    pages = [warcs.response(url, GERMAN) for url in ("http://a.jp/tokyo", "http://b.com/")]
    one, other = predict(blind.model, warcs.write_warc(tmp_path / "a.warc", pages))
    assert one[1:] == other[1:]
    assert not re.search("tld:|url:", blind.report.css_first("#telling").text())


def test_real_archives_are_too_few_to_judge(data, tmp_path, geoip, predict):
    archives = sorted(f for f in data.glob("warc/*") if f.name.endswith((".warc", ".warc.gz")))
    crawlrank("build", *archives, "-o", tmp_path / "corpus")
    real = train(tmp_path, tmp_path / "corpus", geoip)
    assert "Sites: 32 training, 6 validation, 8 test" in real.printed
    assert "Too few sites to judge: the test part has 8" in real.printed
    assert "Too few sites to judge" in real.report.css_first(".verdict").text()
    assert table(real.report, "scores")[1][1:3] == ["62.5% (30.6 to 86.3)", "62.5%"]
    assert "%" not in real.report.css_first("#countries tbody").text()
    mistakes = table(real.report, "mistakes")[1:]
    assert len(mistakes) == 3
    assert all(re.fullmatch(r"[A-Z][a-z][\w ]+ \(1\)", guess) for _, guess in mistakes)
    whole = [file for file in archives if "truncated" not in file.name]
    urls = {url for url, _, _ in predict(real.model, *whole)}
    pages = pq.read_table(layout.page_files(str(tmp_path / "corpus")))
    assert urls >= set(pages["url"].to_pylist())


def test_a_single_training_site(tmp_path, geoip):
    corpus = built(tmp_path, records([(next(sites_in(Part.TRAINING)), "DE", "hallo")]))
    lone = train(tmp_path, corpus, geoip)
    assert "Too few sites to judge: the test part has 0" in lone.printed
    assert not lone.report.css("#scores, #matrix")


@pytest.mark.parametrize(
    ("pages", "message"),
    [
        (LEFT_OUT, "no page has a country (served through a CDN: 1, no address: 2, private"),
        (records([(next(sites_in(Part.TEST)), "DE", "hallo")]), "too few sites"),
    ],
    ids=["no labels", "no training site"],
)
def test_a_failed_training_leaves_the_old_model(tmp_path, geoip, refusal, pages, message):
    corpus, model = built(tmp_path, pages), tmp_path / "model"
    model.write_text("old")
    assert message in refusal("train", corpus, "--geoip", geoip, "-o", model)
    assert model.read_text() == "old"
    assert sorted(file.name for file in tmp_path.iterdir()) == ["corpus", "model", "pages.warc"]


@pytest.mark.parametrize(
    "content", [None, b"", b"1.0.0.0,1.0.0.255,AU\n", gzip.compress(b"x", mtime=0)]
)
def test_a_missing_or_wrong_mmdb_file_says_where_to_get_one(usual, tmp_path, refusal, content):
    if content is not None:
        (tmp_path / "x.mmdb").write_bytes(content)
    line = refusal("train", usual.corpus, "--geoip", tmp_path / "x.mmdb", "-o", tmp_path / "model")
    assert "https://db-ip.com" in line
    assert "IP Geolocation by DB-IP, CC BY 4.0" in line


def test_other_wrong_files_for_train(usual, tmp_path, geoip, refusal):
    model, good = tmp_path / "model", ["train", usual.corpus, "--geoip", geoip, "-o"]
    assert "no corpus at" in refusal("train", tmp_path, "--geoip", geoip, "-o", model)
    assert "same file" in refusal(*good, model, "--report", model, status=2)
    assert "would spoil" in refusal(*good, usual.corpus / "corpus.json", status=2)
    for output, cause in [(tmp_path / "no" / "model", "No such file"), ("/dev/full", "No space")]:
        assert cause in crawlrank("country", *good, output, status=1).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"%PDF-1.4\n<</Type/Catalog>>", "neither HTML nor WARC"),
        (b"\x89PNG\r\n\x1a\n\0\0<p>", "neither HTML nor WARC"),
        (b"<p>" + b"x" * (16 << 20), "over 16 MiB"),
        (b"MIME-Version: 1.0\n\n<p>=D0=B4", "neither HTML nor WARC"),
        ("<meta charset=utf-8><p>会社概要".encode("shift_jis"), "save it as UTF-8"),
        (gzip.compress(b"<p>x", mtime=0), "is no WARC file"),
    ],
    ids=["empty", "pdf", "png", "huge", "mhtml", "wrong charset", "gzip"],
)
def test_wrong_files_for_predict(usual, tmp_path, refusal, content, message):
    (tmp_path / "page.html").write_bytes(content)
    assert message in refusal("predict", usual.model, tmp_path / "page.html")
    assert "isn't a country model" in refusal("predict", tmp_path / "page.html", usual.model)


def test_a_bad_file_costs_only_itself(usual, tmp_path):
    (tmp_path / "a\tb.html").write_text(GERMAN, encoding="utf-8")
    (tmp_path / "stray").write_bytes(b"\n" + b"".join(records(SITES[:2])))
    files = [tmp_path / name for name in ("absent", "a\tb.html", "empty", "stray")]
    files[2].mkdir()
    done = crawlrank("country", "predict", usual.model, *files, status=1)
    names = [line.split("\t")[0] for line in done.stdout.splitlines()]
    assert names == [f"{tmp_path}/a?b.html", *(f"http://{host}/" for host, _, _ in SITES[:2])]
    assert len(done.stderr.splitlines()) == 2


def test_a_damaged_corpus_is_one_line(usual, tmp_path, geoip, refusal):
    corpus = shutil.copytree(usual.corpus, tmp_path / "corpus")
    os.truncate(corpus / "pages/00000.parquet", 500)
    assert "damaged" in refusal("train", corpus, "--geoip", geoip, "-o", tmp_path / "model")
