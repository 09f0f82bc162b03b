"""The clusters that the contenders are given."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from lab import Api, Object, objects

GPUS_PER_NODE = 8
SHAPES = 20
ZONES = 10
REPLICAS = 100
SCHEDULER_NAME = "scoria"
ZONE_LABEL = "topology.kubernetes.io/zone"

Item = TypeVar("Item")


def node(number: int) -> Object:
    labels = {ZONE_LABEL: f"zone-{number % ZONES}"}
    return objects.node(f"node-{number}", {"nvidia.com/gpu": GPUS_PER_NODE}, labels=labels)


def plain_pod(number: int, shape: int | None = None) -> Object:
    """Any eight shapes fit on a node together, so GPUs are the only limit."""
    cpu, memory = divmod((number if shape is None else shape) % SHAPES, 4)
    limits: objects.Amounts = {"nvidia.com/gpu": 1, "cpu": 1 + cpu, "memory": f"{4 << memory}Gi"}
    return objects.pod(f"pod-{number}", limits, schedulerName=SCHEDULER_NAME)


def oversized_pod(number: int) -> Object:
    pod = plain_pod(number)
    pod["spec"]["containers"][0]["resources"]["limits"]["nvidia.com/gpu"] = str(GPUS_PER_NODE + 1)
    return pod


def _replica(number: int) -> tuple[Object, Object]:
    """A pod of an application, and the selector of its fellows."""
    application = number // REPLICAS
    pod = plain_pod(number, application)
    pod["metadata"]["labels"] = {"app": f"app-{application}"}
    return pod, {"labelSelector": {"matchLabels": pod["metadata"]["labels"]}}


def averse_pod(number: int) -> Object:
    pod, fellows = _replica(number)
    term = {**fellows, "topologyKey": "kubernetes.io/hostname"}
    pod["spec"]["affinity"] = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
    return pod


def spread_pod(number: int) -> Object:
    pod, fellows = _replica(number)
    pod["spec"]["topologySpreadConstraints"] = [
        {**fellows, "topologyKey": ZONE_LABEL, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    ]
    return pod


def in_parallel(action: Callable[[Item], object], items: Iterable[Item]) -> None:
    with ThreadPoolExecutor(8) as pool:
        for _ in pool.map(action, items):
            pass


def create_all(api: Api, items: Iterable[Object]) -> None:
    in_parallel(api.create, items)


@dataclass(frozen=True)
class Backlog:
    nodes: int
    pods: int
    pod: Callable[[int], Object] = plain_pod

    def __str__(self) -> str:
        return f"{self.nodes} nodes of {GPUS_PER_NODE} GPUs, {self.pods} pods in {SHAPES} shapes"

    def create(self, api: Api) -> None:
        create_all(api, map(node, range(self.nodes)))
        create_all(api, map(self.pod, range(self.pods)))
