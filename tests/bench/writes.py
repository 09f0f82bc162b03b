"""The writes that the API server has counted, and waiting until a scheduler has nothing left to do."""

import re
import time
from collections import Counter
from collections.abc import Callable

from bench.meter import Meter
from lab import ControlPlane
from lab.process import Process

# This is longer than the two seconds between the writes of a Queue's status.
QUIET_SECONDS = 3
QUIET_SHARE = 0.05
REST_PATIENCE = 90

BINDS = "pods/binding"
POD_STATUSES = "pods/status"

_REQUESTS = re.compile(
    r'^apiserver_request_total\{.*\bresource="([^"]+)".*\bsubresource="([^"]*)"'
    r'.*\bverb="(?:POST|PUT|PATCH|APPLY|DELETE)".*\} (\S+)$',
    re.MULTILINE,
)


def counted(plane: ControlPlane) -> Counter[str]:
    """By resource, such as "pods" or "pods/status". Refused writes count too."""
    counts: Counter[str] = Counter()
    for resource, subresource, count in _REQUESTS.findall(plane.api.send("GET", "/metrics").decode()):
        counts[f"{resource}/{subresource}" if subresource else resource] += int(float(count))
    return counts


def wait_for_rest(
    plane: ControlPlane, process: Process, done: Callable[[Counter[str]], bool] = lambda _: True
) -> bool:
    """Whether, in time, it stopped both writing and computing. `done` is given the server's counts.

    A scheduler that waits for its first lists is quiet too, and only `done` can tell that from rest.
    """
    meter, deadline = Meter(process), time.monotonic() + REST_PATIENCE
    writes, cpu = counted(plane), meter.cpu_seconds()
    while time.monotonic() < deadline:
        time.sleep(QUIET_SECONDS)
        process.check_running()
        earlier_writes, earlier_cpu = writes, cpu
        writes, cpu = counted(plane), meter.cpu_seconds()
        silent = set(writes - earlier_writes) <= {"leases"}
        if silent and cpu - earlier_cpu < QUIET_SHARE * QUIET_SECONDS and done(writes):
            return True
    return False
