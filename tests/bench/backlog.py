"""The cluster that every contender drains."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from lab import Api, Object, objects

GPUS_PER_NODE = 8
SHAPES = 20
SCHEDULER_NAME = "scoria"


@dataclass(frozen=True)
class Backlog:
    nodes: int
    pods: int

    def __str__(self) -> str:
        return f"{self.nodes} nodes of {GPUS_PER_NODE} GPUs, {self.pods} one-GPU pods in {SHAPES} shapes"

    def create(self, api: Api) -> None:
        with ThreadPoolExecutor(8) as pool:
            for build, count in ((_node, self.nodes), (_pod, self.pods)):
                for _ in pool.map(api.create, map(build, range(count))):
                    pass


def _node(number: int) -> Object:
    return objects.node(f"node-{number}", {"nvidia.com/gpu": GPUS_PER_NODE})


def _pod(number: int) -> Object:
    """Any eight shapes fit on a node together, so GPUs are the only limit."""
    cpu, memory = divmod(number % SHAPES, 4)
    limits: objects.Amounts = {"nvidia.com/gpu": 1, "cpu": 1 + cpu, "memory": f"{4 << memory}Gi"}
    return objects.pod(f"pod-{number}", limits, schedulerName=SCHEDULER_NAME)
