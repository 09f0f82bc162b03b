"""The metrics, the view and the JSON log of a running scheduler."""

import contextlib
import gzip
import http.client
import json
import re

from lab import LiveCase, Scheduler, objects, wait_until
from lab.browser import Browser, require_browser

SAMPLE = re.compile(r'([a-zA-Z_]\w*)(?:\{\w+="(?:[^"\\]|\\.)*"(?:,\w+="(?:[^"\\]|\\.)*")*\})? (\S+)')
NAMES = r'"(tenant|huge|g)"|namespace='


def fetch(
    scoria: Scheduler, path: str, headers: dict[str, str] | None = None, source: str = "127.0.0.1"
) -> tuple[http.client.HTTPResponse, bytes]:
    connection = http.client.HTTPConnection("127.0.0.1", scoria.port(), 30, (source, 0))
    with contextlib.closing(connection):
        connection.request("GET", path, headers=headers or {})
        response = connection.getresponse()
        return response, response.read()


class MonitoringTest(LiveCase):
    def start_busy(self, *arguments: str) -> Scheduler:
        """With one pod on a card, and one that waits."""
        self.start_kubelet()
        scoria = self.start_scoria(*arguments)
        self.api.create_all(
            objects.nvidia_node("n"),
            objects.pod_group("g", 1),
            objects.pod("tenant", {"nvidia.com/gpu": 1, "nvidia.com/gpumem": 1024}, group="g"),
            objects.pod("huge", {"cpu": 1}, nodeSelector={"size": "huge"}),
        )
        self.wait_phase("tenant", "Running")
        self.wait_waiting("huge")
        return scoria

    def test_metrics_are_well_formed_and_tell_of_cards_waits_and_time(self) -> None:
        scoria = self.start_busy("--metrics", "cards,pods,volcano,hami")
        wait_until(
            "the bind is seen", lambda: "volcano_e2e_job_scheduling_duration" in scoria.get("/metrics")[1]
        )
        lines = scoria.get("/metrics")[1].splitlines()
        families = [line.split()[2] for line in lines if line.startswith("# TYPE ")]
        self.assertEqual(len(families), len(set(families)))
        values = dict(line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        for series, value in values.items():
            self.assertTrue(SAMPLE.fullmatch(f"{series} {value}"), series)
        self.assertEqual(len(values), sum(not line.startswith("#") for line in lines))

        expected = {
            'scoria_waiting_pods{queue="default",reason="nodes"}': "1",
            'scoria_card_tenants{node="n",card="n-NVIDIA-0",model="NVIDIA A100-SXM4-40GB"}': "1",
            'volcano_task_scheduling_latency_milliseconds_count{stage="Bound"}': "1",
            'hami_scheduler_is_leader{zone="vGPU"}': "1",
            'hami_vgpu_memory_allocated_bytes{container_index="0",device_uuid="n-NVIDIA-0",'
            'namespace="default",node="n",pod="tenant",zone="vGPU"}': "1073741824",
        }
        self.assertEqual({series: values.get(series) for series in expected}, expected)
        for series in (
            'scoria_plugin_calls_total{plugin="nvidia"}',
            'scoria_plugin_seconds_total{plugin="nvidia"}',
            "scoria_step_seconds_sum",
        ):
            self.assertGreater(float(values[series]), 0, series)

    def test_by_default_no_series_has_a_tenants_name(self) -> None:
        scoria = self.start_busy()
        for headers in ({}, {"Authorization": "Bearer guessed"}):
            text = fetch(scoria, "/metrics", headers)[1].decode()
            self.assertIn("hami_gpu_shared_count{", text)
            self.assertNotRegex(text, NAMES)

    def test_a_scraper_with_the_token_gets_the_names(self) -> None:
        file = self.plane.folder / "scrape-token"
        file.write_text("first\n")
        scoria = self.start_busy(f"--metrics-token-file={file}")

        def scrape(token: str) -> tuple[int, bool]:
            response, body = fetch(scoria, "/metrics", {"Authorization": f"Bearer {token}"} if token else {})
            return response.status, bool(re.search(NAMES, body.decode()))

        self.assertEqual(
            [scrape(""), scrape("first"), scrape("firs")], [(200, False), (200, True), (401, False)]
        )
        file.write_text("second")
        self.assertEqual([scrape("first"), scrape("second")], [(401, False), (200, True)])

        file.write_text("")
        self.assertEqual(scrape(" "), (401, False))
        unready = self.enterContext(Scheduler(self.plane, f"--metrics-token-file={file}"))
        self.assertEqual(unready.wait(), 2)
        self.assertIn(f"--metrics-token-file: {file} is empty", unready.log())

    def test_series_can_be_turned_off(self) -> None:
        text = self.start_busy("--metrics", "none").get("/metrics")[1]
        self.assertIn("scoria_cards{", text)
        self.assertNotRegex(text, r"(?m)^(volcano_|hami_|scoria_card_)")

    def test_a_standby_leaves_dashboards_to_the_leader(self) -> None:
        election = ("--leader-elect", "--leader-elect-resource-namespace=default")
        self.addCleanup(self.api.delete, "Lease", "scoria")
        self.start_busy(*election, "--leader-elect-lease-duration=10m", "--leader-elect-renew-deadline=5m")
        standby = self.start_scoria(*election)
        text = standby.get("/metrics")[1]
        self.assertIn('hami_scheduler_is_leader{zone="vGPU"} 0', text)
        self.assertIn("scoria_pending_pods 1", text)
        self.assertNotRegex(text, r"(?m)^(volcano_queue|hami_gpu|scoria_waiting)")
        self.assertIn('"deciding":0', standby.get("/")[1])

    def test_long_answers_are_gzip_or_plain_and_whole(self) -> None:
        scoria = self.start_scoria()
        response, body = fetch(scoria, "/metrics", {"Accept-Encoding": "br, gzip"})
        self.assertEqual(response.getheader("Content-Encoding"), "gzip")
        self.assertIn(b"scoria_pending_pods 0\n", gzip.decompress(body))
        response, body = fetch(scoria, "/", {"Accept-Encoding": "br", "Range": "bytes=0-9"})
        self.assertEqual((response.status, body[-8:]), (200, b"</html>\n"))

    def test_only_localhost_gets_the_view(self) -> None:
        scoria = self.start_scoria()
        for host in ("localhost:1", "LOCALHOST", "127.0.0.1:8080", "[::1]:8080", "[::1]"):
            self.assertEqual(fetch(scoria, "/", {"Host": host})[0].status, 200, host)
        for host in ("rebound.invalid:8080", "localhost.invalid", "127.0.0.1.invalid", "localhost:x", ""):
            self.assertEqual(fetch(scoria, "/", {"Host": host})[0].status, 403, host)
        self.assertEqual(fetch(scoria, "/", {"X-Forwarded-For": "192.0.2.1"})[0].status, 403)
        self.assertEqual(fetch(scoria, "/", source="127.0.0.6")[0].status, 403)
        self.assertEqual(fetch(scoria, "/metrics", source="127.0.0.6")[0].status, 200)

    def test_the_operator_chooses_the_audience(self) -> None:
        opened = self.start_scoria("--view", "anyone")
        self.assertEqual(fetch(opened, "/", {"Host": "scoria.invalid"}, "127.0.0.6")[0].status, 200)
        self.assertEqual(self.start_scoria("--view", "nobody").get("/")[0], 404)

    def test_a_browser_shows_the_present(self) -> None:
        require_browser()
        scoria = self.start_busy()
        with Browser() as browser:
            address = f"http://127.0.0.1:{scoria.port()}/#tab=nodes"
            browser.open(address)
            self.assertEqual(browser.texts(".card li"), ["default/tenant 1Gi"])
            self.assertEqual(browser.texts("#tab-waiting"), ["Waiting 1"])
            self.assertTrue(browser.evaluate("document.getElementById('standby').hidden"))
            self.api.delete("Pod", "huge")
            wait_until("the pod is gone", lambda: scoria.metric("scoria_pending_pods") == 0)
            browser.open(address)
            self.assertEqual(browser.texts("#tab-waiting"), ["Waiting 0"])
            self.assertEqual(browser.complaints(), [])

    def test_every_log_line_is_json(self) -> None:
        scoria = self.enterContext(Scheduler(self.plane, "--log-format=json", "--log-level=debug"))
        host = objects.nvidia_node("odd")
        host["metadata"]["annotations"]["hami.io/node-nvidia-register"] = '"}\n{"forged":1}'
        self.api.create(host)
        wait_until("the node is warned of", lambda: "forged" in scoria.log())
        self.assertEqual(scoria.stop(), 0)
        entries = [json.loads(line) for line in scoria.log().splitlines()]
        self.assertEqual({tuple(entry) for entry in entries}, {("time", "level", "message")})
        (warning,) = (entry["message"] for entry in entries if "forged" in entry["message"])
        self.assertIn("Node odd", warning)
