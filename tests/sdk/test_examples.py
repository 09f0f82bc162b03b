"""The examples that the docs cite are installed, and can be used from there."""

import re
import shlex
import shutil
import unittest

from lab import programs
from sdk.workshop import Workshop

# A path from the top of the checkout, in code or in a link.
CITED = re.compile(r"(?:(?<![\w/.-])|\.\./)((?:sdk/examples|plugins|devices|tests/scenarios)/[\w./-]*\w)")


def cited_paths() -> set[str]:
    pages = [programs.ROOT / "README.md", *programs.ROOT.glob("docs/*.md")]
    pages += programs.ROOT.glob("sdk/*/*/README.md")
    pages.remove(programs.ROOT / "docs/development.md")  # Its readers have the checkout.
    return {path for page in pages for path in CITED.findall(page.read_text())}


class ExamplesTest(unittest.TestCase):
    def setUp(self) -> None:
        self.shop = Workshop(self)
        self.shared = self.shop.install_sdk()

    def test_all_that_the_docs_cite_is_installed(self) -> None:
        cited = cited_paths()
        self.assertLessEqual(
            {"plugins/cdp", "devices/ascend/device_info.hpp", "sdk/examples/c-device"}, cited
        )
        self.assertEqual([path for path in sorted(cited) if not (self.shared / path).exists()], [])

    def test_a_bundled_plugin_builds_from_there_and_passes_its_scenario(self) -> None:
        flags = shlex.split(self.shop.run("pkg-config", "--cflags", "--libs", "scoria-sdk"))
        sources = (self.shared / "plugins/cdp").glob("*.cpp")
        self.shop.run("c++", "-std=c++20", *sources, *flags, "-o", "cdp.so")
        self.shop.run(
            "scoria", "test", "--plugin-dir=.", self.shared / "tests/scenarios/steps-cooldown-expires"
        )

    def follow_readme(self, name: str, *exercised: str) -> None:
        """Runs the README's commands in a copy of the example."""
        copy = shutil.copytree(self.shared / "sdk/examples" / name, self.shop.folder / name)
        self.shop.environment["CMAKE_PREFIX_PATH"] = str(self.shared.parents[1])
        (commands,) = re.findall(r"```sh\n(.*?)```", (copy / "README.md").read_text(), re.DOTALL)
        said = self.shop.run("sh", "-ec", f"cd {name}\n{commands}")
        self.assertLessEqual(set(exercised), set(re.findall(r"^(\S+) +passed", said, re.MULTILINE)), said)

    def test_the_evictor_of_idle_pods(self) -> None:
        self.follow_readme("idle-evictor", "timer", "state", "bad-state", "metrics", "events", "evictions")

    def test_the_power_budget(self) -> None:
        self.follow_readme("rack-power", "quota-placement", "metrics")
