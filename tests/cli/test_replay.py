"""The options and outputs of `scoria replay`."""

import contextlib
import json
import os
import subprocess

import test_commands
from test_commands import BINARY, CHECKOUT

TRACE = ["replay", "--nodes", "nodes.csv", "--pods", "pods.csv"]
PACKING = str(CHECKOUT / "conf/packing.toml")


class Replay(test_commands.CommandTest):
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
