"""What an HTML page says: its title, visible text, links and declared language."""

from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser, LexborNode

import crawler

# Elements that a browser sets apart from their neighbours. All others run on with the text.
BLOCKS = """
    address article aside blockquote br button caption center dd details dialog dir div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr img input legend li
    listing main menu nav ol optgroup option p plaintext pre search section select summary svg
    table td text textarea th tr ul xmp
"""
UNSEEN = "audio datalist iframe noembed noframes noscript rp rt script style title video"
LINKING = "a area base frame meta"

BLOCK, HIDDEN, LINK = range(1, 4)
ROLES = {
    LexborHTMLParser("").create_node(tag).tag_id: role
    for role, tags in [(BLOCK, BLOCKS), (HIDDEN, UNSEEN), (LINK, LINKING)]
    for tag in tags.split()
}


@dataclass(frozen=True)
class Page:
    title: str
    text: str  # with the page's own white space, and more around each block
    links: list[str]  # distinct, spelled as crawler.py does, in document order
    language: str | None  # as declared in the page, in lower case: "en", "pt-br"
    outside_hosts: list[str]  # the other hosts that it links to, distinct, in document order


def parse_page(html: str, url: str) -> Page:
    """Read a page as a browser does. With no `url`, only its absolute links are found."""
    tree = LexborHTMLParser(html)
    root = tree.root
    assert root is not None  # HTML5 gives any input a root
    unseen, linking = [], []
    # One walk does it all: a CSS query for the blocks alone takes as long as parsing.
    for node in root.traverse():
        role = ROLES.get(node.tag_id)
        if role == BLOCK:
            node.insert_before(" ")
            node.insert_after(" ")
        elif role == LINK:
            linking.append(node)
        elif role == HIDDEN:
            unseen.append(node)
    links, metas = links_and_metas(linking, url)
    title, language = title_of(unseen), language_of(root, metas)
    for node in unseen + root.css('body [hidden]:not([hidden="until-found"])'):
        node.decompose(recursive=False)
    text = tree.body.text() if tree.body else ""
    return Page(title, text, links, language, outside_hosts(links, url))


def links_and_metas(nodes: list[LexborNode], url: str) -> tuple[list[str], dict[str, str]]:
    """The links, by crawler.py's rules, and the content of each <meta http-equiv>."""
    hrefs, bases = [], []
    metas: dict[str, str] = {}
    for node in nodes:
        tag, attributes = node.tag, node.attrs
        if tag == "meta":
            name, content = attributes.sget("http-equiv").lower(), attributes.sget("content")
            metas.setdefault(name, content)
            href = crawler.refresh_target(content) if name == "refresh" else None
        else:
            name = "src" if tag == "frame" else "href"
            href = attributes.get(name) or ("" if name in attributes else None)
        if href is not None:
            (bases if tag == "base" else hrefs).append(href)
    base = (bases and crawler.resolve(bases[0], url)) or url
    return crawler.resolve_all(hrefs, base), metas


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
    authority = url.partition("://")[2].partition("/")[0].partition("?")[0]
    return authority if authority.endswith("]") else authority.rsplit(":", 1)[0]


def outside_hosts(links: list[str], url: str) -> list[str]:
    own = host_of(url)
    inside = (f"http://{own}/", f"https://{own}/")
    hosts = dict.fromkeys([host_of(link) for link in links if not link.startswith(inside)])
    return [host for host in hosts if host.removeprefix("www.") != own.removeprefix("www.")]
