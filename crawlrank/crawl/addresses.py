"""Which addresses a crawl of the open web may contact: public ones, and the seeds' own."""

import socket
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from urllib.parse import urlsplit

import crawler

# IPv6 addresses that end in the IPv4 address they lead to: mapped, compatible and NAT64.
ENDS_IN_IPV4 = [IPv6Network(prefix) for prefix in ("::ffff:0:0/96", "::/96", "64:ff9b::/96")]
PRIVATE = crawler.Skip("private address", "to crawl it, make it a seed")

Endpoint = tuple[str, int | None]  # a host or an address, and a port or None for any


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
    with suppress(ValueError):
        return not is_public(host)
    return f".{host}".removesuffix(".").endswith(".localhost")


def addresses_of(host: str) -> list[str]:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


class Guard:
    """A seed's own address is allowed, on the seed's port if it names one."""

    def __init__(self, seeds: Iterable[str]) -> None:
        self.seeds: set[Endpoint] = {(url.hostname or "", url.port) for url in map(urlsplit, seeds)}

    def allows_url(self, url: str) -> bool:
        scheme, authority, _, _ = crawler.parts(url)
        split = urlsplit(f"//{authority}")
        host, port = split.hostname or "", split.port or crawler.DEFAULT_PORTS[scheme]
        return is_among(host, port, self.seeds) or not looks_private(host)

    def allowed_addresses(self, host: str, port: int) -> list[str]:
        """Where to connect. The name is looked up once, so a second answer can't differ."""
        allowed = [
            address
            for address in addresses_of(host)
            if is_public(address)
            or is_among(host, port, self.seeds)
            or is_among(address, port, self.seed_addresses)
        ]
        if not allowed:
            raise crawler.Skip(PRIVATE.reason, PRIVATE.advice)
        return allowed

    @cached_property
    def seed_addresses(self) -> set[Endpoint]:
        own: set[Endpoint] = set()
        for host, port in self.seeds:
            with suppress(OSError):
                own.update((address, port) for address in addresses_of(host))
        return own


def is_among(host: str, port: int, endpoints: set[Endpoint]) -> bool:
    return (host, port) in endpoints or (host, None) in endpoints
