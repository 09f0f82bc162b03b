"""The page of `scoria simulate -o html` in a browser."""

import re

from lab import Object, objects
from lab.browser import BACKSPACE, ENTER, TAB
from server.view.page_case import PageCase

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


class ViewTest(PageCase):
    def focus(self) -> str:
        return str(self.browser.evaluate("document.activeElement.id"))

    def test_queues_show_their_use_against_the_tightest_limit(self) -> None:
        self.show(small_cluster())
        self.picture("queues")
        self.assertEqual(self.browser.texts("h2"), ["root", "default", "org", "team", "lost"])
        _, _, org, team, lost = self.browser.texts(".queue")
        self.assertIn(f"{GPU} 3 / 3 requests own capability", org)
        self.assertIn(f"{GPU} 3 / 3 requests capability of org", team)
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

    def test_pods_that_have_ended_are_listed(self) -> None:
        self.show(
            [objects.node("n"), objects.pod("p", {"cpu": 1}, activeDeadlineSeconds=60)],
            "tab=ended",
            "--for=1h",
        )
        self.assertEqual(
            self.browser.texts("#list tbody tr"),
            ["default/p default n its activeDeadlineSeconds ran out at 2026-01-01T00:01:00Z"],
        )

    def test_waiting_jobs_show_their_reasons(self) -> None:
        self.show(small_cluster(), "tab=waiting")
        self.picture("waiting")
        rows = {row.split()[0]: row for row in self.browser.texts("#list tbody tr")}
        self.assertIn(f"quota queue org: {GPU} needs 1, has 0 left of capability 3", rows["default/slice-3"])
        self.assertIn("2 0 / 2 nodes gang of 2 has room for 0: 0 of 3 nodes fit", rows["default/big"])
        self.assertIn("gated the pod has scheduling gates", rows["default/gated"])
        self.assertIn("its schedulerName is other", rows["default/theirs"])
        self.browser.click("#only-quota")
        self.assertEqual(self.browser.texts("#list tbody b"), ["default/slice-3"])

    def test_evicted_pods_are_listed(self) -> None:
        low = objects.pod("low", {"cpu": 64}, nodeName="a", priority=1)
        self.show([objects.node("a"), low, objects.pod("high", {"cpu": 64}, priority=9)], "tab=evicted")
        (row,) = self.browser.texts("#list tbody tr")
        self.assertRegex(row, "^default/low default a .*default/high")

    def test_the_keyboard_reaches_everything(self) -> None:
        self.show(small_cluster())
        self.browser.press(TAB)
        self.assertEqual(self.browser.texts("#models :focus"), [GPU])
        self.browser.press(TAB * (len(self.browser.texts("#models a")) - 1))
        stops = []
        for _ in range(5):
            self.browser.press(TAB)
            stops.append(self.focus())
        self.assertEqual(stops, ["tab-queues", "tab-nodes", "tab-waiting", "search", "only-borrowers"])
        self.browser.press(TAB + TAB + ENTER)
        self.assertEqual((self.browser.texts("h2"), self.focus()), (["root", "lost"], "fold-root"))
        self.browser.press("/team" + TAB * 4 + ENTER)
        self.assertEqual(
            (self.browser.texts("#list tbody b"), self.focus()), (["default/slice-3"], "tab-waiting")
        )
        self.assertEqual(self.browser.texts("#in-queue"), ["in queue team ×"])  # noqa: RUF001

    def test_search_finds_any_pod_from_any_tab(self) -> None:
        items = [
            *small_cluster(),
            objects.pod("slice-10", nodeName="gpu-10"),
            objects.pod("slice", nodeName="plain"),
        ]
        cases = {
            "slice": (".node:first-child li.found > :first-child", "default/slice"),
            "default/slice-1": (".node:first-child .pods .found > :first-child", "default/slice-1"),
            "default/big-1": ("td.subject p", "has pod default/big-1"),
            "theirs": ("#list tbody b", "default/theirs"),
        }
        page = self.show(items)
        for start in ("tab=queues", "tab=nodes&node=gpu-10&only=in+trouble", "tab=waiting&queue=team"):
            for words, (selector, expected) in cases.items():
                with self.subTest(start=start, words=words):
                    self.browser.open(f"{page.as_uri()}#{start}")
                    self.browser.press(f"/{words}")
                    self.assertEqual(self.browser.texts(selector), [expected])
        self.browser.open(f"{page.as_uri()}#tab=queues")
        self.browser.press("/big")
        self.browser.click("#tab-queues")
        self.assertEqual(self.browser.texts(".empty"), ["Nothing here matches. Waiting has 1."])
        self.browser.open(f"{page.as_uri()}#tab=queues")
        self.browser.press("/big" + BACKSPACE * 3)
        self.assertEqual(self.browser.texts("[aria-current=page]"), ["Queues 5"])

    def test_a_nodes_link_leads_to_that_node_alone(self) -> None:
        items = [objects.node(name) for name in ("n1", "n10", "n11")]
        items += [
            objects.pod("low", {"cpu": 64}, nodeName="n1", priority=1),
            objects.pod("about-n1", nodeName="n10"),
        ]
        items.append(
            objects.pod("high", {"cpu": 64}, priority=9, nodeSelector={"kubernetes.io/hostname": "n1"})
        )
        self.show(items, "tab=evicted")
        self.browser.click("td:nth-child(3) a")
        self.assertEqual(self.browser.texts("h2"), ["n1"])
        self.browser.click("#in-node")
        self.assertEqual(self.browser.texts("h2"), ["n1", "n10", "n11"])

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
        self.assertCountEqual(self.browser.texts(".card li .name"), [f"default/{name}" for name in names])
        self.assertTrue(self.browser.evaluate("document.documentElement.scrollWidth <= innerWidth"))
        self.browser.click("#tab-waiting")
        reasons = [f"queue queue no {name} does not exist" for name in names]
        self.assertCountEqual(self.browser.texts("#list td:last-child"), reasons)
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
