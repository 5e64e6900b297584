"""From a page's bytes to its tree and its link tags, for the crawl and the build alike."""

import re

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser
from w3lib.encoding import html_to_unicode

import crawler

# Elements that a browser sets apart from their neighbours. All others run on with the text.
BLOCKS = """
    address article aside blockquote button caption center dd details dialog dir div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup legend li listing main menu nav ol
    optgroup option p plaintext pre search section select summary svg td text textarea th ul xmp
"""
BREAKS = "br hr img input table"  # with no text of their own, one gap is enough
UNSEEN = "audio datalist iframe noembed noframes noscript rp rt script style title video"

AS_WRITTEN = LexborDocumentOptions.WO_EVENTS.value  # no copying of a <select>'s choice
LINK_TAGS = "[href], [src], [srcset], [poster], [data], meta"
# XHTML means these to be empty, and crawler.py agrees. In HTML they would swallow the page.
EMPTY_RAW_TEXT = re.compile(r"<(?:script|style|title|textarea|iframe)\b[^<>]*/>")

MAX_NESTING_COST, MAX_DEPTH, STRETCH = 10**9, 512, 1 << 14
SELF_ENDING = "caption col dd dt li link option p source tbody td tfoot th thead tr wbr"
NEVER_FLATTENED = frozenset(
    f"{BREAKS} {UNSEEN} {SELF_ENDING} a area base frame meta svg template textarea".split()
)


def decode(body: bytes, content_type: str) -> tuple[str, str]:
    """A page's text, and its charset: the BOM's, the header's, a <meta>'s, or else UTF-8."""
    charset, html = html_to_unicode(content_type, body)
    return html, charset


def tree_of(html: str) -> LexborHTMLParser:
    source = shallow(EMPTY_RAW_TEXT.sub("", html)).encode(errors="replace")
    return LexborHTMLParser(source, options=AS_WRITTEN)


def link_tags(tree: LexborHTMLParser) -> list[crawler.Tag]:
    """The tags that link, embed or direct robots. An attribute without a value is empty."""
    tags: list[crawler.Tag] = [(node.tag or "", node.attributes) for node in tree.css(LINK_TAGS)]
    for _, attributes in tags:
        if None in attributes.values():
            attributes.update({name: value or "" for name, value in attributes.items()})
    return tags


def shallow(html: str) -> str:
    """The page, with its deepest tags flattened if they are very many, as browsers do too."""
    if (len(html) // 3) ** 2 < MAX_NESTING_COST or nesting_cost(html) < MAX_NESTING_COST:
        return html
    depth, blocks = 0, BLOCKS.split()

    def kept(tag: re.Match[str]) -> str:
        nonlocal depth
        is_end, name = tag[1], tag[2].lower()
        if name in NEVER_FLATTENED:
            return tag[0]
        is_deep = depth + (not is_end) > MAX_DEPTH
        depth = max(depth - 1, 0) if is_end else depth + 1
        return "<br>" * (name in blocks) if is_deep else tag[0]

    return re.sub(r"<(/?)([a-zA-Z][\w:-]*)(?![\w:-])[^<>]*>", kept, html)


def nesting_cost(html: str) -> int:
    """For each tag HTML's parser looks through the open ones: a million nested take minutes."""
    cost = depth = 0
    for start in range(0, len(html), STRETCH):
        tags = html.count("<", start, start + STRETCH)
        depth = max(depth + tags - 2 * html.count("</", start, start + STRETCH), 0)
        cost += tags * depth
    return cost
