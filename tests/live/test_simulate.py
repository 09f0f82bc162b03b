"""`scoria simulate` on a real cluster, and on what kubectl prints of one."""

import json
import socket
import subprocess
from pathlib import Path

from lab import LiveCase, Object, objects, programs
from lab.process import Process, clean_environment, reserved_port

DEMO = Path(__file__).resolve().parents[2] / "conf/examples/demo.yaml"


def simulate(*arguments: str | Path, stdin: str = "") -> subprocess.CompletedProcess[str]:
    command = [programs.scoria(), "simulate", "-o", "json", *arguments]
    return subprocess.run(
        command, input=stdin, capture_output=True, text=True, env=clean_environment(), check=False, timeout=60
    )


class SimulateTest(LiveCase):
    def pods(self, *arguments: str | Path, stdin: str = "") -> dict[str, Object]:
        process = simulate(*arguments, stdin=stdin)
        self.assertEqual(process.returncode, 0, process.stderr)
        return {pod["name"]: pod for pod in json.loads(process.stdout)["pods"]}

    def test_the_example_gives_one_result_from_files_dumps_and_the_server(self) -> None:
        def states(pods: dict[str, Object]) -> dict[str, tuple[str, int]]:
            return {name: (pod["state"], len(pod["devices"])) for name, pod in pods.items()}

        self.plane.apply(DEMO)
        expected = states(self.pods())
        self.assertEqual(expected["train-0"], ("bound", 2))
        self.assertEqual(states(self.pods("--kubeconfig", self.plane.scheduler_kubeconfig)), expected)
        for form in ("yaml", "json"):
            dump = self.plane.kubectl("get", "nodes,pods,queues,podgroups,priorityclasses", "-A", "-o", form)
            self.assertEqual(states(self.pods("-f", "-", stdin=dump)), expected, form)

    def test_files_are_laid_over_the_cluster_and_nothing_is_written(self) -> None:
        self.api.create_all(objects.node("a", {"cpu": 2}), objects.pod("old", {"cpu": 1}))
        before = self.api.list("Pod"), self.api.list("Queue"), self.api.list("Event")
        added = json.dumps(objects.pod("new", {"cpu": 1})) + json.dumps(objects.pod("extra", {"cpu": 1}))
        pods = self.pods("--kubeconfig", self.plane.kubeconfig, "-f", "-", stdin=added)
        nodes = {name: pod["node"] for name, pod in pods.items()}
        self.assertEqual(nodes, {"old": "a", "new": "a", "extra": ""})
        self.assertEqual((self.api.list("Pod"), self.api.list("Queue"), self.api.list("Event")), before)

    def test_explain_answers_for_a_live_cluster(self) -> None:
        self.api.create_all(objects.node("a", {"cpu": 2}), objects.pod("large", {"cpu": 3}))
        command = [str(programs.scoria()), "explain", "large", f"--kubeconfig={self.plane.kubeconfig}"]
        text = subprocess.check_output(command, text=True, env=clean_environment(), timeout=60)
        self.assertIn("nearest miss: a has 2 cpu free of the 3 needed", text)

    def test_a_server_that_never_answers_is_given_up_at_the_first_contact(self) -> None:
        silent = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        option = f"--kubeconfig={self.plane.write_kubeconfig('silent', {}, url)}"
        runs = [
            self.enterContext(Process([programs.scoria(), *words, option], self.plane.folder / words[0]))
            for words in (["simulate"], ["explain", "pod"], ["snapshot"])
        ]
        for process in runs:
            self.assertEqual(process.wait(), 1)
            self.assertIn(f"cannot reach {url}: no answer", process.log())

    def test_a_cluster_that_cannot_be_listed_gives_one_message(self) -> None:
        stranger = self.plane.write_kubeconfig("stranger", {"token": "unknown"})
        closed = self.plane.folder / "closed.kubeconfig"
        with reserved_port() as port:
            url = f"https://127.0.0.1:{port}"
            closed.write_text(self.plane.kubeconfig.read_text().replace(self.plane.url, url))
            for kubeconfig, server in ((closed, url), (stranger, self.plane.url)):
                process = simulate("--kubeconfig", kubeconfig)
                self.assertEqual((process.returncode, process.stdout), (1, ""))
                self.assertEqual(len(process.stderr.splitlines()), 1, process.stderr)
                self.assertIn(server, process.stderr)
