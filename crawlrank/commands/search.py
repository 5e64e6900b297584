"""List the pages that contain all the words by falling PageRank, or those that match best.

crawlrank search site.corpus machine learning --top 10
crawlrank search site.corpus --order match '"neural network" OR perceptron -course'
"""

import argparse
import json
import os
import re
import sys

from crawlrank.engines.interface import add_spark_option, open_engine
from crawlrank.errors import Usage
lazy from crawlrank.corpus.addresses import is_address
lazy from crawlrank.corpus.answer import Answer, answer, by_rank
lazy from crawlrank.corpus.reading import Corpus, Hit
lazy from crawlrank.corpus.snippet import Snippet


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", metavar="CORPUS", help="a folder made by `crawlrank build`")
    parser.add_argument(
        "words", nargs="+", metavar="WORD", help='also a "phrase", a -word to leave out, and OR'
    )
    parser.add_argument(
        "--order",
        choices=["rank", "match"],
        default="rank",
        help="rank (the default): exact words, by PageRank; match: the likeliest pages first",
    )
    parser.add_argument("--top", type=int, default=100, metavar="N", help="default: 100")
    parser.add_argument(
        "--json", action="store_true", help="print a JSON list, with titles and snippets"
    )
    add_spark_option(parser)


def prepare(argv: list[str]) -> list[str]:
    """argparse would take `-pickle` for an option, but takes anything with a space for a word."""
    return [f" {word}" if re.match(r"-(?!h$)[^-\d]", word) else word for word in argv]


def run(args: argparse.Namespace) -> None:
    if args.top < 1:
        raise Usage("--top must be 1 or more")

    corpus, text = Corpus(args.corpus), " ".join(args.words).strip()
    is_plain = not is_address(text)
    if args.spark and args.order == "rank" and is_plain and (query := corpus.parse(text)).words:
        with open_engine(args.spark) as engine:
            found = by_rank(query, corpus.search_with(engine, text, args.top))
    else:
        found = answer(corpus, text, args.order, args.top)
    hits = found.hits
    if found.named and found.named not in hits:
        print(f"That address is the page {found.named.url}", file=sys.stderr)
    if hits and found.query.excluded and is_plain:
        print(f"Left out pages with: {', '.join(map(str, found.query.excluded))}.", file=sys.stderr)
    for notice in [*found.notes, *(why_none(found) if is_plain else [])]:
        print(notice, file=sys.stderr)
    if args.json:
        print(json.dumps([hit.as_json() for hit in hits], indent=2))
    elif sys.stdout.isatty():
        sys.stdout.writelines(map(for_terminal, hits))
    else:
        sys.stdout.write("".join(f"{hit.url} {hit.rank:.10g}\n" for hit in hits))


def why_none(found: Answer) -> list[str]:
    query = found.query
    if found.hits:
        return []
    if found.searched and (query.choices or query.excluded):
        return [f"No page matches {found.searched}."]
    if found.searched:
        words = query.words or query.ignored
        return [f"No page contains {'all of: ' if len(words) > 1 else ''}{', '.join(words)}."]
    only = "only words to leave out" if query.excluded else "no letters or digits"
    if query.ignored:
        only = f"only stop words ({', '.join(query.ignored)})"
    return [f"The query has {only}; add a word to search for."]


def for_terminal(hit: Hit) -> str:
    match = "" if hit.score is None else f"match {hit.score:.3g}, "
    lines = [
        styled(hit.title or hit.url, "1"),
        f"{styled(hit.url, '36')}  {styled(f'{match}rank {hit.rank:.4g}', '2')}",
        marked(hit.marked_snippet),
    ]
    return "\n  ".join(filter(None, lines)) + "\n\n"


def marked(snippet: Snippet) -> str:
    return "".join(styled(text, "1;33" if is_match else "") for text, is_match in snippet.pieces())


def styled(text: str, style: str) -> str:
    """Crawled text, without the control characters that a terminal would obey."""
    text = re.sub(r"[\0-\x1f\x7f-\x9f]", "", text)
    text = text.encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding)
    is_plain = not style or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return text if is_plain else f"\x1b[{style}m{text}\x1b[0m"
