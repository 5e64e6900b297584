"""What a query asks for: words, "phrases", choices with OR, and -words to leave out."""

from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from crawlrank.text.words import identifiers, is_unspaced, pairs, pattern, words

QUOTES = '"“”„«»「」'
# A minus counts at the start of a word only, and not in an option such as `--force` or `-m`. A lone
# quote is punctuation.
MINUS = r"(?<!\S)-(?=[^\s-])(?![a-zA-Z](?!\S))"
TOKEN = rf"({MINUS})?(?:[{QUOTES}]([^{QUOTES}]*)[{QUOTES}]|([^\s{QUOTES}]+))"


class Phrase(NamedTuple):
    """One word, or some that must stand side by side."""

    words: tuple[str, ...]
    is_quoted: bool
    identifier: str = ""  # for `C++` and `C#`, whose words don't tell them from `C`

    def __str__(self) -> str:
        text = self.identifier or " ".join(self.words)
        return f'"{text}"' if self.is_quoted or len(self.words) > 1 else text


type Choice = tuple[Phrase, ...]  # a page must have one of them


class Query(NamedTuple):
    words: tuple[str, ...]  # all that are searched for
    ignored: tuple[str, ...]  # the stop words, outside quotes
    loose: tuple[str, ...]  # the words that stand by themselves: a page must have them all
    terms: list[str]  # what to look up for those
    runs: list[str]  # those of them that a page may lack though it has all their terms
    text: str  # as typed, without what is excluded
    choices: tuple[Choice, ...] = ()  # a quoted phrase is a choice of one
    excluded: tuple[Phrase, ...] = ()

    def __str__(self) -> str:
        return described(self.loose, self.choices, self.excluded)

    @property
    def has_phrases(self) -> bool:
        """Whether the words that a page has don't yet tell if it matches."""
        phrases = (phrase for choice in [*self.choices, self.excluded] for phrase in choice)
        return any(len(phrase.words) > 1 for phrase in phrases) or any(map(is_run, self.words))

    def needles(self, _page: int) -> dict[str, str]:
        """What to mark in a page, each with the word of the query that it stands for."""
        phrases = [" ".join(phrase.words) for choice in self.choices for phrase in choice]
        return {needle: needle for needle in [*identifiers(self.text), *phrases, *self.loose]}


def described(loose: Iterable[str], choices: Iterable[Choice], excluded: Iterable[Phrase]) -> str:
    """A query as it was understood, in the form in which it can be typed."""
    alternatives = (" OR ".join(map(str, choice)) for choice in choices)
    return " ".join([*loose, *alternatives, *(f"-{phrase}" for phrase in excluded)])


def parse_query(text: str, stopwords: Container[str]) -> Query:
    if not pattern(f"[{QUOTES}-]|OR").search(text):  # most queries have no operator
        return plain_query(words(text), text, stopwords)
    groups, excluded, typed = read_operators(text)
    loose, choices = [], []
    for group in groups:
        stopped = [phrase for phrase in group if is_stopped(phrase, stopwords)]
        others = tuple(dict.fromkeys(phrase for phrase in group if phrase not in stopped))
        loose += [word for phrase in stopped for word in phrase.words]
        if len(others) == 1 and not others[0].is_quoted:
            loose += others[0].words
        elif others:
            choices.append(others)
    query = plain_query(loose, typed, stopwords)
    chosen = [word for choice in choices for phrase in choice for word in phrase.words]
    return query._replace(
        words=tuple(dict.fromkeys([*query.words, *chosen])),
        choices=tuple(dict.fromkeys(choices)),
        excluded=tuple(excluded),
    )


def plain_query(found: list[str], text: str, stopwords: Container[str]) -> Query:
    kept, ignored, terms, runs = [], [], [], []
    for word in dict.fromkeys(found):
        wanted = [word] if word.isascii() else terms_of([word], stopwords)
        if word in stopwords or not wanted:
            ignored.append(word)
            continue
        kept.append(word)
        terms += wanted
        if wanted != [word]:
            runs.append(word)
    return Query(tuple(kept), tuple(ignored), tuple(kept), terms, runs, text)


def read_operators(text: str) -> tuple[list[list[Phrase]], list[Phrase], str]:
    """The phrases, grouped where OR joins them; the excluded ones; and the text without those."""
    groups: list[list[Phrase]] = []
    excluded, typed = [], []
    tokens = list(tokens_of(text))
    is_operand = [False, *(not minus and raw != "OR" for minus, raw, _ in tokens), False]
    is_joined = False
    for place, (minus, raw, phrase) in enumerate(tokens):
        if minus:
            excluded.append(phrase)
            continue
        typed.append(raw)
        if raw == "OR" and is_operand[place] and is_operand[place + 2]:
            is_joined = True
        elif is_joined:
            groups[-1].append(phrase)
            is_joined = False
        else:
            groups.append([phrase])
    return groups, list(dict.fromkeys(excluded)), " ".join(typed)


def tokens_of(text: str) -> Iterator[tuple[bool, str, Phrase]]:
    """Each token that has words: whether it has a minus, its text, and those words."""
    for minus, quoted, bare in pattern(TOKEN).findall(text):
        if found := words(quoted or bare):
            typed = (quoted or bare).lower()
            name = typed if typed[-1] in "+#" and identifiers(typed) == [typed] else ""
            yield bool(minus), bare or f'"{quoted}"', Phrase(tuple(found), bool(quoted), name)


def is_stopped(phrase: Phrase, stopwords: Container[str]) -> bool:
    return not phrase.is_quoted and not terms_of(phrase.words, stopwords)


def is_run(word: str) -> bool:
    """Whether a page may lack the word though it has all its terms."""
    return len(word) > 2 and is_unspaced(word)


def terms_of(found: Iterable[str], stopwords: Container[str]) -> list[str]:
    """What to look up for some words."""
    return [
        term
        for word in found
        for term in (pairs(word) if is_run(word) else [word])
        if term not in stopwords
    ]
