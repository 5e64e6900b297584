"""Threads that take each host's URLs in a lane of its own, so a slow host holds up no other."""

import math
import threading
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import crawler
from crawler import Visit

SLOW_THREADS = 256

type Task = Callable[[str], Visit]


class Lanes:
    """A visit to a slow or untried host mostly sleeps, so those have threads of their own."""

    def __init__(self, web: crawler.Web) -> None:
        self.web = web
        self.fast = ThreadPoolExecutor(4 * web.options.workers)
        self.slow = ThreadPoolExecutor(SLOW_THREADS)
        self.waiting: dict[str, deque[tuple[Task, str, Future[Visit]]]] = defaultdict(deque)
        self.running: Counter[str] = Counter()
        self.answering: set[str] = set()  # hosts whose latest visit didn't fail temporarily
        self.lock = threading.Lock()

    def start(self, task: Task, url: str) -> Future[Visit]:
        future: Future[Visit] = Future()
        with self.lock:
            self.waiting[crawler.split(url).host].append((task, url, future))
            self.advance(url)
        return future

    @contextmanager
    def aside(self, url: str) -> Iterator[None]:
        """For a visit that is done with its host, so that the next one may start."""
        name = crawler.split(url).host
        with self.lock:
            self.running[name] -= 1
            self.advance(url)
        try:
            yield
        finally:
            with self.lock:
                self.running[name] += 1

    def advance(self, url: str) -> None:
        """Start what the lane of this URL's host has room for."""
        name = crawler.split(url).host
        delay = self.web.host_of(url).delay
        width = self.web.options.workers
        threads = self.fast
        if delay or name not in self.answering:
            width = min(math.ceil(1 / delay), width) if delay else self.width_of_untried(url)
            threads = self.slow
        while self.waiting[name] and self.running[name] < width:
            self.running[name] += 1
            threads.submit(self.run, *self.waiting[name].popleft())

    def width_of_untried(self, url: str) -> int:
        """Until a host's robots.txt is read, a second visit could only wait for the first."""
        is_known = self.web.host_of(url).robots or self.web.options.ignore_robots
        return self.web.options.workers if is_known else 1

    def run(self, task: Task, url: str, future: Future[Visit]) -> None:
        name = crawler.split(url).host
        try:
            visit = task(url)
        except Exception as error:
            future.set_exception(error)
            return
        with self.lock:
            self.running[name] -= 1
            if visit.skip and visit.skip.temporary:
                self.answering.discard(name)
            else:
                self.answering.add(name)
            self.advance(url)
        future.set_result(visit)
