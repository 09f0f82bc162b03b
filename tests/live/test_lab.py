"""The lab itself, with no scheduler: its users, the CRDs, and the stand-in for kubelets."""

import json

from lab import ApiError, LiveCase, Object, objects, programs, wait_until
from lab.api import annotations_of
from lab.role import SCHEDULER_USER
from lab.vendors import ASSIGNED_NODE, BIND_PHASE, BIND_TIME, LOCK, VENDORS, Grant, Slot, encode_slots

ONE_GPU = {"nvidia.com/gpu": 1}
GPU_0 = Grant("n-NVIDIA-0", "NVIDIA", 4000, 30)
GPU_1 = Grant("n-NVIDIA-1", "NVIDIA", 8000, 50)


class LabTest(LiveCase):
    def assert_refused(self, status: int, item: Object) -> None:
        with self.assertRaises(ApiError, msg=item) as caught:
            self.api.create(item)
        self.assertEqual(caught.exception.status, status)

    def lock(self, holder: str) -> None:
        value = f"2026-08-20T10:15:00Z,default,{holder}"
        self.api.patch("Node", "n", {"metadata": {"annotations": {LOCK: value}}})

    def locked(self) -> bool:
        return LOCK in annotations_of(self.api.get("Node", "n"))

    def bind(self, name: str, *slots: Slot) -> None:
        """Binds to node n with the annotations that a scheduler writes."""
        grants = [grant for slot in slots for grant in slot]
        vendor = VENDORS[grants[0].word]
        notes = {ASSIGNED_NODE: "n", BIND_PHASE: "allocating", BIND_TIME: "1787220900"}
        notes[vendor.allocated_key] = notes[vendor.to_allocate_key] = encode_slots(slots)
        if vendor.details_key:
            notes[vendor.details_key] = json.dumps([{"UUID": grant.id} for grant in grants])
        self.api.bind(name, "n", notes)

    def test_each_kubeconfig_is_its_own_user(self) -> None:
        for kubeconfig, user in (
            (self.plane.kubeconfig, "admin"),
            (self.plane.certificate_kubeconfig, "certified"),
            (self.plane.scheduler_kubeconfig, SCHEDULER_USER),
        ):
            self.assertIn(user, self.plane.kubectl("auth", "whoami", "--kubeconfig", kubeconfig).split())

    def test_the_scheduler_may_replace_a_pod_group_but_not_patch_it(self) -> None:
        group = self.api.create(objects.pod_group("g", 2))
        replaced = self.plane.scheduler_api.replace({**group, "status": {"phase": "Inqueue"}})
        self.assertEqual(replaced["status"], {"phase": "Inqueue"})
        with self.assertRaises(ApiError) as caught:
            self.plane.scheduler_api.patch("PodGroup", "g", {"status": {"phase": "Running"}})
        self.assertEqual(caught.exception.status, 403)

    def test_crds_fill_in_defaults(self) -> None:
        self.assertEqual(
            self.api.create(objects.queue("q"))["spec"], {"weight": 1, "dequeueStrategy": "traverse"}
        )
        group = self.api.create(objects.pod_group("g", 2, networkTopology={}, subGroupPolicy=[{"name": "s"}]))
        expected = {
            "minMember": 2,
            "queue": "default",
            "networkTopology": {"mode": "hard"},
            "subGroupPolicy": [{"name": "s", "subGroupSize": 1, "minSubGroups": 0}],
        }
        self.assertEqual(group["spec"], expected)

    def test_crds_take_quantities_and_refuse_nonsense(self) -> None:
        amounts = {"cpu": "1500m", "memory": "1.5Gi", "pods": 10, "nvidia.com/gpu": "1e3"}
        self.assertEqual(self.api.create(objects.queue("q", deserved=amounts))["spec"]["deserved"], amounts)
        self.assert_refused(422, objects.queue("bad", weight=0))
        self.assert_refused(422, objects.queue("bad", capability={"cpu": "plenty"}))
        self.assert_refused(422, objects.pod_group("bad", -1))
        self.assert_refused(422, objects.pod_group("bad", 1, queue="Not A Name"))

    def test_queue_status_is_a_subresource(self) -> None:
        changed = {**self.api.create(objects.queue("q")), "status": {"allocated": {"cpu": "2"}}}
        self.assertNotIn("status", self.api.replace(changed))
        self.assertEqual(self.api.replace(changed, "status")["status"], changed["status"])

    def test_only_the_projects_crds_keep_unknown_fields(self) -> None:
        own = programs.crds().samefile(programs.ROOT / "conf/crds")
        for item in (objects.queue("q", novelty=1), objects.pod_group("g", 1, novelty=1)):
            self.assertEqual("novelty" in self.api.create(item)["spec"], own)

    def test_kubectl_knows_the_short_names(self) -> None:
        self.api.create(objects.queue("team", parent="company"))
        self.api.create({**objects.pod_group("train", 7, queue="team"), "status": {"phase": "Inqueue"}})
        self.assertRegex(self.plane.kubectl("get", "q"), r"team +company")
        self.assertRegex(self.plane.kubectl("get", "pg", "-o", "wide"), r"train +Inqueue +7 .*team")

    def test_pods_bound_under_the_lock_receive_their_own_devices(self) -> None:
        kubelet = self.start_kubelet()
        containers = [
            objects.container("x", ONE_GPU),
            objects.container("y"),
            objects.container("z", ONE_GPU),
        ]
        self.api.create_all(
            objects.nvidia_node("n", cards=2),
            objects.pod("a", ONE_GPU),
            objects.pod("b", containers=containers, initContainers=[objects.container("init")]),
        )
        self.lock("b")
        self.bind("b", [], [GPU_0], [], [GPU_1])
        wait_until("the lock is free", lambda: not self.locked())
        self.lock("a")
        self.bind("a", [GPU_1])

        self.wait_phase("a", "Running")
        notes = annotations_of(self.wait_phase("b", "Running"))
        self.assertEqual(kubelet.received("a"), {"main": [GPU_1]})
        self.assertEqual(kubelet.received("b"), {"x": [GPU_0], "z": [GPU_1]})
        self.assertEqual(notes[BIND_PHASE], "success")
        self.assertEqual(notes["hami.io/vgpu-devices-to-allocate"], ";;;;;;")
        self.assertFalse(self.locked())
        self.assertEqual(kubelet.violations, [])

    def test_two_pods_bound_without_the_lock_are_caught(self) -> None:
        kubelet = self.start_kubelet()
        self.api.create_all(objects.nvidia_node("n", 2), objects.pod("a", ONE_GPU), objects.pod("b", ONE_GPU))
        kubelet.pause("n")
        self.bind("a", [GPU_0])
        self.bind("b", [GPU_1])
        kubelet.resume("n")

        self.wait_phase("b", "Failed")
        self.assertEqual(len(kubelet.violations), 1)
        self.assertIn("default/b: Allocate failed", kubelet.violations.pop())

    def test_an_older_pod_takes_the_devices_of_the_lock_holder(self) -> None:
        kubelet = self.start_kubelet()
        self.api.create_all(objects.nvidia_node("n", 2), objects.pod("a", ONE_GPU), objects.pod("b", ONE_GPU))
        kubelet.pause("n")
        self.lock("b")
        self.bind("b", [GPU_1])
        self.bind("a", [GPU_0])
        kubelet.resume("n")

        self.wait_phase("b", "Running")
        self.assertEqual(kubelet.received("a"), {"main": [GPU_1]})
        self.assertEqual([text.split(":")[0] for text in kubelet.violations], ["default/a", "default/b"])
        kubelet.violations.clear()

    def test_a_list_without_padding_is_caught(self) -> None:
        kubelet = self.start_kubelet()
        pod = objects.pod("a", ONE_GPU, initContainers=[objects.container("init")])
        self.api.create_all(objects.nvidia_node("n"), pod)
        self.lock("a")
        self.bind("a", [GPU_0])

        self.wait_phase("a", "Running")
        self.assertIn("container main was granted []", kubelet.violations.pop())
        self.assertRegex(kubelet.violations.pop(), r"container init was granted \[Grant.* but got \[\]")

    def test_ascend_finds_a_second_container_by_searching(self) -> None:
        """The lock is gone by then, so the search meets an earlier pod that is still pending."""
        kubelet = self.start_kubelet(start_delay=3600)
        one_npu = {"huawei.com/Ascend910B3": 1}
        npus = [Grant(f"n-Ascend910B3-{index}", "Ascend910B3", 65536, 0) for index in range(4)]
        containers = [objects.container(name, one_npu) for name in "xy"]
        self.api.create(objects.ascend_node("n", cards=4))
        self.api.create_all(*(objects.pod(name, containers=containers) for name in "ab"))
        self.lock("a")
        self.bind("a", [npus[0]], [npus[1]])
        wait_until("both containers have devices", lambda: len(kubelet.received("a")) == 2)
        self.assertEqual(kubelet.violations, [])

        self.lock("b")
        self.bind("b", [npus[2]], [npus[3]])
        self.wait_phase("b", "Failed")
        self.assertEqual(kubelet.received("b"), {"x": [npus[2]]})
        self.assertIn("default/a has 0 to allocate", kubelet.violations.pop())

    def test_a_failure_on_request_frees_the_lock_and_fails_the_pod(self) -> None:
        kubelet = self.start_kubelet()
        self.api.create_all(objects.iluvatar_node("n"), objects.pod("a", {"iluvatar.ai/BI-V150-vgpu": 1}))
        kubelet.fail_allocate("a")
        self.lock("a")
        self.bind("a", [Grant("n-BI-V150-0", "BI-V150", 4096, 25)])

        self.assertEqual(annotations_of(self.wait_phase("a", "Failed"))[BIND_PHASE], "failed")
        self.assertFalse(self.locked())

    def test_a_lock_that_names_no_pod_fails_the_call_and_stays(self) -> None:
        kubelet = self.start_kubelet()
        self.api.create_all(objects.nvidia_node("n"), objects.pod("a", ONE_GPU))
        self.lock("ghost")
        self.bind("a", [GPU_0])

        self.wait_phase("a", "Failed")
        self.assertIn("default/ghost, which does not exist", kubelet.violations.pop())
        self.assertTrue(self.locked())

    def test_plain_nodes_start_and_remove_pods_unless_paused(self) -> None:
        kubelet = self.start_kubelet()
        kubelet.pause("slow")
        for name in ("slow", "quick"):
            self.api.create_all(objects.node(name, ONE_GPU), objects.pod(name, ONE_GPU, nodeName=name))
        self.wait_phase("quick", "Running")
        self.api.delete("Pod", "quick")
        wait_until("the pod is gone", lambda: self.api.find("Pod", "quick") is None)
        self.assertEqual(self.api.get("Pod", "slow")["status"]["phase"], "Pending")

        kubelet.resume("slow")
        self.wait_phase("slow", "Running")
        self.assertEqual(kubelet.allocations, [])
