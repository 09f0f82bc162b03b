"""The real binary's conventions, and its `config`, `plugin` and `replay` commands."""

import contextlib
import json
import os
import re
import subprocess
import tempfile
import tomllib
import unittest
from pathlib import Path
from typing import IO, Any

CHECKOUT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("SCORIA_BIN", CHECKOUT / "build/bin/scoria"))
TRACE = ["replay", "--nodes", "nodes.csv", "--pods", "pods.csv"]
PACKING = str(CHECKOUT / "conf/packing.toml")


class CommandTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def scoria(
        self, *words: str, stdout: int | IO[str] = subprocess.PIPE, binary: Path = BINARY
    ) -> subprocess.CompletedProcess[str]:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("KUBE")}
        return subprocess.run(
            [binary, *words],
            cwd=self.folder,
            env=environment | {"HOME": str(self.folder)},
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
            timeout=60,
            check=False,
        )

    def output(self, *words: str, binary: Path = BINARY) -> str:
        result = self.scoria(*words, binary=binary)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def assert_refused(self, words: list[str], message: str) -> None:
        result = self.scoria(*words)
        self.assertEqual((result.returncode, result.stdout), (2, ""))
        self.assertRegex(result.stderr, r"\Ascoria: [^\n]*\n\Z")
        self.assertIn(message, result.stderr)

    def write(self, text: str) -> str:
        (self.folder / "f.toml").write_text(text)
        return "f.toml"


class Conventions(CommandTest):
    def test_version(self) -> None:
        self.assertRegex(self.output("--version"), r"\Ascoria \d+\.\d+\.\d+ \(plugin ABI 1\.\d+\)\n\Z")
        self.assertEqual(self.output("version"), self.output("--version"))

    def test_only_what_is_near_is_suggested(self) -> None:
        for line in (
            "simulate -n",
            "simulate --namespace",
            "run --log-all",
            "config show",
            "delete",
            "--all",
        ):
            with self.subTest(line):
                self.assert_refused(line.split(), "unknown")
                self.assertNotIn("did you mean", self.scoria(*line.split()).stderr)

    def test_every_listed_command_has_help(self) -> None:
        names = re.findall(r"^  (\w+(?: \w+)?)  ", self.output("--help"), re.MULTILINE)
        self.assertIn("config check", names)
        for name in names:
            self.assertIn(f"Usage: scoria {name} ", self.output(*name.split(), "--help"))

    def test_a_family_lists_its_own_commands(self) -> None:
        overview = self.output("config", "--help")
        self.assertIn("config check", overview)
        self.assertNotIn("plugin list", overview)

    def test_bad_usage(self) -> None:
        cases = {
            "": "no command given",
            "config": "needs a second word",
            "config chek": 'unknown command "config chek"; did you mean "config check"?',
            "plugins list": 'unknown command "plugins"; did you mean "plugin list"?',
            "cnofig check": 'unknown command "cnofig"; did you mean "config check"?',
            "--verison": 'did you mean "--version"?',
            "config check": "FILE is missing",
            "config check a b": 'unexpected argument "b"',
            "plugin list --conf f": 'unknown option "--conf"; did you mean "--config"?',
            "plugin list --ouput=json": 'unknown option "--ouput"; did you mean "--output"?',
            "plugin list --config": "--config",
            "plugin list -o jsn": '--output takes table|json, not "jsn"; did you mean "json"?',
            "plugin list -o json -o json": "more than once",
            "config default --log-level warn": 'did you mean "warning"?',
        }
        for line, message in cases.items():
            with self.subTest(line):
                self.assert_refused(line.split(), message)
        self.assert_refused(["plugin", "list", "--config", ""], "--config must not be empty")

    def test_the_log_level_may_come_first(self) -> None:
        self.assertEqual(
            self.output("--log-level", "error", "config", "default"),
            self.output("config", "default", "--log-level=error"),
        )

    def test_control_characters_are_escaped(self) -> None:
        self.assert_refused(["config", "check", self.write('"a\\nb\\u001b[2J" = 1')], r'"a\nb\u001b[2J"')

    def test_a_log_message_is_one_line_and_heeds_the_level(self) -> None:
        plugin = BINARY.resolve().parents[1] / "test-plugins/loader/policy.so"
        file = self.write(f"[[plugin]]\npath = '{plugin}'\nargs.flaw = 'noisy'")
        logged = self.scoria("config", "check", file).stderr
        self.assertRegex(logged, r"\A\d{4}-\d\d-\d\dT[\d:.]+Z warning policy: two\\nlines\n\Z")
        self.assertIn("is valid", self.output("config", "check", file, "--log-level", "error"))

    def test_json_logs_have_one_object_a_line(self) -> None:
        plugin = BINARY.resolve().parents[1] / "test-plugins/loader/policy.so"
        file = self.write(f"[[plugin]]\npath = '{plugin}'\nargs.flaw = 'noisy'")
        entry = json.loads(self.scoria("--log-format", "json", "config", "check", file).stderr)
        self.assertRegex(entry.pop("time"), r"\A\d{4}-\d\d-\d\dT[\d:.]+Z\Z")
        self.assertEqual(entry, {"level": "warning", "message": "policy: two\nlines"})

    def test_a_failure_is_json_too_whatever_its_bytes(self) -> None:
        result = self.scoria("config", "check", '"}\\%l{}\u2028\udcff', "--log-format=json")
        (line,) = result.stderr.splitlines()
        self.assertEqual((result.returncode, json.loads(line)["level"]), (2, "error"))
        self.assertIn('"}\\%l{}\u2028\ufffd', json.loads(line)["message"])

    def test_a_full_disk_is_a_failure(self) -> None:
        with Path("/dev/full").open("w") as full:
            result = self.scoria("config", "default", stdout=full)
        self.assertEqual(result.returncode, 1)
        self.assertEqual(result.stderr, "scoria: cannot write to standard output: No space left on device\n")

    def test_a_closed_pipe_is_a_failure(self) -> None:
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.assertEqual(self.scoria("--version", stdout=writer).returncode, 1)


class Configuration(CommandTest):
    def test_the_default_is_the_shipped_file_and_loads(self) -> None:
        text = self.output("config", "default")
        self.assertEqual(text, (CHECKOUT / "conf/scoria.toml").read_text())
        entries = tomllib.loads(text)
        self.assertIn(
            f"is valid: {len(entries['plugin'])} plugins, {len(entries['device'])} device backends",
            self.output("config", "check", self.write(text)),
        )

    def test_check_names_the_line(self) -> None:
        cases = {
            "[scheduler]\nname = 1": 'f.toml:2: unknown key "name" in [scheduler]; did you mean "names"?',
            "\n[[plugin]]\nname = 'priorty'": 'f.toml:2: unknown plugin "priorty"',
            "[[plugin]]\nname = 'priority'\nargs.x = 1": 'f.toml:3: unknown argument "x" of priority',
            "[[plugin]]\nname = 'nvidia'": "list it under [[device]]",
            "[[plugin]]\npath = 'f.toml'": "it is not a shared object",
            "[[device]]\nname = 'nvidia'\nargs.node_policy = 'x'": "f.toml:3: argument node_policy of nvidia",
        }
        for text, message in cases.items():
            with self.subTest(text):
                self.assert_refused(["config", "check", self.write(text)], message)
        self.assert_refused(["config", "check", "absent.toml"], "cannot read absent.toml: No such file")

    def test_plugins_are_found_through_a_link_to_the_binary(self) -> None:
        link = self.folder / "scoria"
        link.symlink_to(BINARY)
        file = self.write("[[plugin]]\nname = 'priority'")
        self.assertIn("1 plugin,", self.output("config", "check", file, binary=link))


class Webhook(CommandTest):
    def test_it_needs_a_certificate(self) -> None:
        self.assert_refused(["webhook", "--listen", "127.0.0.1:0"], "--cert and --key are required")

    def test_simulate_and_explain_admit_pods_when_asked(self) -> None:
        def pod(name: str, percent: int, node: str = "") -> str:
            limits = {"nvidia.com/gpumem-percentage": percent}
            spec = {"nodeName": node, "containers": [{"name": "main", "resources": {"limits": limits}}]}
            return json.dumps({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec})

        def states(*words: str) -> list[str]:
            pods = json.loads(self.output("simulate", "-f", "c.json", "-o", "json", *words))["pods"]
            return [pod["state"] for pod in pods]

        metadata = {"name": "n", "annotations": {"hami.io/node-nvidia-register": "a,9,8000,100,T4,0,true:"}}
        status = {"capacity": {"pods": 9, "nvidia.com/gpu": 9}}
        node = json.dumps({"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": status})
        (self.folder / "c.json").write_text(node + pod("good", 50) + pod("bad", 150) + pod("old", 1, "n"))
        self.assertEqual(states(), ["pending", "pending", "running"])
        self.assertEqual(states("--webhook"), ["bound", "pending", "running"])
        self.assertIn(
            "the webhook denies it: container main: nvidia.com/gpumem-percentage 150",
            self.output("explain", "default/bad", "-f", "c.json", "--webhook"),
        )


class PluginList(CommandTest):
    def listed(self, *words: str) -> dict[str, Any]:
        plugins = json.loads(self.output("plugin", "list", "-o", "json", *words))["plugins"]
        return {plugin["name"]: plugin for plugin in plugins}

    def test_every_bundled_file_loads(self) -> None:
        files = (BINARY.resolve().parents[1] / "lib/scoria").glob("*/*.so")
        self.assertEqual(
            {name: (item["path"], item["kind"], item["error"]) for name, item in self.listed().items()},
            {file.stem: (str(file), file.parent.name.removesuffix("s"), "") for file in files},
        )

    def test_arguments_have_types_and_defaults(self) -> None:
        arguments = {item["name"]: item for item in self.listed()["ascend"]["arguments"]}
        policy = arguments["device_policy"]
        self.assertEqual((policy["type"], policy["default"]), ("string", ""))
        self.assertIn('device_policy = ""  (string)', self.output("plugin", "list"))

    def test_an_unloadable_file_is_shown_with_its_error(self) -> None:
        (self.folder / "broken.so").write_text("text")
        file = self.write("scheduler.plugin_dirs = ['.']\n[[plugin]]\nname = 'priority'")
        listed = self.listed("--config", file)
        self.assertEqual(listed["broken"]["error"], "it is not a shared object")
        self.assertEqual([name for name, item in listed.items() if item["configured"]], ["priority"])
        self.assertIn("error: it is not a shared object", self.output("plugin", "list", "--config", file))


class Replay(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "nodes.csv").write_text("sn,cpu_milli,memory_mib,gpu,model\nn,8000,64,2,T4\n")
        (self.folder / "pods.csv").write_text(
            "name,cpu_milli,memory_mib,num_gpu,gpu_milli,creation_time,deletion_time\n"
            "a,1000,1,1,600,0,50\nb,1000,1,1,600,0,50\nc,1000,1,1,600,10,20\n"
        )

    def test_compares_configurations(self) -> None:
        other = self.write('extends = "default"')
        result = json.loads(self.output(*TRACE, "--config", PACKING, "--config", other, "-o", "json"))
        self.assertEqual(result["seeds"], list(range(42, 52)))
        self.assertEqual(
            [(config["name"], config["figures"]["allocatedAt130"]["mean"]) for config in result["configs"]],
            [(PACKING, 60), (other, 60)],
        )

    def test_follows_the_times(self) -> None:
        self.assertRegex(self.output(*TRACE, "--protocol", "timed"), r"Wait, 99th percentile \(s\) +40\.00\n")
        self.assertEqual(self.output(*TRACE, "--protocol", "timed", "-o", "html").count("<polyline"), 2)

    def test_shows_progress_on_a_terminal(self) -> None:
        ours, theirs = os.openpty()
        shown = b""
        with subprocess.Popen([BINARY, *TRACE], cwd=self.folder, stdout=subprocess.DEVNULL, stderr=theirs):
            os.close(theirs)
            with os.fdopen(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
                while block := terminal.read(4096):
                    shown += block
        self.assertTrue(shown.endswith(b"#] 100%\r\x1b[K"), shown)

    def test_refuses_bad_usage(self) -> None:
        self.assert_refused(TRACE[:3], "both --nodes and --pods are needed")
        self.assert_refused([*TRACE[:4], "missing.csv"], "missing.csv: No such file")
        self.assert_refused([*TRACE[:4], "."], ".: Is a directory")
        self.assert_refused([*TRACE[:4], "nodes.csv"], "nodes.csv:1: there is no column name")
        self.assert_refused([*TRACE, "--seeds", "9-1"], "--seeds takes a number")
        self.assert_refused([*TRACE, "--speedup", "2"], "--speedup needs --protocol timed")
        without_nvidia = self.write('[[plugin]]\nname = "gang"')
        self.assert_refused([*TRACE, "--config", without_nvidia], "f.toml: it cannot share a trace's GPUs")
