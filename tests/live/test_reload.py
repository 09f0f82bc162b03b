"""A configuration that changes while Scoria runs, and pools of nodes."""

import math
import tempfile
import threading
from pathlib import Path

from lab import LiveCase, objects, wait_until
from lab.api import annotations_of, condition_of
from lab.proxy import refuse
from lab.vendors import LOCK, VENDORS

GPU = "nvidia.com/gpu"
DEFAULT = 'extends = "default"\n'
# Other numbers for every chip and resource.
REORDERED = """
plugin = [{ name = "gang" }, { name = "priority" }, { name = "capacity" }, { name = "predicates" }]
device = [{ name = "ascend" }, { name = "nvidia" }]
"""
POOL = DEFAULT + 'scheduler.node_selector = ["pool=ours"]\n'
TRIAL = POOL + "scheduler.trial = true\n"


def slice_of(memory: int) -> dict[str, int]:
    return {GPU: 1, "nvidia.com/gpumem": memory}


def serving(name: str) -> str:
    return f'{DEFAULT}scheduler.names = ["scoria", "{name}"]\n'


class Reload(LiveCase):
    def test_a_bad_file_leaves_the_old_one_running(self) -> None:
        self.api.create_all(objects.node("a"), objects.pod("other", schedulerName="other"))
        scoria = self.start_scoria(config=DEFAULT)
        for i, (config, complaint) in enumerate(
            (("[scheduler", "not valid TOML"), (DEFAULT + 'plugin = [{ name = "gnag" }]', "gnag"))
        ):
            scoria.reconfigure(config, "failure")
            self.assertRegex(scoria.log(), f"keeping the running configuration: .*toml:.*{complaint}")
            self.assertEqual(scoria.metric("scoria_config_valid"), 0)
            self.wait_bound(self.api.create(objects.pod(f"meanwhile-{i}"))["metadata"]["name"])

        scoria.reconfigure(serving("other"))
        self.wait_bound("other")
        self.assertEqual(scoria.metric("scoria_config_valid"), 1)
        self.assertEqual(scoria.metric("scoria_binds_total"), 3)

    def test_a_config_map_swaps_an_extended_file(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory(dir=self.plane.folder)))

        def deliver(name: str) -> None:
            (folder / name).mkdir()
            (folder / name / "base.toml").write_text(serving(name))
            (folder / "..data_tmp").symlink_to(name)
            (folder / "..data_tmp").replace(folder / "..data")

        deliver("first")
        (folder / "base.toml").symlink_to("..data/base.toml")
        self.api.create_all(objects.node("a"), objects.pod("waits", schedulerName="second"))
        self.start_scoria(config=f'extends = "{folder}/base.toml"')
        deliver("second")
        self.wait_bound("waits")

    def test_only_new_kinds_are_listed_and_nothing_is_rewritten(self) -> None:
        self.api.create_all(objects.node("a", {GPU: 2}), objects.priority_class("high", 1000))
        self.api.create(objects.pod_group("big", 2, priorityClassName="high"))
        self.api.create_all(*(objects.pod(f"big-{i}", {GPU: 2}, group="big") for i in range(2)))
        proxy = self.start_proxy()
        scoria = self.start_scoria(config=REORDERED, kubeconfig=proxy.kubeconfig)
        wait_until("the group says why it waits", lambda: self.events_of("big", "Unschedulable"))
        wait_until("the queues have a status", lambda: len(proxy.matching("PUT .*/queues/")) == 2)
        self.catch_up()

        proxy.calls.clear()
        scoria.reconfigure(REORDERED.replace("plugin = [", 'plugin = [{ name = "pdb" }, '))
        self.catch_up()
        listed = {call.path.partition("?")[0].rpartition("/")[2] for call in proxy.matching(r"\?limit")}
        self.assertIn("poddisruptionbudgets", listed)
        self.assertEqual(listed & {"pods", "nodes", "queues", "priorityclasses", "replicasets"}, set())
        (stored,) = wait_until(
            "the new configuration is stored", lambda: proxy.matching("PUT .*/scoria-state")
        )
        self.assertEqual([call for call in proxy.writes() if b"marker-" not in call.body], [stored])

    def test_a_grant_outlasts_an_edit_of_its_annotation(self) -> None:
        self.api.create_all(objects.nvidia_node("a", memory=40000), objects.pod("tenant", slice_of(30000)))
        self.start_kubelet()
        scoria = self.start_scoria(config=DEFAULT)
        self.wait_phase("tenant", "Running")
        edit = {VENDORS["NVIDIA"].allocated_key: "a-NVIDIA-0,NVIDIA,1,0:;"}
        self.api.patch("Pod", "tenant", {"metadata": {"annotations": edit}})
        self.catch_up()
        scoria.reconfigure(REORDERED)
        self.api.create(objects.pod("next", slice_of(30000)))
        self.wait_waiting("next", "nodes fit")

    def test_a_hold_and_its_eviction_go_on(self) -> None:
        self.api.create_all(objects.nvidia_node("a", memory=40000), objects.priority_class("high", 1000))
        self.api.create(objects.pod("victim", slice_of(25000), terminationGracePeriodSeconds=600))
        self.start_kubelet(remove_delay=math.inf)
        proxy = self.start_proxy()
        proxy.inject("DELETE ", refuse(500), times=math.inf)
        scoria = self.start_scoria(config=DEFAULT, kubeconfig=proxy.kubeconfig)
        self.wait_phase("victim", "Running")
        self.api.create(objects.pod("claimant", slice_of(30000), priorityClassName="high"))
        self.wait_waiting("claimant", "room is held")

        # The new engine could not decide the same again.
        scoria.reconfigure(REORDERED + 'scheduler.actions = ["enqueue", "allocate"]')
        proxy.heal()
        wait_until("the victim is evicted", lambda: self.events_of("victim", "Preempted"))
        self.api.create(objects.pod("third", slice_of(15000)))
        self.wait_waiting("third", "nodes fit")
        self.assertEqual(self.api.get("Pod", "claimant")["status"]["nominatedNodeName"], "a")
        self.api.delete("Pod", "victim", now=True)
        self.wait_phase("claimant", "Running")
        self.assertEqual((self.node_of("third"), scoria.metric("scoria_evictions_total")), ("", 1))

    def test_binds_that_wait_their_turn_or_an_answer_go_on(self) -> None:
        self.api.create_all(objects.nvidia_node("a"), objects.node("b", {GPU: 1}, labels={"plain": "yes"}))
        self.api.create(objects.pod_group("train", 3))
        self.api.create_all(*(objects.pod(f"train-{i}", slice_of(1000 + i), group="train") for i in range(3)))
        self.api.create(objects.pod("unanswered", {GPU: 1}, nodeSelector={"plain": "yes"}))
        kubelet = self.start_kubelet()
        kubelet.pause("a")
        go_on = threading.Event()
        self.addCleanup(go_on.set)
        proxy = self.start_proxy()
        proxy.inject("unanswered/binding", lambda forward: forward() if go_on.wait(60) else None)
        proxy.inject("unanswered/binding", refuse(403), times=math.inf)
        scoria = self.start_scoria(config=DEFAULT, kubeconfig=proxy.kubeconfig)
        self.wait_bound("train-0")
        wait_until("the Binding is under way", lambda: proxy.matching("unanswered/binding"))

        # The new engine may place nothing.
        scoria.reconfigure(REORDERED + "scheduler.actions = []")
        sent = len(proxy.matching("unanswered/binding"))
        wait_until("it is sent twice more", lambda: len(proxy.matching("unanswered/binding")) >= sent + 2)
        go_on.set()
        kubelet.resume("a")
        for i in range(3):
            self.wait_phase(f"train-{i}", "Running")
            self.assertEqual(kubelet.received(f"train-{i}")["main"][0].memory, 1000 + i)
        wait_until("all four count", lambda: scoria.metric("scoria_binds_total") == 4)
        self.assertEqual(scoria.metric("scoria_bind_failures_total"), 0)

    def test_nodes_that_leave_and_join_the_pool(self) -> None:
        self.api.create_all(
            objects.node("a", {GPU: 2}, labels={"pool": "ours", "zone": "x"}),
            objects.node("b", {GPU: 1}, labels={"zone": "y"}),
            objects.queue("team", capability={GPU: "2"}),
            objects.pod_group("train", 2, queue="team", minResources={GPU: "2"}),
            *(objects.pod(f"train-{i}", {GPU: 1}, group="train", labels={"app": "x"}) for i in range(2)),
        )
        scoria = self.start_scoria(config=POOL)
        self.assertEqual([self.wait_bound(f"train-{i}")["spec"]["nodeName"] for i in range(2)], ["a", "a"])
        self.api.create(objects.pod("next", {GPU: 1}, queue="team"))
        self.wait_waiting("next")

        self.api.patch("Node", "a", {"metadata": {"labels": {"pool": None}}})
        self.api.patch("Node", "b", {"metadata": {"labels": {"pool": "ours", "zone": "x"}}})
        self.assertEqual(self.wait_bound("next")["spec"]["nodeName"], "b")
        self.wait_phase("train", "Running", kind="PodGroup")
        term = {"labelSelector": {"matchLabels": {"app": "x"}}, "topologyKey": "zone"}
        apart = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
        self.api.create(objects.pod("apart", affinity=apart))
        self.assertIn("affinity", self.wait_waiting("apart", "node_selector")["message"])

        series = f'scoria_queue_allocated{{queue="team",resource="{GPU}"}}'
        self.assertEqual(scoria.metric(series), 1)
        scoria.reconfigure(DEFAULT)
        wait_until("all three pods count", lambda: scoria.metric(series) == 3)

    def test_a_group_that_runs_in_another_pool_is_left_alone(self) -> None:
        self.api.create_all(objects.node("a", {GPU: 1}, labels={"pool": "ours"}), objects.node("b", {GPU: 1}))
        group = objects.pod_group("theirs", 1, minResources={GPU: "1"}) | {"status": {"phase": "Running"}}
        before = self.api.create(group)
        self.api.create(objects.pod("theirs", {GPU: 1}, group="theirs", nodeName="b", schedulerName="other"))
        self.api.create(objects.pod_group("ours", 1, minResources={GPU: "1"}))
        self.start_scoria(config=POOL)
        self.wait_phase("ours", "Inqueue", kind="PodGroup")
        self.catch_up()
        self.assertEqual(self.api.get("PodGroup", "theirs"), before)

    def test_a_trial_writes_only_to_what_is_its_own(self) -> None:
        ours, theirs = objects.nvidia_node("ours"), objects.nvidia_node("theirs")
        ours["metadata"]["labels"]["pool"] = "ours"
        annotations_of(theirs)[LOCK] = "2001-01-01T00:00:00Z"
        understated = {VENDORS["NVIDIA"].allocated_key: "ours-NVIDIA-0,NVIDIA,0,0:;"}
        self.api.create_all(
            ours,
            theirs,
            objects.queue("their-queue", weight=2),
            objects.pod_group("their-group", 1, minResources={"cpu": "64"}),
            objects.pod(
                "their-pod", slice_of(1), annotations=understated, nodeName="ours", schedulerName="other"
            ),
            objects.pod_group("our-group", 1, minResources={"cpu": "1"}),
            objects.pod("our-pod", slice_of(1000) | {"cpu": 1}, group="our-group"),
        )
        self.api.set_phase("their-pod", "Running")
        self.start_kubelet()
        proxy = self.start_proxy()
        scoria = self.start_scoria(config=TRIAL, kubeconfig=proxy.kubeconfig)
        self.assertEqual(self.wait_phase("our-pod", "Running")["spec"]["nodeName"], "ours")
        group = self.wait_phase("our-group", "Running", kind="PodGroup")
        self.assertEqual(condition_of(group, "Scheduled")["status"], "True")
        self.catch_up()
        self.assertIn("their-pod", scoria.log())
        for call in proxy.writes():
            self.assertNotRegex(call.path + call.body.decode(), "their|/queues")

        self.api.create(objects.pod_group("podless", 1))
        self.catch_up()
        scoria.reconfigure(DEFAULT)
        self.wait_phase("podless", "Inqueue", kind="PodGroup")
