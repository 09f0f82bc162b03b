"""Broken plugins are caught by the check that is meant for them, and bad usage is told apart."""

import random
import re
import shlex
import struct
import tempfile
from collections.abc import Callable
from pathlib import Path

from tools.verify import BUILD, CHECKOUT, PATIENT, VerifyCase, having, verify

PLUGINS = BUILD / "test-plugins/verify"
SOUND = PLUGINS / "sound.so"

# The builds of plugins/flawed.c, each with its check and what that says.
FLAWS = {
    "extra_export": ("exports", "beside scoria_plugin_entry it exports .*helper_count"),
    "unique_symbol": ("unique-symbols", "STB_GNU_UNIQUE symbols shared_static "),
    "other_runtime": ("libraries", r"image lacks .*libc\+\+\.so\.1.*; link that statically"),
    "undefined_symbol": ("load", "undefined symbol: nowhere_defined"),
    "crash_at_load": ("load", r"crashed \(Segmentation fault\) in its static initialisers"),
    "hang_at_load": ("load", "after 3 s it still ran in its static initialisers"),
    "any_major": ("abi-versions", "must return NULL for ABI major 0"),
    "one_minor": ("abi-versions", r"must serve a host of ABI 1\.\d+ too"),
    "id_by_prefix": ("unknown-extensions", 'NULL for the id "scoria.quota/1000"'),
    "ragged_table": ("struct-sizes", "scoria_job_order is 31"),
    "exact_size": ("longer-structs", "later host: it failed in predicate.filter"),
    "trusts_argument": ("bad-arguments", r"with step = 0: it crashed \(Floating point exception\) in create"),
    "few_instances": ("create-destroy", "with instance 8 of .* it failed in create"),
    "global_setting": ("two-instances", "a second instance.*: score.score for pod"),
    "one_word_of_nodes": ("node-counts", r"with 65 nodes: it crashed \(Aborted\) in predicate.filter"),
    "hang_in_filter": ("repeatable", "after 3 s it still ran in predicate.filter"),
    "exit_in_score": ("node-counts", r"with 1 nodes: it ended the process with status \d+ in score.score"),
    "score_too_high": ("repeatable", r"it failed in score.score: its score \d+ is outside"),
    "relative_score": ("batches", "score.score on node .* in a batch of 63"),
    "writes_past_end": ("own-outputs", r"predicate.filter wrote to reasons\[10\] in a batch of 10"),
    "writes_arguments": ("own-outputs", r"predicate.prepare wrote to byte \d+ of its argument struct"),
    "writes_usage": ("own-outputs", "changed the host's figures"),
    "counts_calls": ("repeatable", "score.score for pod .* when asked again"),
    "signs_too_little": ("signatures", "predicate.filter on node .* sign must write all that prepare reads"),
    "reads_other_nodes": ("locality", "score.score on node .* after a pod started on node"),
    "first_key_only": ("order-keys", "job-order.job_keys gave .* but 0 in a batch"),
    "ageing_keys": ("clock", "job-order.job_keys for .* when only 1 s had passed; .* say with valid_until"),
    "ageing_filter": ("clock", 'predicate.filter for .* gave accepted on .*, but refused as "closed by day"'),
    "ageing_score": ("clock", "score.score for pod .* say with valid_until"),
    "expires_late": ("clock", "score.score for pod .* valid_until is too late"),
    "needs_a_node": ("quota-placement", "allows what it refuses without a node"),
    "timer_takes_a_delay": ("timer", "set a time that had passed in 20 of 20 calls"),
    "state_is_no_json": ("state", "it failed in upkeep.save: its state is not JSON"),
    "restore_forgets": ("state", '"ticks":1}, but .*"ticks":0} after that went through a new instance'),
    "restore_adds": ("state", '"ticks":1}, but .*"ticks":2} after that went through a second restore'),
    "saves_too_little": ("state", "score.score .* in a new instance with the saved state"),
    "changes_silently": ("state", "it never called state_changed"),
    "trusts_state": ("bad-state", r"with the state null: it crashed \(Aborted\) in upkeep.restore"),
    "refuses_too_late": ("bad-state", "refused it, but changed its own state"),
    "bad_metric_name": ("metrics", 'upkeep.report: "ticks-total" is no name of a metric'),
    "repeats_sample": ("metrics", "its metric ticks_total has the same sample twice"),
    "counter_falls": ("metrics", "the counter ticks_total went from 2 to 0"),
    "events_count": ("events", r"its event Ticked about Node \S+ had 30 messages"),
    "proposes_in_trial": ("evictions", "during a trial placement"),
    "trusts_poll": ("polled-data", r"connection refused.*crashed \(Aborted\) in observe.object"),
    "quota_wraps": ("quota-refusals", "quota.charge .* refuses .*pods=128.* but allows .*pods=65536"),
    "fit_ignores_room": ("device-fit", "device.fit accepts, but device.propose offers nothing"),
    "overcommits": ("device-capacity", r"device.propose offers .*, but card \d has free slots"),
    "record_loses_memory": ("device-round-trip", "device.encode wrote .* which device.decode reads as"),
    "least_too_high": ("device-least-charge", "example.com/card-memory, but .* is charged only"),
    "trusts_register": (
        "device-bad-register",
        r"example.com/register=.*crashed \(Aborted\) in device.discover",
    ),
    "trusts_record": (
        "device-bad-record",
        "example.com/granted=.*it failed in device.decode: it granted card",
    ),
    "card_policies_swapped": ("device-policy", "binpack and spread are swapped"),
    "node_policies_swapped": ("node-policy", "binpack and spread are swapped"),
}


class Flaws(VerifyCase):
    def test_the_sound_build_passes_every_check_and_the_page_lists_them(self) -> None:
        checks = self.checks(SOUND)
        self.assert_none_failed(checks)
        self.assertEqual(having("skipped", checks), {})
        page = (CHECKOUT / "docs/verify.md").read_text()
        self.assertEqual(re.findall(r"^\| `([a-z][a-z-]+)` \|", page, re.MULTILINE), list(checks))
        # Files below tests the others.
        caught = {check for check, _ in FLAWS.values()} | {"elf", "architecture", "library-versions"}
        self.assertEqual(caught, set(checks))

    def test_each_flaw_is_caught(self) -> None:
        self.assertEqual({file.stem for file in PLUGINS.glob("*.so")}, {"sound", *FLAWS})
        for flaw, (name, words) in FLAWS.items():
            with self.subTest(flaw):
                limit = ("--timeout", "3") if flaw.startswith("hang") else ()
                checks = self.checks(PLUGINS / f"{flaw}.so", "--check", name, *limit)
                self.assertEqual(list(having("failed", checks)), [name], checks)
                self.assertRegex(checks[name].detail, words)

    def test_the_command_of_a_failure_repeats_it(self) -> None:
        words = ["--seed", "7", "--arg", 'node_policy="spread"', *PATIENT]
        checks = self.checks(PLUGINS / "overcommits.so", "--check", "device-capacity", *words)
        command = shlex.split(checks["device-capacity"].repeat)
        self.assertEqual(command[:3], ["scoria", "plugin", "verify"])
        self.assertIn('node_policy="spread"', command)
        self.assertEqual(self.checks(*command[3:]), checks)
        other_seed = self.checks(PLUGINS / "overcommits.so", "--check", "device-capacity", "--seed", "8")
        self.assertNotEqual(other_seed["device-capacity"].detail, checks["device-capacity"].detail)

    def test_a_flaw_fails_no_other_check(self) -> None:
        checks = self.checks(PLUGINS / "card_policies_swapped.so")
        self.assertEqual(checks.pop("device-policy").result, "failed")
        self.assert_none_failed(checks)

    def test_the_table_says_what_failed_and_what_that_left_out(self) -> None:
        file = PLUGINS / "crash_at_load.so"
        ended = verify(file, *PATIENT)
        self.assertEqual(ended.returncode, 1)
        self.assertRegex(ended.stdout, r"(?m)^exports +passed +only scoria_plugin_entry$")
        self.assertRegex(ended.stdout, r"(?m)^load +FAILED +it crashed")
        self.assertRegex(ended.stdout, r"(?m)^batches +skipped +it needs load to pass$")
        self.assertIn(
            f"\n  scoria plugin verify {shlex.quote(str(file))} --check load --seed 1 ", ended.stdout
        )
        self.assertEqual(list(having("failed", self.checks(file, "--check", "batches"))), ["load"])

    def test_what_a_plugin_prints_stays_out_of_the_report(self) -> None:
        ended = verify(SOUND, "--check", "load", "--arg", "step=999", *PATIENT)
        self.assertEqual(("created" in ended.stdout, "created" in ended.stderr), (False, True))


class Files(VerifyCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def changed(self, change: Callable[[bytes], bytes], original: Path = SOUND) -> Path:
        file = self.folder / "changed.so"
        file.write_bytes(change(original.read_bytes()))
        return file

    def test_another_architecture_is_named_and_not_loaded(self) -> None:
        for layout, machine, name in (
            (b"\2\1", b"\3\0\xf3\0", "riscv"),
            (b"\1\1", b"\3\0\x28\0", "32-bit arm"),
            (b"\2\2", b"\0\3\0\x16", "big-endian s390x"),
        ):
            old = SOUND.read_bytes()
            file = self.folder / "foreign.so"
            file.write_bytes(old[:4] + layout + old[6:16] + machine + old[20:])
            checks = self.checks(file)
            self.assertRegex(checks.pop("architecture").detail, f"built for {name}, and this host for ")
            self.assert_none_failed(checks)
            self.assertEqual(checks["exports"].result, "passed" if name == "riscv" else "skipped")
            self.assertEqual(checks["node-policy"][:2], ("skipped", "it needs architecture to pass"))

    def test_versions_are_held_to_the_images(self) -> None:
        plugin = BUILD / "lib/scoria/plugins/dra.so"
        image = (BUILD / "host/tools/verify/image.txt").read_bytes()
        glibcxx, glibc = (int(last) for last in re.findall(rb"GLIBC(?:XX_3\.4|_2)\.(\d+)", image))
        for pattern, newer, newest in (
            (rb"GLIBC_2\.\d\d\0", b"GLIBC_2.%d\0" % (glibc + 1), b"GLIBC_2.%d\0" % glibc),
            (rb"GLIBCXX_3\.4\.\d\d\0", b"GLIBCXX_3.4.%d\0" % (glibcxx + 1), b"GLIBCXX_3.4.%d\0" % glibcxx),
            (rb"CXXABI_1\.3\.\d\0", b"CXXABI_1.4.0\0", b"CXXABI_1.3.9\0"),
            (rb"GLIBC_2\.\d\d\0", b"GLIBC_ABI\0\0", b"GLIBC_2.4\0\0"),
        ):
            for version, result in ((newer, "failed"), (newest, "passed")):
                file = self.folder / "versioned.so"
                contents, replaced = re.subn(pattern, version, plugin.read_bytes(), count=1)
                file.write_bytes(contents)
                check = self.checks(file, "--check", "library-versions")["library-versions"]
                self.assertEqual((replaced, check.result), (1, result), version)
                if result == "failed":
                    name = version.decode().rstrip("\0")
                    self.assertRegex(check.detail, rf"needs {name} for \w+ \(the host's image has ")

    def test_a_file_needs_no_sections(self) -> None:
        def without_sections(old: bytes) -> bytes:
            (table,) = struct.unpack_from("=Q", old, 40)
            return old[:40] + bytes(8) + old[48:58] + bytes(6) + old[64:table]

        for original, result in ((SOUND, "passed"), (PLUGINS / "extra_export.so", "failed")):
            checks = self.checks(self.changed(without_sections, original), "--check", "exports")
            self.assertEqual(checks["exports"].result, result)

    def test_a_file_that_is_no_shared_object_fails(self) -> None:
        changes: dict[str, Callable[[bytes], bytes]] = {
            "not an ELF file": lambda old: b"text",
            "cut short": lambda old: old[:2000],
            "not a shared object": lambda old: old[:16] + b"\1\0" + old[18:],
        }
        for words, change in changes.items():
            checks = self.checks(self.changed(change))
            self.assertIn(words, checks.pop("elf").detail)
            self.assertEqual({check[:2] for check in checks.values()}, {("skipped", "it needs elf to pass")})

    def test_damage_never_crashes_the_reader(self) -> None:
        dice = random.Random(1)

        def damaged(old: bytes) -> bytes:
            new = bytearray(old)
            for _ in range(12):
                start = dice.randrange(20, 2400) & ~3
                new[start : start + 4] = dice.choice((b"\xff\xff\xff\xff", b"\0\0\0\x80", b"\0\0\0\0"))
            return bytes(new)

        details = {self.checks(self.changed(damaged), "--check", "elf")["elf"].detail for _ in range(40)}
        self.assertIn("it is cut short, or damaged", details)
        self.assertEqual(
            [detail for detail in details if not re.search("damaged|object|dynamic", detail)], []
        )


class Scenarios(VerifyCase):
    def test_each_is_a_check(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        cluster = (
            "{apiVersion: v1, kind: Node, metadata: {name: a}, status: {capacity: {pods: 9}}}\n---\n"
            "{apiVersion: v1, kind: Pod, metadata: {name: p},"
            " spec: {schedulerName: scoria, containers: [{name: main}]}}\n"
        )
        for name, config, state in (
            ("met", '[[device]]\nname = "sound"', "bound"),
            ("unmet", '[[device]]\nname = "sound"', "pending"),
            ("unreadable", '[[device]]\nname = "sound"', "lost"),
            ("unrelated", '[[plugin]]\nname = "gang"', "bound"),
            ("faulty", '[[device]]\nname = "score_too_high"', "bound"),
        ):
            (folder / name).mkdir()
            (folder / name / "cluster.yaml").write_text(cluster)
            (folder / name / "scoria.toml").write_text(config)
            (folder / name / "expect.toml").write_text(f'[[pods]]\nmatch = "*/p"\nstate = "{state}"')

        checks = self.checks(SOUND, "--scenarios", folder)
        for name, result, words in (
            ("met", "passed", "every expectation"),
            ("unmet", "failed", "expect.toml:"),
            ("unreadable", "failed", "lost"),
            ("unrelated", "skipped", "must name sound"),
        ):
            check = checks[f"scenario:{folder / name}"]
            self.assertEqual(check.result, result, check)
            self.assertIn(words, check.detail)

        name = f"scenario:{folder / 'faulty'}"
        check = self.checks(PLUGINS / "score_too_high.so", "--scenarios", folder, "--check", name)[name]
        self.assertIn("it failed in score.score", check.detail)
        self.assertEqual(self.checks(*shlex.split(check.repeat)[3:]), {name: check})


class Usage(VerifyCase):
    def test_bad_usage_is_no_result(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        bad = folder / "bad.yaml"
        bad.write_text("apiVersion: v1\nkind: Node\nmetadata: {name: a}\nstatus: {capacity: {cpu: lots}}\n")
        cases: list[tuple[list[str | Path], str]] = [
            ([], "FILE.so is missing"),
            ([folder / "absent.so"], "absent.so: No such file"),
            ([folder], "it is not a file"),
            ([SOUND, "--check", "batch"], 'unknown check "batch"; did you mean "batches"'),
            ([SOUND, "--seed=-1"], "--seed must not be negative"),
            ([SOUND, "--timeout", "0"], "--timeout must be from 1"),
            ([SOUND, "--arg", "step"], "--arg takes KEY=VALUE"),
            ([SOUND, "--arg", "step=[1"], "--arg step: not valid TOML"),
            ([SOUND, "--arg", "stop=1"], '--arg: unknown argument "stop" of sound; did you mean "step"'),
            ([SOUND, "--arg", "step=many"], 'must be an integer, not the string "many"'),
            ([SOUND, "--arg", "step=0"], "--arg: argument step of sound"),
            ([SOUND, "--samples", folder / "absent.yaml"], "absent.yaml"),
            ([SOUND, "--samples", bad], "bad.yaml:4"),
            ([SOUND, "--scenarios", folder], "there is no scenario in"),
            ([SOUND, "--scenarios", folder / "absent"], "cannot look for scenarios"),
        ]
        for words, message in cases:
            with self.subTest(message):
                ended = verify(*words)
                self.assertEqual((ended.returncode, ended.stdout), (2, ""))
                self.assertIn(message, ended.stderr)
