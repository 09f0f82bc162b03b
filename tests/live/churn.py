"""A small cluster under random work, and an audit that uses nothing but its objects."""

import collections
import contextlib
import itertools
import random
from collections.abc import Iterator

from lab import Api, ApiError, Object, objects
from lab.api import annotations_of
from lab.vendors import LOCK, grants_of

NODES = ("n0", "n1", "n2", "n3")
CARDS, CARD_MEMORY, NODE_CPU = 2, 12000, 12
GPU_MEMORY = "nvidia.com/gpumem"
QUEUES = {"narrow": {"cpu": 10, GPU_MEMORY: 30000}, "wide": {"cpu": 1000, GPU_MEMORY: 10**6}}
GANG_SIZE = 3


class Churn:
    """Gangs outrank lone pods, so they evict some."""

    def __init__(self, api: Api, chance: random.Random) -> None:
        self._api = api
        self._chance = chance
        self._numbers = itertools.count()
        self._jobs: dict[str, list[str]] = {}
        for name in NODES:
            node = objects.node(name, {"cpu": NODE_CPU})
            api.create(objects.with_cards(node, "NVIDIA", CARDS, memory=CARD_MEMORY, splits=20))
        for name, limits in QUEUES.items():
            api.create(objects.queue(name, capability={key: str(value) for key, value in limits.items()}))
        api.create(objects.priority_class("gangs", 10))

    def step(self) -> None:
        if len(self._jobs) > 14:
            self.remove(self._chance.choice(list(self._jobs)))
        queue = self._chance.choice(list(QUEUES))
        if self._chance.random() < 0.3:
            self.add_gang(self.name("gang"), queue)
        else:
            self.add_pod(queue, self._chance.randint(1, 3), self._chance.choice((0, 3000, 4000, 7000)))

    def name(self, prefix: str) -> str:
        return f"{prefix}{next(self._numbers)}"

    def add_pod(self, queue: str, cpu: int, memory: int) -> None:
        name = self.name("lone")
        self._api.create(objects.pod(name, _limits(cpu, memory), queue=queue))
        self._jobs[name] = [name]

    def add_gang(self, name: str, queue: str) -> None:
        limits = _limits(self._chance.randint(1, 2), self._chance.choice((3000, 6000)))
        self._api.create(objects.pod_group(name, GANG_SIZE, queue=queue, priorityClassName="gangs"))
        self._jobs[name] = [f"{name}-{i}" for i in range(GANG_SIZE)]
        for member in self._jobs[name]:
            self._api.create(objects.pod(member, limits, group=name, queue=queue))

    def remove(self, job: str) -> None:
        for name in self._jobs.pop(job):
            with contextlib.suppress(ApiError):  # It may have been evicted.
                self._api.delete("Pod", name)

    def remove_gangs(self) -> None:
        for job in [job for job, pods in self._jobs.items() if len(pods) > 1]:
            self.remove(job)


def _limits(cpu: int, memory: int) -> dict[str, int]:
    return {"cpu": cpu} | ({"nvidia.com/gpu": 1, GPU_MEMORY: memory} if memory else {})


def _needs(pod: Object) -> tuple[str, int, int]:
    limits = pod["spec"]["containers"][0]["resources"]["limits"]
    memory = int(limits.get(GPU_MEMORY, "0").replace("k", "000"))
    return annotations_of(pod)["scheduling.volcano.sh/queue-name"], int(limits["cpu"]), memory


class Audit:
    """Of one moment."""

    def __init__(self, api: Api) -> None:
        self.pods = api.list("Pod")
        self._nodes = api.list("Node")
        self._free = {f"{node} cpu": NODE_CPU for node in NODES}
        self._free |= {f"{node}-NVIDIA-{card}": CARD_MEMORY for node in NODES for card in range(CARDS)}
        self._free |= {f"{queue} {key}": limit for queue in QUEUES for key, limit in QUEUES[queue].items()}
        for pod in self.pods:
            if node := pod["spec"].get("nodeName"):
                queue, cpu, memory = _needs(pod)
                self._free[f"{node} cpu"] -= cpu
                self._free[f"{queue} cpu"] -= cpu
                self._free[f"{queue} {GPU_MEMORY}"] -= memory
                for grant in grants_of(pod, "NVIDIA"):
                    self._free[grant.id] -= grant.memory

    def excesses(self) -> list[str]:
        """What must never be."""
        return [f"{name} is {-free} over its limit" for name, free in self._free.items() if free < 0]

    def loose_ends(self) -> Iterator[str]:
        """What must not last."""
        for node in self._nodes:
            if LOCK in annotations_of(node):
                yield f"{node['metadata']['name']} is locked: {annotations_of(node)[LOCK]}"
        jobs = collections.defaultdict(list)
        for pod in self.pods:
            name = pod["metadata"]["name"]
            jobs[name.partition("-")[0]].append(pod)
            starting = "nodeName" in pod["spec"] and pod["status"]["phase"] != "Running"
            if starting or "deletionTimestamp" in pod["metadata"] or "nominatedNodeName" in pod["status"]:
                yield f"{name} is on its way"
        for job, pods in jobs.items():
            size = 1 if job.startswith("lone") else GANG_SIZE
            bound = sum("nodeName" in pod["spec"] for pod in pods)
            if 0 < bound < size:
                yield f"{job} has {bound} of {size} pods bound"
            if bound == 0 and len(pods) == size and self._room_for(pods[0]) >= size:
                yield f"{job} fits, and is not bound"

    def _room_for(self, pod: Object) -> int:
        """How many such pods could be added."""
        queue, cpu, memory = _needs(pod)

        def count(free_cpu: int, free_memories: list[int]) -> int:
            by_memory = sum(free // memory for free in free_memories) if memory else free_cpu
            return min(free_cpu // cpu, by_memory)

        on_nodes = sum(
            count(self._free[f"{node} cpu"], [self._free[f"{node}-NVIDIA-{card}"] for card in range(CARDS)])
            for node in NODES
        )
        return min(on_nodes, count(self._free[f"{queue} cpu"], [self._free[f"{queue} {GPU_MEMORY}"]]))
