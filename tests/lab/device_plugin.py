"""What the stand-ins for all node plugins have in common. Allocate is not told which pod it serves."""

import abc

from lab.api import Api, ApiError, Object, Objects, annotations_of
from lab.vendors import Slot, Vendor, decode_slots


class AllocateError(Exception):
    """The call failed, so the kubelet fails the pod that it was admitting."""


def key_of(pod: Object) -> str:
    return f"{pod['metadata']['namespace']}/{pod['metadata']['name']}"


def containers_of(pod: Object) -> Objects:
    """Init containers come first."""
    return [*pod["spec"].get("initContainers", []), *pod["spec"]["containers"]]


def limit_of(container: Object, resource: str) -> int:
    """The API server spells 4000 as 4k."""
    return int(str(container["resources"].get("limits", {}).get(resource, 0)).replace("k", "000"))


class DevicePlugin(abc.ABC):
    """One vendor's plugin on one node, for the admission of one pod."""

    def __init__(self, api: Api, node: Object, vendor: Vendor) -> None:
        self._api = api
        self._node = node
        self._node_name: str = node["metadata"]["name"]
        self._vendor = vendor

    def is_installed(self) -> bool:
        if self._vendor.register_key:
            return self._vendor.register_key in annotations_of(self._node)
        return set(self.resources()) <= set(self._node["status"].get("allocatable", {}))

    def resources(self) -> list[str]:
        """Those for which its Allocate hands out devices."""
        return [self._vendor.count_resource]

    def granted(self, pod: Object, position: int) -> Slot:
        """What the scheduler has booked for a container, by the pod's record at its Binding."""
        return decode_slots(annotations_of(pod)[self._vendor.allocated_key])[position]

    @abc.abstractmethod
    def allocate(self, count: int, *, broken: bool = False) -> tuple[str, Slot]:
        """Returns the pod that the plugin took for the caller's, and the devices that it handed out."""

    def _pods(self, fields: str) -> Objects:
        return self._api.list("Pod", fields=f"spec.nodeName={self._node_name},{fields}")

    def _pending_pods(self) -> Objects:
        return self._pods("status.phase=Pending")

    def _unfinished_pods(self) -> Objects:
        return self._pods("status.phase!=Failed,status.phase!=Succeeded")

    def _annotate(self, pod: Object, notes: dict[str, str]) -> None:
        patch = {"metadata": {"annotations": notes}}
        self._api.patch("Pod", pod["metadata"]["name"], patch, pod["metadata"]["namespace"])

    def _release(self, key: str, owner: Object | None = None) -> None:
        """Removes a lock from the node. With `owner`, it leaves one that names another pod."""
        while True:
            node = self._api.get("Node", self._node_name)
            lock = annotations_of(node).get(key)
            if lock is None or (owner and "/".join(lock.split(",")[1:]) not in ("", key_of(owner))):
                return
            metadata = {"resourceVersion": node["metadata"]["resourceVersion"], "annotations": {key: None}}
            try:
                self._api.patch("Node", self._node_name, {"metadata": metadata})
            except ApiError as error:
                if error.status != 409:
                    raise
            else:
                return


def fail_if(broken: bool) -> None:
    if broken:
        raise AllocateError("the plugin was told to fail")
