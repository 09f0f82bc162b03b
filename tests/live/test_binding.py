"""The way from a decision to a running pod: Bindings that go wrong, and the node lock."""

import datetime
import json
import math
import signal
import threading
from collections.abc import Callable

from lab import LiveCase, Object, objects, wait_until
from lab.api import annotations_of
from lab.proxy import Answer, failure, lose_answer, refuse
from lab.vendors import ASSIGNED_NODE, LOCK

GPU = "nvidia.com/gpu"
SLICE = {GPU: 1, "nvidia.com/gpumem": 1000}
SHORT_LOCKS = """
plugin = [{ name = "predicates" }]
device = [{ name = "nvidia", args = { lock_seconds = 2 } }]
"""
SHORT_GANG_TIMEOUT = """
extends = "default"
scheduler.gang_timeout = "5s"
"""


def stamp(minutes_from_now: float = 0) -> str:
    time = datetime.datetime.now(datetime.UTC) + datetime.timedelta(minutes=minutes_from_now)
    return time.isoformat(timespec="seconds")


def locked_node(name: str, lock: str) -> Object:
    node = objects.nvidia_node(name)
    node["metadata"]["annotations"][LOCK] = lock
    return node


def pod_for(node: str, name: str) -> Object:
    return objects.pod(name, SLICE, nodeSelector={"kubernetes.io/hostname": node})


class Binding(LiveCase):
    def lock_of(self, node: str) -> str | None:
        return annotations_of(self.api.get("Node", node)).get(LOCK)

    def wait_unlocked(self, node: str) -> None:
        wait_until(f"{node} has no lock", lambda: self.lock_of(node) is None)

    def test_a_bind_whose_answer_is_lost_keeps_its_room(self) -> None:
        self.api.create(objects.node("a", {GPU: 1}))
        proxy = self.start_proxy()
        proxy.inject("first/binding", lose_answer)
        scoria = self.start_scoria(kubeconfig=proxy.kubeconfig)
        self.api.create_all(*(objects.pod(name, {GPU: 1}, group="late") for name in ("first", "second")))
        self.wait_waiting("second", "late")
        with proxy.holding_watch("pods"):  # So only a read can tell what happened.
            self.api.create(objects.pod_group("late", 1))
            wait_until("the bind counts", lambda: scoria.metric("scoria_binds_total") == 1)
        self.wait_waiting("second", GPU)
        self.assertEqual((self.node_of("first"), self.node_of("second")), ("a", ""))
        self.assertEqual(scoria.metric("scoria_bind_failures_total"), 0)

    def test_only_scoria_itself_sends_a_binding_again(self) -> None:
        """libcurl would do so unseen when a reused connection dies, and so without a look at the Lease."""
        self.api.create_all(objects.node("a"), objects.pod("cut"))
        proxy = self.start_proxy()
        proxy.inject("cut/binding", lambda _: None)
        scoria = self.start_scoria(kubeconfig=proxy.kubeconfig)
        self.wait_bound("cut")
        self.assertEqual(len(proxy.matching("cut/binding")), 2)
        self.assertEqual(scoria.metric('scoria_api_errors_total{status="0"}'), 1)

    def test_a_refusal_frees_no_room_while_an_earlier_attempt_can_land(self) -> None:
        self.api.create_all(objects.node("a", {GPU: 1}), objects.pod("first", {GPU: 1}))
        held_back: list[Callable[[], Answer]] = []

        def time_out(forward: Callable[[], Answer]) -> Answer:
            held_back.append(forward)
            return failure(504)

        proxy = self.start_proxy()
        proxy.inject("first/binding", time_out)
        proxy.inject("first/binding", refuse(403), times=math.inf)
        scoria = self.start_scoria(kubeconfig=proxy.kubeconfig)
        wait_until("it has been refused twice", lambda: len(proxy.matching("first/binding")) >= 4)
        self.api.create(objects.pod("second", {GPU: 1}))
        self.wait_waiting("second", GPU)

        self.assertEqual(held_back[0]().status, 201)
        wait_until("the bind counts", lambda: scoria.metric("scoria_binds_total") == 1)
        self.assertEqual(scoria.metric("scoria_bind_failures_total"), 0)

    def test_a_busy_or_failing_server_fails_no_bind(self) -> None:
        self.api.create(objects.nvidia_node("a"))
        self.start_kubelet()
        proxy = self.start_proxy()
        proxy.inject("PATCH .*/nodes/", lose_answer)
        proxy.inject("PATCH .*/pods/", refuse(500))
        for status in (429, 500, 409):
            proxy.inject("/binding", refuse(status))
        scoria = self.start_scoria(kubeconfig=proxy.kubeconfig)
        self.api.create(objects.pod("patient", SLICE))
        self.wait_phase("patient", "Running")
        wait_until("it is labelled", lambda: self.api.list("Pod", labels=ASSIGNED_NODE))
        self.assertEqual(scoria.metric("scoria_bind_failures_total"), 0)
        self.assertEqual(scoria.metric('scoria_api_errors_total{status="500"}'), 2)

    def test_a_refused_bind_gives_back_its_room_and_its_lock(self) -> None:
        self.api.create(objects.nvidia_node("a"))
        self.start_kubelet()
        proxy = self.start_proxy()
        proxy.inject("denied/binding", refuse(403, "a webhook objects"), times=math.inf)
        self.start_scoria(kubeconfig=proxy.kubeconfig)
        self.api.create(objects.pod("denied", {GPU: 1}))
        self.wait_waiting("denied", "a webhook objects")
        self.wait_unlocked("a")
        self.api.create(objects.pod("next", {GPU: 1}))
        self.wait_phase("next", "Running")

    def test_a_gang_whose_bind_fails_midway_is_completed_or_else_rolled_back(self) -> None:
        self.api.create(objects.node("a"))
        proxy = self.start_proxy()
        proxy.inject("lucky-1/binding", refuse(403))
        proxy.inject("doomed-1/binding", refuse(403), times=math.inf)
        self.start_scoria(kubeconfig=proxy.kubeconfig, config=SHORT_GANG_TIMEOUT)
        for group in ("lucky", "doomed"):
            self.api.create(objects.pod_group(group, 2))
            self.api.create_all(*(objects.pod(f"{group}-{i}", {"cpu": 1}, group=group) for i in range(2)))
        self.wait_bound("lucky-1")
        wait_until(
            "it is deleted", lambda: "deletionTimestamp" in self.api.get("Pod", "doomed-0")["metadata"]
        )
        self.assertNotIn("deletionTimestamp", self.api.get("Pod", "lucky-0")["metadata"])

    def test_sigterm_finishes_the_binds_of_a_gang(self) -> None:
        self.api.create_all(objects.nvidia_node("a"), objects.pod_group("train", 3))
        self.api.create_all(*(objects.pod(f"train-{i}", SLICE, group="train") for i in range(3)))
        self.start_kubelet()
        go_on = threading.Event()
        proxy = self.start_proxy()
        proxy.inject("/binding", lambda forward: forward() if go_on.wait(60) else None)
        scoria = self.start_scoria(kubeconfig=proxy.kubeconfig)
        wait_until("the first Binding is under way", lambda: proxy.matching("/binding"))

        scoria.send(signal.SIGTERM)
        wait_until("it is no longer ready", lambda: scoria.get("/readyz")[0] == 503)
        self.api.create(objects.pod("too-late"))
        go_on.set()
        self.assertEqual(scoria.wait(), 0)
        self.assertEqual([self.node_of(f"train-{i}") for i in range(3)], ["a"] * 3)
        self.assertEqual(self.node_of("too-late"), "")

    def test_sharing_pods_and_a_gang_take_turns_on_one_node_past_a_failed_allocate(self) -> None:
        self.api.create_all(objects.nvidia_node("a", cards=3), objects.pod_group("train", 3))
        sizes = {f"share-{i:02}": 1000 + i for i in range(20)} | {f"train-{i}": 2000 + i for i in range(3)}
        for name, size in sizes.items():
            group = "train" if name.startswith("train") else None
            self.api.create(objects.pod(name, {GPU: 1, "nvidia.com/gpumem": size}, group=group))
        kubelet = self.start_kubelet(admit_delay=0.03, start_delay=1)
        kubelet.fail_allocate("share-07")
        self.start_scoria()

        self.wait_phase("share-07", "Failed")
        del sizes["share-07"]
        for name, size in sizes.items():
            self.wait_phase(name, "Running")
            self.assertEqual([grant.memory for grant in kubelet.received(name)["main"]], [size])
        self.wait_unlocked("a")

    def test_a_holder_that_vanishes_or_fails_frees_the_node_and_blocks_no_other(self) -> None:
        self.api.create_all(objects.nvidia_node("slow"), objects.nvidia_node("quick"))
        kubelet = self.start_kubelet()
        kubelet.pause("slow")
        self.start_scoria()
        self.api.create_all(*(pod_for("slow", name) for name in ("vanishes", "fails", "last")))
        self.wait_bound("vanishes")
        self.api.create_all(
            pod_for("quick", "elsewhere"),
            objects.pod("plain", nodeSelector={"kubernetes.io/hostname": "slow"}),
        )
        self.wait_phase("elsewhere", "Running")
        self.wait_bound("plain")
        self.assertEqual(self.node_of("fails"), "")

        self.api.delete("Pod", "vanishes", now=True)
        self.wait_bound("fails")
        self.assertRegex(self.lock_of("slow") or "", r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ,default,fails$")
        self.api.set_phase("fails", "Failed")
        self.wait_bound("last")
        self.api.delete("Pod", "last", now=True)
        self.wait_unlocked("slow")

    def test_a_pod_whose_card_is_taken_while_it_waits_its_turn_is_placed_afresh(self) -> None:
        self.api.create_all(locked_node("a", stamp()), objects.pod("late", {GPU: 1}))
        self.start_scoria()
        self.catch_up()
        card = json.loads(annotations_of(self.api.get("Node", "a"))["hami.io/node-nvidia-register"])[0]
        taken = {"hami.io/vgpu-devices-allocated": f"{card['id']},NVIDIA,1000,0:;"}
        self.api.create(objects.pod("landed", SLICE, annotations=taken, nodeName="a"))
        self.api.set_phase("landed", "Running")
        self.catch_up()
        self.api.patch("Node", "a", {"metadata": {"annotations": {LOCK: None}}})
        self.wait_waiting("late", "nodes fit")
        self.assertEqual(self.node_of("late"), "")
        self.wait_unlocked("a")

    def test_a_backend_with_a_lock_of_its_own_or_none_still_takes_turns(self) -> None:
        time_lock = "cambricon.com/dsmlu.lock"
        vmlu, memory, cores = (
            f"cambricon.com/{name}" for name in ("vmlu", "mlu.smlu.vmemory", "mlu.smlu.vcore")
        )
        self.api.create_all(
            objects.node("mlu", {vmlu: 100, memory: 96, cores: 100}),
            objects.node("share", {"volcano.sh/gpu-number": 1, "volcano.sh/gpu-memory": 16000}),
        )
        for i in range(2):
            self.api.create(objects.pod(f"mlu-{i}", {vmlu: 1, memory: 20, cores: 30}))
            self.api.create(objects.pod(f"share-{i}", {"volcano.sh/gpu-memory": 4000}))
        self.start_scoria()
        for node in ("mlu", "share"):
            self.wait_bound(f"{node}-0")
        self.catch_up()
        self.assertEqual((self.node_of("mlu-1"), self.node_of("share-1")), ("", ""))
        self.assertRegex(annotations_of(self.api.get("Node", "mlu"))[time_lock], r"^[-\d]+T[:\d]+Z$")
        self.assertEqual(annotations_of(self.api.get("Node", "share")), {})

        self.api.patch("Node", "mlu", {"metadata": {"annotations": {time_lock: None}}})
        for node in ("mlu", "share"):
            self.api.set_phase(f"{node}-0", "Running")
            self.wait_bound(f"{node}-1")

    def test_an_unfinished_handover_blocks_its_node_after_a_restart_even_without_the_lock(self) -> None:
        self.api.create_all(objects.nvidia_node("a"), objects.pod("first", SLICE))
        kubelet = self.start_kubelet()
        kubelet.pause("a")
        scoria = self.start_scoria()
        self.wait_bound("first")
        scoria.kill()
        self.api.patch("Node", "a", {"metadata": {"annotations": {LOCK: None}}})
        self.api.create(objects.pod("second", SLICE))

        self.start_scoria()
        self.catch_up()
        self.assertEqual((self.node_of("second"), self.lock_of("a")), ("", None))
        kubelet.resume("a")
        self.wait_phase("second", "Running")

    def test_a_watch_that_lags_lets_no_pod_overtake(self) -> None:
        self.api.create(objects.nvidia_node("a"))
        kubelet = self.start_kubelet()
        proxy = self.start_proxy()
        self.start_scoria(kubeconfig=proxy.kubeconfig)
        for lagging in ("pods", "nodes"):
            names = [f"{lagging}-{i}" for i in range(2)]
            self.api.create_all(*(objects.pod(name, SLICE, group=lagging) for name in names))
            self.wait_waiting(names[1], lagging)
            kubelet.pause("a")
            with proxy.holding_watch(lagging):
                self.api.create(objects.pod_group(lagging, 2))
                self.wait_bound(names[0])
                # To a scheduler that trusts one watch alone, the node now looks free.
                self.api.patch("Node", "a", {"metadata": {"annotations": {LOCK: None}}})
                self.api.create(objects.queue(lagging))
                wait_until(
                    "Scoria has dealt with a later change",
                    lambda: all("status" in q for q in self.api.list("Queue")),
                )
                self.assertEqual(self.node_of(names[1]), "")
            kubelet.resume("a")
            for name in names:
                self.wait_phase(name, "Running")

    def test_a_pod_whose_plugin_drops_the_lock_waits_for_a_quiet_node(self) -> None:
        chip = "huawei.com/Ascend910B3"
        self.api.create(objects.ascend_node("a", cards=4))
        kubelet = self.start_kubelet(start_delay=math.inf)
        self.start_scoria()
        self.api.create(objects.pod("pulling", {chip: 1}))
        wait_until("it has its card", lambda: kubelet.received("pulling"))
        self.wait_unlocked("a")
        self.api.create(
            objects.pod("twins", containers=[objects.container(n, {chip: 1}) for n in ("x", "y")])
        )
        self.catch_up()
        self.assertEqual(self.node_of("twins"), "")
        self.api.set_phase("pulling", "Running")
        wait_until("both containers have a card", lambda: len(kubelet.received("twins")) == 2)

    def test_stale_locks_are_cleared(self) -> None:
        locks = {
            "expired": f"{stamp(-6)},default,foreign",
            "expired-bare": stamp(-6),
            "gone": f"{stamp()},default,nobody",
            "finished": f"{stamp()},default,done",
            "crashed": f"{stamp()},default,for-crashed",
        }
        self.api.create_all(*(locked_node(node, lock) for node, lock in locks.items()))
        self.api.create_all(locked_node("unused", locks["gone"]), objects.pod("done", nodeName="finished"))
        self.api.set_phase("done", "Succeeded")
        self.api.create(objects.pod("foreign", schedulerName="another"))
        self.api.create_all(*(pod_for(node, f"for-{node}") for node in locks))
        self.start_kubelet()
        self.start_scoria()
        for node in locks:
            self.wait_phase(f"for-{node}", "Running")
        self.wait_unlocked("unused")

    def test_malformed_and_future_locks_expire_by_our_own_clock(self) -> None:
        locks = {"garbage": "not a lock", "path": f"{stamp()},..,a/b", "future": "9999-01-01T00:00:00Z"}
        self.api.create_all(*(locked_node(node, lock) for node, lock in locks.items()))
        self.api.create_all(*(pod_for(node, f"for-{node}") for node in locks))
        self.start_kubelet()
        patient = self.start_scoria()
        self.catch_up()
        self.assertEqual({node: self.lock_of(node) for node in locks}, locks)
        patient.kill()

        self.start_scoria(config=SHORT_LOCKS)
        for node in locks:
            self.wait_phase(f"for-{node}", "Running")

    def test_a_fresh_foreign_lock_is_waited_for_without_polling(self) -> None:
        lock = f"{stamp()},default,foreign"
        self.api.create_all(
            locked_node("a", lock),
            objects.pod("foreign", schedulerName="another"),
            objects.pod("ours", SLICE),
        )
        self.start_kubelet()
        proxy = self.start_proxy()
        self.start_scoria(kubeconfig=proxy.kubeconfig)
        for _ in range(2):
            self.catch_up()
        self.assertEqual((self.node_of("ours"), self.lock_of("a")), ("", lock))
        self.assertEqual(len(proxy.matching("/nodes/a|/pods/foreign")), 1)

        self.api.delete("Pod", "foreign")
        self.wait_phase("ours", "Running")
        self.assertIn("resourceVersion", json.loads(proxy.matching("PATCH .*/nodes/a")[0].body)["metadata"])
