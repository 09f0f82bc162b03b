"""The page of `scoria replay -o html` in a browser. SCORIA_SCREENSHOTS names a folder for pictures."""

import os
import unittest
from pathlib import Path

from lab import programs
from lab.browser import Browser, require_browser
from lab.process import run

# Where it may evict, the urgent job starts after 30 s and the other after two hours. Otherwise the urgent job
# waits nine hours.
JOBS = """name,queue,submit_time,duration,pods,gpus_per_pod,priority
long,<i>q,0,36000,1,8,0
urgent,<i>q,3600,3570,1,8,5
<img src=x>,<i>q,72000,10,2,8,0
"""


class ReplayPageTest(unittest.TestCase):
    def test_shows_use_and_backlog_and_marks_the_better_configuration(self) -> None:
        require_browser()
        browser = self.enterContext(Browser())
        files = {
            "nodes.csv": "name,cpu_milli,memory_mib,gpu\nn,8000,64,8\n",
            "jobs.csv": JOBS,
            "queues.csv": "name,weight\n<i>q,1\n",
            "<b>waits.toml": 'extends = "default"\n[scheduler]\nactions = ["enqueue", "allocate"]',
            "evicts.toml": 'extends = "default"',
        }
        words = []
        for name, text in files.items():
            (browser.folder / name).write_text(text)
            words += ["--config" if name.endswith(".toml") else f"--{name[:-4]}", str(browser.folder / name)]
        page = browser.folder / "replay.html"
        page.write_text(run([programs.scoria(), "replay", "-o", "html", *words]))
        browser.open(page.as_uri())
        if folder := os.environ.get("SCORIA_SCREENSHOTS"):
            (Path(folder) / "replay.png").write_bytes(browser.screenshot())

        waits, evicts = words[-3], words[-1]
        self.assertEqual(
            browser.texts("#verdict"),
            [f'{evicts} is better: "Wait, mean (h)" is 1.00 against 4.50 with {waits}, lower by 3.50 (78%).'],
        )
        rows = browser.texts("#figures tr")
        self.assertIn("Wait, mean (h) 4.50 better by 3.50 (78%) 1.00", rows)
        self.assertIn("Evictions better by 1 (100%) 0 1", rows)
        self.assertIn("Moves 0 0", rows)
        self.assertIn(f"<i>q {evicts} 3 1.00", browser.texts("#queues tr")[2])
        self.assertTrue(browser.texts(".stuck")[0].startswith("<img src=x>: "))
        self.assertEqual(browser.texts("b, i, img"), [])

        self.assertEqual(
            [title.split(":")[0] for title in browser.texts("section h2")], ["Use", "Backlog", "Backlog"]
        )
        heights = browser.evaluate("[...document.querySelectorAll('polyline')].map(e => e.getBBox().height)")
        self.assertEqual([height > 100 for height in heights], [True] * 6)
        browser.resize(500, 800)
        self.assertTrue(browser.evaluate("document.documentElement.scrollWidth <= innerWidth"))
        self.assertEqual(browser.complaints(), [])
