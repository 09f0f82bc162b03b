"""Scoria beside Volcano's controller manager and webhooks, real or imitated."""

from typing import ClassVar

from lab import LiveCase, Object, objects, programs, volcano, wait_until
from lab.api import annotations_of, path_of
from lab.process import run
from lab.volcano.controller_imitation import GROUP_NAME
from lab.volcano.webhook_imitation import QUEUE_GATE, QUEUE_NAME, state_of

GPU = "nvidia.com/gpu"


def gpu_pod(name: str, namespace: str = "default", /, **spec: object) -> Object:
    pod = objects.pod(name, {GPU: 1}, namespace=namespace, schedulerName="volcano")
    return pod | {"spec": pod["spec"] | spec}


def owners_of_state(queue: Object) -> list[str]:
    entries = queue["metadata"]["managedFields"]
    return [entry["manager"] for entry in entries if "f:state" in entry["fieldsV1"].get("f:status", {})]


class BesideVolcano(LiveCase):
    # Volcano's webhook keeps some queues from being deleted, so each test names its own.
    _EMPTIED: ClassVar[tuple[str, ...]] = ("VolcanoJob", "Pod", "PodGroup", "Node", "Event")

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.api.create_all(objects.queue("root"), objects.queue("default"))
        cls.enterClassContext(volcano.webhooks(cls.plane))

    def start_controllers(self, *queues: str) -> None:
        """Returns once these queues take jobs."""
        self.enterContext(volcano.controllers(self.plane))
        for name in ("default", *queues):
            self.wait_state(name, "Open")

    def wait_state(self, name: str, state: str) -> None:
        wait_until(f"{name} is {state}", lambda: state_of(self.api.get("Queue", name)) == state)

    def wait_pod(self, name: str, other_than: str = "") -> Object:
        def made() -> Object | None:
            pod = self.api.find("Pod", name)
            return pod if pod and pod["metadata"]["uid"] != other_than else None

        return wait_until(f"the controller has made {name}", made)

    def group_of(self, name: str, namespace: str = "default") -> str:
        return wait_until(
            f"{name} has a group",
            lambda: annotations_of(self.api.get("Pod", name, namespace)).get(GROUP_NAME),
        )

    def test_a_snapshot_keeps_only_the_estimate_of_a_volcano_job(self) -> None:
        job = objects.volcano_job("secretive", 1, gpu_pod("template"))
        job["spec"] |= {"runningEstimate": "2h0m0s", "plugins": {"ssh": ["--ssh-private-key=planted"]}}
        self.start_controllers()
        self.api.create_all(objects.node("n", {GPU: 1}), job)
        file = self.plane.folder / "vcjob-snapshot.json"
        file.write_text(run([programs.scoria(), "snapshot", "--kubeconfig", self.plane.kubeconfig]))
        self.assertIn("2h0m0s", file.read_text())
        self.assertNotIn("planted", file.read_text())
        run([programs.scoria(), "simulate", "-f", file])

    def test_the_controller_closes_and_opens_a_queue_that_scoria_saw_first(self) -> None:
        self.api.create_all(objects.node("n", {GPU: 2}), objects.queue("fresh"))
        self.start_scoria()
        written = wait_until("the queue has status", lambda: self.api.get("Queue", "fresh").get("status"))
        self.assertEqual(set(written), {"allocated"})

        self.start_controllers("fresh")
        volcano.operate_queue(self.plane, "fresh", "close")
        self.wait_state("fresh", "Closed")
        self.api.create(objects.pod("p", {GPU: 1}, queue="fresh"))
        self.wait_waiting("p", "closed")
        volcano.operate_queue(self.plane, "fresh", "open")
        self.wait_bound("p")
        wait_until("the pod counts", lambda: GPU in self.api.get("Queue", "fresh")["status"]["allocated"])
        self.assertEqual(owners_of_state(self.api.get("Queue", "fresh")), ["queue-controller"])

    def test_a_queue_whose_state_an_earlier_release_wrote_is_mended(self) -> None:
        status = {"state": "Open", "allocated": {"cpu": "0", "memory": "0"}}
        for name in ("old", "tried"):
            made = self.api.create(objects.queue(name, parent="root", capability={GPU: "3"}))
            path = path_of("Queue", name=name, subresource="status") + "?fieldManager=scoria"
            self.plane.scheduler_api.request("PUT", path, made | {"status": status})
        before = self.api.get("Queue", "old")
        self.start_controllers()
        volcano.operate_queue(self.plane, "tried", "close")
        (failure, *_) = wait_until("the controller fails", lambda: self.events_of("tried", "CloseQueue"))
        self.assertIn("conflict", failure)

        self.start_scoria()
        wait_until(
            "every queue is mended",
            lambda: all("scoria" not in owners_of_state(queue) for queue in self.api.list("Queue")),
        )
        after = self.api.get("Queue", "old")
        self.assertEqual((after["spec"], after["status"]), (before["spec"], status))
        for entry in before["metadata"]["managedFields"]:
            entry["fieldsV1"].get("f:status", {}).pop("f:state", None)
        self.assertEqual(after["metadata"]["managedFields"], before["metadata"]["managedFields"])
        volcano.operate_queue(self.plane, "old", "close")
        self.wait_state("old", "Closed")

    def test_bare_pods_keep_to_the_capability_of_their_namespaces_queue(self) -> None:
        team = objects.namespace("team")
        team["metadata"]["annotations"] = {QUEUE_NAME: "small"}
        self.api.create_all(objects.node("n", {GPU: 8}), objects.queue("small", capability={GPU: "2"}), team)
        self.start_scoria()
        names = [f"p{number}" for number in range(8)]
        # Scoria is sure to see the first four before their PodGroups. The rest race with the controller.
        self.api.create_all(*(gpu_pod(name, "team") for name in names[:4]))
        self.catch_up()
        self.start_controllers("small")
        self.api.create_all(*(gpu_pod(name, "team") for name in names[4:]))
        for name in names:
            group = self.api.get("PodGroup", self.group_of(name, "team"), "team")
            self.assertEqual(group["spec"]["queue"], "small")

        def bound() -> list[str]:
            return [pod["metadata"]["name"] for pod in self.api.list("Pod", "team", fields="spec.nodeName!=")]

        for _ in range(2):
            wait_until("the queue is full", lambda: len(bound()) >= 2)
            self.catch_up()
            self.assertEqual(len(bound()), 2)
            leaver = bound()[0]
            its_group = self.group_of(leaver, "team")
            self.api.delete("Pod", leaver, "team", now=True)
            self.api.delete("PodGroup", its_group, "team")  # No garbage collector runs here.

    def test_a_job_whose_admission_expired_gets_the_pods_that_it_lacks(self) -> None:
        self.api.create(objects.node("n", {GPU: 8}))
        self.start_scoria(config='extends = "default"\nscheduler.admission_timeout = "3s"\n')
        self.start_controllers()
        template = gpu_pod("", nodeSelector={"ready": "yes"})
        self.api.create_all(*(objects.volcano_job(name, 2, template) for name in ("loses", "grows")))
        for name in ("loses", "grows"):
            self.wait_pod(f"{name}-worker-0")
            self.wait_pod(f"{name}-worker-1")
            self.wait_phase(self.group_of(f"{name}-worker-1"), "Pending", kind="PodGroup")

        lost = self.api.get("Pod", "loses-worker-1")["metadata"]["uid"]
        self.api.delete("Pod", "loses-worker-1")
        (task,) = self.api.get("VolcanoJob", "grows")["spec"]["tasks"]
        larger = {"minAvailable": 3, "tasks": [task | {"replicas": 3, "minAvailable": 3}]}
        self.api.patch("VolcanoJob", "grows", {"spec": larger})
        self.wait_pod("loses-worker-1", other_than=lost)
        self.wait_pod("grows-worker-2")

        self.api.patch("Node", "n", {"metadata": {"labels": {"ready": "yes"}}})
        wait_until("both jobs are bound", lambda: len(self.api.list("Pod", fields="spec.nodeName!=")) == 5)

    def test_the_queue_gate_goes_once_a_whole_gang_passes_quota(self) -> None:
        def gates_of(name: str) -> list[str]:
            return [gate["name"] for gate in self.api.get("Pod", name)["spec"].get("schedulingGates", [])]

        def gated(name: str, membership: dict[str, str], **spec: object) -> Object:
            pod = gpu_pod(name, **spec)
            pod["metadata"]["annotations"] = {QUEUE_GATE: "true"} | membership
            return pod

        self.api.create_all(objects.node("n", {GPU: 8}), objects.queue("gated", capability={GPU: "3"}))
        self.start_scoria()
        self.start_controllers("gated")
        self.api.create(objects.volcano_job("first", 2, gated("", {}), queue="gated"))
        for name in ("first-worker-0", "first-worker-1"):
            self.wait_pod(name)
            self.wait_bound(name)

        # The queue has room for one of these two, so neither may make an autoscaler buy a node.
        self.api.create(objects.pod_group("second", 2, queue="gated"))
        self.api.create_all(*(gated(name, {GROUP_NAME: "second"}) for name in "ab"))
        self.api.create_all(
            gated("held", {}, schedulingGates=[{"name": "example.com/hold"}]), gated("bare", {})
        )
        self.wait_bound("bare")
        self.catch_up()
        self.assertEqual([gates_of(name) for name in "ab"], [[QUEUE_GATE]] * 2)
        self.assertIn("example.com/hold", gates_of("held"))

        self.api.patch("Queue", "gated", {"spec": {"capability": {GPU: "4"}}})
        self.wait_bound("a")
        self.wait_bound("b")
