"""`scoria plugin new`, and the projects that it writes."""

import json
import re
import unittest

from lab import programs
from sdk.workshop import Workshop


class TemplatesTest(unittest.TestCase):
    def setUp(self) -> None:
        self.shop = Workshop(self)

    def check_passes(self, name: str) -> None:
        report = self.shop.run("ctest", "--test-dir", f"{name}/build", "--output-on-failure")
        unit = ["unit"] if (self.shop.folder / name / "unit_test.cpp").exists() else []
        self.assertEqual(
            re.findall(r"Test +#\d+: (\S+) \.+ +Passed", report), ["verify", *unit, "scenario/basic"]
        )
        self.shop.check_exports(f"{name}/build/{name}.so")
        listed = json.loads(
            self.shop.run("scoria", "plugin", "list", f"--config={name}/scoria.toml", "-ojson")
        )
        (plugin,) = (each for each in listed["plugins"] if each["name"] == name)
        self.assertEqual((plugin["id"], plugin["version"]), (f"com.example.{name}", "0.1.0"))

    def check_kind(self, kind: str, name: str, *options: str) -> None:
        sdk = self.shop.install("the sdk", "--component", "sdk")
        self.assertIn(
            f"cd {name}\n", self.shop.run("scoria", "plugin", "new", kind, name, "--with-sdk=false")
        )
        self.shop.build(name, f"-DCMAKE_PREFIX_PATH={sdk}", *options)
        self.check_passes(name)

        (self.shop.folder / name / "scoria.toml").write_text('extends = "default"\n')
        self.shop.run("scoria", "test", f"{name}/scenarios/basic", status=1)

    def test_device(self) -> None:
        self.check_kind("device", "a-name-of-the-very-greatest-length-is-40")

    def test_predicate(self) -> None:
        self.check_kind("predicate", "test")  # No CMake target may have this name.
        self.assertTrue((self.shop.folder / "test/build/unit_test").exists())

    def test_score(self) -> None:
        self.check_kind("score", "warm-cache")

    def test_job_order(self) -> None:
        self.check_kind("job-order", "null")

    def test_quota(self) -> None:
        self.check_kind("quota", "q2")

    def test_clang_and_its_own_standard_library(self) -> None:
        self.check_kind(
            "device",
            "other",
            f"-DCMAKE_CXX_COMPILER={programs.find('clang++')}",
            "-DCMAKE_CXX_FLAGS=-stdlib=libc++",
            "-DCMAKE_MODULE_LINKER_FLAGS=-static-libstdc++",
        )
        symbols = self.shop.run("nm", "--demangle", "other/build/other.so")
        self.assertIn("std::__1::", symbols)
        self.assertNotIn("GLIBCXX", symbols)

    def test_the_program_alone_is_enough(self) -> None:
        self.assertIn(
            "with a copy of the SDK", self.shop.run("scoria", "plugin", "new", "job-order", "alone")
        )
        self.shop.run("diff", "-r", programs.ROOT / "sdk/include", "alone/sdk/include")
        self.shop.build("alone", "-DCMAKE_DISABLE_FIND_PACKAGE_ScoriaSDK=ON")
        self.check_passes("alone")

    def test_the_sdk_is_found_through_a_link_to_the_program(self) -> None:
        prefix = self.shop.install("my scoria")
        links = self.shop.folder / "links"
        links.mkdir()
        (links / "scoria").symlink_to(prefix / "bin/scoria")
        self.assertIn(f"PATH='{prefix}/bin'", self.shop.run(links / "scoria", "plugin", "new", "score", "a"))
        self.shop.put_on_path(links)
        self.assertNotIn("PATH", self.shop.run("scoria", "plugin", "new", "score", "b"))
        self.shop.run("cmake", "-S", "b", "-B", "b/build")
        cache = (self.shop.folder / "b/build/CMakeCache.txt").read_text()
        self.assertIn(f"ScoriaSDK_DIR:PATH={prefix}/share/cmake/ScoriaSDK\n", cache)

    def test_a_missing_sdk_is_explained(self) -> None:
        self.shop.run("scoria", "plugin", "new", "score", "a", "--with-sdk=false")
        nowhere = ("-DCMAKE_FIND_ROOT_PATH=/absent", "-DCMAKE_FIND_ROOT_PATH_MODE_PACKAGE=ONLY")
        said = self.shop.run("cmake", "-S", "a", "-B", "a/build", *nowhere, status=1)
        self.assertIn("The Scoria SDK 1.1 or later was not found", said)

    def test_bad_input_is_refused_and_nothing_is_written(self) -> None:
        folder = self.shop.folder
        (folder / "full").mkdir()
        (folder / "full/notes").write_text("mine")
        (folder / "file").touch()
        (folder / "link").symlink_to("absent")
        before = set(folder.rglob("*"))
        names = ("", "Acme", "a_b", "a b", "a/b", "full/../up", ".", "9lives", "a-", "é", "a\n", "a" * 41)
        for words, complaint in (
            *((("device", name), "the name cannot be") for name in names),
            *((("device", name), "is not an empty folder") for name in ("full", "file", "link")),
            (("device", "nvidia"), "the name nvidia is taken by"),
            (("scores", "a"), 'did you mean "score"'),
            (("common", "a"), "the kinds are device, job-order, predicate, quota, score"),
            (("", "a"), "unknown kind"),
            (("device",), "NAME is missing"),
        ):
            with self.subTest(words):
                self.assertIn(complaint, self.shop.run("scoria", "plugin", "new", *words, status=2))
        self.assertEqual(set(folder.rglob("*")), before)

    def test_an_empty_folder_is_filled(self) -> None:
        (self.shop.folder / "a").mkdir()
        self.shop.run("scoria", "plugin", "new", "device", "a")
        self.assertIn("COPY", (self.shop.folder / "a/Containerfile").read_text())
        self.shop.run("grep", "-r", "@NAME@", "a", status=1)
