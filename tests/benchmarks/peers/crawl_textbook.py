"""The usual one-at-a-time loop on requests and bs4, with lxml: crawl_textbook.py SEED MAX."""

import sys
from collections import deque
from pathlib import Path
from urllib.parse import urldefrag, urljoin

import requests
from bs4 import BeautifulSoup, SoupStrainer

SEED, LIMIT = sys.argv[1], int(sys.argv[2])
session, site = requests.Session(), urljoin(SEED, "/")
queue, visited, pages = deque([SEED]), {SEED}, {}
while queue and len(pages) < LIMIT:
    url = queue.popleft()
    response = session.get(url, timeout=15)
    if response.ok and "html" in response.headers["content-type"]:
        soup = BeautifulSoup(response.content, "lxml", parse_only=SoupStrainer("a", href=True))
        links = dict.fromkeys(urldefrag(urljoin(url, a["href"])).url for a in soup.find_all("a"))
        pages[url] = [link for link in links if link.startswith(site)]
        queue.extend(link for link in pages[url] if link not in visited)
        visited.update(pages[url])
Path("crawler.output").write_text("".join(f"{url}\n" for url in pages))
Path("links.output").write_text("".join(f"{s} {t}\n" for s in pages for t in pages[s]))
