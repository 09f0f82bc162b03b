"""Tenants who edit their own objects, on a real API server with no admission policy in the way."""

from lab import LiveCase, Object, objects, wait_until

GPU = "nvidia.com/gpu"
GRANT = "hami.io/vgpu-devices-allocated"
QUEUE = "scheduling.volcano.sh/queue-name"
LARGE_SLICE = {GPU: 1, "nvidia.com/gpumem": 30000}


class Tenants(LiveCase):
    def annotate(self, name: str, annotations: Object) -> None:
        self.api.patch("Pod", name, {"metadata": {"annotations": annotations}})

    def test_an_edited_grant_frees_no_card_after_a_restart(self) -> None:
        self.start_kubelet()
        self.api.create_all(objects.nvidia_node("a"), objects.nvidia_node("b"))
        first = self.start_scoria()
        for name, node in (("removed", "a"), ("lowered", "b")):
            self.api.create(objects.pod(name, LARGE_SLICE, nodeSelector={"kubernetes.io/hostname": node}))
            self.wait_phase(name, "Running")
        first.stop()
        self.annotate("removed", {GRANT: None})
        self.annotate("lowered", {GRANT: "b-NVIDIA-0,NVIDIA,1,0:;"})

        self.start_scoria()
        self.api.create(objects.pod("new", LARGE_SLICE))
        self.wait_waiting("new", "1 with a pod whose NVIDIA cards are not known")
        wait_until(
            "both pods have their event",
            lambda: (
                self.events_of("removed", "UnreadableDevices")
                and self.events_of("lowered", "UnderstatedDevices")
            ),
        )
        self.api.delete("Pod", "removed", now=True)
        self.assertEqual(self.wait_bound("new")["spec"]["nodeName"], "a")

    def test_guarantees_and_admission_count_cards(self) -> None:
        self.start_kubelet()
        self.api.create_all(
            objects.nvidia_node("a", cards=3),
            objects.queue("idle", guarantee={"resource": {GPU: "2"}}),
            objects.pod_group("wide", 20, queue="idle", minResources={GPU: "20"}),
            objects.pod("member", {GPU: 1}, group="wide"),
            objects.pod("first", {GPU: 1}),
        )
        self.start_scoria()
        self.wait_bound("first")
        self.api.create(objects.pod("second", {GPU: 1}))
        self.wait_waiting("second", "has 0 left of the cluster's 3, after other queues' guarantees")
        self.wait_waiting("member", f"{GPU} needs 20")
        self.wait_phase("wide", "Pending", kind="PodGroup")

    def test_a_written_phase_or_a_raised_minimum_keeps_nobody_out(self) -> None:
        forged = objects.pod_group("forged", 1, queue="small", minResources={"cpu": "1000"})
        self.api.create_all(
            objects.node("a"),
            objects.queue("small", capability={"cpu": "2"}),
            forged | {"status": {"phase": "Inqueue"}},
            objects.pod_group("raised", 1, queue="small", minResources={"cpu": "1"}),
        )
        self.start_scoria()
        self.wait_phase("raised", "Inqueue", kind="PodGroup")
        self.api.patch("PodGroup", "raised", {"spec": {"minResources": {"cpu": "1000"}}})
        self.api.create(objects.pod_group("honest", 1, minResources={"cpu": "64"}))
        for name, phase in (("forged", "Pending"), ("raised", "Pending"), ("honest", "Inqueue")):
            self.wait_phase(name, phase, kind="PodGroup")

    def test_a_bound_pod_stays_in_its_queue_across_reload_and_restart(self) -> None:
        self.api.create_all(
            objects.node("a"),
            objects.queue("small", capability={"cpu": "2"}),
            objects.pod_group("g", 1, queue="small"),
            objects.pod("bare", {"cpu": 1}, queue="small"),
            objects.pod("member", {"cpu": 1}, group="g"),
        )
        first = self.start_scoria()
        for name in ("bare", "member"):
            self.wait_bound(name)
        self.annotate("bare", {QUEUE: "default"})
        self.api.patch("PodGroup", "g", {"spec": {"queue": "default"}})

        def expect_a_full_queue(name: str) -> None:
            self.api.create(objects.pod(name, {"cpu": 1}, queue="small"))
            self.wait_waiting(name, "has 0 left of capability 2")

        expect_a_full_queue("at-once")
        first.stop()
        second = self.start_scoria()
        expect_a_full_queue("after-a-restart")
        self.annotate("bare", {"scoria/queue": "default"})
        self.catch_up()
        second.reload()
        expect_a_full_queue("after-a-reload")

    def test_a_queue_takes_only_the_namespaces_that_it_lists(self) -> None:
        queue = objects.queue("team")
        queue["metadata"]["annotations"] = {"scoria/namespaces": "ml"}
        self.api.create_all(objects.node("a"), queue, objects.pod("p", queue="team"))
        self.start_scoria()
        self.wait_waiting("p", "queue team takes no jobs of namespace default")
        self.api.patch("Queue", "team", {"metadata": {"annotations": {"scoria/namespaces": "ml,default"}}})
        self.wait_bound("p")

    def test_a_job_that_no_node_can_serve_keeps_nobody_out(self) -> None:
        self.api.create_all(
            objects.node("a"),
            objects.pod_group("typo", 1, minResources={"cpu": "64"}),
            objects.pod("typo-0", {"cpu": 64}, group="typo", nodeSelector={"pool": "trian"}),
        )
        self.start_scoria()
        self.wait_waiting("typo-0", "0 of 1 nodes fit")
        self.api.create_all(
            objects.pod_group("fine", 1, minResources={"cpu": "1"}),
            objects.pod("fine-0", {"cpu": 1}, group="fine"),
        )
        self.wait_bound("fine-0")

    def test_a_pod_that_is_stuck_terminating_leaves_its_namespaces_quota(self) -> None:
        self.api.create_all(
            objects.namespace("stuck"),
            objects.node("a"),
            objects.pod("old", {"cpu": 4}, namespace="stuck", nodeName="a", terminationGracePeriodSeconds=1),
            objects.pod("new", {"cpu": 4}, namespace="stuck"),
            {
                "apiVersion": "v1",
                "kind": "ResourceQuota",
                "metadata": {"name": "q", "namespace": "stuck"},
                "spec": {"hard": {"cpu": "4"}},
            },
        )
        self.start_scoria()
        self.wait_waiting("new", "ResourceQuota stuck/q", "stuck")
        self.api.delete("Pod", "old", "stuck")
        self.wait_bound("new", "stuck")
        self.assertIn("deletionTimestamp", self.api.get("Pod", "old", "stuck")["metadata"])
