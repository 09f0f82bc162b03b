"""Plugins built for ABI 1.0 that crash or hang on two replicas, and plugin files that are replaced."""

import contextlib
import http.client
import json
import shutil
import signal
import tempfile
import threading
from pathlib import Path

from lab import LiveCase, Object, Scheduler, objects, programs, wait_until
from lab.api import annotations_of
from lab.process import run
from lab.scheduler import election
from lab.vendors import VENDORS

GPU = "nvidia.com/gpu"
FAILURES = {"crash": "crashed with SIGSEGV", "overflow": "crashed with SIGSEGV", "hang": "hung"}


def failing(item: Object, order: str) -> Object:
    item["metadata"].setdefault("annotations", {})["test/fail"] = order
    return item


def gpu_pod(name: str) -> Object:
    return objects.pod(name, {GPU: 1})


def wait_metric(scoria: Scheduler, series: str, value: float) -> None:
    def reached() -> bool:
        with contextlib.suppress(OSError, http.client.HTTPException):  # It is restarting.
            return scoria.metric(series) == value
        return False

    wait_until(f"{series} is {value}", reached)


def quarantined(kind: str) -> str:
    return f'scoria_plugin_quarantined{{kind="{kind}",plugin="brittle"}}'


class BrittleCase(LiveCase):
    def setUp(self) -> None:
        self.lease = self.id().rpartition(".")[2].replace("_", "-")
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(dir=self.plane.folder)))

    def install(self, name: str) -> Path:
        built = programs.scoria().parents[1] / f"test-plugins/containment/{name}.so"
        self.file = Path(shutil.copy(built, self.folder))
        return self.file

    def backend(self, order: str = "") -> str:
        entry = f'name = "brittle", path = "{self.install("brittle_backend")}", args = {{ fail = "{order}" }}'
        return f'extends = "default"\ndevice = [{{ name = "nvidia", enabled = false }}, {{ {entry} }}]'

    def policy(self) -> str:
        return f'plugin = [{{ name = "brittle", path = "{self.install("brittle_policy")}" }}]'

    def wait_event(self, name: str, words: str) -> None:
        wait_until(
            f"{name} has an event with {words!r}",
            lambda: any(words in message for message in self.events_of(name, "Quarantined")),
        )


class Containment(BrittleCase):
    def start_replicas(self, config: str) -> list[Scheduler]:
        """The Lease outlasts the test, so nothing is bound unless the leader itself resumes."""
        return [self.start_scoria(*election(self.lease, 3600), config=config) for _ in range(2)]

    def assert_cards_are_given_once(self, count: int) -> None:
        key = VENDORS["NVIDIA"].allocated_key
        records = [annotations_of(pod).get(key) for pod in self.api.list("Pod")]
        cards = [record.split(",")[0] for record in records if record]
        self.assertEqual((len(cards), len(set(cards))), (count, count))

    def check_contains(self, how: str) -> None:
        self.api.create_all(objects.nvidia_node("a", 2), objects.nvidia_node("b", 2), gpu_pod("before"))
        self.start_kubelet()
        replicas = self.start_replicas(self.backend())
        self.wait_phase("before", "Running")
        budget: Object = {
            "apiVersion": "policy/v1",
            "kind": "PodDisruptionBudget",
            "metadata": {"name": f"bad-budget-{how}", "namespace": "default"},
        }
        for kind, hook, item in (
            ("pod", "device.sign", gpu_pod("bad-pod")),
            ("node", "device.discover", objects.nvidia_node("bad-node", 2)),
            ("object", "observe.object", budget),
        ):
            self.api.create(failing(item, f"{hook.partition('.')[2]} {how}"))
            for replica in replicas:
                wait_metric(replica, quarantined(kind), 1)
                self.assertRegex(replica.log(), f"in {hook} for .*{item['metadata']['name']}; restarting")
            self.api.create(gpu_pod(f"after-{kind}"))
            self.wait_phase(f"after-{kind}", "Running")
            self.wait_event(item["metadata"]["name"], f"plugin brittle {FAILURES[how]} in {hook}")
        self.addCleanup(self.api.delete, "PodDisruptionBudget", f"bad-budget-{how}")
        self.wait_waiting("bad-pod", f"quarantined, since plugin brittle {FAILURES[how]} in device.sign")

        # The standby has kept the same books, and knows what to stay away from.
        self.assertEqual(replicas[0].stop(), 0)
        self.api.create_all(gpu_pod("too-many"), objects.pod("plain"))
        self.wait_bound("plain")
        self.wait_waiting("too-many", "0 of 3 nodes fit")
        self.assert_cards_are_given_once(4)
        self.assertEqual([replica.log().count("; restarting") for replica in replicas], [3, 3])

    def test_a_crash_while_the_file_is_invalid_keeps_the_configuration(self) -> None:
        self.api.create(objects.nvidia_node("a", 2))
        self.start_kubelet()
        scoria = self.start_scoria(config=self.backend())
        scoria.reconfigure("[scheduler", "failure")
        self.api.create(failing(gpu_pod("bad-pod"), "sign crash"))
        wait_metric(scoria, quarantined("pod"), 1)
        self.api.create(gpu_pod("good"))
        self.wait_phase("good", "Running")

    def test_a_crash(self) -> None:
        self.check_contains("crash")

    def test_a_stack_overflow(self) -> None:
        self.check_contains("overflow")

    def test_a_hang(self) -> None:
        self.check_contains("hang")

    def test_a_batch_of_nodes_is_searched_for_the_pod_or_node_at_fault(self) -> None:
        cluster = [objects.nvidia_node(name) for name in "abc"]
        failing(cluster[1], "fit crash")
        self.api.create_all(*cluster)
        self.start_kubelet()
        leader, _ = self.start_replicas(self.backend())
        self.api.create_all(failing(gpu_pod("bad"), "fit overflow"), *(gpu_pod(f"p{i}") for i in range(3)))
        self.wait_waiting("bad", "in device.fit for pods like this one")
        self.wait_waiting("p2", "1 on which plugin brittle crashed with SIGSEGV in device.fit")
        self.wait_event("b", "in device.fit")
        self.assertEqual({self.wait_bound(name)["spec"]["nodeName"] for name in ("p0", "p1")}, {"a", "c"})
        self.assert_cards_are_given_once(2)
        self.assertEqual(leader.metric(quarantined("shape")), 1)

    def test_a_running_pod_keeps_its_card_and_a_new_file_lifts_the_quarantine(self) -> None:
        self.api.create_all(objects.nvidia_node("a", 2), gpu_pod("running"))
        self.start_kubelet()
        replicas = self.start_replicas(self.backend())
        self.wait_phase("running", "Running")
        self.api.patch("Pod", "running", {"metadata": {"annotations": {"test/fail": "decode crash"}}})
        self.catch_up()  # A reload before the watch has brought the change would decode the old pod.
        for replica in replicas:
            replica.send(signal.SIGHUP)
            wait_metric(replica, quarantined("pod"), 1)
        self.api.create_all(gpu_pod("first"), gpu_pod("second"))
        self.wait_waiting("first", "cards are not known")
        self.wait_event("running", "in device.decode")

        self.api.patch("Pod", "running", {"metadata": {"annotations": {"test/fail": None}}})
        self.wait_waiting("second", "cards are not known")
        self.install("brittle_backend")
        self.wait_phase("first", "Running")
        self.catch_up()
        self.assert_cards_are_given_once(2)
        for replica in replicas:
            wait_metric(replica, quarantined("pod"), 0)

    def test_a_binding_that_lands_after_the_restart_keeps_its_card(self) -> None:
        polite = objects.priority_class("polite", 9) | {"preemptionPolicy": "Never"}
        self.api.create_all(objects.node("a", {GPU: 1}), polite)
        proxy = self.start_proxy()
        scoria = self.start_scoria(config=self.backend(), kubeconfig=proxy.kubeconfig)
        go_on = threading.Event()
        proxy.inject("/slow/binding", lambda forward: forward() if go_on.wait(60) else None)
        self.api.create(gpu_pod("slow"))
        wait_until("the Binding is under way", lambda: proxy.matching("/slow/binding"))
        rival = objects.pod("rival", {GPU: 1}, priorityClassName="polite", preemptionPolicy="Never")
        self.api.create_all(rival, failing(gpu_pod("bad"), "sign crash"))
        wait_metric(scoria, quarantined("pod"), 1)
        scoria.wait_ready()
        self.assertFalse(scoria.leads())
        go_on.set()
        self.wait_bound("slow")
        wait_until("it leads again", scoria.leads)
        self.catch_up()
        self.assertEqual(self.node_of("rival"), "")

    def test_a_backend_that_is_taken_out_is_tried_again(self) -> None:
        self.api.create_all(objects.nvidia_node("a"))
        self.api.create_all(*(failing(gpu_pod(f"bad-{i}"), "sign crash") for i in range(8)))
        self.start_kubelet()
        scoria = self.enterContext(Scheduler(self.plane, config=self.backend()))
        wait_metric(scoria, 'scoria_plugin_taken_out{plugin="brittle"}', 1)
        self.api.create_all(gpu_pod("good"), objects.pod("plain"))
        self.wait_bound("plain")
        self.wait_waiting("good", "plugin brittle is taken out")
        wait_until("the pause has ended", lambda: self.node_of("good"), timeout=120)
        self.assertEqual(scoria.metric('scoria_plugin_incidents{plugin="brittle"}'), 8)

    def test_a_hang_does_not_undo_sigterm(self) -> None:
        self.api.create(objects.node("a"))
        scoria = self.start_scoria(config=self.policy())
        self.api.create(failing(objects.pod("bad"), "sign announced-hang"))
        wait_until("the loop is stuck", lambda: "about to hang" in scoria.log())
        self.assertEqual(scoria.stop(), 1)

    def test_a_snapshot_survives(self) -> None:
        self.api.create_all(objects.nvidia_node("a"), failing(gpu_pod("bad"), "sign crash"))
        config = self.folder / "scoria.toml"
        config.write_text(self.backend())
        words = ["snapshot", "--config", str(config), "--kubeconfig", str(self.plane.kubeconfig)]
        snapshot = json.loads(run([programs.scoria(), *words]))
        self.assertIn("bad", [item["metadata"]["name"] for item in snapshot["items"]])


class Replacing(BrittleCase):
    def test_a_file_that_is_copied_over_or_renamed_is_loaded_and_half_of_one_is_not(self) -> None:
        self.api.create_all(objects.node("a"), failing(objects.pod("picky"), "refuse"))
        scoria = self.start_scoria(config=self.policy())
        self.wait_waiting("picky", "edition 1")
        original = self.file.read_bytes()

        def edition(number: int) -> bytes:
            return original.replace(b"edition 1", f"edition {number}".encode())

        self.file.write_bytes(edition(2))
        self.wait_waiting("picky", "edition 2")
        (self.folder / "next").write_bytes(edition(3))
        (self.folder / "next").replace(self.file)
        self.wait_waiting("picky", "edition 3")

        with scoria.reloading("failure"):
            self.file.write_bytes(edition(4)[: len(original) // 2])
        self.assertIn("it is cut short", scoria.log())
        self.api.create(failing(objects.pod("meanwhile"), "refuse"))
        self.wait_waiting("meanwhile", "edition 3")
        self.file.write_bytes(edition(4))
        self.wait_waiting("picky", "edition 4")
        self.assertEqual((scoria.metric("scoria_config_valid"), "restarting" in scoria.log()), (1, False))

        descriptors = len(list(Path(f"/proc/{scoria.pid}/fd").glob("*")))
        for _ in range(10):
            scoria.reload()
        self.assertLess(len(list(Path(f"/proc/{scoria.pid}/fd").glob("*"))), descriptors + 10)

        # A file that looks for libraries beside itself is loaded in place, where only a rename is safe.
        for number in (5, 6):
            (self.folder / "next").write_bytes(edition(number) + b"$ORIGIN")
            (self.folder / "next").replace(self.file)
            self.wait_waiting("picky", f"edition {number}")
            self.assertIn(str(self.file), Path(f"/proc/{scoria.pid}/maps").read_text())
