"""`explain`, `queues`, `jobs` and `nodes` beside a running scheduler, with all rights and with few."""

import json
import subprocess
from datetime import datetime
from pathlib import Path
from typing import Any

from lab import LiveCase, Object, objects, programs
from lab.controllers import Controllers
from lab.mixed_cluster import GPU, MixedCluster
from lab.process import clean_environment
from lab.scheduler import Scheduler
from lab.tables import check_tables
from lab.waiting import wait_until

HOUR = 3600
QUICK_BINDS = 'extends = "default"\n[scheduler]\nprebind_timeout = "1m"\n'
NO_EVICTION = 'extends = "default"\n[scheduler]\nactions = ["enqueue", "allocate", "backfill"]\n'
ONE_POOL = 'extends = "default"\n[scheduler]\nnode_selector = ["pool=mine"]\n'


def seconds_of(time: str) -> float:
    return datetime.fromisoformat(time).timestamp()


class InquiryTest(LiveCase):
    def scoria(self, *words: str | Path, kubeconfig: Path | str = "") -> subprocess.CompletedProcess[str]:
        environment = {"KUBECONFIG": str(kubeconfig or self.plane.kubeconfig), "HOME": str(self.plane.folder)}
        return subprocess.run(
            [programs.scoria(), *words],
            capture_output=True,
            text=True,
            env=clean_environment() | environment,
            check=False,
            timeout=60,
        )

    def text(self, *words: str | Path, kubeconfig: Path | str = "") -> str:
        result = self.scoria(*words, kubeconfig=kubeconfig)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def answer(self, *words: str | Path, kubeconfig: Path | str = "") -> Any:
        return json.loads(self.text(*words, "-o", "json", kubeconfig=kubeconfig))

    def stored(self, key: str) -> str:
        return str((self.api.find("ConfigMap", "scoria-state") or {}).get("data", {}).get(key, ""))

    def start(self, config: str = QUICK_BINDS) -> Scheduler:
        scheduler = self.start_scoria(config=config)
        wait_until("the configuration is stored", lambda: self.stored("configuration"))
        return scheduler

    def caller(self, name: str, verbs: str, resources: str) -> Path:
        """Makes a namespace, and an account with only these rights in it, whose context names it."""
        self.api.create(objects.namespace(name))
        for words in (
            ["serviceaccount", name],
            ["role", name, f"--verb={verbs}", f"--resource={resources}"],
            ["rolebinding", name, f"--role={name}", f"--serviceaccount={name}:{name}"],
        ):
            self.plane.kubectl("create", *words, "-n", name)
        token = self.plane.kubectl("create", "token", name, "-n", name).strip()
        path = self.plane.write_kubeconfig(name, {"token": token})
        config = json.loads(path.read_text())
        config["contexts"] = [{"name": name, "context": {"cluster": "lab", "user": name, "namespace": name}}]
        path.write_text(json.dumps(config | {"current-context": name}))
        return path

    def run_pod(self, pod: Object) -> Object:
        self.api.create(pod)
        return self.wait_phase(pod["metadata"]["name"], "Running", pod["metadata"]["namespace"])

    def test_nobody_is_evicted_where_the_scheduler_evicts_nobody(self) -> None:
        self.start_kubelet()
        scheduler = self.start(NO_EVICTION)
        self.api.create_all(objects.node("n", {GPU: 8}), objects.priority_class("high", 9))
        self.run_pod(objects.pod("low", {GPU: 8}))
        self.api.create(objects.pod("high", {GPU: 8}, priorityClassName="high"))
        reason = self.wait_waiting("high")["message"]

        low, high = self.text("explain", "low"), self.text("explain", "high")
        self.assertTrue(low.startswith("Pod default/low is running on node n\n"), low)
        self.assertTrue(
            high.startswith(f"Pod default/high is pending\n  {reason}\nPlace in line: 1 of 1"), high
        )
        self.assertNotRegex(low + high, "evicted|bound")
        self.assertIn(
            "configuration and holds that the scheduler stored in ConfigMap default/scoria-state", high
        )

        other = self.plane.folder / "evicting.toml"
        other.write_text('extends = "default"')
        self.assertIn(
            "is running on node n\nPrediction with --config: it would be evicted from node n\n  preempted by",
            self.text("explain", "low", "--config", other),
        )
        scheduler.reconfigure(NO_EVICTION + 'starvation_timeout = "77s"\n')
        wait_until("the new configuration is stored", lambda: '"77s"' in self.stored("configuration"))

    def test_a_pod_is_not_bound_outside_the_schedulers_pool(self) -> None:
        self.start(ONE_POOL)
        self.api.create_all(objects.node("theirs", {GPU: 8}), objects.pod("p", {GPU: 1}))
        self.wait_waiting("p")
        (pod,) = self.answer("explain", "pod/p")["pods"]
        self.assertEqual((pod["state"], pod["prediction"]["state"]), ("pending", "pending"))
        self.assertEqual(self.answer("nodes")["nodes"], [])

    def test_without_a_scheduler_nothing_is_said_to_have_happened(self) -> None:
        self.api.create_all(objects.node("n", {GPU: 8}), objects.pod("p", {GPU: 2}))
        text = self.text("explain", "p")
        self.assertIn(
            "Pod default/p is pending\n  no scheduler has recorded a reason\n"
            "Prediction with the built-in configuration: it would be bound on node n\n",
            text,
        )
        self.assertIn("No scheduler has stored its configuration", text)
        self.assertEqual(self.answer("nodes")["cards"]["free"], 8)
        self.assertEqual(self.answer("queues")["queues"][0]["cards"], 0)
        (job,) = self.answer("jobs")["jobs"]
        self.assertEqual((job["state"], job["start"]["kind"]), ("waiting", "now"))
        self.assertEqual(self.scoria("explain", "research/sweep").returncode, 2)
        self.assertEqual([pod["name"] for pod in self.answer("simulate", "--context=lab")["pods"]], ["p"])
        self.assertIn('"name":"p"', self.text("snapshot", "--context=lab"))
        self.assertIn("it has stored nothing", self.scoria("jobs", "--lease=default/other").stderr)

    def test_an_mpi_job_without_pods_is_found_in_the_training_operators_version(self) -> None:
        schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        spec = {
            "group": "kubeflow.org",
            "scope": "Namespaced",
            "names": {"kind": "MPIJob", "plural": "mpijobs"},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        }
        crd = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "spec": spec}
        self.plane.apply(json.dumps(crd | {"metadata": {"name": "mpijobs.kubeflow.org"}}))
        self.plane.kubectl("wait", "crd/mpijobs.kubeflow.org", "--for=condition=Established")
        job = {"apiVersion": "kubeflow.org/v1", "kind": "MPIJob", "metadata": {"name": "w"}}
        self.api.send("POST", "/apis/kubeflow.org/v1/namespaces/default/mpijobs", job)
        self.assertIn("MPIJob default/w has no pods", self.text("explain", "mpijob", "w"))

    def test_the_line_and_its_starts_agree_with_the_scheduler(self) -> None:
        self.start_kubelet()
        self.start_scoria()
        self.api.create(objects.node("n", {GPU: 8}))
        first = self.run_pod(objects.pod("first", {GPU: 6}, activeDeadlineSeconds=HOUR))
        wait_until(
            "the built-in configuration is stored with the usage", lambda: self.stored("configuration")
        )
        began = seconds_of(first["status"].get("startTime", first["metadata"]["creationTimestamp"]))
        for name in "abc":
            self.api.create(objects.pod(name, {GPU: 8}, activeDeadlineSeconds=HOUR))
            self.wait_waiting(name, "in line")
        promise = self.wait_waiting("a", "it starts by ")["message"]
        _, a, b, c = self.answer("jobs")["jobs"]
        self.assertEqual((a["place"], a["start"]["kind"], a["reason"]), (1, "by", promise))
        self.assertIn(a["start"]["time"], promise)
        for place, job in ((2, b), (3, c)):
            self.assertEqual((job["place"], job["start"]["kind"]), (place, "about"))
            self.assertAlmostEqual(seconds_of(job["start"]["time"]), began + place * HOUR, delta=120)
        cards = self.answer("nodes")["cards"]
        self.assertEqual((cards["used"], cards["reserved"], cards["free"]), (6, 2, 0))

    def test_a_move_is_told_on_both_pods_and_its_holds_count(self) -> None:
        self.enterContext(Controllers(self.plane, "deployment-controller", "replicaset-controller"))
        self.addCleanup(self.plane.kubectl, "delete", "deployment", "web", "--ignore-not-found")
        scheduler = self.start()
        self.api.create_all(objects.node("a", {GPU: 8}), objects.node("b", {GPU: 8}, unschedulable=True))
        template = objects.pod("web", {GPU: 2}, labels={"app": "web"}, annotations={"scoria/movable": "true"})
        spec = {"selector": {"matchLabels": {"app": "web"}}}
        spec["template"] = {key: template[key] for key in ("metadata", "spec")}
        web = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": spec}
        self.plane.apply(json.dumps(web))
        (old,) = (
            pod["metadata"]["name"] for pod in wait_until("web has a pod", lambda: self.api.list("Pod"))
        )
        self.wait_bound(old)
        self.api.create(objects.pod("fixed", {GPU: 4}, nodeName="b"))
        self.api.patch("Node", "b", {"spec": {"unschedulable": False}})
        self.api.create(objects.pod("wide", {GPU: 8}))

        def replacement() -> list[str]:
            pods = self.api.list("Pod", labels="app=web", fields="spec.nodeName=b")
            return [pod["metadata"]["name"] for pod in pods]

        (new,) = wait_until("the replacement is bound", replacement)
        text = self.text("explain", "deployment/web")
        self.assertIn(f"Pod default/{old} is being moved from node a\n  moved for pod default/wide: ", text)
        self.assertIn(
            f"Pod default/{new} is starting on node b\n"
            "  it replaces a pod that was moved for pod default/wide\n",
            text,
        )
        self.api.create(objects.pod("late", {GPU: 6}))
        self.wait_waiting("late")
        (late,) = self.answer("explain", "late")["pods"]
        self.assertEqual(late["prediction"]["state"], "pending")
        # Only the stored holds say why node a is being cleared.
        (wide,) = self.answer("explain", "wide")["pods"]
        self.assertIn("until the pods that are being moved for it have gone", wide["prediction"]["reason"])
        self.assertEqual(wide["start"]["kind"], "about")
        scheduler.stop()
        self.api.patch("ConfigMap", "scoria-state", {"data": {"holds": None}})
        self.assertNotIn("being moved", self.answer("explain", "wide")["pods"][0]["prediction"]["reason"])

    def test_a_tenant_gets_the_schedulers_reason_and_nothing_of_others(self) -> None:
        tenant = self.caller("team", "get,list", "pods")
        self.start_kubelet()
        self.start()
        self.api.create(objects.node("secret-node", {GPU: 8}))
        self.run_pod(objects.pod("secret-pod", {GPU: 8}, activeDeadlineSeconds=HOUR))
        self.api.create(objects.pod("mine", {GPU: 8}, namespace="team"))
        reason = self.wait_waiting("mine", "first in line in queue default; room is reserved", "team")[
            "message"
        ]

        for words in (
            ["explain", "mine"],
            ["jobs"],
            ["explain", "mine", "-o", "json"],
            ["jobs", "-o", "json"],
        ):
            text = self.text(*words, kubeconfig=tenant)
            self.assertIn(reason, text)
            self.assertIn("you may not list", text)
            self.assertNotIn("secret", text)
        for words in (
            ["explain", "default/secret-pod"],
            ["jobs", "-n", "default"],
            ["jobs", "-A"],
            ["queues"],
            ["nodes"],
        ):
            result = self.scoria(*words, kubeconfig=tenant)
            self.assertEqual((result.returncode, result.stdout), (1, ""))
            self.assertRegex(result.stderr, r"\Ascoria: cannot list .* HTTP 403[^\n]*\n\Z")

        both = f"{self.plane.kubeconfig}:{tenant}"
        self.assertTrue(self.answer("explain", "team/mine", kubeconfig=both)["basis"]["predicts"])
        self.assertFalse(
            self.answer("explain", "mine", "--context=team", kubeconfig=both)["basis"]["predicts"]
        )
        for command in ("jobs", "simulate", "snapshot"):
            self.assertIn('context "nope" is not defined', self.scoria(command, "--context=nope").stderr)

    def test_the_right_to_get_one_pod_is_enough(self) -> None:
        reader = self.caller("reader", "get", "pods")
        self.start()
        self.api.create(objects.pod("p", {GPU: 1}, namespace="reader"))
        reason = self.wait_waiting("p", "", "reader")["message"]
        self.assertIn(f"Pod reader/p is pending\n  {reason}\n", self.text("explain", "p", kubeconfig=reader))
        self.assertEqual(self.scoria("explain", "job/p", kubeconfig=reader).returncode, 1)

    def test_a_plugin_that_is_not_installed_here_stops_predictions(self) -> None:
        folder = self.plane.folder / "plugins"
        folder.mkdir()
        bundled = Path(programs.scoria()).parent.parent / "lib/scoria/plugins/binpack.so"
        (folder / "theirs.so").write_bytes(bundled.read_bytes())
        self.start(f'extends = "default"\n[[plugin]]\npath = "{folder}/theirs.so"\n')
        self.api.create(objects.pod("p", {GPU: 1}))
        reason = self.wait_waiting("p")["message"]
        self.assertRegex(
            self.text("explain", "p"), f"(?s){reason}.*Nothing is predicted: .*--plugin-dir.*theirs"
        )
        self.assertEqual(self.scoria("queues").returncode, 1)
        self.assertEqual(self.answer("queues", "--plugin-dir", folder)["basis"]["configuration"], "scheduler")

    def test_totals_equal_independent_sums(self) -> None:
        cluster = MixedCluster(2, 2, with_claims=False)
        self.api.create_all(*cluster.objects)
        check_tables(self, cluster, *(self.answer(name) for name in ("queues", "jobs", "nodes")))
