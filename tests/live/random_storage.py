"""Seeded random storage for claims that wait for their first consumer."""

import random
from collections.abc import Callable

from lab import Object, storage

ZONE = "topology.kubernetes.io/zone"
HOST = "kubernetes.io/hostname"
CLAIMS = 10
VOLUMES = 10


class RandomStorage:
    """Classes, unbound claims, and volumes and capacity that only some of them can use on only some nodes."""

    def __init__(
        self, seed: int, namespace: str, nodes: list[str], driver: str, node_selector: Callable[[], Object]
    ) -> None:
        self._random = random.Random(f"storage {seed}")
        self._prefix = f"s{seed}-"
        self._namespace = namespace
        self._nodes = nodes
        self._node_selector = node_selector
        self._classes = [self._prefix + name for name in ("static", "plain", "counted")]
        self.claims = [f"late{index}" for index in range(CLAIMS)]
        counted = f"{self._prefix}counted.lab.invalid"
        self.objects = [
            storage.storage_class(self._classes[0]),
            storage.storage_class(self._classes[1], driver, allowedTopologies=self._topologies(0.8)),
            storage.storage_class(self._classes[2], counted, allowedTopologies=self._topologies(0.2)),
            storage.driver(counted, reports_capacity=self._chance(0.9)),
            *(self._capacity(index) for index in range(4)),
            *(self._claim(name) for name in self.claims),
            *(self._volume(index) for index in range(VOLUMES)),
        ]

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _size(self) -> str:
        return self._random.choice(["1G", "1Gi", "2Gi"])

    def _topologies(self, probability: float) -> list[Object]:
        def term() -> Object:
            choices = [
                {"key": ZONE, "values": self._random.sample("abc", self._random.randint(1, 2))},
                {"key": "rack", "values": [self._random.choice("12")]},
            ]
            return {"matchLabelExpressions": self._random.sample(choices, self._random.choice([1, 1, 2]))}

        terms = [term() for _ in range(self._random.randint(1, 2))] if self._chance(probability) else []
        return [each for index, each in enumerate(terms) if not any(_same(each, t) for t in terms[:index])]

    def _capacity(self, index: int) -> Object:
        selectors: list[Object | None] = [
            {"matchLabels": {HOST: self._random.choice(self._nodes)}},
            {"matchLabels": {ZONE: self._random.choice("abc")}},
            {"matchExpressions": [{"key": "rack", "operator": "NotIn", "values": ["1"]}]},
            {},
            None,
        ]
        sizes = {key: self._size() for key in ("capacity", "maximumVolumeSize") if self._chance(0.7)}
        return storage.capacity(
            f"capacity{index}",
            self._random.choices(self._classes, [0, 1, 6])[0],
            self._namespace,
            nodeTopology=self._random.choices(selectors, [4, 4, 2, 1, 1])[0],
            **sizes,
        )

    def _traits(self, oddness: float) -> Object:
        odd: Object = {"volumeMode": "Block", "accessModes": ["ReadWriteOnce", "ReadOnlyMany"]}
        return {key: value for key, value in odd.items() if self._chance(oddness)}

    def _claim(self, name: str) -> Object:
        storage_class = self._random.choice(self._classes)
        claim = storage.claim(name, storage_class, self._size(), self._namespace, **self._traits(0.1))
        if self._chance(0.15):
            claim["spec"]["selector"] = {"matchLabels": {"speed": "fast"}}
        if storage_class != self._classes[0] and self._chance(0.3):
            claim["spec"]["accessModes"] = ["ReadWriteOncePod"]
        if self._chance(0.05):
            claim["spec"]["volumeAttributesClassName"] = "gold"
        if self._chance(0.15):
            claim["metadata"]["annotations"] = {storage.SELECTED_NODE: self._random.choice(self._nodes)}
        return claim

    def _volume(self, index: int) -> Object:
        storage_class = self._random.choices(self._classes, [5, 1, 1])[0]
        node = self._random.choice(self._nodes)
        # No two are equal, since kube-scheduler breaks ties any way.
        size = str(self._random.choice([10**9, 2**30, 2**31, 2**31]) + index)
        volume = storage.volume(f"{self._prefix}free{index}", storage_class, node, size, **self._traits(0.15))
        if self._chance(0.3):
            volume["spec"]["nodeAffinity"] = {"required": self._node_selector()}
        if self._chance(0.4):
            volume["metadata"]["labels"] = {"speed": "fast"}
        # Of two volumes that name one claim, kube-scheduler takes either. So no two do.
        if self._chance(0.2):
            volume["spec"]["claimRef"] = {"namespace": self._namespace, "name": self.claims[index]}
            if self._chance(0.3):
                volume["spec"]["claimRef"]["uid"] = "earlier"
        volume["status"] = {"phase": "Available" if self._chance(0.9) else "Released"}
        return volume

    def mounts(self) -> list[Object]:
        """Often none."""
        if not self._chance(0.3):
            return []
        chosen = self._random.sample(self.claims, self._random.choice([1, 1, 2]))
        return storage.mounts(*chosen)


def _same(first: Object, second: Object) -> bool:
    """The server refuses a class with a term twice."""

    def normal(term: Object) -> set[tuple[str, frozenset[str]]]:
        return {(each["key"], frozenset(each["values"])) for each in term["matchLabelExpressions"]}

    return normal(first) == normal(second)
