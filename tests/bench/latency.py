"""One pod at a time: from the request that creates it until a watch shows it bound."""

import statistics
import threading
import time
from collections.abc import Callable

from bench.backlog import Backlog, plain_pod
from bench.contenders import Contender
from lab import ControlPlane
from lab.api import METADATA_ONLY

PODS = 500
WARM_UP = 20  # The first of them also waits for the contender to start.
PAUSE = 0.01  # Lets the last pod's event be written.
PATIENCE = 300

FIGURES: list[tuple[str, int, Callable[[list[float]], float | None]]] = [
    ("median, ms", 1, statistics.median),
    ("99th percentile, ms", 1, lambda times: statistics.quantiles(times, n=100)[-1]),
]


def measure(contender: Contender, nodes: int) -> list[float]:
    """In milliseconds."""
    times = []
    with ControlPlane() as plane:
        Backlog(nodes, 0).create(plane.api)
        since = plane.api.latest_version("Pod")
        watch = plane.api.watch("Pod", fields="spec.nodeName!=", since=since, accept=METADATA_ONLY)
        watchdog = threading.Timer(PATIENCE, watch.close)
        watchdog.daemon = True
        watchdog.start()
        with watch, contender.start(plane):
            binds = (line for line in watch.lines() if line.startswith(b'{"type":"ADDED"'))
            for number in range(WARM_UP + min(PODS, nodes)):
                time.sleep(PAUSE)
                began = time.monotonic()
                plane.api.create(plain_pod(number))
                if next(binds, None) is None:
                    raise TimeoutError(f"{contender.name} bound only {number} pods in {PATIENCE} s")
                times.append(1000 * (time.monotonic() - began))
        watchdog.cancel()
    return times[WARM_UP:]
