"""Search and export against a scan of every page."""

import random
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from bs4 import BeautifulSoup
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from crawlrank import Corpus
from crawlrank.engines.pool import Pool
from crawlrank.errors import Failure
from crawlrank.export import lines
from crawlrank.text.words import terms
from tests.corpus.support import TINY, build_from, corpus_of, everything, pages, plain_words, urls
from tests.warcs import page, redirect, response, write_warc

SPACED = ["the", "red", "Fox", "fox", "STRASSE", "straße", "é", "7", "привет"]
SPACED += ["abcdefg", "abcdefgh", "abcdefghi", "abcdefghj"]  # about the length of a stored prefix
RUNS = ["北", "北京", "京市", "北京市", "市北京"]
VOCABULARY = st.sampled_from(SPACED + RUNS)


def exported(job, corpus, engine=None):
    return b"".join(lines.export(job, engine or Pool(1), corpus, None)).decode().splitlines()


def has(text, word):
    return word in text if word in RUNS else plain_words(word) <= plain_words(text)


@settings(derandomize=True, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck))
@given(
    st.lists(
        st.tuples(st.lists(VOCABULARY, max_size=12), st.lists(st.integers(0, 40), max_size=4)),
        min_size=1,
        max_size=40,
    ),
    st.randoms(use_true_random=True),
)
def test_results_equal_a_scan_across_shard_borders(tmp_path, site, chance):
    texts = {f"http://h.test/{n}": ", ".join(words) for n, (words, _) in enumerate(site)}
    links = {
        url: [f"http://h.test/{n}" for n in ends]
        for url, (_, ends) in zip(texts, site, strict=True)
    }
    corpus = corpus_of(
        tmp_path, [page(url, texts[url], links[url]) for url in texts], capacity=TINY
    )
    ranked = sorted(pages(corpus), key=lambda hit: (-float(f"{hit.rank:.10g}"), hit.url))
    for _ in range(60):
        query = chance.sample(SPACED + RUNS, chance.randint(1, 3))
        wanted, top, start = set(query) - {"the"}, chance.choice([1, 3, 100]), chance.randrange(3)
        found = [hit for hit in ranked if wanted and all(has(texts[hit.url], w) for w in wanted)]
        hits = corpus.search(" ".join(query), top, start)
        assert [hit[:3] for hit in hits] == [hit[:3] for hit in found[start : start + top]]

    order = urls(ranked)
    index = {}
    for url in order:
        for term in set(terms(texts[url])) - {"the"}:
            index.setdefault(term, []).append(url)
    assert exported(lines.index, corpus) == [f"{t}\t{' '.join(index[t])}" for t in sorted(index)]
    assert exported(lines.ranks, corpus) == [f"{hit.url} {hit.rank:.10g}" for hit in ranked]
    pairs = [f"{s} {t}" for s in order for t in order if t in links[s] and s != t]
    assert exported(lines.links, corpus) == pairs


@settings(derandomize=True, deadline=None, max_examples=15, suppress_health_check=list(HealthCheck))
@given(st.lists(st.text(), min_size=20, max_size=20))
def test_any_page_is_found_by_its_own_text(tmp_path, texts):
    records = [page(f"http://h.test/{n}", text) for n, text in enumerate(texts)]
    corpus = corpus_of(tmp_path, records, stopwords=[])
    for hit in pages(corpus):
        assert (hit.url in urls(corpus.search(hit.text))) == bool(terms(hit.text))


def test_a_run_must_stand_whole_in_the_page(tmp_path):
    texts = ["北京，京市", "在北京市内", "ภาษาไทยง่าย", "東京のタワーです"]
    corpus = corpus_of(tmp_path, [page(f"http://h.test/{n}", t) for n, t in enumerate(texts)])
    found = [urls(corpus.search(query)) for query in ("北京市", "ไทย", "ﾀﾜｰ")]
    assert found == [[f"http://h.test/{n}"] for n in (1, 2, 3)]


def test_titles_are_searched_and_only_function_words_are_stopped(tmp_path):
    corpus = corpus_of(tmp_path, [page("http://h.test/", "of the system", title="Fire")])
    [hit] = corpus.search("THE fire system")
    assert (hit.title, hit.snippet, hit.marked_title.marks) == ("Fire", "of the system", [(0, 4)])
    assert corpus.parse("THE fire of").ignored == ("the", "of")
    assert corpus.search("of the") == corpus.search("?!") == corpus.search("fire", top=0) == []


def random_site(count=150):
    chance = random.Random(1)
    names = [f"http{chance.choice(['', 's'])}://h.test/{n}" for n in range(count)]
    for name in names + names[:20]:
        text, links = " ".join(chance.sample(SPACED + RUNS, 5)), chance.sample(names, 4)
        kinds = [page(name, text, links), redirect(name, links[0]), response(name, status=404)]
        yield chance.choices(kinds, [8, 1, 1])[0]


def test_results_do_not_depend_on_files_partitions_or_cores(tmp_path):
    records = list(random_site())
    whole = corpus_of(tmp_path, records)
    random.Random(2).shuffle(records)
    names = ["x.warc", "y.warc.gz", "z.warc.gz"]
    files = [write_warc(tmp_path / name, records[n::3]) for n, name in enumerate(names)]
    split, _ = build_from(files, tmp_path / "split", Pool(3), capacity=TINY)
    assert len(split.shards) > 10 and len(split.manifest.broken) > 3 and len(whole.shards) == 1
    assert everything(split) == everything(whole)
    assert exported(lines.ranks, split, Pool(2)) == exported(lines.ranks, whole)
    for job in lines.links, lines.index:
        assert exported(partial(job, capacity=TINY), split, Pool(2)) == exported(job, whole)
    assert urls(split.search_with(Pool(2), "red 北京", 7)) == urls(whole.search("red 北京", 7))


def test_threads_may_share_a_corpus(tmp_path):
    corpus = corpus_of(tmp_path, random_site(), capacity=TINY)

    def answers(reader):
        return [[(hit.url, hit.snippet) for hit in reader.search(word)] for word in SPACED]

    with ThreadPoolExecutor(8) as threads:
        shared = list(threads.map(answers, [Corpus(tmp_path / "corpus")] * 16))
    assert shared == [answers(corpus)] * 16


def test_a_rebuild_never_mixes_into_an_open_corpus(tmp_path):
    lazy = corpus_of(tmp_path, [page("http://h.test/old", "word")])
    held = Corpus(tmp_path / "corpus")
    held.open_all()
    corpus_of(tmp_path, [page("http://h.test/new", "word")])
    assert [(hit.url, hit.snippet) for hit in held.search("word")] == [
        ("http://h.test/old", "word")
    ]
    with pytest.raises(Failure, match="another build"):
        lazy.search("word")


def text_by_html5lib(html):
    """A page's words by another parser, given that these manuals mark up no part of a word."""
    soup = BeautifulSoup(html[html.index("<html") :], "html5lib")
    for unseen in soup.select("script, style, noscript, [hidden]"):
        unseen.decompose()
    for block in soup.select("title, p, div, li, dt, dd, td, th, br, pre, h1, h2, h3, h4, h5, img"):
        block.insert_before(" ")
        block.insert_after(" ")
    return soup.get_text()


@pytest.mark.parametrize(
    ("manual", "every"),
    [
        ("postgresql-doc-15", 8),
        ("debian-handbook/html/ru-RU", 3),
        ("debian-handbook/html/ja-JP", 3),
    ],
)
def test_results_equal_a_scan_of_a_real_site(manuals, tmp_path, manual, every):
    paths = sorted((manuals / manual).rglob("*.html"))[::every]
    bodies = {f"http://h.test/{path.name}": path.read_bytes() for path in paths}
    records = [response(url, body) for url, body in bodies.items()]
    corpus = corpus_of(tmp_path, records, capacity=20_000)
    texts = {url: text_by_html5lib(body.decode()) for url, body in bodies.items()}
    held = {url: plain_words(text) - corpus.stopwords for url, text in texts.items()}
    chance, order = random.Random(1), urls(pages(corpus))
    assert len(corpus.shards) > 2
    for url in chance.choices(order, k=300):
        if "ja-JP" in manual:
            runs = [w for w in sorted(held[url]) if min(w) > "\u3040" and max(w) < "\ua000"]
            query = [chance.choice(runs)[-chance.randint(1, 6) :]]
            expected = [url for url in order if any(query[0] in word for word in held[url])]
        else:
            query = chance.sample(sorted(held[url]), chance.randint(1, 3))
            expected = [url for url in order if held[url].issuperset(query)]
        assert urls(corpus.search(" ".join(query))) == expected[:100], query
