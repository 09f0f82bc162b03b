"""A vendor's machine: an empty folder outside the checkout, and a PATH with `scoria` on it."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from lab import programs
from lab.process import clean_environment

BUILD = programs.scoria().resolve().parents[1]


class Workshop:
    def __init__(self, case: unittest.TestCase) -> None:
        self._case = case
        self.folder = Path(case.enterContext(tempfile.TemporaryDirectory(prefix="scoria-vendor-")))
        self.environment = clean_environment() | {
            "CMAKE_BUILD_TYPE": "None",  # Optimising takes longer than all else.
            "CFLAGS": "-O0 -Wall -Wextra -Wpedantic -Werror",
            "CXXFLAGS": "-Werror",
        }
        self.put_on_path(BUILD / "bin")

    def put_on_path(self, folder: Path) -> None:
        self.environment["PATH"] = f"{folder}{os.pathsep}{self.environment['PATH']}"

    def run(self, *command: str | Path, status: int = 0) -> str:
        """Returns both outputs."""
        ended = subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )
        self._case.assertEqual(ended.returncode, status, f"{command}:\n{ended.stdout}")
        return ended.stdout

    def install(self, name: str, *options: str, build: Path = BUILD) -> Path:
        """Returns the prefix. It is not the one that was installed to, so nothing can depend on that."""
        self.run("cmake", "--install", build, "--prefix", self.folder / "first", *options)
        return (self.folder / "first").rename(self.folder / name)

    def install_sdk(self) -> Path:
        """Returns the folder that has the examples. pkg-config then finds this SDK."""
        sdk = self.install("sdk", "--component", "sdk")
        self.environment["PKG_CONFIG_PATH"] = str(sdk / "share/pkgconfig")
        return sdk / "share/scoria"

    def build(self, project: str, *options: str) -> None:
        self.run("cmake", "-S", project, "-B", f"{project}/build", *options)
        self.run("cmake", "--build", f"{project}/build")

    def copy_c_example(self, examples: Path) -> Path:
        return Path(shutil.copytree(examples / "c-device", self.folder / "cnpu"))

    def check_exports(self, plugin: str | Path) -> None:
        symbols = self.run("nm", "--dynamic", "--defined-only", "--just-symbols", plugin)
        self._case.assertEqual(symbols.split(), ["scoria_plugin_entry"])
