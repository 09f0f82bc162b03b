"""The chart's dashboard, alerts and ServiceMonitor, on a real Prometheus that scrapes two live replicas."""

import json
import re
import unittest
from collections.abc import Iterator

from lab import Object, objects, programs, wait_until
from lab.process import run, scratch_folder
from lab.prometheus import Prometheus
from lab.proxy import refuse
from lab.scheduler import election
from live.test_containment import BrittleCase, failing, wait_metric

JOB = "ml/scoria"
ON = {"enabled": True}
EVERYTHING = {"series": "none", "serviceMonitor": ON, "prometheusRule": ON, "dashboard": ON}
VARIABLES = {
    "$job": JOB,
    "$queue": ".*",
    "$model": ".*",
    "$resource": "nvidia.com/gpu",
    "$__rate_interval": "1m",
    "$__range": "1h",
}


def rendered(metrics: Object, **more: object) -> dict[str, Object]:
    """The chart's objects, by "KIND NAME". Without a server, kubectl only turns the YAML into JSON."""
    helm = [programs.find("helm"), "template", "scoria", str(programs.ROOT / "conf/chart"), "--values=-"]
    text = run([*helm, "--namespace=ml", "--kubeconfig=/dev/null"], json.dumps({"metrics": metrics, **more}))
    convert = [programs.find("kubectl"), "annotate", "--kubeconfig=/dev/null", "--local", "-f", "-", "none-"]
    lines = run([*convert, "-o", r'jsonpath={@}{"\n"}'], text).splitlines()
    return {f"{item['kind']} {item['metadata']['name']}": item for item in map(json.loads, lines)}


def metrics_in(query: str) -> set[str]:
    bare = re.sub(r"\{[^}]*\}|\[[^]]*\]|\b(by|on|without) \([^)]*\)", " ", query)
    return set(re.findall(r"\b[A-Za-z_][\w:]*\b(?!\s*\()", bare)) - {"and", "or", "unless"}


def filled(query: str) -> str:
    return re.sub(r"\$\w+", lambda name: VARIABLES[name[0]], query)


def targets_of(dashboard: Object) -> Iterator[tuple[str, Object]]:
    for panel in dashboard["panels"]:
        for target in panel.get("targets", ()):
            yield panel["title"], target


class Dashboard(BrittleCase):
    def test_every_query_and_rule_works_on_the_smallest_scrape(self) -> None:
        chart = rendered(EVERYTHING)
        dashboard = json.loads(chart["ConfigMap scoria-dashboard"]["data"]["scoria.json"])
        prometheus = self.start_monitored(chart)

        for title, target in targets_of(dashboard):
            with self.subTest(title):
                self.check_metrics(prometheus, target["expr"])
                # A fallback would hide a selector that matches nothing.
                query = filled(target["expr"]).removesuffix(" or vector(0)")
                result = prometheus.query(query)
                self.assertTrue(result, query)
                for label in re.findall(r"\{\{(\w+)\}\}", target["legendFormat"]):
                    self.assertTrue(any(label in series["metric"] for series in result), label)
        for variable in dashboard["templating"]["list"]:
            if variable["type"] == "query":
                ((selector, label),) = re.findall(r"^label_values\((.*), (\w+)\)$", filled(variable["query"]))
                values = prometheus.ask(f"label/{label}/values", **{"match[]": selector})["data"]
                self.assertTrue([*filter(re.compile(VARIABLES[f"${variable['name']}"]).fullmatch, values)])

        # The standby reports the cluster too, which must not double a sum.
        first = {title: target["expr"] for title, target in targets_of(dashboard)}
        for title, value in (("Leaders", 1), ("Accelerators in use", 2.25), ("Accelerators free", 5.75)):
            self.assertEqual(float(prometheus.query(filled(first[title]))[0]["value"][1]), value, title)
        namespaces = prometheus.query(filled(first["Accelerator-hours by namespace"]))
        self.assertEqual([series["metric"] for series in namespaces], [{"namespace": "default"}])

        def rules() -> list[Object]:
            return list(prometheus.ask("rules")["data"]["groups"][0]["rules"])

        for rule in rules():
            with self.subTest(rule["name"]):
                self.check_metrics(prometheus, rule["query"])
                self.assertEqual(rule["health"], "ok", rule.get("lastError"))
        provoked = {"PluginCrashed", "SourceIsDown", "ConfigurationIsRefused", "AcceleratorsAreUnusable"}
        quiet = {"HasNoLeader", "HasSeveralLeaders", "ReplicaIsDown", "PluginIsTakenOut", "JobWaitsLong"}
        alerts = {rule["name"].removeprefix("Scoria"): rule["alerts"] for rule in rules() if rule["alerts"]}
        self.assertEqual(alerts.keys() & (provoked | quiet), provoked)
        self.assertIn("kept from brittle.", alerts["PluginCrashed"][0]["annotations"]["description"])

        with self.assertRaisesRegex(AssertionError, "scoria_bindz_total"):
            self.check_metrics(prometheus, "sum by (job) (rate(scoria_bindz_total[1m])) or scoria_leader")

    def check_metrics(self, prometheus: Prometheus, query: str) -> None:
        known = set(prometheus.ask("label/__name__/values")["data"])
        self.assertTrue(metrics_in(query), query)
        self.assertEqual(metrics_in(query) - known, set())

    def start_monitored(self, chart: dict[str, Object]) -> Prometheus:
        """Makes a cluster in which every panel has something to show."""
        source = Prometheus(self.plane.folder)
        self.enterContext(source)
        brittle = f'{{ name = "brittle", path = "{self.install("brittle_policy")}" }}'
        usage = f'{{ name = "usage", args = {{ address = "{source.address}", interval = "1s" }} }}'
        config = f'extends = "default"\nplugin = [{brittle}, {usage}]'
        container = chart["Deployment scoria"]["spec"]["template"]["spec"]["containers"][0]
        (series,) = (word for word in container["args"] if word.startswith("--metrics="))
        proxy = self.start_proxy()
        token = self.folder / "token"
        token.write_text("scrape")
        flags = (series, f"--metrics-token-file={token}", *election(self.lease, 3600))
        leader = self.start_scoria(*flags, config=config, kubeconfig=proxy.kubeconfig)
        wait_until("the first replica leads", leader.leads)
        standby = self.start_scoria(*flags, config=config)

        self.api.create_all(
            objects.nvidia_node("sliced", 4),
            objects.node("plain", {"nvidia.com/gpu": 4}),
            objects.node("cordoned", {"nvidia.com/gpu": 2}, unschedulable=True),
            objects.queue("team", deserved={"nvidia.com/gpu": "4"}),
            failing(objects.pod("poison", {"cpu": 1}, queue="team"), "sign crash"),
        )
        for replica in (leader, standby):
            wait_metric(replica, 'scoria_plugin_incidents{plugin="brittle"}', 1)
        self.start_kubelet()
        proxy.inject("POST .*/binding", refuse(500))
        on_plain = {"kubernetes.io/hostname": "plain"}
        self.api.create_all(
            objects.pod("slice", {"nvidia.com/gpu": 1, "nvidia.com/gpumem": 10240}, queue="team"),
            objects.pod("whole", {"nvidia.com/gpu": 2}, queue="team", nodeSelector=on_plain),
            objects.pod("too-large", {"cpu": 1000}, queue="team"),
        )
        self.wait_bound("slice")
        self.wait_bound("whole")
        self.wait_waiting("too-large")
        wait_until("the source has answered", lambda: "last_success" in leader.get("/metrics")[1])
        source.kill()
        wait_until("the source is down", lambda: re.search(r"source_up.* 0\n", leader.get("/metrics")[1]))
        standby.reconfigure("not TOML", "failure")

        rules = self.folder / "rules.json"
        rules.write_text(json.dumps(chart["PrometheusRule scoria"]["spec"]))
        (endpoint,) = chart["ServiceMonitor scoria"]["spec"]["endpoints"]
        targets = [f"127.0.0.1:{replica.port()}" for replica in (leader, standby)]
        job = {
            "job_name": "operator",
            "metrics_path": endpoint["path"],
            "authorization": {"credentials_file": str(token)},
            "honor_labels": endpoint["honorLabels"],
            "static_configs": [{"targets": targets, "labels": {"namespace": "ml"}}],
            "relabel_configs": [
                {key.replace("Label", "_label"): value for key, value in step.items()}
                for step in endpoint["relabelings"]
            ],
        }
        prometheus = Prometheus(self.plane.folder, {"rule_files": [str(rules)], "scrape_configs": [job]})
        self.enterContext(prometheus)
        scraped = "count_over_time(scoria_leader[1m]) >= 4"
        wait_until("both are scraped", lambda: len(prometheus.query(scraped)) == 2)
        return prometheus


# For each alert, series that raise it, with a sample a minute, and the last series as it is when all is well.
CASES = {
    "HasNoLeader": ([], "scoria_leader", "", "0x60", "1x60"),
    "HasSeveralLeaders": ([("scoria_leader", 'instance="a"', "1x60")], "scoria_leader", "", "1x60", "0x60"),
    "ReplicaIsDown": ([], "up", "", "0x60", "1x55 0x5"),
    "ConfigurationIsRefused": ([], "scoria_config_valid", "", "0x60", "1x60"),
    "StateIsNotSaved": ([], "scoria_state_failing", "", "1x60", "0x60"),
    "PluginCrashed": ([], "scoria_plugin_incidents", 'plugin="p"', "1x60", "0x60"),
    "PluginIsTakenOut": ([], "scoria_plugin_taken_out", 'plugin="p"', "1x60", "0x60"),
    "PluginFaults": ([], "scoria_plugin_faults_total", 'plugin="p"', "0+1x60", "0x50 9x9"),
    "SourceIsDown": ([], "scoria_source_up", 'source="s"', "0x60", "1x58 0 0"),
    "BindsFail": (
        [("scoria_binds_total", "", "0+100x60")],
        "scoria_bind_failures_total",
        "",
        "0+11x60",
        "0+9x60",
    ),
    "RequestsFail": (
        [
            ("scoria_api_requests_total", "", "0+100x60"),
            ("scoria_api_errors_total", 'status="409"', "0+50x60"),
        ],
        "scoria_api_errors_total",
        'status="403"',
        "0+11x60",
        "0+9x60",
    ),
    "WatchesFail": ([], "scoria_watch_failures_total", "", "0+1x60", "0x50 9x9"),
    "JobWaitsLong": ([], "scoria_oldest_waiting_job_seconds", 'queue="q"', "90000+60x60", "0+60x60"),
    "AcceleratorsAreUnusable": (
        [("scoria_accelerators", 'model="m",state="used"', "90x60")],
        "scoria_accelerators",
        'model="m",state="unusable"',
        "11x60",
        "9x60",
    ),
    "EvictionsWasteWork": (
        [("scoria_accelerator_seconds_total", "", "0+100x60")],
        "scoria_accelerator_lost_seconds_total",
        "",
        "0+11x60",
        "9000+9x30 9260+9x29",  # A new leader starts from what was last saved.
    ),
}


class Chart(unittest.TestCase):
    def test_each_alert_fires_when_it_should_and_not_otherwise(self) -> None:
        spec = rendered(EVERYTHING)["PrometheusRule scoria"]["spec"]
        self.assertEqual(
            {rule["alert"] for rule in spec["groups"][0]["rules"]}, {f"Scoria{n}" for n in CASES}
        )
        tests = []
        for name, (others, metric, labels, bad, good) in CASES.items():
            for values, count in ((bad, 1), (good, 0)):
                given = [*others, (metric, labels, values)]
                series = [{"series": f'{m}{{job="{JOB}",{more}}}', "values": v} for m, more, v in given]
                firing = f'count(ALERTS{{alertname="Scoria{name}",alertstate="firing"}}) or vector(0)'
                check = {
                    "expr": firing,
                    "eval_time": "60m",
                    "exp_samples": [{"labels": "{}", "value": count}],
                }
                tests.append({"interval": "1m", "input_series": series, "promql_expr_test": [check]})
        with scratch_folder() as folder:
            (folder / "rules.json").write_text(json.dumps(spec))
            (folder / "tests.json").write_text(json.dumps({"rule_files": ["rules.json"], "tests": tests}))
            self.assertIn(
                "SUCCESS", run([programs.find("promtool"), "test", "rules", "tests.json"], cwd=folder)
            )

    def test_the_monitor_finds_the_service_and_takes_the_token(self) -> None:
        monitor = {"enabled": True, "labels": {"release": "stack"}}
        chart = rendered({"serviceMonitor": monitor, "tokenSecret": "scrape"})
        spec, service = chart["ServiceMonitor scoria"]["spec"], chart["Service scoria-metrics"]
        self.assertLessEqual(spec["selector"]["matchLabels"].items(), service["metadata"]["labels"].items())
        (endpoint,) = spec["endpoints"]
        self.assertEqual(endpoint["port"], service["spec"]["ports"][0]["name"])
        self.assertEqual(endpoint["authorization"], {"credentials": {"name": "scrape", "key": "token"}})
        self.assertEqual(chart["ServiceMonitor scoria"]["metadata"]["labels"]["release"], "stack")

    def test_all_is_off_by_default_and_with_the_values_of_an_earlier_chart(self) -> None:
        added = rendered(EVERYTHING).keys() - rendered({}).keys()
        self.assertEqual(
            added, {"ServiceMonitor scoria", "PrometheusRule scoria", "ConfigMap scoria-dashboard"}
        )
        self.assertEqual(rendered(dict.fromkeys(EVERYTHING)), rendered({}))

    def test_the_secret_of_a_source_is_mounted(self) -> None:
        chart = rendered({}, scheduler={"secrets": ["prometheus.auth"]})
        pod = chart["Deployment scoria"]["spec"]["template"]["spec"]
        mounts = {mount["mountPath"]: mount["name"] for mount in pod["containers"][0]["volumeMounts"]}
        name = mounts["/etc/scoria-secrets/prometheus.auth"]
        self.assertIn({"name": name, "secret": {"secretName": "prometheus.auth"}}, pod["volumes"])

    def test_alerts_can_be_left_out_or_given_another_job(self) -> None:
        chart = rendered({"prometheusRule": ON | {"job": "own", "disabled": ["ScoriaJobWaitsLong"]}})
        rules = chart["PrometheusRule scoria"]["spec"]["groups"][0]["rules"]
        self.assertEqual(
            {rule["alert"] for rule in rules}, {f"Scoria{n}" for n in CASES} - {"ScoriaJobWaitsLong"}
        )
        self.assertEqual({job for rule in rules for job in re.findall('job="(.*?)"', rule["expr"])}, {"own"})
        with self.assertRaisesRegex(RuntimeError, "there is no alert ScoriaTypo"):
            rendered({"prometheusRule": ON | {"disabled": ["ScoriaTypo"]}})
