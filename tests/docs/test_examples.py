"""Runs each `scoria simulate`, `explain` and table that the docs show, and compares its output.

A YAML or TOML block that opens with `# NAME` is a file for the later commands of its page. In the output
that a page shows, a line `...` stands for any number of lines.
"""

import os
import re
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE = re.compile(r"# (\w+\.(?:yaml|toml))\n")
COMMAND = re.compile(r"\$ scoria ((?:simulate|explain|queues|jobs|nodes)\b.*)\n")


def pattern_of(shown: str) -> str:
    return "".join(r"(?:.*\n)*" if line == "..." else re.escape(line + "\n") for line in shown.splitlines())


class Examples(unittest.TestCase):
    def check(self, words: str, shown: str, folder: str) -> None:
        command = [os.environ["SCORIA_BIN"], *shlex.split(words)]
        # An example that names no input must not reach the cluster of whoever runs the test.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("KUBE")}
        run = subprocess.run(
            command,
            cwd=folder,
            env=environment | {"HOME": folder},
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertTrue(re.fullmatch(pattern_of(shown), run.stdout), f"it prints:\n{run.stdout}")

    def test_each_prints_what_its_page_shows(self) -> None:
        pages_with_examples = set()
        for page in [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]:
            with tempfile.TemporaryDirectory() as folder:
                for language, text in BLOCK.findall(page.read_text()):
                    if file := FILE.match(text):
                        Path(folder, file[1]).write_text(text)
                    elif language == "console" and (command := COMMAND.match(text)):
                        pages_with_examples.add(page.name)
                        with self.subTest(page=page.name, command=command[1]):
                            self.check(command[1], text[command.end() :], folder)
        self.assertLessEqual({"README.md", "commands.md", "queues.md"}, pages_with_examples)


if __name__ == "__main__":
    unittest.main()
