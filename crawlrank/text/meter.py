"""Parse a page in steps, and stop once it has cost more than a page of its size may.

HTML's rules can take quadratic time and memory, in more ways than a look at the markup can foresee.
So the parser's own state is read between steps. Unlike a clock, it is the same on every run.
selectolax wraps neither lexbor's stepwise parsing nor that state, so both are reached by ctypes.
"""

import ctypes
import sys
from collections.abc import Callable
from typing import Any

import selectolax
from selectolax import lexbor
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from crawlrank.errors import Failure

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
ATTRIBUTE_SIZE = 200  # bytes in the tree, besides its value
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

UNFIT = 'this selectolax is not one that crawlrank can use; run: pip install "selectolax==1.0.*"'
# All of memory, as words. Indexing this is many times quicker than making a view of each field.
WORDS = (ctypes.c_size_t * (sys.maxsize // WORD)).from_address(0)


def function(name: str, *arguments: Any, result: Any = ctypes.c_uint) -> Callable[..., int]:
    signature = ctypes.PYFUNCTYPE(result, ctypes.c_void_p, *arguments)
    try:
        return signature((f"lxb_html_document_{name}", ctypes.CDLL(lexbor.__file__)))
    except AttributeError, OSError:
        raise Failure(UNFIT) from None


begin = function("parse_chunk_begin")
feed = function("parse_chunk", ctypes.c_char_p, ctypes.c_size_t)
end = function("parse_chunk_end")


def place_of(address: int, *path: int) -> int:
    """Where in WORDS a structure's field is. Each place in the path but the last is a pointer's."""
    for step in path:
        place = address // WORD + step
        address = WORDS[place]
    return place


def new_document() -> tuple[LexborHTMLParser, int]:
    """A tree, and the address of its document. Without the doctype, quirks mode would stay on."""
    tree = LexborHTMLParser(b"<!doctype html>", options=AS_WRITTEN)
    document = tree.root and tree.root.parent
    assert document is not None
    return tree, document.mem_id


def check_layout() -> None:
    """Refuse a lexbor whose fields may lie elsewhere, before any pointer is followed."""
    _tree, document = new_document()
    accessors = {DOCUMENT_NODES: "mraw_noi", DOCUMENT_TEXT: "mraw_text_noi"}
    if not selectolax.__version__.startswith("1.0.") or any(
        function(name, result=ctypes.c_size_t)(document) != WORDS[document // WORD + place]
        for place, name in accessors.items()
    ):
        raise Failure(UNFIT)


check_layout()


def metered_tree(source: bytes) -> tuple[LexborHTMLParser, bool]:
    """The tree of as much of a page as is within the bound, and whether that is all of it."""
    tree, document = new_document()
    check(begin(document))
    is_whole = feed_within_bound(document, source)
    check(end(document))
    tree.raw_html = source
    return tree, is_whole


def feed_within_bound(document: int, source: bytes) -> bool:
    """For each tag, the parser may search all that it holds, and copy all the open formatting."""
    builder = WORDS[place_of(document, DOCUMENT_PARSER, PARSER_TREE)]
    depth_at = place_of(builder, TREE_OPEN, LENGTH)
    formatting_at = place_of(builder, TREE_FORMATTING, LENGTH)
    tag_names_at = place_of(document, DOCUMENT_TAGS, 0, LENGTH)
    attribute_names_at = place_of(document, DOCUMENT_ATTRIBUTES, 0, LENGTH)
    # The tree lies in two lists of chunks. These are the last that have been counted.
    nodes = WORDS[place_of(document, DOCUMENT_NODES, 0, 0)] // WORD
    text = WORDS[place_of(document, DOCUMENT_TEXT, 0, 0)] // WORD

    memory_left = min(MEMORY_FOR_ANY + MEMORY_PER_BYTE * len(source), MOST_MEMORY)
    work_left = WORK_FOR_ANY + WORK_PER_BYTE * len(source)
    heaviest = 0  # the most bytes that an open or unfinished formatting element can have
    size = STEP
    start = settled = 0
    while step := source[start : start + size]:
        if memory_left < 0 or work_left < 0:
            return False
        check(feed(document, step, len(step)))
        start += size

        nodes, new_nodes = chunks_after(nodes)
        text, new_text = chunks_after(text)
        memory_left -= new_nodes + new_text
        formatting = WORDS[formatting_at]
        names = WORDS[tag_names_at] + WORDS[attribute_names_at]
        held = WORDS[depth_at] + (formatting + 1) * (1 + names // NAMES_AS_ONE_ITEM)
        work_left -= size * held + WORK_OF_A_STEP

        unfinished = start - settled + names * ATTRIBUTE_SIZE
        heaviest = max(heaviest, unfinished) if formatting else unfinished
        if new_nodes:  # so a tag has ended in this step
            settled = start - size
        most_for_a_tag = heaviest * (formatting + COPIES_BY_AN_END_TAG)
        size = min(SHORTEST_TAG * (MOST_IN_A_STEP // most_for_a_tag + 1), STEP)
    return memory_left >= 0


def chunks_after(chunk: int) -> tuple[int, int]:
    """The last chunk of a list, and the bytes in those that follow the one given."""
    size = 0
    while following := WORDS[chunk + CHUNK_NEXT]:
        chunk = following // WORD
        size += WORDS[chunk + CHUNK_SIZE]
    return chunk, size


def check(status: int) -> None:
    if status:
        raise MemoryError("no memory left to parse a page")  # HTML has no other errors
