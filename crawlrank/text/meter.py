"""Parse a page in steps, and stop once it has cost more than a page of its size may.

HTML's rules can take quadratic time and memory, in more ways than a look at the markup can foresee.
So the parser's own state is read between steps. Unlike a clock, it is the same on every run.
selectolax wraps neither lexbor's stepwise parsing nor that state, so both are reached by ctypes.
"""

import ctypes
from collections.abc import Callable
from typing import Any

from selectolax import lexbor
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

MEMORY_FOR_ANY = 16 << 20  # bytes of tree
MEMORY_PER_BYTE = 64
MOST_MEMORY = 192 << 20
WORK_FOR_ANY = 300_000_000  # a unit is one byte read while the parser holds one item
WORK_PER_BYTE = 64
STEP = 8192  # bytes, at most
SHORTEST_TAG = 3  # bytes
WORK_OF_A_STEP = 2000
COPIES_BY_AN_END_TAG = 8  # of one element, when HTML mends misnested tags
NAMES_AS_ONE_ITEM = 8  # comparing two names is quicker than looking at an element
MOST_IN_A_STEP = 1 << 30  # bytes that a step could add to the tree, at the very worst

AS_WRITTEN = LexborDocumentOptions.WO_EVENTS.value  # no copying of a <select>'s choice
WORD = ctypes.sizeof(ctypes.c_size_t)

# Where lexbor's structures have the fields that are read, in words. pyproject.toml holds selectolax
# to the versions for which these are tested.
DOCUMENT_NODES, DOCUMENT_TEXT, DOCUMENT_TAGS, DOCUMENT_ATTRIBUTES = 20, 21, 22, 23
DOCUMENT_PARSER = 26
PARSER_TREE = 1
TREE_OPEN, TREE_FORMATTING = 4, 5
LENGTH = 2  # of an array, or of a pool of objects
CHUNK_SIZE, CHUNK_NEXT = 2, 3


def function(name: str, *arguments: Any) -> Callable[..., int]:
    signature = ctypes.PYFUNCTYPE(ctypes.c_uint, ctypes.c_void_p, *arguments)
    return signature((f"lxb_html_document_{name}", ctypes.CDLL(lexbor.__file__)))


begin = function("parse_chunk_begin")
feed = function("parse_chunk", ctypes.c_char_p, ctypes.c_size_t)
end = function("parse_chunk_end")


def field(address: int, *path: int) -> ctypes.c_size_t:
    """A live view of a structure's field. Each place in the path but the last holds a pointer."""
    for place in path:
        view = ctypes.c_size_t.from_address(address + place * WORD)
        address = view.value
    return view


class Arena:
    """One of a document's two lists of memory chunks."""

    def __init__(self, document: int, place: int) -> None:
        self.newest = field(document, place, 0, 0)
        self.counted = self.newest.value

    def growth(self) -> int:
        """The bytes in the chunks that are new since the last call."""
        size = 0
        while self.counted != self.newest.value:
            self.counted = field(self.counted, CHUNK_NEXT).value
            size += field(self.counted, CHUNK_SIZE).value
        return size


def metered_tree(source: bytes) -> tuple[LexborHTMLParser, bool]:
    """The tree of as much of a page as is within the bound, and whether that is all of it."""
    tree = LexborHTMLParser(b"<!doctype html>", options=AS_WRITTEN)  # or quirks mode would stay on
    assert tree.root is not None and tree.root.parent is not None
    document = tree.root.parent.mem_id
    check(begin(document))
    is_whole = feed_within_bound(document, source)
    check(end(document))
    tree.raw_html = source
    return tree, is_whole


def feed_within_bound(document: int, source: bytes) -> bool:
    """For each tag, the parser may search all that it holds, and copy all the open formatting."""
    nodes, text = Arena(document, DOCUMENT_NODES), Arena(document, DOCUMENT_TEXT)
    builder = field(document, DOCUMENT_PARSER, PARSER_TREE).value
    depth, formatting = field(builder, TREE_OPEN, LENGTH), field(builder, TREE_FORMATTING, LENGTH)
    tag_names = field(document, DOCUMENT_TAGS, 0, LENGTH)
    attribute_names = field(document, DOCUMENT_ATTRIBUTES, 0, LENGTH)

    memory_left = min(MEMORY_FOR_ANY + MEMORY_PER_BYTE * len(source), MOST_MEMORY)
    work_left = WORK_FOR_ANY + WORK_PER_BYTE * len(source)
    heaviest = 1  # the most bytes that any one element so far can have
    start = last_growth = 0
    while start < len(source):
        if memory_left < 0 or work_left < 0:
            return False
        most_for_a_tag = heaviest * (formatting.value + COPIES_BY_AN_END_TAG)
        size = min(SHORTEST_TAG * (MOST_IN_A_STEP // most_for_a_tag + 1), STEP)
        step = source[start : start + size]
        check(feed(document, step, len(step)))
        start += size

        growth = nodes.growth() + text.growth()
        memory_left -= growth
        heaviest = max(heaviest, growth, start - last_growth)  # a tag may still be unfinished
        if growth:
            last_growth = start
        names = tag_names.value + attribute_names.value
        held = depth.value + (formatting.value + 1) * (1 + names // NAMES_AS_ONE_ITEM)
        work_left -= size * held + WORK_OF_A_STEP
    return memory_left >= 0


def check(status: int) -> None:
    if status:
        raise MemoryError("no memory left to parse a page")  # HTML has no other errors
