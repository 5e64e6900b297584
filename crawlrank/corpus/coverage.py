"""What a corpus's link report leaves out, in the words of the build, the exports and the site."""

from datetime import datetime

from crawlrank.corpus.layout import CrawlSummary, Manifest

OLD_CORPUS = (
    "This corpus is of format 1, which has no embeds, link texts, ends of redirects or depths, and "
    "no count of unchecked links; build it again to get them."
)
NAMED_CRAWLS = 5


def is_whole(crawl: CrawlSummary) -> bool:
    return crawl["finished"] and not crawl["stopped_at_max"]


def crawl_line(crawl: CrawlSummary) -> str:
    """When a crawl ran, and whether it was whole."""
    name, date = crawl["name"], f"{datetime.fromisoformat(crawl['date']):%Y-%m-%d %H:%M %Z}"
    if not crawl["finished"]:
        return f"The crawl in {name} began {date} and hasn't finished, so pages may be missing."
    extent = "was whole" if is_whole(crawl) else "stopped at MAX, so pages are missing"
    later = " A later run hasn't finished, and is left out." * crawl["has_later_run"]
    return f"The crawl in {name} ended {date} and {extent}.{later}"


def crawl_lines(manifest: Manifest) -> list[str]:
    """Of many crawls, those that fall short are named first."""
    crawls = sorted(manifest.crawls, key=lambda one: is_whole(one) and not one["has_later_run"])
    lines = [crawl_line(crawl) for crawl in crawls[:NAMED_CRAWLS]]
    if others := crawls[NAMED_CRAWLS:]:
        lines.append(
            f"Other crawls: {len(others):,}, of which {sum(map(is_whole, others)):,} whole."
        )
    return lines


def unchecked_total(manifest: Manifest) -> int:
    return sum((manifest.unchecked or {}).values())


def has_whole_crawls(manifest: Manifest) -> bool:
    return manifest.unchecked is not None and all(map(is_whole, manifest.crawls))


def is_complete(manifest: Manifest) -> bool:
    """Whether an empty list of problems means that there are none."""
    return has_whole_crawls(manifest) and not manifest.unchecked


def coverage_lines(manifest: Manifest) -> list[str]:
    if manifest.unchecked is None:
        return [OLD_CORPUS]
    reasons = [f"Unchecked {count:,}: {why}" for why, count in manifest.unchecked.items()]
    return crawl_lines(manifest) + reasons
