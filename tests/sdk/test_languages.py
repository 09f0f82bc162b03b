"""The examples in Go and Rust, built from an installed SDK with the toolchains on PATH."""

import json
import re
import shutil
import unittest
from pathlib import Path

from lab import LiveCase, objects
from sdk.workshop import Workshop


class Example:
    def __init__(self, case: unittest.TestCase, folder: str, name: str) -> None:
        self._case = case
        self.shop = Workshop(case)
        self.shop.environment |= {"GOPROXY": "off", "GOTOOLCHAIN": "local", "CARGO_NET_OFFLINE": "true"}
        self.shop.environment["RUSTFLAGS"] = "--deny=warnings"
        shared = self.shop.install_sdk()
        self.headers = shared.parents[1] / "include/scoria/abi"
        self.folder = Path(shutil.copytree(shared / "sdk/examples" / folder, self.shop.folder / "example"))
        self.plugin = self.folder / f"build/{name}.so"

    def make(self) -> None:
        self.shop.run("make", "-C", self.folder)

    def edit(self, file: Path, old: str, new: str) -> None:
        text = file.read_text()
        self._case.assertIn(old, text)
        file.write_text(text.replace(old, new, 1))

    def run_scenario(self, status: int = 0) -> str:
        return self.shop.run(
            "scoria", "test", "--plugin-dir=example/build", "example/scenario", status=status
        )

    def check_as_its_readme_says(self) -> None:
        self.make()
        self.shop.check_exports(self.plugin)
        self.shop.run("scoria", "plugin", "verify", self.plugin, "--samples", "example/scenario/cluster.yaml")
        self.run_scenario()


class GoTest(LiveCase):
    def setUp(self) -> None:
        self.example = Example(self, "go-predicate", "min-driver")

    def test_it_passes_verify_and_its_scenario(self) -> None:
        self.example.check_as_its_readme_says()

    def test_a_nil_pointer_is_a_fault_and_no_crash(self) -> None:
        """Go makes a panic of SIGSEGV, which only works while the host leaves Go's handler in place."""
        line = "\tinstalled, known := parseVersion(driver)\n"
        self.example.edit(self.example.folder / "driver.go", line, "\tdriver = **new(*string)\n" + line)
        self.example.make()
        self.assertRegex(self.example.run_scenario(status=1), "min-driver.*panic: .*nil pointer")

    def test_the_scheduler_reloads_and_stops_with_gos_runtime_in_it(self) -> None:
        self.example.make()
        scheduler = self.start_scoria(config=f"[[plugin]]\npath = {json.dumps(str(self.example.plugin))}\n")
        node = objects.node("n")
        node["metadata"].setdefault("labels", {})["example.com/driver"] = "550.54"
        self.api.create_all(node, objects.pod("future", annotations={"example.com/min-driver": "600"}))
        self.wait_waiting("future", "with too old a driver")

        scheduler.reload()
        self.api.patch("Node", "n", {"metadata": {"labels": {"example.com/driver": "600.1"}}})
        self.wait_bound("future")
        self.assertEqual(scheduler.stop(), 0)


class RustTest(unittest.TestCase):
    def setUp(self) -> None:
        self.example = Example(self, "rust-score", "warm-cache")

    def test_it_passes_verify_and_its_scenario(self) -> None:
        self.example.check_as_its_readme_says()

    def test_a_panic_is_a_fault_and_no_crash(self) -> None:
        line = "        let is_cached ="
        self.example.edit(
            self.example.folder / "src/cache.rs", line, 'assert!(cached == "?", "oh");\n' + line
        )
        self.example.make()
        self.assertRegex(self.example.run_scenario(status=1), "warm-cache.*panic: oh")

    def test_the_layout_check_lets_structs_grow_only_at_their_end(self) -> None:
        check = ("cargo", "test", "--manifest-path=example/Cargo.toml")
        self.assertIn("1 passed", self.example.shop.run(*check))

        grown = 0
        for header in self.example.headers.glob("*.h"):
            ends = r"(?s)(\{\s+uint32_t struct_size;.*?)(\n\} scoria_\w+;)"
            text, count = re.subn(ends, r"\1\n  int64_t appended;\2", header.read_text())
            header.write_text(text)
            grown += count
        self.assertGreater(grown, 20)
        self.assertIn("1 passed", self.example.shop.run(*check))

        field = "const scoria_value* arguments;"
        self.example.edit(self.example.headers / "module.h", field, f"int64_t inserted; {field}")
        self.assertIn("offsetof(scoria_create_args, arguments)", self.example.shop.run(*check, status=101))
