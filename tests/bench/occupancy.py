"""Follows the pods on nodes, and removes the evicted ones as a kubelet would.

The lab's Kubelet also admits and starts every pod, which would take the cores from the contenders.
"""

import json
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

from bench.live import remove
from lab import Api
from lab.api import METADATA_ONLY

LEAVING_SECONDS = 3
REMOVERS = 8


class Occupancy:
    """Sees what happens during a `with` block. `bound` has the time at which it saw each pod on a node."""

    def __init__(self, api: Api) -> None:
        self.bound: dict[str, float] = {}
        self.evicted: set[str] = set()
        self._api = api
        self._removals: list[Future[None]] = []
        self._stopped = threading.Event()

    def __enter__(self) -> Self:
        since = self._api.latest_version("Pod")
        self._watch = self._api.watch("Pod", fields="spec.nodeName!=", since=since, accept=METADATA_ONLY)
        self._pool = ThreadPoolExecutor(1 + REMOVERS)
        self._reader = self._pool.submit(self._read)
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._watch.close()
        try:
            self._reader.result()
        finally:
            self._pool.shutdown()
        for removal in self._removals:
            removal.result()

    def _read(self) -> None:
        for line in self._watch.lines():
            event = json.loads(line)
            metadata = event["object"]["metadata"]
            name = metadata["name"]
            if event["type"] == "ADDED":
                self.bound[name] = time.monotonic()
            # The benchmarks delete without a grace period, so a pod that has one was evicted.
            elif metadata.get("deletionGracePeriodSeconds") and name not in self.evicted:
                self.evicted.add(name)
                due = time.monotonic() + LEAVING_SECONDS
                self._removals.append(self._pool.submit(self._remove, name, due))

    def _remove(self, name: str, due: float) -> None:
        if not self._stopped.wait(due - time.monotonic()):
            remove(self._api, name)
