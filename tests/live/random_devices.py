"""A seeded random cluster whose devices have the features that are behind gates in Kubernetes 1.34.

Each feature has a driver of its own, which keeps clear of the cases in later_releases.py, and of two faults
of kube-scheduler. It does not give counters back when a taint or a constraint refuses a device, so partitions
meet neither. And 1.34 may read the capacity of another device of the slice, so the devices of a slice have
equal capacities, and each shareable one has a slice to itself.
"""

import random

from lab import Api, Object, dra, objects
from live.random_cluster import NODES, PENDING

# Each must be the reason for some node, or the generator no longer reaches that rule.
REASONS = ("without devices", "without enough free devices", "do not tolerate", "has the failure condition")

TOLERATIONS: tuple[Object, ...] = (
    {"operator": "Exists"},
    {"operator": "Exists", "effect": "NoSchedule"},
    {"operator": "Exists", "key": "hot"},
    {"operator": "Equal", "key": "hot", "value": "1"},
    {"operator": "Equal", "key": "worn", "value": "2", "effect": "NoExecute"},
)
POLICIES: tuple[Object | None, ...] = (
    None,
    {"default": "2Gi", "validValues": ["2Gi", "5Gi"]},
    {"default": "1Gi", "validRange": {"min": "1Gi", "step": "3Gi"}},
    {"default": "3Gi", "validRange": {"min": "3Gi", "max": "6Gi"}},
)
LANE = "lab.invalid/lane"


def counters(**amounts: int) -> Object:
    return {name: {"value": str(amount)} for name, amount in amounts.items()}


class RandomDevices:
    """Creates its objects on the server, and keeps them as they were stored."""

    def __init__(self, api: Api, seed: int) -> None:
        self._api = api
        self._random = random.Random(seed)
        self._namespace = f"f{seed}"
        self._drivers = {
            kind: f"{kind}.f{seed}.lab.invalid" for kind in ("tainted", "parted", "shared", "far")
        }
        self.nodes = [f"f{seed}-n{index}" for index in range(NODES)]
        self.objects: list[Object] = []

        namespace = objects.namespace(self._namespace)
        namespace["metadata"]["labels"] = {"resource.kubernetes.io/admin-access": "true"}
        for item in (namespace, *map(dra.device_class, self._drivers.values())):
            self._add(item)
        for node in self.nodes:
            self._add(objects.node(node, labels={"rack": self._random.choice("12")}))
            self._add_tainted(node)
            self._add_partitions(node)
            for index in range(self._random.randint(1, 2)):
                self._add_shareable(node, index)
        self._add_far_devices()
        self.pending = [self._pending_pod(f"pending-{index}") for index in range(PENDING)]
        self.pending += [self._joining_pod(condition) for condition in ("Attached", "Broken")]

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _add(self, item: Object, status: Object | None = None) -> None:
        stored = self._api.create(item)
        self.objects.append(self._api.replace(stored | {"status": status}, "status") if status else stored)

    def _hold(self, name: str, result: Object, **status: object) -> None:
        allocation = {"devices": {"results": [{"request": "r", **result}]}}
        consumers = [{"resource": "pods", "name": "other", "uid": "other"}]
        item = dra.claim(name, dra.exactly("r", result["driver"]), namespace=self._namespace)
        self._add(item, {"allocation": allocation, "reservedFor": consumers, **status})

    def _taint(self) -> Object:
        choose = self._random.choice
        return {
            "key": choose(["hot", "worn"]),
            "value": choose("12"),
            "effect": choose(["NoSchedule", "NoExecute"]),
        }

    def _add_tainted(self, node: str) -> None:
        driver, pool = self._drivers["tainted"], f"{node}-t"
        devices = [
            {"name": f"d{index}", "taints": [self._taint() for _ in range(self._random.choice([0, 1, 1, 2]))]}
            for index in range(self._random.randint(1, 3))
        ]
        self._add(dra.resource_slice(pool, driver, devices, nodeName=node))
        if self._chance(0.4):
            selector = {"driver": driver, "pool": pool} | ({"device": "d0"} if self._chance(0.5) else {})
            self._add(dra.taint_rule(pool, self._taint(), selector))

    def _add_partitions(self, node: str) -> None:
        driver, pool, between = self._drivers["parted"], f"{node}-p", self._random.randint
        capacity = {"memory": {"value": f"{between(1, 6)}Gi"}}
        sets = [{"name": name, "counters": counters(cores=between(4, 6), memory=5)} for name in "xy"]
        devices = [
            {
                "name": f"d{index}",
                "capacity": capacity,
                "consumesCounters": [
                    {"counterSet": name, "counters": counters(cores=between(1, 4), memory=between(1, 4))}
                    for name in self._random.choice(["x", "x", "y", "xy"])
                ],
            }
            for index in range(between(2, 5))
        ]
        self._add(dra.resource_slice(pool, driver, devices, nodeName=node, sharedCounters=sets))
        if self._chance(0.5):
            self._hold(pool, {"driver": driver, "pool": pool, "device": "d1"})

    def _add_shareable(self, node: str, lane: int) -> None:
        driver, pool, policy = self._drivers["shared"], f"{node}-s{lane}", self._random.choice(POLICIES)
        device = {
            "name": "d0",
            "allowMultipleAllocations": True,
            "attributes": {LANE: {"int": lane}} if self._chance(0.9) else {},
            "capacity": {"memory": {"value": "8Gi"} | ({"requestPolicy": policy} if policy else {})},
        }
        self._add(dra.resource_slice(pool, driver, [device], nodeName=node))
        if self._chance(0.6):
            share = {
                "shareID": f"00000000-0000-4000-8000-{self._random.randrange(16**12):012x}",
                "consumedCapacity": {"memory": f"{self._random.randint(1, 7)}Gi"},
            }
            self._hold(pool, {"driver": driver, "pool": pool, "device": "d0", **share})

    def _add_far_devices(self) -> None:
        rack = {"matchExpressions": [{"key": "rack", "operator": "In", "values": ["1"]}]}
        places: list[Object] = [{"nodeName": self._random.choice(self.nodes)} for _ in range(3)]
        places += [{"nodeSelector": {"nodeSelectorTerms": [rack]}}, {"allNodes": True}]
        devices = [
            {"name": f"d{index}", **place, **(dra.ATTACHING if self._chance(0.5) else {})}
            for index, place in enumerate(places)
        ]
        name = f"{self._namespace}-far"
        self._add(dra.resource_slice(name, self._drivers["far"], devices, perDeviceNodeSelection=True))

    def _option(self, kind: str, *, may_ask_all: bool) -> Object:
        option: Object = {"deviceClassName": self._drivers[kind]}
        if kind != "shared" and may_ask_all and self._chance(0.2):
            option["allocationMode"] = "All"
        elif kind != "shared":
            option["count"] = self._random.choice([1, 1, 2, 3])
        if kind == "tainted":
            option["tolerations"] = self._random.sample(TOLERATIONS, self._random.randrange(3))
        if self._chance({"shared": 0.8, "parted": 0.3}.get(kind, 0.05)):
            option["capacity"] = {"requests": {"memory": f"{self._random.randint(1, 12) * 512}Mi"}}
        if self._chance(0.1):
            expression = self._random.choice(["", "!"]) + "device.allowMultipleAllocations"
            option["selectors"] = dra.selectors(expression)
        return option

    def _request(self, name: str, kind: str) -> Object:
        if self._chance(0.2):
            options = [{"name": each} | self._option(kind, may_ask_all=False) for each in "xy"]
            return {"name": name, "firstAvailable": options}
        admin = {"adminAccess": True} if self._chance(0.1) else {}
        return {"name": name, "exactly": self._option(kind, may_ask_all=True) | admin}

    def _pod(self, name: str) -> Object:
        return self._api.create(
            objects.pod(name, namespace=self._namespace, resourceClaims=dra.claiming(name))
        )

    def _pending_pod(self, name: str) -> Object:
        kind = self._random.choice(["tainted", "parted", "shared"] * 2 + ["far"])
        requests = [self._request(each, kind) for each in "rs"[: self._random.randint(1, 2)]]
        constraints = [{"distinctAttribute": LANE}] if kind == "shared" and self._chance(0.4) else []
        self._add(dra.claim(name, *requests, namespace=self._namespace, constraints=constraints))
        return self._pod(name)

    def _joining_pod(self, condition: str) -> Object:
        """Its claim is allocated already, and the driver has reported this condition."""
        name = condition.lower()
        device = {"driver": self._drivers["far"], "pool": "attached", "device": name}
        self._hold(name, device | dra.ATTACHING, devices=[dra.report(device, condition)])
        return self._pod(name)
