"""A full cluster with a backlog, in which pods end and arrive, and another scheduler places its own."""

import functools
import random
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bench import crowded, live, writes
from bench.backlog import GPUS_PER_NODE
from bench.contenders import Contender
from bench.meter import Meter
from bench.occupancy import Occupancy
from bench.timetable import Entry, Timetable
from lab import Api, ControlPlane, Object

SECONDS = 45
# Most of what could preempt has done so in a cluster that has long been full, so these barely overlap.
TENANT_LEVELS = range(3, 10)
BACKLOG_LEVELS = range(5)
GPUS = (1, 1, 2, 4)
MEMBERS = 4
# One gang of four to 36 lone pods puts a tenth of the pods in gangs.
JOBS_A_GANG = 37
FOREIGN = "foreign-"
FOREIGN_SECONDS = 5


@dataclass(frozen=True)
class Size:
    """The last three are pods a second. An arrival asks for two GPUs on average, and an ending frees one."""

    nodes: int
    backlog: int
    endings: int
    arrivals: int
    foreigners: int

    def __str__(self) -> str:
        return (
            f"{self.nodes} full nodes, {self.backlog} pods waiting; each second {self.endings} end, "
            f"{self.arrivals} arrive and another scheduler binds {self.foreigners}"
        )


def size_at(scale: float) -> Size:
    return Size(*(live.scaled(amount, scale) for amount in (1000, 5000, 10, 5, 5)))


@dataclass(frozen=True)
class Result:
    cpu_to_rest: float | None
    cpu: float
    steady_cpu: float
    steady_seconds: float
    bound: int
    steady_bound: int
    evicted: int
    first_mib: float
    last_mib: float


FIGURES: list[tuple[str, int, Callable[[Result], float | None]]] = [
    ("CPU seconds to rest, if it came", 2, lambda result: result.cpu_to_rest),
    ("CPU seconds from the start", 2, lambda result: result.cpu),
    ("CPU seconds in the steady part", 2, lambda result: result.steady_cpu),
    ("seconds that the steady part took", 1, lambda result: result.steady_seconds),
    ("pods bound from the start", 0, lambda result: result.bound),
    ("pods bound in the steady part", 0, lambda result: result.steady_bound),
    ("pods evicted from the start", 0, lambda result: result.evicted),
    ("RSS as the steady part starts, MiB", 1, lambda result: result.first_mib),
    ("RSS as it ends, MiB", 1, lambda result: result.last_mib),
]


def _jobs(prefix: str, pods: int, levels: range) -> Iterator[tuple[int, list[Object]]]:
    """Each job's objects, after the number of pods that came before it."""
    draw = random.Random(prefix).choice
    made = number = 0
    while made < pods:
        name, gpus, level = f"{prefix}-{number}", draw(GPUS), draw(levels)
        if number % JOBS_A_GANG == 0 and made + MEMBERS <= pods:
            yield made, crowded.gang(name, MEMBERS, gpus, level)
            made += MEMBERS
        else:
            yield made, [crowded.pod(name, gpus, level)]
            made += 1
        number += 1


def _cluster(size: Size) -> Iterator[Object]:
    draw = random.Random("tenants").choice
    yield from crowded.tenants(size.nodes, lambda _: {"level": draw(TENANT_LEVELS)})
    for _, items in _jobs("waiting", size.backlog, BACKLOG_LEVELS):
        yield from items


def _place_foreigner(api: Api, name: str, node: str) -> None:
    """It takes no GPU, so it fits wherever the contender has put its own pods."""
    api.create(crowded.pod(name, gpus=0, level=crowded.TOP, schedulerName="another"))
    api.bind(name, node)


def _events(api: Api, size: Size, seconds: float) -> Iterator[Entry]:
    """Only pods that ran from the start end, so no event depends on what the contender has placed."""
    dice = random.Random("events")
    seats = size.nodes * GPUS_PER_NODE
    for number, seat in enumerate(dice.sample(range(seats), min(int(size.endings * seconds), seats))):
        yield number / size.endings, functools.partial(live.remove, api, crowded.tenant_name(seat))
    for number, items in _jobs("arrival", int(size.arrivals * seconds), crowded.LEVELS):
        yield number / size.arrivals, functools.partial(api.create_all, *items)
    for number in range(int(size.foreigners * seconds)):
        name, node = f"{FOREIGN}{number}", crowded.node_name(dice.randrange(size.nodes))
        due = number / size.foreigners
        yield due, functools.partial(_place_foreigner, api, name, node)
        if due + FOREIGN_SECONDS < seconds:
            yield due + FOREIGN_SECONDS, functools.partial(live.remove, api, name)


def _bound(occupancy: Occupancy) -> int:
    return sum(not name.startswith(FOREIGN) for name in occupancy.bound.copy())


def measure(contender: Contender, size: Size, seconds: float) -> Result:
    with ControlPlane() as plane:
        live.populate(plane, size.nodes, _cluster(size))
        events = sorted(_events(plane.api, size, seconds), key=lambda entry: entry[0])
        with Occupancy(plane.api) as occupancy, contender.start(plane) as process:
            meter = Meter(process)
            rested = writes.wait_for_rest(
                plane,
                process,
                lambda counts: counts[writes.POD_STATUSES] + counts[writes.BINDS] >= size.backlog,
            )
            live.announce(process, f"{contender.name} in steady churn")
            first_cpu, first_bound, first_mib = meter.cpu_seconds(), _bound(occupancy), meter.resident_mib()
            began = time.monotonic()
            with Timetable(events) as timetable:
                time.sleep(seconds)
                timetable.wait()
            process.check_running()
            cpu, bound = meter.cpu_seconds(), _bound(occupancy)
            if not bound:
                raise RuntimeError(f"{contender.name} bound no pod. Its log ends:\n{process.log()[-2000:]}")
            return Result(
                cpu_to_rest=first_cpu if rested else None,
                cpu=cpu,
                steady_cpu=cpu - first_cpu,
                steady_seconds=time.monotonic() - began,
                bound=bound,
                steady_bound=bound - first_bound,
                evicted=len(occupancy.evicted),
                first_mib=first_mib,
                last_mib=meter.resident_mib(),
            )
