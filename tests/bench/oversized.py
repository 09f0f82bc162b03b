"""`scoria simulate` on clusters in which a few objects are very large or very hard."""

import json
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.meter import cpu_seconds_of
from bench.tables import aligned, ratio
from lab import Object, dra, objects, programs
from lab.process import scratch_folder

DRIVER = "gpu.example.com"
ATTRIBUTES = f"device.attributes['{DRIVER}']"


def _nodes(count: int) -> list[Object]:
    return [objects.node(f"node-{number}", labels={"zone": f"zone-{number % 3}"}) for number in range(count)]


def _nodes_with_devices(count: int, each: int) -> list[Object]:
    cards = [
        {
            "name": f"card-{index}",
            "attributes": {"index": {"int": index}, "name": {"string": "NVIDIA H100 80GB"}},
        }
        for index in range(each)
    ]
    nodes = _nodes(count)
    names = (node["metadata"]["name"] for node in nodes)
    slices = [dra.resource_slice(name, DRIVER, cards, nodeName=name) for name in names]
    return [*nodes, dra.device_class(DRIVER), *slices]


def _pod_with_claim(name: str, expressions: list[str]) -> list[Object]:
    """It asks for one device by each expression."""
    requests = (
        dra.exactly(f"{name}-{number}", DRIVER, selectors=dra.selectors(expression))
        for number, expression in enumerate(expressions)
    )
    return [dra.claim(name, *requests), objects.pod(name, resourceClaims=dra.claiming(name))]


def _sidecar(size: int) -> list[Object]:
    sidecar = objects.container("sidecar", {f"example.com/thing-{number}": 1 for number in range(size)})
    steps = [objects.container(f"step-{number}") for number in range(size)]
    first = sidecar | {"restartPolicy": "Always"}
    return [objects.pod("large", schedulerName="other", initContainers=[first, *steps])]


def _affinity(size: int) -> list[Object]:
    terms = [
        {"labelSelector": {"matchLabels": {"peer": str(number)}}, "topologyKey": "zone"}
        for number in range(size)
    ]
    affinity = {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}
    return [*_nodes(10), objects.pod("large", affinity=affinity)]


def _roles(size: int) -> list[Object]:
    group = objects.pod_group("large", 8, minTaskMember={f"role-{number}": 1 for number in range(size)})
    return [*_nodes(10), group, *(objects.pod(f"member-{number}", group="large") for number in range(8))]


def _patterns(nodes: int) -> list[Object]:
    tests = (f"{ATTRIBUTES}.name.matches('(.?){{{count}}}!')" for count in range(940, 1000))
    return _nodes_with_devices(nodes, 8) + _pod_with_claim("large", [" || ".join(tests)])


def _searches(nodes: int, *, alike: bool) -> list[Object]:
    """Eight of each pod's requests share seven devices. Unless those are `alike`, each request shuns one."""
    items = _nodes_with_devices(nodes, 16)
    for pod in range(10):
        shunned = ("" if alike else f" && {ATTRIBUTES}.index != {number}" for number in range(8))
        crowded = [f"{ATTRIBUTES}.index < 7{more}" for more in shunned]
        items += _pod_with_claim(f"hard-{pod}", [*crowded, f"{pod} >= 0"])
    return items


@dataclass(frozen=True)
class Case:
    title: str
    size: int
    make: Callable[[int], list[Object]]


CASES = [
    Case("A sidecar's resources, and init containers", 4000, _sidecar),
    Case("Pod affinity terms", 10_000, _affinity),
    Case("Roles of a PodGroup", 60_000, _roles),
    Case("Nodes, for a selector with 60 patterns", 100, _patterns),
    Case("Nodes, for 10 hopeless claims", 500, lambda nodes: _searches(nodes, alike=True)),
    Case("The same, with no two devices alike", 500, lambda nodes: _searches(nodes, alike=False)),
]


def _median_seconds(items: list[Object], rounds: int) -> float:
    with scratch_folder() as folder:
        file = folder / "cluster.json"
        file.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
        command: list[str | Path] = [programs.scoria(), "simulate", "-f", file, "-o", "json"]
        return statistics.median(cpu_seconds_of(command) for _ in range(rounds))


def report(rounds: int) -> str:
    rows = [("", "size", "CPU seconds", "twice the size / this")]
    for case in CASES:
        once, twice = (_median_seconds(case.make(size), rounds) for size in (case.size, 2 * case.size))
        rows.append((case.title, str(case.size), f"{once:.3f}", ratio(twice, once)))
    return aligned(rows)
