"""Words back into snippets."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawlrank.corpus.snippet import BLOCK, LENGTH, highlighted, snippet
from crawlrank.text.words import words
from tests.corpus.support import corpus_of
from tests.warcs import response


def needles(query):
    return {word: word for word in words(query)}


def marks(marked):
    return [text for text, is_match in marked.pieces() if is_match]


@pytest.mark.parametrize(
    ("text", "query", "expected"),
    [
        ("Cat, concatenate, cats and CAT", "cat", ["Cat", "CAT"]),
        ("Die Straße… zum Cafe\u0301 am hy\u00adphen", "strasse café hyphen", None),
        ("我在北京市用Python写", "北京 京市 python", ["北京市", "Python"]),
        ("ﾃﾞｰﾀ base", "データ base", ["ﾃﾞｰﾀ", "base"]),
    ],
)
def test_highlights_keep_the_pages_own_spelling(text, query, expected):
    expected = expected or ["Straße", "Cafe\u0301", "hy\u00adphen"]
    assert marks(highlighted(text, needles(query))) == expected


def test_snippet_prefers_the_passage_with_all_the_words():
    filler = "lorem ipsum\n" * 200
    found = snippet(f"red {filler} the red Fox ran {filler}", needles("red fox"))
    assert marks(found) == ["red", "Fox"]
    assert set(found.text.strip("…").split()) == {"lorem", "ipsum", "the", "red", "Fox", "ran"}
    assert found.text[0] == found.text[-1] == "…"
    assert snippet("  Only\n this ", needles("absent")) == ("Only this", [])


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.text(), st.integers(0, 900), st.text(), st.sampled_from(["needle", "Größe", "北京市"]))
def test_a_snippet_shows_a_word_wherever_it_stands(before, filler, after, word):
    found = snippet(f"{before} {'né  b ' * filler} {word} {after}", needles(word))
    assert words(marks(found)[0]) == words(word)
    assert len(found.text) <= LENGTH + 2
    assert "".join(text for text, _ in found.pieces()) == found.text


@pytest.mark.parametrize("shift", range(-60, 60))
def test_no_cut_makes_a_word_of_another_words_end(shift):
    text = "x" * (BLOCK + shift) + " known owner " + "filler " * 400 + "my own"
    found = snippet(text, needles("own"))
    assert (marks(found), found.text[-6:]) == (["own"], "my own")


@pytest.mark.parametrize("order", ["rank", "match"])
@pytest.mark.parametrize(
    "menu",
    [
        "<nav>Your own account</nav>",
        "<div role=navigation>Your own account</div>",
        "<ul><li><a href=/a>Your own account</a> | <a href=/b>Shop</a></ul>",
    ],
)
def test_a_snippet_comes_from_a_menu_only_if_it_must(tmp_path, menu, order):
    html = f"{menu}<p>{'Well known. ' * 50}Grow <a href=/c>your</a>, <a href=/d>own</a> beans."
    corpus = corpus_of(tmp_path, [response("http://h.test/", html)])
    [own], [account] = (corpus.search(word, order=order) for word in ("own", "account"))
    assert own.snippet.endswith("Grow your, own beans.")
    assert marks(account.marked_snippet) == ["account"]


@pytest.mark.parametrize("order", ["rank", "match"])
@pytest.mark.parametrize("query", ["C++", "C#", "json.dumps", "ALLOWED_HOSTS", '"hosts of json"'])
def test_a_snippet_shows_an_identifier_or_a_phrase_whole(tmp_path, query, order):
    filler = "C dumps json to allowed hosts. " * 500
    html = f"<p>{filler}Use {query} here. {filler}"
    [hit] = corpus_of(tmp_path, [response("http://h.test/", html)]).search(query, order=order)
    assert query.strip('"') in marks(hit.marked_snippet)


def test_best_match_marks_each_form_of_a_word(tmp_path):
    html = "<title>Connecting</title><p>It connects; a connection, not a connector."
    [hit] = corpus_of(tmp_path, [response("http://h.test/", html)]).search("connect", order="match")
    assert marks(hit.marked_title) + marks(hit.marked_snippet) == [
        "Connecting",
        "connects",
        "connection",
    ]


def test_best_match_shows_the_rarest_word_of_a_long_page(tmp_path):
    filler = "Read the file. " + "Nothing here. " * 3000
    records = [response(f"http://h.test/{n}", filler + end) for n, end in enumerate(["", "A csv."])]
    [hit] = corpus_of(tmp_path, records).search("file csv", order="match")
    assert marks(hit.marked_snippet) == ["csv"]
