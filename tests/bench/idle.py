"""Scoria at rest, as the leader, with a backlog that no node can take."""

import re
import time
from collections import Counter

from bench.backlog import Backlog, oversized_pod
from bench.meter import Meter
from bench.tables import aligned
from lab import ControlPlane, Scheduler
from lab.waiting import wait_until

SECONDS = 60
QUIET_SECONDS = 3
REQUESTS = re.compile(
    r'^apiserver_request_total\{.*\bresource="([^"]+)".*\bverb="(?:POST|PUT|PATCH|APPLY|DELETE)".*\} (\S+)$',
    re.MULTILINE,
)


def _writes(plane: ControlPlane) -> Counter[str]:
    """By resource, as the server has counted them."""
    counts: Counter[str] = Counter()
    for resource, count in REQUESTS.findall(plane.api.send("GET", "/metrics").decode()):
        counts[resource] += int(float(count))
    return counts


def _writes_during(plane: ControlPlane, seconds: float) -> Counter[str]:
    before = _writes(plane)
    time.sleep(seconds)
    return _writes(plane) - before


def report(nodes: int, pods: int) -> str:
    with ControlPlane() as plane:
        Backlog(nodes, pods, oversized_pod).create(plane.api)
        with Scheduler(plane, "--leader-elect", kubeconfig=plane.kubeconfig) as scoria:
            scoria.wait_ready()
            wait_until("every pod has its event", lambda: _writes(plane)["events"] >= pods, timeout=600)
            wait_until("the writes end", lambda: set(_writes_during(plane, QUIET_SECONDS)) <= {"leases"})
            meter = Meter(scoria)
            cpu, began = meter.cpu_seconds(), time.monotonic()
            writes = _writes_during(plane, SECONDS)
            share = (meter.cpu_seconds() - cpu) / (time.monotonic() - began)
            scoria.check_running()
    return aligned(
        [
            ("per cent of a core", f"{100 * share:.2f}"),
            ("writes to Leases, the server's own included", str(writes.pop("leases", 0))),
            ("other writes", str(dict(writes)) if writes else "0"),
        ]
    )
