import pytest


@pytest.fixture(scope="session")
def geoip(data):
    return data / "geoip" / "dbip-country.mmdb"
