"""Debian's handbook as real text in many languages."""

from itertools import pairwise

from selectolax.lexbor import LexborHTMLParser

from crawlrank.country.hosts import Part, part_of
from tests import warcs
from tests.country.hosting import ADDRESSES, sites_in


def paragraphs(file):
    """A section's paragraphs. Its navigation bars, which give the language away, are left out."""
    nodes = LexborHTMLParser(file.read_bytes()).css("div.para:not(:has(div.para))")
    return [text for node in nodes if (text := " ".join(node.text().split()))]


def is_translated(paragraph, english_pairs):
    """An untranslated paragraph still differs from the English, in words such as "Section"."""
    pairs = list(pairwise(paragraph.split()))
    return sum(pair in english_pairs for pair in pairs) <= len(pairs) / 2


def sections(manuals):
    """Each section's country and name, its paragraphs, and those of them in its own language.

    The country is the edition's: DE for de-DE. Catalan and Spanish are both ES.
    """
    editions = manuals / "debian-handbook" / "html"
    for original in sorted(editions.glob("en-US/*.html")):
        english = {pair for text in paragraphs(original) for pair in pairwise(text.split())}
        for file in sorted(editions.glob(f"*/{original.name}")):
            found = paragraphs(file)
            own = [text for text in found if file == original or is_translated(text, english)]
            yield file.parent.name[-2:], file.stem, found, own


def part_of_section(name):
    """A section is on the same side in every language, so no test page's twin is trained on."""
    return part_of(name)


def translated_pages(manuals):
    """A WARC record, on a site of its own, for each section that is mostly translated."""
    sites = {part: sites_in(part) for part in Part}
    for country, name, found, own in sections(manuals):
        if len(own) > len(found) / 2:
            url = f"https://{next(sites[part_of_section(name)])}/"
            yield warcs.page(url, " ".join(found), ip=ADDRESSES[country])
