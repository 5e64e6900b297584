"""Rank crawled pages by PageRank: a sparse transition matrix and power iteration.

Example: python pagerank.py crawler.output links.output 0.001
"""

import sys

NEEDS = "pagerank.py needs Python 3.9 and numpy 1.21, or newer"
if sys.version_info < (3, 9):  # noqa: UP036
    sys.exit(NEEDS)
try:
    import argparse
    import os
    import re
    import signal
    from collections.abc import Callable, Iterator
    from contextlib import contextmanager, suppress
    from functools import partial
    from itertools import count, islice
    from pathlib import Path
    from typing import BinaryIO, NamedTuple, NoReturn, Optional, TextIO, Union

    import numpy as np
    from numpy.typing import ArrayLike, NDArray
except (ImportError, KeyboardInterrupt) as error:
    if __name__ != "__main__":
        raise
    sys.exit(130 if isinstance(error, KeyboardInterrupt) else f"{NEEDS}: pip install -U numpy")

DAMPING = 0.85
INITIAL_SCORE = 0.25
PATIENCE = 100  # iterations without progress, after which a threshold is out of reach
MAX_CUTS = 100  # a line with more separators is no link, so that none takes quadratic time
UNLISTED = -1  # the page number of a name that isn't in the URL list

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]
Update = Callable[[Floats], Floats]  # from one number a page to another
Pages = dict[str, int]  # each URL's number


class Failure(Exception):
    """Ends the run with one line: the cause, and the way out."""


# ---- PageRank ----


class Transition(NamedTuple):
    """A sparse matrix. Row p holds the pages that link to p, in rising order.

    The links 1->0, 2->0 and 0->2 give sources [1, 2, 0], rows [0, 2] and starts [0, 2].
    """

    size: int  # how many rows there are
    sources: Ints  # the rows end to end, so one entry for each distinct link
    rows: Ints  # the rows that aren't empty
    starts: Ints  # where each of those starts in `sources`


def transition(sources: Ints, targets: Ints, size: int) -> Transition:
    """The matrix of these links, each counted once. Targets are below `size`; sources any page."""
    # Each link becomes one number: the target in its upper 32 bits, the source in its lower.
    links = (targets.astype(np.int64) << 32) | sources.astype(np.int32)
    links.sort()  # so by target, and then by source
    repeats = np.flatnonzero(links[1:] == links[:-1])
    links = np.delete(links, repeats)
    starts = np.searchsorted(links, np.arange(size + 1, dtype=np.int64) << 32)
    rows = np.flatnonzero(starts[1:] > starts[:-1])
    return Transition(size, links & (2**32 - 1), rows, starts[rows])


def inflow(matrix: Transition, shares: Floats) -> Floats:
    """The matrix times a vector: for each row, the sum of its pages' shares."""
    sums = np.zeros(matrix.size)
    # reduceat adds up the stretch from each start to the next.
    sums[matrix.rows] = np.add.reduceat(shares.take(matrix.sources), matrix.starts)
    return sums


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
    scores: Floats, advance: Update, threshold: float, iterations: Optional[int], progress: bool
) -> tuple[Floats, int]:
    """The scores once none changes by `threshold`, or after `iterations`; and how many it took."""
    least_total = np.inf
    last_progress = 0
    for iteration in count(1):
        new = advance(scores)
        change = np.abs(new - scores)
        scores = new
        if progress:
            say(f"iteration {iteration}: change {change.max():.1e}", end="\r")
        if iterations:
            if iteration == iterations:
                break
        elif change.max() < threshold:
            break
        elif change.sum() < least_total:  # it falls at every step, until only rounding is left
            least_total = change.sum()
            last_progress = iteration
        elif iteration - last_progress >= PATIENCE:
            floor = f"scores keep changing by {change.max():.2g}"
            raise Failure(f"THRESHOLD is out of reach: {floor}; raise it, or give --iterations")
    return scores, iteration


# ---- Reading ----

SPACE = re.compile(r"\s+")
COMMA = re.compile(r"[,;|]|->")
BRACKETED = re.compile(r"[(\[](.*)[)\]],?")
QUOTED = re.compile(r"u?(['\"])(.*)\1")
COLUMN = re.compile(r"[^\s,;|]+")
NO_NAME = re.compile(r"$|#(\s|$|https?://)")  # a blank line, or a comment
TITLE = re.compile(r"[^./]*|[^/ ]* [^/]*")  # a word without a dot, or several words; no slash
BACKWARDS = re.compile(r"(?i)\W*(target|to|dst|dest(ination)?)(.?url|.?page)?\W+(source|from|src)")


def read_pages(path: str) -> Pages:
    """The number of each distinct name in the URL list, in file order."""
    with reading(path) as file:
        names = [name for name in dict.fromkeys(map(trimmed, file)) if not NO_NAME.match(name)]
    urls = [name for name in names if not TITLE.fullmatch(name)]
    if 0 < len(urls) < len(names) and all("://" in url for url in urls):  # or `A` may be a page
        say(f"pagerank: {path}: lines that are no URL: {len(names) - len(urls)}; skipped")
        names = urls
    if not names:
        raise Failure(f"{path} lists no pages; give the crawler's URL list first, then its links")
    return {name: number for number, name in enumerate(names)}


def read_links(path: str, pages: Pages) -> tuple[Ints, Ints, int]:
    """The sources and targets of the links between listed pages, and how many were dropped."""
    sources, targets = read_pairs(path, pages)
    kept = (sources != UNLISTED) & (targets != UNLISTED)
    if len(sources) and np.all(sources == UNLISTED):
        advice = "give URLS, then LINKS (are they swapped?), with each URL spelled alike in both"
        raise Failure(f"no link in {path} starts at a listed page; {advice}")
    if len(sources) and len(pages) > 1 and not kept.any():
        say(f"pagerank: no link in {path} ends at a listed page; all tie")
    return sources[kept], targets[kept], int(np.sum(~kept))


def read_pairs(path: str, pages: Pages) -> tuple[Ints, Ints]:
    """Each line's source and target. Only what isn't simply `a b` is left to parse_link."""
    words = [name for name in pages if name.split() == [name]]  # others may read two ways
    # The keys are the two halves of such a line, so the line needn't be stripped.
    line_starts = {word + " ": pages[word] for word in words}
    line_ends = {word + "\n": pages[word] for word in words}
    start = ""  # the last line's first half; so the first line looks up its source
    sources = []
    targets = []
    strays = []
    with reading(path) as file:
        for number, line in enumerate(file, 1):
            rest = line.removeprefix(start)
            if rest == line:  # it starts differently, so it has a new source
                name, _, rest = line.partition(" ")
                start = name + " "
                source = line_starts.get(start)
            target = line_ends.get(rest)
            if source is not None and target is not None:
                sources.append(source)
                targets.append(target)
            elif trimmed(line).strip(",;"):  # neither blank, nor a spreadsheet's empty row
                link = parse_link(trimmed(line), pages)
                if link:
                    sources.append(link[0])
                    targets.append(link[1])
                else:
                    strays.append((number, len(COLUMN.findall(line))))
    if strays:
        report_strays(path, strays, len(sources))
    return np.fromiter(sources, np.int32), np.fromiter(targets, np.int32)


def report_strays(path: str, strays: list[tuple[int, int]], pairs: int) -> None:
    """Skip the lines that aren't a pair, unless most aren't. Each is (line number, columns)."""
    numbers, columns = zip(*strays)
    fault = f"{path}: lines that aren't a pair: {len(strays)}, first at line {numbers[0]}"
    if pairs and len(strays) <= max(pairs, 10):
        say(f"pagerank: {fault}; skipped")
    elif columns[-1] > 2:
        raise Failure(f"{fault}; remove the third column, for links have no weights")
    else:
        raise Failure(f"{fault}; LINKS needs SOURCE TARGET lines (are the files swapped?)")


def parse_link(line: str, pages: Pages) -> Optional[tuple[int, int]]:
    """A line's pages, if it is a pair. URLs hold separators too, so every cut is tried."""
    words = line.split(maxsplit=2)
    if len(words) == 2 and words[0] in pages and words[1].startswith(("http://", "https://")):
        return pages[words[0]], pages.get(words[1], UNLISTED)  # common, and needs no search
    bracketed = BRACKETED.fullmatch(line)
    inside = bracketed[1] if bracketed else ""
    forms = [
        (inside, COMMA),  # (a, b)
        (line, SPACE),  # a b
        (line, COMMA),  # a,b
        (line.rstrip(",;"), COMMA),  # a,b,, from a spreadsheet
        (inside, SPACE),  # (a b)
    ]
    unlisted = []  # clear pairs, but with an end that isn't listed
    for text, separator in forms:
        pairs = readings(text, separator, pages)
        listed = {pair for pair in pairs if UNLISTED not in pair}
        if len(listed) > 1:
            raise Failure(f"the link {line!r} reads two ways; put each end in quotes")
        if listed:
            return listed.pop()
        if len(pairs) == 1:
            unlisted += pairs
    if BACKWARDS.match(line):
        raise Failure(f"the header {line!r} puts targets first; swap the two columns")
    return max(unlisted, default=None)  # UNLISTED is -1, so a listed source wins


def readings(text: str, separator: re.Pattern[str], pages: Pages) -> list[tuple[int, int]]:
    """The pages on the two sides of each separator within the text."""
    cuts = list(islice(separator.finditer(text, 1, len(text) - 1), MAX_CUTS + 1))
    if len(cuts) > MAX_CUTS:
        return []
    return [(page_in(text[: c.start()], pages), page_in(text[c.end() :], pages)) for c in cuts]


def page_in(field: str, pages: Pages) -> int:
    """The page that one end of a link names, as it stands or else inside its quotes."""
    field = field.strip()
    quoted = QUOTED.fullmatch(field)
    if quoted and field not in pages:
        field = quoted[2]
    return pages.get(field, UNLISTED)


@contextmanager
def reading(path: str) -> Iterator[TextIO]:
    """A UTF-8 file. Whatever keeps it from being read becomes a Failure."""
    try:
        with Path(path).open(encoding="utf-8") as file:
            yield file
    except UnicodeError:
        raise Failure(f"{path} is UTF-16, another encoding or not text; save it as UTF-8") from None
    except OSError as error:
        raise Failure(f"can't read {path}: {error.strerror}; check the path") from None


def trimmed(line: str) -> str:
    """The line without a byte-order mark or whitespace around it."""
    if "\0" in line:  # UTF-16 can pass for UTF-8, but for these
        raise UnicodeError
    return line.replace("\N{BYTE ORDER MARK}", "").strip()


# ---- Writing ----


def format_scores(scores: Floats) -> list[str]:
    """The scores as they are printed."""
    return [f"{score:.10g}" for score in scores.tolist()]


def falling_order(printed: ArrayLike) -> Ints:
    """Page numbers by falling printed score, ties in page order."""
    return np.argsort(-np.asarray(printed, float), kind="stable")


@contextmanager
def replacing(path: Union[str, os.PathLike[str]]) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only once it is whole, and keeps its mode."""
    if is_stream(Path(path)):
        with Path(path).open("ab") as file:
            yield file
        return
    target = Path(os.path.realpath(path))  # a symbolic link stays, and its file is replaced
    draft = target.with_name(f".{os.urandom(8).hex()}.draft")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def is_stream(path: Path) -> bool:
    """Whether this is a device, a pipe or a file that the shell has opened, such as /dev/fd/1."""
    if re.fullmatch(r"/dev/std(out|err)|/(dev|proc/\w+)/fd/\d+", str(path.absolute())):
        return True
    return path.exists() and not path.is_file()


def say(message: str, end: str = "\n") -> None:
    """Tell the user, without any URL's password. A closed stderr is no reason to stop."""
    masked = re.sub(r"(://[^\s:/]*:)\S*@", r"\1***@", message)
    with suppress(OSError):
        os.write(2, (masked + end).encode(errors="replace"))


# ---- The command ----


class Parser(argparse.ArgumentParser):
    """An argument parser whose complaints are one line long."""

    def error(self, message: str) -> NoReturn:
        say(f"pagerank: error: {message}")
        sys.exit(2)


def parse_arguments() -> argparse.Namespace:
    parser = Parser(description=__doc__)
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

    def advance(scores: Floats) -> Floats:
        spread = args.dangling != "drop"
        return step(scores, outlinks, partial(inflow, matrix), args.damping, spread)

    start = np.full(len(pages), 1 / len(pages) if args.init == "uniform" else INITIAL_SCORE)
    progress = os.isatty(2) and not args.quiet
    scores, iterations = power_iteration(start, advance, args.threshold, args.iterations, progress)

    urls = list(pages)
    printed = format_scores(scores)
    lines = [f"{urls[page]} {printed[page]}\n" for page in falling_order(printed)]
    try:
        with replacing(args.output) as file:
            file.write("".join(lines).encode())
    except OSError as error:
        raise Failure(f"can't write {args.output}: {error.strerror}; change --output") from None
    if not args.quiet:
        graph = f"{len(pages):,} pages, {len(matrix.sources):,} links, {dropped:,} links dropped"
        say(f"{graph}, {iterations} iterations, sum {scores.sum():.3f}; {args.output} begins:")
        say("".join(lines[:5]), end="")


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # tidy up as after Ctrl-C
    try:
        rank_files(parse_arguments())
    except Failure as failure:
        say(f"pagerank: {failure}")
        sys.exit(1)
    except KeyboardInterrupt:
        say("pagerank: interrupted")
        sys.exit(130)


if __name__ == "__main__":
    main()
