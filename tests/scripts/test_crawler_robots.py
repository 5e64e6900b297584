"""robots.txt, against Google's test suite and against Protego."""

import codecs
import json
import random
import re
import sys
import tarfile
from collections import Counter
from urllib.parse import quote

import pytest
from protego import Protego

from crawler import parse_robots, resolve


def allows(text, path):
    return parse_robots(text.encode()).allows(resolve(path, "http://h"))


@pytest.mark.parametrize(
    ("rules", "allowed", "banned"),
    [
        ("Disallow: /p\nAllow: /pub\nDisallow: /*.php$", "/pub /a.php? /", "/priv /a.php"),
        ("Disallow: /a\nAllow: /a", "/a", ""),
        ("Disallow:", "/", ""),
        ("DISALLOW : /a*b*a # why", "/ab /A/b/a", "/aba /a/b?a"),
        ("Disallow: /é\nDisallow: /%7ea\nDisallow: /b%2F", "/b/", "/%c3%a9 /~a /b%2f"),
        ("Disallow: /a$b\nDisallow: /c%2A", "/a /cd", "/a$b /c*"),
        ("Disallow: /\nUser-agent: CrawlRank/2\nDisallow: /a", "/b", "/a"),
        ("Disallow: /a\nUser-agent: crawl\nDisallow: /b\nUser-agent: *\nDisallow: /c", "/b", "/c"),
    ],
)
def test_rules(rules, allowed, banned):
    text = "\ufeffUser-agent: *\r\n" + rules
    assert [p for p in (allowed + " " + banned).split() if allows(text, p)] == allowed.split()


def test_crawl_delay_belongs_to_the_agents_named_before_it():
    delay = b"User-agent: other\nCrawl-delay: 9\nUser-agent: *\nCrawl-delay: %s\n"
    found = [parse_robots(delay % text).delays for text in (b"2.5", b"10", b"nan", b"-1", b"")]
    assert found == [[2.5], [10], [], [], []]


def test_googles_standard_cases(data):
    cases = json.loads((data / "robots/cases.json").read_text())
    cases = [case for case in cases if not case["google_specific"]]
    missed = []
    for case in cases:
        robots = parse_robots(case["robots_latin1"].encode("latin-1"), case["agent"].lower())
        if robots.allows(resolve(case["url"] or "/", "http://h")) != case["allowed"]:
            missed.append(case["file"] if "/robots.txt" not in case["url"] else "/robots.txt")
    assert len(cases) == 378
    assert Counter(missed) == {  # the sections of RFC 9309 that say otherwise:
        "correctness/BOM-characters.textproto": 2,  # 2.3: part of a BOM is not UTF-8
        "correctness/non-ascii-paths.textproto": 3,  # 2.2.2: escapes are compared in one form
        "/robots.txt": 4,  # 2.2.2: it is always allowed
    }


def test_real_files_agree_with_protego(data):
    with tarfile.open(data / "robots/real-files.tar.xz") as archive:
        files = {
            m.name: archive.extractfile(m).read()
            for m in archive
            if "files/" in m.name and m.isfile()
        }
    asked, differences = 0, []
    for name, body in files.items():
        text = quote(
            body.removeprefix(codecs.BOM_UTF8), safe=bytes(range(128))
        )  # not all are UTF-8
        ours, theirs = parse_robots(body), Protego.parse(text)
        patterns = re.findall(r"(?im)^\s*(?:dis)?allow\s*:\s*(/[^\s#]*)", text)[:100]
        paths = {
            "/",
            *(p.replace("*", "x").rstrip("$") + end for p in patterns for end in ("", "z")),
        }
        for url in filter(None, (resolve("http://h" + path) for path in sorted(paths))):
            asked += 1
            if ours.allows(url) != theirs.can_fetch(url, "crawlrank"):
                differences.append((name, url))
    assert len(files) == 448
    assert asked > 19_000
    assert differences == []


# Protego's last version for Python 3.9 reads some of those files otherwise, and so is no oracle.
test_real_files_agree_with_protego.__test__ = sys.version_info >= (3, 10)


def test_matching_is_that_of_a_regular_expression():
    rng = random.Random(0)
    for _ in range(5000):
        pattern = "/" + "".join(rng.choices("ab*", k=rng.randrange(6))) + rng.choice(["", "$"])
        path = "/" + "".join(rng.choices("ab", k=rng.randrange(7)))
        banned = bool(re.match(pattern.replace("*", ".*"), path))
        assert allows(f"User-agent: *\nDisallow: {pattern}", path) != banned, (pattern, path)


def test_random_bytes_crash_nothing():
    rng = random.Random(0)
    scraps = [b"User-agent: *\n", b"\nDisallow:", b"\nCrawl-delay:", b"/", b"*", b"$", b"%", b"1"]
    for _ in range(3000):
        body = b"".join(rng.choice([*scraps, rng.randbytes(2)]) for _ in range(20))
        assert all(delay >= 0 for delay in parse_robots(body).delays)
        assert parse_robots(body + b"\nUser-agent: crawlrank\nAllow: /a" + b"*" * 99).allows(
            "http://h/a"
        )


def test_a_rule_full_of_stars_finishes():
    rules = "User-agent: *\nDisallow: /" + "*a" * 1000 + "b\nDisallow: /" + "*a" * 5_000_000
    assert allows(rules, "/" + "a" * 2000)
    assert not allows(rules, "/" + "a" * 2000 + "b")
