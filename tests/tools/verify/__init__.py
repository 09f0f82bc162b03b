"""Runs `scoria plugin verify`, and reads its report."""

import json
import os
import subprocess
import unittest
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).resolve().parents[3]
BINARY = Path(os.environ.get("SCORIA_BIN", CHECKOUT / "build/bin/scoria"))
BUILD = BINARY.parents[1]
SANITIZED = bool(os.environ.get("SCORIA_SANITIZE"))
# Only the tests of a hang wait for a time-out.
PATIENT = ("--timeout", "900")


class Check(NamedTuple):
    result: str
    detail: str
    repeat: str


def verify(*words: str | Path) -> subprocess.CompletedProcess[str]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("KUBE")}
    return subprocess.run(
        [BINARY, "plugin", "verify", *words], env=environment, capture_output=True, text=True, check=False
    )


def having(result: str, checks: dict[str, Check]) -> dict[str, str]:
    return {name: check.detail for name, check in checks.items() if check.result == result}


class VerifyCase(unittest.TestCase):
    maxDiff = None

    def checks(self, *words: str | Path) -> dict[str, Check]:
        ended = verify(*words, "-o", "json", *(() if "--timeout" in words else PATIENT))
        self.assertIn(ended.returncode, (0, 1), ended.stderr)
        checks = {
            check["name"]: Check(check["result"], check["detail"], check["repeat"])
            for check in json.loads(ended.stdout)["checks"]
        }
        self.assertEqual(ended.returncode, 1 if having("failed", checks) else 0)
        return checks

    def assert_none_failed(self, checks: dict[str, Check]) -> None:
        failed = having("failed", checks)
        if SANITIZED and "libraries" in failed:
            self.assertRegex(failed.pop("libraries"), r"image lacks (lib[\w.]+san[\w.-]+(, )?)+;")
        self.assertEqual(failed, {})
