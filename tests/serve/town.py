"""A made-up site with some of everything, and what is true of it, worked out without crawlrank."""

import random

import numpy as np

from tests import warcs

SIZE = 240
MARKUP = """<script>document.title='run'</script><img src=x onerror="alert(1)">&amp; {{ 7*7 }}"""
HOME, ORPHAN = "http://town.test/", "http://town.test/orphan"
ODD = "http://town.test/odd?a=1&b=%22'+%2F"
LONG = "http://town.test/" + "long" * 400
GONE, DOWN, MOVED, MAIL = (f"http://town.test/{name}" for name in ("gone", "down", "moved", "mail"))


def house(number):
    return f"http://town.test/house/{number}"


def draw_pages():
    """Each page's title, text and links. Every seventh house is a dead end."""
    rng = random.Random(7)
    pages = {
        HOME: ("Town hall", "welcome", [ODD, LONG, DOWN, MAIL, *map(house, range(25))]),
        ORPHAN: ("", "nobody links here", [HOME]),
        ODD: (MARKUP, f"markup {MARKUP} 東京大学 שלום", [HOME]),
        LONG: ("Wide" * 200, "markup " + "wide" * 200, [HOME, GONE]),
    }
    for number in range(SIZE):
        words = ["house", *(f"by{divisor}" for divisor in range(2, 18) if number % divisor == 0)]
        links = [HOME, *(house(n) for n in rng.sample(range(SIZE), 4) if n != number)]
        links += [GONE] * (number % 4 == 0) + [MOVED] * (number == 3)
        links += [f"{GONE}/{number}"] * (number < 40)
        pages[house(number)] = f"House {number}", " ".join(words), links if number % 7 else []
    return pages


PAGES = draw_pages()
LINKS = {url: [link for link in links if link in PAGES] for url, (*_, links) in PAGES.items()}


def records():
    return [
        *(warcs.page(url, text, links, title) for url, (title, text, links) in PAGES.items()),
        *(warcs.response(f"{GONE}/{number}", status=410) for number in range(40)),
        warcs.response(GONE, status=404),
        warcs.no_reply(DOWN, f"timed out {MARKUP}"),
        warcs.redirect(MOVED, HOME),
        warcs.redirect(MAIL, "javascript:alert(1)"),
    ]


def solved_scores():
    """PageRank as the solution of its linear system."""
    urls, size = list(PAGES), len(PAGES)
    moves = np.zeros((size, size))
    for source, url in enumerate(urls):
        targets = [urls.index(link) for link in LINKS[url] or urls]
        moves[targets, source] = 1 / len(targets)
    scores = np.linalg.solve(np.eye(size) - 0.85 * moves, np.full(size, 0.15 / size))
    return dict(zip(urls, scores.tolist(), strict=True))


SCORES = solved_scores()


def pages_with(*words):
    return {url for url, (_, text, _) in PAGES.items() if set(words) <= set(text.split())}


def holders_of(url):
    return {holder for holder, (*_, links) in PAGES.items() if url in links}
