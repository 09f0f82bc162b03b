"""The base class of the tests of `scoria simulate -o html`."""

import json
import unittest
from pathlib import Path
from typing import ClassVar

from lab import Object, programs, view
from lab.browser import Browser, require_browser
from lab.process import run


class PageCase(unittest.TestCase):
    browser: ClassVar[Browser]

    @classmethod
    def setUpClass(cls) -> None:
        require_browser()
        cls.browser = cls.enterClassContext(Browser())

    def tearDown(self) -> None:
        self.assertEqual(self.browser.complaints(), [])

    def show(self, items: list[Object] | None, place: str = "", *words: str) -> Path:
        """Without items, the built-in example."""
        page = self.browser.folder / "view.html"
        source = [] if items is None else ["-f", "-"]
        manifests = "\n".join(map(json.dumps, items or []))
        page.write_text(run([programs.scoria(), "simulate", "-o", "html", *source, *words], manifests))
        self.browser.open(f"{page.as_uri()}#{place}")
        return page

    def picture(self, name: str) -> None:
        view.picture(self.browser, name)
