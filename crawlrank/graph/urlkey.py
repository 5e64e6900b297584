"""A 64-bit number for a URL, so that a build joins and sorts numbers and not strings."""

from hashlib import blake2b

import crawler

SPELLING_BITS = 2


def url_key(url: str) -> int:
    """A hash of the URL's identity, above two bits for its spelling: https, and a last slash."""
    digest = blake2b(crawler.identity(url).encode(), digest_size=8).digest()
    spelling = url.startswith("https") << 1 | url.partition("?")[0].endswith("/")
    return int.from_bytes(digest) >> SPELLING_BITS << SPELLING_BITS | spelling
