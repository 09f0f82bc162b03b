"""Scoria and the real kube-scheduler must agree on which nodes may run a pod.

SCORIA_SEEDS=0-99 tries more random clusters, and a failure names its seed.
"""

import contextlib
import json
import os
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer

from lab import LiveCase, Object, dra, programs, wait_until
from lab.api import condition_of
from lab.process import Process, run
from live import random_claims, random_devices
from live.later_releases import DIFFERENCES
from live.random_claims import RandomClaims
from live.random_cluster import RandomCluster
from live.random_devices import RandomDevices

CONFIG = "".join(f'[[plugin]]\nname = "{name}"\n' for name in ("predicates", "volumes", "dra"))

# Each must be the reason for some node, or the generator no longer reaches that rule.
REASONS = (
    "node selector or affinity",
    "cordoned",
    "untolerated taint",
    "host port",
    "cpu free",
    "its affinity requires",
    "its anti-affinity avoids",
    "whose anti-affinity",
    "maxSkew",
    "spreads over",
    "volume's node affinity",
    "volume's zone",
    "ruled out by volume claim",
    "ReadWriteOncePod",
    "limit of attached volumes",
    "without an available volume",
    "node selected for a claim",
    "allowedTopologies",
    "too little storage capacity",
)


@contextlib.contextmanager
def refusing_extender(feasible: dict[str, set[str]]) -> Iterator[int]:
    """Records the nodes that passed kube-scheduler's own filters. It refuses them, so nothing is bound."""

    class Handler(BaseHTTPRequestHandler):
        def handle(self) -> None:
            with contextlib.suppress(ConnectionError):  # kube-scheduler is stopped while it retries.
                super().handle()

        def do_POST(self) -> None:
            question = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            feasible[question["Pod"]["metadata"]["name"]] = set(question["NodeNames"])
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"NodeNames": []}')

        def log_message(self, *_: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def best_nodes(explanation: str) -> set[str]:
    return {row.split()[0] for row in explanation.partition("BEST NODES")[2].splitlines()[1:] if row}


class Comparison(LiveCase):
    def ask_kube_scheduler(self) -> dict[str, set[str]]:
        """It is started afresh, so that it has seen the whole cluster before it judges a pod."""
        feasible: dict[str, set[str]] = {}

        def all_judged() -> bool:
            pods = self.api.list("Pod", fields="spec.nodeName=")
            return all(condition_of(pod, "PodScheduled") for pod in pods)

        with refusing_extender(feasible) as port:
            file = self.plane.folder / "kube-scheduler.json"
            file.write_text(json.dumps(self.scheduler_config(port)))
            command = [programs.find("kube-scheduler"), "--secure-port=0", "--config", str(file)]
            with Process([*command, self.plane.gate_flag], file.with_suffix(".log")):
                wait_until("kube-scheduler has judged every pod", all_judged, timeout=120)
        return feasible

    def scheduler_config(self, port: int) -> Object:
        return {
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "clientConnection": {"kubeconfig": str(self.plane.kubeconfig), "qps": 1000, "burst": 1000},
            "leaderElection": {"leaderElect": False},
            "profiles": [
                {"schedulerName": "scoria", "plugins": {"postFilter": {"disabled": [{"name": "*"}]}}}
            ],
            "extenders": [
                {"urlPrefix": f"http://127.0.0.1:{port}", "filterVerb": "filter", "nodeCacheCapable": True}
            ],
        }

    def ask_scoria(self, others: list[Object], pod: Object) -> str:
        config = self.plane.folder / "rules.toml"
        config.write_text(CONFIG)
        subject = "{namespace}/{name}".format_map(pod["metadata"])
        manifests = "\n".join(json.dumps(item) for item in [*others, pod])
        return run([programs.scoria(), "explain", subject, "--config", config, "-f", "-"], manifests)

    def compare(
        self,
        generator: type[RandomCluster | RandomClaims | RandomDevices],
        seeds: str,
        reasons: tuple[str, ...],
    ) -> None:
        explanations = ""
        cases = allowed = 0
        ends = os.environ.get("SCORIA_SEEDS", seeds).split("-")
        for seed in range(int(ends[0]), int(ends[-1]) + 1):
            cluster = generator(self.api, seed)
            feasible = self.ask_kube_scheduler()
            for pod in cluster.pending:
                name = pod["metadata"]["name"]
                explanation = self.ask_scoria(cluster.objects, pod)
                with self.subTest(seed=seed, pod=name):
                    self.assertEqual(
                        best_nodes(explanation),
                        feasible.get(name, set()),
                        f"{json.dumps(pod)}\n{explanation}",
                    )
                explanations += explanation
                cases += len(cluster.nodes)
                allowed += len(feasible.get(name, ()))
            self._empty_cluster()
        print(f"{cases} pod-and-node cases, of which kube-scheduler allows {allowed}")
        self.assertGreater(min(allowed, cases - allowed), cases // 6)
        self.assertEqual([reason for reason in reasons if reason not in explanations], [])


class DifferentialTest(Comparison):
    def test_both_allow_the_same_nodes(self) -> None:
        self.compare(RandomCluster, "0-7", REASONS)

    def test_both_find_devices_on_the_same_nodes(self) -> None:
        self.compare(RandomClaims, "0-3", random_claims.REASONS)


class GatedDevicesTest(Comparison):
    gates = dra.GATES

    def test_both_find_devices_on_the_same_nodes(self) -> None:
        self.compare(RandomDevices, "0-3", random_devices.REASONS)

    def test_scoria_follows_the_releases_after_1_34(self) -> None:
        for case in DIFFERENCES:
            stored, pod = case.create(self.api)
            by_kubernetes = self.ask_kube_scheduler().get(case.name, set())
            explanation = self.ask_scoria(stored, pod)
            with self.subTest(case.name):
                self.assertEqual(by_kubernetes, {case.name} if case.fits_in_1_34 else set())
                self.assertEqual(best_nodes(explanation), {case.name} - by_kubernetes, explanation)
            self._empty_cluster()
