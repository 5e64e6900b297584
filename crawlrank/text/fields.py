"""The parts of a page that count differently in a search, and how its text is marked with them.

A mark is a NUL and a code. No page can forge one: HTML's parser lets no NUL through.
"""

import re
from enum import IntEnum

from crawlrank.text.words import UNSPACED, is_unspaced, pattern


class Field(IntEnum):
    """Where text stands. Of a page's nested parts, the higher counts."""

    BODY = 0
    TERM = 1  # of a definition list
    LINK = 2
    HEADING = 3
    MENU = 4  # also a footer, or a link that stands in no sentence
    TITLE = 5
    IN_LINK = 6  # the text of another page's link to this one
    OWN_LINK = 7  # and that of the page's links to itself, as in a table of contents


MARKED = (Field.TERM, Field.LINK, Field.HEADING, Field.MENU)
FIELD_BITS = 3
CLOSING = 16  # added to a field's code, which then is still no space or letter
MARK = re.compile("\0.", re.DOTALL)


def opening(field: Field) -> str:
    return f"\0{field:c}"


def closing(field: Field) -> str:
    return f"\0{field | CLOSING:c}"


def unmarked(text: str) -> str:
    return MARK.sub("", text) if "\0" in text else text


def unwrapped(marked: str) -> str:
    """The text without the line breaks that fall inside a run of an unspaced script."""
    if marked.isascii():
        return marked

    def joined(gap: re.Match[str]) -> str:
        end = gap.start()
        while end > 2 and marked[end - 2] == "\0":
            end -= 2
        return "".join(MARK.findall(gap[0])) if is_unspaced(marked[end - 1]) else gap[0]

    gaps = rf"(?s)\n(?<=[{UNSPACED}\x01-\x04\x11-\x14]\n)(?:[ \t]|\0.)*(?=[{UNSPACED}])"
    return pattern(gaps).sub(joined, marked)
