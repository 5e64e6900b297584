"""A made-up department web site of any size, for the demo, the tests and the benchmarks."""

import random
from functools import cache

from tests.web import redirect, status

AREAS = {
    "robotics": "robot motion planning sensors control autonomous vehicles manipulation",
    "machine-learning": "neural networks training data models inference vision language",
    "security": "privacy cryptography attacks protocols elections verification malware",
    "databases": "query index transactions storage search ranking information retrieval",
    "circuits": "analog chips power transistors signals wireless amplifiers design",
    "optics": "lasers photonics imaging quantum light lenses spectroscopy fibers",
    "theory": "algorithms graphs complexity proofs randomness games approximation",
    "systems": "operating kernels networks distributed compilers memory scheduling cloud",
}
KINDS = ["courses", "projects", "papers", "news", "seminars"]
SENTENCES = [
    "We study how {} and {} shape the future of {}.",
    "Students build {} for {}, then measure them against {}.",
    "Recent work on {} brings {} closer to {}.",
    "The group meets weekly to discuss {}, {} and {}.",
    "An introduction to {}, with examples from {} and {}.",
]
MENU = ["/", "/about", "/admissions", "/research/"]


@cache
def item(number):
    """The path, title and area of the numbered page."""
    rng = random.Random(number)
    area, kind = rng.choice(list(AREAS)), rng.choice(KINDS)
    first, second = rng.sample(AREAS[area].split(), 2)
    return f"/{kind}/{first}-{second}-{number}", f"{first.title()} and {second} ({kind})", area


def document(title, area, links, seed):
    rng = random.Random(seed)
    words = (AREAS.get(area) or "teaching research campus students faculty engineering").split()
    text = " ".join(rng.choice(SENTENCES).format(*rng.sample(words, 3)) for _ in range(8))
    anchors = "".join(f'<li><a href="{href}">{label}</a></li>\n' for href, label in links)
    menu = " ".join(f'<a href="{path}">{path.strip("/").title() or "Home"}</a>' for path in MENU)
    return (
        f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>{title}</title>\n'
        f"<h1>{title}</h1>\n<p>{text}</p>\n<ul>\n{anchors}</ul>\n<nav>{menu}</nav></html>\n"
    )


def html_of(path, size):
    """The page at a path, or None. Early pages draw more links, and a few links are broken."""
    areas = [(f"/research/{area}/", area.replace("-", " ").title()) for area in AREAS]
    if path in MENU:
        title = path.strip("/").title() or "Sample Department of Engineering"
        return document(title, None, [*areas, ("/handbook.pdf", "Handbook")], path)
    if path in dict(areas):
        area = path.split("/")[2]
        own = [item(n)[:2] for n in range(min(size, 200)) if item(n)[2] == area]
        return document(dict(areas)[path], area, own, path)
    number = path.rpartition("-")[2]
    if not number.isdigit() or int(number) >= size or item(int(number))[0] != path:
        return None
    number, rng = int(number), random.Random(path)
    _, title, area = item(number)
    related = [int(size * rng.random() ** 3) for _ in range(12)] + [2 * number + 1, 2 * number + 2]
    links = [item(n)[:2] for n in related if n < size] + [areas[list(AREAS).index(area)]]
    if number % 97 == 0:
        links += [(f"/archive/{2000 + number % 7}", "Archive"), ("/apply", "Apply")]
    return document(title, area, links, path)


def sample_site(size=2400):
    """The site, for tests.web.serving."""

    def site(path):
        if path == "/apply":
            return redirect("/admissions")
        html = html_of(path, size)
        return html and status(200, html)

    return site
