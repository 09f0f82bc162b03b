"""The plugin usage in a live scheduler, with a real Prometheus."""

import json
import re
import time

from lab import Object, objects, programs, wait_until
from lab.prometheus import Prometheus, reply, serving
from live.test_polling import SourceCase

GPU = {"nvidia.com/gpu": 1}


def config(prometheus: Prometheus, arguments: str = "") -> str:
    entry = f'name = "usage"\nweight = 100\n[plugin.args]\naddress = "{prometheus.address}"\ninterval = "1s"'
    return f'extends = "default"\n[[plugin]]\n{entry}\n{arguments}'


def pinned(name: str, node: str, limits: objects.Amounts | None = None) -> Object:
    return objects.pod(name, limits or {"cpu": 1}, nodeSelector={"kubernetes.io/hostname": node})


class History:
    """What the exporters have reported every 15 seconds, spelled as they spell it."""

    def __init__(self) -> None:
        self.text = ""
        self._now = int(time.time())

    def add(self, series: str, first: float, ages: tuple[int, int] = (1200, 0), rate: float = 0) -> None:
        for age in range(ages[0], ages[1] - 1, -15):
            self.text += f"{series} {first + rate * (ages[0] - age)} {self._now - age}\n"

    def node(self, instance: str, cpu: int, memory: int, ages: tuple[int, int] = (1200, 0)) -> None:
        for core in range(2):
            for mode, part in (("idle", 1 - cpu / 100), ("user", cpu / 100)):
                series = f'node_cpu_seconds_total{{instance="{instance}",cpu="{core}",mode="{mode}"}}'
                self.add(series, 5000, ages, rate=part)
        self.add(f'node_memory_MemTotal_bytes{{instance="{instance}"}}', 100e9, ages)
        self.add(f'node_memory_MemAvailable_bytes{{instance="{instance}"}}', (100 - memory) * 1e9, ages)

    def card(self, metric: str, node: str, card: int, value: float, more: str = "") -> None:
        labels = f'gpu="{card}",UUID="GPU-{card}",Hostname="{node}",instance="exporter:9400"{more}'
        self.add(f"DCGM_FI_{metric}{{{labels}}}", value)


class Usage(SourceCase):
    def start_prometheus(self, config: Object | None = None, history: str = "") -> Prometheus:
        return self.enterContext(Prometheus(self.plane.folder, config, history))

    def test_the_default_queries_read_the_node_exporter_and_dcgm(self) -> None:
        history = History()
        history.node("calm", 20, 30)
        history.node("busy:9100", 90, 30)
        history.node("full", 10, 85)
        history.node("joined", 25, 30, (90, 0))
        history.node("unscraped", 95, 95, (1200, 360))
        for node in ("hot", "mig"):
            history.node(node, 10, 10)
        history.card("DEV_GPU_UTIL", "hot", 0, 100)
        history.card("DEV_GPU_UTIL", "hot", 1, 90)
        history.card("DEV_GPU_UTIL", "mig", 0, 0)
        history.card("PROF_GR_ENGINE_ACTIVE", "mig", 0, 0.2, ',GPU_I_ID="1"')
        history.card("PROF_GR_ENGINE_ACTIVE", "mig", 0, 0.6, ',GPU_I_ID="2"')
        history.card("DEV_GPU_UTIL", "mig", 1, 20)
        settings = config(self.start_prometheus(history=history.text), "thresholds = { gpu = 90 }")

        def loads(data: Object) -> dict[str, int]:
            result = data["body"]["data"]["result"]
            return {next(iter(each["metric"].values())): round(float(each["value"][1])) for each in result}

        self.assertEqual(
            {name: loads(data) for name, data in self.polled(settings).items()},
            {
                "usage-cpu": {"calm": 20, "busy:9100": 90, "full": 10, "joined": 25, "hot": 10, "mig": 10},
                "usage-mem": {"calm": 30, "busy:9100": 30, "full": 85, "joined": 30, "hot": 10, "mig": 10},
                "usage-gpu": {"hot": 95, "mig": 30},
            },
        )

        self.api.create_all(*map(objects.node, ("busy", "full", "joined", "unscraped", "calm")))
        self.api.create_all(*(objects.node(name, {"nvidia.com/gpu": 2}) for name in ("hot", "mig")))
        scoria = self.start_scoria(config=settings)
        measured = 'scoria_plugin_measured_nodes{{plugin="usage",measure="{}"}}'.format
        wait_until(
            "all is measured",
            lambda: [scoria.metric(measured(m)) for m in ("cpu", "mem", "gpu")] == [6, 6, 2],
        )
        self.api.create(objects.pod("anywhere", {"cpu": 1}, affinity=avoiding("hot", "mig")))
        self.assertEqual(self.wait_bound("anywhere")["spec"]["nodeName"], "calm")
        self.api.create_all(pinned("a", "busy"), pinned("b", "full"), pinned("c", "hot", GPU))
        self.wait_waiting("a", "1 with cpu load above 80%")
        self.wait_waiting("b", "1 with memory load above 80%")
        self.wait_waiting("c", "1 with GPU load above 90%")
        self.api.create_all(pinned("d", "hot"), pinned("e", "unscraped"), objects.pod("f", GPU))
        nodes = [self.wait_bound(name)["spec"]["nodeName"] for name in "def"]
        self.assertEqual(nodes, ["hot", "unscraped", "mig"])

    def test_pods_follow_the_load_and_stale_data_stop_counting(self) -> None:
        loads = {"a": 95, "b": 95}
        exporter = self.enterContext(
            serving(
                lambda request: reply(request, "".join(f'load{{node="{n}"}} {v}\n' for n, v in loads.items()))
            )
        )
        job = {"job_name": "nodes", "static_configs": [{"targets": [f"127.0.0.1:{exporter}"]}]}
        prometheus = self.start_prometheus({"scrape_configs": [job]})
        self.api.create_all(objects.node("a"), objects.node("b"))
        wait_until("the exporter is scraped", lambda: prometheus.query("load"))
        scoria = self.start_scoria(config=config(prometheus, 'max_age = "6s"\nqueries = { cpu = "load" }'))
        self.api.create_all(objects.pod("any", {"cpu": 1}), pinned("only-a", "a"))
        self.wait_waiting("any", "2 with cpu load above 80%")
        asked = self.scoria(
            "explain", "any", "--kubeconfig", self.plane.kubeconfig, config=config(prometheus, "")
        )
        self.assertIn("It lacks the data that the scheduler polls for usage-cpu", asked.stdout)
        loads["b"] = 40
        self.assertEqual(self.wait_bound("any")["spec"]["nodeName"], "b")
        self.catch_up()
        self.assertEqual(self.node_of("only-a"), "")
        prometheus.kill()
        self.wait_bound("only-a")
        self.assertRegex(
            scoria.log(), r"(?s)cannot poll usage-cpu: no answer.*cpu load is older than max_age"
        )

    def test_mistakes_in_queries_are_explained_and_stop_nothing(self) -> None:
        history = History()
        history.node("10.0.0.7:9100", 90, 90)
        prometheus = self.start_prometheus(history=history.text)
        self.api.create(objects.node("n"))
        scoria = self.start_scoria(config=config(prometheus, 'queries = { cpu = "sum(", gpu = "7" }'))
        self.wait_logged(scoria, "cannot poll usage-cpu: HTTP 400: invalid parameter")
        self.wait_logged(
            scoria, 'memory load is for no node of the cluster, but for names such as "10.0.0.7"'
        )
        self.wait_logged(scoria, "usage-gpu: its body is not Prometheus's answer")
        self.api.create(objects.pod("p", {"cpu": 1}))
        self.wait_bound("p")
        success = 'scoria_source_last_success_timestamp_seconds{source="usage-gpu"}'
        first = scoria.metric(success)
        self.assertAlmostEqual(first, time.time(), delta=60)
        wait_until("there have been more polls", lambda: scoria.metric(success) >= first + 2)
        self.assertEqual(scoria.log().count(" warning PolledData "), 1)
        self.assertEqual(scoria.log().count("cannot poll"), 1)

    def test_the_manuals_queries_find_nodes_that_are_scraped_by_address(self) -> None:
        history = History()
        history.node("10.0.0.7:9100", 90, 40)
        history.add('node_uname_info{instance="10.0.0.7:9100",nodename="n"}', 1)
        page = (programs.ROOT / "docs/load.md").read_text()
        (queries,) = re.findall(r"```toml\n(\[plugin\.args\.queries\].*?)```", page, re.DOTALL)
        data = self.polled(config(self.start_prometheus(history=history.text), queries))
        for name, percent in (("usage-cpu", 90), ("usage-mem", 40)):
            (series,) = data[name]["body"]["data"]["result"]
            self.assertEqual(series["metric"]["nodename"], "n", json.dumps(series))
            self.assertAlmostEqual(float(series["value"][1]), percent, places=3)


def avoiding(*nodes: str) -> Object:
    term = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "NotIn", "values": nodes}]}
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}}
