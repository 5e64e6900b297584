"""Look up the country of an IP address in an MMDB file."""

import ipaddress
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from functools import partial

import maxminddb

from crawlrank.errors import Failure
from crawlrank.files import storage

WHERE_TO_GET = (
    'get the free "IP to Country Lite" MMDB file at https://db-ip.com/db/lite.php and unpack it '
    "(IP Geolocation by DB-IP, CC BY 4.0)"
)
COUNTRY_CODE = re.compile(r"(?!ZZ)[A-Z]{2}")  # DB-IP writes ZZ for "unknown"


class LeftOut(StrEnum):
    """Why a page has no label."""

    CDN = "served through a CDN"
    NO_ADDRESS = "no address"
    PRIVATE = "private address"
    UNKNOWN = "unknown address"


@contextmanager
def open_geoip(path: str) -> Iterator[Callable[[str | None], str]]:
    """A function from an address to its country's code, or to a LeftOut."""
    if not storage.local_path(path):
        raise Failure(f"{path} is remote, and --geoip takes a file on this machine; copy it here")
    try:
        try:
            reader = maxminddb.open_database(storage.absolute(path))
        except FileNotFoundError:
            raise Failure(f"{path} doesn't exist; {WHERE_TO_GET}") from None
        with reader:
            yield partial(country_of, reader)
    except maxminddb.InvalidDatabaseError:
        raise Failure(f"{path} isn't a readable MMDB file; {WHERE_TO_GET}") from None


def country_of(reader: maxminddb.Reader, written: str | None) -> str:
    """The code of the country that an address is in, or a LeftOut."""
    try:
        address = ipaddress.ip_address((written or "").strip("[] "))
    except ValueError:
        return LeftOut.NO_ADDRESS
    if isinstance(address, ipaddress.IPv6Address) and address.ipv4_mapped:
        address = address.ipv4_mapped  # flat files have no record under ::ffff:a.b.c.d
    if not address.is_global:
        return LeftOut.PRIVATE
    if address.version > reader.metadata().ip_version:
        return LeftOut.UNKNOWN
    match reader.get(address):
        case {"country_code": str(code)} | {"country": {"iso_code": str(code)} | str(code)}:
            return code if COUNTRY_CODE.fullmatch(code) else LeftOut.UNKNOWN
    return LeftOut.UNKNOWN
