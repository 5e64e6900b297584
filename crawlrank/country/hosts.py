"""What a host name tells: its site, its side of the split, and the country of its TLD."""

import hashlib
import re
from enum import IntEnum
from functools import cache

from publicsuffixlist import PublicSuffixList

# As in a browser, a host that ends in a number is an address, however the number is spelled.
ADDRESS = re.compile(r"^\[|(?:^|\.)(?:\d+|0x[0-9a-f]*)\.?$")

# These have two letters, but span many countries or are sold worldwide as words.
GENERIC_TLDS = frozenset(
    {"ac", "ai", "cc", "co", "eu", "fm", "gg", "io", "ly", "me", "sh", "tk", "to", "tv", "ws"}
)
IRREGULAR_TLDS = {"uk": "GB", "su": "RU", "xn--p1ai": "RU", "xn--fiqs8s": "CN"}


class Part(IntEnum):
    """What a site's pages are used for."""

    TRAINING = 0
    VALIDATION = 1
    TEST = 2


TENTHS = (Part.TRAINING,) * 7 + (Part.VALIDATION,) + (Part.TEST,) * 2


@cache
def suffixes() -> PublicSuffixList:
    """The library's bundled list. Without its private section, a blog platform is one site."""
    return PublicSuffixList(only_icann=True)


def is_address(host: str) -> bool:
    """Whether a host is an IP address and not a name."""
    return ADDRESS.search(host) is not None


def site_of(host: str) -> str:
    """A host's registered domain, or the host itself if it has none."""
    host = host.rstrip(".")
    return host if is_address(host) else suffixes().privatesuffix(host) or host


def part_of(site: str) -> Part:
    """A site's side of the split. Its name alone decides, so no label or other site can."""
    digest = hashlib.blake2b(site.encode(), digest_size=8).digest()
    return TENTHS[int.from_bytes(digest) % len(TENTHS)]


def tld_country(host: str) -> str:
    """The country that a host's top-level domain names, or ""."""
    name, _, tld = host.rstrip(".").rpartition(".")
    if not name:
        return ""
    if tld in GENERIC_TLDS:
        is_national = site_of(host).count(".") > 1  # as example.com.co is, unlike example.co
        return tld.upper() if is_national else ""
    return IRREGULAR_TLDS.get(tld, tld.upper() if len(tld) == 2 and tld.isalpha() else "")
