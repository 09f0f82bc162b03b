"""The host's polling of the URLs that plugins name, against servers that misbehave on request."""

import contextlib
import json
import subprocess
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from lab import LiveCase, Object, Scheduler, objects, programs, wait_until
from lab.process import clean_environment
from lab.prometheus import reply, serving

Answer = Callable[[BaseHTTPRequestHandler], object]
UP = 'scoria_source_up{source="usage-cpu"}'
BUSY = "with cpu load above 80%"
TOKEN = "a-token-that-no-log-may-show"


def usage(address: str, **arguments: str) -> str:
    """A configuration with one source, for cpu, which is polled each second."""
    lines = ['extends = "default"', "[[plugin]]", 'name = "usage"', "[plugin.args]"]
    given = {"address": address, "interval": "1s", **arguments}
    lines += [f"{key} = {json.dumps(value)}" for key, value in given.items()]
    return "\n".join([*lines, 'queries = { mem = "", gpu = "" }', ""])


def vector(percent: int) -> str:
    series = {"metric": {"instance": "n"}, "value": [0, str(percent)]}
    return json.dumps({"status": "success", "data": {"resultType": "vector", "result": [series]}})


def load(percent: int) -> Answer:
    return lambda request: reply(request, vector(percent))


class SourceCase(LiveCase):
    def scoria(self, *words: str | Path, config: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        file = self.plane.folder / "offline.toml"
        file.write_text(config)
        command = [programs.scoria(), *words, "--config", file]
        result = subprocess.run(
            command, input=stdin, capture_output=True, text=True, env=clean_environment(), timeout=120
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        return result

    def snapshot(self, config: str) -> subprocess.CompletedProcess[str]:
        return self.scoria("snapshot", "--kubeconfig", self.plane.scheduler_kubeconfig, config=config)

    def polled(self, config: str) -> dict[str, Object]:
        items = json.loads(self.snapshot(config).stdout)["items"]
        return {item["metadata"]["name"]: item for item in items if item["kind"] == "PolledData"}

    def wait_logged(self, scoria: Scheduler, words: str) -> None:
        wait_until(f"the log has {words!r}", lambda: words in scoria.log())


class Polling(SourceCase):
    def setUp(self) -> None:
        self.api.create(objects.node("n"))
        self.answer = load(90)
        self.requests: list[str] = []
        self.released = threading.Event()
        self.address = f"http://127.0.0.1:{self.enterContext(serving(self.serve))}"
        self.addCleanup(self.released.set)

    def serve(self, request: BaseHTTPRequestHandler) -> None:
        self.requests.append(request.path)
        self.answer(request)

    def hang(self, _: BaseHTTPRequestHandler) -> None:
        self.released.wait()

    def test_a_backlog_waits_for_the_first_answer_and_the_kind_is_never_listed(self) -> None:
        def late(request: BaseHTTPRequestHandler) -> None:
            self.released.wait(1)
            load(90)(request)

        self.answer = late
        self.api.create(objects.pod("p", {"cpu": 1}))
        proxy = self.start_proxy()
        scoria = self.start_scoria(config=usage(self.address), kubeconfig=proxy.kubeconfig)
        self.wait_waiting("p", BUSY)
        self.assertEqual(scoria.metric(UP), 1)
        self.answer = load(10)
        self.wait_bound("p")
        self.scoria("snapshot", "--kubeconfig", proxy.kubeconfig, config=usage(self.address))
        self.assertTrue(proxy.matching("poddisruptionbudgets"))
        self.assertEqual(proxy.matching(r"polleddata|scoria\.io"), [])

    def test_a_source_that_hangs_holds_up_neither_pods_nor_a_reload_nor_the_end(self) -> None:
        self.answer = self.hang
        scoria = self.start_scoria(config=usage(self.address, interval="2m"))
        self.api.create(objects.pod("p", {"cpu": 1}))
        self.wait_bound("p")
        scoria.reconfigure(usage(self.address, interval="3m"))
        wait_until("the new source is asked", lambda: len(self.requests) == 2)
        self.assertEqual(scoria.stop(), 0)

    def test_the_token_is_read_for_each_poll_and_never_shown(self) -> None:
        def guarded(request: BaseHTTPRequestHandler) -> None:
            sent = request.headers["Authorization"]
            if sent == "Bearer new":
                load(90)(request)
            else:
                reply(request, json.dumps({"error": sent, "message": sent}), 400)

        self.answer = guarded
        token = self.plane.folder / "token"
        token.write_text(f"{TOKEN}\r\n")
        config = usage(self.address, token_file=str(token))
        scoria = self.start_scoria("--log-level=debug", config=config)
        self.wait_logged(scoria, "cannot poll usage-cpu: HTTP 400")
        snapshot = self.snapshot(config)
        self.assertIn("cannot poll usage-cpu: HTTP 400", snapshot.stderr)
        token.write_text("new\n")
        wait_until("the source is up", lambda: scoria.metric(UP) == 1)
        self.assertNotIn(TOKEN, scoria.log() + snapshot.stdout + snapshot.stderr + scoria.get("/metrics")[1])

    def test_each_failure_has_its_cause(self) -> None:
        def endless(request: BaseHTTPRequestHandler) -> None:
            request.send_response(200)
            request.end_headers()
            with contextlib.suppress(OSError):
                while True:
                    request.wfile.write(b" " * 65536)

        cases: dict[str, Answer] = {
            "timed out": self.hang,
            "^the answer is larger than 16 MiB$": endless,
            "^the answer is not JSON$": lambda request: reply(request, "<html>"),
            "^HTTP 404$": lambda request: reply(request, f"no page {request.path}", 404),
            "^HTTP 302$": lambda request: reply(request, "", 302, Location=f"{self.address}/elsewhere"),
            "^no answer": lambda _: None,
        }
        for cause, self.answer in cases.items():
            with self.subTest(cause):
                data = self.polled(usage(self.address))["usage-cpu"]
                self.assertRegex(data["error"], cause)
                self.assertNotIn("body", data)
        self.assertNotIn("/elsewhere", self.requests)
        missing = str(self.plane.folder / "missing")
        for file in ("token_file", "ca_file"):
            self.assertIn(missing, self.polled(usage(self.address, **{file: missing}))["usage-cpu"]["error"])

    def test_the_server_must_be_certified_by_the_given_authority(self) -> None:
        address = f"https://127.0.0.1:{self.enterContext(serving(self.serve, self.plane.folder / 'server'))}"
        for untrusting in (usage(address), usage(address, ca_file=str(self.plane.folder / "client.crt"))):
            self.assertIn("certificate", self.polled(untrusting)["usage-cpu"]["error"])
        self.assertEqual(self.requests, [])
        data = self.polled(usage(address, ca_file=str(self.plane.ca_file)))["usage-cpu"]
        self.assertEqual(data["body"], json.loads(vector(90)))

    def test_data_outlast_an_outage_and_reloads_until_the_url_changes(self) -> None:
        scoria = self.start_scoria(config=usage(self.address))
        self.api.create(objects.pod("p", {"cpu": 1}))
        self.wait_waiting("p", BUSY)
        self.answer = lambda request: reply(request, "", 503)
        self.wait_logged(scoria, "cannot poll usage-cpu: HTTP 503")
        self.assertIn(f"{UP} 0\n", scoria.get("/metrics")[1])
        for config in (usage(self.address, max_age="10m"), usage(self.address, interval="2s")):
            scoria.reconfigure(config)
            self.catch_up()
            self.assertEqual(self.node_of("p"), "")
        scoria.reconfigure(usage(f"{self.address}/other"))
        self.wait_bound("p")
        self.assertTrue(any(path.startswith("/other/api/v1/query?") for path in self.requests))
        scoria.reconfigure('extends = "default"')
        self.assertNotIn("scoria_source_up", scoria.get("/metrics")[1])

    def test_simulate_takes_the_data_from_a_snapshot_and_polls_only_when_asked(self) -> None:
        self.api.create(objects.pod("p", {"cpu": 1}))
        config = usage(self.address)
        snapshot = self.snapshot(config)
        self.assertEqual((snapshot.stderr, len(self.requests)), ("", 1))

        def simulated(*words: str | Path) -> tuple[Object, str]:
            result = self.scoria("simulate", "-o", "json", *words, config=config, stdin=snapshot.stdout)
            return json.loads(result.stdout)["pods"][0], result.stderr

        live = ("--kubeconfig", self.plane.scheduler_kubeconfig)
        self.assertIn(BUSY, simulated("-f", "-")[0]["reason"])
        self.assertEqual(simulated("-f", "-", "--for", "6m")[0]["state"], "bound")
        pod, warnings = simulated(*live)
        self.assertEqual(pod["state"], "bound")
        self.assertIn("no PolledData for usage-cpu", warnings)
        self.assertEqual(len(self.requests), 1)
        self.assertIn(BUSY, simulated(*live, "--poll")[0]["reason"])
        self.answer = load(10)
        self.assertEqual(simulated("-f", "-", "--poll")[0]["state"], "bound")
