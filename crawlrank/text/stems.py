"""What the forms of a word have in common: its Snowball stem, without accents."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import Any

import Stemmer

from crawlrank.text.words import is_unspaced, pairs, pattern

# Snowball's names for its stemmers are also these codes.
STEMMED = frozenset(
    """
    ar ca cs da de el en eo es et eu fa fi fr ga hi hu hy id it lt ne nl no pl pt ro ru sr st sv ta
    tr uk yi
    """.split()  # noqa: SIM905
)
SAME_AS = {"nb": "no", "nn": "no", "hr": "sr", "bs": "sr", "ms": "id"}
USUAL = "en"  # also for a language with no stemmer: its own words seldom have English endings

# Accents, and the vowel points of Hebrew and Arabic. Other scripts' marks are letters of the word.
ACCENT = "[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670]"
PLAIN_LETTERS = str.maketrans(
    {"ı": "i", "ł": "l", "ø": "o", "đ": "d", "ħ": "h", "æ": "ae", "œ": "oe", "ς": "σ"}
)
HANGUL = "\uac00-\ud7a3"
PARTICLE = re.compile(
    "(?<=..)(?:에서|에게|으로|부터|까지|처럼|보다|[은는이가을를의에로와과도만])[은는도의]?$"
)


def language_for(declared: str | None) -> str:
    """The language by which a page is stemmed."""
    code = (declared or "").partition("-")[0]
    code = SAME_AS.get(code, code)
    return code if code in STEMMED else USUAL


def bare(word: str) -> str:
    """A folded word without its accents."""
    if word.isascii():
        return word
    letters = pattern(ACCENT).sub("", unicodedata.normalize("NFD", word))
    return unicodedata.normalize("NFC", letters).translate(PLAIN_LETTERS)


@cache
def stemmer_for(language: str) -> Any:
    return Stemmer.Stemmer(language, 0)  # its own cache is slower than stemming


def both_stems(word: str, language: str) -> list[str]:
    """A stemmer needs the accents, which a query may lack. So a word with accents has two stems:
    the right one, and the one that it would have without them.
    """
    stem = stemmer_for(language).stemWord
    first = bare(stem(word))
    return [first] if word.isascii() else list(dict.fromkeys([first, bare(stem(bare(word)))]))


def keys_of(word: str, languages: Iterable[str]) -> list[str]:
    """What to look up for a word of a query."""
    return [f"{stem} {language}" for language in languages for stem in both_stems(word, language)]


def stems_of(words: list[str], language: str) -> tuple[list[str], list[int]]:
    """The stems that a page's words are found under, and the place of each stem's word.

    They are those of `both_stems`, and for Korean those of its parts too.
    """
    stem_all = stemmer_for(language).stemWords
    stems, places = all_bare(stem_all(words)), list(range(len(words)))
    foreign = [n for n, word in enumerate(words) if not word.isascii() and not is_unspaced(word)]
    seconds = all_bare(stem_all(all_bare([words[place] for place in foreign])))
    for place, second in zip(foreign, seconds, strict=True):
        others = [second]
        for part in korean_parts(words[place]):
            others += [part[0], *pairs(part)] if is_korean(part) else both_stems(part, language)
        for other in dict.fromkeys(others):
            if other != stems[place]:
                stems.append(other)
                places.append(place)
    return stems, places


def all_bare(words: list[str]) -> list[str]:
    """As `bare` for each, in one call for all that need it."""
    done = iter(bare("\n".join([word for word in words if not word.isascii()])).split("\n"))
    return [word if word.isascii() else next(done) for word in words]


def is_korean(word: str) -> bool:
    return not word.isascii() and bool(pattern(f"[{HANGUL}]").search(word))


def korean_parts(word: str) -> list[str]:
    """A word that has Hangul, cut where its script changes: `api를`. Nothing for other words.

    Korean joins nouns and endings freely, so a word is also found by its pairs of syllables.
    """
    return pattern(f"[{HANGUL}]+|[^{HANGUL}]+").findall(word) if is_korean(word) else []


def sought_parts(word: str) -> list[str]:
    """What a page must have to match a word of a query: most often, just that word."""
    if word.isascii():
        return [word]
    if is_unspaced(word):
        # Japanese writes its particles and endings in hiragana, and its nouns in other scripts.
        nouns = pattern("[\u30a0-\u30ff]+|[^\u3040-\u30ff]+").findall(word) or [word]
        return [pair for noun in nouns for pair in pairs(noun) or [noun]]
    parts = []
    for part in korean_parts(stem := PARTICLE.sub("", word)):
        parts += (pairs(part) or [part]) if is_korean(part) else [part]
    return parts or [stem]
