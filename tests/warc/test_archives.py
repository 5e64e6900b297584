"""Real archives, damaged ones, and bodies in every coding."""

import gzip
import hashlib
import html
import io
import random
import re
import zlib

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from warcio.archiveiterator import ArchiveIterator

from crawlrank.build.captures import capture_of
from crawlrank.corpus import layout
from crawlrank.errors import Failure
from crawlrank.warc.records import Damage, Record, open_records
from tests.corpus.support import TINY, build_from, corpus_of, pages, urls
from tests.warcs import page, record, response, revisit, write_warc

REFUSED = {
    "body-none-truncated.warc.gz": "cut off",
    "whirlwind.warc.wat.gz": "WAT file.*give the .warc.gz",
    "whirlwind.warc.wet.gz": "WET file.*give the .warc.gz",
}
REVISITED = {"webrecorder-1.1.warc.gz": 2}  # pages that are stored under another URL


def read_pages(path):
    """Each capture's URL and page, and whether any damage was told."""
    with path.open("rb") as file:
        records = open_records(file).records(stop=float("inf"))
        found = [capture_of(one) if isinstance(one, Record) else one for one in records]
    captured = [(one.url, one.page) for one in found if getattr(one, "page", None)]
    return captured, any(isinstance(one, Damage) for one in found)


def pages_by_warcio(path):
    with path.open("rb") as file:
        return [
            found.rec_headers["WARC-Target-URI"].partition("://")[2].rstrip("/")
            for found in ArchiveIterator(file)
            if found.rec_type == "response"
            and found.http_headers
            and found.http_headers.get_statuscode() == "200"
            and "html" in found.http_headers.get("Content-Type", "").lower()
        ]


def test_every_real_archive_builds_or_says_why_not(data, tmp_path):
    paths = sorted((data / "warc").iterdir())
    assert len(paths) == 14
    for path in paths:
        if path.name in REFUSED:
            with pytest.raises(Failure, match=REFUSED[path.name]):
                build_from([path], tmp_path / path.name)
            continue
        corpus, notices = build_from([path], tmp_path / path.name)
        expected = pages_by_warcio(path)
        assert len(read_pages(path)[0]) == len(expected), path.name
        count = len(set(expected)) + REVISITED.get(path.name, 0)
        assert len(corpus) == count, path.name
        told = ["cut short: 1," in notice for notice in notices]
        assert told == [True] * (path.name == "common-crawl-sample.warc.gz"), path.name
        assert all("\ufffd\ufffd" not in hit.title for hit in pages(corpus) if "body" in path.name)


def test_words_of_real_pages_in_old_charsets_are_found(data, tmp_path):
    corpus, _ = build_from([data / "warc/common-crawl-sample.warc.gz"], tmp_path / "corpus")
    charsets = {
        "http://1618bbs.com/": "gb2312",
        "http://01spb.ru/": "cp1251",
        "http://0-1.ru/": "cp1251",
    }
    with (data / "warc/common-crawl-sample.warc.gz").open("rb") as file:
        for capture in ArchiveIterator(file):
            url = capture.rec_headers["WARC-Target-URI"]
            if charset := charsets.pop(url[: url.find("/", 8) + 1], None):
                text = capture.content_stream().read().decode(charset, "replace")
                title = html.unescape(re.search("(?i)<title>([^<]+)", text)[1])
                assert not title.isascii()
                assert urls(corpus.search(title.upper())) == [url]
    assert not charsets


def test_a_charset_may_be_declared_in_the_header_or_the_page(tmp_path):
    in_header, in_page = (
        {"Content-Type": "text/html; charset=GB2312"},
        {"Content-Type": "text/html"},
    )
    records = [
        response("http://a.test/", "欢迎来到北京".encode("gb2312"), headers=in_header),
        response("http://b.test/", "<meta charset=gb2312>北京".encode("gb2312"), headers=in_page),
    ]
    assert len(corpus_of(tmp_path, records).search("北京")) == 2


def chunked(body):
    return b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (body[:5], body[5:], b""))


HTML = b"<p>needle"


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        ({"Content-Encoding": "GZIP"}, gzip.compress(HTML, mtime=0)),
        ({"Content-Encoding": "gzip"}, gzip.compress(HTML, mtime=0)[:-6]),
        ({"Content-Encoding": "deflate"}, zlib.compress(HTML)),
        ({"Content-Encoding": "deflate"}, zlib.compress(HTML, wbits=-15)),
        ({"Content-Encoding": "zstd"}, pa.compress(HTML, "zstd", asbytes=True)),
        ({"Content-Encoding": "br"}, pa.compress(HTML, "brotli", asbytes=True)),
        (
            {"Content-Encoding": "gzip", "Transfer-Encoding": "chunked"},
            chunked(gzip.compress(HTML)),
        ),
        ({"Content-Encoding": "gzip", "Transfer-Encoding": "chunked"}, HTML),
        ({"Content-Encoding": "utf-8"}, HTML),
        ({"Transfer-Encoding": "chunked"}, chunked(HTML + b" cut off here")[:-12]),
        ({"Content-Type": "application/xhtml+xml"}, HTML.decode().encode("utf-16")),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else "+".join(value.values()),
)
def test_bodies(tmp_path, headers, body):
    assert corpus_of(tmp_path, [response("http://a.test/", body, headers=headers)]).search("needle")


def test_a_body_that_is_too_large_or_undecodable_costs_only_its_page(tmp_path):
    zipped = {"Content-Encoding": "gzip"}
    records = [
        response("http://a.test/bomb", gzip.compress(bytes(100 << 20), 1), headers=zipped),
        response("http://a.test/long", bytes(18 << 20)),
        response("http://a.test/bad", b"\x1f\x8b nonsense", headers=zipped),
        page("http://a.test/ok"),
    ]
    corpus, [notice] = build_from([write_warc(tmp_path / "a.warc.gz", records)], tmp_path / "c")
    assert urls(pages(corpus)) == ["http://a.test/ok"]
    assert "(over 16 MiB: 2; undecodable body: 1); the first is at http://a.test/bomb" in notice


def test_what_the_classifier_needs_is_kept(tmp_path):
    hinted = (
        b"HTTP/1.1 103 Hints\r\nLink: x\r\n\r\nHTTP/1.1 200 OK\r\ncontent-type: text/html\r\n\r\n"
    )
    records = [
        response("http://a.test/", "<html lang=fr><a href=//b.test/>", ip="192.0.2.1"),
        page("http://c.test/", headers={"CF-Ray": "1"}),
        page("http://d.test/", headers={"Via": "1.1 x.cloudfront.net (CloudFront)"}),
        record("response", "http://e.test/", hinted + b"<p>", "application/http"),
        record("resource", "http://f.test/", b"<p>", "text/html"),
        response("http://g.test/", fields={"WARC-Truncated": "length"}),
    ]
    corpus = corpus_of(tmp_path, records)
    table = pq.read_table(layout.page_files(corpus.location)[0])
    assert table.select(["ip", "language", "cdn", "outside_hosts"]).to_pydict() == {
        "ip": ["192.0.2.1", None, None, None, None],
        "language": ["fr", None, None, None, None],
        "cdn": [False, True, True, False, False],
        "outside_hosts": [["b.test"], [], [], [], []],
    }


NAMES = [f"http://a.test/{number:02}" for number in range(20)]
RECORDS = [page(name, random.Random(name).randbytes(150).hex()) for name in NAMES]


def flipped(member):
    return member[:-40] + bytes([member[-40] ^ 1]) + member[-39:]


def with_length(change):
    def damaged(one):
        length = len(one.partition(b"\r\n\r\n")[2]) - 4
        return one.replace(b"Length: %d" % length, b"Length: %d" % (length + change))

    return damaged


RECORD_DAMAGE = {
    "too long": with_length(50),
    "far too long": with_length(10**9),
    "too short": with_length(-50),
    "no length": lambda one: one.replace(b"Content-Length", b"Content-Width"),
    "no header": lambda one: b"junk" + one[4:],
    "half": lambda one: one[: len(one) // 2],
}
MEMBER_DAMAGE = {
    "flipped bit": flipped,
    "no magic": lambda member: b"xx" + member[2:],
    "half": lambda member: member[: len(member) // 2],
    "zeros": lambda member: bytes(len(member)),
}


def changed(items, place, damage):
    return [damage(item) if number == place else item for number, item in enumerate(items)]


def assert_only_loss(tmp_path, content, place):
    (tmp_path / "a.warc").write_bytes(content)
    corpus, [notice] = build_from([tmp_path / "a.warc"], tmp_path / "corpus", capacity=TINY)
    assert urls(pages(corpus)) == NAMES[:place] + NAMES[place + 1 :]
    assert ": 1); the first is at byte" in notice


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
@pytest.mark.parametrize("damage", RECORD_DAMAGE)
def test_a_damaged_record_costs_only_itself(tmp_path, damage, pack):
    for place in 0, 7, 19:
        records = changed(RECORDS, place, RECORD_DAMAGE[damage])
        assert_only_loss(tmp_path, b"".join(map(pack, records)), place)


@pytest.mark.parametrize("damage", MEMBER_DAMAGE)
def test_a_damaged_gzip_member_costs_only_itself(tmp_path, damage):
    for place in 0, 7, 19:
        members = changed(list(map(gzip.compress, RECORDS)), place, MEMBER_DAMAGE[damage])
        assert_only_loss(tmp_path, b"".join(members), place)


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_a_notice_gives_the_size_of_a_long_damage(tmp_path, pack):
    members = list(map(pack, RECORDS))
    hole, tail = bytes(len(b"".join(members[3:9]))), b"junk" * 500
    (tmp_path / "a.warc").write_bytes(b"".join([*members[:3], hole, *members[9:], tail]))
    corpus, [notice] = build_from([tmp_path / "a.warc"], tmp_path / "corpus", capacity=TINY)
    assert urls(pages(corpus)) == NAMES[:3] + NAMES[9:]
    size = len(hole) + len(tail)
    assert notice.endswith(f"{size:,} bytes were passed over; the rest of the file is lost")


def test_a_notice_claims_no_place_or_size_inside_a_file_gzipped_whole(tmp_path):
    whole = gzip.compress(b"".join(RECORDS))
    (tmp_path / "a.warc").write_bytes(whole[: len(whole) // 2])
    corpus, [notice] = build_from([tmp_path / "a.warc"], tmp_path / "corpus")
    assert len(corpus) > 5
    assert notice.endswith("the first is at byte 0 or later; the rest of the file is lost")


def test_a_file_gzipped_whole(tmp_path):
    records = changed(RECORDS, 7, RECORD_DAMAGE["too short"])
    assert_only_loss(tmp_path, gzip.compress(b"".join(records)), 7)
    assert_only_loss(tmp_path, gzip.compress(b"".join(RECORDS))[:-60], 19)


@pytest.mark.parametrize("pack", [bytes, lambda one: gzip.compress(one, 0)], ids=["plain", "gzip"])
def test_an_archive_inside_a_record_is_not_read(tmp_path, pack):
    inner = b"".join(map(pack, RECORDS[2:]))
    holder = response("http://a.test/x", inner, headers={"Content-Type": "application/warc"})
    (tmp_path / "a.warc").write_bytes(b"".join(map(pack, [RECORDS[0], holder, RECORDS[1]])))
    corpus, notices = build_from([tmp_path / "a.warc"], tmp_path / "corpus", capacity=TINY)
    assert (urls(pages(corpus)), notices) == (NAMES[:2], [])


def test_random_damage_never_crashes_the_reader_or_alters_a_gzipped_page(tmp_path):
    chance, path = random.Random(1), tmp_path / "a.warc"
    sound = dict(read_pages(write_warc(path, RECORDS))[0])
    for pack in [bytes, gzip.compress] * 150:
        content = bytearray(b"".join(map(pack, RECORDS)))
        start = chance.randrange(len(content))
        content[start : start + chance.randrange(50)] = chance.randbytes(chance.randrange(50))
        path.write_bytes(content)
        captured, is_told = read_pages(path)
        found = dict(captured)
        assert len(found) >= len(sound) - 2
        if pack is gzip.compress:
            assert found.items() <= sound.items()
            assert is_told or found == sound


@pytest.mark.parametrize("lost", [b"WARC-Target-URI", b"WARC-Type", b"response", b"HTTP/1.1"])
def test_a_record_that_lost_a_vital_line_is_reported(tmp_path, lost):
    records = [page("http://a.test/").replace(lost, b"x" * len(lost)), page("http://b.test/")]
    corpus, [notice] = build_from([write_warc(tmp_path / "a.warc", records)], tmp_path / "corpus")
    assert (urls(pages(corpus)), "can't be read" in notice) == (["http://b.test/"], True)


def test_a_record_cut_anywhere_in_its_head_costs_no_other(tmp_path):
    a, b, c = (page(f"http://h.test/{name}", title=name) for name in "abc")
    for cut in range(b.index(b"WARC-Type") + len("WARC-Type:"), b.index(b"\r\n\r\n")):
        found, is_told = read_pages(write_warc(tmp_path / "a.warc", [a, b[:cut], c]))
        assert [(url[-1], one.title) for url, one in found] == [("a", "a"), ("c", "c")], cut
        assert is_told, cut


def test_a_plain_record_that_fails_its_digest_is_lost_and_told(tmp_path):
    block = b"<title>good</title>"
    digest = {"WARC-Block-Digest": f"sha256:{hashlib.sha256(block).hexdigest()}"}
    a, b = (
        record("resource", f"http://h.test/{n}", block, "text/html", fields=digest) for n in "ab"
    )
    found, is_told = read_pages(write_warc(tmp_path / "a.warc", [a.replace(b"good", b"gxod"), b]))
    assert ([url for url, _ in found], is_told) == (["http://h.test/b"], True)


def test_many_heads_cut_in_mid_line_take_linear_time(tmp_path):
    cut = b"WARC/1.1\r\nWARC-Type: metadata\r\nW" * 30_000
    found, is_told = read_pages(write_warc(tmp_path / "a.warc", [cut, page("http://h.test/")]))
    assert (len(found), is_told) == (1, True)


def test_records_that_claim_much_of_the_file_are_not_each_read_that_far():
    class Counted(io.BytesIO):
        given = 0

        def read(self, size):
            self.given += len(data := super().read(size))
            return data

    cut = b"WARC/1.1\r\nWARC-Type: resource\r\nContent-Length: 30000000\r\n\r\nthe start\n"
    file = Counted(cut * 40 + record("resource", "http://h.test/", b"x" * 40_000_000, "text/plain"))
    *lost, last = open_records(file).records(stop=float("inf"))
    assert [damage.reason for damage in lost] == ["wrong record length"] * 40
    assert last.fields["warc-target-uri"] == "http://h.test/"
    assert file.given < 5 * len(file.getvalue())


def test_wgets_revisits_are_no_damage(tmp_path):
    of_nothing = {"WARC-Block-Digest": "sha1:3I42H3S6NNFQ2MSVX7XZKYAYSCX5QBYJ"}
    path = write_warc(tmp_path / "a.warc", [revisit("http://h.test/", fields=of_nothing)])
    assert read_pages(path) == ([], False)


@pytest.mark.parametrize("revisited", ["1", "2", "12", "21"])
def test_a_revisit_may_go_back_to_an_older_version(tmp_path, revisited):
    def of(version, day):
        return {"date": f"2024-01-0{day}T00:00:00Z", "fields": {"WARC-Payload-Digest": version}}

    url = "http://h.test/"
    records = [page(url, title=version, **of(version, version)) for version in "12"]
    records += [revisit(url, **of(version, day)) for day, version in enumerate(revisited, 3)]
    assert [hit.title for hit in pages(corpus_of(tmp_path, records))] == [revisited[-1]]


@pytest.mark.parametrize(
    ("status", "headers"),
    [(200, {"X-Robots-Tag": "noindex"}), (200, {"Content-Type": "text/plain"}), (404, {})],
)
def test_a_revisit_has_its_own_status_and_headers(tmp_path, status, headers):
    same = {"WARC-Payload-Digest": "sha1:SAME"}
    records = [
        response(
            "http://h.test/",
            gzip.compress(b"<p>needle"),
            status,
            headers | {"Content-Encoding": "gzip"},
            fields=same,
        ),
        revisit("http://h.test/", date="2025-01-01T00:00:00Z", fields=same),
    ]
    assert urls(corpus_of(tmp_path, records).search("needle")) == ["http://h.test/"]


@pytest.mark.parametrize(
    ("headers", "body"),
    [({"Content-Length": 99}, "<p>first"), ({"Transfer-Encoding": "chunked"}, "63\r\n<p>first")],
)
def test_a_download_cut_short_counts_only_where_there_is_no_whole_one(tmp_path, headers, body):
    cut = {"headers": headers, "date": "2025-01-01T00:00:00Z"}
    records = [response(f"http://h.test/{name}", body, **cut) for name in "ab"]
    source = write_warc(tmp_path / "a.warc", [page("http://h.test/a", "first last"), *records])
    corpus, [notice] = build_from([source], tmp_path / "corpus")
    assert (len(corpus.search("first")), urls(corpus.search("last"))) == (2, ["http://h.test/a"])
    assert "cut short: 2, the first 'http://h.test/a'" in notice


@pytest.mark.parametrize(("piece", "status"), [("last", 206), ("", 301)])
def test_a_revisit_of_a_piece_of_a_page_does_not_replace_the_whole(tmp_path, piece, status):
    url, half = "http://h.test/", {"WARC-Payload-Digest": "sha1:HALF"}
    records = [
        page(url, "first last", fields={"WARC-Payload-Digest": "sha1:WHOLE"}),
        response(url + "other", piece, status, date="2025-01-01T00:00:00Z", fields=half),
        revisit(url, date="2026-01-01T00:00:00Z", fields=half),
    ]
    corpus, notices = build_from([write_warc(tmp_path / "a.warc", records)], tmp_path / "corpus")
    assert (urls(corpus.search("first")), notices) == ([url], [])


@pytest.mark.parametrize("word", "abcd")
def test_of_a_downloads_pieces_the_start_counts(tmp_path, word):
    pieces = ["<title>Start</title>lab", f"oratory {word}"]
    records = [response("http://h.test/", one, headers={"Content-Length": 99}) for one in pieces]
    corpus, _ = build_from([write_warc(tmp_path / "a.warc", records)], tmp_path / "corpus")
    assert [hit.title for hit in pages(corpus)] == ["Start"]
