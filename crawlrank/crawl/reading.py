"""From a fetched page to its facts and its records. This is most of a crawl's work."""

import crawler
from crawler import Reply, Visit
from crawlrank.crawl.notes import Facts, Kind, Outcome, Packed, note_record, other_record
from crawlrank.text.directives import has_nofollow, says
from crawlrank.text.embeds import sources_of
from crawlrank.text.markup import decode, link_tags, notice_of, tree_of
from crawlrank.warc import writing

READ_BY_A_BUILD = ("Content-Type", "Link", "Refresh", "X-Robots-Tag")


def read_page(question: tuple[Visit, Facts | None]) -> tuple[Facts, list[Packed]]:
    """A visit's facts and records, given the facts of the page's earlier copy if there is one."""
    visit, earlier = question
    *redirects, page = visit.replies
    fingerprint = earlier.fingerprint if earlier and page.body is None else fingerprint_of(page)
    if earlier and earlier.fingerprint == fingerprint:
        etag, modified = validators_of(page)
        facts = earlier._replace(etag=etag or earlier.etag, modified=modified or earlier.modified)
        record = Packed(Kind.REVISIT, page.url, writing.revisit_record(page))
    else:
        facts = facts_of(page, fingerprint)
        record = Packed(Kind.PAGE, page.url, writing.response_record(page))
    note = note_record(Kind.VISIT, outcome_of_page(visit), facts)
    return facts, [*map(other_record, redirects), record, note]


def outcome_of_page(visit: Visit) -> Outcome:
    return Outcome(visit.hops, None, len(visit.hops), 200)


def fingerprint_of(page: Reply) -> str:
    headers = [page.headers.get(name) for name in READ_BY_A_BUILD]
    return writing.digest(ascii(headers).encode() + (page.body or b""))


def validators_of(page: Reply) -> tuple[str, str]:
    """A page that was written in the second of its sending may change again under the same date."""
    modified = page.headers.get("Last-Modified", "")
    return page.headers.get("ETag", ""), "" if modified == page.headers.get("Date") else modified


def facts_of(page: Reply, fingerprint: str) -> Facts:
    html, charset = decode(page.body or b"", page.headers.get("Content-Type", ""))
    tree, simplified = tree_of(html)
    if simplified:
        crawler.log.warning(notice_of(page.url, simplified))
    tags = link_tags(tree)
    refresh = page.headers.get("Refresh", "")
    links = crawler.find_links(page.url, refresh, tags, charset)
    others = [tag for tag in tags if tag[0] != "a"]
    base = crawler.base_of(others, page.url)
    sources = [href for tag in others for href in sources_of(*tag)]
    embeds = crawler.resolve_all(sources, base, charset).values()
    nofollow = []
    if says("nofollow", others, {"x-robots-tag": "\n".join(page.headers.getlist("X-Robots-Tag"))}):
        nofollow = links
    elif any(has_nofollow(attributes) for _, attributes in tags if "rel" in attributes):
        plain = [tag for tag in tags if "rel" not in tag[1] or not has_nofollow(tag[1])]
        followed = set(crawler.find_links(page.url, refresh, plain, charset))
        nofollow = [link for link in links if link not in followed]
    distinct_embeds = [url for url in dict.fromkeys(embeds) if url]
    robots = page.headers.get("X-Robots-Tag", "")
    return Facts(links, nofollow, distinct_embeds, *validators_of(page), robots, fingerprint)
