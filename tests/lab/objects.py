"""Builders for the objects that tests create. Extra keyword arguments become fields of `spec`."""

from collections.abc import Mapping, Sequence

from lab.api import KINDS, Object
from lab.vendors import ASCEND_CHIPS, VENDORS, encode_register

Amounts = Mapping[str, int | str]
Strings = Mapping[str, str]


def _quantities(amounts: Amounts | None) -> dict[str, str]:
    return {name: str(amount) for name, amount in (amounts or {}).items()}


def _object(kind: str, name: str, metadata: Object | None = None, **fields: object) -> Object:
    named = {"name": name, **(metadata or {})}
    return {"apiVersion": KINDS[kind].api_version, "kind": kind, "metadata": named, **fields}


def namespace(name: str) -> Object:
    return _object("Namespace", name)


def priority_class(name: str, value: int) -> Object:
    return _object("PriorityClass", name, value=value)


def queue(name: str, **spec: object) -> Object:
    return _object("Queue", name, spec=spec)


def pod_group(name: str, min_member: int, *, namespace: str = "default", **spec: object) -> Object:
    return _object("PodGroup", name, {"namespace": namespace}, spec={"minMember": min_member, **spec})


def hypernode(name: str, tier: int, *members: Object, **spec: object) -> Object:
    return _object("HyperNode", name, spec={"tier": tier, "members": list(members), **spec})


def node(
    name: str, resources: Amounts | None = None, *, labels: Strings | None = None, **spec: object
) -> Object:
    """A ready node with no register annotation. `resources` adds to, or replaces, the usual amounts."""
    amounts = _quantities({"cpu": 64, "memory": "512Gi", "pods": 110, **(resources or {})})
    metadata = {"labels": {"kubernetes.io/hostname": name, **(labels or {})}, "annotations": {}}
    status = {
        "capacity": amounts,
        "allocatable": dict(amounts),
        "conditions": [{"type": "Ready", "status": "True"}],
    }
    return _object("Node", name, metadata, spec=spec, status=status)


def with_cards(host: Object, word: str, cards: int, *, memory: int, splits: int, **fields: object) -> Object:
    """Registers cards on a node as their plugin does. Their ids are NODE-WORD-0, NODE-WORD-1 and so on."""
    vendor = VENDORS[word]
    common = {"count": splits, "devmem": memory, "devcore": 100, "type": word, "numa": 0, "health": True}
    register = [
        {"id": f"{host['metadata']['name']}-{word}-{index}", "index": index, "mode": "hami-core"}
        | common
        | fields
        for index in range(cards)
    ]
    host["metadata"]["annotations"][vendor.register_key] = encode_register(vendor, register)
    for amounts in ("capacity", "allocatable"):
        host["status"][amounts][vendor.count_resource] = str(cards * splits)
    return host


def nvidia_node(name: str, cards: int = 1, *, memory: int = 40960, splits: int = 10) -> Object:
    return with_cards(node(name), "NVIDIA", cards, memory=memory, splits=splits, type="NVIDIA A100-SXM4-40GB")


def ascend_node(name: str, word: str = "Ascend910B3", cards: int = 1, *, splits: int = 4) -> Object:
    memory, cores = ASCEND_CHIPS[word]
    return with_cards(node(name), word, cards, memory=memory, splits=splits, devcore=cores)


def iluvatar_node(name: str, word: str = "BI-V150", cards: int = 1, *, splits: int = 10) -> Object:
    return with_cards(node(name), word, cards, memory=32768, splits=splits)


def container(name: str, limits: Amounts | None = None) -> Object:
    """The API server copies the limits to the requests."""
    return {"name": name, "image": "lab.invalid/idle", "resources": {"limits": _quantities(limits)}}


def pod(
    name: str,
    limits: Amounts | None = None,
    *,
    namespace: str = "default",
    group: str | None = None,
    queue: str | None = None,
    containers: Sequence[Object] = (),
    annotations: Strings | None = None,
    labels: Strings | None = None,
    **spec: object,
) -> Object:
    """A pod for Scoria. Unless `containers` are given it has one, "main", with these limits."""
    membership = {"scheduling.k8s.io/group-name": group, "scheduling.volcano.sh/queue-name": queue}
    metadata = {
        "namespace": namespace,
        "labels": dict(labels or {}),
        "annotations": {key: value for key, value in membership.items() if value} | dict(annotations or {}),
    }
    spec = {"schedulerName": "scoria", "containers": list(containers) or [container("main", limits)], **spec}
    return _object("Pod", name, metadata, spec=spec)


def volcano_job(name: str, replicas: int, template: Object, *, queue: str = "default") -> Object:
    """A gang of pods like `template`, named NAME-worker-0 and so on, as Volcano's webhook completes it."""
    metadata = {key: template["metadata"][key] for key in ("annotations", "labels")}
    task = {
        "name": "worker",
        "replicas": replicas,
        "minAvailable": replicas,
        "template": {"metadata": metadata, "spec": {"restartPolicy": "Never", **template["spec"]}},
    }
    spec = {"schedulerName": "volcano", "queue": queue, "minAvailable": replicas, "tasks": [task]}
    return _object("VolcanoJob", name, {"namespace": template["metadata"]["namespace"]}, spec=spec) | {
        "kind": "Job"
    }
