"""Builders for storage objects, and a stand-in for a CSI provisioner."""

from lab.api import KINDS, Api, Object, annotations_of
from lab.waiting import wait_until

SELECTED_NODE = "volume.kubernetes.io/selected-node"


def _object(kind: str, metadata: Object, **fields: object) -> Object:
    return {"apiVersion": KINDS[kind].api_version, "kind": kind, "metadata": metadata, **fields}


def storage_class(name: str, provisioner: str = "kubernetes.io/no-provisioner", **fields: object) -> Object:
    mode = "WaitForFirstConsumer"
    return _object("StorageClass", {"name": name}, provisioner=provisioner, volumeBindingMode=mode, **fields)


def driver(name: str, *, reports_capacity: bool) -> Object:
    return _object("CSIDriver", {"name": name}, spec={"storageCapacity": reports_capacity})


def capacity(name: str, of_class: str, namespace: str, **fields: object) -> Object:
    metadata = {"name": name, "namespace": namespace}
    return _object("CSIStorageCapacity", metadata, storageClassName=of_class, **fields)


def claim(name: str, of_class: str, size: str = "1Gi", namespace: str = "default", **spec: object) -> Object:
    resources = {"requests": {"storage": size}}
    usual = {"storageClassName": of_class, "accessModes": ["ReadWriteOnce"], "resources": resources}
    return _object("PersistentVolumeClaim", {"name": name, "namespace": namespace}, spec=usual | spec)


def volume(name: str, of_class: str, node: str, size: str = "1Gi", **spec: object) -> Object:
    """Only this node can reach it."""
    on_node = {"key": "kubernetes.io/hostname", "operator": "In", "values": [node]}
    usual = {
        "storageClassName": of_class,
        "accessModes": ["ReadWriteOnce"],
        "capacity": {"storage": size},
        "csi": {"driver": "disks.lab.invalid", "volumeHandle": name},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [on_node]}]}},
    }
    return _object("PersistentVolume", {"name": name}, spec=usual | spec)


def mounts(*claims: str) -> list[Object]:
    """For a pod's `volumes`."""
    return [{"name": name, "persistentVolumeClaim": {"claimName": name}} for name in claims]


class Provisioner:
    """Acts only when a test tells it to, so it is as slow as the test wants."""

    def __init__(self, api: Api) -> None:
        self._api = api

    def wait_asked(self, name: str) -> str:
        """Returns the node that a scheduler has selected for the claim."""
        return wait_until(
            f"claim {name} has a selected node",
            lambda: annotations_of(self._api.get("PersistentVolumeClaim", name)).get(SELECTED_NODE),
        )

    def provision(self, name: str, node: str = "") -> str:
        """Makes the claim's volume, on the selected node unless another is given. Returns that node."""
        selected = self.wait_asked(name)
        asking = self._api.get("PersistentVolumeClaim", name)
        uid = asking["metadata"]["uid"]
        reference = {"namespace": "default", "name": name, "uid": uid}
        of_class = asking["spec"]["storageClassName"]
        self._api.create(volume(f"pvc-{uid}", of_class, node or selected, claimRef=reference))
        return node or selected

    def reject(self, name: str) -> None:
        self.wait_asked(name)
        self._api.patch("PersistentVolumeClaim", name, {"metadata": {"annotations": {SELECTED_NODE: None}}})
