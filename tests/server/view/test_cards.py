"""The view counts physical cards, and shows who has them now, has had them and will have them."""

import os

from lab import Object, dra, objects, view
from lab.mixed_cluster import GPU, NO_BACKENDS, MixedCluster
from server.view.page_case import PageCase

HOUR = 3600


def states(free: float = 0, used: float = 0, reserved: float = 0, unusable: float = 0) -> dict[str, float]:
    return {"free": free, "used": used, "reserved": reserved, "unusable": unusable}


def h100_node(name: str, cards: int = 8) -> Object:
    return objects.node(name, {GPU: cards}, labels={f"{GPU}.product": "H100"})


def planned_cluster() -> list[Object]:
    """The gang needs both nodes whole, and gets them when the pods on them reach their limits."""
    repaired = h100_node("c", 4)
    repaired["metadata"]["annotations"]["scoria/maintenance"] = "2026-01-01T00:00:00Z/2026-01-01T03:00:00Z"
    return [
        objects.queue("research"),
        objects.queue("serving"),
        h100_node("a"),
        h100_node("b"),
        repaired,
        objects.pod("short", {GPU: 6}, queue="serving", nodeName="a", activeDeadlineSeconds=HOUR),
        objects.pod("long", {GPU: 3}, queue="serving", nodeName="b", activeDeadlineSeconds=2 * HOUR),
        objects.pod_group("train", 2, queue="research"),
        *(objects.pod(f"worker-{index}", {GPU: 8}, group="train") for index in range(2)),
    ]


class CardsTest(PageCase):
    def without_backends(self) -> str:
        file = self.browser.folder / "no-backends.toml"
        file.write_text(NO_BACKENDS)
        return f"--config={file}"

    def usage(self) -> dict[str, float]:
        hours = view.figures(self.browser, ".series td:nth-child(2)")
        return dict(zip(self.browser.texts(".series td.subject"), hours, strict=True))

    def test_totals_equal_independent_sums(self) -> None:
        first, _, last = os.environ.get("SCORIA_SEEDS", "0-1").partition("-")
        for seed in range(int(first), int(last or first) + 1):
            cluster = MixedCluster(seed)
            for words in ([], [self.without_backends()]):
                with self.subTest(seed=seed, words=words):
                    self.show(cluster.objects, "", "--for=10h", *words)
                    self.picture("mixed")
                    view.check_totals(self, self.browser, cluster)
                    self.browser.click("#tab-usage")
                    self.check_hours(cluster, 10)

    def check_hours(self, cluster: MixedCluster, hours: int) -> None:
        """Accounting rounds each pod down to a thousandth of a card."""
        shown = self.usage()
        slack = 0.01 + hours * sum(item["kind"] == "Pod" for item in cluster.objects) / 1000
        for label, state in (("Idle: no demand", "free"), ("Unusable", "unusable")):
            cards = sum(each[state] for each in cluster.by_model().values())
            self.assertAlmostEqual(shown.get(label, 0), float(hours * cards), delta=slack, msg=label)
        self.assertAlmostEqual(shown["Queue a"], float(hours * cluster.used_by("a")), delta=slack)

    def test_a_card_counts_once_and_an_unhealthy_one_in_use_is_used(self) -> None:
        node = objects.nvidia_node("n", 3, memory=1000)
        key = "hami.io/node-nvidia-register"
        node["metadata"]["annotations"][key] = node["metadata"]["annotations"][key].replace(
            "true", "false", 1
        )
        items = [node]
        for index, (card, memory, cores) in enumerate([(0, 1000, 0), (1, 800, 10), (1, 100, 80)]):
            limits = {GPU: 1, "nvidia.com/gpumem": memory, "nvidia.com/gpucores": cores}
            record = {"hami.io/vgpu-devices-allocated": f"n-NVIDIA-{card},NVIDIA,{memory},{cores}:;"}
            items.append(objects.pod(f"p{index}", limits, annotations=record, nodeName="n"))
        self.show(items)
        self.assertEqual(view.cards_by_model(self.browser), {"NVIDIA A100-SXM4-40GB": states(free=1, used=2)})

    def test_a_node_whose_tenant_has_unknown_cards_has_none_free(self) -> None:
        self.show([objects.nvidia_node("n", 4), objects.pod("p", {GPU: 1}, nodeName="n")])
        self.assertEqual(
            view.cards_by_model(self.browser), {"NVIDIA A100-SXM4-40GB": states(used=1, unusable=3)}
        )

    def test_other_vendors_count_without_a_backend(self) -> None:
        garbled = h100_node("garbled", 2)
        garbled["metadata"]["annotations"]["hami.io/node-nvidia-register"] = '[{"count": -1}, 7, {'
        config = self.browser.folder / "bare.toml"
        config.write_text('[[plugin]]\nname = "gang"\n')
        items = [
            objects.ascend_node("shared", cards=2),
            objects.with_cards(objects.node("commas"), "DCU", 3, memory=1024, splits=4),
            objects.node("plain", {"huawei.com/Ascend910": 8, "rdma/hca": 100}),
            garbled,
        ]
        self.show(items, "", f"--config={config}")
        free = {model: each["free"] for model, each in view.cards_by_model(self.browser).items()}
        self.assertEqual(
            free, {"Ascend910B3": 2, "DCU": 3, "huawei.com/Ascend910": 8, "H100": 2, "All models": 15}
        )

    def test_a_shareable_device_is_one_card_and_a_taint_rule_makes_one_unusable(self) -> None:
        driver = "gpu.example.com"
        memory = {"value": "40Gi", "requestPolicy": {"default": "10Gi", "validValues": ["10Gi"]}}
        shared = {"allowMultipleAllocations": True, "capacity": {"memory": memory}}
        devices = [
            {"name": name, "attributes": {"model": {"string": "X"}}, **shared} for name in ("d0", "d1")
        ]
        self.show(
            [
                objects.node("n"),
                dra.device_class(driver),
                dra.resource_slice("n", driver, devices, nodeName="n"),
                dra.taint_rule("sick", {"key": "k", "effect": "NoSchedule"}, {"device": "d1"}),
                dra.claim("c", dra.exactly("r", driver)),
                objects.pod("p", resourceClaims=dra.claiming("c")),
            ]
        )
        self.assertEqual(view.cards_by_model(self.browser), {"X": states(free=0.75, used=0.25, unusable=1)})

    def test_queues_show_cards_and_memory_and_never_slots_as_cards(self) -> None:
        self.show(None)
        self.picture("demo")
        root = self.browser.texts(".queue")[0]
        self.assertIn(f"{GPU} 4.7 / 6 cards", root)
        self.assertIn("nvidia.com/gpumem 368Gi / 480Gi", root)
        self.assertIn("iluvatar.ai/BI-V150.vMem 8Gi / 32Gi", root)

        sliced = objects.node("n", {GPU: 8}, labels={f"{GPU}.replicas": "4"})
        self.show([sliced, objects.pod("p", {GPU: 2})])
        self.assertRegex(self.browser.texts(".queue")[0], f"0.5 cards.*{GPU} 2 / 8 slots")

    def test_borrowers_and_lenders_are_marked(self) -> None:
        shares = {"over": 2, "idle": 6, "guarded": 2, "even": 1}
        items = [h100_node("n", 16), objects.queue("none")]
        items += [objects.queue(name, deserved={GPU: cards}) for name, cards in shares.items()]
        items[-2]["spec"]["guarantee"] = {"resource": {GPU: 2}}
        items += [
            objects.pod(name, {GPU: cards}, queue=name)
            for name, cards in [("over", 5), ("none", 1), ("even", 1)]
        ]
        self.show(items)
        self.picture("lending")
        rows = dict(zip(self.browser.texts(".queue h2"), self.browser.texts(".queue"), strict=True))
        self.assertIn("deserves 2, borrows 3", rows["over"])
        self.assertIn("no share, borrows 1", rows["none"])
        self.assertIn("deserves 6, lends up to 6", rows["idle"])
        self.assertEqual(self.browser.texts(".queue:has(.badge.lends) h2"), ["idle"])
        self.browser.click("#only-borrowers")
        self.assertEqual(self.browser.texts(".queue h2"), ["none", "over"])

        self.show(items[:-3])
        self.assertEqual(self.browser.texts(".badge.lends, .badge.borrows"), [])
        self.assertIn("can lend 6", self.browser.texts("#list")[0])

    def test_reservations_and_maintenance_are_drawn_on_one_axis(self) -> None:
        self.show(planned_cluster(), "tab=schedule")
        self.assertEqual(view.cards_by_model(self.browser), {"H100": states(used=9, reserved=7, unusable=4)})
        repair, train = self.browser.texts(".booking")
        self.assertEqual(repair, "Maintenance 00:00 to 03:00 UTC 4 cards on c")
        self.assertRegex(
            train, r"^default/train reservation research starts by 02:00\S* UTC, in 2h 16 cards on a, b$"
        )
        widths = self.browser.evaluate(
            "[...document.querySelectorAll('.track > :first-child')].map(e => e.offsetWidth)"
        )
        self.assertAlmostEqual(widths[1] / widths[0], 2 / 3, delta=0.01)
        self.browser.click("#tab-nodes")
        a, _, c = self.browser.texts(".node")
        self.assertRegex(a, "H100 6 / 8 cards 2 reserved .*Reserved for default/train: starts by 02:00")
        self.assertRegex(c, "under maintenance H100 0 / 4 cards 4 unusable")

    def test_reserved_slots_count_as_their_part_of_a_card_now_and_over_time(self) -> None:
        items = [
            objects.node("n", {GPU: 16}, labels={f"{GPU}.replicas": "4", f"{GPU}.product": "T4"}),
            objects.pod("first", {"cpu": 64}, nodeName="n", activeDeadlineSeconds=2 * HOUR),
            objects.pod("next", {"cpu": 1, GPU: 2}),
        ]
        self.show(items, "tab=usage", "--for=1h")
        self.assertEqual(view.cards_by_model(self.browser), {"T4": states(free=3.5, reserved=0.5)})
        self.assertEqual(self.usage()["Idle: reserved for waiting jobs"], 0.5)

    def test_usage_is_drawn_over_time(self) -> None:
        self.show(planned_cluster(), "tab=usage", "--for=4h")
        expected = {
            "Queue research": 16 * 2,
            "Queue serving": 6 * 1 + 3 * 2,
            "Idle: reserved for waiting jobs": 7 * 1 + 13 * 1,
            "Idle: no demand": 4 * 1,
            "Unusable": 4 * 3,
        }
        self.assertEqual(self.usage(), expected)
        # The gang holds 16 of the 20 cards for the second half of the time.
        inside = "arguments[0].map(([x, y]) => document.querySelector('path.queue-0').isPointInFill({x, y}))"
        self.assertEqual(
            self.browser.evaluate(inside, [[490, 99], [510, 21], [510, 19]]), [False, True, False]
        )

    def test_a_long_history_keeps_its_sums_and_few_series(self) -> None:
        items = [
            objects.node("n", {GPU: 1000, "pods": 1000}),
            *(objects.queue(f"q{index}") for index in range(9)),
        ]
        items += [
            objects.pod(f"p{end}", {GPU: 1}, queue=f"q{end % 9}", activeDeadlineSeconds=36 * end)
            for end in range(1, 1001)
        ]
        self.show(items, "tab=usage", "--for=10h")
        used = {label: hours for label, hours in self.usage().items() if not label.startswith("Idle")}
        self.assertEqual((len(used), list(used)[-1]), (7, "Other queues"))
        self.assertAlmostEqual(sum(used.values()), 1000 * 1001 / 2 / 100)

    def test_everything_can_be_read_at_any_width(self) -> None:
        self.addCleanup(self.browser.set_viewport, None)
        name = "a-pod-with-the-long-name-that-a-controller-gives-it-7d9f8c6b5-x2x4z"
        items = [
            *planned_cluster(),
            objects.nvidia_node("shared", 2),
            objects.pod(
                name, {GPU: 1, "nvidia.com/gpumem": 1024}, nodeSelector={"kubernetes.io/hostname": "shared"}
            ),
            objects.pod(f"{name}-waits", {"cpu": 65}),
        ]
        self.show(items, "", "--for=90m")
        for screen, width in view.WIDTHS.items():
            self.browser.set_viewport((width, 900))
            for tab in ("queues", "nodes", "waiting", "schedule", "usage", "ended"):
                with self.subTest(screen=screen, tab=tab):
                    self.browser.click(f"#tab-{tab}")
                    self.picture(f"{screen}-{tab}")
                    self.assertEqual(view.cut_off(self.browser), [])
