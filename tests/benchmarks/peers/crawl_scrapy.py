"""The same crawl in Scrapy, with its broad-crawl tuning: crawl_scrapy.py SEED MAX."""

import sys
from pathlib import Path
from urllib.parse import urlsplit

import scrapy
from scrapy.crawler import CrawlerProcess
from scrapy.exceptions import CloseSpider
from scrapy.http import HtmlResponse
from scrapy.linkextractors import IGNORED_EXTENSIONS, LinkExtractor

SEED, LIMIT = sys.argv[1], int(sys.argv[2])
extractor = LinkExtractor(
    allow_domains=[urlsplit(SEED).netloc],
    deny_extensions=[*IGNORED_EXTENSIONS, "txt"],
    process_value=lambda url: url.partition("#")[0],
)
pages, seen = {}, {SEED}


class Spider(scrapy.Spider):
    name = "site"

    async def start(self):
        yield scrapy.Request(SEED)

    def parse(self, response):
        if isinstance(response, HtmlResponse) and len(pages) < LIMIT:
            pages[response.url] = [link.url for link in extractor.extract_links(response)]
            for url in pages[response.url]:
                if url not in seen:  # far cheaper than Scrapy's own filter of Request objects
                    seen.add(url)
                    yield scrapy.Request(url, dont_filter=True)
        if len(pages) == LIMIT:
            raise CloseSpider


process = CrawlerProcess(
    {
        "CONCURRENT_REQUESTS": 8,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 8,
        "DOWNLOAD_DELAY": 0,
        "DEPTH_PRIORITY": 1,
        "SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue",
        "COOKIES_ENABLED": False,
        "LOG_ENABLED": False,
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "REFERER_ENABLED": False,
    }
)
process.crawl(Spider)
process.start()
Path("crawler.output").write_text("".join(f"{url}\n" for url in pages))
Path("links.output").write_text("".join(f"{s} {t}\n" for s in pages for t in pages[s]))
