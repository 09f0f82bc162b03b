"""A stand-in for the kubelets of all nodes, which checks what their device plugins hand out."""

import contextlib
import queue
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Self

from lab.api import Api, ApiError, Object, path_of
from lab.device_plugin import AllocateError, DevicePlugin, containers_of, key_of, limit_of
from lab.hami_plugins import AmdPlugin, AscendPlugin, BirenPlugin, HamiPlugin, HygonPlugin
from lab.searching_plugins import CambriconPlugin, EnflamePlugin, VolcanoGpusharePlugin, VolcanoVgpuPlugin
from lab.vendors import VENDORS, Slot

PLUGINS: dict[str, type[DevicePlugin]] = {
    "hami": HamiPlugin,
    "ascend": AscendPlugin,
    "amd": AmdPlugin,
    "biren": BirenPlugin,
    "hygon": HygonPlugin,
    "cambricon": CambriconPlugin,
    "enflame": EnflamePlugin,
    "volcano-vgpu": VolcanoVgpuPlugin,
    "volcano-gpushare": VolcanoGpusharePlugin,
}


@dataclass(frozen=True)
class Allocation:
    """What one container received from one plugin. `pod` is NAMESPACE/NAME."""

    pod: str
    container: str
    node: str
    devices: Slot


@dataclass
class _Node:
    """The pods with work to come, by UID, and when it is due."""

    to_admit: dict[str, float] = field(default_factory=dict)
    to_start: dict[str, float] = field(default_factory=dict)
    to_remove: dict[str, float] = field(default_factory=dict)


class Kubelet:
    """Admits, starts and removes bound pods for the length of a `with` block.

    Pods that reach a node within `admit_delay` seconds of each other are admitted together, by creation time.
    They stay Pending for `start_delay` more, as if pulling images. Both open the windows in which a scheduler
    that skips the node lock swaps devices. A terminating pod goes after `remove_delay`.
    """

    def __init__(
        self, api: Api, *, admit_delay: float = 0.1, start_delay: float = 0.1, remove_delay: float = 0.1
    ) -> None:
        self.admit_delay = admit_delay
        self.start_delay = start_delay
        self.remove_delay = remove_delay
        self.allocations: list[Allocation] = []
        self.violations: list[str] = []
        self._api = api
        self._pods: dict[str, Object] = {}
        self._nodes: dict[str, _Node] = {}
        self._paused: set[str] = set()
        self._doomed: set[str] = set()
        self._events: queue.SimpleQueue[tuple[str, Object]] = queue.SimpleQueue()
        self._working = threading.Lock()
        self._stopping = threading.Event()

    def __enter__(self) -> Self:
        self._watch = self._api.watch("Pod", fields="spec.nodeName!=")
        self._threads = [self._spawn(self._listen), self._spawn(self._work)]
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._watch.close()
        for thread in self._threads:
            thread.join()

    def fail_allocate(self, name: str, namespace: str = "default") -> None:
        """Makes the next Allocate for this pod fail. That is no violation."""
        self._doomed.add(f"{namespace}/{name}")

    def pause(self, node: str) -> None:
        """From now until `resume`, the node admits, starts and removes nothing."""
        with self._working:
            self._paused.add(node)

    def resume(self, node: str) -> None:
        """The node catches up, having first seen all that was bound to it meanwhile."""
        bound = self._api.list("Pod", fields=f"spec.nodeName={node}")
        with self._working:
            for pod in bound:
                self._observe("ADDED", pod)
            self._paused.discard(node)

    def received(self, name: str, namespace: str = "default") -> dict[str, Slot]:
        """The devices that each container of a pod was given."""
        devices: dict[str, Slot] = {}
        for allocation in self.allocations:
            if allocation.pod == f"{namespace}/{name}":
                devices.setdefault(allocation.container, []).extend(allocation.devices)
        return devices

    def _spawn(self, task: Callable[[], None]) -> threading.Thread:
        def guarded() -> None:
            try:
                task()
            except Exception:  # A dead stand-in must not pass for one that saw nothing wrong.
                self.violations.append(f"the stand-in stopped: {traceback.format_exc()}")

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        return thread

    def _listen(self) -> None:
        for event in self._watch:
            self._events.put(event)

    def _work(self) -> None:
        while not self._stopping.wait(0.02):
            with self._working:
                while not self._events.empty():
                    self._observe(*self._events.get())
                for name, node in self._nodes.items():
                    if name not in self._paused:
                        self._advance(node)

    def _observe(self, change: str, pod: Object) -> None:
        uid = pod["metadata"]["uid"]
        if change == "DELETED":
            self._pods.pop(uid, None)
            return
        node = self._nodes.setdefault(pod["spec"]["nodeName"], _Node())
        if "deletionTimestamp" in pod["metadata"]:
            node.to_remove.setdefault(uid, time.monotonic() + self.remove_delay)
        elif uid not in self._pods and pod["status"]["phase"] == "Pending":
            node.to_admit[uid] = min(node.to_admit.values(), default=time.monotonic() + self.admit_delay)
        self._pods[uid] = pod

    def _take_due(self, deadlines: dict[str, float]) -> list[Object]:
        now = time.monotonic()
        due = [uid for uid, deadline in deadlines.items() if deadline <= now]
        for uid in due:
            del deadlines[uid]
        return [self._pods[uid] for uid in due if uid in self._pods]

    def _advance(self, node: _Node) -> None:
        arrivals = self._take_due(node.to_admit)
        for pod in sorted(arrivals, key=lambda pod: (pod["metadata"]["creationTimestamp"], key_of(pod))):
            with _unless_gone():
                if self._still_pending(pod) and self._admit(pod):
                    node.to_start[pod["metadata"]["uid"]] = time.monotonic() + self.start_delay
        for pod in self._take_due(node.to_start):
            self._leave_pending(pod, {"phase": "Running"})
        for pod in self._take_due(node.to_remove):
            options = {"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}}
            with _unless_gone():
                self._api.send("DELETE", _path(pod), options)

    def _still_pending(self, pod: Object) -> Object | None:
        """The pod as it is now, unless it was replaced, deleted or moved on by a test."""
        fresh = self._api.find("Pod", pod["metadata"]["name"], pod["metadata"]["namespace"])
        if fresh is None or fresh["metadata"]["uid"] != pod["metadata"]["uid"]:
            return None
        waiting = fresh["status"]["phase"] == "Pending" and "deletionTimestamp" not in fresh["metadata"]
        return fresh if waiting else None

    def _leave_pending(self, pod: Object, status: Object) -> None:
        while fresh := self._still_pending(pod):
            with _unless_gone():
                self._api.replace({**fresh, "status": fresh["status"] | status}, "status")
                return

    def _admit(self, pod: Object) -> bool:
        node = self._api.find("Node", pod["spec"]["nodeName"])
        plugins = [PLUGINS[vendor.plugin](self._api, node, vendor) for vendor in VENDORS.values() if node]
        try:
            for position, container in enumerate(containers_of(pod)):
                for plugin in filter(lambda plugin: plugin.is_installed(), plugins):
                    self._allocate(pod, position, container, plugin)
        except AllocateError as error:
            if key_of(pod) in self._doomed:
                self._doomed.remove(key_of(pod))
            elif self._still_pending(pod):
                self.violations.append(f"{key_of(pod)}: Allocate failed: {error}")
            self._leave_pending(
                pod, {"phase": "Failed", "reason": "UnexpectedAdmissionError", "message": str(error)}
            )
            return False
        return True

    def _allocate(self, pod: Object, position: int, container: Object, plugin: DevicePlugin) -> None:
        """The plugin is called once for each of its resources that the container has a limit for."""
        name = key_of(pod)
        owner, devices = name, Slot()
        for resource in plugin.resources():
            if count := limit_of(container, resource):
                owner, devices = plugin.allocate(count, broken=name in self._doomed)
        if devices:
            self.allocations.append(Allocation(name, container["name"], pod["spec"]["nodeName"], devices))
        try:
            granted = plugin.granted(pod, position)
        except (LookupError, ValueError):
            granted = []
        if owner != name or devices != granted:
            self.violations.append(
                f"{name}: container {container['name']} was granted {granted} but got {devices} of {owner}"
            )


def _path(pod: Object) -> str:
    return path_of("Pod", pod["metadata"]["namespace"], pod["metadata"]["name"])


@contextlib.contextmanager
def _unless_gone() -> Iterator[None]:
    """Passes over an object that was deleted or changed since it was read."""
    try:
        yield
    except ApiError as error:
        if error.status not in (404, 409):
            raise
