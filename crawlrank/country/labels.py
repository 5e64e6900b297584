"""Label each page with the country of its address. No other module reads addresses."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawlrank.country.features import Codes
from crawlrank.country.geoip import LeftOut
from crawlrank.country.hosts import Part, part_of, site_of, tld_country
from crawlrank.country.partitions import Partition, batches
from crawlrank.text.page import host_of


class Origin(NamedTuple):
    """Where a page came from."""

    site: str
    tld: str
    address: str | None
    cdn: bool


@dataclass(frozen=True)
class Survey:
    """A partition's distinct origins, and each page's number among them."""

    origins: list[Origin]
    numbers: NDArray[np.int32]


@dataclass(frozen=True)
class Labels:
    """A few numbers for each labelled page."""

    row: NDArray[np.intp]  # the page's place in the corpus, rising
    site: NDArray[np.int32]
    part: NDArray[np.int8]
    country: Codes
    tld: Codes  # the country that the page's TLD names, or ""
    weight: NDArray[np.float64]  # a site's pages add up to 1

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, which: slice | NDArray[np.bool_]) -> Labels:
        return Labels(*(column[which] for column in vars(self).values()))

    def of(self, part: Part) -> Labels:
        """The pages on one side of the split."""
        return self[self.part == part]

    @property
    def sites(self) -> int:
        """How many sites the pages are on."""
        return len(np.unique(self.site))

    def sites_by_country(self) -> dict[str, float]:
        """How many sites each country has, most first. A site may be shared between several."""
        countries, number = np.unique(self.country, return_inverse=True)
        sites = np.bincount(number, self.weight).round(6)
        order = np.argsort(-sites, kind="stable")
        return dict(zip(countries[order].tolist(), sites[order].tolist(), strict=True))


def survey(partition: Partition) -> Survey:
    """Where a partition's pages came from."""
    seen: dict[tuple[str, str | None, bool], int] = {}
    numbers = [
        seen.setdefault((host_of(url), address, cdn), len(seen))
        for batch in batches(partition, ["url", "ip", "cdn"])
        for url, address, cdn in zip(
            *(batch[name].to_pylist() for name in ("url", "ip", "cdn")), strict=True
        )
    ]
    origins = [Origin(site_of(host), tld_country(host), ip, cdn) for host, ip, cdn in seen]
    return Survey(origins, np.array(numbers, np.int32))


def label(
    surveys: Iterable[Survey], country_of: Callable[[str | None], str]
) -> tuple[Labels, Counter[str]]:
    """The labels of a corpus's pages, and how many are left out for each reason."""
    country_of = cache(country_of)
    sites: dict[str, int] = {}
    left_out: Counter[str] = Counter()
    columns = [(np.empty(0, np.int32), np.empty(0, "U2"), np.empty(0, "U2"))]
    for found in surveys:
        origins, numbers = found.origins, found.numbers
        verdicts = [LeftOut.CDN if o.cdn else country_of(o.address) for o in origins]
        for verdict, pages in zip(verdicts, np.bincount(numbers).tolist(), strict=True):
            if isinstance(verdict, LeftOut):
                left_out[verdict] += pages
        columns.append(
            (
                np.array([sites.setdefault(o.site, len(sites)) for o in origins], "i4")[numbers],
                np.array(["" if isinstance(v, LeftOut) else v for v in verdicts], "U2")[numbers],
                np.array([o.tld for o in origins], "U2")[numbers],
            )
        )
    site, country, tld = map(np.concatenate, zip(*columns, strict=True))
    row = np.flatnonzero(country != "")
    site = site[row]
    part = np.array([part_of(name) for name in sites], np.int8)[site]
    return Labels(row, site, part, country[row], tld[row], 1 / np.bincount(site)[site]), left_out
