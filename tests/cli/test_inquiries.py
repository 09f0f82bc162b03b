"""`explain`, `queues`, `jobs` and `nodes` on files."""

import json
import os
from typing import Any

from cli.test_commands import CommandTest
from cli.test_time import batch_job
from lab import Object, objects
from lab.mixed_cluster import GPU, NO_BACKENDS, MixedCluster
from lab.tables import check_tables

HOUR = 3600
ESTIMATE = "scoria/expected-run-time"


def at(time: str) -> str:
    return f"2026-01-01T{time}Z"


def whole_node(name: str, **more: Any) -> Object:
    return objects.pod(name, {GPU: 8}, terminationGracePeriodSeconds=0, **more)


def running(pod: Object) -> Object:
    pod["spec"]["nodeName"] = "n"
    return pod | {"status": {"phase": "Running", "startTime": at("00:00:00")}}


def deployment(name: str, replicas: int, pod: Object) -> Object:
    spec = {"replicas": replicas, "template": {"spec": pod["spec"]}}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


class Inquiry(CommandTest):
    def given(self, *items: Object) -> None:
        (self.folder / "in.json").write_text("\n".join(map(json.dumps, items)))

    def on_one_node(self, *items: Object) -> None:
        self.given(objects.node("n", {GPU: 8, "cpu": 4}), *items)

    def text(self, *words: str) -> str:
        return self.output(*words, "-f", "in.json")

    def answer(self, *words: str) -> Any:
        result = self.scoria(*words, "-f", "in.json", "-o", "json")
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout)

    def starts(self) -> dict[str, tuple[int | None, ...]]:
        jobs = self.answer("jobs")["jobs"]
        return {job["name"]: (job.get("place"), *job["start"].values()) for job in jobs if "start" in job}


class Names(Inquiry):
    def test_the_demo_is_used_only_when_asked_for(self) -> None:
        for words in (["explain", "research/sweep"], ["queues"], ["jobs"], ["nodes"]):
            self.assert_refused(words, "no cluster is configured")
            self.assertIn("research" if words != ["nodes"] else "nvidia-1", self.output(*words, "--demo"))
        self.assert_refused(["jobs", "--demo", "-f", "x"], "--demo cannot stand beside")
        self.assert_refused(["simulate", "--context", ""], "--context must not be empty")
        self.assert_refused(["jobs", "--context", "x"], "--context: there is no kubeconfig")

    def test_a_workload_stands_for_its_pods(self) -> None:
        small = objects.pod("", {"cpu": "100m"})
        self.on_one_node(
            objects.volcano_job("vc", 2, small),
            deployment("web", 3, small),
            deployment("none", 0, small),
            deployment("foreign", 1, objects.pod("", schedulerName="other")),
            batch_job("batch", 60),
            objects.pod("web"),
        )
        for word, names in {
            "web": ["web"],
            "deploy/web": ["web-0", "web-1", "web-2"],
            "Deployment.apps/web": ["web-0", "web-1", "web-2"],
            "default/deployment/foreign": ["foreign-0"],
            "vc": ["vc-worker-0", "vc-worker-1"],
            "vcjob/vc": ["vc-worker-0", "vc-worker-1"],
            "job.batch.volcano.sh/vc": ["vc-worker-0", "vc-worker-1"],
            "batch": ["batch-0", "batch-1"],
            "job.batch/batch": ["batch-0", "batch-1"],
            "none": [],
        }.items():
            pods = self.answer("explain", word)["pods"]
            self.assertEqual([name for pod in pods for name in pod["names"]], names, word)
        self.assertEqual(self.text("explain", "none"), "Deployment default/none has no pods\n")
        self.assertEqual(
            {f"{job['kind']}/{job['name']}" for job in self.answer("jobs")["jobs"]},
            {"vcjob/vc", "deployment/web", "job/batch", "pod/web"},
        )

    def test_an_operators_workload_stands_for_its_pods(self) -> None:
        template = {"spec": objects.pod("", {"cpu": "100m"})["spec"]}
        one, two = ({"replicas": count, "template": template} for count in (1, 2))
        ray = {"headGroupSpec": {"template": template}, "workerGroupSpecs": [{"groupName": "g", **one}]}
        mpi = {"mpiReplicaSpecs": {"Launcher": one, "Worker": one}}
        jobs = [{"name": "j", "replicas": 2, "template": {"spec": {"template": template}}}]
        group = {"size": 2, "workerTemplate": template}
        for word, version, kind, spec, names in (
            (
                "pytorchjob",
                "kubeflow.org/v1",
                "PyTorchJob",
                {"pytorchReplicaSpecs": {"Worker": two}},
                ["worker-0", "worker-1"],
            ),
            ("mpijob", "kubeflow.org/v1", "MPIJob", mpi, ["launcher", "worker-0"]),
            ("mpijobs.kubeflow.org", "kubeflow.org/v2beta1", "MPIJob", mpi, ["launcher-0", "worker-0"]),
            ("raycluster", "ray.io/v1", "RayCluster", ray, ["g-worker-0", "head"]),
            ("rayjob", "ray.io/v1", "RayJob", {"rayClusterSpec": ray}, ["0", "g-worker-0", "head"]),
            ("jobset", "jobset.x-k8s.io/v1alpha2", "JobSet", {"replicatedJobs": jobs}, ["j-0-0", "j-1-0"]),
            (
                "lws",
                "leaderworkerset.x-k8s.io/v1",
                "LeaderWorkerSet",
                {"leaderWorkerTemplate": group},
                ["0", "0-1"],
            ),
        ):
            workload = {"apiVersion": version, "kind": kind, "spec": spec}
            self.on_one_node(*(workload | {"metadata": {"name": name}} for name in ("w", "other")))
            for words in ([word, "w"], ["w"]):
                with self.subTest(words=words, kind=kind):
                    found = [name for pod in self.answer("explain", *words)["pods"] for name in pod["names"]]
                    self.assertEqual(sorted(found), [f"w-{name}" for name in names])
            for job in self.answer("jobs")["jobs"]:
                self.assertTrue(self.answer("explain", job["kind"], job["name"])["pods"], job)

    def test_a_ray_job_is_followed_to_the_cluster_that_it_made(self) -> None:
        head = objects.pod("head")
        head["metadata"]["ownerReferences"] = [
            {
                "apiVersion": "ray.io/v1",
                "kind": "RayCluster",
                "name": "w-x7k2p",
                "uid": "1",
                "controller": True,
            }
        ]
        status = {"rayClusterName": "w-x7k2p", "jobDeploymentStatus": "Complete"}
        job = {"apiVersion": "ray.io/v1", "kind": "RayJob", "metadata": {"name": "w"}, "status": status}
        self.on_one_node(head, job | {"spec": {}})
        self.assertEqual(self.answer("explain", "rayjob/w")["pods"][0]["names"], ["head"])

    def test_namespaces(self) -> None:
        self.on_one_node(objects.pod("p", namespace="ml"), objects.pod("p", namespace="jobs"))
        for words in (
            ["ml/p"],
            ["p", "-n", "ml"],
            ["-n", "ml", "pod/p"],
            ["ml/p", "--namespace=ml"],
            ["ml/po/p"],
            ["pod", "p", "-n", "ml"],
            ["pods", "ml/p"],
        ):
            self.assertIn("Pod ml/p would be bound on node n\n", self.text("explain", *words))
        self.assertIn("Pod jobs/p would be bound", self.text("explain", "jobs/p"))
        self.assertEqual([job["namespace"] for job in self.answer("jobs", "-n", "ml")["jobs"]], ["ml"])
        for words, message in (
            (["p"], "there is no pod, PodGroup or workload default/p"),
            (["job/p", "-n", "ml"], "there is no Job ml/p"),
            (["deploymnt/p", "-n", "ml"], 'unknown kind "deploymnt"; did you mean "deployment"?'),
            (["deploymnt", "p"], 'unknown kind "deploymnt"; did you mean "deployment"?'),
            (["job", "p", "-n", "ml"], "there is no Job ml/p"),
            (["job", "ml/pod/p"], '"ml/pod/p" names another kind than Job'),
            (["pod", "p", "q"], 'unexpected argument "q"'),
            (["jobs/pod/p", "-n", "ml"], "is not in the namespace of -n"),
            (["ml/"], "is not NAME, KIND/NAME or NAMESPACE/NAME"),
        ):
            self.assert_refused(["explain", *words, "-f", "in.json"], message)
        self.assert_refused(["jobs", "--queue", "defualt", "-f", "in.json"], 'did you mean "default"?')

    def test_json_keeps_what_is_apart_from_what_would_be(self) -> None:
        self.on_one_node(running(whole_node("low")), whole_node("high", priority=5))
        for name, state, prediction in (("low", "running", "evicted"), ("high", "pending", "bound")):
            (pod,) = self.answer("explain", name)["pods"]
            self.assertEqual((pod["state"], pod["prediction"]["state"]), (state, prediction))
        states = {job["name"]: job["state"] for job in self.answer("jobs")["jobs"]}
        self.assertEqual(states, {"high": "would-start"})

    def test_a_move_names_its_job_and_users_text_stays_text(self) -> None:
        leaving = running(objects.pod("old"))
        leaving["metadata"]["deletionTimestamp"] = at("00:00:30")
        message = "moved for PodGroup ml/train: room is held for its replacement on node b"
        leaving["status"]["conditions"] = [{"type": "DisruptionTarget", "status": "True", "message": message}]
        replacement = running(
            objects.pod("new", annotations={"scoria/moved-for": "PodGroup ml/train\x1b[2J"})
        )
        self.on_one_node(leaving, replacement)
        self.assertIn(
            f"Pod default/old is being moved from node n\n  {message}\n", self.text("explain", "old")
        )
        self.assertEqual(self.answer("explain", "old")["pods"][0]["movedFor"], "PodGroup ml/train")
        text = self.text("explain", "new")
        self.assertIn("is running on node n\n  it replaces a pod that was moved for PodGroup ml/train", text)
        self.assertNotIn("\x1b", text)


class Starts(Inquiry):
    def test_the_first_has_a_promise_and_all_others_a_forecast(self) -> None:
        line = [whole_node(f"p{index}", activeDeadlineSeconds=HOUR) for index in range(1, 15)]
        self.on_one_node(running(whole_node("first", activeDeadlineSeconds=HOUR)), *line)
        expected = {f"p{n}": (n, "by" if n == 1 else "about", at(f"{n:02}:00:00")) for n in range(1, 15)}
        self.assertEqual(self.starts(), expected)
        self.assertIn(
            f"Place in line: 13 of 14 in queue default\nExpected start: about {at('13:00:00')}\n",
            self.text("explain", "p13"),
        )
        self.assertRegex(
            self.text("jobs"), rf"default +pod/p1 +default +waiting +0/1 +1 +by {at('01:00:00')} "
        )

    def test_estimates_count_for_a_forecast_and_end_no_simulated_pod(self) -> None:
        first = running(whole_node("first", annotations={ESTIMATE: "30m"}, activeDeadlineSeconds=9 * HOUR))
        self.on_one_node(
            first, whole_node("a", annotations={ESTIMATE: "1h"}), whole_node("b"), whole_node("c")
        )
        starts = self.starts()
        self.assertEqual(starts["a"], (1, "about", at("00:30:00")))
        self.assertEqual(starts["b"], (2, "about", at("01:30:00")))
        self.assertEqual(
            starts["c"], (3, "unknown", "no pod with a time limit or an estimate frees what it needs")
        )
        self.assertEqual(self.answer("simulate", "--for=2h")["pods"][0]["state"], "running")

    def test_a_queues_limit_ends_its_pods(self) -> None:
        queue = objects.queue("short")
        queue["metadata"]["annotations"] = {"scoria/max-run-time": "2h"}
        self.on_one_node(queue, *(whole_node(name, queue="short") for name in "abc"))
        self.assertEqual(self.starts(), {"b": (1, "by", at("02:00:00")), "c": (2, "about", at("04:00:00"))})
        a, b, _ = self.answer("simulate", "--for=3h")["pods"]
        self.assertEqual(a["reason"], f"its queue's scoria/max-run-time ran out at {at('02:00:00')}")
        self.assertEqual(b["boundAt"], at("02:00:00"))

    def test_a_gang_that_has_ended_keeps_no_quota(self) -> None:
        limited = whole_node("", activeDeadlineSeconds=HOUR)
        self.on_one_node(*(objects.volcano_job(name, 1, limited) for name in "abcd"))
        self.assertEqual(self.starts()["d"], (3, "about", at("03:00:00")))

    def test_a_first_in_first_out_queue_has_a_line_behind_its_head(self) -> None:
        line = [whole_node(name, queue="q", activeDeadlineSeconds=HOUR) for name in "abc"]
        self.on_one_node(objects.queue("q", dequeueStrategy="fifo"), *line)
        self.assertEqual(self.starts()["c"], (2, "about", at("02:00:00")))

    def test_the_end_of_a_maintenance_window_is_a_start(self) -> None:
        node = objects.node("n", {GPU: 8})
        node["metadata"]["annotations"]["scoria/maintenance"] = f"{at('00:00:00')}/{at('20:00:00')}"
        self.given(node, whole_node("p"))
        self.assertEqual(self.starts()["p"][1:], ("about", at("20:00:00")))

    def test_obstacles(self) -> None:
        old = whole_node("old")
        old["metadata"]["creationTimestamp"] = "2025-12-31T00:00:00Z"
        stuck = running(objects.pod("stuck", {"cpu": 4}))
        self.on_one_node(
            running(whole_node("endless")),
            stuck,
            old,
            objects.pod("lost", queue="missing"),
            batch_job("j", 60),
        )
        obstacles = {name: start[2] for name, start in self.starts().items()}
        self.assertEqual(
            obstacles,
            {
                "old": "it waits for pod default/endless, whose end is not known",
                "lost": "it waits for something other than room",
                "j": "its Job's activeDeadlineSeconds runs out first",
            },
        )
        self.assertIn(
            "Expected start: not known; it waits for pod default/endless", self.text("explain", "old")
        )

    def test_a_pod_that_is_long_overdue_is_not_counted_on(self) -> None:
        stuck = running(whole_node("stuck"))
        stuck["metadata"]["deletionTimestamp"] = "2025-12-31T00:00:00Z"
        self.on_one_node(stuck, whole_node("p"))
        self.assertEqual(self.starts()["p"][1], "unknown")


class Tables(Inquiry):
    def test_totals_equal_independent_sums(self) -> None:
        (self.folder / "bare.toml").write_text(NO_BACKENDS)
        first, _, last = os.environ.get("SCORIA_SEEDS", "0-5").partition("-")
        for seed in range(int(first), int(last or first) + 1):
            cluster = MixedCluster(seed)
            self.given(*cluster.objects)
            for words in ([], ["--config=bare.toml"]):
                with self.subTest(seed=seed, words=words):
                    check_tables(
                        self, cluster, *(self.answer(name, *words) for name in ("queues", "jobs", "nodes"))
                    )

    def test_queues_show_who_borrows(self) -> None:
        self.given(
            objects.node("n", {GPU: 16}),
            objects.queue("dept", deserved={GPU: 10}),
            objects.queue("over", parent="dept", deserved={GPU: 2}, capability={GPU: 6}),
            objects.queue("idle", parent="dept", deserved={GPU: 8}),
            objects.queue("none"),
            objects.pod("a", {GPU: 5}, queue="over"),
            objects.pod("b", {GPU: 5}, queue="over"),
            objects.pod("c", {GPU: 1}, queue="none"),
        )
        queues = {queue["name"]: queue for queue in self.answer("queues")["queues"]}
        self.assertEqual(
            {name: queue["resources"].get(GPU) for name, queue in queues.items()},
            {
                "root": {"used": "6", "limit": "16"},
                "default": None,
                "dept": {"used": "5", "deserved": "10", "unused": "5"},
                "idle": {"used": "0", "deserved": "8", "unused": "8"},
                "over": {"used": "5", "deserved": "2", "borrowed": "3", "limit": "6"},
                "none": {"used": "1", "deserved": "0", "borrowed": "1"},
            },
        )
        self.assertEqual((queues["dept"]["runningJobs"], queues["dept"]["waitingJobs"]), (1, 1))
        self.assertRegex(self.text("queues"), rf"\n    over +1 +1 +5 +{GPU} +5 +2 +3 +6\n")
        self.assertEqual([job["name"] for job in self.answer("jobs", "--queue=dept")["jobs"]], ["a", "b"])

    def test_slots_are_not_shown_as_cards(self) -> None:
        self.given(objects.node("n", {GPU: 8}, labels={f"{GPU}.replicas": "4"}), objects.pod("p", {GPU: 2}))
        self.assertRegex(self.text("queues"), rf"\nroot +1 +0 +0.5 +{GPU} \(slots\) +2 +8\n")
        self.assertRegex(self.text("explain", "p"), rf" {GPU} \(slots\) +2 +2 +8 \(the cluster\)\n")

    def test_explain_counts_a_backends_cards_beside_its_slots(self) -> None:
        for limits, cards in (({GPU: 1, "nvidia.com/gpumem": 10240}, "0.25"), ({GPU: 1}, "1")):
            self.given(objects.nvidia_node("n", 2), objects.pod("p", limits))
            text = self.text("explain", "p")
            self.assertRegex(text, rf" {GPU} \(slots\) +1 +1 +20 \(the cluster\)\n")
            self.assertRegex(text, rf" {GPU} cards +{cards} +{cards} +2 \(the cluster\)\n")

    def test_reserved_cards_are_not_free(self) -> None:
        first = running(objects.pod("first", {GPU: 6}, activeDeadlineSeconds=HOUR))
        self.on_one_node(objects.node("small", {GPU: 2}), first, whole_node("next"))
        self.assertRegex(self.text("nodes"), r"\nall +10 +2 +6 +2 +0 +2 +1\n")
