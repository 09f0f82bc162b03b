"""Seeded clusters with every kind of accelerator node, and what has become of their physical cards.

Each node is first drawn as cards and tenants, and only then spelt as Kubernetes objects. The sums come from
the drawing, so they share no rule with Scoria's reading of the objects.
"""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction

from lab import dra, objects
from lab.api import Object

GPU = "nvidia.com/gpu"
DRIVER = "gpu.nvidia.com"
QUEUES = ("a", "b")
STATES = ("free", "used", "reserved", "unusable")

# Without the backends, the sharing nodes must be counted from their annotations alone.
NO_BACKENDS = 'extends = "default"\n' + "".join(
    f'[[device]]\nname = "{name}"\nenabled = false\n' for name in ("nvidia", "ascend")
)


@dataclass
class Cards:
    """The cards of one node."""

    model: str
    total: int
    idle_and_broken: Fraction = Fraction(0)
    used_by_queue: Counter[str] = field(default_factory=Counter)
    closed: bool = False

    def states(self) -> dict[str, Fraction]:
        used = Fraction(sum(self.used_by_queue.values()))
        unusable = self.total - used if self.closed else self.idle_and_broken
        return dict(zip(STATES, (self.total - used - unusable, used, Fraction(0), unusable), strict=True))


class MixedCluster:
    def __init__(self, seed: int, nodes_of_each_kind: int = 3, *, with_claims: bool = True) -> None:
        self._random = random.Random(seed)
        self.objects: list[Object] = [objects.queue(name) for name in QUEUES] + [objects.node("no-cards")]
        self.nodes: dict[str, Cards] = {}
        kinds: list[Callable[[str], Object]] = [
            self._plain,
            self._time_sliced,
            self._mig_single,
            self._mig_mixed,
            self._shared,
        ]
        if with_claims:
            self.objects += [_device_class(kind) for kind in ("gpu", "mig")]
            kinds += [self._dra, self._dra_mig, self._dra_partitionable]
        for index in range(nodes_of_each_kind * len(kinds)):
            name = f"node-{index}"
            first_tenant = len(self.objects)
            self.objects.insert(first_tenant, self._maybe_closed(kinds[index % len(kinds)](name)))

    def by_model(self) -> dict[str, dict[str, Fraction]]:
        sums: dict[str, dict[str, Fraction]] = defaultdict(lambda: dict.fromkeys(STATES, Fraction(0)))
        for cards in self.nodes.values():
            for state, amount in cards.states().items():
                sums[cards.model][state] += amount
        return dict(sums)

    def wholly_free(self) -> list[str]:
        return [name for name, cards in self.nodes.items() if cards.states()["free"] == cards.total]

    def used_by(self, queue: str) -> Fraction:
        return Fraction(sum(cards.used_by_queue[queue] for cards in self.nodes.values()))

    def _maybe_closed(self, node: Object) -> Object:
        cards = self.nodes[node["metadata"]["name"]]
        # A node under maintenance would be drained of its tenants.
        draw = self._random.choice([0, 1, 3 if cards.used_by_queue else 2, *range(3, 10)])
        if draw == 0:
            node["spec"]["unschedulable"] = True
        elif draw == 1:
            node["status"]["conditions"][0]["status"] = "False"
        elif draw == 2:
            node["metadata"]["annotations"]["scoria/maintenance"] = (
                "2020-01-01T00:00:00Z/2099-01-01T00:00:00Z"
            )
        cards.closed = draw <= 2
        return node

    def _some(self, most: int) -> int:
        """None and all are the cases that matter most."""
        return self._random.choice([0, 0, most, self._random.randint(0, most)])

    def _add_tenant(self, node: str, size: Fraction, limits: objects.Amounts, **more: object) -> Object:
        queue = self._random.choice([*QUEUES, ""])
        pod = objects.pod(f"pod-{len(self.objects)}", limits, queue=queue)
        pod["spec"] |= {"nodeName": node, "schedulerName": "scoria" if queue else "another", **more}
        self.nodes[node].used_by_queue[queue] += size  # type: ignore[assignment]
        self.objects.append(pod)
        return pod

    def _listing(self, name: str, sizes: dict[str, tuple[int, Fraction]], labels: dict[str, str]) -> Object:
        """`sizes` has, for each resource, how many the node has and how much of a card one is."""
        node = objects.node(name, {resource: count for resource, (count, _) in sizes.items()}, labels=labels)
        for resource, (count, size) in sizes.items():
            broken = self._random.choice([0, 0, 0, min(count, 1)])
            node["status"]["allocatable"][resource] = str(count - broken)
            self.nodes[name].idle_and_broken += broken * size
            for _ in range(self._some(count - broken)):
                self._add_tenant(name, size, {resource: 1})
        return node

    def _plain(self, name: str) -> Object:
        resource, model = self._random.choice(
            [(GPU, "H100"), (GPU, GPU), ("google.com/tpu", "google.com/tpu")]
        )
        cards = self.nodes[name] = Cards(model, self._random.choice([2, 8]))
        labels = {} if model == resource else {f"{GPU}.product": model, f"{GPU}.count": str(cards.total)}
        return self._listing(name, {resource: (cards.total, Fraction(1))}, labels)

    def _time_sliced(self, name: str) -> Object:
        cards = self.nodes[name] = Cards("Tesla-T4", self._random.choice([1, 4]))
        replicas = self._random.choice([3, 4])
        resource, product = self._random.choice([(GPU, "Tesla-T4-SHARED"), (f"{GPU}.shared", "Tesla-T4")])
        labels = {
            f"{GPU}.product": product,
            f"{GPU}.count": str(cards.total),
            f"{GPU}.replicas": str(replicas),
        }
        return self._listing(name, {resource: (cards.total * replicas, Fraction(1, replicas))}, labels)

    def _mig_single(self, name: str) -> Object:
        cards = self.nodes[name] = Cards("A100-SXM4-40GB", self._random.choice([2, 8]))
        profile, each = self._random.choice([("1g.5gb", 7), ("1g.10gb", 4), ("2g.10gb", 3), ("3g.20gb", 2)])
        labels = {f"{GPU}.product": f"{cards.model}-MIG-{profile}", f"{GPU}.count": str(cards.total * each)}
        return self._listing(name, {GPU: (cards.total * each, Fraction(1, each))}, labels)

    def _mig_mixed(self, name: str) -> Object:
        whole, cut = self._random.choice([0, 2]), self._random.choice([1, 3])
        cards = self.nodes[name] = Cards("A100-SXM4-40GB", whole + cut)
        layout = self._random.choice([{"1g.5gb": 2, "2g.10gb": 1, "3g.20gb": 1}, {"1g.5gb": 2, "2g.10gb": 2}])
        slices = sum(int(profile[0]) * count for profile, count in layout.items())
        sizes = {GPU: (whole, Fraction(1))}
        labels = {f"{GPU}.product": cards.model, f"{GPU}.count": str(cards.total)}
        for profile, count in layout.items():
            resource = f"nvidia.com/mig-{profile}"
            sizes[resource] = (count * cut, Fraction(int(profile[0]), slices))
            labels |= {
                f"{resource}.product": f"{cards.model}-MIG-{profile}",
                f"{resource}.count": str(count * cut),
            }
        return self._listing(name, sizes, labels)

    def _shared(self, name: str) -> Object:
        cards = self.nodes[name] = Cards("NVIDIA L40", self._random.choice([1, 4]))
        node = objects.with_cards(
            objects.node(name), "NVIDIA", cards.total, memory=40000, splits=10, type=cards.model
        )
        key = "hami.io/node-nvidia-register"
        register = json.loads(node["metadata"]["annotations"][key])
        for card in register:
            card["health"] = self._random.random() > 0.15
            if not card["health"]:
                cards.idle_and_broken += 1
                continue
            for fifths in self._random.choice([[], [], [5], [1], [1, 2], [2, 3]]):
                limits = {GPU: 1} | ({"nvidia.com/gpumem": 8000 * fifths} if fifths < 5 else {})
                record = {"hami.io/vgpu-devices-allocated": f"{card['id']},NVIDIA,{8000 * fifths},0:;"}
                self._add_tenant(name, Fraction(fifths, 5), limits)["metadata"]["annotations"] |= record
        node["metadata"]["annotations"][key] = json.dumps(register)
        return node

    def _claim(self, node: str, device: Object, size: Fraction) -> None:
        name = f"claim-{len(self.objects)}"
        claim = dra.claim(name, dra.exactly("r", f"{device['attributes']['type']['string']}.nvidia.com"))
        result = {"request": "r", "driver": DRIVER, "pool": node, "device": device["name"]}
        pod = self._add_tenant(node, size, {}, resourceClaims=dra.claiming(name))
        uid = pod["metadata"]["uid"] = f"uid-{name}"
        claim["status"] = {
            "allocation": {"devices": {"results": [result]}, "nodeSelector": dra.on_node(node)},
            "reservedFor": [{"resource": "pods", "name": pod["metadata"]["name"], "uid": uid}],
        }
        self.objects.append(claim)

    def _publish(self, name: str, devices: list[Object], **spec: object) -> Object:
        self.objects.append(dra.resource_slice(name, DRIVER, devices, nodeName=name, **spec))
        return objects.node(name)

    def _dra(self, name: str) -> Object:
        cards = self.nodes[name] = Cards("NVIDIA B200", self._random.choice([2, 8]))
        devices = [_device(f"gpu-{index}", "gpu", cards.model) for index in range(cards.total)]
        if self._random.random() < 0.4:
            devices[-1]["taints"] = [{"key": "example.com/xid", "effect": "NoSchedule"}]
            cards.idle_and_broken += 1
        for device in devices[: self._some(cards.total - 1)]:
            self._claim(name, device, Fraction(1))
        return self._publish(name, devices)

    def _dra_mig(self, name: str) -> Object:
        cards = self.nodes[name] = Cards("NVIDIA H200", 4)
        whole = [_device(f"gpu-{index}", "gpu", cards.model) for index in range(2)]
        cut = [_device(f"mig-{index}", "mig", cards.model, parentUUID=f"u{index % 2}") for index in range(6)]
        for devices, size in ((whole, Fraction(1)), (cut, Fraction(1, 3))):
            for device in devices[: self._some(len(devices))]:
                self._claim(name, device, size)
        return self._publish(name, whole + cut)

    def _dra_partitionable(self, name: str) -> Object:
        """Each card is on offer both whole and as two halves."""
        cards = self.nodes[name] = Cards("NVIDIA H200", 2)
        devices, sets = [], []
        for card in ("u0", "u1"):
            sets.append({"name": card, "counters": {"halves": {"value": "2"}}})
            whole = _device(card, "gpu", cards.model, uuid=card)
            halves = [_device(f"{card}-{half}", "mig", cards.model, parentUUID=card) for half in range(2)]
            for device in (whole, *halves):
                counters = {"halves": {"value": "2" if device is whole else "1"}}
                device["consumesCounters"] = [{"counterSet": card, "counters": counters}]
            for device in self._random.choice([[], [whole], halves[:1], halves]):
                self._claim(name, device, Fraction(1, 1 if device is whole else 2))
            devices += [whole, *halves]
        return self._publish(name, devices, sharedCounters=sets)


def _device(name: str, kind: str, model: str, **more: str) -> Object:
    attributes = {"type": kind, "productName": model, **more}
    return {"name": name, "attributes": {key: {"string": value} for key, value in attributes.items()}}


def _device_class(kind: str) -> Object:
    selectors = dra.selectors(f"device.attributes['{DRIVER}'].type == '{kind}'")
    return dra.device_class(f"{kind}.nvidia.com", selectors=selectors)
