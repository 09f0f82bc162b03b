"""Today's host schedules with plugins that were written for each released ABI."""

import json
import os
import re
from unittest import mock

from cli.test_commands import BINARY, CommandTest
from compat.abi import ALL_FROZEN, FROZEN, structs_of_plugins

PLUGINS = BINARY.parents[1] / "test-plugins/compat"
SCENARIO = FROZEN.parent / "scenario"
KITS_SCENARIO = FROZEN.parent / "kits-scenario"

# The functions whose work does not show in the outcome.
QUIET = {f"scoria_observe.{name}" for name in ("placement", "arrival", "departure")}
QUIET |= {"scoria_bind.undo", "scoria_bind.end"}

# When a struct lacks its last field: the exit status of `scoria test`, and a part of what it says.
SHORTER = {
    "scoria_argument": (0, "passed"),
    "scoria_bind": (2, "its bind table lacks the function end"),
    "scoria_card_spec": (0, "passed"),
    "scoria_chip": (0, "passed"),
    "scoria_domain": (1, "domain/racked is pending"),
    "scoria_gang": (2, "its gang table lacks the function domains"),
    "scoria_observe": (0, "passed"),
    "scoria_plugin": (2, "its plugin table lacks the function extension"),
    "scoria_predicate": (2, "its predicate table lacks the function filter"),
    "scoria_quota": (2, "its quota table lacks the function give_back"),
    "scoria_score": (1, "the cards of cards/crumb should be npu-1, but are npu-0"),
    "scoria_shaper": (0, "passed"),
    "scoria_victim": (2, "its victim table lacks the function permit"),
    "scoria_write": (1, "its patch is not a JSON object"),
}
SHORTER_IN_LOADER_TEST = {"scoria_device", "scoria_job_order"}


class OldPlugins(CommandTest):
    def schedule(self, build: str, size: str = "") -> tuple[int, str]:
        with mock.patch.dict(os.environ, COMPAT_SIZE=size):
            run = self.scoria("test", "--log-level=debug", f"--plugin-dir={PLUGINS / build}", str(SCENARIO))
        return run.returncode, run.stdout + run.stderr

    def calls_in_a_pass(self, build: str, size: str = "") -> set[str]:
        status, said = self.schedule(build, size)
        self.assertEqual(status, 0, re.sub(r".* debug .*\n", "", said))
        self.assertNotRegex(said, "Z error ")
        return set(re.findall(r": (scoria_\w+\.\w+)$", said, re.MULTILINE))

    def test_c_plugins_have_every_function_called(self) -> None:
        functions = {
            f"{struct}.{field}"
            for struct, fields in structs_of_plugins(FROZEN).items()
            for field, kind in fields.items()
            if "(*)" in kind
        }
        # Only the binder calls the first, as test_handover has it do, and only the webhook the second.
        functions -= {"scoria_device.handover", "scoria_device.mutate"}
        for build, size in (("c-1.0", ""), ("c-later", "longer"), ("c-today", "")):
            with self.subTest(build=build, size=size):
                self.assertEqual(self.calls_in_a_pass(build, size), functions)

    def test_cpp_plugins_work_as_binaries_and_as_sources(self) -> None:
        for build in ("cpp-1.0", "cpp-today"):
            with self.subTest(build):
                self.assertEqual(self.calls_in_a_pass(build), QUIET)

    def test_the_policy_kits_work_as_binaries_and_as_sources(self) -> None:
        for build in ("cpp-1.0", "cpp-today"):
            with self.subTest(build):
                run = self.scoria("test", f"--plugin-dir={PLUGINS / build}", str(KITS_SCENARIO))
                self.assertEqual(run.returncode, 0, run.stdout + run.stderr)
                self.assertNotRegex(run.stderr, "Z error ")

    def test_backends_change_a_pod_for_the_webhook(self) -> None:
        pod = ["cards/crumb", "--webhook", "-f", str(SCENARIO / "cluster.yaml")]
        for build in ("c-1.0", "cpp-1.0"):
            config = self.write(f'[[device]]\npath = "{PLUGINS / build}/backend.so"')
            run = self.scoria("explain", *pod, "--config", config, "--log-level=debug")
            self.assertIn("scoria_device.mutate", run.stderr, build)
            self.assertIn("Pod cards/crumb would be bound", run.stdout, build)

    def test_nothing_is_read_beyond_a_shorter_struct(self) -> None:
        self.assertEqual(SHORTER.keys() | SHORTER_IN_LOADER_TEST, structs_of_plugins(FROZEN).keys())
        for struct, (wanted, words) in SHORTER.items():
            with self.subTest(struct):
                status, said = self.schedule("c-1.0", struct)
                self.assertEqual(status, wanted)
                self.assertIn(words, said)


class ServicesOfAbi11(CommandTest):
    scenario = ALL_FROZEN[1].parent / "scenario"
    builds = ("c-1.1", "c-today", "cpp-1.1", "cpp-today")

    def test_they_decide_as_binaries_and_as_sources(self) -> None:
        for build in self.builds:
            with self.subTest(build):
                folder = f"--plugin-dir={PLUGINS / build}"
                run = self.scoria("test", "--log-level=debug", folder, str(self.scenario))
                self.assertEqual(run.returncode, 0, run.stdout)
                self.assertNotRegex(run.stderr, "Z error ")
                for words in (
                    "scoria_upkeep.timer",
                    "scoria_victim.movable",
                    "Node hot: services: an idle pod",
                ):
                    self.assertIn(words, run.stderr)

    def test_their_state_metrics_and_sources_reach_the_host(self) -> None:
        for build in self.builds:
            for check in ("state", "metrics", "polled-data"):
                file = PLUGINS / build / "services.so"
                run = self.scoria("plugin", "verify", str(file), "--check", check, "-o", "json")
                self.assertEqual(
                    [each["result"] for each in json.loads(run.stdout)["checks"]], ["passed"], run.stdout
                )
