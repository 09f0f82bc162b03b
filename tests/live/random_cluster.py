"""A seeded random cluster that uses every hard placement rule."""

import random

from lab import Api, Object, objects
from lab.api import path_of
from live.random_storage import RandomStorage

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
ZONE = "topology.kubernetes.io/zone"
TOPOLOGY_KEYS = (ZONE, "rack", "kubernetes.io/hostname")
DRIVER = "disks.lab.invalid"
SIZE = {"storage": "1Gi"}

NODES = 5  # `scoria explain` lists no more.
CLAIMS = 6
RUNNING = 10
PENDING = 40


def _path(item: Object) -> str:
    root = "/api/v1" if item["apiVersion"] == "v1" else f"/apis/{item['apiVersion']}"
    namespace = item["metadata"].get("namespace")
    return f"{root}{f'/namespaces/{namespace}' if namespace else ''}/{item['kind'].lower()}s"


def _storage(kind: str, metadata: Object, spec: Object) -> Object:
    version = "v1" if kind.startswith("Persistent") else "storage.k8s.io/v1"
    return {"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec}


class RandomCluster:
    """Creates its objects on the server. Odd seeds keep them as they were written, even ones as stored."""

    def __init__(self, api: Api, seed: int) -> None:
        self._api = api
        self._seed = seed
        self._random = random.Random(seed)
        self._namespaces = [f"s{seed}-{name}" for name in ("main", "other")]
        self._volumes: list[str] = []
        self.nodes = [f"s{seed}-n{index}" for index in range(NODES)]
        self.objects: list[Object] = []
        for name in self._namespaces:
            namespace = objects.namespace(name)
            namespace["metadata"]["labels"] = self._labels(team="xy")
            self._add(namespace)
        for index in range(CLAIMS):
            self._add_claim({"name": f"c{index}", "namespace": self._namespaces[0]})
        for name in self.nodes:
            self._add_node(name)
        self._storage = RandomStorage(seed, self._namespaces[0], self.nodes, DRIVER, self._node_selector)
        for item in self._storage.objects:
            self._add_with_status(item)
        for index in range(RUNNING):
            pod = self._pod(
                f"running-{index}", nodeName=self._random.choice(self.nodes), schedulerName="other"
            )
            self._add(pod, terminating=self._chance(0.15))
        self.pending = [self._pending_pod(f"pending-{index}") for index in range(PENDING)]

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _labels(self, **choices: str) -> dict[str, str]:
        return {key: self._random.choice(values) for key, values in choices.items() if self._chance(0.85)}

    def _create(self, item: Object, *, terminating: bool = False) -> Object:
        stored = self._api.request("POST", _path(item), item)
        item["metadata"]["uid"] = stored["metadata"]["uid"]
        if terminating:
            stored = self._api.request("DELETE", f"{_path(item)}/{item['metadata']['name']}")
            item["metadata"]["deletionTimestamp"] = stored["metadata"]["deletionTimestamp"]
        return item if self._seed % 2 else stored

    def _add(self, item: Object, *, terminating: bool = False) -> None:
        self.objects.append(self._create(item, terminating=terminating))

    def _add_with_status(self, item: Object) -> None:
        stored = self._api.request("POST", path_of(item["kind"], self._namespaces[0]), item)
        item["metadata"]["uid"] = stored["metadata"]["uid"]
        if "status" in item:
            stored = self._api.replace(stored | {"status": item["status"]}, "status")
        self.objects.append(item if self._seed % 2 else stored)

    def _taint(self) -> Object:
        effect = self._random.choice(["NoSchedule", "NoExecute", "PreferNoSchedule"])
        return {"key": "t", "value": self._random.choice("ab"), "effect": effect}

    def _add_node(self, name: str) -> None:
        labels = self._labels(**{ZONE: "abc"}, rack="12")
        taints = [self._taint()] if self._chance(0.2) else []
        self._add(
            objects.node(name, {"cpu": 4}, labels=labels, taints=taints, unschedulable=self._chance(0.08))
        )
        if self._chance(0.7):
            driver = {"name": DRIVER, "nodeID": name, "allocatable": {"count": self._random.randint(1, 2)}}
            self._add(_storage("CSINode", {"name": name}, {"drivers": [driver]}))
        if self._chance(0.3):
            source = {"persistentVolumeName": self._random.choice(self._volumes)}
            spec = {"attacher": DRIVER, "nodeName": name, "source": source}
            self._add(_storage("VolumeAttachment", {"name": name}, spec))

    def _add_claim(self, metadata: Object) -> None:
        volume = f"s{self._seed}-{metadata['name']}"
        self._volumes.append(volume)
        modes = ["ReadWriteOncePod" if self._chance(0.4) else "ReadWriteMany"]
        spec: Object = {
            "capacity": SIZE,
            "accessModes": modes,
            "csi": {"driver": DRIVER, "volumeHandle": volume},
        }
        if self._chance(0.3):
            spec["nodeAffinity"] = {"required": self._node_selector()}
        key = self._random.choice([ZONE, "failure-domain.beta.kubernetes.io/zone"])
        labels = {key: self._random.choice(["a", "b__c"])} if self._chance(0.3) else {}
        if self._chance(0.95):
            self._add(_storage("PersistentVolume", {"name": volume, "labels": labels}, spec))
        if self._chance(0.92):
            metadata["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
        spec = {"accessModes": modes, "resources": {"requests": SIZE}, "volumeName": volume}
        if self._chance(0.95):
            self._add(_storage("PersistentVolumeClaim", metadata, spec), terminating=self._chance(0.05))

    def _expression(self, key: str, values: str, *more_operators: str) -> Object:
        operator = self._random.choice(["In", "In", "NotIn", "Exists", "DoesNotExist", *more_operators])
        count = 0 if "Exist" in operator else 1 if operator in more_operators else self._random.randint(1, 2)
        return {"key": key, "operator": operator, "values": self._random.sample(values, count)}

    def _node_selector(self) -> Object:
        def term() -> Object:
            choices = [self._expression(ZONE, "abc"), self._expression("rack", "12", "Gt", "Lt")]
            return {"matchExpressions": self._random.sample(choices, self._random.choice([1, 1, 2]))}

        return {"nodeSelectorTerms": [term() for _ in range(self._random.randint(1, 2))]}

    def _selection(self, key: str, *label_key_fields: str) -> Object:
        """What affinity terms and spread constraints have in common."""
        if self._chance(0.05):
            return {"topologyKey": key}
        by_label = {"matchLabels": {"app": self._random.choice("abc")}}
        by_expression = {"matchExpressions": [self._expression("app", "abc")]}
        selector = self._random.choices([by_label, by_expression, {}], [6, 3, 1])[0]
        merged = {self._random.choice(label_key_fields): ["version"]} if self._chance(0.25) else {}
        return {"topologyKey": key, "labelSelector": selector, **merged}

    def _terms(self, *, running: bool) -> Object:
        def term() -> Object:
            made = self._selection(self._random.choice(TOPOLOGY_KEYS), "matchLabelKeys", "mismatchLabelKeys")
            if self._chance(0.2):
                made["namespaces"] = [self._random.choice(self._namespaces)]
            if self._chance(0.3):
                by_name = {
                    "matchLabels": {"kubernetes.io/metadata.name": self._random.choice(self._namespaces)}
                }
                by_team: Object = {"matchExpressions": [self._expression("team", "xy")]}
                if not running:
                    # For a pending pod, kube-scheduler 1.34 lets NotIn and DoesNotExist select too much.
                    by_team = {"matchLabels": {"team": self._random.choice("xy")}}
                made["namespaceSelector"] = self._random.choice([{}, by_name, by_team])
            return made

        return {REQUIRED: [term() for _ in range(self._random.choice([1, 1, 2]))]}

    def _constraint(self, key: str) -> Object:
        made = self._selection(key, "matchLabelKeys")
        made |= {"maxSkew": self._random.choice([1, 1, 2]), "whenUnsatisfiable": "DoNotSchedule"}
        if self._chance(0.1):
            made["whenUnsatisfiable"] = "ScheduleAnyway"
        elif self._chance(0.3):
            made["minDomains"] = self._random.randint(2, 4)
        for policy in ("nodeAffinityPolicy", "nodeTaintsPolicy"):
            if self._chance(0.5):
                made[policy] = self._random.choice(["Honor", "Ignore"])
        return made

    def _pod(self, name: str, **spec: str) -> Object:
        pod = objects.pod(
            name,
            {"cpu": self._random.choices(["100m", "3"], [9, 1])[0]},
            namespace=self._random.choices(self._namespaces, [5, 1])[0],
            labels=self._labels(app="abc", version="12"),
        )
        pod["spec"] |= {"affinity": {}, "volumes": [], **spec}
        if self._chance(0.2):
            pod["spec"]["affinity"]["podAntiAffinity"] = self._terms(running="nodeName" in spec)
        if self._chance(0.15):
            port = {
                "containerPort": 80,
                "hostPort": 80,
                "protocol": self._random.choice(["TCP", "TCP", "UDP"]),
            }
            port["hostIP"] = self._random.choice(["", "0.0.0.0", "127.0.0.1", "127.0.0.2"])
            pod["spec"]["containers"][0]["ports"] = [port]
        if pod["metadata"]["namespace"] == self._namespaces[0] and self._chance(0.3):
            for index in self._random.sample(range(CLAIMS), self._random.randint(1, 2)):
                pod["spec"]["volumes"].append(
                    {"name": f"v{index}", "persistentVolumeClaim": {"claimName": f"c{index}"}}
                )
        if pod["metadata"]["namespace"] == self._namespaces[0]:
            pod["spec"]["volumes"] += self._storage.mounts()
        return pod

    def _pending_pod(self, name: str) -> Object:
        pod = self._pod(name)
        spec = pod["spec"]
        if self._chance(0.25):
            spec["affinity"]["podAffinity"] = self._terms(running=False)
        if self._chance(0.15):
            spec["affinity"]["nodeAffinity"] = {REQUIRED: self._node_selector()}
        if self._chance(0.08):
            spec["nodeSelector"] = {"rack": self._random.choice("12")}
        if self._chance(0.4):
            spec["tolerations"] = [self._random.choice([self._taint(), {"operator": "Exists"}])]
        if self._chance(0.4):
            keys = self._random.sample(TOPOLOGY_KEYS, self._random.choice([1, 1, 2]))
            spec["topologySpreadConstraints"] = [self._constraint(key) for key in keys]
        if not self._chance(0.08):
            return self._create(pod)

        template = {"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": SIZE}}}
        spec["volumes"].append({"name": "scratch", "ephemeral": {"volumeClaimTemplate": template}})
        pod = self._create(pod)
        uid = pod["metadata"]["uid"] if self._chance(0.8) else "another"
        owner = {"apiVersion": "v1", "kind": "Pod", "name": name, "uid": uid, "controller": True}
        self._add_claim(
            {"name": f"{name}-scratch", "namespace": pod["metadata"]["namespace"], "ownerReferences": [owner]}
        )
        return pod
