"""What one crawl consists of: its pages, the records that count, and the URLs yet to be checked."""

from collections import Counter, deque
from collections.abc import Iterator

import crawler
from crawler import Skip
from crawlrank.crawl.notes import Kind
from crawlrank.crawl.pages import Result
from crawlrank.crawl.store import Entry, Place

NOFOLLOW = "nofollow"


class Ledger:
    """Visits are entered in their turn, so it is the same under any timing."""

    def __init__(self, obeys_nofollow: bool) -> None:
        self.obeys_nofollow = obeys_nofollow
        self.pages: dict[str, Place] = {}  # each page's stored body, by the URL it is listed under
        self.records: dict[Place, None] = {}  # in order
        self.answered: set[str] = set()  # the URLs that have a record
        self.linked: dict[str, None] = {}  # in order
        self.not_followed: set[str] = set()
        self.kept: dict[str, Skip] = {}  # the pages whose earlier copy stands in, and why
        self.checks: Counter[bool] = Counter()  # those with a verdict, by whether they failed
        self.unchecked: dict[str, str] = {}  # URLs, and why

    def enter_visit(self, url: str, result: Result, is_listed: bool) -> None:
        page, facts = result.entry.page, result.facts
        if is_listed and page and facts:
            self.pages[url] = page
            self.answered.discard(page.url)  # its page beats a redirect that it once gave
            links = dict.fromkeys(facts.links)
            for link in facts.nofollow if self.obeys_nofollow else ():
                self.not_followed.add(link)
                del links[link]
            self.linked |= links | dict.fromkeys(facts.embeds)
            if result.failure:
                self.kept[url] = result.failure
        self.linked[result.entry.outcome.hops[-1]] = None  # a redirect may have led to a document
        self.enter(result.entry, is_listed)

    def enter_check(self, entry: Entry) -> None:
        self.enter(entry, is_listed=False)
        hops, skip = entry.outcome.hops, entry.outcome.skip
        if skip and hops[-1] not in self.answered:
            self.unchecked[hops[-1]] = skip.reason
        else:
            self.checks[bool(skip) and entry.outcome.answered == len(hops)] += 1

    def enter(self, entry: Entry, is_listed: bool) -> None:
        """A URL keeps its first reply. Only a listed page keeps its body."""
        new = [place for place in entry.records if place.url not in self.answered]
        kept = [place for place in new if is_listed or place.kind is Kind.OTHER]
        self.records |= dict.fromkeys(kept)
        self.answered.update(place.url for place in kept)
        if entry.records and kept == new:
            self.records[entry.note] = None

    def to_check(self) -> list[str]:
        return [url for url in self.linked if url not in self.answered]

    def unchecked_by_reason(self) -> dict[str, int]:
        reasons = dict.fromkeys(self.not_followed - self.linked.keys(), NOFOLLOW) | self.unchecked
        counts = Counter(reason for url, reason in reasons.items() if url not in self.answered)
        counts.update(f"an earlier copy stands in ({skip.reason})" for skip in self.kept.values())
        return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))

    def changes(self, earlier: dict[str, Entry]) -> Iterator[tuple[str, list[str]]]:
        """The pages that are new, changed and gone since the earlier ones."""
        before = {crawler.identity(url): entry for url, entry in earlier.items()}
        now = {crawler.identity(page.url): page for page in self.pages.values()}
        yield "new", [page.url for key, page in now.items() if key not in before]
        yield (
            "changed",
            [now[key].url for key in now if key in before and before[key].page != now[key]],
        )
        yield "gone", [url for url in earlier if crawler.identity(url) not in now]


def depths_of(graph: crawler.Graph, links: dict[str, list[str]]) -> dict[str, int]:
    """The fewest clicks from a seed to each listed page that links lead to."""
    seeds = (graph.names.get(crawler.identity(seed)) for seed in graph.seeds)
    depths = {seed: 0 for seed in seeds if seed}
    queue = deque(depths)
    while queue:
        source = queue.popleft()
        for target in links[source]:
            if target not in depths:
                depths[target] = depths[source] + 1
                queue.append(target)
    return depths
