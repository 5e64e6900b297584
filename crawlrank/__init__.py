"""A small web search engine, built on crawler.py and pagerank.py."""

from typing import TYPE_CHECKING

from crawlrank import errors

if TYPE_CHECKING:
    from crawlrank.corpus.reading import Corpus

__all__ = ["Corpus", "errors"]


def __getattr__(name: str) -> object:
    """Corpus is imported on first use, so that no command pays for numpy unless it needs it."""
    if name != "Corpus":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from crawlrank.corpus.reading import Corpus

    return Corpus
