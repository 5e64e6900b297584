"""Stand-in sites and addresses. The addresses are text to look up in DB-IP's file, and no more."""

from itertools import count

from crawlrank.country.hosts import part_of

ADDRESSES = {
    "AT": "77.116.0.1", "BR": "179.128.0.1", "CN": "36.128.0.1", "CZ": "85.160.0.1",
    "DE": "53.0.0.1", "DK": "83.88.0.1", "ES": "83.32.0.1", "FR": "86.192.0.1",
    "GB": "86.128.0.1", "GR": "94.64.0.1", "HR": "93.136.0.1", "ID": "39.192.0.1",
    "IR": "2.176.0.1", "IT": "79.0.0.1", "JP": "133.0.0.1", "KR": "121.128.0.1",
    "MA": "105.128.0.1", "NL": "145.96.0.1", "NO": "84.208.0.1", "PL": "83.0.0.1",
    "RO": "5.12.0.1", "RU": "5.136.0.1", "SE": "78.64.0.1", "TR": "78.160.0.1",
    "TW": "120.96.0.1", "US": "73.0.0.1", "VN": "14.160.0.1",
}  # fmt: skip


def sites_in(part, pattern="site{}.com"):
    """An endless run of domains that fall in one part of the split."""
    return (site for site in map(pattern.format, count()) if part_of(site) == part)
