"""Scoria at rest, as the leader, with a backlog that no node can take."""

import time
from collections import Counter

from bench.backlog import Backlog, oversized_pod
from bench.meter import Meter
from bench.tables import aligned
from bench.writes import QUIET_SECONDS, counted
from lab import ControlPlane, Scheduler
from lab.waiting import wait_until

SECONDS = 60


def _writes_during(plane: ControlPlane, seconds: float) -> Counter[str]:
    before = counted(plane)
    time.sleep(seconds)
    return counted(plane) - before


def report(nodes: int, pods: int) -> str:
    with ControlPlane() as plane:
        Backlog(nodes, pods, oversized_pod).create(plane.api)
        with Scheduler(plane, "--leader-elect", kubeconfig=plane.kubeconfig) as scoria:
            scoria.wait_ready()
            wait_until("every pod has its event", lambda: counted(plane)["events"] >= pods, timeout=600)
            wait_until("the writes end", lambda: set(_writes_during(plane, QUIET_SECONDS)) <= {"leases"})
            share_so_far = Meter(scoria).start_share()
            writes = _writes_during(plane, SECONDS)
            share = share_so_far()
            scoria.check_running()
    return aligned(
        [
            ("per cent of a core", f"{100 * share:.2f}"),
            ("writes to Leases, the server's own included", str(writes.pop("leases", 0))),
            ("other writes", str(dict(writes)) if writes else "0"),
        ]
    )
