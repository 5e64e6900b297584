"""A small made-up web, and the real commands to run on it."""

import random

from tests import warcs
from tests.country.hosting import ADDRESSES
from tests.running import run

WORDS = {
    "US": "shipping zip dollars county sheriff freeway gallon senator",
    "DE": "impressum straße versand gmbh grüße öffnungszeiten datenschutz köln",
    "RU": "доставка москва рублей новости контакты улица главная каталог",
    "JP": "会社概要 東京都 お問い合わせ 送料無料 株式会社 営業時間",
}


def made_up_sites(count, seed=0, telling=True):
    """Each site's host, country and text. Half have a country's TLD, one in ten the wrong one.

    Unless it is `telling`, the text is noise.
    """
    rng = random.Random(seed)
    for number in range(count):
        country, other = rng.choices(list(WORDS), [4, 3, 2, 1], k=2)
        tld = rng.choices(["com", country.lower(), other.lower()], [10, 9, 1])[0]
        words = [f"w{int(5000 ** rng.random())}" for _ in range(60)]
        words += rng.sample(WORDS[country].split(), 3) if telling else []
        yield f"s{seed}n{number}.{tld}", country, " ".join(words)


def records(sites):
    return [warcs.page(f"http://{host}/", text, ip=ADDRESSES[c]) for host, c, text in sites]


def crawlrank(*arguments, status=0, **options):
    done = run(*arguments, **options)
    assert done.returncode == status, done.stderr
    return done


def built(folder, pages):
    """The corpus that `crawlrank build` makes of some WARC records."""
    folder.mkdir(exist_ok=True)
    crawlrank("build", warcs.write_warc(folder / "pages.warc", pages), "-o", folder / "corpus")
    return folder / "corpus"
