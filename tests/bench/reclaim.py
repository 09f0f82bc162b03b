"""One queue holds every GPU and another takes back its half, with a PodGroup for each pod."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bench import crowded, live, writes
from bench.backlog import GPUS_PER_NODE
from bench.contenders import Contender
from bench.drain import BIND_PATIENCE
from bench.meter import Meter
from bench.occupancy import Occupancy
from lab import ControlPlane, Object, objects
from lab.process import Process

NODES = 500
# A scheduler would otherwise begin by writing this to every group that runs.
_RUNNING = {
    "phase": "Running",
    "running": 1,
    "conditions": [
        {"type": "Scheduled", "status": "True", "reason": "tasks in gang are ready to be scheduled"}
    ],
}


@dataclass(frozen=True)
class Result:
    seconds_to_last_bind: float
    cpu_at_last_bind: float
    cpu_at_rest: float | None
    evicted: int
    peak_mib: float
    requests: Counter[str]


def _requests(*resources: str) -> Callable[[Result], float | None]:
    return lambda result: sum(result.requests[resource] for resource in resources)


FIGURES: list[tuple[str, int, Callable[[Result], float | None]]] = [
    ("seconds to the last bind", 1, lambda result: result.seconds_to_last_bind),
    ("CPU seconds to the last bind", 2, lambda result: result.cpu_at_last_bind),
    ("CPU seconds to rest, if it came", 2, lambda result: result.cpu_at_rest),
    ("pods evicted", 0, lambda result: result.evicted),
    ("peak RSS, MiB", 0, lambda result: result.peak_mib),
    ("writes", 0, lambda result: result.requests.total()),
    ("  Bindings", 0, _requests(writes.BINDS)),
    ("  pods deleted or patched", 0, _requests("pods", "pods/eviction")),
    ("  pod statuses", 0, _requests(writes.POD_STATUSES)),
    ("  PodGroups", 0, _requests("podgroups", "podgroups/status")),
    ("  Queues", 0, _requests("queues", "queues/status")),
    ("  events", 0, _requests("events")),
]


def owed(nodes: int) -> int:
    return nodes * GPUS_PER_NODE // 2


def _cluster(nodes: int) -> Iterator[Object]:
    for name in map(crowded.tenant_name, range(nodes * GPUS_PER_NODE)):
        yield crowded.group(name, 1, queue="borrower") | {"status": _RUNNING}
    yield from crowded.tenants(nodes, lambda seat: {"group": crowded.tenant_name(seat)})
    for name in (f"claimant-{number}" for number in range(owed(nodes))):
        yield crowded.group(name, 1, queue="owner")
        yield crowded.pod(name, group=name)


def _wait_for_binds(process: Process, occupancy: Occupancy, pods: int) -> None:
    seen, since = 0, time.monotonic()
    while (bound := len(occupancy.bound)) < pods:
        process.check_running()
        if bound > seen:
            seen, since = bound, time.monotonic()
        elif time.monotonic() - since > BIND_PATIENCE:
            raise RuntimeError(
                f"only {bound} of {pods} pods were bound. The log ends:\n{process.log()[-2000:]}"
            )
        time.sleep(0.05)


def measure(contender: Contender, nodes: int) -> Result:
    with ControlPlane() as plane:
        for queue in ("borrower", "owner"):
            plane.api.create(objects.queue(queue, deserved={crowded.GPU: owed(nodes)}))
        live.populate(plane, nodes, _cluster(nodes))
        before, began = writes.counted(plane), time.monotonic()
        with Occupancy(plane.api) as occupancy, contender.start(plane) as process:
            live.announce(process, f"{contender.name} in reclaim")
            meter = Meter(process)
            _wait_for_binds(process, occupancy, owed(nodes))
            seconds, cpu_at_last_bind = time.monotonic() - began, meter.cpu_seconds()
            cpu_at_rest = meter.cpu_seconds() if writes.wait_for_rest(plane, process) else None
            meter.sample_memory()
            evicted = len(occupancy.evicted)
            if evicted < owed(nodes):
                raise RuntimeError(f"{contender.name} bound {owed(nodes)} pods in the room of {evicted}")
            # The server renews a Lease of its own, and each victim's last delete is the benchmark's.
            requests = writes.counted(plane) - before - Counter(pods=evicted)
            del requests["leases"]
            return Result(seconds, cpu_at_last_bind, cpu_at_rest, evicted, meter.peak_mib, requests)
