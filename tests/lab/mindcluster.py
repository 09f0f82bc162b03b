"""Huawei's device plugin with -volcanoType=true, after the source of MindCluster's ascend-device-plugin.

Allocate is told only how many devices the kubelet wants. Of the pods of that size that are not marked as
served, it takes the one with the least predicate-time. All else happens in a loop, which lags behind.
"""

import json
import re
import time
from dataclasses import dataclass, field
from typing import Self

from lab import objects
from lab.api import Api, ApiError, Object, annotations_of
from lab.device_plugin import AllocateError, key_of
from lab.kubelet import Kubelet

CORES = "huawei.com/npu-core"
REAL = "huawei.com/AscendReal"
TURN = "predicate-time"
SERVED = str(2**64 - 1)
CPUS = {"Ascend310P": 7, "Ascend910": 6}


@dataclass(frozen=True)
class Share:
    """A whole chip, or a slice of one."""

    chip: int
    template: str = ""

    def cores(self) -> int:
        return int(self.template[3:5])

    def cpus(self) -> int:
        stated = re.search(r"_(\d)c", self.template)
        return int(stated[1]) if stated else self.cores()


@dataclass
class MindClusterPlugin:
    """The plugin of one node. With `cores`, which are those of one chip, it cuts slices on demand."""

    api: Api
    node: str
    kind: str
    chips: int
    cores: int = 0
    unhealthy: set[int] = field(default_factory=set)
    given: dict[str, list[Share]] = field(default_factory=dict)  # By the UID of the pod that got them.
    _reported: dict[str, str] | None = None
    _unreported: set[int] = field(default_factory=set)  # The chips given out since the last round.

    @property
    def resource(self) -> str:
        return CORES if self.cores else f"huawei.com/{self.kind}"

    def node_object(self, **labels: str) -> Object:
        own = {
            "accelerator": f"huawei-{self.kind}",
            "servertype": f"{self.kind}-{self.cores or 8}",
            "node.kubernetes.io/npu.chip.name": "310P3" if self.kind == "Ascend310P" else "910B3",
        }
        return objects.node(self.node, {self.resource: self.chips * (self.cores or 1)}, labels=own | labels)

    def named_by(self, pod: Object) -> list[Share]:
        record = annotations_of(pod).get(self.resource, "")
        if not self.cores:
            return [Share(int(name.rpartition("-")[2])) for name in record.split(",") if name]
        chips, _, template = record.partition("-")
        return [Share(int(chip), template) for chip in chips.split(",") if chip]

    def allocate(self, admitted: Object, count: int) -> list[Share]:
        """The kubelet knows the pod that it admits, and keeps the answer under that pod."""
        pods = self._active_pods()
        self._forget_all_but(pods)
        if not self.cores and count == self.chips:
            shares = [Share(chip) for chip in range(count)]
        else:
            waiting = [pod for pod in pods if self._awaits(pod, count)]
            if not waiting:
                raise AllocateError("not get valid pod")
            oldest = min(waiting, key=lambda pod: int(annotations_of(pod).get(TURN, SERVED)))
            self._annotate(oldest, {TURN: SERVED})
            shares = self.named_by(oldest)
        for share in shares:
            self._check_room(share)
        self.given[admitted["metadata"]["uid"]] = shares
        self._unreported |= {share.chip for share in shares}
        return shares

    def look(self) -> None:
        """One round of the plugin's loop, which the real one makes every five seconds."""
        pods = self._active_pods()
        self._forget_all_but(pods)
        for pod in pods:
            shares = self.given.get(pod["metadata"]["uid"])
            if shares and REAL not in annotations_of(pod):
                self._annotate(pod, {REAL: ",".join(map(self._real_name, shares))})
        self._unreported.clear()
        # The plugin goes by the annotation, even if somebody else has written it.
        reals = ",".join(annotations_of(pod).get(REAL, "") for pod in self._active_pods())
        used = {int(chip) for chip in re.findall(r"-(\d+)(?:_\d+)?(?:,|$)", reals)}
        key = f"huawei.com/{self.kind}"
        lists = {
            key: self._names(set(range(self.chips)) - used - self.unhealthy),
            f"{key}-Unhealthy": self._names(self.unhealthy),
            f"{key}-Fault": "[]",
        }
        if lists != self._reported:
            self._write(lists)

    def _active_pods(self) -> list[Object]:
        pods = self.api.list("Pod", fields=f"spec.nodeName={self.node}")
        return [pod for pod in pods if pod["status"]["phase"] not in ("Succeeded", "Failed")]

    def _forget_all_but(self, pods: list[Object]) -> None:
        alive = {pod["metadata"]["uid"] for pod in pods}
        self.given = {uid: shares for uid, shares in self.given.items() if uid in alive}

    def _awaits(self, pod: Object, count: int) -> bool:
        asks = any(self.resource in each["resources"].get("limits", {}) for each in pod["spec"]["containers"])
        size = sum(share.cores() if share.template else self.cores or 1 for share in self.named_by(pod))
        served = annotations_of(pod).get(TURN) == SERVED
        return asks and size == count and not served and "deletionTimestamp" not in pod["metadata"]

    def _check_room(self, wanted: Share) -> None:
        """A real node notices only a slice that does not fit, which its driver refuses to cut."""
        if wanted.chip not in range(self.chips) or wanted.chip in self.unhealthy:
            raise AllocateError(f"chip {wanted.chip} is missing or unhealthy")
        shares = [share for held in self.given.values() for share in held if share.chip == wanted.chip]
        if not shares:
            return
        if self._unreported & {share.chip for share in shares if share.template}:
            raise AllocateError(f"chip {wanted.chip} has a slice that is not on record yet")
        shares.append(wanted)
        if not all(share.template for share in shares):
            raise AllocateError(f"chip {wanted.chip} is given out twice")
        if sum(map(Share.cores, shares)) > self.cores or sum(map(Share.cpus, shares)) > CPUS[self.kind]:
            raise AllocateError(f"NPUSegmentFailed: chip {wanted.chip} has no room for {wanted.template}")

    def _real_name(self, share: Share) -> str:
        if not share.template:
            return f"{self.kind}-{share.chip}"
        # How the driver picks a group is not public, so each slice here has its own.
        on_chip = [each for held in self.given.values() for each in held if each.chip == share.chip]
        group = next(place for place, each in enumerate(on_chip) if each is share)
        return f"{self.kind}-{share.cores()}c-{100 + 16 * share.chip + group}-{share.chip}_{group}"

    def _names(self, chips: set[int]) -> str:
        return ",".join(f"{self.kind}-{chip}" for chip in sorted(chips, reverse=True))

    def _annotate(self, pod: Object, notes: dict[str, str]) -> None:
        namespace, _, name = key_of(pod).partition("/")
        try:
            self.api.patch("Pod", name, {"metadata": {"annotations": notes}}, namespace)
        except ApiError as error:
            if error.status != 404:
                raise

    def _write(self, lists: dict[str, str]) -> None:
        info = {"DeviceInfo": {"DeviceList": lists, "UpdateTime": int(time.time())}, "SuperPodID": -1}
        name = f"mindx-dl-deviceinfo-{self.node}"
        config_map = {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"namespace": "kube-system", "name": name, "labels": {"mx-consumer-cim": "true"}},
            "data": {"DeviceInfoCfg": json.dumps(info), "ManuallySeparateNPU": ""},
        }
        exists = self.api.find("ConfigMap", name, "kube-system")
        (self.api.replace if exists else self.api.create)(config_map)
        self._reported = lists


class MindClusterKubelet(Kubelet):
    """Also runs these plugins, with a round every `period` seconds. Other nodes keep HAMi's plugins."""

    def __init__(self, api: Api, *plugins: MindClusterPlugin, period: float = 0.4) -> None:
        super().__init__(api)
        self._mindcluster = {plugin.node: plugin for plugin in plugins}
        self._period = period

    def __enter__(self) -> Self:
        super().__enter__()
        self._threads.append(self._spawn(self._make_rounds))
        return self

    def _make_rounds(self) -> None:
        while not self._stopping.wait(self._period):
            with self._working:
                for plugin in self._mindcluster.values():
                    plugin.look()

    def _admit(self, pod: Object) -> bool:
        plugin = self._mindcluster.get(pod["spec"]["nodeName"])
        if plugin is None:
            return super()._admit(pod)
        try:
            for container in pod["spec"].get("initContainers", []) + pod["spec"]["containers"]:
                count = int(container["resources"].get("limits", {}).get(plugin.resource, 0))
                if count and set(shares := plugin.allocate(pod, count)) != set(plugin.named_by(pod)):
                    self.violations.append(
                        f"{key_of(pod)} was granted {plugin.named_by(pod)} but got {shares}"
                    )
        except AllocateError as error:
            self.violations.append(f"{key_of(pod)}: Allocate failed: {error}")
            self._leave_pending(pod, {"phase": "Failed", "reason": "UnexpectedAdmissionError"})
            return False
        return True
