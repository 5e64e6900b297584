"""Phrases, -words and OR in both orders, against a scan of every page."""

import random
import re

import pytest

from crawlrank.corpus import exact
from crawlrank.corpus.query import parse_query
from tests.corpus.support import TINY, corpus_of, pages, urls
from tests.warcs import page

WORDS = ["red", "fox", "den", "oak", "elm", "the", "北", "京"]  # each is its own stem


@pytest.mark.parametrize(
    ("typed", "understood"),
    [
        ("json -pickle", "json -pickle"),
        ("e-mail --force a - b c-", "e mail force b c"),
        ('"NOT NULL" the “of it”', '"not null" "of it"'),
        ('5" disk', "5 disk"),
        ('a.b OR "c d" OR e f -"g h" -i.j', 'f "a b" OR "c d" OR e -"g h" -"i j"'),
        ("OR x or y OR", "x y"),
        ("x OR -yy", "x -yy"),
        ("commit -m -C++", "commit m -c++"),
        ("the OR fox", "fox"),
        ('"" - -"" OR', ""),
    ],
)
def test_a_query_is_told_back_as_it_was_understood(typed, understood):
    assert str(parse_query(typed, {"the", "a", "or", "not", "of", "it"})) == understood


@pytest.mark.parametrize("order", ["rank", "match"])
def test_operators_tell_c_from_its_successors(tmp_path, order):
    names = ["C", "C++", "C#"]
    corpus = corpus_of(
        tmp_path, [page(f"http://h.test/{n}", f"{c} code") for n, c in enumerate(names)]
    )
    for query, numbers in ("code -C++", "02"), ("C++ OR C#", "12"), ('"C#"', "2"):
        assert sorted(url[-1] for url in urls(corpus.search(query, order=order))) == list(numbers)


def random_phrase(chance):
    """Its words, and how it is typed."""
    words = chance.choices(WORDS, k=chance.choice([1, 1, 1, 2, 2, 3]))
    is_bare = len(words) == 1 and words != ["the"] and chance.random() < 0.8
    return words, words[0] if is_bare else f'"{" ".join(words)}"'


def has(hit, words):
    parts = (" ".join(["", *re.findall(r"\w+", part), ""]) for part in (hit.title, hit.text))
    return any(" ".join(["", *words, ""]) in part for part in parts)


@pytest.mark.parametrize("capacity", [TINY, 1 << 20])
def test_operators_equal_a_scan(tmp_path, capacity):
    chance = random.Random(1)

    def text(most):
        return ", ".join(chance.choices(WORDS, k=chance.randrange(most)))

    records = [
        page(f"http://h.test/{n}", f"{text(14)} n{n}", [f"/{chance.randrange(60)}"], text(4))
        for n in range(60)
    ]
    corpus = corpus_of(tmp_path, records, capacity=capacity)
    for _ in range(300):
        choices = [
            [random_phrase(chance) for _ in range(chance.choice([1, 1, 2, 3]))]
            for _ in range(chance.randint(1, 2))
        ]
        excluded = [random_phrase(chance) for _ in range(chance.randrange(3))]
        typed = [" OR ".join(typed for _, typed in choice) for choice in choices]
        query = " ".join(typed + [f"-{typed}" for _, typed in excluded])
        expected = [
            hit.url
            for hit in pages(corpus)
            if all(any(has(hit, words) for words, _ in choice) for choice in choices)
            and not any(has(hit, words) for words, _ in excluded)
        ]
        assert urls(corpus.search(query)) == expected, query
        assert urls(corpus.search(query, 3, 2)) == expected[2:5], query
        assert exact.count(corpus, corpus.parse(query)) == len(expected), query
        if expected:
            assert sorted(urls(corpus.search(query, order="match"))) == sorted(expected), query
