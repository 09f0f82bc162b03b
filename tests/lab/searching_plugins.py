"""The node plugins that search for their pod in their own ways. Each follows its plugin's source."""

import json
import math

from lab.api import Object, annotations_of
from lab.device_plugin import AllocateError, DevicePlugin, containers_of, fail_if, key_of, limit_of
from lab.vendors import Grant, Slot, decode_slots, encode_slots

LATEST = 2**64 - 1


def _oldest_first(pods: list[Object], key: str) -> list[Object]:
    """The plugins leave the order of equal stamps open. This takes the one that the kubelet does not."""
    return sorted(pods, key=lambda pod: int(annotations_of(pod).get(key, LATEST)), reverse=True)[::-1]


class CambriconPlugin(DevicePlugin):
    """In dynamic sMLU mode. The first call cuts the slice, and the second ends the pod's turn."""

    CORES = "cambricon.com/mlu.smlu.vcore"
    MEMORY = "cambricon.com/mlu.smlu.vmemory"
    ASSIGNED = "CAMBRICON_DSMLU_ASSIGHED"
    LOCK = "cambricon.com/dsmlu.lock"
    MIB_IN_UNIT = 256

    _cut_for = ""

    def resources(self) -> list[str]:
        return [self.CORES, self.MEMORY]

    def allocate(self, count: int, *, broken: bool = False) -> tuple[str, Slot]:
        del count
        pod = self._candidate()
        fail_if(broken)
        card, cores, memory = map(int, annotations_of(pod)["CAMBRICON_DSMLU_PROFILE"].split("_"))
        if self._cut_for == key_of(pod):
            self._annotate(pod, {self.ASSIGNED: "true"})
            self._release(self.LOCK)
        self._cut_for = key_of(pod)
        grant = Grant(f"{self._node_name}-cambricon-mlu-{card}", "MLU", memory * self.MIB_IN_UNIT, cores)
        return key_of(pod), [grant]

    def _askers(self, pod: Object) -> int:
        return sum(
            any(limit_of(each, name) for name in self.resources()) for each in pod["spec"]["containers"]
        )

    def _candidate(self) -> Object:
        waiting = [pod for pod in self._pending_pods() if annotations_of(pod).get(self.ASSIGNED) == "false"]
        pods = list(filter(self._askers, waiting))
        if len(pods) != 1:
            raise AllocateError(f"{len(pods)} pending pods await a slice, and it must be one")
        if self._askers(pods[0]) > 1:
            raise AllocateError(f"{key_of(pods[0])} has slices in several containers")
        return pods[0]


class EnflamePlugin(DevicePlugin):
    """In DRS mode. It takes the oldest pod with an app container of that size, and cuts from one card."""

    STAMP = "enflame.com/gcu-assigned-time"
    CONTAINERS = "assigned-containers"

    def allocate(self, count: int, *, broken: bool = False) -> tuple[str, Slot]:
        fail_if(broken)
        stamped = [pod for pod in self._pending_pods() if self.STAMP in annotations_of(pod)]
        for pod in _oldest_first(stamped, self.STAMP):
            records = json.loads(annotations_of(pod)[self.CONTAINERS])
            sizes = {
                each["name"]: limit_of(each, self._vendor.count_resource)
                for each in pod["spec"]["containers"]
            }
            left = [name for name, size in sizes.items() if size and not records[name]["allocated"]]
            if name := next((name for name in left if sizes[name] == count), None):
                records[name]["allocated"] = True
                done = json.dumps(len(left) == 1)
                self._annotate(pod, {self.CONTAINERS: json.dumps(records), "enflame.com/gcu-assigned": done})
                return key_of(pod), [self._instance(pod, records[name]["profileName"])]
        raise AllocateError(f"no pending pod has a container that awaits {count} slices")

    def _instance(self, pod: Object, profile: str) -> Grant:
        index = annotations_of(pod)["enflame.com/gcu-assigned-index"]
        cards = json.loads(annotations_of(self._node)[self._vendor.register_key])["devices"]
        capacity = next(card["capacity"] for card in cards if card["index"] == index)
        slices, gigabytes = map(int, profile.removesuffix("gb").split("g."))
        cores = math.ceil(100 * slices / capacity)
        return Grant(f"{self._node_name}-enflame-drs-{index}", "Enflame", gigabytes * 1024, cores)


class VolcanoVgpuPlugin(DevicePlugin):
    """It takes the oldest pod, in any phase, whose whole list is as long as the call's."""

    LIST = "volcano.sh/devices-to-allocate"
    STAMP = "volcano.sh/vgpu-time"
    LOCK = "hamivgpu"

    def granted(self, pod: Object, position: int) -> Slot:
        inits = len(pod["spec"].get("initContainers", []))
        slots: list[Slot] = [[] for _ in range(inits)]
        return (slots + decode_slots(annotations_of(pod)["volcano.sh/vgpu-ids-new"]))[position]

    def allocate(self, count: int, *, broken: bool = False) -> tuple[str, Slot]:
        for pod in _oldest_first(self._api.list("Pod"), self.STAMP):
            notes = annotations_of(pod)
            slots = decode_slots(notes.get(self.LIST, ""))
            if notes.get("volcano.sh/vgpu-node") != self._node_name or sum(map(len, slots)) != count:
                continue
            slot = next(filter(None, slots))
            if broken or len(slot) != count:
                self._finish(pod, "failed")
                raise AllocateError(f"cannot give {count} devices from the list of {key_of(pod)}")
            self._annotate(pod, {self.LIST: encode_slots([[] for _ in slots]).removesuffix(";")})
            self._finish(pod, "success")
            return key_of(pod), slot
        self._release(self.LOCK)
        raise AllocateError(f"no pod of the node has {count} devices left in its list")

    def _finish(self, pod: Object, phase: str) -> None:
        self._annotate(pod, {"volcano.sh/bind-phase": phase, self.STAMP: str(LATEST)})
        self._release(self.LOCK)


class VolcanoGpusharePlugin(DevicePlugin):
    """In its default mode, by memory. It takes the oldest pod with an app container of that size, once."""

    MEMORY = "volcano.sh/gpu-memory"
    ASSIGNED = "volcano.sh/gpu-assigned"

    def resources(self) -> list[str]:
        return [self.MEMORY]

    def granted(self, pod: Object, position: int) -> Slot:
        memory = limit_of(containers_of(pod)[position], self.MEMORY)
        return self._share(pod, memory) if memory else []

    def allocate(self, count: int, *, broken: bool = False) -> tuple[str, Slot]:
        fail_if(broken)
        for pod in _oldest_first(self._pending_pods(), "volcano.sh/predicate-time"):
            waits = annotations_of(pod).get(self.ASSIGNED, "false") == "false"
            fits = any(limit_of(each, self.MEMORY) == count for each in pod["spec"]["containers"])
            if waits and fits and "deletionTimestamp" not in pod["metadata"]:
                self._annotate(pod, {self.ASSIGNED: "true"})
                return key_of(pod), self._share(pod, count)
        raise AllocateError(f"no pending pod awaits {count} MiB")

    def _share(self, pod: Object, memory: int) -> Slot:
        index = annotations_of(pod)["volcano.sh/gpu-index"]
        return [Grant(f"{self._node_name}-gpu-{index}", self._vendor.word, memory, 0)]
