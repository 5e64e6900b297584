"""The training report: one HTML page that needs no other file."""

from collections import defaultdict
from dataclasses import dataclass

import jinja2

from crawlrank.country import evaluation, examples, features, fitting, model, summary
from crawlrank.country.evaluation import Evaluation
from crawlrank.country.geoip import LeftOut
from crawlrank.country.hosts import Part
from crawlrank.country.training import Outcome

MATRIX_COUNTRIES = 20
OTHER = "other"


@dataclass(frozen=True)
class Matrix:
    """A confusion matrix: the number of sites, by true and then by guessed country."""

    columns: list[str]
    rows: dict[str, list[float]]


def report(outcome: Outcome, telling: dict[str, list[str]], geoip: str) -> str:
    """The page. `geoip` is the name of the MMDB file."""
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("crawlrank.country", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"count": count, "percent": "{:.1%}".format, "interval": summary.in_words}
    results, labels = outcome.evaluation, outcome.labels
    return pages.get_template("report.html").render(
        geoip=geoip,
        verdict=summary.verdict(outcome),
        judged=summary.can_be_judged(outcome),
        contestants=results and summary.contestants(outcome, results),
        countries=results and results.countries,
        matrix=results and matrix(results),
        labels=labels,
        left_out={reason.value: outcome.left_out[reason] for reason in LeftOut},
        parts={part.name.lower(): labels.of(part) for part in Part},
        fit=outcome.fit,
        model_in_words=summary.model_in_words(outcome),
        partitions=len(outcome.shares),
        telling=telling,
        buckets=features.BUCKETS,
        url_hidden_every=examples.URL_HIDDEN_EVERY,
        trust=model.TRUST,
        max_weights=fitting.MAX_WEIGHTS,
        resamples=evaluation.RESAMPLES,
    )


def count(number: float) -> str:
    """A count of pages or sites. Parts of a site show as a decimal."""
    return f"{number:,.1f}".removesuffix(".0")


def matrix(results: Evaluation) -> Matrix:
    """The confusion matrix of the countries with most test sites; the rest are lumped together."""
    shown = [result.country for result in results.countries[:MATRIX_COUNTRIES]]
    cells: dict[tuple[str, ...], float] = defaultdict(float)
    for pair, sites in results.confusion.items():
        cells[tuple(country if country in shown else OTHER for country in pair)] += sites
    columns = [*shown, OTHER] if any(OTHER in pair for pair in cells) else shown
    rows = {true: [cells[true, guess] for guess in columns] for true in columns}
    return Matrix(columns, {true: row for true, row in rows.items() if any(row)})
