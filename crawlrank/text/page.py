"""What an HTML page says: its title, visible text, links and declared language."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

import crawler
from crawlrank.text.words import unwrapped

# Elements that a browser sets apart from their neighbours. All others run on with the text.
BLOCKS = """
    address article aside blockquote button caption center dd details dialog dir div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup legend li listing main menu nav ol
    optgroup option p plaintext pre search section select summary svg td text textarea th ul xmp
"""
BREAKS = "br hr img input table"  # with no text of their own, one gap is enough
UNSEEN = "audio datalist iframe noembed noframes noscript rp rt script style title video"

BLOCK, ANCHOR, BREAK, HIDDEN, DIRECTIVE = range(5)
TAGS = {
    BLOCK: BLOCKS,
    ANCHOR: "a area",
    BREAK: BREAKS,
    HIDDEN: UNSEEN,
    DIRECTIVE: "base frame meta",
}
ROLES = {
    LexborHTMLParser("").create_node(tag).tag_id: role
    for role, tags in TAGS.items()
    for tag in tags.split()
}

GAP = b"\n\n"  # not one line break, which may fall inside a Japanese word
AS_WRITTEN = LexborDocumentOptions.WO_EVENTS.value  # no copying of a <select>'s choice

MAX_NESTING_COST, MAX_DEPTH, STRETCH = 10**9, 512, 1 << 14
SELF_ENDING = "caption col dd dt li link option p source tbody td tfoot th thead tr wbr"
NEVER_FLATTENED = frozenset(
    f"{BREAKS} {UNSEEN} {SELF_ENDING} a area base frame meta svg template textarea".split()
)

# Most hrefs need no respelling: a URL or a path of plain characters, perhaps after some `../`.
# Resolving them all the same would take a third of a build's time.
PLAIN_HREF = re.compile(
    r"(?:(https?://(?:[a-z0-9-]{1,63}\.)+[a-z]{2,63}/)|/|((?:\.\./)*)(?=[\w~-]))"
    r"((?:[\w~-][\w.~-]*/)*(?:[\w~-][\w.~-]*\.(?:html?|php)|[\w~-]*)"
    r"(?:\?[\w&=.%+-]+)?)(?:#.*)?",
    re.ASCII,
).fullmatch
HOST = re.compile(r"https?://(\[.*?]|[^:/?]*)")


@dataclass(frozen=True, slots=True)
class Page:
    title: str
    text: str  # with the page's own white space, and more around each block
    links: list[str]  # the distinct URLs that crawler.py would find
    language: str | None  # as declared in the page, in lower case: "en", "pt-br"
    outside_hosts: list[str]  # the other hosts that it links to, each once


def parse_page(html: str, url: str) -> Page:
    """Read a page as a browser does. With no `url`, only its absolute links are found."""
    source = shallow(html).encode(errors="replace")
    tree = LexborHTMLParser(source, options=AS_WRITTEN)
    root = tree.root
    assert root is not None  # HTML5 gives any input a root
    hrefs, unseen, directives = walk(root)
    base, more, metas = read_directives(directives, url)
    links = links_of(hrefs + more, base)
    title, language = title_of(unseen), language_of(root, metas)
    if b"hidden" in source.lower():
        unseen += root.css('[hidden]:not([hidden="until-found"], html, body)')
    for node in unseen:
        node.decompose(recursive=False)
    text = unwrapped(tree.body.text()) if tree.body else ""
    return Page(title, text, links, language, outside_hosts(links, url))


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


def walk(root: LexborNode) -> tuple[list[str], list[LexborNode], list[LexborNode]]:
    """Put gaps around blocks, and collect the hrefs, unseen elements and directives.

    One walk does it all: a CSS query for the blocks alone takes as long as parsing.
    """
    hrefs, unseen, directives = [], [], []
    for node in root.traverse():
        if node.tag_id not in ROLES:
            continue
        role = ROLES[node.tag_id]
        if role == BLOCK:
            node.insert_before(GAP)
            node.insert_after(GAP)
        elif role == ANCHOR:
            if (href := node.attrs.get("href")) or "href" in node.attrs:
                hrefs.append(href or "")
        elif role == BREAK:
            node.insert_before(GAP)
        elif role == HIDDEN:
            unseen.append(node)
        else:
            directives.append(node)
    return hrefs, unseen, directives


def read_directives(nodes: list[LexborNode], url: str) -> tuple[str, list[str], dict[str, str]]:
    """The base URL, the hrefs of frames and refreshes, and each <meta http-equiv>'s content."""
    bases, hrefs = [], []
    metas: dict[str, str] = {}
    for node in nodes:
        tag, attributes = node.tag, node.attrs
        if tag == "base" and "href" in attributes:
            bases.append(attributes.sget("href"))
        elif tag == "frame" and "src" in attributes:
            hrefs.append(attributes.sget("src"))
        elif tag == "meta" and (name := attributes.sget("http-equiv").lower()):
            metas.setdefault(name, content := attributes.sget("content"))
            if name == "refresh" and (href := crawler.refresh_target(content)) is not None:
                hrefs.append(href)
    return (bases and crawler.resolve(bases[0], url)) or url, hrefs, metas


def links_of(hrefs: list[str], base: str) -> list[str]:
    """The URLs of crawler.resolve_all, in another order."""
    scheme, host, path, _ = crawler.parts(base)
    folders, links, others = path.split("/")[1:-1], [], []
    starts: dict[str | None, str] = {None: f"{scheme}://{host}/"}  # by the href's run of `../`
    room = crawler.MAX_URL - len(base) if host else 0
    for href in dict.fromkeys(hrefs):
        if len(href) < room and (plain := PLAIN_HREF(href)):
            site, ups, rest = plain.groups()
            if ups not in starts:
                kept = folders[: max(len(folders) - len(ups) // 3, 0)]
                starts[ups] = starts[None] + "/".join([*kept, ""])
            links.append((site or starts[ups]) + rest)
        else:
            others.append(href)
    return list(dict.fromkeys(links + crawler.resolve_all(others, base) if others else links))


def title_of(nodes: list[LexborNode]) -> str:
    """The first <title> that isn't a drawing's tooltip."""
    for node in nodes:
        if node.tag == "title" and not is_in_drawing(node):
            return " ".join(node.text().split())
    return ""


def is_in_drawing(node: LexborNode) -> bool:
    parent = node.parent
    while parent is not None and parent.tag != "svg":
        parent = parent.parent
    return parent is not None


def language_of(root: LexborNode, metas: dict[str, str]) -> str | None:
    attributes = root.attrs
    declared = attributes.get("lang") or attributes.get("xml:lang") or metas.get("content-language")
    return (declared or "").partition(",")[0].strip().lower().replace("_", "-") or None


def host_of(url: str) -> str:
    """The host of a URL that crawler.py has spelled."""
    return found[1] if (found := HOST.match(url)) else ""


def outside_hosts(links: list[str], url: str) -> list[str]:
    own = host_of(url)
    inside, site = (f"http://{own}/", f"https://{own}/"), own.removeprefix("www.")
    hosts = dict.fromkeys([host_of(link) for link in links if not link.startswith(inside)])
    return [host for host in hosts if host.removeprefix("www.") != site]
