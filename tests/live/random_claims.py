"""A seeded random cluster whose pods differ in their resource claims alone.

Where one node makes kube-scheduler give up a pod's whole attempt, Scoria refuses that node only. So no pool
here lists a device twice, and `All` meets no constraint. Selectors fail only in a pod's sole request, since
which device kube-scheduler tries first is a matter of chance. `All` is never a later option, because
kube-scheduler 1.34 then mixes up its matches with those of the option before. Every pool is whole, because
only releases after 1.34 pass over one that is not.
"""

import random

from lab import Api, Object, dra, objects
from live.random_cluster import NODES, PENDING

# Each must be the reason for some node, or the generator no longer reaches that rule.
REASONS = (
    "without devices",
    "without enough free devices",
    "out of reach",
    "missing device class",
    "a selector that fails",
)

MODELS = ("Alpha-100", "alpha-80", "Beta 9")
VERSIONS = ("1.9.0", "1.10.0", "1.10.0-rc.2", "1.10.0-rc.10", "1.10.0+b7")
SIZES = ("16Gi", "16384Mi", "17G", "80Gi", "1500m")
RELATIONS = ("==", "!=", "<", "<=", ">", ">=")
NUMA = "topology.lab.invalid/numa"


class RandomClaims:
    """Creates its objects on the server. Odd seeds keep them as they were written, even ones as stored."""

    def __init__(self, api: Api, seed: int) -> None:
        self._api = api
        self._seed = seed
        self._random = random.Random(seed)
        self._namespace = f"d{seed}"
        self._gpu, self._nic = (f"{kind}.d{seed}.lab.invalid" for kind in ("gpu", "nic"))
        self._allocated: list[str] = []
        self.nodes = [f"d{seed}-n{index}" for index in range(NODES)]
        self.objects: list[Object] = []

        namespace = objects.namespace(self._namespace)
        namespace["metadata"]["labels"] = {"resource.kubernetes.io/admin-access": "true"}
        for item in (namespace, dra.device_class(self._gpu), dra.device_class(self._nic)):
            self.objects.append(self._create(item))
        for name in self.nodes:
            self._add_node(name)
        rack = {"matchExpressions": [{"key": "rack", "operator": "In", "values": ["1"]}]}
        self._add_slice(f"d{seed}-rack", self._nic, "far", 1, nodeSelector={"nodeSelectorTerms": [rack]})
        self.pending = [self._pending_pod(f"pending-{index}") for index in range(PENDING)]

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _create(self, item: Object, status: Object | None = None) -> Object:
        stored = self._api.create(item)
        if status:
            stored = self._api.replace(stored | {"status": status}, "status")
            item["status"] = status
        return item if self._seed % 2 else stored

    def _device(self, name: str) -> Object:
        choose = self._random.choice
        attributes: Object = {
            "model": {"string": choose(MODELS)},
            "index": {"int": self._random.randrange(4)},
            "version": {"version": choose(VERSIONS)},
            "mixed": choose([{"int": 1}, {"string": "1"}, {"bool": True}]),
        }
        if self._chance(0.5):
            attributes["fast"] = {"bool": self._chance(0.7)}
        if self._chance(0.85):
            attributes[NUMA] = {"int": self._random.randrange(2)}
        return {"name": name, "attributes": attributes, "capacity": {"memory": {"value": choose(SIZES)}}}

    def _add_slice(self, name: str, driver: str, prefix: str, count: int, **spec: object) -> None:
        devices = [self._device(f"{prefix}{index}") for index in range(count)]
        self.objects.append(self._create(dra.resource_slice(name, driver, devices, **spec)))

    def _add_node(self, node: str) -> None:
        self.objects.append(self._create(objects.node(node, labels={"rack": self._random.choice("12")})))
        pool = {"name": node, "generation": 2, "resourceSliceCount": 2}
        for prefix in "ab":
            count = self._random.randint(1, 3)
            self._add_slice(f"{node}-{prefix}", self._gpu, prefix, count, nodeName=node, pool=pool)
        if self._chance(0.4):
            self._add_slice(f"{node}-old", self._gpu, "old", 4, nodeName=node, pool=pool | {"generation": 1})
        if self._chance(0.6):
            self._add_slice(f"{node}-nic", self._nic, "n", self._random.randint(1, 2), nodeName=node)
        if self._chance(0.6) or not self._allocated:
            self._add_allocated_claim(node)

    def _add_allocated_claim(self, node: str) -> None:
        admin = {"adminAccess": True} if self._chance(0.25) else {}
        result = {"request": "r", "driver": self._gpu, "pool": node, "device": "a0", **admin}
        status = {
            "allocation": {"devices": {"results": [result]}, "nodeSelector": dra.on_node(node)},
            "reservedFor": [{"resource": "pods", "name": "other", "uid": "other"}],
        }
        item = dra.claim(f"held-{node}", dra.exactly("r", self._gpu, **admin), namespace=self._namespace)
        self.objects.append(self._create(item, status))
        self._allocated.append(f"held-{node}")

    def _test(self, driver: str) -> str:
        """An expression that gives no error."""
        choose = self._random.choice
        own = f"device.attributes['{driver}']"
        memory = f'device.capacity["{driver}"].memory'
        relation, number = choose(RELATIONS), self._random.randrange(4)
        version, size = f"semver('{choose(VERSIONS)}')", f"quantity('{choose(SIZES)}')"
        return choose(
            [
                f"{own}.model {relation} '{choose(MODELS)}'",
                f"{own}.model.lowerAscii().matches('{choose(['^alpha', 'a-[0-9]{3}$', ' '])}')",
                f"{own}.model.{choose(['contains', 'startsWith', 'endsWith'])}('{choose('Aa0')}')",
                f"size({own}.model) {relation} 8",
                f"{own}.index {relation} {number}",
                f"({own}.index - 2) * 3 % 2 {relation} -{number} / 2",
                f"{own}['index'] in [{number}, 1]",
                f"{own}.mixed {choose(['==', '!='])} {choose(['1', repr('1'), 'true'])}",
                f"{own}.version != '1.9.0' && {own}.version.minor() {relation} 9",
                f"{own}.version.compareTo({version}) {relation} 0",
                f"{own}.version {choose(['==', '!='])} {version}",
                f"{memory}.{choose(['isLessThan', 'isGreaterThan'])}({size})",
                f"{memory}.{choose(['add', 'sub'])}({number}).compareTo({size}) {relation} 0",
                f"{memory} == {size}",
                f"(has({own}.fast) && {own}.fast)",
                f"({own}.fast || !('fast' in {own}))",
                f"cel.bind(own, {own}, 'fast' in own ? own.fast : own.index > {number})",
                "'topology.lab.invalid' in device.attributes",
                "has(device.attributes['topology.lab.invalid'].numa)",
                f"{own}.?fast.orValue({choose(['true', 'false'])})",
                f"{own}[?'fast'].hasValue()",
                f"{own}.?absent.or({own}.?index).value() {relation} {number}",
                f"{own}.?fast == optional.of(true)",
                f"device.attributes[?'topology.lab.invalid'].numa.orValue(2) {relation} 1",
                f"[{number}, 1].{choose(['exists', 'all'])}(x, x {relation} {own}.index)",
                f"['fast', 'index'].exists(name, {own}[name] != -1 && name == 'index')",
                f"{own}.exists(name, name == 'fast')",
                "device.attributes.all(domain, domain.startsWith('gpu.'))",
            ]
        )

    def _option(self, *, may_ask_all: bool) -> Object:
        driver = self._nic if self._chance(0.2) else self._gpu
        option: Object = {"deviceClassName": "missing" if self._chance(0.03) else driver}
        if may_ask_all and self._chance(0.25):
            option["allocationMode"] = "All"
        elif self._chance(0.3):
            option["count"] = self._random.randint(2, 3)
        if self._chance(0.65):
            first, second = self._test(driver), self._test(driver)
            forms = [[first], [first], [f"!({first})"], [f"{first} ||\n{second}"], [first, second]]
            option["selectors"] = dra.selectors(*self._random.choice(forms))
        return option

    def _add_claim(self, name: str) -> None:
        constrained = self._chance(0.3)
        may_ask_all = not constrained
        requests: list[Object] = []
        names = []
        for request in "rs"[: self._random.choice([1, 1, 2])]:
            names.append(request)
            if self._chance(0.25):
                options = [
                    {"name": "x"} | self._option(may_ask_all=may_ask_all),
                    {"name": "y"} | self._option(may_ask_all=False),
                ]
                requests.append({"name": request, "firstAvailable": options})
                names.append(f"{request}/x")
            else:
                admin = {"adminAccess": True} if self._chance(0.15) else {}
                requests.append({"name": request, "exactly": self._option(may_ask_all=may_ask_all) | admin})
        attribute = self._random.choice([NUMA, NUMA, f"{self._gpu}/mixed", f"{self._gpu}/version"])
        covered = [each for each in names if self._chance(0.4)]
        constraints = [{"matchAttribute": attribute, "requests": covered}] if constrained else []
        item = dra.claim(name, *requests, namespace=self._namespace, constraints=constraints)
        self.objects.append(self._create(item))

    def _add_failing_claim(self, name: str) -> None:
        own = f"device.attributes['{self._gpu}']"
        expression = self._random.choice(
            [f"{own}.absent == 1", f"{own}.version == '1.9.0'", f"{own}.model > 1"]
        )
        request = dra.exactly("r", self._gpu, selectors=dra.selectors(expression))
        self.objects.append(self._create(dra.claim(name, request, namespace=self._namespace)))

    def _pending_pod(self, name: str) -> Object:
        claims = [f"{name}-a"]
        if self._chance(0.04):
            self._add_failing_claim(claims[0])
        else:
            claims += [f"{name}-b"] if self._chance(0.2) else []
            for each in claims:
                self._add_claim(each)
            claims += [self._random.choice(self._allocated)] if self._chance(0.1) else []
        return self._create(
            objects.pod(name, namespace=self._namespace, resourceClaims=dra.claiming(*claims))
        )
