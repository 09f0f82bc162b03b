"""Backfill and moves, with Kubernetes' own controllers."""

import datetime
from typing import ClassVar

from lab import LiveCase, Object, objects, wait_until
from lab.api import annotations_of
from lab.controllers import Controllers
from lab.scheduler import election

GPU = "nvidia.com/gpu"


def workload(kind: str, name: str, pod: Object, **spec: object) -> Object:
    template = {
        "metadata": {"labels": {"app": name}, "annotations": annotations_of(pod)},
        "spec": pod["spec"],
    }
    if kind == "Deployment":
        spec["selector"] = {"matchLabels": {"app": name}}
    return {
        "apiVersion": "apps/v1" if kind == "Deployment" else "batch/v1",
        "kind": kind,
        "metadata": {"name": name, "namespace": "default"},
        "spec": {"template": template, **spec},
    }


def job(name: str, gpus: int, **spec: object) -> Object:
    return workload("Job", name, objects.pod(name, {GPU: gpus}, restartPolicy="Never"), **spec)


class InTime(LiveCase):
    _EMPTIED: ClassVar[tuple[str, ...]] = ("Deployment", "ReplicaSet", "Job", "Pod", "Queue", "Node", "Event")

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        names = ("deployment-controller", "replicaset-controller", "job-controller")
        cls.enterClassContext(Controllers(cls.plane, *names))

    def pod_of(self, app: str, other_than: str = "") -> str:
        def made() -> str | None:
            names = (pod["metadata"]["name"] for pod in self.api.list("Pod", labels=f"app={app}"))
            return next((name for name in names if name != other_than), None)

        return wait_until(f"{app} has a pod", made)

    def fragment(self) -> str:
        """Leaves two GPUs in use on each node, and returns the pod on `a`, which may be moved."""
        self.api.create(objects.node("a", {GPU: 8}))
        pod = objects.pod("", {GPU: 2}, annotations={"scoria/movable": "true"})
        self.api.create(workload("Deployment", "serve", pod))
        first = self.pod_of("serve")
        self.wait_phase(first, "Running")
        self.api.create_all(objects.node("b", {GPU: 8}), objects.pod("fixed", {GPU: 2}, nodeName="b"))
        self.wait_phase("fixed", "Running")
        self.catch_up()
        return first

    def test_a_deployments_pod_moves_for_a_wide_job(self) -> None:
        self.start_kubelet()
        self.start_scoria()
        first = self.fragment()
        self.api.create(job("wide", 8))
        self.assertEqual(self.wait_bound(self.pod_of("wide"))["spec"]["nodeName"], "a")
        replacement = self.wait_bound(self.pod_of("serve", other_than=first))
        self.assertEqual(replacement["spec"]["nodeName"], "b")
        self.assertIn("default/wide", annotations_of(replacement)["scoria/moved-for"])
        (event,) = wait_until("the move has an event", lambda: self.events_of(first, "Preempted"))
        self.assertIn("room is held for its replacement on node b", event)

    def test_a_new_leader_finishes_a_move(self) -> None:
        kubelet = self.start_kubelet()
        leader = self.start_scoria(*election("move", 3))
        first = self.fragment()
        kubelet.pause("a")
        self.api.create(objects.pod("wide", {GPU: 8}))
        wait_until(
            "the pod is leaving", lambda: "deletionTimestamp" in self.api.get("Pod", first)["metadata"]
        )
        leader.kill()

        # It would fit beside the pod that is leaving, in the room that is held for the wide one.
        self.api.create(objects.pod("rival", {GPU: 6}))
        self.start_scoria(*election("move", 3))
        self.wait_waiting("rival")
        kubelet.resume("a")
        self.assertEqual(self.wait_bound(self.pod_of("serve", other_than=first))["spec"]["nodeName"], "b")
        self.assertEqual(self.wait_bound("wide")["spec"]["nodeName"], "a")

    def test_a_short_job_runs_inside_a_reservation(self) -> None:
        self.start_kubelet()
        self.api.create_all(objects.node("a", {GPU: 8}), job("running", 4, activeDeadlineSeconds=7200))
        self.start_scoria()
        running = self.pod_of("running")
        self.wait_phase(running, "Running")
        started = datetime.datetime.fromisoformat(self.api.get("Job", "running")["status"]["startTime"])
        self.api.create(objects.pod("wide", {GPU: 8}))
        self.wait_waiting(
            "wide", f"it starts by {started + datetime.timedelta(seconds=7230):%Y-%m-%dT%H:%M:%SZ}"
        )

        self.api.create(job("long", 4, activeDeadlineSeconds=36000))
        self.wait_waiting(self.pod_of("long"), "reserved for")
        self.api.create(job("short", 4, activeDeadlineSeconds=600))
        short = self.pod_of("short")
        self.wait_phase(short, "Running")
        for name in (running, short):
            self.api.set_phase(name, "Succeeded")
        self.wait_bound("wide")
        self.assertEqual(self.node_of(self.pod_of("long")), "")

    def test_a_queues_limit_becomes_the_pods_deadline(self) -> None:
        queue = objects.queue("short")
        queue["metadata"]["annotations"] = {"scoria/max-run-time": "1h"}
        self.api.create_all(queue, objects.node("a", {GPU: 8}), objects.pod("p", {GPU: 1}, queue="short"))
        self.api.create(objects.pod("brief", {GPU: 1}, queue="short", activeDeadlineSeconds=60))
        self.start_scoria()
        limit = wait_until(
            "the pod has a limit", lambda: self.api.get("Pod", "p")["spec"].get("activeDeadlineSeconds")
        )
        self.assertEqual(limit, 3600)
        self.assertEqual(self.wait_bound("brief")["spec"]["activeDeadlineSeconds"], 60)
