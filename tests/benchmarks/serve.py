"""`crawlrank serve` on a million pages: each view beside a static file from the same server.

python -m tests.benchmarks.serve [CORPUS]
"""

import json
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlencode

import numpy as np

from crawlrank import Corpus
from tests.benchmarks import archives
from tests.benchmarks.harness import print_table
from tests.benchmarks.search import built
from tests.serve.support import serving

ROUNDS, CLIENTS = 100, 16
STATIC = "Static file (the style sheet)"


def requests_for(corpus):
    """The paths of each kind of request. Words and pages differ from round to round."""
    random, vocabulary = np.random.default_rng(3), archives.vocabulary()

    def searches(*bands, path="/", page=1, order="rank"):
        words = [vocabulary[random.integers(*band, ROUNDS)] for band in bands]
        queries = map(" ".join, zip(*words, strict=True))
        return [
            f"{path}?{urlencode({'q': query, 'page': page, 'order': order})}" for query in queries
        ]

    def views(numbers):
        return [f"/page?{urlencode({'url': corpus.page(number).url})}" for number in numbers]

    common, middling, rare = (0, 10), (100, 1000), (200_000, 300_000)
    deep = len(corpus) // 100  # the page of results a tenth of the way down
    return {
        STATIC: ["/static/site.css"] * ROUNDS,
        "Results, a common word": searches(common),
        "Results, a rare word": searches(rare),
        "Results, three common words": searches(common, common, common),
        "Results, two middling words": searches(middling, middling),
        "Results, three middling words": searches(middling, middling, middling),
        "Results, a common and a rare word": searches(common, rare),
        "Results, two rare words (no match)": searches(rare, rare),
        "Results, page 100 of two common words": searches(common, common, page=100),
        f"Results, page {deep:,} of a common word": searches(common, page=deep),
        f"Results, page {deep:,} of two common words": searches(common, common, page=deep),
        "Best match, a common word": searches(common, order="match"),
        "Best match, a rare word": searches(rare, order="match"),
        "Best match, three common words": searches(common, common, common, order="match"),
        "Best match, two middling words": searches(middling, middling, order="match"),
        "Best match, two rare words (no page has both)": searches(rare, rare, order="match"),
        "JSON, a common word": searches(common, path="/api/search"),
        "Page view, any page": views(random.integers(0, len(corpus), ROUNDS)),
        f"Page view, {len(corpus.page(0).links_in):,} links in": views([0] * ROUNDS),
        "Overview": ["/overview"] * ROUNDS,
    }


def fetch(connection, path):
    connection.request("GET", path)
    reply = connection.getresponse()
    body = reply.read()
    assert reply.status == 200, (path, reply.status)
    return body


def one_client(port, requests):
    """The kinds take turns on one connection, so that drift hits all alike."""
    times = {name: [] for name in requests}
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        for turn in range(ROUNDS):
            for name, paths in requests.items():
                start = time.perf_counter()
                fetch(connection, paths[turn])
                times[name].append(1000 * (time.perf_counter() - start))
    static = statistics.median(times[STATIC])
    for name, taken in times.items():
        median, slow = np.percentile(taken, [50, 95])
        yield name, f"{median:.2f} ms", f"{slow:.2f} ms", f"{median / static:.1f}x"


def many_clients(port, corpus, requests):
    """Each answer must be the one a lone client gets, and each list of hits the library's."""
    words = archives.vocabulary()[::3000].tolist()
    paths = [path for kind in requests.values() for path in kind[:10]]
    paths += [f"/api/search?q={word}" for word in words]

    def client(order):
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            return {path: fetch(connection, path) for path in order}

    alone = client(paths)
    for word in words:
        hits = json.loads(alone[f"/api/search?q={word}"])["hits"]
        assert [hit["url"] for hit in hits] == [hit.url for hit in corpus.search(word, 10)]
    orders = [np.random.default_rng(seed).permutation(paths).tolist() for seed in range(CLIENTS)]
    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as clients:
        answers = list(clients.map(client, orders))
    seconds, count = time.perf_counter() - start, CLIENTS * len(paths)
    wrong = sum(got[path] != alone[path] for got in answers for path in paths)
    return CLIENTS, f"{count:,}", wrong, f"{count / seconds:,.0f}"


def main(location=None):
    corpus = Corpus(location) if location else built("million")
    start = time.perf_counter()
    with serving(corpus.location) as site:
        assert site.get("/").ok
        print(f"{len(corpus):,} pages; first page after {time.perf_counter() - start:.2f} s\n")
        requests = requests_for(corpus)
        print_table(["Request", "Median", "95th", "To static"], one_client(site.port, requests))
        row = many_clients(site.port, corpus, requests)
        print_table(["Clients", "Requests", "Wrong", "Each second"], [row])


if __name__ == "__main__":
    main(*sys.argv[1:])
