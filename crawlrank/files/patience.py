"""Try again while a server is busy or out of reach, and say that we are waiting."""

import itertools
import time
from collections.abc import Callable

from crawlrank.errors import Failure
from crawlrank.files import progress

TRIES = 1000  # Common Crawl asks for about this many ...
PAUSE = 1.0  # ... at one a second
LONGEST_WAIT = 3600  # seconds, for tries that each take long to fail
FIRST_NOTICE = 3  # seconds
NOTICE_EVERY = 60  # seconds


class Temporary(Exception):
    """A failure that a later try may not meet."""

    def __init__(self, why: str, tries: int = TRIES, pause: float = PAUSE) -> None:
        super().__init__(why)
        self.tries, self.pause = tries, pause


def patiently[Result](attempt: Callable[[], Result], location: str) -> Result:
    """What `attempt()` returns, once it no longer raises Temporary."""
    start = time.monotonic()
    notice_due = FIRST_NOTICE
    for tries in itertools.count(1):
        try:
            return attempt()
        except Temporary as trouble:
            waited = round(time.monotonic() - start + trouble.pause)
            if tries >= trouble.tries or waited > LONGEST_WAIT:
                raise Failure(
                    f"gave up on {location} after {tries:,} tries ({trouble}); check the address "
                    "and the network, or wait; then run the same command to go on"
                ) from None
            if waited >= notice_due:
                count = f"try {tries:,} of {trouble.tries:,}"
                progress.say(f"waiting for {location} ({trouble}): {count}")
                notice_due = waited + NOTICE_EVERY
            time.sleep(trouble.pause)
    raise AssertionError("the count never ends")
