"""Seeded link graphs with URLs of real length, written as crawler.py writes them."""

import random
from string import ascii_lowercase

import numpy as np


def made_up_urls(count, hosts, depths, seed):
    """Distinct URLs with shared prefixes, as on real sites."""
    rng = random.Random(seed)
    words = ["".join(rng.choices(ascii_lowercase, k=rng.randint(3, 12))) for _ in range(3000)]
    sites = [f"https://www.{word}.example.edu" for word in words[:hosts]]
    return [
        "/".join([rng.choice(sites), *rng.choices(words, k=rng.choice(depths)), f"{page}.html"])
        for page in range(count)
    ]


def campus(pages, degree):
    """A few hosts, URLs of about 65 characters, and a few pages that most others link to."""
    rng = np.random.default_rng(1)
    degrees = rng.poisson(degree / 0.95, pages) * (rng.random(pages) < 0.95)
    sources = np.repeat(np.arange(pages), degrees)
    popular = (pages * rng.random(len(sources)) ** 4).astype(int)
    nearby = (sources + rng.integers(1, 20 * degree, len(sources))) % pages
    targets = np.where(rng.random(len(sources)) < 0.6, popular, nearby)
    return made_up_urls(pages, 4, [1, 2, 2, 3, 3, 4, 6], seed=1), sources, targets


def open_web(pages, degree):
    """Many hosts, URLs of 40 to 300 characters, no locality, and a fifth of the links unlisted."""
    rng = np.random.default_rng(2)
    known = pages * 5 // 4
    degrees = rng.lognormal(np.log(degree) - 0.5, 1, pages).astype(int)
    sources = np.repeat(np.arange(pages), degrees)
    targets = rng.permutation(known)[(known * rng.random(len(sources)) ** 2).astype(int)]
    return made_up_urls(known, 2000, [1, 2, 3, 4, 5, 6, 7, 8] * 4 + [16, 28], 2), sources, targets


def shop(pages, degree):
    """One host, URLs that differ only in a few digits, the same menu on every page, no dead end."""
    rng = np.random.default_rng(3)
    sources = np.repeat(np.arange(pages), degree)
    menu = np.tile(np.arange(degree), pages)
    targets = np.where(menu < degree // 4, menu, rng.integers(0, pages * 21 // 20, len(sources)))
    urls = [
        f"https://shop.example.com/catalogue/aisle-{item // 4 % 97}/view.php?item={item // 4}"
        + ["", "&colour=red", "&tab=reviews&sort=newest", "&ref=also-bought&page=2"][item % 4]
        for item in range(pages * 21 // 20)
    ]
    return urls, sources, targets


def write_graph(folder, shape, pages, degree):
    """Write crawler.output and links.output into a folder, with no link repeated."""
    urls, sources, targets = shape(pages, degree)
    firsts = np.sort(np.unique(sources * len(urls) + targets, return_index=True)[1])
    with (folder / "links.output").open("w") as file:
        for batch in np.array_split(firsts, 100):
            pairs = zip(sources[batch].tolist(), targets[batch].tolist(), strict=True)
            file.write("".join(f"{urls[source]} {urls[target]}\n" for source, target in pairs))
    (folder / "crawler.output").write_text("".join(f"{url}\n" for url in urls[:pages]))
