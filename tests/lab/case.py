"""The base class of live tests."""

import itertools
import sys
import unittest
from pathlib import Path
from typing import ClassVar

from lab import objects
from lab.api import Api, Object, condition_of, path_of
from lab.control_plane import ControlPlane
from lab.kubelet import Kubelet
from lab.proxy import Proxy
from lab.scheduler import Scheduler
from lab.waiting import wait_until

_marker_numbers = itertools.count(1)


class LiveCase(unittest.TestCase):
    """The tests of a class share one control plane. PriorityClasses and the kinds in _EMPTIED go after each.

    So does what Scoria has stored. All else stays, such as namespaces, claims, volumes and Leases, so a test
    gives those names of its own.
    """

    plane: ClassVar[ControlPlane]
    api: ClassVar[Api]
    gates: ClassVar[tuple[str, ...]] = ()

    _EMPTIED: ClassVar[tuple[str, ...]] = (
        "Pod",
        "PodGroup",
        "Queue",
        "Node",
        "ReplicaSet",
        "StatefulSet",
        "Job",
        "Event",
    )

    @classmethod
    def setUpClass(cls) -> None:
        cls.plane = cls.enterClassContext(ControlPlane(gates=cls.gates))
        cls.api = cls.plane.api

    def run(self, result: unittest.TestResult | None = None) -> unittest.TestResult | None:
        """Also empties the cluster last of all, and shows Scoria's logs if the test fails."""
        self._schedulers: list[Scheduler] = []
        self.addCleanup(self._empty_cluster)
        faults_before = _faults(result)
        result = super().run(result)
        if _faults(result) > faults_before:
            for scheduler in self._schedulers:
                print(f"--- {scheduler.log_file.name}\n{scheduler.log()[-8000:]}", file=sys.stderr)
        return result

    def start_kubelet(self, **delays: float) -> Kubelet:
        """The test fails if the stand-in ends with violations. One that expects some clears the list."""
        kubelet = Kubelet(self.api, **delays)
        self.addCleanup(lambda: self.assertEqual(kubelet.violations, []))
        return self.enterContext(kubelet)

    def start_scoria(
        self, *arguments: str, config: str | None = None, kubeconfig: Path | None = None
    ) -> Scheduler:
        """Returns once it is ready."""
        scheduler = self.enterContext(Scheduler(self.plane, *arguments, config=config, kubeconfig=kubeconfig))
        self._schedulers.append(scheduler)
        scheduler.wait_ready()
        return scheduler

    def start_proxy(self) -> Proxy:
        return self.enterContext(Proxy(self.plane))

    def node_of(self, name: str, namespace: str = "default") -> str:
        """Empty while the pod is unbound."""
        return str(self.api.get("Pod", name, namespace)["spec"].get("nodeName", ""))

    def events_of(self, name: str, reason: str) -> list[str]:
        events = self.api.list("Event", fields=f"involvedObject.name={name},reason={reason}")
        return [event["message"] for event in events]

    def catch_up(self) -> None:
        """Returns once Scoria has dealt with a pod that is newer than all others.

        So a test can check that something has not happened without guessing how long to wait.
        """
        name = f"marker-{next(_marker_numbers)}"
        self.api.create(objects.pod(name, queue="missing"))
        wait_until(f"{name} has an event", lambda: self.events_of(name, "FailedScheduling"))
        self.api.delete("Pod", name)

    def wait_waiting(self, name: str, words: str = "", namespace: str = "default") -> Object:
        """Returns the pod's PodScheduled condition once it is false and its message has these words."""

        def shown() -> Object | None:
            condition = condition_of(self.api.get("Pod", name, namespace), "PodScheduled")
            return condition if condition.get("status") == "False" and words in condition["message"] else None

        return wait_until(f"{namespace}/{name} says that it waits, with {words!r}", shown)

    def wait_bound(self, name: str, namespace: str = "default") -> Object:
        def bound() -> Object | None:
            pod = self.api.get("Pod", name, namespace)
            return pod if pod["spec"].get("nodeName") else None

        return wait_until(f"{namespace}/{name} is bound", bound)

    def wait_phase(self, name: str, phase: str, namespace: str = "default", kind: str = "Pod") -> Object:
        def arrived() -> Object | None:
            item = self.api.get(kind, name, namespace)
            return item if item.get("status", {}).get("phase") == phase else None

        return wait_until(f"{kind} {namespace}/{name} is {phase}", arrived)

    def _empty_cluster(self) -> None:
        at_once = {"gracePeriodSeconds": 0, "propagationPolicy": "Background"}
        for kind in self._EMPTIED:
            for namespace in {item["metadata"].get("namespace") for item in self.api.list(kind)}:
                self.api.send("DELETE", path_of(kind, namespace), at_once)
        for item in self.api.list("ConfigMap", labels="scoria/stored"):
            self.api.delete("ConfigMap", item["metadata"]["name"], item["metadata"]["namespace"])
        for item in self.api.list("PriorityClass"):
            if not item["metadata"]["name"].startswith("system-"):
                self.api.delete("PriorityClass", item["metadata"]["name"])


def _faults(result: unittest.TestResult | None) -> int:
    return len(result.failures) + len(result.errors) if result else 0
