"""Full clusters with a backlog that is hard to schedule, and the outcomes that they allow."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bench import crowded
from bench.backlog import GPUS_PER_NODE
from lab import Object, dra, objects, storage

RACK = 16
STAGE = 8
FEWEST_NODES = 2 * RACK
CLAIMANT = 5
INTRUDER = 3
INTRUDERS = 20
DRIVER = "gpu.example.com"

PROPORTION = """extends = "default"
[[plugin]]
name = "capacity"
enabled = false
[[plugin]]
name = "proportion"
"""


def _intruders(count: int) -> list[Object]:
    """They can preempt, and so change the cluster while the larger jobs are stuck."""
    return [crowded.pod(f"intruder-{number}", level=INTRUDER) for number in range(count)]


def _member(kind: str, name: str) -> Object:
    return {"type": kind, "selector": {"exactMatch": {"name": name}}}


def _racks_and_spines(nodes: int) -> Iterator[Object]:
    spines: tuple[list[Object], list[Object]] = ([], [])
    starts = range(0, nodes, RACK)
    for number, start in enumerate(starts):
        hosts = map(crowded.node_name, range(start, min(start + RACK, nodes)))
        yield objects.hypernode(f"rack-{number}", 1, *(_member("Node", host) for host in hosts))
        spines[2 * number >= len(starts)].append(_member("HyperNode", f"rack-{number}"))
    for number, racks in enumerate(spines):
        yield objects.hypernode(f"spine-{number}", 2, *racks)


def _up_to_tier(tier: int) -> Object:
    return {"mode": "hard", "highestTierAllowed": tier}


def _blocked_gangs(nodes: int) -> Iterator[Object]:
    yield from crowded.anchored_tenants(nodes)
    for number in range(nodes // 2):
        yield from crowded.gang(f"gang-{number}", 2, GPUS_PER_NODE, CLAIMANT)
    yield from _intruders(nodes // 2)


def _blocked_racks(nodes: int) -> Iterator[Object]:
    yield from crowded.anchored_tenants(nodes, RACK)
    yield from _racks_and_spines(nodes)
    for name in (f"gang-{number}" for number in range(max(nodes // 50, 1))):
        yield crowded.group(name, RACK, CLAIMANT, networkTopology=_up_to_tier(1))
        yield from crowded.members(name, RACK, GPUS_PER_NODE, CLAIMANT)
    yield from _intruders(INTRUDERS)


def _blocked_shapes(nodes: int) -> Iterator[Object]:
    yield from crowded.anchored_tenants(nodes)
    for number in range(nodes):
        yield crowded.pod(f"shape-{number}", GPUS_PER_NODE, CLAIMANT, cpu=f"{1000 + number}m")
    yield from _intruders(INTRUDERS)


def _mixed_gangs(nodes: int) -> Iterator[Object]:
    draw = random.Random(1).choice
    yield from crowded.tenants(nodes, lambda _: {"level": draw(crowded.LEVELS)})
    for number in range(nodes):
        yield from crowded.gang(
            f"gang-{number}", count=draw((1, 2, 4)), level=draw(crowded.LEVELS), gpus=draw((1, 1, 2, 4, 8))
        )


def _gang_anti_affinity(nodes: int) -> Iterator[Object]:
    term = {"labelSelector": {"matchLabels": {"app": "gang"}}, "topologyKey": "kubernetes.io/hostname"}
    apart = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
    yield from crowded.tenants(nodes)
    yield from crowded.gang("gang", nodes // 2, GPUS_PER_NODE, CLAIMANT, affinity=apart)


def _gang_volume(nodes: int) -> Iterator[Object]:
    volume = storage.volume("shared", "", "", "1Ti", accessModes=["ReadWriteMany"])
    del volume["spec"]["nodeAffinity"], volume["spec"]["csi"]
    volume["spec"]["nfs"] = {"server": "lab.invalid", "path": "/"}
    claim = storage.claim("shared", "", "1Ti", accessModes=["ReadWriteMany"], volumeName="shared")
    claim["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
    yield from (*crowded.tenants(nodes), volume, claim)
    yield from crowded.gang("gang", nodes // 2, GPUS_PER_NODE, CLAIMANT, volumes=storage.mounts("shared"))


def _gang_one_too_large(nodes: int) -> Iterator[Object]:
    yield from crowded.tenants(nodes)
    yield from crowded.gang("gang", nodes * GPUS_PER_NODE + 1, 1, CLAIMANT)


def _large_victim(nodes: int) -> Iterator[Object]:
    yield crowded.group("victim", nodes * GPUS_PER_NODE)
    yield from crowded.tenants(nodes, lambda _: {"group": "victim"})
    yield from _intruders(1)


def _queue_tree(nodes: int) -> Iterator[Object]:
    """Each queue has four children until there are two queues a node. Half of the leaves hold every GPU."""
    names = [f"queue-{number}" for number in range(2 * nodes)]
    parents = [("root", *names)[number // 4] for number in range(len(names))]
    for number, name in enumerate(names):
        yield objects.queue(name, parent=parents[number], weight=1 + number % 3)
    leaves = names[len(set(parents)) - 1 :]
    holders = leaves[: len(leaves) // 2]
    draw = random.Random(1).choice
    yield from crowded.tenants(nodes, lambda _: {"queue": draw(holders)})
    for number in range(4 * nodes):
        yield crowded.pod(f"waiting-{number}", draw((1, 1, 2)), queue=draw(leaves))


def _dra_backlog(nodes: int) -> Iterator[Object]:
    model = {"string": "NVIDIA A100-SXM4-80GB"}
    cards = [
        {"name": f"card-{index}", "attributes": {"index": {"int": index}, "model": model}}
        for index in range(GPUS_PER_NODE)
    ]
    yield dra.device_class(DRIVER, selectors=[])
    for host in map(crowded.node_name, range(nodes)):
        yield dra.resource_slice(host, DRIVER, cards, nodeName=host)
    draw = random.Random(1).choice
    for name in (f"waiting-{number}" for number in range(6 * nodes)):
        yield dra.claim(name, dra.exactly("cards", DRIVER, count=draw((1, 2, 4))))
        yield crowded.pod(name, 0, resourceClaims=dra.claiming(name))


def _staged_pods(nodes: int) -> int:
    """A quarter of the nodes, in whole stages."""
    return nodes // (4 * STAGE) * STAGE


def _gang_subgroups(nodes: int) -> Iterator[Object]:
    pods = _staged_pods(nodes)
    stages = {"name": "stage", "matchLabelKeys": ["stage"], "networkTopology": _up_to_tier(1)}
    policy = {**stages, "subGroupSize": STAGE, "minSubGroups": pods // STAGE}
    yield from crowded.tenants(nodes)
    yield from _racks_and_spines(nodes)
    yield crowded.group("gang", pods, CLAIMANT, networkTopology=_up_to_tier(2), subGroupPolicy=[policy])
    for number, pod in enumerate(crowded.members("gang", pods, GPUS_PER_NODE, CLAIMANT)):
        pod["metadata"]["labels"] = {"stage": str(number // STAGE)}
        yield pod


@dataclass(frozen=True)
class Allowed:
    """How many pods may end up bound, and how many evicted."""

    bound: range
    evicted: range


def _exactly(bound: int, evicted: int) -> Allowed:
    return Allowed(range(bound, bound + 1), range(evicted, evicted + 1))


def _whole_nodes(count: int) -> Allowed:
    return _exactly(count, count * GPUS_PER_NODE)


def _some(nodes: int) -> Allowed:
    return Allowed(range(1, 4 * nodes + 1), range(1, nodes * GPUS_PER_NODE + 1))


@dataclass(frozen=True)
class Case:
    name: str
    nodes: int
    workload: Callable[[int], Iterator[Object]]
    allowed: Callable[[int], Allowed]
    config: str = 'extends = "default"'

    def cluster(self, nodes: int) -> list[Object]:
        return [*crowded.priority_classes(), *crowded.nodes(nodes), *self.workload(nodes)]


CASES = [
    Case("blocked-gangs", 100, _blocked_gangs, lambda nodes: _exactly(nodes // 2, nodes // 2)),
    Case("blocked-racks", 100, _blocked_racks, lambda _: _exactly(INTRUDERS, INTRUDERS)),
    Case("blocked-shapes", 125, _blocked_shapes, lambda _: _exactly(INTRUDERS, INTRUDERS)),
    Case("mixed-gangs", 200, _mixed_gangs, _some),
    Case("gang-anti-affinity", 250, _gang_anti_affinity, lambda nodes: _whole_nodes(nodes // 2)),
    Case("gang-volume", 500, _gang_volume, lambda nodes: _whole_nodes(nodes // 2)),
    Case("gang-one-too-large", 300, _gang_one_too_large, lambda _: _exactly(0, 0)),
    Case("large-victim", 300, _large_victim, lambda nodes: _exactly(1, nodes * GPUS_PER_NODE)),
    Case("queue-tree", 250, _queue_tree, _some, PROPORTION),
    Case("dra-backlog", 400, _dra_backlog, lambda nodes: Allowed(range(2 * nodes, 6 * nodes), range(1))),
    Case("gang-subgroups", 320, _gang_subgroups, lambda nodes: _whole_nodes(_staged_pods(nodes))),
]
