"""A small web search engine, built on crawler.py and pagerank.py."""
