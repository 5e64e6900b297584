"""The training report: one HTML page that needs no other file."""

from collections import defaultdict

import babel
import jinja2

from crawlrank.country import evaluation, examples, features, fitting, model, summary
from crawlrank.country.evaluation import Evaluation
from crawlrank.country.geoip import LeftOut
from crawlrank.country.hosts import Part
from crawlrank.country.training import Outcome

MATRIX_COUNTRIES = 20
FEW_SITES = 10  # a share of fewer is given as a count
NAMES = babel.Locale("en").territories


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
    pages.filters["named"] = name_of
    results, labels = outcome.evaluation, outcome.labels
    commonest = name_of(outcome.fit.model.countries[0])
    return pages.get_template("report.html").render(
        geoip=geoip,
        verdict=summary.verdict(outcome),
        judged=summary.can_be_judged(outcome),
        contestants=results and summary.contestants(commonest, results),
        countries=results and results.countries,
        confusion=results and results.confusion,
        mistakes=results and mistakes(results),
        matrix_countries=MATRIX_COUNTRIES,
        few_sites=FEW_SITES,
        wilson=evaluation.wilson,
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
    )


def count(number: float) -> str:
    """A count of pages or sites. Parts of a site show as a decimal."""
    return "<0.1" if 0 < number < 0.05 else f"{number:,.1f}".removesuffix(".0")


def name_of(code: str) -> str:
    return str(NAMES.get(code, code))


def mistakes(results: Evaluation) -> dict[str, dict[str, float]]:
    """For each country, the number of its sites that were taken for each other one, most first."""
    found: dict[str, dict[str, float]] = defaultdict(dict)
    for (truth, guess), sites in sorted(results.confusion.items(), key=lambda pair: -pair[1]):
        if truth != guess:
            found[truth][guess] = sites
    return found
