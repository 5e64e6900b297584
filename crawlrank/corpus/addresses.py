"""The page that a pasted address means."""

import re
from collections.abc import Iterator

from crawlrank.corpus.reading import Corpus, Hit

INDEX_FILE = re.compile(r"(?<=/)(index|default)\.(html?|php|aspx?)$")
INDEX_FILES = ("index.html", "index.htm", "index.php")
SCHEME = re.compile(r"https?://\S", re.IGNORECASE)
HOST_AND_PATH = re.compile(r"[\w-]+(\.[\w-]+)*(:\d+|\.[a-z]{2,})/|www\.[\w-]+\.\w", re.IGNORECASE)


def is_address(text: str) -> bool:
    """Whether a query looks like one. `example.org` may be, but so may `os.path`."""
    return bool(SCHEME.match(text) or HOST_AND_PATH.match(text))


def page_named(corpus: Corpus, text: str) -> Hit | None:
    if not is_address(text) and (" " in text or not {".", "/"} & set(text)):
        return None
    return next(filter(None, map(corpus.find, variants(text))), None)


def variants(address: str) -> Iterator[str]:
    """The address with less and less of its query, each time with and without `index.html`."""
    path, _, query = address.partition("#")[0].partition("?")
    if INDEX_FILE.search(path):
        paths = [path, INDEX_FILE.sub("", path)]
    else:
        paths = [path, *(f"{path.removesuffix('/')}/{name}" for name in INDEX_FILES)]
    parameters = query.split("&")[:20] if query else []
    for count in range(len(parameters), -1, -1):
        kept = query if count == len(parameters) else "&".join(parameters[:count])
        yield from (f"{path}?{kept}" if kept else path for path in paths)
