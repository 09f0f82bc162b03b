"""A vendor's node plugin, as HAMi's behave: Allocate is not told which pod it serves."""

import datetime
import json

from lab.api import Api, ApiError, Object, annotations_of
from lab.vendors import ASSIGNED_NODE, BIND_PHASE, BIND_TIME, LOCK, Slot, Vendor, decode_slots, encode_slots


class AllocateError(Exception):
    """The call failed, so the kubelet fails the pod that it was admitting."""


def key_of(pod: Object) -> str:
    return f"{pod['metadata']['namespace']}/{pod['metadata']['name']}"


def _lock_holder(lock: str) -> str | None:
    """NAMESPACE/NAME, or None for the old form of the lock, which is only a time."""
    time, *owner = lock.split(",")
    try:
        well_formed = len(owner) in (0, 2) and datetime.datetime.fromisoformat(time).tzinfo is not None
    except ValueError:
        well_formed = False
    if not well_formed:
        raise AllocateError(f"the node's lock is malformed: {lock!r}")
    return "/".join(owner) or None


class DevicePlugin:
    def __init__(self, api: Api, node: str, vendor: Vendor) -> None:
        self._api = api
        self._node = node
        self._vendor = vendor

    def allocate(self, count: int, *, broken: bool = False) -> tuple[str, Slot]:
        """Returns the pod that the plugin took for the caller's, and the devices that it handed out."""
        pod = self._locking_pod() or self._search()
        try:
            if broken:
                raise AllocateError("the plugin was told to fail")
            slot, more = self._pop_slot(pod, count)
        except AllocateError:
            self._finish(pod, "failed")
            raise
        if self._vendor.releases_early or not more:
            self._finish(pod, "success")
        return key_of(pod), slot

    def _locking_pod(self) -> Object | None:
        lock = annotations_of(self._api.get("Node", self._node)).get(LOCK)
        holder = None if lock is None else _lock_holder(lock)
        if holder is None:
            return None
        namespace, _, name = holder.partition("/")
        pod = self._api.find("Pod", name, namespace)
        if pod is None:
            raise AllocateError(f"the node's lock names {holder}, which does not exist")
        return pod

    def _search(self) -> Object:
        for pod in self._api.list("Pod", fields=f"spec.nodeName={self._node},status.phase=Pending"):
            notes = annotations_of(pod)
            under_way = BIND_TIME in notes and notes.get(BIND_PHASE) in ("allocating", "success")
            if under_way and notes.get(ASSIGNED_NODE) == self._node:
                return pod
        raise AllocateError("the node has no lock, and no pending pod is being allocated")

    def _pop_slot(self, pod: Object, count: int) -> tuple[Slot, bool]:
        """Empties the first slot that has devices. Returns them, and whether any are left."""
        key = self._vendor.to_allocate_key
        try:
            slots = decode_slots(annotations_of(pod).get(key, ""))
        except ValueError as error:
            raise AllocateError(f"{key} of {key_of(pod)} is malformed: {error}") from error
        slot = next(filter(None, slots), [])
        if len(slot) != count:
            raise AllocateError(
                f"asked for {count} devices, but {key_of(pod)} has {len(slot)} to allocate next"
            )
        self._check_details(pod, slot)
        slots[slots.index(slot)] = []
        self._annotate(pod, key, encode_slots(slots))
        return slot, any(slots)

    def _check_details(self, pod: Object, slot: Slot) -> None:
        key = self._vendor.details_key
        if key is None:
            return
        try:
            listed = {entry["UUID"] for entry in json.loads(annotations_of(pod)[key])}
        except (KeyError, TypeError, ValueError):
            listed = set()
        if missing := [grant.id for grant in slot if grant.id not in listed]:
            raise AllocateError(f"{key} of {key_of(pod)} does not list {', '.join(missing)}")

    def _annotate(self, pod: Object, key: str, value: str) -> None:
        patch = {"metadata": {"annotations": {key: value}}}
        self._api.patch("Pod", pod["metadata"]["name"], patch, pod["metadata"]["namespace"])

    def _finish(self, pod: Object, phase: str) -> None:
        self._annotate(pod, BIND_PHASE, phase)
        while not self._release_lock(pod):
            pass

    def _release_lock(self, pod: Object) -> bool:
        """False if the node changed between the read and the write."""
        node = self._api.get("Node", self._node)
        lock = annotations_of(node).get(LOCK)
        if lock is None or _lock_holder(lock) not in (None, key_of(pod)):
            return True
        metadata = {"resourceVersion": node["metadata"]["resourceVersion"], "annotations": {LOCK: None}}
        try:
            self._api.patch("Node", self._node, {"metadata": metadata})
        except ApiError as error:
            if error.status != 409:
                raise
            return False
        return True
