"""ARC, WACZ and zstd; files that are compressed whole; revisits and replies to HEAD."""

import gzip
import io
import random
import zipfile

import pytest
from warcio.archiveiterator import ArchiveIterator

from crawlrank.engines.pool import Pool
from crawlrank.warc.compression import DICTIONARY_MAGIC, zstd
from crawlrank.warc.records import Damage, Record, open_records
from crawlrank.warc.writing import digest
from tests import web
from tests.corpus.support import TINY, build_from, corpus_of, edges, pages, problems, urls
from tests.warcs import ARC_HEAD, arc_record, page, record, response, revisit, write_warc

SITE = "http://a.test/"
NAMES = [f"{SITE}{number:02}" for number in range(12)]
TEXTS = [random.Random(name).randbytes(100).hex() for name in NAMES]
RECORDS = list(map(page, NAMES, TEXTS, strict=True))
ARC_RECORDS = [ARC_HEAD, *map(arc_record, NAMES, TEXTS, strict=True)]
LATER = "2025-01-01T00:00:00Z"


def each(pack, records):
    return b"".join(map(pack, records))


def zstd_frame(content, dictionary=None):
    options = {zstd.CompressionParameter.checksum_flag: 1}
    return zstd.compress(content, options=options, zstd_dict=dictionary)


def with_dictionary(pack):
    dictionary = zstd.train_dict(RECORDS * 20, 2000)
    content = pack(dictionary.dict_content)
    frames = each(lambda one: zstd_frame(one, dictionary), RECORDS)
    return DICTIONARY_MAGIC + len(content).to_bytes(4, "little") + content + frames


def wacz(method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as archive:
        archive.writestr("archive/a.warc.gz", each(gzip.compress, RECORDS[:7]))
        archive.writestr("archive/b.warc", each(bytes, RECORDS[7:]))
        archive.writestr("indexes/index.cdx.gz", gzip.compress(b"no archive"))
        archive.writestr("datapackage.json", "{}")
    return content.getvalue()


FORMATS = {
    "a.arc": lambda: each(bytes, ARC_RECORDS),
    "a.arc.gz": lambda: each(gzip.compress, ARC_RECORDS),
    "whole.arc.gz": lambda: gzip.compress(each(bytes, ARC_RECORDS)),
    "a.warc.zst": lambda: each(zstd_frame, RECORDS),
    "whole.warc.zst": lambda: zstd_frame(each(bytes, RECORDS)),
    "dictionary.warc.zst": lambda: with_dictionary(bytes),
    "packed-dictionary.warc.zst": lambda: with_dictionary(zstd_frame),
    "a.wacz": wacz,
    "deflated.wacz": lambda: wacz(zipfile.ZIP_DEFLATED),
    "b.warc (1).gz": lambda: each(gzip.compress, RECORDS),
    "b.warc.gz.open": lambda: each(gzip.compress, RECORDS),
}


def built(folder, name, content):
    """The text of each page, and the notices, with the file read in several pieces."""
    (folder / "in").mkdir(exist_ok=True)
    (folder / "in" / name).write_bytes(content)
    corpus, notices = build_from([folder / "in"], folder / "corpus", capacity=4 * TINY)
    return {hit.url: hit.text.strip() for hit in pages(corpus)}, notices


@pytest.mark.parametrize("name", FORMATS)
def test_a_format_is_found_in_a_folder_and_read(tmp_path, name):
    assert built(tmp_path, name, FORMATS[name]()) == (dict(zip(NAMES, TEXTS, strict=True)), [])


def test_warcio_reads_our_arc_sample_alike():
    content = each(gzip.compress, ARC_RECORDS)
    theirs = [one.rec_headers for one in ArchiveIterator(io.BytesIO(content), arc2warc=True)][1:]
    ours = [one.fields for one in open_records(io.BytesIO(content)).records(len(content))][1:]
    for name in "warc-target-uri", "warc-ip-address", "content-length":
        assert [fields[name] for fields in ours] == [fields[name] for fields in theirs]


def test_a_folder_s_indexes_are_passed_over_and_an_unreadable_archive_is_named(tmp_path):
    (tmp_path / "in").mkdir()
    for name in "a.warc.os.cdx.gz", "a.warc.gz.md5", "d3.arc.js", "b.warc.bz2":
        (tmp_path / "in" / name).write_text("other")
    _, [notice] = built(tmp_path, "a.warc", RECORDS[0])
    assert "b.warc.bz2 is no WARC file" in notice


def test_a_wacz_by_url_or_under_another_name(tmp_path):
    files = [tmp_path / "download.zip", tmp_path / "a.warc"]
    for file in files:
        file.write_bytes(wacz())
    with web.serving({"/a.wacz": web.status(200, wacz(), "application/zip")}) as server:
        for source in *files, f"{server.url}/a.wacz":
            corpus, notices = build_from([source], tmp_path / "corpus")
            assert (urls(pages(corpus)), notices) == (NAMES, [])


@pytest.mark.parametrize("name", ["a.arc.gz", "a.warc.zst", "dictionary.warc.zst", "a.wacz"])
def test_a_flipped_bit_costs_one_record(tmp_path, name):
    content = bytearray(FORMATS[name]())
    content[len(content) * 2 // 3 if "zst" in name else 1000] ^= 4
    texts, [notice] = built(tmp_path, name, content)
    assert len(texts) == len(NAMES) - 1
    assert texts.items() < set(zip(NAMES, TEXTS, strict=True))
    assert " data: 1)" in notice


def test_a_wrong_length_in_an_arc_costs_one_record(tmp_path):
    records = [*ARC_RECORDS[:3], ARC_RECORDS[3][:-60] + b"\n", *ARC_RECORDS[4:]]
    texts, [notice] = built(tmp_path, "a.arc", each(bytes, records))
    assert (list(texts), "wrong record length: 1" in notice) == (NAMES[:2] + NAMES[3:], True)


@pytest.mark.parametrize("start", [b"\r\n", b"\xef\xbb\xbf\n"])
def test_a_plain_file_with_a_blank_line_first_and_a_gzipped_body(tmp_path, start):
    zipped = response(SITE, gzip.compress(b"<p>zipped"), headers={"Content-Encoding": "gzip"})
    texts, _ = built(tmp_path, "a.warc", start + zipped + RECORDS[0])
    assert texts == {SITE: "zipped", NAMES[0]: TEXTS[0]}


def long_archive(has_digests):
    bodies = {f"{SITE}{n}": random.Random(n).randbytes(3000).hex().encode() for n in range(60)}
    return b"".join(
        response(url, body, fields={"WARC-Payload-Digest": digest(body)} if has_digests else {})
        for url, body in bodies.items()
    )


@pytest.mark.parametrize("has_digests", [True, False])
def test_a_bad_byte_in_a_file_gzipped_whole_garbles_no_record(has_digests):
    plain, chance, kept = long_archive(has_digests), random.Random(1), 0
    sound = list(open_records(io.BytesIO(plain)).records(len(plain)))
    packed = gzip.compress(plain)
    for _ in range(30):
        content = bytearray(packed)
        content[chance.randrange(100, len(content) - 100)] ^= 1 << chance.randrange(8)
        found = list(open_records(io.BytesIO(content)).records(len(content)))
        records = [one for one in found if isinstance(one, Record)]
        assert records == sound[: len(records)]
        assert isinstance(found[-1], Damage) and found[-1].loses_rest
        kept += len(records)
    assert kept > 30 * 20 if has_digests else kept == 0


def test_the_notice_says_that_the_rest_is_lost(tmp_path):
    content = bytearray(gzip.compress(long_archive(has_digests=True)))
    content[len(content) // 8] ^= 1
    texts, [notice] = built(tmp_path, "a.warc.gz", content)
    assert 3 < len(texts) < 8
    assert notice.endswith("the rest of the file is lost")


@pytest.mark.parametrize("framing", [b"", b"Content-Length: 99\r\n"])
def test_a_reply_to_head_undoes_no_page(tmp_path, framing):
    head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n%s\r\n" % framing
    records = [page(SITE, "needle", ["mended"]), response(SITE + "mended", status=404)]
    for url in SITE, SITE + "mended":
        records.append(record("response", url, head, "application/http", LATER))
    corpus = corpus_of(tmp_path, records)
    assert (urls(corpus.search("needle")), problems(corpus, "broken")) == ([SITE], [])


@pytest.mark.parametrize(
    "fields",
    [
        {"WARC-Payload-Digest": "sha1:AAAA"},
        {"WARC-Refers-To-Target-URI": SITE + "a/", "WARC-Refers-To-Date": "2024-01-01T00:00:00Z"},
    ],
    ids=["digest", "address"],
)
def test_a_revisit_of_another_url_is_a_page_with_links_of_its_own(tmp_path, fields):
    original = page(SITE + "a/", "needle", ["x"], fields={"WARC-Payload-Digest": "sha1:AAAA"})
    sources = [
        write_warc(tmp_path / "1.warc.gz", [revisit(SITE + "b/", date=LATER, fields=fields)]),
        write_warc(tmp_path / "2.warc.gz", [page(SITE + "a/x"), original, page(SITE + "b/x")]),
    ]
    corpus, notices = build_from(sources, tmp_path / "corpus", Pool(2), capacity=TINY)
    assert (urls(corpus.search("needle")), notices) == ([SITE + "a/", SITE + "b/"], [])
    assert edges(corpus) == {(f"{SITE}{name}/", f"{SITE}{name}/x") for name in "ab"}


def test_revisits_without_originals_are_counted(tmp_path):
    records = [
        page(SITE, links=["moved", "a.png"]),
        revisit(SITE, date=LATER, fields={"WARC-Payload-Digest": "sha1:AAAA"}),
        revisit(SITE + "a", fields={"WARC-Payload-Digest": "sha1:BBBB"}),
        revisit(SITE + "b", status=304),
        revisit(SITE + "a.png", head="Content-Type: image/png"),
        revisit(SITE + "moved", status=301, head="Location: /"),
    ]
    corpus, [notice] = build_from([write_warc(tmp_path / "a.warc", records)], tmp_path / "corpus")
    assert "originals aren't among the sources: 2, the first of 'http://a.test/a'" in notice
    assert [url for url, *_ in problems(corpus, "redirects")] == [SITE + "moved"]


@pytest.mark.parametrize("unit", [b"WARC/1.0\n", b"WARC/1.0\nContent-Length: 999999999\n\n"])
def test_a_run_of_damaged_records_costs_only_those(unit):
    file = io.BytesIO(unit * 5000 + RECORDS[0])
    *lost, last = open_records(file).records(float("inf"))
    assert (len(lost), last.fields["warc-target-uri"]) == (5000, NAMES[0])
