"""pagerank.py's reading of the two files, as people save them and as nobody should."""

import random
import time
from contextlib import suppress

import numpy as np
import pytest

import pagerank

URLS = [
    "http://a.test",
    "http://a.test/x",
    "http://a.test/x,y",
    "http://a.test/x y",
    "http://a.test/f_(g)",
    "http://a.test/p;q=1|2",
    "http://a.test/it's",
    "http://a.test/café",
    "http://a.test/" + "long" * 200,
]
LINKS = [(source, target) for source in range(len(URLS)) for target in range(len(URLS))]
FORMS = [
    *["{} {}", "{}\t{}", "{}   {}", "  {} \t {} ", "{},{}", "{}, {}", "{} , {}", "{};{}", "{}|{}"],
    *["{} -> {}", "({}, {})", "({},{})", "({} {})", "[{}, {}],", '"{}","{}"', '"{}" "{}"'],
    *["({!r}, {!r})", "(u{!r}, u{!r})", '{} "{}"', "{} ,{}", "{},{},", "{};{};;"],
]
SAVES = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "BOM": lambda text: "\ufeff" + text,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n \t\n"),
    "no last newline": str.rstrip,
    "padding": lambda text: text.replace("\n", " \n\t"),
}


@pytest.fixture
def read(tmp_path):
    """Read two texts; returns the page names, the links by number, and the count dropped."""

    def run(urls, links):
        for name, text in ("urls", urls), ("links", links):
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        pages = pagerank.read_pages(str(tmp_path / "urls"))
        sources, targets, dropped = pagerank.read_links(str(tmp_path / "links"), pages)
        pairs = list(zip(sources.tolist(), targets.tolist()))
        return list(pages), pairs, dropped

    return run


def written(form):
    return "".join(form.format(URLS[source], URLS[target]) + "\n" for source, target in LINKS)


@pytest.mark.parametrize("form", FORMS)
def test_every_way_of_writing_a_link(read, capfd, form):
    assert read("\n".join(URLS), written(form)) == (URLS, LINKS, 0)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("save", SAVES)
def test_every_way_of_saving_a_file(read, capfd, save):
    urls = "\n".join([*URLS, URLS[1]]) + "\n"
    assert read(SAVES[save](urls), SAVES[save](written("{} {}"))) == (URLS, LINKS, 0)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("form", FORMS)
def test_a_link_with_an_unlisted_end_is_dropped_in_any_form(read, form):
    lines = [",", ";;"] + [form.format(*ends) for ends in ["ab", "ah", "ax", "xa", "xy", "Ab"]]
    assert read("a\nb", "\n".join(lines)) == (["a", "b"], [(0, 1)], 5)


@pytest.mark.parametrize(
    ("first", "is_page"), [("url", False), ("Pages of a.test\n=====", False), ("a.test", True)]
)
def test_a_title_above_urls_is_no_page(read, first, is_page):
    assert read("\n".join([first, *URLS]), "")[0] == [first] * is_page + URLS


def test_notes_among_urls_are_no_pages_and_are_counted(read, capfd):
    lines = [URLS[0], "#note", ",", *URLS[1:], "Total: 4 pages"]
    assert read("\n".join(lines), "")[0] == URLS
    assert "lines that are no URL: 3; skipped" in capfd.readouterr().err


def test_a_comment_is_no_page(read):
    assert read("a\n# a note\n#\n#http://h.test/\n#tag\nb", "a b")[0] == ["a", "#tag", "b"]


def test_a_first_line_of_a_million_spaces_is_judged_in_linear_time(read):
    first = "x" + " " * 10**6 + "/"
    assert read(f"{first}\n{URLS[0]}", "")[0] == [first, URLS[0]]


def test_names_that_look_like_punctuation_are_read_as_they_stand(read):
    names = ["a", "a,", "(a", "b)", "b", "'b'"]
    assert read("\n".join(names), "a, b\n(a b)\na 'b'\n(a,, b)")[1] == [
        (1, 4),
        (2, 3),
        (0, 5),
        (1, 4),
    ]


def test_a_line_that_reads_two_ways_is_refused_and_quotes_settle_it(read):
    urls = "a\na b\nb c\nc"
    with pytest.raises(pagerank.Failure, match="'a b c' reads two ways"):
        read(urls, "a b c")
    assert read(urls, '"a b" "c"\n"a" "b c"')[1] == [(1, 3), (0, 2)]


def test_stray_lines_are_skipped_and_counted(read, capfd):
    assert read("a\nb", "a b\r\n\r\na\r\nb a\r\nLinks of the crawl\r\na b a\r\n")[1:] == (
        [(0, 1), (1, 0)],
        0,
    )
    assert "lines that aren't a pair: 3, first at line 3; skipped" in capfd.readouterr().err


def test_a_file_of_mostly_other_lines_is_refused(read):
    with pytest.raises(pagerank.Failure, match="aren't a pair: 20, first at line 2; LINKS needs"):
        read("a\nb", "a b\n" + "b\n" * 20)


@pytest.mark.parametrize(
    "form", ["{} {} 0.5", "{}\t{}\t3", "{},{},1", "{}; {}; 0,5", "({!r}, {!r}, 2)"]
)
@pytest.mark.parametrize("title", ["", "Links\n", "source,target,weight\n"])
def test_a_weight_column_is_named(read, form, title):
    with pytest.raises(pagerank.Failure, match="remove the third column"):
        read("\n".join(URLS), title + written(form))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_other_encodings_are_refused_in_either_file(read, encoding):
    with pytest.raises(pagerank.Failure, match=r"urls is UTF-16, another encoding.*as UTF-8"):
        read("a\né\n".encode(encoding), "a é\n")
    with pytest.raises(pagerank.Failure, match=r"links is UTF-16, another encoding.*as UTF-8"):
        read("a\né\n", "a é\n".encode(encoding))


def test_the_quick_way_of_reading_a_line_agrees_with_the_careful_one(read):
    rng = random.Random(1)
    pieces = [*["a", "h", "a", "h", "hh", ",", ";", "(", ")", "'", '"', "->"], " ", " ", " ", "\t"]
    pages = {name: page for page, name in enumerate(["a", "h", "a,", "h)", "h,a", "a h"])}
    lines, expected = [], []
    for _ in range(30000):
        line = "".join(rng.choices(pieces, k=rng.randrange(7)))
        with suppress(pagerank.Failure):
            link = pagerank.parse_link(line.strip(), pages)
            if link and pagerank.UNLISTED not in link:
                lines.append(line)
                expected.append(link)
    assert len(lines) > 100
    assert read("\n".join(pages), "\n".join(lines))[1] == expected


def test_random_bytes_give_a_graph_or_a_failure(read):
    rng, outcomes = random.Random(2), set()
    pieces = [bytes([byte]) for byte in b"abh,;|()[]'\"\\ \t\r\n\x0b\x1f"] + [b"a b\n", b"\na\n"]
    pieces = pieces * 20 + [b"\0", b"\xff", b"\xef\xbb\xbf", "é\u2028".encode(), b"x" * 300]
    for _ in range(1500):
        texts = [b"".join(rng.choices(pieces, k=rng.randrange(40))) for _ in range(2)]
        try:
            names, links, dropped = read(*texts)
        except pagerank.Failure as failure:
            assert "\n" not in str(failure)
            outcomes.add("refused")
        else:
            assert dropped >= 0 and np.isin(links, range(len(names))).all()
            outcomes.add("read")
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize("unit", [" ", ",", "a ", "(", "'", "->", "x", "(' ,", "\n"])
def test_two_megabytes_of_one_thing_take_linear_time(read, unit):
    flood = unit * (2_000_000 // len(unit))
    start = time.process_time()
    assert read(f"a\nb\nc{flood}c", f"a b\n({flood})\n'{flood}x y\n")[1] == [(0, 1)]
    assert time.process_time() - start < 120  # quadratic time would be an hour


@pytest.mark.parametrize(
    "header", ["target,source", "To From", "Target URL,Source URL", '"dst_url"\t"src_url"']
)
def test_a_header_that_puts_targets_first_is_refused(read, header):
    with pytest.raises(pagerank.Failure, match="swap the two columns"):
        read("a\nb", f"{header}\nb a")


def test_links_that_all_miss_the_list_get_a_warning(read, capfd):
    assert read("a\nb", "a b/\nb a/") == (["a", "b"], [], 2)
    assert "ends at a listed page" in capfd.readouterr().err
