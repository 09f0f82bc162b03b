"""Accounting and the stored state, across kills, failovers, reloads and faults."""

import csv
import json
import math
import re
import subprocess
import time
from pathlib import Path

from lab import LiveCase, Object, Scheduler, objects, programs, wait_until
from lab.process import clean_environment, run
from lab.proxy import lose_answer, refuse
from lab.scheduler import election
from live.test_containment import BrittleCase, failing, wait_metric

GPU = "nvidia.com/gpu"
USED = 'scoria_accelerator_seconds_total{queue="default",model="A10"}'
GAPS = "scoria_accounting_gap_seconds_total"


def a10_node(name: str, cards: int) -> Object:
    return objects.node(name, {GPU: cards}, labels={"nvidia.com/gpu.product": "A10"})


def wait_logged(scoria: Scheduler, words: str) -> None:
    wait_until(f"{words!r} is logged", lambda: words in scoria.log())


class UsageCase(LiveCase):
    def setUp(self) -> None:
        self.lease = self.id().rpartition(".")[2].replace("_", "-")

    def state(self, lease: str = "scoria") -> Object:
        return dict((self.api.find("ConfigMap", f"{lease}-state") or {}).get("data", {}))

    def wait_saved(self, words: str, section: str = "usage", lease: str = "scoria") -> None:
        wait_until(f"{words!r} is saved", lambda: words in self.state(lease).get(section, ""))

    def scoria(self, *words: str) -> str:
        return run([programs.scoria(), *words, "--kubeconfig", self.plane.kubeconfig])

    def store(self, **data: str) -> None:
        metadata = {"name": "scoria-state", "namespace": "default", "labels": {"scoria/stored": "state"}}
        self.api.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})


class Counting(UsageCase):
    def setUp(self) -> None:
        super().setUp()
        self.api.create(a10_node("a", 8))
        # The least and the most that the pods can have used, from this side's clock around each event.
        self.least = self.most = 0.0

    def start_pod(self, name: str, cards: int) -> None:
        self.most -= cards * time.time()
        self.api.create(objects.pod(name, {GPU: cards}))
        self.wait_bound(name)
        self.least -= cards * time.time()

    def end_pod(self, name: str, cards: int, observer: Scheduler) -> None:
        series = f'scoria_queue_allocated{{queue="default",resource="{GPU}"}}'
        before = observer.metric(series)
        self.least += cards * time.time()
        self.api.delete("Pod", name, now=True)
        wait_until(f"{name} is seen to have gone", lambda: observer.metric(series) == before - cards)
        self.most += cards * time.time()

    def assert_counted(self, leader: Scheduler) -> None:
        counted = leader.metric(USED)
        self.assertGreaterEqual(counted, self.least * 0.99)
        self.assertLessEqual(counted, self.most * 1.01)
        self.assertEqual(leader.stop(), 0)
        (row,) = json.loads(self.scoria("usage", "-o", "json"))["used"]
        self.assertEqual((row["queue"], row["namespace"], row["model"]), ("default", "default", "A10"))
        self.assertAlmostEqual(row["hours"] * 3600, counted, delta=0.01)

    def test_across_a_kill_and_a_reload(self) -> None:
        first = self.start_scoria()
        self.start_pod("long", 4)
        self.wait_saved("A10")
        first.reload()
        self.assertEqual(first.metric(GAPS), 0)
        time.sleep(1)
        first.kill()
        time.sleep(2)
        second = self.start_scoria()
        wait_until("the gap is marked", lambda: second.metric(GAPS) >= 3)
        self.end_pod("long", 4, second)
        self.assertGreaterEqual(
            second.metric('scoria_accelerator_idle_seconds_total{cause="unknown"}'), 4 * 3
        )
        self.assert_counted(second)

    def test_across_a_failover_in_which_a_pod_is_deleted(self) -> None:
        leader = self.start_scoria(*election(self.lease, 4))
        standby = self.start_scoria(*election(self.lease, 4))
        self.start_pod("long", 1)
        self.start_pod("short", 4)
        wait_until("both pods are counted", lambda: leader.metric(USED) > 5)
        self.wait_saved("A10", lease=self.lease)
        self.assertNotIn("scoria_accelerator_seconds_total", standby.get("/metrics")[1])
        leader.kill()
        time.sleep(1)
        self.end_pod("short", 4, standby)
        wait_until("the standby has restored the state", lambda: standby.metric(GAPS) > 0)
        self.end_pod("long", 1, standby)
        self.assert_counted(standby)

    def test_an_idle_cluster_does_not_write(self) -> None:
        # The fake clock of tests/server/leader covers the minutes and days.
        proxy = self.start_proxy()
        scoria = self.start_scoria(kubeconfig=proxy.kubeconfig)
        self.api.create(objects.pod("plain", {"cpu": 1}))
        self.wait_bound("plain")
        time.sleep(2)
        self.assertEqual(proxy.matching("(POST|PUT) .*/configmaps"), [])
        self.start_pod("p", 1)
        self.wait_saved("A10")
        self.api.patch("Node", "a", {"metadata": {"labels": {"touched": "yes"}}})
        scoria.reload()
        time.sleep(7)
        self.assertEqual(len(proxy.matching("(POST|PUT) .*/configmaps")), 1)

    def test_only_a_trusted_scraper_sees_namespaces(self) -> None:
        token = self.plane.folder / "scrape-token"
        token.write_text("sesame")
        scoria = self.start_scoria("--metrics-token-file", str(token))
        self.start_pod("p", 1)
        self.assertNotIn('namespace="default"', scoria.get("/metrics")[1])
        page = scoria.get("/metrics", {"Authorization": "Bearer sesame"})[1]
        self.assertIn(USED.replace(",", ',namespace="default",'), page)
        self.assertIn('scoria_plugin_moved_pods_total{plugin="defrag"} 0\n', page)

    def test_the_log_is_a_trace(self) -> None:
        nodes = self.plane.folder / "nodes.csv"
        nodes.write_text("name,cpu_milli,memory_mib,gpu,model\nn,64000,1024,8,A10\n")
        for form in ("text", "json"):
            scoria = self.start_scoria("--log-format", form)
            members = [objects.pod(f"{form}-{i}", {GPU: 2, "cpu": 1}, group=form) for i in range(2)]
            self.api.create_all(objects.pod_group(form, 2), *members)
            for i in range(2):
                self.wait_bound(f"{form}-{i}")
            time.sleep(1)
            for i in range(2):
                self.api.set_phase(f"{form}-{i}", "Succeeded")
            wait_logged(scoria, "job ended: ")
            scoria.stop()
            events = self.plane.folder / "events.csv"
            run(
                [programs.scoria(), "replay", "--nodes", nodes, "--jobs", scoria.log_file, "--events", events]
            )
            _, start, finish = csv.reader(events.read_text().splitlines())
            self.assertEqual((start, finish[1:3]), (["0", form, "start", "n n"], [form, "finish"]))
            self.assertGreaterEqual(int(finish[0]), 1)


class Faults(UsageCase):
    def schedule(self, kubeconfig: Path | None = None) -> Scheduler:
        scoria = self.start_scoria(kubeconfig=kubeconfig)
        self.api.create_all(a10_node("a", 2), objects.pod("p", {GPU: 1}))
        self.wait_bound("p")
        wait_until("it counts", lambda: scoria.metric(USED) > 0)
        return scoria

    def test_a_newer_state_is_left_alone(self) -> None:
        self.store(version="2", usage="later")
        scoria = self.schedule()
        self.assertEqual((scoria.metric("scoria_state_failing"), scoria.stop()), (1, 0))
        self.assertEqual(self.state(), {"version": "2", "usage": "later"})
        self.assertRegex(
            scoria.log(), "default/scoria-state: .*it has version 2, and this Scoria reads up to 1"
        )
        with self.assertRaisesRegex(RuntimeError, "(?s)exited with 1: .*it has version 2"):
            self.scoria("usage")

    def test_damaged_sections_are_left_alone(self) -> None:
        kept = {
            "version": "1",
            "usage": '{"version":1,',
            "plugin.defrag": '{"version":1,"saved":1,"state":{}}',
        }
        self.store(**kept)
        scoria = self.schedule()
        self.assertEqual(scoria.stop(), 0)
        self.assertEqual({key: self.state()[key] for key in kept}, kept)
        self.assertIn("A10", self.state()["days"])
        self.assertIn("its section usage is left as it is, and not used: it is damaged", scoria.log())
        self.assertRegex(scoria.log(), "its section plugin.defrag is left as it is.*its version is not 1")

    def test_a_missing_right_is_told_once(self) -> None:
        proxy = self.start_proxy()
        proxy.inject("/namespaces/default/configmaps", refuse(403), times=math.inf)
        scoria = self.schedule(kubeconfig=proxy.kubeconfig)
        self.assertEqual(scoria.stop(), 0)
        self.assertEqual(scoria.log().count("no state is kept in ConfigMap default/scoria-state"), 1)

    def test_failures_and_a_lost_answer_pass(self) -> None:
        proxy = self.start_proxy()
        proxy.inject("GET .*/scoria-state", refuse(500))
        proxy.inject("POST .*/configmaps", lose_answer)
        scoria = self.schedule(kubeconfig=proxy.kubeconfig)
        wait_until("it writes again", lambda: proxy.matching("PUT .*/scoria-state"))
        wait_until("all is well", lambda: scoria.metric("scoria_state_failing") == 0)

    def test_a_replaced_scheduler_does_not_overwrite(self) -> None:
        old = self.schedule()
        self.wait_saved("A10")
        self.assertEqual(self.start_scoria().stop(), 0)
        latest = self.state()
        self.assertEqual((old.stop(), self.state()), (0, latest))
        self.assertIn("another scheduler has taken it over", old.log())


class PluginCrash(BrittleCase):
    def test_the_counters_go_on_in_the_new_process(self) -> None:
        scoria = self.start_scoria(config=self.policy())
        self.api.create(a10_node("a", 1))
        self.api.create(objects.pod("p", {GPU: 1}))
        self.wait_bound("p")
        self.api.delete("Pod", "p", now=True)

        def saved_sum() -> float | None:
            counted = scoria.metric(USED)
            stored = (self.api.find("ConfigMap", "scoria-state") or {}).get("data", {}).get("usage", "")
            return counted if "A10" in stored and re.search(rf"\b{round(counted * 1000)}\b", stored) else None

        used = wait_until("the pod's whole time is saved", saved_sum)
        self.assertGreater(used, 0)
        self.api.create(failing(objects.pod("poison"), "sign crash"))
        self.wait_event("poison", "crashed")
        wait_metric(scoria, USED, used)
        self.assertIn("restored the state", scoria.log())


class Reading(UsageCase):
    def test_a_snapshot_has_the_state_and_the_times(self) -> None:
        template = {"spec": {"restartPolicy": "Never", "containers": [objects.container("main")]}}
        job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "j", "namespace": "default"}}
        job = self.api.create(job | {"spec": {"activeDeadlineSeconds": 77, "template": template}})
        self.api.replace(job | {"status": {"startTime": "2026-01-01T00:00:00Z"}}, "status")
        notes = {"scoria/expected-run-time": "1h"}
        self.api.create_all(
            a10_node("a", 2), objects.pod("p", {GPU: 1}, annotations=notes, activeDeadlineSeconds=99)
        )
        scoria = self.start_scoria()
        self.wait_saved("A10")
        scoria.stop()
        self.api.patch("ConfigMap", "scoria-state", {"data": {"note": "planted-secret", "holds": "{"}})

        file = self.plane.folder / "snapshot.json"
        file.write_text(self.scoria("snapshot"))
        self.assertNotIn("planted-secret", file.read_text())
        items = {item["kind"]: item for item in json.loads(file.read_text())["items"]}
        self.assertEqual(items["Job"]["spec"], {"activeDeadlineSeconds": 77})
        self.assertEqual(items["Job"]["status"], {"startTime": "2026-01-01T00:00:00Z"})
        self.assertEqual(items["Pod"]["spec"]["activeDeadlineSeconds"], 99)
        self.assertEqual(items["Pod"]["metadata"]["annotations"]["scoria/expected-run-time"], "1h")
        self.assertEqual(
            run([programs.scoria(), "usage", "-f", file, "-o", "csv"]), self.scoria("usage", "-o", "csv")
        )
        command = [str(programs.scoria()), "simulate", "-f", str(file)]
        result = subprocess.run(command, env=clean_environment(), capture_output=True, text=True, check=True)
        self.assertIn("the stored state: its section holds is left as it is", result.stderr)

    def test_usage_follows_the_environment_and_asks_which_scheduler(self) -> None:
        self.api.create_all(a10_node("a", 2), objects.pod("p", {GPU: 1}))
        for lease in ("one", "two"):
            scoria = self.start_scoria(f"--leader-elect-resource-name={lease}")
            self.wait_saved("A10", lease=lease)
            scoria.stop()
        with self.assertRaisesRegex(RuntimeError, "give --lease with one of default/one, default/two"):
            self.scoria("usage")
        environment = clean_environment() | {"KUBECONFIG": str(self.plane.kubeconfig)}
        command = [str(programs.scoria()), "usage", "--lease", "default/two", "--since", "1d"]
        result = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        self.assertRegex(result.stdout, r"default +default +A10 ")
        with self.assertRaisesRegex(RuntimeError, 'exited with 2: .*context "elsewhere" is not defined'):
            self.scoria("usage", "--context", "elsewhere")


class MoveAcrossAFailover(UsageCase):
    def test_the_new_leader_keeps_both_ends(self) -> None:
        def movable(name: str, node: str = "") -> Object:
            pod = objects.pod(name, {GPU: 1}, annotations={"scoria/movable": "true"}, nodeName=node)
            owner = {"apiVersion": "example.com/v1", "kind": "Thing", "name": "t", "uid": name[0]}
            pod["metadata"]["ownerReferences"] = [owner | {"controller": True}]
            return pod

        fixed = objects.pod("fixed", {GPU: 1}, nodeName="b")
        self.api.create_all(a10_node("a", 2), a10_node("b", 2), movable("m-0", "a"), fixed)
        leader = self.start_scoria()
        self.api.create(objects.pod("wide", {GPU: 2}))
        wait_until("the move begins", lambda: "deletionTimestamp" in self.api.get("Pod", "m-0")["metadata"])
        leader.kill()
        self.assertIn("moved-pod", self.state()["holds"])

        self.api.create(objects.pod("intruder", {GPU: 1}))
        successor = self.start_scoria()
        self.wait_waiting("intruder")
        self.api.delete("Pod", "m-0", now=True)
        self.api.create(movable("m-1"))
        self.assertEqual([self.wait_bound(name)["spec"]["nodeName"] for name in ("wide", "m-1")], ["a", "b"])
        self.assertEqual(successor.metric('scoria_plugin_moved_pods_total{plugin="defrag"}'), 1)
