"""The words that a corpus leaves out of its index and its queries."""

import re

from crawlrank.errors import Failure
from crawlrank.files import storage
from crawlrank.text.words import words

# Function words only. "us", "may" and "mine" stay searchable, as a country, a month and a pit.
ENGLISH = """
    a about above after against all also although am among an and another any are as at be because
    been before being below between both but by can could did do does during each either every for
    from had has have having he her here hers herself him himself his how i if in into is it its
    itself me might must my myself neither no nor not of off on onto or our ours ourselves out over
    shall she should since so some such than that the their theirs them themselves then there these
    they this those though through to too under unless until up upon very was we were what when
    where whether which while who whom whose why will with within without would yet you your yours
    yourself yourselves
"""
MAX_LIST = 4 << 20


def read_stopwords(location: str) -> tuple[list[str], list[str]]:
    """A file's stop words, and its entries that aren't one word, such as "won't"."""
    content = storage.read(location, MAX_LIST + 1)
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text or len(content) > MAX_LIST:
        raise Failure(f"{location} is no list of words; save it as UTF-8 text of at most 4 MiB")
    return parse_stopwords(text)


def parse_stopwords(text: str) -> tuple[list[str], list[str]]:
    uncommented = "\n".join(map(without_comment, text.splitlines()))
    entries = {entry: words(entry) for entry in re.split(r"[\s,;|，、]+", uncommented)}
    single = {found[0] for found in entries.values() if len(found) == 1}
    return sorted(single), [entry for entry, found in entries.items() if len(found) > 1]


def without_comment(line: str) -> str:
    """Snowball's lists start a comment with a bar. Several bars on a line are separators."""
    is_snowball = line.count("|") == 1 or line.lstrip().startswith("|")
    return re.split(r"(?<!\S)[#|]" if is_snowball else r"(?<!\S)#", line)[0]
