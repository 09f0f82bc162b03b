"""Gangs, queues, cards and status on a real API server, with the default configuration."""

import collections
import functools
import json
import math

from lab import LiveCase, Object, objects, programs, wait_until
from lab.api import annotations_of, condition_of
from lab.process import run
from lab.proxy import refuse
from lab.vendors import ASSIGNED_NODE, VENDORS, Grant, grants_of

GPU = "nvidia.com/gpu"
GPU_MEMORY = "nvidia.com/gpumem"


def slice_of(memory: int) -> dict[str, int]:
    return {GPU: 1, GPU_MEMORY: memory}


class Scheduling(LiveCase):
    def bound_pods(self) -> list[Object]:
        return self.api.list("Pod", fields="spec.nodeName!=")

    def wait_bound_count(self, count: int) -> None:
        wait_until(f"{count} pods are bound", lambda: len(self.bound_pods()) >= count)

    def wait_status(self, kind: str, name: str, **fields: object) -> Object:
        def arrived() -> Object | None:
            item = self.api.find(kind, name) or {}
            return item if fields.items() <= item.get("status", {}).items() else None

        return wait_until(f"the status of {kind} {name} has {fields}", arrived)

    def test_the_packing_profile_leaves_a_whole_card_free(self) -> None:
        kubelet = self.start_kubelet()
        self.api.create_all(objects.nvidia_node("a", memory=16000), objects.nvidia_node("b", memory=16000))
        self.start_scoria(config=(programs.ROOT / "conf/packing.toml").read_text())
        for name, memory in (("half-0", 8000), ("half-1", 8000), ("whole", 16000)):
            self.api.create(objects.pod(name, slice_of(memory)))
            self.wait_phase(name, "Running")
        self.assertEqual(self.node_of("half-0"), self.node_of("half-1"))
        self.assertEqual(kubelet.received("whole")["main"][0].memory, 16000)

    def test_a_gang_binds_whole_or_not_at_all(self) -> None:
        members = [f"train-{i}" for i in range(3)]
        self.api.create_all(objects.node("a", {GPU: 2}), objects.pod_group("train", 3))
        self.api.create_all(*(objects.pod(name, {GPU: 1}, group="train") for name in members))
        self.start_scoria()
        for name in members:
            self.assertEqual(self.wait_waiting(name, GPU)["reason"], "Unschedulable")
        self.assertEqual(self.bound_pods(), [])

        self.api.create(objects.node("b", {GPU: 1}))
        nodes = [self.wait_bound(name)["spec"]["nodeName"] for name in members]
        self.assertEqual(sorted(nodes), ["a", "a", "b"])
        events = wait_until("the bind has its event", lambda: self.events_of("train-0", "Scheduled"))
        self.assertEqual(events, [f"Successfully assigned default/train-0 to {nodes[0]}"])

    def test_pods_of_two_ascend_models_and_nvidia_slices_get_their_cards(self) -> None:
        self.api.create_all(
            objects.ascend_node("b3", "Ascend910B3"),
            objects.ascend_node("b4", "Ascend910B4"),
            objects.nvidia_node("a100"),
        )
        kubelet = self.start_kubelet()
        self.start_scoria()
        b3, b4 = "huawei.com/Ascend910B3", "huawei.com/Ascend910B4"
        wanted = {
            "b3-half": (
                {b3: 1, f"{b3}-memory": 30000},
                "b3",
                Grant("b3-Ascend910B3-0", "Ascend910B3", 32768, 0),
            ),
            "b4-whole": ({b4: 1}, "b4", Grant("b4-Ascend910B4-0", "Ascend910B4", 32768, 0)),
            "small": (slice_of(4000), "a100", Grant("a100-NVIDIA-0", "NVIDIA", 4000, 0)),
            "large": (
                slice_of(30000) | {"nvidia.com/gpucores": 30},
                "a100",
                Grant("a100-NVIDIA-0", "NVIDIA", 30000, 30),
            ),
        }
        self.api.create_all(*(objects.pod(name, limits) for name, (limits, _, _) in wanted.items()))
        for name, (_, node, grant) in wanted.items():
            pod = self.wait_phase(name, "Running")
            self.assertEqual(annotations_of(pod)[ASSIGNED_NODE], node)
            self.assertEqual(grants_of(pod, grant.word), [grant])
            self.assertEqual(kubelet.received(name), {"main": [grant]})
        wait_until(
            "they are labelled", lambda: len(self.api.list("Pod", labels=f"{ASSIGNED_NODE}=a100")) == 2
        )

    def test_a_pod_over_quota_says_why_and_binds_when_room_frees(self) -> None:
        self.api.create_all(objects.node("a", {GPU: 8}), objects.queue("team", capability={GPU: "3"}))
        self.start_scoria()
        self.api.create(objects.pod("first", {GPU: 2}, queue="team"))
        self.wait_bound("first")
        self.api.create(objects.pod("second", {GPU: 2}, queue="team"))

        reason = f"queue team: {GPU} needs 2, has 1 left of capability 3"
        self.assertEqual(self.wait_waiting("second", reason)["reason"], "Waiting")
        wait_until("the wait has its event", lambda: self.events_of("second", "FailedScheduling"))
        self.assertIn(reason, self.plane.describe("pod", "second"))

        self.api.set_phase("first", "Succeeded")
        self.assertEqual(condition_of(self.wait_bound("second"), "PodScheduled")["status"], "True")

    def test_gated_pods_and_those_of_other_schedulers_are_left_alone(self) -> None:
        self.api.create(objects.node("a"))
        self.start_scoria()
        before = self.api.create_all(
            objects.pod("gated", schedulingGates=[{"name": "example.com/hold"}]),
            objects.pod("foreign", schedulerName="another"),
        )
        self.catch_up()
        self.assertEqual([self.api.get("Pod", name) for name in ("gated", "foreign")], before)
        self.api.patch("Pod", "gated", {"spec": {"schedulingGates": None}})
        self.wait_bound("gated")

    def test_no_card_is_given_twice_after_kills_in_the_middle_of_a_burst(self) -> None:
        self.api.create_all(*(objects.nvidia_node(f"n{i}", cards=2, memory=30000) for i in range(4)))
        self.api.create_all(*(objects.pod(f"p{i}", slice_of(10000)) for i in range(28)))
        self.start_kubelet(admit_delay=0.05, start_delay=0.05)
        for goal in (3, 12):
            scoria = self.start_scoria()
            self.wait_bound_count(goal)
            scoria.kill()
        scoria = self.start_scoria()
        wait_until(
            "the cards are full", lambda: len(self.api.list("Pod", fields="status.phase=Running")) >= 24
        )
        scoria.kill()
        self.start_scoria()
        self.catch_up()

        tenants = collections.Counter(g.id for pod in self.bound_pods() for g in grants_of(pod, "NVIDIA"))
        self.assertEqual(list(tenants.values()), [3] * 8)

    def test_a_malformed_annotation_affects_only_its_node_or_pod(self) -> None:
        broken = objects.nvidia_node("broken", cards=8)
        broken["metadata"]["annotations"][VENDORS["NVIDIA"].register_key] = '[{"id": "x", "count": "many"'
        record = {VENDORS["NVIDIA"].allocated_key: "other-NVIDIA-0,NVIDIA,lots:;"}
        self.api.create_all(
            broken,
            objects.nvidia_node("good"),
            objects.nvidia_node("other"),
            objects.pod("garbled", slice_of(1000), annotations=record, nodeName="other"),
            objects.pod("misplaced", slice_of(1000), nodeSelector={"kubernetes.io/hostname": "broken"}),
            objects.pod("fine", slice_of(1000), nodeSelector={"kubernetes.io/hostname": "good"}),
            objects.pod("plain", {"cpu": 1}, nodeSelector={"kubernetes.io/hostname": "broken"}),
        )
        scoria = self.start_scoria()
        self.wait_bound("fine")
        self.wait_bound("plain")
        self.wait_waiting("misplaced")
        for kind, name in (("Node", "broken"), ("Pod", "garbled")):
            fields = f"involvedObject.name={name},type=Warning"
            wait_until(f"{name} has a warning", functools.partial(self.api.list, "Event", fields=fields))
            self.assertRegex(scoria.log(), f"warning {kind} (default/)?{name}: ")

    def test_pod_groups_and_queues_show_their_status(self) -> None:
        group = objects.pod_group("train", 3, queue="team", minResources={GPU: "3"})
        group["metadata"]["annotations"] = {"example.com/note": 'a "quoted" \\ é\n'}
        created = self.api.create_all(objects.node("a", {GPU: 3}), objects.queue("team"), group)[-1]
        self.start_scoria()
        admitted = self.wait_status("PodGroup", "train", phase="Inqueue")
        self.assertFalse(admitted["status"].get("conditions"), "having no pods yet is no fault")
        for name in ("root", "default"):
            self.wait_status("Queue", name, allocated={"cpu": "0", "memory": "0"})

        limits = {GPU: "1", "cpu": "750m", "memory": "1Gi"}
        self.api.create(objects.pod("train-0", limits, group="train"))
        self.wait_waiting("train-0", "has only 1 ")
        wait_until("the group says so too", lambda: self.events_of("train", "Unschedulable"))
        self.api.create(objects.pod("train-1", limits, group="train"))
        self.wait_waiting("train-1", "has only 2 ")
        self.catch_up()
        # Only a number has changed since the group's message was written, so that stands for a minute.
        condition = condition_of(self.api.get("PodGroup", "train"), "Unschedulable")
        self.assertEqual(condition["status"], "True")
        self.assertIn("has only 1 ", condition["message"])
        self.assertEqual(self.events_of("train", "Unschedulable"), [condition["message"]])

        self.start_kubelet()
        self.api.create(objects.pod("train-2", limits, group="train"))
        running = self.wait_status("PodGroup", "train", phase="Running", running=3)
        self.assertEqual(
            [(c["type"], c["status"]) for c in running["status"]["conditions"]], [("Scheduled", "True")]
        )
        self.assertEqual(
            (running["spec"], annotations_of(running)), (created["spec"], annotations_of(created))
        )
        held = {"cpu": "2250m", "memory": "3Gi", "pods": "3", GPU: "3"}
        self.assertNotIn("state", self.wait_status("Queue", "team", allocated=held)["status"])
        self.wait_status("Queue", "root", allocated=held)

        self.api.set_phase("train-0", "Succeeded")
        self.api.set_phase("train-1", "Succeeded")
        self.api.set_phase("train-2", "Failed")
        self.wait_status("PodGroup", "train", phase="Completed", running=0, succeeded=2, failed=1)
        self.wait_status("Queue", "team", allocated={"cpu": "0", "memory": "0"})

    def test_a_restart_writes_nothing_that_is_already_right(self) -> None:
        self.api.create_all(
            objects.node("a", {GPU: 1}), objects.pod_group("big", 2), objects.pod_group("small", 1)
        )
        self.api.create(objects.pod("small-0", {"cpu": 1}, group="small"))
        self.api.create_all(*(objects.pod(f"big-{i}", {GPU: 2}, group="big") for i in range(2)))
        first = self.start_scoria()
        self.wait_status("PodGroup", "small", phase="Running")
        for name in ("root", "default"):
            self.wait_status("Queue", name, allocated={"cpu": "1", "memory": "0", "pods": "1"})
        self.catch_up()
        first.kill()

        proxy = self.start_proxy()
        self.start_scoria(kubeconfig=proxy.kubeconfig)
        self.catch_up()
        self.assertEqual([call for call in proxy.writes() if b"marker-" not in call.body], [])

    def test_status_is_written_in_spite_of_errors_and_a_stale_nomination_is_cleared(self) -> None:
        self.api.create_all(objects.node("a"), objects.pod("huge", {"cpu": 1000}))
        self.api.patch("Pod", "huge", {"status": {"nominatedNodeName": "a"}}, subresource="status")
        proxy = self.start_proxy()
        proxy.inject("PUT .*/huge/status", refuse(500))
        proxy.inject("POST .*/events", refuse(503))
        self.start_scoria(kubeconfig=proxy.kubeconfig)
        self.wait_waiting("huge", "cpu")
        self.assertNotIn("nominatedNodeName", self.api.get("Pod", "huge")["status"])
        wait_until("the event is written", lambda: self.events_of("huge", "FailedScheduling"))

    def test_a_long_reason_is_cut_between_characters_in_the_event(self) -> None:
        self.start_scoria()
        for name in ("a", "ab", "abc"):  # One of them for each place where the cut can fall in a character.
            self.api.create(objects.pod(name, queue=name + "語" * 400))
            events = wait_until(
                "it has an event", functools.partial(self.events_of, name, "FailedScheduling")
            )
            self.assertIn(len(events[0].encode()), (1022, 1023, 1024))
            self.assertTrue(self.wait_waiting(name)["message"].startswith(events[0]))

    def test_part_of_a_card_is_reclaimed_and_held_for_the_claimant(self) -> None:
        self.api.create_all(
            objects.nvidia_node("a", memory=40000),
            objects.queue("borrower"),
            objects.queue("owner", deserved={GPU_MEMORY: "20000"}),
            objects.priority_class("high", 1000),
        )
        kubelet = self.start_kubelet(remove_delay=math.inf)
        proxy = self.start_proxy()
        proxy.inject("DELETE ", refuse(500), times=2)
        scoria = self.start_scoria(kubeconfig=proxy.kubeconfig)
        keeper = objects.pod("keeper", slice_of(15000), queue="borrower", priorityClassName="high")
        victim = objects.pod("victim", slice_of(15000), queue="borrower", terminationGracePeriodSeconds=600)
        for pod in (keeper, victim):
            self.wait_phase(self.api.create(pod)["metadata"]["name"], "Running")

        self.api.create(objects.pod("claimant", slice_of(20000), queue="owner"))
        self.wait_status("Pod", "claimant", nominatedNodeName="a")
        wait_until("the victim has its event", lambda: self.events_of("victim", "Preempted"))
        [event] = self.api.list("Event", fields="involvedObject.name=victim,reason=Preempted")
        self.assertEqual(event["action"], "Reclaim")
        victim = self.api.get("Pod", "victim")
        self.assertEqual(victim["metadata"]["deletionGracePeriodSeconds"], 600)
        self.assertEqual(condition_of(victim, "DisruptionTarget")["reason"], "PreemptionByScheduler")

        # It would fit in what is idle now, and in what the victim leaves.
        self.api.create(objects.pod("third", slice_of(10000)))
        self.wait_waiting("third")
        self.assertEqual(self.node_of("claimant"), "")

        self.api.delete("Pod", "victim", now=True)
        self.wait_phase("claimant", "Running")
        wait_until(
            "the nomination ends",
            lambda: "nominatedNodeName" not in self.api.get("Pod", "claimant")["status"],
        )
        self.assertEqual(kubelet.received("claimant"), {"main": [Grant("a-NVIDIA-0", "NVIDIA", 20000, 0)]})
        self.assertEqual(self.node_of("third"), "")
        self.assertNotIn("deletionTimestamp", self.api.get("Pod", "keeper")["metadata"])
        self.assertEqual(scoria.metric("scoria_evictions_total"), 1)

    def test_simulate_reads_the_cluster_and_writes_nothing(self) -> None:
        self.api.create_all(
            objects.node("a"), objects.pod("fits", {"cpu": 1}), objects.pod("huge", {"cpu": 1000})
        )
        proxy = self.start_proxy()
        report = json.loads(
            run([programs.scoria(), "simulate", "--kubeconfig", proxy.kubeconfig, "-o", "json"])
        )
        self.assertEqual(
            {pod["name"]: pod["state"] for pod in report["pods"]}, {"fits": "bound", "huge": "pending"}
        )
        self.assertEqual(proxy.writes(), [])
