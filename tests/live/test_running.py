"""`scoria run` as a service: how it connects, starts, shows its health and stops."""

import json
import math
import shutil
import signal
import sys

from lab import LiveCase, Scheduler, objects, programs, wait_until
from lab.process import Process, reserved_port, run
from lab.proxy import refuse


class Running(LiveCase):
    def check_schedules(self, name: str) -> None:
        self.api.create_all(objects.node(name), objects.pod(name, {"cpu": 1}))
        self.wait_bound(name)

    def check_fails(self, scoria: Process, status: int, complaint: str) -> None:
        self.assertEqual(scoria.wait(), status)
        lines = [line for line in scoria.log().splitlines() if "listening on" not in line]
        self.assertEqual(len(lines), 1, lines)
        self.assertRegex(lines[0], complaint)

    def test_crds_that_appear_late_are_picked_up(self) -> None:
        self.plane.kubectl("delete", "customresourcedefinitions", "--all")
        scoria = self.start_scoria()
        self.assertIn("the cluster has no queues", scoria.log())
        self.check_schedules("without-crds")
        self.api.create(objects.pod("member", group="late"))
        self.wait_waiting("member", "late")

        self.plane.install_crds()
        self.api.create(objects.pod_group("late", 1))
        self.wait_bound("member")
        wait_until("two queues exist", lambda: len(self.api.list("Queue")) == 2)
        reclaimable = {q["metadata"]["name"]: q["spec"]["reclaimable"] for q in self.api.list("Queue")}
        self.assertEqual(reclaimable, {"root": False, "default": True})

    def test_with_a_client_certificate(self) -> None:
        self.start_scoria(kubeconfig=self.plane.certificate_kubeconfig)
        self.check_schedules("certified")

    def test_with_an_exec_credential(self) -> None:
        version = "client.authentication.k8s.io/v1"
        status = {"token": self.plane.scheduler_token}
        credential = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": status})
        plugin = {
            "apiVersion": version,
            "command": sys.executable,
            "args": ["-c", f"print({credential!r})"],
            "interactiveMode": "Never",
        }
        scoria = self.start_scoria(kubeconfig=self.plane.write_kubeconfig("exec", {"exec": plugin}))
        self.check_schedules("executed")
        self.assertNotIn(self.plane.scheduler_token, scoria.log())

    def test_with_a_service_account(self) -> None:
        account = self.plane.folder / "account"
        account.mkdir()
        (account / "token").write_text(self.plane.scheduler_token)
        shutil.copy(self.plane.ca_file, account / "ca.crt")
        self.enterContext(Scheduler(self.plane, account=account)).wait_ready()
        self.check_schedules("in-cluster")

    def test_it_follows_a_rotation_of_the_authority_and_is_not_ready_meanwhile(self) -> None:
        """The account trusts the server's very certificate, so replacing that is a rotation for it alone."""
        account = self.plane.folder / "rotated-account"
        account.mkdir()
        (account / "token").write_text(self.plane.scheduler_token)
        shutil.copy(self.plane.folder / "server.crt", account / "ca.crt")
        scoria = self.enterContext(Scheduler(self.plane, account=account))
        scoria.wait_ready()

        reissue = "req -x509 -key server.key -subj /CN=rotated -CA ca.crt -CAkey ca.key -out server.crt"
        extensions = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        run([programs.find("openssl"), *reissue.split(), *extensions.split()], cwd=self.plane.folder)
        self.plane.restart_apiserver()
        self.api.create_all(objects.node("a"), objects.pod("rotated"))
        self.assertEqual((scoria.get("/healthz")[0], scoria.get("/readyz")[0]), (200, 503))
        self.assertEqual(self.node_of("rotated"), "")

        shutil.copy(self.plane.folder / "server.crt", account / "ca.crt")
        self.wait_bound("rotated")
        scoria.wait_ready()

    def test_a_start_that_cannot_succeed_gives_one_message(self) -> None:
        port = self.enterContext(reserved_port())
        proxy = self.start_proxy()
        proxy.inject("GET /api/v1/nodes", refuse(403, "no nodes for you"), times=math.inf)
        nowhere = self.plane.write_kubeconfig("nowhere", {}, server=f"https://127.0.0.1:{port}")
        stranger = self.plane.write_kubeconfig("stranger", {"token": "a-wrong-token"})
        complaints = {
            nowhere: f"cannot reach https://127.0.0.1:{port}: ",
            stranger: "does not accept the credentials: HTTP 401",
            proxy.kubeconfig: r"cannot watch nodes \(v1\) at .*no nodes for you",
        }
        runs = {config: self.enterContext(Scheduler(self.plane, kubeconfig=config)) for config in complaints}
        for config, scoria in runs.items():
            self.check_fails(scoria, 1, complaints[config])
            self.assertNotIn("a-wrong-token", scoria.log())

    def test_an_address_that_is_malformed_or_taken_is_an_error(self) -> None:
        taken = f"127.0.0.1:{self.start_scoria().port()}"
        for address, status, complaint in (
            ("127.0.0.1", 2, "is not HOST:PORT"),
            ("127.0.0.1:65536", 2, "is not HOST:PORT"),
            (taken, 1, f"cannot listen on {taken}: Address already in use"),
        ):
            options = ["--kubeconfig", str(self.plane.scheduler_kubeconfig), "--listen", address]
            with Process([programs.scoria(), "run", *options], self.plane.folder / "listen.log") as scoria:
                self.check_fails(scoria, status, complaint)

    def test_nothing_is_decided_until_every_list_is_complete(self) -> None:
        self.api.create_all(objects.node("a"), objects.pod("early"))
        proxy = self.start_proxy()
        proxy.inject("/priorityclasses", refuse(500), times=math.inf)
        scoria = self.enterContext(Scheduler(self.plane, kubeconfig=proxy.kubeconfig))
        wait_until("the list has failed several times", lambda: len(proxy.matching("/priorityclasses")) >= 4)
        self.assertEqual((scoria.get("/healthz")[0], scoria.get("/readyz")[0]), (200, 503))
        self.assertEqual(proxy.writes(), [])
        proxy.heal()
        self.wait_bound("early")
        scoria.wait_ready()

    def test_metrics_count_binds_and_show_queues(self) -> None:
        scoria = self.start_scoria()
        self.check_schedules("counted")
        self.api.create(objects.pod("huge", {"cpu": 1000}))
        self.wait_waiting("huge")
        expected = {
            "scoria_binds_total": 1,
            "scoria_bind_latency_seconds_count": 1,
            "scoria_pending_pods": 1,
            'scoria_queue_allocated{queue="default",resource="cpu"}': 1,
        }
        self.assertEqual({series: scoria.metric(series) for series in expected}, expected)
        self.assertIn('scoria_plugin_faults_total{plugin="gang"} 0', scoria.get("/metrics")[1])
        self.assertEqual(scoria.get("/other")[0], 404)

    def test_sigterm_and_sigint_end_it_cleanly(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            scoria = self.start_scoria()
            scoria.send(number)
            self.assertEqual(scoria.wait(), 0)

    def test_it_outlasts_a_restart_of_the_server(self) -> None:
        scoria = self.start_scoria()
        self.plane.restart_apiserver()
        self.check_schedules("afterwards")
        self.assertGreater(scoria.metric("scoria_watch_failures_total"), 0)
