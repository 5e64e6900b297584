"""What an HTML page says: its title, visible text, links, and what it declares about itself."""

import re
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

import crawler
from crawlrank.text.directives import canonical_of, has_nofollow, says
from crawlrank.text.embeds import SOURCES, sources_of
from crawlrank.text.fields import Field, closing, opening, unmarked, unwrapped
from crawlrank.text.markup import BLOCKS, BREAKS, UNSEEN, tree_of
from crawlrank.text.words import SEAM

GAP = "\n\n"  # not one line break, which may fall inside a Japanese word
LONGEST_LINK_TEXT = 200  # characters

# Cython's forms of two methods for bytes. Choosing the form is two thirds of an ordinary call.
put_before = LexborNode.insert_before["bytes"]  # type: ignore[index]
put_after = LexborNode.insert_after["bytes"]  # type: ignore[index]


def around(part: Field, gap: str = GAP) -> tuple[bytes, bytes]:
    return (gap + opening(part)).encode(), (closing(part) + gap).encode()


BLOCK, ANCHOR, BOX, BREAK, IMAGE, MEDIUM, HIDDEN, DIRECTIVE, RAISED = range(9)
HEADING, TERM, MENU, TEMPLATE, DRAWING = range(9, 14)
TAGS = {
    BLOCK: BLOCKS,
    ANCHOR: "a",
    BOX: "aside div header ul",  # blocks that may say that they are menus
    BREAK: BREAKS,
    IMAGE: "img input",  # breaks that may embed
    MEDIUM: "embed object source track",
    HIDDEN: UNSEEN,
    DIRECTIVE: "area base frame link meta",
    RAISED: "sup",
    HEADING: "h1 h2 h3 h4 h5 h6",
    TERM: "dt",
    MENU: "footer nav",
    TEMPLATE: "template",
    DRAWING: "svg",
}
ROLES = {
    LexborHTMLParser("").create_node(tag).tag_id: role
    for role, tags in TAGS.items()
    for tag in tags.split()
    if tag != "text"  # SVG's, for which lexbor has no fixed number
}
EMBEDDING = {LexborHTMLParser("").create_node(tag).tag_id for tag in SOURCES}
MARKS = {HEADING: around(Field.HEADING), TERM: around(Field.TERM), MENU: around(Field.MENU)}
LINK_START, LINK_END = around(Field.LINK, "")
TOUCHING_LINKS = closing(Field.LINK), opening(Field.LINK)
MENU_NAMES = frozenset(  # as an attribute's whole value, such as a role, an id or a class
    "banner breadcrumb breadcrumbs contentinfo footer menu nav navbar navigation sidebar".split()  # noqa: SIM905
)
STREAMED = re.compile(r"\w*[SP]:[0-9a-f]+")  # the id of content that waits for a script to place it
NOSCRIPT = re.compile(r"(?is)(<noscript[^<>]*>)(.*?)(?=</?noscript|\Z)")
BLOCK_TAG = re.compile(rf"(?i)<(?:{'|'.join(BLOCKS.split())}|table)[\s>]")
HIDDEN_ATTRIBUTE = re.compile(rb"hidden[\s=/>]")  # a CSS query for it is slower

# With a host in plain ASCII, since browsers take some others that crawler.py does not.
WEB_ADDRESS = re.compile(r"(?i)ht{1,3}ps?:/*(?!/)[ -$&-.0-~]{0,300}(/.{0,2000})?")
HOST = re.compile(r"https?://(\[.*?]|[^:/?]*)")


@dataclass(frozen=True, slots=True)
class Page:
    title: str = ""
    marked: str = ""  # its text, with the marks of fields.py
    anchors: list[tuple[str, str]] = field(default_factory=list)  # distinct: a URL, its link's text
    language: str | None = None  # as declared in the page, in lower case: "en", "pt-br"
    outside_hosts: list[str] = field(default_factory=list)  # the other hosts that it links to
    noindex: bool = False
    canonical: str | None = None
    embeds: list[tuple[str, str]] = field(default_factory=list)  # distinct: a URL, its alt text
    malformed: list[tuple[str, str]] = field(default_factory=list)  # a bad href, its text
    simplified: str = ""  # how, if the page cost too much to read as it is

    @property
    def text(self) -> str:
        """With the page's own white space, and more around each block."""
        return unmarked(self.marked)

    @property
    def links(self) -> list[str]:
        """The distinct URLs that crawler.py would find."""
        return list(dict.fromkeys(url for url, _ in self.anchors))


@dataclass(frozen=True, slots=True)
class Finds:
    """What a walk through a page comes across."""

    links: list[tuple[str, LexborNode]]  # each one's href
    directives: list[crawler.Tag]
    unseen: list[LexborNode]
    embeds: list[LexborNode]
    shadows: list[LexborNode]  # the templates that are shown


def parse_page(
    html: str,
    url: str,
    charset: str = "utf-8",
    headers: dict[str, str] | None = None,
    obeys_nofollow: bool = False,
) -> Page:
    """Read a page as a browser does. With no `url`, only its absolute links are found."""
    tree, simplified = tree_of(with_noscripts_closed(html.replace(SEAM, " ")))
    headers = headers or {}
    root = tree.root
    assert root is not None  # HTML5 gives any input a root
    finds = walk(root)
    show_shadows(finds.shadows)
    title, language = title_of(finds.unseen), language_of(root, finds.directives)
    remove_unseen(root, finds, may_hide=bool(HIDDEN_ATTRIBUTE.search(tree.raw_html.lower())))
    marked = unwrapped(tree.body.text()) if tree.body else ""
    marked = marked.replace("".join(TOUCHING_LINKS), SEAM.join(TOUCHING_LINKS))

    base = crawler.base_of(finds.directives, url)
    links, refresh = finds.links, headers.get("refresh", "")
    if obeys_nofollow:
        links = [link for link in links if not has_nofollow(link[1].attributes)]
        if says("nofollow", finds.directives, headers):
            links, refresh = [], ""
    anchors, malformed = anchors_of(links, refresh, base, charset)
    hosts = outside_hosts([link for link, _ in anchors], url)
    noindex = says("noindex", finds.directives, headers)
    canonical = canonical_of(finds.directives, headers, url, base)
    embeds = embeds_of(finds, base, charset)
    return Page(
        title, marked, anchors, language, hosts, noindex, canonical, embeds, malformed, simplified
    )


def with_noscripts_closed(html: str) -> str:
    """To a browser a <noscript> holds only text, so a block in it can't outlast or leave it.

    Here it holds tags, for their links. The end of an <object> closes whatever is open inside.
    """

    def closed(found: re.Match[str]) -> str:
        start, inside = found.groups()
        return f"{start}<object hidden>{inside}</object>" if BLOCK_TAG.search(inside) else found[0]

    return NOSCRIPT.sub(closed, html) if "</noscript" in html or "</NOSCRIPT" in html else html


def walk(root: LexborNode) -> Finds:
    """Put gaps around blocks and marks around fields, and collect the rest.

    One walk does it all: a CSS query for the blocks alone takes as long as parsing.
    """
    finds, gap = Finds([], [], [], [], []), GAP.encode()
    for node in root.traverse():
        role = ROLES.get(node.tag_id)
        if role is None:
            continue
        if role == BLOCK or (role == BOX and MENU_NAMES.isdisjoint(node.attributes.values())):
            put_before(node, gap)
            put_after(node, gap)
        elif role == ANCHOR:
            if (href := node.attrs.sget("href")) or "href" in node.attrs:
                finds.links.append((href, node))
                put_before(node, LINK_START)
                put_after(node, LINK_END)
                if href[:1] == "#" and node.attrs.get("role") == "doc-noteref":
                    set_apart(node)
        elif role == BREAK:
            put_before(node, gap)
        elif role == IMAGE:
            put_before(node, gap)
            finds.embeds.append(node)
        elif role == BOX or role in MARKS:
            before, after = MARKS.get(role, MARKS[MENU])
            put_before(node, before)
            put_after(node, after)
        else:
            note(node, role, finds)
    return finds


def note(node: LexborNode, role: int, finds: Finds) -> None:
    """Deal with one of the rarer elements."""
    if node.tag_id in EMBEDDING:
        finds.embeds.append(node)
    if role == HIDDEN:
        finds.unseen.append(node)
    elif role == DIRECTIVE:
        tag = node.tag or "", {name: value or "" for name, value in node.attributes.items()}
        finds.directives.append(tag)
        if (href := crawler.href_of(*tag)) is not None:
            finds.links.append((href, node))
    elif role == DRAWING:
        is_outermost = not is_in_drawing(node)
        for block in node.css("svg, text, tspan[x]") if is_outermost else ():
            block.insert_before(GAP)
            block.insert_after(GAP)
        finds.unseen.extend(node.css("metadata") if is_outermost else ())
    elif role == RAISED:
        if not node.text()[:1].isalpha() or node.css_first("a"):  # a footnote, not the end of "1st"
            set_apart(node)
    elif role == TEMPLATE and "shadowrootmode" in node.attrs:
        finds.shadows.append(node)


def set_apart(node: LexborNode) -> None:
    node.insert_before(SEAM)
    node.insert_after(SEAM)


def show_shadows(templates: list[LexborNode]) -> None:
    """Put each one's text in its place. They may nest deeper than Python's calls can."""
    walked = []
    while templates:
        template = templates.pop()
        for content in template.template_fragments()[:1]:
            finds = walk(content)
            templates += finds.shadows
            walked.append((template, content, finds))
    for template, content, finds in reversed(walked):
        remove_unseen(content, finds)
        template.insert_before(content.text() + GAP)


def remove_unseen(root: LexborNode, finds: Finds, may_hide: bool = True) -> None:
    for node in root.css("[hidden]") if may_hide else ():
        is_shown = node.attrs["hidden"] == "until-found" or node.tag in ("html", "body")
        if not is_shown and not is_streamed(node):
            node.decompose(recursive=False)
    for node in finds.unseen:
        node.decompose(recursive=False)


def is_streamed(node: LexborNode) -> bool:
    """Rows wait in a hidden table, and then the id is further in."""
    named = node.css_first("[id]") if node.tag == "table" else node
    return named is not None and bool(STREAMED.fullmatch(named.id or ""))


def anchors_of(
    links: list[tuple[str, LexborNode]], refresh: str, base: str, charset: str
) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    """The distinct pairs of a URL and a text, for the links of a Refresh header and of the page.

    Then the same for hrefs that start as web addresses do, but that no browser could follow.
    """
    target = crawler.refresh_target(crawler.from_header(refresh)) if refresh else None
    pairs = [] if target is None else [(target, "")]
    pairs += [(href.partition("#")[0], text_of(node)) for href, node in links]
    urls = crawler.resolve_all(dict(pairs), base, charset)
    anchors = [(url, tidy(text)) for href, text in dict.fromkeys(pairs) if (url := urls[href])]
    bad = {href for href, url in urls.items() if not url and WEB_ADDRESS.fullmatch(href)}
    malformed = [(crawler.escaped(href), tidy(text)) for href, text in pairs if href in bad]
    return list(dict.fromkeys(anchors)), list(dict.fromkeys(malformed))


def embeds_of(finds: Finds, base: str, charset: str) -> list[tuple[str, str]]:
    """The distinct URLs that the page loads, each with its first alt text."""
    pairs = []
    for node in finds.embeds:
        attributes = {name: value or "" for name, value in node.attributes.items()}
        alt = attributes.get("alt", "")
        pairs += [(href, alt) for href in sources_of(node.tag or "", attributes)]
    urls = crawler.resolve_all(dict(pairs), base, charset)
    embeds: dict[str, str] = {}
    for href, alt in pairs:
        if url := urls[href]:
            embeds[url] = embeds.get(url) or alt
    return [(url, text and tidy(text)) for url, text in embeds.items()]


def text_of(link: LexborNode) -> str:
    """What a link says, or else what a screen reader would say for it."""
    if (text := link.text_lexbor()).strip():
        return text
    image = link.css_first("[alt]") if link.child or link.tag == "area" else None
    return link.attrs.get("aria-label") or (image and image.attrs["alt"]) or ""


def tidy(text: str) -> str:
    return " ".join(unmarked(text).split())[:LONGEST_LINK_TEXT]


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


def language_of(root: LexborNode, tags: list[crawler.Tag]) -> str | None:
    metas = (
        attributes.get("content")
        for name, attributes in tags
        if name == "meta" and attributes.get("http-equiv", "").lower() == "content-language"
    )
    declared = root.attrs.get("lang") or root.attrs.get("xml:lang") or next(metas, None)
    return (declared or "").partition(",")[0].strip().lower().replace("_", "-") or None


def host_of(url: str) -> str:
    """The host of a URL that crawler.py has spelled."""
    return found[1] if (found := HOST.match(url)) else ""


def outside_hosts(links: list[str], url: str) -> list[str]:
    own = host_of(url)
    inside, site = (f"http://{own}/", f"https://{own}/"), own.removeprefix("www.")
    outside = filter(crawler.may_be_page, [link for link in links if not link.startswith(inside)])
    hosts = dict.fromkeys(map(host_of, outside))
    return [host for host in hosts if host.removeprefix("www.") != site]
