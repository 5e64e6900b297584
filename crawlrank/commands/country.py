"""Tell from a page's content in which country it is hosted.

example:
  crawlrank country train corpus --geoip dbip-country-lite.mmdb -o model --report report.html
  crawlrank country predict model page.html crawl.warc.gz
"""

import argparse
import sys
from contextlib import ExitStack
from pathlib import Path

from crawlrank.cli import complain
from crawlrank.commands.build import chosen_sources
from crawlrank.engines.interface import add_spark_option, open_engine
from crawlrank.errors import Failure, Usage
lazy from crawlrank.build.sources import has_listing
lazy from crawlrank.country import training
lazy from crawlrank.country.geoip import open_geoip
lazy from crawlrank.country.model import read_model, write_model
lazy from crawlrank.country.partitions import partitions
lazy from crawlrank.country.prediction import of_sources, predictions
lazy from crawlrank.country.report import report
lazy from crawlrank.country.summary import summary
lazy from crawlrank.country.top_features import top_features
lazy from crawlrank.files import storage

TRAIN = """Learn from a corpus, and print the accuracy on held-out sites.

example:
  crawlrank country train corpus --geoip dbip-country-lite.mmdb -o model --report report.html
"""
PREDICT = """Print URL-or-file, country and probability for each page, separated by tabs.

example:
  crawlrank country predict model page.html crawl.warc.gz
"""


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")

    def action(name: str, description: str) -> argparse.ArgumentParser:
        return actions.add_parser(
            name,
            help=description.partition("\n")[0],
            description=description,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )

    training = action("train", TRAIN)
    training.add_argument("corpus", metavar="CORPUS", help="a folder made by `crawlrank build`")
    training.add_argument(
        "--geoip",
        required=True,
        metavar="FILE.mmdb",
        help="the countries of IP addresses; DB-IP has a free file at db-ip.com",
    )
    training.add_argument("-o", "--output", required=True, metavar="MODEL", help="file to write")
    training.add_argument("--report", metavar="FILE.html", help="also write a report")
    training.add_argument("--no-url", action="store_true", help="don't let the model see URLs")
    add_spark_option(training)

    predicting = action("predict", PREDICT)
    predicting.add_argument("model", metavar="MODEL", help="a file made by `train`")
    predicting.add_argument(
        "sources", nargs="+", metavar="SOURCE", help="an HTML file, or what `crawlrank build` takes"
    )
    predicting.add_argument("--limit", type=int, metavar="N", help="read a listing's first N files")
    predicting.add_argument(
        "--base-url",
        metavar="URL",
        help="a folder of HTML's address, or a listing's, as for `build`",
    )


def run(args: argparse.Namespace) -> None:
    if args.action == "train":
        train(args)
    else:
        predict(args)


def train(args: argparse.Namespace) -> None:
    """Write the model and the report, and print the summary."""
    files = [storage.absolute(name) for name in (args.geoip, args.output, args.report) if name]
    if len(set(files)) < len(files):
        raise Usage("--geoip, -o and --report name the same file twice; give each its own")
    with ExitStack() as stack:
        # Everything is opened first, so that a mistyped name doesn't cost a whole training.
        pages = partitions(args.corpus)
        for output in filter(None, [args.output, args.report]):
            storage.refuse_overwriting(output, [args.corpus])
            storage.check_writable(output)
        country_of = stack.enter_context(open_geoip(args.geoip))
        model_file = stack.enter_context(storage.writing(args.output))
        report_file = args.report and stack.enter_context(storage.writing(args.report))
        engine = stack.enter_context(open_engine(args.spark))

        outcome = training.train(engine, pages, country_of, uses_url=not args.no_url)
        write_model(outcome.fit.model, model_file)
        if report_file:
            telling = top_features(engine, outcome.shares, outcome.fit.model)
            report_file.write(report(outcome, telling, Path(args.geoip).name).encode())
    print(summary(outcome))


def predict(args: argparse.Namespace) -> None:
    """Print a line for each page."""
    model, failures = read_model(args.model), []
    with open_engine(None) as engine:
        if args.base_url or args.limit is not None or has_listing(args.sources):
            results = of_sources(engine, model, chosen_sources(args))
        else:
            results = predictions(engine, model, args.sources)
        for found in results:
            if isinstance(found, Failure):
                failures.append(found)
            else:
                print("{}\t{}\t{:.3f}".format(*found))
    if failures:
        for failure in failures[:-1]:
            complain(failure, 1)
        raise failures[-1]
    if not len(model.weights):
        print(
            f"{args.model} learned nothing from content, so it goes by TLD alone", file=sys.stderr
        )
