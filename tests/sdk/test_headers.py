"""The SDK compiles with a second compiler and standard library, which lack some of what GCC's have."""

import unittest
from pathlib import Path

from lab import programs
from sdk.workshop import Workshop

INCLUDE = programs.ROOT / "sdk/include"
CLANG = (programs.find("clang++"), "-std=c++20", "-stdlib=libc++", "-fsyntax-only", "-I", str(INCLUDE))
# The headers leave zero the fields that they do not name.
WARNINGS = ("-Wall", "-Wextra", "-Wno-missing-field-initializers", "-Werror")


class HeadersTest(unittest.TestCase):
    def setUp(self) -> None:
        self.shop = Workshop(self)

    def test_each_header_compiles_alone(self) -> None:
        headers = sorted(file.relative_to(INCLUDE) for file in INCLUDE.rglob("*") if file.is_file())
        self.assertIn(Path("scoria/kit/device/chip.hpp"), headers)
        for header in headers:
            with self.subTest(str(header)):
                (self.shop.folder / "alone.cpp").write_text(f"#include <{header}>\n")
                self.shop.run(*CLANG, *WARNINGS, "alone.cpp")

    def test_the_kits_templates_compile_in_use(self) -> None:
        for source in ("1.0/plugins/kits.cpp", "1.0/plugins/backend.cpp", "1.1/plugins/services.cpp"):
            self.shop.run(*CLANG, programs.ROOT / "tests/compat" / source)
