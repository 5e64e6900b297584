import pytest
from mmdb_writer import MMDBWriter
from netaddr import IPSet

from crawlrank.country.geoip import LeftOut, open_geoip


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        (
            "dbip-country.mmdb",
            {"53.0.0.1": "DE", "::ffff:53.0.0.1": "DE", "2001:240::1": "JP", "[2001:240::1]": "JP"},
        ),
        (
            "GeoLite2-Country-Test.mmdb",
            {
                "81.2.69.142": "GB",
                "::ffff:89.160.20.112": "SE",
                "2001:218::1": "JP",
                "53.0.0.1": LeftOut.UNKNOWN,
            },
        ),
    ],
)
def test_flat_and_nested_records(data, file, expected):
    with open_geoip(str(data / "geoip" / file)) as country_of:
        assert {address: country_of(address) for address in expected} == expected


def test_addresses_that_tell_nothing(geoip):
    private = ["127.0.0.1", "10.1.2.3", "100.64.0.1", "::1", "fd00::1", "::ffff:192.168.0.1"]
    with open_geoip(str(geoip)) as country_of:
        assert set(map(country_of, private)) == {LeftOut.PRIVATE}
        assert set(map(country_of, [None, "", "unknown", "1.2.3"])) == {LeftOut.NO_ADDRESS}


@pytest.mark.parametrize(
    "record", [{"country": "DE"}, {"country": "Germany", "country_code": "DE"}], ids=str
)
def test_ipinfos_records(tmp_path, record):
    writer = MMDBWriter()
    writer.insert_network(IPSet(["53.0.0.0/8"]), record)
    writer.to_db_file(str(tmp_path / "ipinfo.mmdb"))
    with open_geoip(str(tmp_path / "ipinfo.mmdb")) as country_of:
        assert country_of("53.0.0.1") == "DE"
