"""What a word is, for the index, for queries and for highlighting alike.

A word is a run of letters, digits and combining marks, without case and in NFKC form. Chinese,
Japanese, Thai and their like put no spaces between words, so a run of such a script counts as one
word, and is indexed by its characters and their adjacent pairs.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import pairwise

UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Myanmar, Khmer
    "\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff"  # kana and repetition marks
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"  # Han
)
SEAM = "\v"  # in a page's text, parts two words that touch, such as those of two links
TATWEEL = "\u0640"  # it only stretches an Arabic word
SUBSCRIPTS = range(0x2080, 0x208A)  # as in CO₂; a raised digit is more often a footnote's
# For bytes.translate: ASCII letters to lower case, all other ASCII but digits to a space.
PLAIN_ASCII = bytes(c if c > 127 or chr(c).isalnum() else 32 for c in range(256)).lower()

# Normalising takes quadratic time in a run of marks, and Unicode lets a reader stop at 30.
MOST_MARKS = 30
PILED_MARKS = rf"((?:[^\w ]|[\uff9e\uff9f]){{{MOST_MARKS}}})(?:[^\w ]|[\uff9e\uff9f])+"

JOINERS = "_.-+#"  # the punctuation of an identifier
COMPOUND = r"(?a)\w+(?:[.-]\w+)*(?:\+\+(?![a-z+])|#(?!\w))?"


class WordCharacters(dict[int, str]):
    """For str.translate: keep a word's characters, drop invisible ones, and blank the rest."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        is_joiner = category == "Cf" and character != "\u200b"  # a soft hyphen, for one
        if (
            is_joiner
            or character == TATWEEL
            or "VARIATION SELECTOR" in unicodedata.name(character, "")
        ):
            character = ""
        elif category[0] not in "LM" and category not in ("Nd", "Nl") and code not in SUBSCRIPTS:
            character = " "
        self[code] = character
        return character


WORD_CHARACTERS = WordCharacters()


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compiled on first use: wide character classes are slow to compile, and ASCII needs none."""
    return re.compile(source)


def fold(text: str) -> str:
    """The text's words in their compared form, with only spaces between them."""
    plain = text.encode(errors="replace").translate(PLAIN_ASCII).decode()
    if plain.isascii():
        return plain
    # Symbols go before normalising, which would turn "Java™" into "JavaTM".
    kept = re.sub(r"[^\0-\x7f]+", word_characters, plain)
    return unicodedata.normalize("NFKC", kept).casefold().replace("i\u0307", "i")


def word_characters(run: re.Match[str]) -> str:
    kept = run[0].translate(WORD_CHARACTERS)
    return pattern(PILED_MARKS).sub(r"\1", kept) if len(kept) > MOST_MARKS else kept


def words(text: str) -> list[str]:
    """The text's words, in order."""
    folded = fold(text)
    if folded.isascii():
        return folded.split()
    return pattern(f"[{UNSPACED}]+|[^ {UNSPACED}]+").findall(folded)


def is_unspaced(word: str) -> bool:
    return not word.isascii() and bool(pattern(f"[{UNSPACED}]").match(word))


def pairs(word: str) -> list[str]:
    return list(map(str.__add__, word[:-1], word[1:], strict=True))


def terms(text: str) -> list[str]:
    """What a text is indexed under, with repeats and stop words."""
    found: list[str] = []
    for word in words(text):
        if word < UNSPACED[0] or not is_unspaced(word):  # the first test is the quicker
            found.append(word)
        else:
            found += [*word, *pairs(word)]
    return found


def sequence(found: Iterable[str]) -> list[str]:
    """Words as a phrase is compared: with each character of an unspaced script by itself."""
    return [unit for word in found for unit in (word if is_unspaced(word) else [word])]


def identifiers(text: str) -> list[str]:
    """The text's words that have punctuation in them, such as `c++`, `os.path` and `__init__`."""
    found = pattern(COMPOUND).findall(text.lower())
    return [name for name in found if not name.isalnum() and name.strip("_")]


def with_inner_identifiers(text: str) -> list[str]:
    """Its identifiers, and those in them: `os.path.is_dir` holds `path.is_dir` and `is_dir`."""
    found = []
    for name in identifiers(text):
        found.append(name)
        if "." not in name and "-" not in name:
            continue
        if name.count(".") > 1:
            found += map(".".join, pairwise(name.split(".")))
        parts = name.replace("-", ".").split(".")
        found += [part for part in parts if not part.isalnum() and part.strip("_")]
    return found
