"""The parts of which full clusters are made."""

from collections.abc import Callable, Iterator
from typing import Any

from bench.backlog import GPUS_PER_NODE, ZONES
from lab import Object, objects

GPU = "nvidia.com/gpu"
LEVELS = range(10)
TOP = LEVELS[-1]


def _class_name(level: int) -> str:
    return f"level-{level}"


def priority_classes() -> list[Object]:
    return [objects.priority_class(_class_name(level), 100 * level) for level in LEVELS]


def node_name(number: int) -> str:
    return f"node-{number}"


def nodes(count: int) -> Iterator[Object]:
    amounts: objects.Amounts = {"cpu": 96, "memory": "768Gi", GPU: GPUS_PER_NODE}
    for number in range(count):
        yield objects.node(node_name(number), amounts, labels={"zone": f"zone-{number % ZONES}"})


def pod(name: str, gpus: int = 1, level: int = 0, cpu: int | str = 1, **more: Any) -> Object:
    limits: objects.Amounts = {"cpu": cpu, GPU: gpus} if gpus else {"cpu": cpu}
    return objects.pod(name, limits, priorityClassName=_class_name(level), **more)


def group(name: str, members: int, level: int = 0, **spec: Any) -> Object:
    return objects.pod_group(name, members, priorityClassName=_class_name(level), **spec)


def members(name: str, count: int, gpus: int, level: int, **more: Any) -> list[Object]:
    return [
        pod(f"{name}-{number}", gpus, level, group=name, labels={"app": name}, **more)
        for number in range(count)
    ]


def gang(name: str, count: int, gpus: int, level: int, **more: Any) -> list[Object]:
    return [group(name, count, level), *members(name, count, gpus, level, **more)]


def tenant_name(seat: int) -> str:
    return f"tenant-{seat}"


def tenants(node_count: int, traits: Callable[[int], Object] = lambda _: {}) -> Iterator[Object]:
    """A bound pod for each seat, which is the number of a GPU in the cluster. `traits` are for `pod`."""
    for seat in range(node_count * GPUS_PER_NODE):
        yield pod(tenant_name(seat), nodeName=node_name(seat // GPUS_PER_NODE), **traits(seat))


def anchored_tenants(node_count: int, stride: int = 1) -> Iterator[Object]:
    """The last of every `stride` nodes has a pod of the top priority, and so cannot be emptied."""
    period = stride * GPUS_PER_NODE
    return tenants(node_count, lambda seat: {"level": TOP if seat % period == period - GPUS_PER_NODE else 0})
