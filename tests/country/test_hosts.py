from collections import Counter

import pytest

from crawlrank.country.hosts import Part, is_address, part_of, site_of, tld_country


@pytest.mark.parametrize(
    ("host", "site"),
    [
        ("www.eecs.umich.edu", "umich.edu"),
        ("news.bbc.co.uk", "bbc.co.uk"),
        ("example.com.", "example.com"),
        ("someone.blogspot.com", "blogspot.com"),
        ("www.xn--d1acufc.xn--p1ai", "xn--d1acufc.xn--p1ai"),
        ("intranet", "intranet"),
        ("192.0.2.7", "192.0.2.7"),
        ("[2001:db8::1]", "[2001:db8::1]"),
    ],
)
def test_a_site_is_a_registered_domain(host, site):
    assert site_of(host) == site


@pytest.mark.parametrize(
    ("host", "country"),
    [
        ("www.spiegel.de", "DE"),
        ("spiegel.de.", "DE"),
        ("bbc.co.uk", "GB"),
        ("xn--d1acufc.xn--p1ai", "RU"),
        ("shop.com.co", "CO"),
        ("www.startup.co", ""),
        ("someone.github.io", ""),
        ("europa.eu", ""),
        ("de.wikipedia.org", ""),
        ("192.0.2.77", ""),
        ("pc", ""),
        ("", ""),
    ],
)
def test_tld_country(host, country):
    assert tld_country(host) == country


def test_an_address_is_known_in_any_spelling():
    assert all(map(is_address, ["192.0.2.7", "192.0.2.7.", "3221225991", "0xc0.0x207", "[::1]"]))
    assert not any(map(is_address, ["163.com", "192.0.2.7.example", "cafe.de", ""]))


def test_sites_are_split_seven_one_two():
    parts = Counter(part_of(f"site{n}.com") for n in range(20_000))
    assert [parts[part] / 20_000 for part in Part] == pytest.approx([0.7, 0.1, 0.2], abs=0.01)
