"""The picture of a page's neighbourhood: score flows in from the left, and out to the right.

Only the ribbons are SVG. Their labels are HTML rows beside it, which stay legible on a phone.
"""

from dataclasses import dataclass
from typing import NamedTuple

from crawlrank.corpus.reading import Hit
from crawlrank.serve.score import Account

NEIGHBOURS = 6  # named on each side
ROW = 48  # pixels; `.flow li` in site.css has the same height
WIDEST, THINNEST = 40, 1  # a ribbon at its label
LEFT, MIDDLE, RIGHT = 0, 50, 100


class Stream(NamedTuple):
    kind: str  # its colour's class in site.css
    amount: float
    label: str = ""
    page: Hit | None = None


class Ribbon(NamedTuple):
    stream: Stream
    outline: str  # an SVG path


@dataclass(frozen=True)
class Flow:
    inward: list[Ribbon]
    outward: list[Ribbon]
    height: int
    trunk: float  # the height of the bar that stands for the page


def flow_of(account: Account) -> Flow:
    inward, outward = streams_in(account), streams_out(account.page)
    height = ROW * max(len(inward), len(outward))
    trunk = 0.36 * height
    return Flow(
        ribbons(inward, LEFT, height, trunk), ribbons(outward, RIGHT, height, trunk), height, trunk
    )


def streams_in(account: Account) -> list[Stream]:
    named = account.in_links(0, named_count(len(account.sources)))
    streams = [Stream("links", link.brings, page=link.source) for link in named]
    if others := len(account.sources) - len(named):
        amount = account.from_links - sum(link.brings for link in named)
        streams.append(Stream("links others", amount, f"{others:,} more pages"))
    streams.append(Stream("jump", account.from_jump, "Random jump"))
    if account.from_dead_ends:
        streams.append(Stream("dead-ends", account.from_dead_ends, "Dead ends"))
    return streams


def streams_out(page: Hit) -> list[Stream]:
    corpus, targets = page.corpus, page.links_out
    passed_on = corpus.manifest.damping * page.rank
    jump = Stream("jump", page.rank - passed_on, "Random jump")
    if not len(targets):
        return [Stream("dead-ends", passed_on, "Every page alike"), jump]
    each, named = passed_on / len(targets), targets[: named_count(len(targets))].tolist()
    streams = [Stream("out", each, page=corpus.page(number)) for number in named]
    if others := len(targets) - len(named):
        streams.append(Stream("out others", each * others, f"{others:,} more pages"))
    return [*streams, jump]


def named_count(neighbours: int) -> int:
    """One more page would take as much room as naming it."""
    return neighbours if neighbours <= NEIGHBOURS + 1 else NEIGHBOURS


def ribbons(streams: list[Stream], edge: int, height: int, trunk: float) -> list[Ribbon]:
    """Each stream's band, from its label's row to its share of the trunk."""
    amounts = [stream.amount for stream in streams]
    label, top = (height - ROW * (len(streams) - 1)) / 2, (height - trunk) / 2
    drawn = []
    for stream in streams:
        inner = trunk * stream.amount / sum(amounts)
        outer = max(min(inner, WIDEST * stream.amount / max(amounts)), THINNEST)
        ends = (label - outer / 2, label + outer / 2), (top, top + max(inner, THINNEST))
        drawn.append(Ribbon(stream, band(edge, *ends)))
        label, top = label + ROW, top + inner
    return drawn


def band(edge: int, outer: tuple[float, float], inner: tuple[float, float]) -> str:
    bend = (edge + MIDDLE) // 2
    a, b, c, d = (f"{y:.1f}" for y in (outer[0], inner[0], inner[1], outer[1]))
    return f"M{edge} {a}C{bend} {a} {bend} {b} {MIDDLE} {b}V{c}C{bend} {c} {bend} {d} {edge} {d}Z"
