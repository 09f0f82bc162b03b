"""What `cmake --install` and CPack give works without the checkout."""

import re
import tempfile
import unittest
from pathlib import Path

from lab import programs
from lab.process import run

BUILD = programs.scoria().resolve().parents[1]


class PackagesTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def pack(self, generator: str, pattern: str) -> Path:
        run(["cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", self.folder])
        (package,) = self.folder.glob(pattern)
        return package

    def check_works(self, prefix: Path) -> None:
        hidden = [programs.find("bwrap"), "--dev-bind", "/", "/", "--chdir", "/"]
        hidden += ["--tmpfs", str(BUILD), "--tmpfs", str(programs.ROOT)]
        self.assertEqual(run([*hidden, "ls", "-A", programs.ROOT]), "")
        scoria: list[str | Path] = [*hidden, prefix / "bin/scoria"]
        shared = prefix / "share/scoria"
        expected = run([programs.scoria(), "simulate"])
        self.assertEqual(run([*scoria, "simulate"]), expected)
        self.assertEqual((prefix / "bin/kubectl-scoria").readlink(), Path("scoria"))
        self.assertEqual(run([*hidden, prefix / "bin/kubectl-scoria", "simulate"]), expected)
        self.assertEqual(run([*scoria, "simulate", "-f", shared / "conf/examples/demo.yaml"]), expected)
        for profile in programs.ROOT.glob("conf/*.toml"):
            self.assertIn("is valid", run([*scoria, "config", "check", shared / "conf" / profile.name]))
        for pattern in ("README.md", "docs/*.md", "conf/crds/*", "conf/chart/*/*"):
            self.assertEqual(
                {file.relative_to(shared) for file in shared.glob(pattern)},
                {file.relative_to(programs.ROOT) for file in programs.ROOT.glob(pattern)},
            )
        for part in ("include/scoria/abi.h", "share/cmake/ScoriaSDK/ScoriaSDKConfig.cmake"):
            self.assertTrue((prefix / part).is_file(), part)
        self.assertEqual((shared / "conf/chart/definitions").resolve(), (shared / "conf/crds").resolve())

    def test_an_installation_works_even_when_moved(self) -> None:
        run(["cmake", "--install", BUILD, "--prefix", self.folder / "first"])
        self.check_works((self.folder / "first").rename(self.folder / "with a space"))

    def test_the_archive(self) -> None:
        archive = self.pack("TGZ", "*.tar.gz")
        run(["tar", "-xf", archive], cwd=self.folder)
        self.check_works(self.folder / archive.name.removesuffix(".tar.gz"))

    def test_the_debian_package_and_its_dependencies(self) -> None:
        package = self.pack("DEB", "*.deb")
        run(["dpkg-deb", "--extract", package, self.folder / "root"])
        self.check_works(self.folder / "root/usr")

        named = {entry.split()[0] for entry in run(["dpkg-deb", "--field", package, "Depends"]).split(",")}
        installed = run(["dpkg-query", "--show", "--showformat=${binary:Package} ${Package} ${Provides}\n"])
        aliases = [line.replace(",", " ").split() for line in installed.splitlines()]
        depends = [names[0] for names in aliases if named.intersection(names)]
        provided = {Path(file).name for file in run(["dpkg-query", "--listfiles", *depends]).splitlines()}
        binaries = [self.folder / "root/usr/bin/scoria", *self.folder.glob("root/usr/lib/scoria/*/*.so")]
        needed = set(re.findall(r"\(NEEDED\).*\[(.*)\]", run(["readelf", "--dynamic", *binaries])))
        self.assertIn("libcurl.so.4", needed)
        self.assertEqual(needed - provided, set())
