"""Put off Ctrl-C and SIGTERM while a process is being started."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def interrupts_deferred() -> Iterator[None]:
    """A signal mask won't do: a library's thread takes the signal, and Python still handles it."""
    with ExitStack() as later:

        def note(number: int, _: object) -> None:
            later.callback(signal.raise_signal, number)

        with ExitStack() as restore:
            if threading.current_thread() is threading.main_thread():  # no other is interrupted
                for number in signal.SIGINT, signal.SIGTERM:
                    restore.callback(signal.signal, number, signal.signal(number, note))
            yield
