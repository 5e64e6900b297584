"""Rank crawled pages by PageRank: a sparse transition matrix and power iteration.

Example: python pagerank.py crawler.output links.output 0.001
"""

from __future__ import annotations

import argparse
import gc
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count, islice
from pathlib import Path
from threading import Lock, Thread
from typing import Any, BinaryIO, TypeVar

if __name__ == "__main__":  # importing numpy is half of a small run, so make it cheaper
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle BLAS threads spin on our cores
    gc.disable()  # nothing here makes reference cycles

import numpy as np
from numpy.typing import NDArray

DAMPING = 0.85
INITIAL_SCORE = 0.25
PATIENCE = 100  # iterations without progress, after which a threshold is out of reach
BLOCK_BYTES, BAND_LINKS = 1_500_000, 250_000  # work comes in pieces that stay in the CPU cache
KEY_BYTES = 256  # longer names are rare, and are looked up one at a time
MAX_CUTS = 100  # a line with more separators is no pair, so that none takes quadratic time
UNLISTED, BLANK, NO_PAIR = -1, -2, -3  # these stand where a line has no page number to give

BOM = "\ufeff".encode()
SPACE, COMMA = re.compile(rb"\s+"), re.compile(rb"[,;|]|->")
BRACKETED, QUOTED = re.compile(rb"[(\[](.*)[)\]],?"), re.compile(rb"u?(['\"])(.*)\1")
BACKWARDS = re.compile(rb"(?i)\W*(target|to|dst|dest(ination)?)(.?url)?\W+(source|from|src)\S*")

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]
Update = Callable[[Floats], Floats]  # from one number a page to another
Result = TypeVar("Result")


class Failure(Exception):
    """Ends the run with one line: the cause, and the way out."""


def step(scores: Floats, outlinks: Ints, gather: Update, damping: float, spread: bool) -> Floats:
    """One iteration. `gather(shares)` sums, for each page, the shares of those that link to it.

    new[p] = (1 - d) / N + d * (sum of old[q] / outlinks(q) over q linking to p
                                + sum of old[dangling] / N)
    """
    pages = len(scores)
    shares = scores / np.maximum(outlinks, 1)
    dangling = scores[outlinks == 0].sum() if spread else 0.0
    return (1 - damping) / pages + damping * (gather(shares) + dangling / pages)


def power_iteration(
    scores: Floats, advance: Update, threshold: float, iterations: int | None, progress: bool
) -> tuple[Floats, int]:
    """The scores once none changes by `threshold`, or after `iterations`; and how many it took."""
    least_total, last_progress = np.inf, 0
    for iteration in count(1):
        old, scores = scores, advance(scores)
        change = np.abs(scores - old)
        if progress:
            print(f"iteration {iteration}: change {change.max():.1e}", end="\r", file=sys.stderr)
        if iteration == iterations or (not iterations and change.max() < threshold):
            break
        # Damping shrinks the total change at every step, until only rounding error is left.
        if change.sum() < least_total:
            least_total, last_progress = change.sum(), iteration
        elif not iterations and iteration - last_progress >= PATIENCE:
            floor = f"scores keep changing by {change.max():.2g}"
            raise Failure(f"THRESHOLD is out of reach: {floor}; raise it, or give --iterations")
    return scores, iteration


@dataclass(frozen=True)
class Transition:
    """Sparse rows, one a target page: row p holds the pages that link to p, in rising order."""

    size: int  # rows, empty ones included
    sources: Ints  # the rows end to end, so one entry for each distinct link
    rows: Ints  # the rows that aren't empty
    bounds: Ints  # rows[i] is sources[bounds[i] : bounds[i + 1]]


def transition(sources: Ints, targets: Ints, size: int) -> Transition:
    """The matrix of these links, each counted once. Targets are below `size`; sources any page."""
    links = targets.astype(np.int64) << 32 | sources.astype(np.int32, copy=False)
    threaded_sort(links)  # by target and then by source, since each link is one number
    links = np.delete(links, np.flatnonzero(links[1:] == links[:-1]))
    bounds = np.searchsorted(links, np.arange(size + 1, dtype=np.int64) << 32)
    rows = np.flatnonzero(np.diff(bounds))
    links &= 0xFFFFFFFF
    return Transition(size, links, rows, np.append(bounds[rows], len(links)))


def inflow(matrix: Transition, shares: Floats, threads: bool = False) -> Floats:
    """For each row, the sum of its pages' shares. No bit of it depends on the other rows."""
    sums = np.zeros(matrix.size)

    def add_band(band: tuple[int, int]) -> None:
        rows, bounds = matrix.rows[band[0] : band[1]], matrix.bounds[band[0] : band[1] + 1]
        flows = shares.take(matrix.sources[bounds[0] : bounds[-1]], mode="wrap")  # fastest
        sums[rows] = np.add.reduceat(flows, bounds[:-1] - bounds[0])

    firsts = np.searchsorted(matrix.bounds, range(0, len(matrix.sources), BAND_LINKS))
    bands = list(zip(firsts, [*firsts[1:], len(matrix.rows)]))
    list(threaded_map(add_band, bands) if threads and len(bands) > 1 else map(add_band, bands))
    return sums


# That is all of PageRank. The rest reads two files, fast and as people save them, and writes one.


def threaded_map(function: Callable[[Any], Result], items: Iterable[Any]) -> list[Result]:
    """Map on two cores. Unlike a pool's, each thread draws its own item, so has it in cache."""
    jobs, turn = enumerate(items), Lock()
    results: dict[int, Result] = {}
    errors: list[BaseException] = []

    def next_job() -> tuple[int, Any] | None:
        with turn:
            return None if errors else next(jobs, None)

    def work() -> None:
        try:
            results.update((number, function(item)) for number, item in iter(next_job, None))
        except BaseException as error:  # Ctrl-C too must stop both threads
            errors.append(error)

    helper = Thread(target=work, daemon=True)
    helper.start()
    work()
    helper.join(0 if errors else None)
    if errors:
        raise errors[0]
    return [results[number] for number in sorted(results)]


def threaded_sort(numbers: Ints) -> None:
    """Sort in place: the lower half and the upper half on a core each."""
    if half := len(numbers) // 2:
        numbers.partition(half)
        threaded_map(np.ndarray.sort, [numbers[:half], numbers[half:]])


def read_blocks(path: str) -> Iterator[bytes]:
    """A UTF-8 file in blocks of whole lines, each line ending in a plain newline."""
    with Path(path).open("rb") as file:
        while block := file.read(BLOCK_BYTES) + file.readline():
            valid = block.isascii() or block.decode(errors="ignore").encode() == block
            if not valid or b"\0" in block:
                raise Failure(f"{path} is UTF-16, another encoding or not text; save it as UTF-8")
            if b"\r" in block or BOM[:1] in block:  # looking for one byte costs next to nothing
                block = block.replace(BOM, b"").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            yield block if block.endswith(b"\n") else block + b"\n"


def read_pages(path: str) -> dict[bytes, int]:
    """The number of each distinct name in the URL list, in file order."""
    pages: dict[bytes, int] = {}
    for block in read_blocks(path):
        for name in filter(None, map(bytes.strip, block.split(b"\n"))):
            pages.setdefault(name, len(pages))
    if not pages:
        raise Failure(f"{path} lists no pages; give the crawler's URL list first, then its links")
    return pages


def read_links(path: str, pages: dict[bytes, int]) -> tuple[Ints, Ints, int]:
    """The sources and targets of the links between listed pages, and how many were dropped."""
    blocks = threaded_map(partial(parse_block, table=NameTable(pages)), read_blocks(path))
    sources, targets = np.hstack([np.empty((2, 0), np.int32), *blocks])
    kept = (sources >= 0) & (targets >= 0)
    pairs, skipped = int(np.sum(sources >= UNLISTED)), np.flatnonzero(sources == NO_PAIR)
    if pairs and sources.max() == UNLISTED:
        advice = "give URLS, then LINKS (are they swapped?), with each URL spelled alike in both"
        raise Failure(f"no link in {path} starts at a listed page; {advice}")
    if len(skipped):
        fault = f"{path}: lines that aren't a pair: {len(skipped)}, first at line {skipped[0] + 1}"
        if not pairs or len(skipped) > max(pairs, 10):  # more than a few strays: another format
            raise Failure(f"{fault}; LINKS needs SOURCE TARGET lines (are the files swapped?)")
        print(f"pagerank: {fault}; skipped", file=sys.stderr)
    if pairs and len(pages) > 1 and not kept.any():
        print(f"pagerank: no link in {path} ends at a listed page; all tie", file=sys.stderr)
    return sources[kept], targets[kept], pairs - int(kept.sum())


def parse_link(line: bytes, pages: dict[bytes, int]) -> tuple[int, int]:
    """The ends of `a b`, `a,b` or `('a', 'b')`.

    A URL may itself hold a separator, so the right cut is the one that leaves two listed pages.
    """
    inner = bracketed[1] if (bracketed := BRACKETED.fullmatch(line)) else b""
    row = line.rstrip(b",;")  # spreadsheets pad their rows with separators
    best = (NO_PAIR, NO_PAIR) if row else (BLANK, BLANK)
    for text, gap in (inner, COMMA), (line, SPACE), (line, COMMA), (row, COMMA), (inner, SPACE):
        cuts = [cut.span() for cut in islice(gap.finditer(text, 1, len(text) - 1), MAX_CUTS + 1)]
        if not 0 < len(cuts) <= MAX_CUTS:
            continue
        readings = [(page_in(text[:i], pages), page_in(text[j:], pages)) for i, j in cuts]
        listed = {ends for ends in readings if UNLISTED not in ends}
        if len(listed) > 1:
            raise Failure(f"the link {line.decode()!r} reads two ways; put each end in quotes")
        if listed:
            return listed.pop()
        if len(readings) == 1:
            best = max(best, readings[0])
    if BACKWARDS.fullmatch(line):
        raise Failure(f"the header {line.decode()!r} puts targets first; swap the two columns")
    return best


def page_in(field: bytes, pages: dict[bytes, int]) -> int:
    """The page that one end of a link names, as it stands or else inside its quotes."""
    field = field.strip()
    if field not in pages and (quoted := QUOTED.fullmatch(field)):
        field = quoted[2]
    return pages.get(field, UNLISTED)


class NameTable:
    """Looks up many names at once, where a dict would take most of the run to do them singly.

    A hash only proposes a page: the bytes are then compared. Names too long for a key, or whose
    slot is taken, go in a smaller table, `rest`; those it can't hold either are left to the dict.
    """

    def __init__(self, pages: dict[bytes, int], last: bool = False) -> None:
        self.pages, self.has_spaces = pages, any(ord(" ") in name for name in pages)
        names, lengths = list(pages), np.fromiter(map(len, pages), int)
        usual = lengths.max() if last else np.sort(lengths)[len(names) * 9 // 10]
        self.width = min(int(usual) // 8 * 8 + 8, KEY_BYTES)  # a key is a name padded with zeros
        self.keys = np.array(names, f"S{self.width}").view(np.uint64).reshape(len(names), -1)
        self.masks = (np.tri(self.width + 1, self.width, -1, np.uint8) * 255).view(np.uint64)
        self.numbers = np.array([*pages.values(), UNLISTED], np.int32)
        self.bits = len(names).bit_length() + (5 if last else 3)  # most slots stay empty
        slots, rows = self.slots(self.keys), np.arange(len(names))
        self.rows = np.full(1 << self.bits, -1, np.int32)
        self.rows[slots[::-1]] = rows[::-1]  # early pages win, as most links lead to them
        left = [names[i] for i in rows[(self.rows[slots] != rows) | (lengths >= self.width)]]
        self.rest = NameTable({n: pages[n] for n in left}, last=True) if left and not last else None

    def slots(self, keys: Ints) -> Ints:
        """Multiplicative hashing, by powers of the golden ratio's first 64 bits."""
        factors = np.full(self.width // 8, 0x9E3779B97F4A7C15, np.uint64).cumprod()
        return np.asarray(np.einsum("ij,j->i", keys, factors) >> (64 - self.bits), np.int64)

    def find(self, block: bytes, starts: Ints, ends: Ints) -> Ints:
        """The page number of each block[start:end]. The block ends in KEY_BYTES of padding."""
        windows = np.ndarray(len(block) - self.width, f"V{self.width}", block, strides=(1,))
        keys = windows[starts].view(np.uint64).reshape(-1, self.width // 8)
        keys &= self.masks.take(ends - starts, axis=0, mode="clip")
        rows = self.rows.take(self.slots(keys))
        keys[rows == -1] = self.keys[-1]  # an empty slot means unlisted, with no need to compare
        found, unsure = self.numbers.take(rows), ends - starts >= self.width
        unsure[np.flatnonzero(keys != self.keys.take(rows, 0, mode="wrap")) // keys.shape[1]] = True
        if self.rest:
            found[unsure] = self.rest.find(block, starts[unsure], ends[unsure])
        else:
            spans = zip(starts[unsure].tolist(), ends[unsure].tolist())
            found[unsure] = [self.pages.get(block[start:end], UNLISTED) for start, end in spans]
        return found


def parse_block(block: bytes, table: NameTable) -> Ints:
    """Each line's source and target. Plain `a b` lines are read at once, others by parse_link."""
    text, padded = np.frombuffer(block, np.uint8), block + bytes(KEY_BYTES)
    gaps = np.flatnonzero(text <= ord(" "))
    newlines = np.flatnonzero(text[gaps] == ord("\n"))
    ends, middles = gaps[newlines], gaps[newlines - 1]
    starts = np.append(0, ends[:-1] + 1)
    plain = (text[middles] == ord(" ")) | (text[middles] == ord("\t"))
    plain &= np.diff(newlines, prepend=-1) == 2
    sources, targets = links = np.full((2, len(ends)), UNLISTED, np.int32)
    sources[plain] = table.find(padded, starts[plain], middles[plain])
    targets[plain] = table.find(padded, middles[plain] + 1, ends[plain])
    # A crawl links to many http URLs that it never reached, and those lines read no other way.
    unreached = (text.take(middles + 1, mode="clip") == ord("h")) & (not table.has_spaces)
    links[:, starts == ends] = BLANK
    others = (sources == UNLISTED) | (targets == UNLISTED) & ~unreached
    spans = zip(starts[others].tolist(), ends[others].tolist())
    parsed = [parse_link(block[start:end].strip(), table.pages) for start, end in spans]
    links[:, others] = np.transpose(parsed)
    return links


def format_scores(scores: Floats) -> list[str]:
    """The scores as they are printed."""
    return [f"{score:.10g}" for score in scores.tolist()]


def falling_order(printed: Iterable[str]) -> Ints:
    """Page numbers by falling printed score, ties in page order."""
    return np.argsort(-np.fromiter(map(float, printed), float), kind="stable")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only once it is whole."""
    if Path(path).parent == Path("/dev") or (Path(path).exists() and not Path(path).is_file()):
        with Path(path).open("ab") as file:  # a device or a pipe is written to, never replaced
            yield file
        return
    target = os.path.realpath(path)
    draft = Path(f"{target}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def parse_arguments() -> argparse.Namespace:
    # Without argparse's usage block, each complaint is one line.
    parser = argparse.ArgumentParser("pagerank", argparse.SUPPRESS, __doc__)
    add = parser.add_argument
    add("urls", metavar="URLS", help="the pages, one URL a line")
    add("links", metavar="LINKS", help="the links, one SOURCE TARGET a line")
    add("threshold", metavar="THRESHOLD", type=float, help="stop once every change is below this")
    add("--damping", type=float, default=DAMPING, help="d in the formula (%(default)s)")
    add("--init", choices=["0.25", "uniform"], help="start each score at 0.25 (default) or 1/N")
    add("--dangling", choices=["spread", "drop"], help="spread (default) or drop dead ends' score")
    add("--iterations", type=int, metavar="N", help="run exactly N, whatever THRESHOLD is")
    add("--output", default="pagerank.output", help="where URL SCORE lines go (%(default)s)")
    add("-q", "--quiet", action="store_true", help="print only warnings and errors")
    args = parser.parse_args()
    if not 0 < args.threshold < np.inf:
        parser.error("THRESHOLD must be a number above 0, such as 0.001")
    if not 0 <= args.damping <= 1:
        parser.error("--damping must be from 0 to 1")
    if args.iterations is not None and args.iterations < 1:
        parser.error("--iterations must be 1 or more")
    if os.path.realpath(args.output) in map(os.path.realpath, [args.urls, args.links]):
        parser.error(f"the output would replace the input {args.output}; give another --output")
    return args


def rank_files(args: argparse.Namespace) -> None:
    """Read the graph, rank it, write the scores and sum up."""
    pages = read_pages(args.urls)
    sources, targets, dropped = read_links(args.links, pages)
    matrix = transition(sources, targets, len(pages))
    outlinks = np.bincount(matrix.sources, minlength=len(pages))
    gather, spread = partial(inflow, matrix, threads=True), args.dangling != "drop"
    advance = partial(step, outlinks=outlinks, gather=gather, damping=args.damping, spread=spread)
    start = np.full(len(pages), 1 / len(pages) if args.init == "uniform" else INITIAL_SCORE)
    progress = sys.stderr.isatty() and not args.quiet
    scores, iterations = power_iteration(start, advance, args.threshold, args.iterations, progress)
    printed = format_scores(scores)
    lines = [b"%s %s\n" % (url, score.encode()) for url, score in zip(pages, printed)]
    lines = [lines[page] for page in falling_order(printed).tolist()]
    try:
        with replacing(args.output) as file:
            file.write(b"".join(lines))
    except OSError as error:
        raise Failure(f"can't write {args.output}: {error.strerror}; change --output") from None
    if not args.quiet:
        graph = f"{len(pages):,} pages, {len(matrix.sources):,} links, {dropped:,} links dropped"
        outcome = f"{iterations} iterations, sum {scores.sum():.3f}; {args.output} begins:\n"
        print(f"{graph}, {outcome}", b"".join(lines[:5]).decode(), sep="", end="", file=sys.stderr)


def main() -> None:
    gc.freeze()  # or Python's exit searches all of numpy for garbage, a tenth of a small run
    np.empty(30 << 20, np.uint8)  # once it has freed this much, malloc reuses each block's memory
    try:
        rank_files(parse_arguments())
    except Failure as failure:
        sys.exit(f"pagerank: {failure}")
    except OSError as error:
        sys.exit(f"pagerank: can't read {error.filename}: {error.strerror}; check the path")
    except KeyboardInterrupt:
        print("pagerank: interrupted", file=sys.stderr)
        sys.exit(130)


if __name__ == "__main__":
    main()
