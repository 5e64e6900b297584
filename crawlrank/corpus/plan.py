"""What best match makes of a query: the terms that score, and what a page must have."""

from collections.abc import Iterable
from typing import NamedTuple

from crawlrank.corpus import spelling, weights
from crawlrank.corpus.impacts import Impacts
from crawlrank.corpus.query import Choice, Phrase, Query, described, terms_of
from crawlrank.text.stems import keys_of, sought_parts
from crawlrank.text.words import identifiers, is_unspaced, sequence, words
lazy from crawlrank.corpus.reading import Corpus

DICTIONARIES = {"stem": "stems", "word": "words", "identifier": "words", "name": "names"}
MOST_RESPELLED = 4  # words of one query; each takes a pass over the dictionary


class Term(NamedTuple):
    kind: str  # "stem", "word", "identifier" or "name"
    text: str
    weight: float  # of a unit of impact
    impacts: Impacts


class Option(NamedTuple):
    """A way to meet a need: by having all the stems, and the phrase too if there is one."""

    stems: list[Term]
    phrase: Phrase | None


class Need(NamedTuple):
    text: str
    options: list[Option]
    is_strict: bool  # else it may go unmet, if no page meets all needs
    leads: list[Term]  # a page that meets it has one of these
    size: int  # the most pages that can
    stem: Term | None  # if that alone meets it, and nothing else does


def need_of(text: str, options: list[Option], is_strict: bool = False) -> Need:
    leads = [min(option.stems, key=lambda term: term.impacts.size) for option in options]
    return Need(text, options, is_strict, leads, sum(term.impacts.size for term in leads), None)


def need_for(stem: Term) -> Need:
    return Need(stem.text, [Option([stem], None)], False, [stem], stem.impacts.size, stem)


class Plan:
    def __init__(self, corpus: Corpus, query: Query) -> None:
        self.corpus, self.query, self.pages = corpus, query, len(corpus)
        self.terms: dict[tuple[str, str], Term] = {}
        self.needs: list[Need] = []
        self.stems: dict[str, list[str]] = {}  # the keys of each word's stems
        self.replaced: dict[str, list[str]] = {}  # words that no page has, and their stand-ins
        self.missing: list[str] = []  # and those that have none

        # Stop words add to a score, but a page needs them only if there is nothing else.
        self.loose = query.loose if query.words else query.ignored
        for word in self.loose:
            self.need_word(word)
        for choice in query.choices:
            self.need_choice(choice)
        for word in query.ignored:
            self.add_word(word, weights.STOP_WORD)
        typed = words(query.text)
        if self.replaced:
            typed = [self.replaced.get(word, [word])[0] for word in typed]
        self.add("name", " ".join(sequence(typed)), weights.NAME)
        for name in identifiers(query.text):
            self.add("identifier", name, weights.IDENTIFIER)
        if len(typed) > 1:
            self.add("identifier", "-".join(typed), weights.HYPHENATED)

    def __str__(self) -> str:
        """The query as typed, but for the words that no page has."""
        tokens = []
        for token in self.query.text.split():
            found = words(token)
            if any(word in self.replaced or word in self.missing for word in found):
                kept = (word for word in found if word not in self.missing)
                tokens += [" OR ".join(self.replaced.get(word, [word])) for word in kept]
            else:
                tokens.append(token)
        return described(tokens, (), self.query.excluded)

    def need_word(self, word: str) -> None:
        stems = self.add_word(word)
        if not any(stem.impacts.size for stem in stems):
            if options := self.options_instead(word):
                self.needs.append(need_of(word, options))
            else:
                self.missing.append(word)
            return
        for stem in stems:
            if stem.impacts.size:
                self.needs.append(need_for(stem))
            else:
                self.missing.append(stem.text)

    def need_choice(self, choice: Choice) -> None:
        options = []
        for phrase in choice:
            stems = [stem for word in phrase.words for stem in self.add_word(word)]
            is_exact = phrase.is_quoted or len(phrase.words) > 1 or phrase.identifier
            if all(stem.impacts.size for stem in stems):
                options.append(Option(stems, phrase if is_exact else None))
            elif not is_exact:
                options += self.options_instead(phrase.words[0])
        is_strict = any(phrase.is_quoted for phrase in choice)
        if options or is_strict:
            self.needs.append(need_of(described((), [choice], ()), options, is_strict))
        else:
            self.missing.append(described((), [choice], ()))

    def options_instead(self, word: str) -> list[Option]:
        if others := self.stand_ins(word):
            self.replaced[word] = list(others)
        return [Option(self.add_word(*other), None) for other in others.items()]

    def stand_ins(self, word: str) -> dict[str, float]:
        """Words to search for instead, each with how likely it is to be meant."""
        if is_unspaced(word) or len(self.replaced) + len(self.missing) >= MOST_RESPELLED:
            return {}
        indexes = list(map(self.corpus.index, self.corpus.shards))
        if found := spelling.completions(indexes, word):
            return found
        return {other: 1} if (other := spelling.respelling(indexes, word)) else {}

    def add_word(self, word: str, factor: float = 1) -> list[Term]:
        """Let a word score, in its exact form and by its stems. Return the stems."""
        for term in terms_of([word], ()):
            self.add("word", term, weights.EXACT * factor)
        stems = []
        for part in sought_parts(word):
            keys = self.stems[part] = keys_of(part, self.corpus.manifest.languages)
            stems.append(self.add("stem", part, weights.STEM * factor, keys))
        return stems

    def add(self, kind: str, text: str, factor: float, keys: Iterable[str] = ()) -> Term:
        if not (term := self.terms.get((kind, text))):
            impacts = Impacts(self.corpus.shelf(DICTIONARIES[kind]), keys or [text])
            rarity = weights.rarity(min(impacts.holders, self.pages), self.pages)
            term = Term(kind, text, factor * rarity / weights.FULL, impacts)
            self.terms[kind, text] = term
        return term
