"""The plugin usage, on PolledData from files."""

import json

from plugins.volcano.case import GPU, Object, PluginCase, node, pod

NOON = "2026-06-01T12:00:00Z"
SMALL = {"cpu": "1m"}
QUARTER = {"cpu": 16, "memory": "64Gi"}
A = node("a", more={GPU: 8})


def polled(measure: str, time: str = NOON, **percents: object) -> Object:
    result = [{"metric": {"instance": name}, "value": [0, str(load)]} for name, load in percents.items()]
    kind = {"apiVersion": "scoria.io/v1", "kind": "PolledData", "metadata": {"name": f"usage-{measure}"}}
    return kind | {"time": time, "body": {"data": {"resultType": "vector", "result": result}}}


def running(name: str, limits: Object, since: str = NOON) -> Object:
    item = pod(name, limits, nodeName="a")
    item["metadata"]["creationTimestamp"] = "2026-06-01T00:00:00Z"
    return item | {
        "status": {"conditions": [{"type": "PodScheduled", "status": "True", "lastTransitionTime": since}]}
    }


class UsageCase(PluginCase):
    plugin = "usage"


class Scores(UsageCase):
    def assert_score(self, points: float, *more: Object, cpu: int = 50, memory: int = 30) -> None:
        self.assert_points(
            [A, polled("cpu", a=cpu), polled("mem", a=memory), *more, pod("p", SMALL)], a=points
        )

    def test_volcanos_example(self) -> None:
        """With its weight of 5, Volcano gives 300 and 212.5."""
        self.assert_score(60)
        self.assert_score(42.5, running("new", QUARTER))

    def test_an_estimate_fades_as_the_measurement_shows_the_pod(self) -> None:
        self.assert_score(60 - 17.5 / 2, running("half", QUARTER, "2026-06-01T11:55:00Z"))
        self.assert_score(60, running("old", QUARTER, "2026-06-01T11:50:00Z"))

    def test_the_estimator(self) -> None:
        self.configure("filter = false")
        self.assert_score(40 - 17.5 * 1.2, running("at-risk", QUARTER), cpu=60, memory=60)
        self.configure('estimator = { be_cpu = 6400, be_mem = "25.6Gi" }')
        self.assert_score(50, running("best-effort", {}))
        self.configure("estimator = { request_ratio = 1, burst_ratio = 0.5 }\nmemory_weight = 0")
        bursting = running("bursting", {"cpu": 24})
        bursting["spec"]["containers"][0]["resources"]["requests"] = {"cpu": 8}
        self.assert_score(25, bursting)

    def test_what_is_not_measured_is_left_out(self) -> None:
        data = [polled("cpu", a=20, b=20, c="NaN"), polled("mem", a=40)]
        self.assert_points([A, node("b"), node("c"), *data, pod("p", SMALL)], a=70, b=80, c=0)

    def test_gpu_load_counts_only_for_pods_with_cards(self) -> None:
        data = [A, polled("cpu", a=10), polled("mem", a=10), polled("gpu", a=40)]
        self.assert_points([*data, pod("p", SMALL)], a=90)
        self.assert_points([*data, pod("p", {GPU: 1})], a=80)
        self.configure("cpu_weight = 0\nmemory_weight = 0")
        self.assert_points([*data, running("new", {GPU: 4}), pod("p", {GPU: 1})], a=60 - 35)


class Filter(UsageCase):
    def fate(self, *more: Object, limits: Object = SMALL) -> str:
        return self.fates(A, *more, pod("p", limits))["p"]

    def test_thresholds(self) -> None:
        self.assertEqual(self.fate(polled("cpu", a=80.00000000001)), "a")
        self.assertIn("with cpu load above 80%", self.fate(polled("cpu", a=80.1)))
        self.assertEqual(self.fate(polled("gpu", a=100), limits={GPU: 1}), "a")
        self.configure("thresholds = { mem = 50, gpu = 90 }")
        self.assertIn("with memory load above 50%", self.fate(polled("mem", a=51)))
        self.assertIn("with GPU load above 90%", self.fate(polled("gpu", a=91), limits={GPU: 1}))
        self.assertEqual(self.fate(polled("gpu", a=91)), "a")
        self.configure("filter = false")
        self.assertEqual(self.fate(polled("cpu", a=100)), "a")

    def test_a_burst_does_not_overfill_a_node(self) -> None:
        burst = [A, polled("cpu", a=50), *(pod(f"p{i}", {"cpu": 16}) for i in range(4))]
        fates = list(self.fates(*burst).values())
        self.assertEqual(fates[:2], ["a", "a"])
        self.assertIn("expecting cpu load above 80% from new pods", fates[2])
        self.configure("filter_estimates = false")
        self.assertEqual(set(self.fates(*burst).values()), {"a"})

    def test_nobody_is_evicted_to_lower_the_load(self) -> None:
        for load in (70, 90):
            fates = self.fates(
                A, polled("cpu", a=load), running("low", {"cpu": 32}), pod("p", SMALL, priority=9)
            )
            self.assertEqual(fates["low"], "a")
            self.assertIn("cpu load above 80%", fates["p"])

    def test_data_that_are_stale_on_arrival_do_not_count(self) -> None:
        self.assertIn("cpu load", self.fate(polled("cpu", "2026-06-01T11:55:01Z", a=90), polled("mem")))
        self.assertEqual(self.fate(polled("cpu", "2026-06-01T11:55:00Z", a=90), polled("mem")), "a")

    def test_a_sleeping_pod_wakes_for_new_data_and_when_they_expire(self) -> None:
        pinned = {"kubernetes.io/hostname": "b"}
        b = node("b") | {"metadata": {"name": "b", "labels": pinned}}
        failure = {key: value for key, value in polled("cpu").items() if key != "body"} | {
            "error": "HTTP 503"
        }
        files = {
            "cluster.yaml": [
                A,
                b,
                polled("cpu", a=90, b=90),
                pod("p", SMALL),
                pod("q", SMALL, nodeSelector=pinned),
            ],
            "lower.json": [polled("cpu", "2026-06-01T12:01:00Z", a=10, b=90)],
            "failure.json": [failure],
        }
        for name, items in files.items():
            (self.folder / name).write_text(json.dumps({"kind": "List", "items": items}))
        (self.folder / "f.toml").rename(self.folder / "scoria.toml")
        steps = [
            ('wait = "1m"', "p", "pending"),
            ('apply = ["lower.json"]', "p", "bound"),
            ('apply = ["failure.json"]\nwait = "4m59s"', "q", "pending"),
            ('wait = "1s"', "q", "bound"),
        ]
        step = '[[steps]]\n{}\n[[steps.pods]]\nmatch = "default/{}"\nstate = "{}"\n'
        (self.folder / "expect.toml").write_text("".join(step.format(*each) for each in steps))
        run = self.scoria("test", ".")
        self.assertEqual(run.returncode, 0, run.stdout + run.stderr)


class BadInput(UsageCase):
    def test_arguments(self) -> None:
        for arguments, message in {
            'address = "prometheus:9090"': "must start with http:// or https://",
            'address = "http://"': "must name a host",
            'address = "https://me:hunter2@prometheus"': "credentials go in token_file",
            'interval = "30"': 'must be a duration of at least "1s"',
            'max_age = "30s"': "must be longer than interval",
            'window = "10s"': "must be at least a minute",
            "thresholds = { memory = 80 }": "memory is not one of cpu, mem, gpu",
            "thresholds = { cpu = 101 }": "cpu must be a number from 0 to 100, not 101",
            "queries = { cpu = 1 }": "cpu must be a string",
            'estimator = { be_mem = "lots" }': 'be_mem must be a quantity such as "200Mi"',
            "gpu_weight = -1": "must be a number from 0 to 1000",
        }.items():
            with self.subTest(arguments):
                self.configure(arguments)
                self.assert_refused(["config", "check", "f.toml"], message)
                complaint = self.scoria("config", "check", "f.toml").stderr
                self.assertIn("f.toml:15", complaint)
                self.assertNotIn("hunter2", complaint)

    def test_data_that_cannot_be_read_are_reported_and_refuse_no_node(self) -> None:
        unnamed = polled("cpu", a=90)
        unnamed["body"]["data"]["result"][0]["metric"] = {"host": "a"}
        for data, message in (
            (polled("cpu", "noon", a=90), "its time must be in UTC"),
            (polled("cpu") | {"body": [1]}, "its body is not Prometheus's answer"),
            (unnamed, "has none of the labels node,"),
        ):
            with self.subTest(message):
                self.assertEqual(self.fates(A, data, pod("p", SMALL)), {"p": "a"})
                self.assertIn(message, self.log)

    def test_without_an_address_or_data_it_says_that_it_does_nothing(self) -> None:
        self.assertEqual(self.fates(A, pod("p", SMALL)), {"p": "a"})
        self.assertIn("set its argument address", self.log)
