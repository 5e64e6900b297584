"""Best match: what it finds, in what order, and that no shortcut changes that."""

import math
import random
from collections import Counter

import pytest

from crawlrank.corpus import impacts, match
from crawlrank.corpus.answer import answer
from crawlrank.corpus.explanation import explain
from crawlrank.engines.pool import Pool
from crawlrank.text.fields import Field
from crawlrank.text.stems import STEMMED, keys_of
from tests.corpus.support import TINY, corpus_of, pages
from tests.warcs import page, redirect, response

SITE = "http://h.test/"


def site_of(folder, **options):
    """A corpus of pages given as name=HTML."""
    return corpus_of(folder, [response(SITE + name, html) for name, html in options.items()])


def found(corpus, query, order="match"):
    return [hit.url.removeprefix(SITE) for hit in corpus.search(query, order=order)]


def test_a_word_counts_by_where_it_stands(tmp_path):
    corpus = site_of(
        tmp_path,
        a_footer="<p>Some words<footer>heron</footer>",
        b_link="<p>Some <a href=/none>heron</a> birds",
        c_text="<p>Some heron words",
        d_term="<dl><dt>Grey heron<dd>Some words",
        e_heading="<h2>Grey <a href=/none>heron</a></h2>Some words",
        f_title="<title>Grey heron</title>Some words",
    )
    assert found(corpus, "heron") == sorted(found(corpus, "heron", "rank"), reverse=True)
    assert len(found(corpus, "heron")) == 6


def test_links_name_a_page_in_best_match_only(tmp_path):
    records = [
        response(SITE, "<p>See the <a href=/old>timetable</a>, <a href=/map><img alt=atlas></a>"),
        redirect(SITE + "old", SITE + "trains"),
        page(SITE + "trains", "08:15"),
        page(SITE + "map"),
    ]
    corpus = corpus_of(tmp_path, records)
    assert (found(corpus, "timetables"), found(corpus, "timetable", "rank")) == (
        ["trains", ""],
        [""],
    )
    assert found(corpus, "atlas") == ["map"]


def test_the_exact_form_beats_another_and_pagerank_settles_a_tie(tmp_path):
    corpus = site_of(tmp_path, a="runs x", b="running x", c="running y", d="<a href=/c></a>")
    assert found(corpus, "running") == ["c", "b", "a"]


@pytest.mark.parametrize(
    ("language", "text", "query"),
    [
        ("fr", "La sécurité", "securite"),
        ("fr", "La securite", "sécurité"),
        ("fr-CA", "Les chevaux", "cheval"),
        ("", "La sécurité", "securite"),
        ("tr", "KAPILARI", "kapıları"),
        ("", "KAPILARI", "kapıları"),
        ("tr", "kapıları", "KAPILARI"),
        ("de", "Die Häuser", "haus"),
        ("ru", "Новые книги", "книга"),
        ("el", "ΟΔΟΣ", "οδός"),
        ("ar", "كِتَابٌ", "كتاب"),
        ("he", "שָׁלוֹם", "שלום"),
        ("vi", "Đà Nẵng", "da nang"),
        ("ko", "도서관에서 책을", "도서관"),
        ("ko", "국립도서관은", "도서관에서"),
        ("ko", "책을 API를", "책 api"),
        ("ja", "設定ファイルとログ", "ログの設定"),
        ("zh", "在北京市内", "北京市"),
        ("th", "ภาษาไทยง่าย", "ไทย"),
    ],
)
def test_marks_case_and_endings_do_not_matter(tmp_path, language, text, query):
    corpus = site_of(tmp_path, a=f"<html lang='{language}'>{text}", b="<html lang=es>otra cosa")
    result = answer(corpus, query, "match", 10)
    assert ([hit.url for hit in result.hits], result.notes) == ([SITE + "a"], [])
    assert result.hits[0].marked_snippet.marks


@pytest.mark.parametrize("language", sorted(STEMMED))
def test_snowball_has_each_listed_language(language):
    assert keys_of("x", [language]) == [f"x {language}"]


def test_ukrainian_is_stemmed(tmp_path):
    assert found(site_of(tmp_path, uk="<html lang=uk>бібліотеками"), "бібліотека") == ["uk"]


def test_a_page_is_stemmed_by_its_own_language(tmp_path):
    corpus = site_of(tmp_path, fr="<html lang=fr>chevaux", en="<html lang=en>chevaux!")
    assert (found(corpus, "cheval"), sorted(found(corpus, "chevaux"))) == (["fr"], ["en", "fr"])


@pytest.mark.parametrize("name", ["C++", "C#", "json.dumps", "ALLOWED_HOSTS", "__init__"])
def test_pages_with_an_identifier_come_first(tmp_path, name):
    words = "C json dumps allowed hosts init"
    corpus = site_of(
        tmp_path,
        words=f"<title>{words}</title><h1>{words}</h1>",
        whole=f"{'Filler. ' * 500}We use “{name}”. <a href=/words>{words}</a>",
    )
    assert found(corpus, name) == ["whole", "words"]


def test_a_query_also_scores_as_one_hyphenated_word(tmp_path):
    corpus = site_of(tmp_path, a="Null is not null, not ever.", b="A not-null constraint.")
    assert found(corpus, "NOT NULL") == ["b", "a"]
    assert found(corpus, "null not") == ["a", "b"]


def test_stop_words_score_but_are_needed_only_if_alone(tmp_path):
    corpus = site_of(tmp_path, a="tea with milk", b="<h2>The with statement</h2>", c="tea milk")
    assert (found(corpus, "with"), found(corpus, "with", "rank")) == (["b", "a"], [])
    assert found(corpus, "tea with milk") == ["a", "c"]


@pytest.mark.parametrize(
    ("query", "names", "searched", "note"),
    [
        ("heron lake", ["a"], "heron lake", ""),
        ("heron lake otter", ["a", "b"], "heron lake otter", "these have the most"),
        ('"grey heron" otter', ["a"], '"grey heron" otter', "these have the most"),
        ('"heron grey" otter', [], '"heron grey" otter', ""),
        ("heron qqqq", ["a"], "heron", "No page has “qqqq”; searched for the rest"),
        ("kingf", ["c", "d"], "kingfisher OR kingfish", "No page has “kingf”"),
        ("hreon -otter", ["a"], "heron -otter", "searched for “heron”"),
        ("ingfischer", ["c", "d"], "kingfisher", "searched for “kingfisher”"),
        ("heron OR otetr", ["a", "b"], "heron OR otter", "searched for “otter”"),
        ("the Heron", ["a"], "the Heron", ""),
        ("qqqq", [], "qqqq", ""),
        ("-otter", [], "", ""),
    ],
)
def test_the_answer_says_what_was_searched_for(tmp_path, query, names, searched, note):
    corpus = site_of(
        tmp_path, a="grey heron lake", b="otter lake", c="kingfisher kingfish", d="kingfisher"
    )
    result = answer(corpus, query, "match", 10, thorough=True)
    assert sorted(hit.url.removeprefix(SITE) for hit in result.hits) == names
    assert (result.searched, result.total) == (searched, len(names))
    assert note in " ".join(result.notes) and bool(note) == bool(result.notes)


def test_copies_are_one_hit_and_the_original_if_it_matches(tmp_path):
    says = "<link rel=canonical href={}><title>Post</title>heron {}".format
    records = [
        response(SITE, "<a href=/post?reply=1>heron</a> <a href=/twin2></a>"),
        response(SITE + "post", says("/post", "")),
        response(SITE + "post?reply=1", says("/old", "answer")),
        response(SITE + "post?reply=2", says("/post?reply=1", "answer again")),
        response(SITE + "print", "heron", headers={"Link": '</post>; rel="canonical"'}),
        redirect(SITE + "old", SITE + "post"),
        *(page(f"{SITE}twin{n}", "otter") for n in range(3)),
        *(response(f"{SITE}slip{n}", f"<link rel=canonical href=/>vole {n}") for n in range(2)),
        *(response(f"{SITE}ring{n}", says(f"/ring{1 - n}", f"ring {n}")) for n in range(2)),
    ]
    corpus = corpus_of(tmp_path, records)
    assert sorted(found(corpus, "heron")) == ["", "post", "ring0"]
    assert (found(corpus, "answer"), found(corpus, "otter")) == (["post?reply=1"], ["twin2"])
    assert (len(found(corpus, "vole")), len(found(corpus, "otter", "rank"))) == (2, 3)


@pytest.mark.parametrize(
    ("meta", "header", "is_hit"),
    [
        ("<meta name=ROBOTS content='NoIndex, follow'>", "", False),
        ("<meta name=robots content=none>", "", False),
        ("", "noindex", False),
        ("", "otherbot: nofollow\r\nX-Robots-Tag: noindex", False),
        ("", "otherbot: nofollow, noindex", True),
        ("<meta name=otherbot content=noindex>", "", True),
        ("<meta name=robots content='index, max-image-preview:none'>", "", True),
    ],
)
def test_a_page_that_says_noindex_ranks_and_is_no_hit(tmp_path, meta, header, is_hit):
    records = [
        response(SITE + "a", f"{meta}heron <a href=/b>otter</a>", headers={"X-Robots-Tag": header}),
        response(SITE + "b", "<a href=/a>lake</a>"),
    ]
    corpus = corpus_of(tmp_path, records)
    assert found(corpus, "heron") == found(corpus, "heron", "rank") == ["a"] * is_hit
    assert ("a" in found(corpus, "lake")) == is_hit
    assert "b" in found(corpus, "otter")
    assert (corpus.manifest.noindex, corpus.manifest.links) == (not is_hit, 2)
    assert found(corpus_of(tmp_path, records, index_all=True), "heron") == ["a"]


def test_scores_follow_the_documented_formula(tmp_path):
    texts = {"a": ("owl", "owl owl elm"), "b": ("elm oak", "owl fir fir fir fir"), "c": ("", "fir")}
    records = [page(SITE + name, text, ["/b"], title) for name, (title, text) in texts.items()]
    corpus = corpus_of(tmp_path, records)
    mean = sum(len(text.replace(" ", "")) for _, text in texts.values()) / 3

    def points(count, holders):
        return math.log(1 + (3 - holders + 0.5) / (holders + 0.5)) * count / (count + 12)

    for hit in (hits := corpus.search("owl", order="match")):
        title, text = texts[hit.url[-1]]
        length = 0.4 + 0.6 * len(text.replace(" ", "")) / mean
        words = 1.5 * points(60 * title.count("owl") + text.count("owl") / length, 2)
        name = 0.4 * points(60 * (title == "owl"), 1)
        factor = (1 + 0.3 * 3 * hit.rank / (3 * hit.rank + 1)) / 1.3
        assert hit.score == pytest.approx((words + name) * factor, abs=0.005)
    assert len(hits) == 2


WORDS = "the run runs running fox foxes c++ a.b été 北京 den oak elm fir yew ash".split()  # noqa: SIM905


def random_site(count):
    chance = random.Random(1)

    def words(most):
        return " ".join(chance.choices(WORDS, range(len(WORDS), 0, -1), k=chance.randrange(most)))

    for n in range(count):
        links = (f"<a href=/{int(count * chance.random() ** 3)}>{words(3)}</a>" for _ in range(2))
        copy = f"<link rel=canonical href=/{chance.randrange(count)}>" * (n % 9 == 0)
        head = f"<html lang={chance.choice(['en', 'fr', ''])}>{copy}<title>{words(3)}</title>"
        yield response(f"{SITE}{n}", f"{head}<h1>{words(2)}</h1>{words(12)} {' '.join(links)}")


def random_queries(count):
    chance = random.Random(2)
    forms = ["{}", "{} {}", "{} {} {} {} {} {}", "{} OR {}", '"{} {}"', "{} -{}", "ru {} OR {} {}"]
    return [chance.choice(forms).format(*chance.sample(WORDS, 6)) for _ in range(count)]


def results(corpus, query, top=1000, start=0):
    return [(hit.url, hit.score) for hit in corpus.search(query, top, start, "match")]


def test_scores_do_not_depend_on_shards_or_cores(tmp_path, monkeypatch):
    whole = corpus_of(tmp_path, random_site(100))
    whole.open_all()
    split = corpus_of(tmp_path, random_site(100), engine=Pool(2), capacity=TINY)
    assert len(split.shards) > 5
    monkeypatch.setattr(impacts, "SHORT", 3)
    for query in random_queries(100):
        assert results(split, query) == results(whole, query), query


def test_ruling_pages_out_changes_no_result(tmp_path, monkeypatch):
    corpus = corpus_of(tmp_path, random_site(1500))
    expected = {query: results(corpus, query, 9999) for query in random_queries(150)}
    for name, value in {"FEW": 0, "FIRST_TRY": 20, "GROWTH": 2}.items():
        monkeypatch.setattr(match, name, value)
    stopped_early = 0
    for query, hits in expected.items():
        assert results(corpus, query, 3, 2) == hits[2:5], query
        search = corpus.best_match(query)
        search.best(3)
        stopped_early += search.total is None
        assert search.count() == len(hits), query
    assert stopped_early > 30


def test_an_explanation_adds_up_to_the_score(tmp_path):
    corpus = corpus_of(tmp_path, random_site(100))
    for query in random_queries(40):
        for hit in corpus.search(query, 3, order="match"):
            assert explain(hit, query).score == pytest.approx(hit.score)


def test_an_explanation_says_where_the_words_stand(tmp_path):
    link = "<a href=/a>heron</a>"
    corpus = site_of(tmp_path, a="<title>Herons</title>A heron, a heron", b=link, c=f"Otter {link}")
    explanation = explain(pages(corpus)[0], "heron otter")
    [stem] = [share for share in explanation.shares if share.kind == "stem"]
    assert stem.places == Counter({Field.TITLE: 1, Field.BODY: 2, Field.IN_LINK: 2})
    assert explanation.lacking == ["otter"]


@pytest.mark.parametrize(
    ("pasted", "name"),
    [
        (SITE + "docs/", "docs/index.html"),
        ("h.test/docs", "docs/index.html"),
        (SITE + "blog/index.html#top", "blog/"),
        (SITE + "blog/?utm_source=x", "blog/"),
        (SITE + "item?id=1&utm_source=x", "item?id=1"),
        (SITE + "two words", "two%20words"),
        (SITE + "docs/absent", None),
    ],
)
@pytest.mark.parametrize("order", ["rank", "match"])
def test_a_pasted_address_gives_its_page_or_says_that_there_is_none(tmp_path, pasted, name, order):
    names = ["docs/index.html", "blog/", "item?id=1", "item", "two%20words"]
    corpus = corpus_of(tmp_path, [page(SITE + name, "http h test docs") for name in names])
    result = answer(corpus, pasted, order, 10)
    assert (result.named and result.named.url) == (name and SITE + name)
    assert ("This address isn't in the corpus." in result.notes) == (not name)
    assert result.hits == [result.named] * bool(name)
