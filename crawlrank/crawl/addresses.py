"""Which addresses a crawl may contact outside its own domains: public ones, and the seeds'."""

import socket
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

from urllib3.util import parse_url

import crawler

# IPv6 addresses that end in the IPv4 address they lead to: mapped, compatible and NAT64.
ENDS_IN_IPV4 = [IPv6Network(prefix) for prefix in ("::ffff:0:0/96", "::/96", "64:ff9b::/96")]
PRIVATE = crawler.Skip("private address; to crawl it, make it a seed")

type Endpoint = tuple[str, int | None]  # a host or an address, and a port or None for any


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        if any(ip in network for network in ENDS_IN_IPV4):
            ip = IPv4Address(ip.packed[-4:])
        elif ip.is_site_local or ip.is_reserved:
            return False
        else:
            ip = ip.sixtofour or ip
    return ip.is_global and not ip.is_multicast


def looks_private(host: str) -> bool:
    """What can be told without looking the name up."""
    with suppress(OSError):  # a resolver also takes `0x7f.1` or `2130706433` for an address
        host = socket.inet_ntoa(socket.inet_aton(host.removesuffix(".")))
    with suppress(ValueError):
        return not is_public(host)
    return f".{host}".removesuffix(".").endswith(".localhost")


def addresses_of(host: str) -> list[str]:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


class Guard:
    """A seed's own address is allowed, on the seed's port if it names one."""

    def __init__(self, seeds: Iterable[str], trusted: list[str]) -> None:
        self.seeds: set[Endpoint] = set(map(endpoint, seeds))
        self.trusted = trusted  # the domains that the user asked for, wherever they lead

    def allows(self, url: str, address: str | None = None) -> bool:
        """Whether the URL may be requested from this address, or at all if none is known yet."""
        if crawler.is_under(url, self.trusted):
            return True
        host, port = endpoint(url)
        port = port or crawler.DEFAULT_PORTS[crawler.split(url).scheme]
        if is_among(host, port, self.seeds):
            return True
        if address is None:
            return not looks_private(host)
        return is_public(address) or is_among(address, port, self.seed_addresses)

    @cached_property
    def seed_addresses(self) -> set[Endpoint]:
        own: set[Endpoint] = set()
        for host, port in self.seeds:
            with suppress(OSError):
                own.update((address, port) for address in addresses_of(host))
        return own


def endpoint(url: str) -> Endpoint:
    parsed = parse_url(f"//{crawler.split(url).host}")
    return (parsed.host or "").strip("[]"), parsed.port


def is_among(host: str, port: int, endpoints: set[Endpoint]) -> bool:
    return (host, port) in endpoints or (host, None) in endpoints
