"""The passage of a page that best shows a query's words, and where in it they stand."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crawlrank.text.words import UNSPACED, WORD_CHARACTERS, fold, is_unspaced, pattern

LENGTH = 200  # characters
LEAD = 50  # of them stand before the first match
BLOCK = 1000  # the text is searched in blocks about this long
PATIENCE = 8  # blocks read past the first match in the hope of one with more of the words

Span = tuple[int, int]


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


def highlighted(text: str, words: Sequence[str]) -> Snippet:
    """All of a short text, such as a title."""
    marks: list[Span] = []
    for start, end, _ in sorted(matches(text, words)):
        if marks and start <= marks[-1][1]:
            start, end = marks[-1][0], max(end, marks.pop()[1])
        marks.append((start, end))
    return Snippet(text, marks)


def snippet(text: str, words: Sequence[str]) -> Snippet:
    """The passage with most of the words, or the text's start if it has none."""
    start, end = best_block(text, words)
    margin = max(start - 4 * LEAD, 0)
    near = " ".join(text[margin : end + 4 * LENGTH].split())
    found = sorted(matches(near, words))

    def words_shown(match: tuple[int, int, str]) -> int:
        return len(
            {word for at, _, word in found if 0 <= at - match[0] < LENGTH - LEAD - len(word)}
        )

    first, last, _ = max(found[:30], key=words_shown, default=(0, 0, ""))
    left = max(near.find(" ", first - LEAD, first) + 1, first - LEAD) if first > LEAD else 0
    right = left + LENGTH
    if right < len(near) and (space := near.rfind(" ", max(last, right - LEAD), right + 1)) > 0:
        right = space
    before = "…" * bool(left or text[:margin].strip())
    after = "…" * (right < len(near) or bool(text[end + 4 * LENGTH :].strip()))
    return highlighted(before + near[left:right] + after, words)


def best_block(text: str, words: Sequence[str]) -> Span:
    """The first block with all the words, else the one with most of them near the first match."""
    needles = [word if is_unspaced(word) else f" {word} " for word in words]
    first = len(text) - len(text.lstrip())
    best, most, patience = (first, first + BLOCK), 0, PATIENCE
    for start in range(first, len(text), BLOCK):
        folded = f" {spaced(fold(text[start : start + BLOCK + LEAD]))} "
        count = sum(needle in folded for needle in needles)
        if count > most:
            best, most = (start, start + BLOCK), count
        patience -= bool(most)
        if most == len(words) or not patience:
            break
    return best


def spaced(folded: str) -> str:
    return folded if folded.isascii() else pattern(f"[{UNSPACED}]+").sub(r" \g<0> ", folded)


def matches(text: str, words: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Each place where the text has one of the words, as (start, end, word)."""
    folded = fold(text)
    origins = None if text.isascii() else origins_of(text, folded)
    for word in words:
        is_run, start = is_unspaced(word), folded.find(word)
        while start >= 0:
            end = start + len(word)
            if is_run or (is_edge(folded[start - 1 : start]) and is_edge(folded[end : end + 1])):
                span = (origins[start][0], origins[end - 1][1]) if origins else (start, end)
                yield *span, word
            start = folded.find(word, end)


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
