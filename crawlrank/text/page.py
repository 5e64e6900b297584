"""What an HTML page says: its title, visible text, links and declared language."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser, LexborNode

import crawler
from crawlrank.text.markup import BLOCKS, BREAKS, UNSEEN, link_tags, tree_of
from crawlrank.text.words import unwrapped

BLOCK, BREAK, HIDDEN = range(3)
TAGS = {BLOCK: BLOCKS, BREAK: BREAKS, HIDDEN: UNSEEN}
ROLES = {
    LexborHTMLParser("").create_node(tag).tag_id: role
    for role, tags in TAGS.items()
    for tag in tags.split()
}

GAP = b"\n\n"  # not one line break, which may fall inside a Japanese word

HOST = re.compile(r"https?://(\[.*?]|[^:/?]*)")


@dataclass(frozen=True, slots=True)
class Page:
    title: str
    text: str  # with the page's own white space, and more around each block
    links: list[str]  # the distinct URLs that crawler.py would find
    language: str | None  # as declared in the page, in lower case: "en", "pt-br"
    outside_hosts: list[str]  # the other hosts that it links to, each once


def parse_page(html: str, url: str, charset: str = "utf-8", refresh: str = "") -> Page:
    """Read a page as a browser does. With no `url`, only its absolute links are found."""
    tree = tree_of(html)
    root = tree.root
    assert root is not None  # HTML5 gives any input a root
    tags = link_tags(tree)
    links = crawler.find_links(url, refresh, tags, charset)
    unseen = walk(root)
    title, language = title_of(unseen), language_of(root, tags)
    if b"hidden" in tree.raw_html.lower():
        unseen += root.css('[hidden]:not([hidden="until-found"], html, body)')
    for node in unseen:
        node.decompose(recursive=False)
    text = unwrapped(tree.body.text()) if tree.body else ""
    return Page(title, text, links, language, outside_hosts(links, url))


def walk(root: LexborNode) -> list[LexborNode]:
    """Put gaps around blocks, and collect the unseen elements.

    One walk does both: a CSS query for the blocks alone takes as long as parsing.
    """
    unseen = []
    for node in root.traverse():
        role = ROLES.get(node.tag_id)
        if role == BLOCK:
            node.insert_before(GAP)
            node.insert_after(GAP)
        elif role == BREAK:
            node.insert_before(GAP)
        elif role == HIDDEN:
            unseen.append(node)
    return unseen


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
        if name == "meta" and attributes["http-equiv"].lower() == "content-language"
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
