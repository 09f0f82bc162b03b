"""Requests that are sent at set times, whatever the scheduler does meanwhile."""

import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Self

SENDERS = 8

# An entry has the seconds from the start, and what is to be done then.
Entry = tuple[float, Callable[[], object]]


class Timetable:
    """Plays for the length of a `with` block. A slow server makes it late, but it skips nothing."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.played = 0
        self._entries = iter(entries)
        self._lock = threading.Lock()
        self._stopped = threading.Event()

    def __enter__(self) -> Self:
        self._began = time.monotonic()
        self._pool = ThreadPoolExecutor(SENDERS)
        self._senders = [self._pool.submit(self._send) for _ in range(SENDERS)]
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._pool.shutdown()
        self.wait()

    def wait(self) -> None:
        """Returns when every entry has been played, or raises what one of them raised."""
        for sender in self._senders:
            sender.result()

    def _send(self) -> None:
        while True:
            with self._lock:
                entry = next(self._entries, None)
            if entry is None or self._stopped.wait(self._began + entry[0] - time.monotonic()):
                return
            entry[1]()
            with self._lock:
                self.played += 1
