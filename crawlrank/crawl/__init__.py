"""crawler.py's crawl, kept as WARC files from which it can resume. See docs/crawl.md."""
