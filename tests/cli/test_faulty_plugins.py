"""A plugin that throws, overcommits, crashes or hangs is named, with its file and hook."""

import json
import signal
from pathlib import Path

from cli.test_commands import BINARY, CommandTest

PLUGINS = BINARY.resolve().parents[1] / "test-plugins/loader"
WILD = PLUGINS / "wild.so"
CARDS = PLUGINS / "cards.so"
CLUSTER = """
apiVersion: v1
kind: Node
metadata: {name: a}
status: {capacity: {cpu: 4, pods: 9, example.com/card: 8}}
---
apiVersion: v1
kind: Pod
metadata: {name: with-card}
spec:
  schedulerName: scoria
  containers: [{name: c, resources: {limits: {example.com/card: 1}}}, {name: d}]
---
apiVersion: v1
kind: Pod
metadata: {name: plain}
spec: {schedulerName: scoria, containers: [{name: c, resources: {limits: {cpu: 1}}}]}
"""


class FaultyPlugins(CommandTest):
    def words(self, table: str, file: Path, arguments: str) -> list[str]:
        (self.folder / "cluster.yaml").write_text(CLUSTER)
        config = self.write(f"[[{table}]]\npath = '{file}'\nargs = {{ {arguments} }}")
        return ["simulate", "-f", "cluster.yaml", "-o", "json", "--config", config]

    def test_an_exception_is_a_fault_and_scheduling_goes_on(self) -> None:
        result = self.scoria(*self.words("plugin", WILD, "in_keys = 'throw'"))
        self.assertIn(
            f"plugin wild ({WILD}) failed in job-order.job_keys: it threw an exception: no keys today",
            result.stderr,
        )
        self.assertEqual([pod["state"] for pod in json.loads(result.stdout)["pods"]], ["bound", "bound"])

    def test_an_exception_in_create_refuses_the_configuration(self) -> None:
        self.assert_refused(
            self.words("plugin", WILD, "in_create = 'throw'"),
            f"cannot load wild ({WILD}): it failed in create: it threw an exception: no keys today",
        )

    def test_an_overcommitting_grant_stops_only_its_pod(self) -> None:
        result = self.scoria(*self.words("device", CARDS, "flaw = 'greedy'"))
        cause = "failed in device.propose: it proposed more than a card of node a has free"
        self.assertIn(f"plugin cards ({CARDS}) {cause}", result.stderr)
        self.assertEqual(
            [(pod["state"], pod["reason"]) for pod in json.loads(result.stdout)["pods"]],
            [("pending", f"plugin cards {cause}"), ("bound", "")],
        )

    def test_the_log_names_the_plugin_that_ends_the_process(self) -> None:
        cases = {
            "in_keys = 'signal'": "crashed with SIGSEGV in job-order.job_keys",
            "in_keys = 'overflow'": "crashed with SIGSEGV in job-order.job_keys",
            "in_keys = 'abort'": "crashed with SIGABRT in job-order.job_keys",
            "in_keys = 'exit'": "ended the process in job-order.job_keys",
            "in_create = 'abort'": "crashed with SIGABRT in create",
        }
        for arguments, words in cases.items():
            with self.subTest(arguments):
                result = self.scoria(*self.words("plugin", WILD, arguments))
                subject = " for the job of pod default/plain" if "keys" in arguments else ""
                self.assertIn(f"Z error plugin wild ({WILD}) {words}{subject}; restarting\n", result.stderr)
                self.assertEqual([pod["state"] for pod in json.loads(result.stdout)["pods"]], ["bound"] * 2)

    def test_a_crash_in_config_check_keeps_its_signal_and_the_logs_format(self) -> None:
        config = self.words("plugin", WILD, "in_create = 'abort'")[-1]
        result = self.scoria("config", "check", config, "--log-format=json")
        self.assertEqual(result.returncode, -signal.SIGABRT)
        line = json.loads(result.stderr)
        self.assertRegex(line.pop("time"), r"\A\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z\Z")
        message = f"plugin wild ({WILD}) crashed with SIGABRT in create"
        self.assertEqual(line, {"level": "error", "message": message})
