"""From a page's bytes to its tree and its link tags, for the crawl and the build alike."""

import re

from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode

import crawler
from crawlrank.text.embeds import SOURCES
from crawlrank.text.meter import metered_tree

# Elements that a browser sets apart from their neighbours. All others run on with the text.
BLOCKS = """
    address article aside blockquote button caption center dd details dialog dir div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup legend li listing main menu nav ol
    optgroup option p plaintext pre search section select summary svg td text textarea th ul xmp
"""
BREAKS = "br hr img input table"  # with no text of their own, one gap is enough
UNSEEN = "audio datalist iframe noembed noframes noscript rp rt rtc script style title video"

LINK_ATTRIBUTES = ("href", "src", "srcset", "poster", "data")
LINK_TAGS = ", ".join([*(f"[{name}]" for name in LINK_ATTRIBUTES), "meta"])
# XHTML means these to be empty, and crawler.py agrees. In HTML they would swallow the page.
EMPTY_RAW_TEXT = re.compile(r"<(?:script|style|title|textarea|iframe)\b[^<>]*/>")

MOST_LINKS = 200_000  # with embeds; a short href may stand for a URL of 2 KB
GAPS = frozenset(f"{BLOCKS} {BREAKS} datalist noscript".split())
LINKS_AND_DIRECTIVES = "a area base body frame html meta"
NOTES = "sup svg template"  # their text is set apart, or is none of the page's
KEPT_FLAT = frozenset([*LINKS_AND_DIRECTIVES.split(), *NOTES.split(), *SOURCES])
KEPT_ATTRIBUTES = frozenset(
    ["alt", "aria-label", "content", "http-equiv", "lang", "name", "rel", *LINK_ATTRIBUTES]
)
NEVER_NESTED = frozenset(["audio", "object", "video"])  # so each is closed at once
# Each branch may stop at the end of the page, so none backtracks.
TOKEN = re.compile(
    r"""
      <!--(?:-?>|.*?(?:--!?>|\Z))                       # a comment
    | <title[^<>]*>[^<]*(?=</svg)                       # a drawing's tooltip, left open
    | <(?P<raw>iframe|noembed|noframes|script|style|textarea|title|xmp)(?=[\s/>])
      (?P<own>[^>]*)>?(?P<text>.*?)(?:</(?P=raw)(?=[\s/>])[^>]*>?|\Z)  # an element without links
    | <(?:rp|rt|rtc)(?=[\s/>])[^<]*                     # a ruby note, which needs no end tag
    | <(?P<end>/?)(?P<name>[a-z][^\s/>]*)               # any other tag,
      (?P<rest>[^>=]*(?:=\s*(?:"[^"]*"?|'[^']*'?|[^\s>]*)[^>=]*){0,1000}[^>]*)>?  # and attributes
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL | re.ASCII,
)
ATTRIBUTE = re.compile(r"""([^\s/=]+)(?:\s*=\s*(?:"[^"]*"?|'[^']*'?|\S*))?""", re.ASCII)


def decode(body: bytes, content_type: str) -> tuple[str, str]:
    """A page's text, and its charset: the BOM's, the header's, a <meta>'s, or else UTF-8."""
    charset, html = html_to_unicode(content_type, body)
    return html, charset


def tree_of(html: str) -> tuple[LexborHTMLParser, str]:
    """A page's tree, and what was done to keep its cost within the bound, if anything."""
    html, changes = EMPTY_RAW_TEXT.sub("", html), []
    tree, is_whole = metered_tree(html.encode(errors="replace"))
    if not is_whole:
        del tree  # or both trees would take memory at once
        tree, is_whole = metered_tree(TOKEN.sub(flat, html).encode(errors="replace"))
        changes.append("flattened" if is_whole else "flattened and cut short")
    if may_have_too_many_links(html) and drop_surplus_links(tree):
        changes.append(f"left with its first {MOST_LINKS:,} links")
    return tree, ", and ".join(changes)


def notice_of(page: str, change: str) -> str:
    return f"{page} costs too much to read as it is, so it was {change}"


def may_have_too_many_links(html: str) -> bool:
    """Each follows an `=`, or a comma in a srcset."""
    return len(html) > 2 * MOST_LINKS and html.count("=") + html.count(",") > MOST_LINKS


def drop_surplus_links(tree: LexborHTMLParser) -> bool:
    """Whether there were any."""
    count = 0
    for node in tree.css(LINK_TAGS):
        count += 1 + (node.attrs.get("srcset") or "").count(",")
        if count > MOST_LINKS:
            for name in node.attributes.keys() & LINK_ATTRIBUTES:
                del node.attrs[name]
    return count > MOST_LINKS


def flat(token: re.Match[str]) -> str:
    """What stays of a token in a page of only text, links, embeds and directives, none nested."""
    if raw := token["raw"]:
        return f"<{raw}{kept_of(token['own'])}>{token['text']}</{raw}>"
    name = (token["name"] or "").lower()
    if name in ("table", "td", "th", "tr"):  # a link ends with its cell
        return "</a>\n\n"
    if name not in KEPT_FLAT:
        return "\n\n" if name in GAPS or "hidden" in (token["rest"] or "") else ""
    tag = f"<{token['end']}{name}{kept_of(token['rest'])}>"
    if name in GAPS:
        tag = f"\n\n{tag}"
    return f"{tag}</{name}>" if name in NEVER_NESTED else tag


def kept_of(attributes: str) -> str:
    found = ATTRIBUTE.finditer(attributes)
    return "".join(f" {one[0]}" for one in found if one[1].lower() in KEPT_ATTRIBUTES)


def link_tags(tree: LexborHTMLParser) -> list[crawler.Tag]:
    """The tags that link, embed or direct robots. An attribute without a value is empty."""
    tags: list[crawler.Tag] = [(node.tag or "", node.attributes) for node in tree.css(LINK_TAGS)]
    for _, attributes in tags:
        if None in attributes.values():
            attributes.update({name: value or "" for name, value in attributes.items()})
    return tags
