"""The page of `scoria simulate -o html` in a browser. SCORIA_SCREENSHOTS names a folder for pictures."""

import json
import os
import re
import unittest
from pathlib import Path
from typing import ClassVar

from lab import Object, objects, programs
from lab.browser import ENTER, TAB, Browser, require_browser
from lab.process import run

GPU = "nvidia.com/gpu"
SLICE = {"cpu": 1, GPU: 1, "nvidia.com/gpumem": 10240, "nvidia.com/gpucores": 25}


def small_cluster() -> list[Object]:
    sick = objects.with_cards(objects.node("gpu-10"), "NVIDIA", 1, memory=1024, splits=2, health=False)
    return [
        objects.queue("org", capability={GPU: 3}),
        objects.queue("team", parent="org", capability={"cpu": 8}),
        objects.queue("lost", parent="nowhere"),
        objects.nvidia_node("gpu-2", 2),
        sick,
        objects.node("plain", {GPU: 4}, unschedulable=True),
        *(objects.pod(f"slice-{index}", SLICE, queue="team") for index in range(4)),
        objects.pod_group("big", 2),
        *(objects.pod(f"big-{index}", {"cpu": 65}, group="big") for index in range(2)),
        objects.pod("gated", schedulingGates=[{"name": "hold"}]),
        objects.pod("theirs", schedulerName="other"),
    ]


def contrast(a: str, b: str) -> float:
    """As WCAG defines it, of two colours like "rgb(1, 2, 3)"."""

    def luminance(colour: str) -> float:
        parts = [int(part) / 255 for part in re.findall(r"\d+", colour)]
        linear = [part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts]
        return float(0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05)

    return max(luminance(a), luminance(b)) / min(luminance(a), luminance(b))


class ViewTest(unittest.TestCase):
    browser: ClassVar[Browser]

    @classmethod
    def setUpClass(cls) -> None:
        require_browser()
        cls.browser = cls.enterClassContext(Browser())

    def tearDown(self) -> None:
        self.assertEqual(self.browser.complaints(), [])

    def show(self, items: list[Object] | None, place: str = "") -> Path:
        """Without items, the built-in example."""
        page = self.browser.folder / "view.html"
        source = [] if items is None else ["-f", "-"]
        manifests = "\n".join(map(json.dumps, items or []))
        page.write_text(run([programs.scoria(), "simulate", "-o", "html", *source], manifests))
        self.browser.open(f"{page.as_uri()}#{place}")
        return page

    def picture(self, name: str) -> None:
        if folder := os.environ.get("SCORIA_SCREENSHOTS"):
            (Path(folder) / f"{name}.png").write_bytes(self.browser.screenshot())

    def focus(self) -> str:
        return str(self.browser.evaluate("document.activeElement.id"))

    def test_queues_show_their_use_against_the_tightest_limit(self) -> None:
        self.show(small_cluster())
        self.picture("queues")
        self.assertEqual(self.browser.texts("h2"), ["root", "default", "org", "team", "lost"])
        _, _, org, team, lost = self.browser.texts(".queue")
        self.assertIn(f"{GPU} 3 / 3 own capability", org)
        self.assertIn(f"{GPU} 3 / 3 capability of org", team)
        self.assertIn("cpu 3 / 8 own capability", team)
        self.assertIn("3 pods 1 waiting job", team)
        self.assertIn("has the parent nowhere, which does not exist", lost)
        self.assertEqual(
            self.browser.texts("#totals > div")[::3], ["Nodes 3 1 cordoned", "Pods waiting 5 in 4 jobs"]
        )

    def test_nodes_show_cards_and_tenants(self) -> None:
        self.show(small_cluster(), "tab=nodes")
        self.picture("nodes")
        self.assertEqual(self.browser.texts("h2"), ["gpu-2", "gpu-10", "plain"])
        cards = self.browser.texts(".card")
        for index in range(3):
            self.assertEqual(sum(f"default/slice-{index} new 10Gi, 25 cores" in card for card in cards), 1)
        for card in cards[:2]:
            tenants = card.count("default/slice")
            self.assertIn(f"NVIDIA A100-SXM4-40GB gpu-2-NVIDIA-{card[0]} {tenants} / 10 slots", card)
            self.assertIn(f"/ 40Gi cores {25 * tenants} / 100", card)
        self.assertIn("unhealthy", cards[2])
        self.assertRegex(self.browser.texts(".node")[2], f"cordoned.*{GPU} 0 / 4")
        self.browser.click("[id='only-in trouble']")
        self.assertEqual(self.browser.texts("h2"), ["gpu-10", "plain"])

    def test_waiting_jobs_show_their_reasons(self) -> None:
        self.show(small_cluster(), "tab=waiting")
        self.picture("waiting")
        rows = {row.split()[0]: row for row in self.browser.texts("tbody tr")}
        self.assertIn(f"quota queue org: {GPU} needs 1, has 0 left of capability 3", rows["default/slice-3"])
        self.assertIn("2 0 / 2 nodes gang of 2 has room for 0: 0 of 3 nodes fit", rows["default/big"])
        self.assertIn("gated the pod has scheduling gates", rows["default/gated"])
        self.assertIn("its schedulerName is other", rows["default/theirs"])
        self.browser.click("#only-quota")
        self.assertEqual(self.browser.texts("tbody b"), ["default/slice-3"])

    def test_evicted_pods_are_listed(self) -> None:
        low = objects.pod("low", {"cpu": 64}, nodeName="a", priority=1)
        self.show([objects.node("a"), low, objects.pod("high", {"cpu": 64}, priority=9)], "tab=evicted")
        (row,) = self.browser.texts("tbody tr")
        self.assertRegex(row, "^default/low default a .*default/high")

    def test_the_keyboard_reaches_everything(self) -> None:
        self.show(small_cluster())
        stops = []
        for _ in range(5):
            self.browser.press(TAB)
            stops.append(self.focus())
        self.assertEqual(stops, ["tab-queues", "tab-nodes", "tab-waiting", "search", "fold-root"])
        self.browser.press(ENTER)
        self.assertEqual((self.browser.texts("h2"), self.focus()), (["root", "lost"], "fold-root"))
        self.browser.press("/team" + TAB + TAB + ENTER)
        self.assertEqual((self.browser.texts("tbody b"), self.focus()), (["default/slice-3"], "tab-waiting"))
        self.assertEqual(self.browser.texts("#in-queue"), ["in queue team ×"])  # noqa: RUF001

    def test_hostile_names_stay_text(self) -> None:
        names = [
            "</script><script>document.title='taken'</script>",
            "<!--<script>",
            '"><img src=x onerror=alert(1)>',
            "{{script}}&amp;#tab=x",
            "__proto__",
            "long" * 100,
        ]
        items: list[Object] = []
        for name in names:
            host = objects.with_cards(
                objects.node(name), "NVIDIA", 1, memory=9, splits=1, type=name, id="<b>"
            )
            items += [host, objects.queue(name), objects.pod(name, {GPU: 1}, queue=name)]
            items.append(objects.pod(name, namespace="waits", queue=f"no {name}"))
        items.append(objects.node("a\u202eb\n"))
        self.show(items)
        missing = [f"no {name}" for name in names]
        self.assertCountEqual(self.browser.texts("h2"), ["root", "default", *names, *missing])
        self.browser.click("#tab-nodes")
        self.picture("hostile")
        self.assertCountEqual(self.browser.texts("h2"), [*names, r"a\u202eb\n"])
        self.assertCountEqual(self.browser.texts(".card li .clipped"), [f"default/{name}" for name in names])
        self.assertTrue(self.browser.evaluate("document.documentElement.scrollWidth <= innerWidth"))
        self.browser.click("#tab-waiting")
        reasons = [f"queue queue no {name} does not exist" for name in names]
        self.assertCountEqual(self.browser.texts("td:last-child"), reasons)
        self.assertEqual(self.browser.evaluate("document.querySelectorAll('script, img').length"), 2)
        self.assertEqual(self.browser.evaluate("document.title"), "Waiting · Scoria")

    def test_its_policy_refuses_other_scripts_and_all_requests(self) -> None:
        page = self.show(None)
        self.assertEqual(self.browser.evaluate("performance.getEntriesByType('resource')"), [])
        (page.parent / "other.css").write_text("h1 { display: none }")
        added = "<script>document.body.id = 'taken'</script><link rel=stylesheet href=other.css></body>"
        page.write_text(page.read_text().replace("</body>", added))
        self.browser.open(page.as_uri())
        self.assertEqual(self.browser.evaluate("document.body.id"), "")
        self.assertTrue(self.browser.evaluate("document.querySelector('h1').checkVisibility()"))
        self.assertEqual(sum("Content Security Policy" in line for line in self.browser.complaints()), 2)

    def test_text_is_legible_in_light_and_dark(self) -> None:
        self.addCleanup(self.browser.prefer, "light")
        self.show(small_cluster(), "tab=nodes")
        grounds = set()
        for scheme in ("light", "dark"):
            self.browser.prefer(scheme)
            self.picture(f"nodes-{scheme}")
            inks = self.browser.evaluate(
                "[...document.querySelectorAll('body *')].map(e => getComputedStyle(e).color)"
            )
            for selector in ("body", "#list"):
                ground = self.browser.evaluate(
                    "getComputedStyle(document.querySelector(arguments[0])).backgroundColor", selector
                )
                grounds.add(ground)
                self.assertEqual({ink for ink in inks if contrast(ink, ground) < 4.5}, set())
        self.assertEqual(len(grounds), 4)

    def test_a_large_cluster_is_paged_and_searched(self) -> None:
        items = [objects.nvidia_node(f"node-{index}", 8) for index in range(5000)]
        items += [objects.pod(f"pod-{index}", SLICE) for index in range(45_000)]
        items += [objects.pod(f"late-{index}", {"cpu": 65}) for index in range(5000)]
        page = self.show(items, "tab=nodes")
        self.picture("large")
        self.assertLess(page.stat().st_size, 8_000_000)
        self.assertEqual(self.browser.texts("#tabs a"), ["Queues 2", "Nodes 5,000", "Waiting 5,000"])
        self.assertLess(self.browser.evaluate("document.querySelectorAll('*').length"), 20_000)
        self.browser.press("]][]")
        self.assertEqual(self.browser.texts("h2"), [f"node-{index}" for index in range(40, 60)])
        self.browser.press("/POD-44999")
        self.assertEqual(len(self.browser.texts(".node")), 1)
        (card,) = self.browser.texts(".card.found")
        self.assertIn("default/pod-44999", card)
