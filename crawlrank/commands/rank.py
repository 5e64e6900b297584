"""Run PageRank on a Hadoop-style data set: keyvalue, transition and pr0.

crawlrank rank site -o ranks.tsv
crawlrank rank hdfs:///pagerank --spark yarn --db mysql://me@localhost/PageRank
"""

import argparse
import sys

from crawlrank.commands import destination
from crawlrank.engines.interface import add_spark_option, open_engine
from crawlrank.errors import Usage
lazy from crawlrank.files import storage
lazy from crawlrank.graph.dataset.ranks import rank_dataset
lazy from crawlrank.graph.dataset.reader import FORMATS, find_input, read_dataset


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", metavar="DATASET", help="the folder that holds the three files")
    parser.add_argument("--iterations", type=int, default=10, metavar="N", help="default: 10")
    parser.add_argument("--damping", type=float, default=0.85, metavar="D", help="default: 0.85")
    parser.add_argument(
        "--dangling",
        choices=["spread", "drop"],
        default="spread",
        help="what becomes of the score of a page without out-links (default: spread)",
    )
    destination.add_options(parser)
    add_spark_option(parser)


def run(args: argparse.Namespace) -> None:
    if args.iterations < 1:
        raise Usage("--iterations must be 1 or more")
    if not 0 <= args.damping <= 1:
        raise Usage("--damping must be from 0 to 1")

    with destination.open_destination(args) as out:
        storage.refuse_overwriting(args.output, [find_input(args.dataset, n) for n in FORMATS])
        dataset = read_dataset(args.dataset)
        with open_engine(args.spark) as engine:
            ranked = rank_dataset(
                engine, dataset, args.iterations, args.damping, args.dangling == "spread"
            )
        out.fill(ranked.text(), ranked.rows(), len(ranked.scores))
    if not ranked.links:
        print(
            f"{args.dataset}: transition holds no link, so the ranks tell nothing", file=sys.stderr
        )
    print(
        f"Ranked {len(ranked.scores):,} pages and {ranked.links:,} links; "
        f"iterations: {args.iterations}; mean score: {ranked.scores.mean():.4g}",
        file=sys.stderr,
    )
