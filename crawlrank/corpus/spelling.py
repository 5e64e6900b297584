"""What to search for in place of a word that no page has."""

from bisect import bisect_left
from collections import Counter

import numpy as np

from crawlrank.corpus.index import Dictionary, Index
from crawlrank.files.arrays import Array

SHORTEST = 3  # letters; of a shorter word, there is no telling what was meant
LONGEST = 40
MOST_COMPLETIONS = 5
BIT_OF_BYTE = (1 << np.arange(256) % 32).astype(np.uint32)


def letter_sets(data: Array, offsets: Array) -> Array:
    """Each word's bytes as a set of 32 bits. The sets of words that are spelled alike are alike."""
    return np.bitwise_or.reduceat(BIT_OF_BYTE[data], offsets[:-1])


def completions(indexes: list[Index], start: str) -> dict[str, float]:
    """The commonest words that start so, each with how common it is beside the first."""
    if len(start) < SHORTEST:
        return {}
    holders = Counter[str]()
    for words in (index.words for index in indexes):
        first, end = (bisect_left(words.terms, bound) for bound in (start, f"{start}\U0010ffff"))
        holders.update(holders_of(words, np.arange(first, end)))
    found = sorted(holders, key=lambda word: (-holders[word], word))[:MOST_COMPLETIONS]
    return {word: holders[word] / holders[found[0]] for word in found}


def respelling(indexes: list[Index], word: str) -> str | None:
    """The commonest of the words that are fewest slips away: one, or in a long word two."""
    if not SHORTEST <= len(word) <= LONGEST or not any(map(str.isalpha, word)):
        return None
    for slips in range(1, 2 if len(word) < 6 else 3):
        holders = Counter[str]()
        for index in indexes:
            holders.update(holders_of(index.words, lookalikes(index, word, slips)))
        near = [other for other in holders if abs(len(other) - len(word)) <= slips]
        near.sort(key=lambda other: (-holders[other], other))
        for other in near:
            if is_within(word, other, slips):
                return other
    return None


def lookalikes(index: Index, word: str, slips: int) -> Array:
    """The numbers of the terms whose lengths and letters allow them to be so near to the word."""
    data = np.frombuffer(word.encode(), np.uint8)
    [letters], sets = letter_sets(data, np.array([0, len(data)])), index.file["letters"]
    room = slips * max(len(letter.encode()) for letter in word)  # in bytes
    numbers = np.flatnonzero(np.bitwise_count(~sets & letters) <= room)
    numbers = numbers[np.bitwise_count(sets[numbers] & ~letters) <= room]
    offsets = index.file["terms.offsets"]
    return np.compress(abs(offsets[numbers + 1] - offsets[numbers] - len(data)) <= room, numbers)


def holders_of(words: Dictionary, numbers: Array) -> dict[str, int]:
    """How many pages have each of the terms, but for identifiers."""
    offsets = np.asarray(words.offsets)
    sizes = (offsets[numbers + 1] - offsets[numbers]).tolist()
    pairs = zip(words.terms.take(numbers.tolist()), sizes, strict=True)
    return {word: size for word, size in pairs if size and (word.isalnum() or not word.isascii())}


def is_within(word: str, other: str, slips: int) -> bool:
    """A slip is a letter left out, added or mistyped, or two letters swapped."""
    if word == other:
        return True
    if not slips or abs(len(word) - len(other)) > slips:
        return False
    same = 0
    while word[same : same + 1] == other[same : same + 1]:
        same += 1
    word, other = word[same:], other[same:]
    rests = [(word[1:], other), (word, other[1:]), (word[1:], other[1:])]
    if word[:2] == other[:2][::-1]:
        rests.append((word[2:], other[2:]))
    return any(is_within(*rest, slips - 1) for rest in rests)
