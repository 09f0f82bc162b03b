"""The node plugins that find their pod through HAMi's lock. Each class follows its plugin's source."""

import datetime
import json

from lab.api import Object, annotations_of
from lab.device_plugin import AllocateError, DevicePlugin, fail_if, key_of
from lab.vendors import ASSIGNED_NODE, BIND_PHASE, BIND_TIME, LOCK, Slot, decode_slots, encode_slots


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


class HamiPlugin(DevicePlugin):
    """HAMi's own plugin for NVIDIA. It also stands for plugins whose source is closed."""

    # Without a lock, it takes the first Pending pod in one of these bind phases.
    SEARCHED_PHASES: tuple[str, ...] = ("allocating", "success")

    def allocate(self, count: int, *, broken: bool = False) -> tuple[str, Slot]:
        pod = self._locking_pod() or self._search()
        try:
            fail_if(broken)
            slot, more = self._pop_slot(pod, count)
            slot = self._hand_out(pod, slot)
        except AllocateError:
            self._fail(pod)
            raise
        self._succeed(pod, more=more)
        return key_of(pod), slot

    def _list_key(self) -> str:
        return self._vendor.to_allocate_key

    def _decode(self, text: str) -> list[Slot]:
        return decode_slots(text)

    def _hand_out(self, pod: Object, slot: Slot) -> Slot:
        """What the container can really use. The list has been written by now."""
        del pod
        return slot

    def _succeed(self, pod: Object, *, more: bool) -> None:
        if not more:
            self._finish(pod, "success")

    def _fail(self, pod: Object) -> None:
        self._finish(pod, "failed")

    def _finish(self, pod: Object, phase: str) -> None:
        self._annotate(pod, {BIND_PHASE: phase})
        self._release(LOCK, pod)

    def _holder(self) -> str | None:
        lock = annotations_of(self._api.get("Node", self._node_name)).get(LOCK)
        return None if lock is None else _lock_holder(lock)

    def _locking_pod(self) -> Object | None:
        holder = self._holder()
        if holder is None:
            return None
        namespace, _, name = holder.partition("/")
        pod = self._api.find("Pod", name, namespace)
        if pod is None:
            raise AllocateError(f"the node's lock names {holder}, which does not exist")
        return pod

    def _search(self) -> Object:
        for pod in self._pending_pods():
            notes = annotations_of(pod)
            under_way = BIND_TIME in notes and notes.get(BIND_PHASE) in self.SEARCHED_PHASES
            if under_way and notes.get(ASSIGNED_NODE) == self._node_name:
                return pod
        raise AllocateError("the node has no lock, and no pending pod is being allocated")

    def _pop_slot(self, pod: Object, count: int) -> tuple[Slot, bool]:
        """Empties the first slot that has devices. Returns them, and whether any are left."""
        key = self._list_key()
        try:
            slots = self._decode(annotations_of(pod).get(key, ""))
        except ValueError as error:
            raise AllocateError(f"{key} of {key_of(pod)} is malformed: {error}") from error
        slot: Slot = next(filter(None, slots), [])
        if len(slot) != count:
            raise AllocateError(
                f"asked for {count} devices, but {key_of(pod)} has {len(slot)} to allocate next"
            )
        slots[slots.index(slot)] = []
        self._annotate(pod, {key: encode_slots(slots)})
        return slot, any(slots)


class AscendPlugin(HamiPlugin):
    """It looks sizes up by card, and drops the lock after a pod's first container."""

    def _hand_out(self, pod: Object, slot: Slot) -> Slot:
        key = self._vendor.details_key or ""
        try:
            details = {entry["UUID"]: entry for entry in json.loads(annotations_of(pod)[key])}
        except (KeyError, TypeError, ValueError) as error:
            raise AllocateError(f"{key} of {key_of(pod)} is missing or malformed") from error
        if missing := [grant.id for grant in slot if grant.id not in details]:
            raise AllocateError(f"{key} of {key_of(pod)} does not list {', '.join(missing)}")
        if len(slot) > 1 and any("temp" in details[grant.id] for grant in slot):
            raise AllocateError("the container runtime refuses a template on several dies")
        return [grant._replace(memory=details[grant.id].get("memory", grant.memory)) for grant in slot]

    def _succeed(self, pod: Object, *, more: bool) -> None:
        del more
        self._finish(pod, "success")


class _OlderPlugin(HamiPlugin):
    """These drop empty slots from a list, and search only among pods that are allocating."""

    SEARCHED_PHASES = ("allocating",)

    def _decode(self, text: str) -> list[Slot]:
        return list(filter(None, decode_slots(text)))


class AmdPlugin(_OlderPlugin):
    """It keeps a pod's compute units until the pod ends, and reports success after its first container."""

    UNITS = "hami.io/amd-cu-allocated"

    def _units_of(self, pod: Object) -> dict[str, str]:
        return dict(json.loads(annotations_of(pod).get(self.UNITS, "{}")))

    def _hand_out(self, pod: Object, slot: Slot) -> Slot:
        cards = {
            card["id"]: card for card in json.loads(annotations_of(self._node)[self._vendor.register_key])
        }
        records = [self._units_of(other) for other in self._unfinished_pods()]
        own = self._units_of(pod)
        for grant in slot:
            taken = {unit for record in records for unit in record.get(grant.id, "").split(",")}
            free = [unit for unit in map(str, range(cards[grant.id]["devcore"])) if unit not in taken]
            if len(free) < grant.cores:
                raise AllocateError(f"{grant.id} has {len(free)} free compute units, not {grant.cores}")
            own[grant.id] = ",".join(free[: grant.cores])
        if self._holder() != key_of(pod):
            raise AllocateError(f"{key_of(pod)} has lost the lock before its compute units were recorded")
        self._annotate(pod, {self.UNITS: json.dumps(own)})
        return slot

    def _succeed(self, pod: Object, *, more: bool) -> None:
        del more
        self._finish(pod, "success")


class BirenPlugin(_OlderPlugin):
    """It empties the allocated list, never reports success, and keeps the lock after a failure."""

    def _list_key(self) -> str:
        return self._vendor.allocated_key

    def _succeed(self, pod: Object, *, more: bool) -> None:
        if not more:
            self._release(LOCK, pod)

    def _fail(self, pod: Object) -> None:
        self._annotate(pod, {BIND_PHASE: "failed"})


class HygonPlugin(_OlderPlugin):
    """It sets no limit for a container that has several cards."""

    def _hand_out(self, pod: Object, slot: Slot) -> Slot:
        del pod
        if len(slot) == 1:
            return slot
        cards = [card.split(",") for card in annotations_of(self._node)[self._vendor.register_key].split(":")]
        memory = {card[0]: int(card[2]) for card in cards if card[0]}
        return [grant._replace(memory=memory[grant.id], cores=100) for grant in slot]
