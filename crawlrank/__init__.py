"""A small web search engine, built on crawler.py and pagerank.py."""

from crawlrank import errors
lazy from crawlrank.corpus.reading import Corpus  # no command pays for numpy unless it needs it

__all__ = ["Corpus", "errors"]
