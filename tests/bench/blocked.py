"""Gangs that may preempt but can empty no node, while the nodes' annotations keep changing."""

import contextlib
import functools
import itertools
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bench import bulk, crowded, live, writes
from bench.backlog import GPUS_PER_NODE, in_parallel
from bench.contenders import Contender
from bench.meter import Meter
from bench.occupancy import Occupancy
from bench.timetable import Entry, Timetable
from lab import Api, ControlPlane, Object, wait_until

SECONDS = 20
MEMBERS = 2
LEVEL = 5
PROBES = [f"probe-{number}" for number in range(10)]
PROBE_PATIENCE = 30


@dataclass(frozen=True)
class Size:
    nodes: int
    gangs: int
    changes_a_second: int

    def __str__(self) -> str:
        return f"{self.nodes} full nodes, {self.gangs} gangs, {self.changes_a_second} node changes a second"


def sizes(scale: float) -> list[Size]:
    return [Size(*(live.scaled(times * amount, scale) for amount in (500, 100, 17))) for times in (1, 10)]


@dataclass(frozen=True)
class Result:
    cpu_to_rest: float | None
    changes_a_second: float
    share: float
    share_with_probes: float
    longest_wait: float
    unbound_probes: int


FIGURES: list[tuple[str, int, Callable[[Result], float | None]]] = [
    ("CPU seconds to rest, if it came", 2, lambda result: result.cpu_to_rest),
    ("node changes a second, achieved", 1, lambda result: result.changes_a_second),
    ("per cent of a core", 2, lambda result: 100 * result.share),
    ("the same, while small pods come", 2, lambda result: 100 * result.share_with_probes),
    ("longest wait of a small pod, ms", 0, lambda result: 1000 * result.longest_wait),
    (f"small pods unbound after {PROBE_PATIENCE} s", 0, lambda result: result.unbound_probes),
]


@contextlib.contextmanager
def full_plane(size: Size) -> Iterator[ControlPlane]:
    """Every run can share it, since none of these pods may be evicted."""
    with ControlPlane() as plane:
        live.populate(plane, size.nodes, crowded.anchored_tenants(size.nodes))
        yield plane


@contextlib.contextmanager
def _fresh_gangs(plane: ControlPlane, count: int) -> Iterator[None]:
    """Each run has its own, so that it inherits neither their statuses nor their age."""
    items: list[Object] = []
    for number in range(count):
        items += crowded.gang(f"gang-{number}", MEMBERS, GPUS_PER_NODE, LEVEL)
    bulk.store(plane, items)
    yield
    in_parallel(lambda item: live.remove(plane.api, item["metadata"]["name"], item["kind"]), items)
    in_parallel(functools.partial(live.remove, plane.api), PROBES)


def _node_changes(api: Api, size: Size) -> Iterator[Entry]:
    def change(node: str) -> None:
        api.patch("Node", node, {"metadata": {"annotations": {"example.com/seen": str(time.time_ns())}}})

    for number in itertools.count():
        due = (number + 0.5) / size.changes_a_second
        yield due, functools.partial(change, crowded.node_name(number % size.nodes))


def _probe(api: Api, occupancy: Occupancy, seconds: float) -> list[float]:
    """How long each pod waited, or has waited so far. They rank below the gangs, and so get no favours."""
    created = {}
    for name in PROBES:
        created[name] = time.monotonic()
        api.create(crowded.pod(name, gpus=0, cpu="100m"))
        time.sleep(seconds / len(PROBES))
    with contextlib.suppress(TimeoutError):
        wait_until(
            "the pods are bound", lambda: all(name in occupancy.bound for name in PROBES), PROBE_PATIENCE
        )
    return [occupancy.bound.get(name, time.monotonic()) - began for name, began in created.items()]


def measure(contender: Contender, plane: ControlPlane, size: Size, seconds: float) -> Result:
    statuses = writes.counted(plane)[writes.POD_STATUSES] + size.gangs * MEMBERS
    with (
        _fresh_gangs(plane, size.gangs),
        Occupancy(plane.api) as occupancy,
        contender.start(plane) as process,
    ):
        meter = Meter(process)
        rested = writes.wait_for_rest(plane, process, lambda counts: counts[writes.POD_STATUSES] >= statuses)
        cpu_to_rest = meter.cpu_seconds() if rested else None
        live.announce(process, f"{contender.name} on {size.nodes} blocked nodes")
        with Timetable(_node_changes(plane.api, size)) as changes:
            began, share_so_far = time.monotonic(), meter.start_share()
            time.sleep(seconds)
            rate, share = changes.played / (time.monotonic() - began), share_so_far()
            share_so_far = meter.start_share()
            waits = _probe(plane.api, occupancy, seconds / 2)
            share_with_probes = share_so_far()
        process.check_running()
        if disturbed := occupancy.evicted | (set(occupancy.bound) - set(PROBES)):
            raise RuntimeError(
                f"{contender.name} bound or evicted {min(disturbed)}, though no gang can start"
            )
        return Result(
            cpu_to_rest, rate, share, share_with_probes, max(waits), len(PROBES) - len(occupancy.bound)
        )
