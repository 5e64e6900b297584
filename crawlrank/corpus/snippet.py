"""The passage of a page that best shows a query's words, and where in it they stand.

A *needle* is a word, or a *literal*: a phrase or an identifier. Each stands for a word of the
query, which may have several, as `run` has `runs` and `running`. The first needle's word
matters most.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from crawlrank.files.arrays import Array
from crawlrank.text.fields import FIELD_BITS, Field
from crawlrank.text.words import UNSPACED, WORD_CHARACTERS, fold, is_unspaced, pattern

LENGTH = 200  # characters
LEAD = 50  # of them stand before the first match
BLOCK = 1000  # the text is searched in blocks about this long
PATIENCE = 8  # blocks read past the first match in the hope of one with more of the words
REST_OF_WORD = r"[^\0-/:-@\[-`{-\x7f]{0,200}"  # up to the next ASCII space or punctuation

type Span = tuple[int, int]
Needles = Mapping[str, str]


class Snippet(NamedTuple):
    text: str
    marks: list[Span]  # text[start:end] is a match; in order, and none overlaps the next

    def pieces(self) -> Iterator[tuple[str, bool]]:
        """The whole text in stretches, each with whether it is a match."""
        done = 0
        for start, end in self.marks:
            yield self.text[done:start], False
            yield self.text[start:end], True
            done = end
        yield self.text[done:], False


def highlighted(text: str, needles: Needles) -> Snippet:
    """All of a short text, such as a title."""
    return Snippet(text, joined((start, end) for start, end, _ in matches(text, needles)))


def joined(spans: Iterable[Span]) -> list[Span]:
    marks: list[Span] = []
    for start, end in sorted(spans):
        if marks and start <= marks[-1][1]:
            start, end = marks[-1][0], max(end, marks.pop()[1])
        marks.append((start, end))
    return marks


def page_snippet(text: bytes, runs: Array, needles: Needles, title: str) -> Snippet:
    """From the page's content; from its menus only if a match is nowhere else."""
    is_content = runs & (1 << FIELD_BITS) - 1 != Field.MENU
    if is_content.all():
        return snippet(text.decode(), needles)
    sizes = np.diff(runs >> FIELD_BITS, append=len(text))
    content = np.frombuffer(text, np.uint8).copy()
    content[~is_content.repeat(sizes)] = ord(" ")
    found = snippet(" ".join(filter(None, content.tobytes().decode().split(" " * 16))), needles)
    if found.marks or (found.text and (not needles or highlighted(title, needles).marks)):
        return found
    anywhere = snippet(text.decode(), needles)
    return anywhere if anywhere.marks or not found.text else found


def snippet(text: str, needles: Needles) -> Snippet:
    """The passage with most of the words, or the text's start if it has none."""
    start, end = first_literal(text, needles) or best_block(text, needles)
    start = word_end(text, start - 4 * LEAD) if start > 8 * LEAD else 0
    end = word_end(text, end + 4 * LENGTH)
    near = " ".join(text[start:end].split())
    found = sorted(matches(near, needles))

    def words_shown(match: tuple[int, int, str]) -> float:
        first, last = match[0], match[0] + LENGTH - LEAD
        return merit_of({word for at, to, word in found if at >= first and to < last}, needles)

    literals = [match for match in found if is_literal(match[2])]
    first, last, _ = max((literals or found)[:30], key=words_shown, default=(0, 0, ""))
    left = max(near.find(" ", first - LEAD, first) + 1, first - LEAD) if first > LEAD else 0
    right = left + LENGTH
    if right < len(near) and (space := near.rfind(" ", max(last, right - LEAD), right + 1)) > 0:
        right = space
    before = "…" * bool(left or text[:start].strip())
    after = "…" * (right < len(near) or bool(text[end:].strip()))
    shift = len(before) - left
    marks = [(at + shift, min(to, right) + shift) for at, to, _ in found if left <= at < right]
    return Snippet(before + near[left:right] + after, joined(marks))


def word_end(text: str, place: int) -> int:
    """The first place from there on at which the text can be cut without making a new word."""
    rest = pattern(REST_OF_WORD).match(text, place)
    return rest.end() if rest else place


def first_literal(text: str, needles: Needles) -> Span | None:
    for needle in filter(is_literal, needles):
        if found := literal_pattern(needle).search(lowered(text)):
            return found.span()
    return None


def best_block(text: str, needles: Needles) -> Span:
    """The first block with all the words, else the best near the first with the leading word."""
    sought = {
        needle if is_unspaced(needle) else f" {needle} ": word
        for needle, word in needles.items()
        if not is_literal(needle)
    }
    start, wanted = len(text) - len(text.lstrip()), set(sought.values())
    best, most, patience, has_lead = (start, start + BLOCK), 0.0, PATIENCE, False
    while start < len(text) and most <= len(wanted) and wanted and patience:
        end = word_end(text, start + BLOCK)
        folded = f" {spaced(fold(text[start : word_end(text, end + LEAD)]))} "
        found = {word for needle, word in sought.items() if needle in folded}
        if (merit := merit_of(found, sought)) > most:
            best, most = (start, end), merit
        has_lead |= next(iter(sought.values())) in found
        patience -= has_lead
        start = end
    return best


def merit_of(found: set[str], needles: Needles) -> float:
    """How many words a passage shows. The leading one is worth one and a half."""
    return len(found) + (next(iter(needles.values())) in found) / 2


def spaced(folded: str) -> str:
    return folded if folded.isascii() else pattern(f"[{UNSPACED}]+").sub(r" \g<0> ", folded)


def is_literal(needle: str) -> bool:
    return " " in needle or (needle.isascii() and not needle.isalnum())


def literal_pattern(needle: str) -> re.Pattern[str]:
    """It starts with the needle's own letters, which lets a search leap to them."""
    first, *others = map(re.escape, needle.split())
    start = "" if is_unspaced(needle) else f"(?<![a-z0-9_]{first})"
    end = "(?![a-z0-9_])" if needle[-1] not in "+#" and not is_unspaced(needle[-1]) else ""
    gap = r"[\W_]+" if needle.isascii() else r"[\W_]*"
    return re.compile(gap.join([first + start, *others]) + end)


def lowered(text: str) -> str:
    """In lower case, with every character in its place."""
    return text.replace("İ", "i").lower()


def matches(text: str, needles: Needles) -> Iterator[tuple[int, int, str]]:
    """Each place where the text has a needle, as (start, end, the word that it stands for)."""
    folded = fold(text)
    origins = None if text.isascii() else origins_of(text, folded)
    for needle, word in needles.items():
        if is_literal(needle):
            for found in literal_pattern(needle).finditer(lowered(text)):
                yield *found.span(), word
            continue
        is_run, start = is_unspaced(needle), folded.find(needle)
        while start >= 0:
            end = start + len(needle)
            if is_run or (is_edge(folded[start - 1 : start]) and is_edge(folded[end : end + 1])):
                span = (origins[start][0], origins[end - 1][1]) if origins else (start, end)
                yield *span, word
            start = folded.find(needle, end)


def is_edge(neighbour: str) -> bool:
    return neighbour in " " or is_unspaced(neighbour)


def origins_of(text: str, folded: str) -> list[Span] | None:
    """The span that each character of the folded text came from; None if nothing has moved."""
    kept = re.sub(r"[^\0-\x7f]+", lambda run: run[0].translate(WORD_CHARACTERS), text)
    if len(kept) == len(text) == len(folded) and unicodedata.is_normalized("NFKC", kept):
        return None
    origins: list[Span] = []
    start = 0
    for end in range(1, len(text) + 1):  # a character and the marks that merge with it fold as one
        size = len(fold(text[start:end]))
        if end == len(text) or len(fold(text[start : end + 1])) >= size + len(fold(text[end])):
            origins += [(start, end)] * size
            start = end
    return origins + [(len(text), len(text))] * (len(folded) - len(origins))
