"""List the pages that contain all the words, those of highest PageRank first.

crawlrank search site.corpus machine learning --top 10
"""

from __future__ import annotations

import argparse
import json
import os
import re
import sys
from typing import TYPE_CHECKING

from crawlrank.engines.interface import add_spark_option, open_engine
from crawlrank.errors import Usage

if TYPE_CHECKING:
    from crawlrank.corpus.reading import Hit
    from crawlrank.corpus.snippet import Snippet


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", metavar="CORPUS", help="a folder made by `crawlrank build`")
    parser.add_argument("words", nargs="+", metavar="WORD")
    parser.add_argument("--top", type=int, default=100, metavar="N", help="default: 100")
    parser.add_argument(
        "--json", action="store_true", help="print a JSON list, with titles and snippets"
    )
    add_spark_option(parser)


def run(args: argparse.Namespace) -> None:
    if args.top < 1:
        raise Usage("--top must be 1 or more")

    from crawlrank.corpus.reading import Corpus

    corpus, text = Corpus(args.corpus), " ".join(args.words)
    query = corpus.parse(text)
    if args.spark and query.words:
        with open_engine(args.spark) as engine:
            hits = corpus.search_with(engine, text, args.top)
    else:
        hits = corpus.search(text, args.top)

    if notice := notice_for(query.words, query.ignored, bool(hits)):
        print(notice, file=sys.stderr)
    if args.json:
        print(json.dumps([hit.as_json() for hit in hits], indent=2))
    elif sys.stdout.isatty():
        sys.stdout.writelines(map(for_terminal, hits))
    else:
        sys.stdout.write("".join(f"{hit.url} {hit.rank:.10g}\n" for hit in hits))


def notice_for(words: tuple[str, ...], ignored: tuple[str, ...], found: bool) -> str:
    if not words:
        only = f"only stop words ({', '.join(ignored)})" if ignored else "no letters or digits"
        return f"The query has {only}; add a word to search for."
    lines = [f"Ignored stop words: {', '.join(ignored)}."] if ignored else []
    if not found:
        lines.append(f"No page contains {'all of: ' if len(words) > 1 else ''}{', '.join(words)}.")
    return "\n".join(lines)


def for_terminal(hit: Hit) -> str:
    lines = [
        styled(hit.title or hit.url, "1"),
        f"{styled(hit.url, '36')}  {styled(f'rank {hit.rank:.4g}', '2')}",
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
