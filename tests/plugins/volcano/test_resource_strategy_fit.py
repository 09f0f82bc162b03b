"""The plugin resource-strategy-fit."""

import json

from plugins.volcano.case import GPU, Object, PluginCase, node, pod

TYPE = "volcano.sh/resource-strategy-scoring-type"
WEIGHTS = "volcano.sh/resource-strategy-weight"
HALF_USED = [node("a", 64, {GPU: 8}), pod("old", {"cpu": 16, GPU: 4}, nodeName="a")]
KEEPS_CPU = f"keeping its cpu for idle {GPU}"


def sharing_node(name: str, cpu: int, cards: int) -> Object:
    card = {"count": 10, "devmem": 1000, "devcore": 100, "type": "NVIDIA-X", "health": True}
    made = node(name, cpu, {GPU: 10 * cards})
    register = json.dumps([card | {"id": f"card-{i}"} for i in range(cards)])
    made["metadata"]["annotations"] = {"hami.io/node-nvidia-register": register}
    return made


class Scores(PluginCase):
    plugin = "resource-strategy-fit"

    def test_it_spreads_cpu_and_memory_without_arguments(self) -> None:
        cluster = [*HALF_USED, node("b"), pod("p", {"cpu": 16, "memory": "64Gi"})]
        self.assert_points(cluster, a=62.5, b=75)
        self.extend_default()
        self.assertIn(self.fates(*cluster)["p"], ("a", "b"))

    def test_each_resource_has_its_own_type_and_weight(self) -> None:
        self.configure(f'resources = {{ "{GPU}" = {{ type = "MostAllocated", weight = 2 }}, cpu = {{}} }}')
        self.assert_points([*HALF_USED, pod("p", {"cpu": 8, GPU: 2})], a=70.8)

    def test_an_exact_name_wins_and_then_the_longest_prefix(self) -> None:
        prefixes = '"nvidia.com/*" = { type = "MostAllocated" }, "nvidia.*" = {}'
        for table, points in ((prefixes, 75), (f'{prefixes}, "{GPU}" = {{}}', 25)):
            self.configure(f"resources = {{ {table} }}")
            self.assert_points([*HALF_USED, pod("p", {"cpu": 8, GPU: 2})], a=points)

    def test_a_pods_annotations_replace_the_table(self) -> None:
        own = {TYPE: "MostAllocated", WEIGHTS: json.dumps({"cpu": 1, GPU: 3})}
        self.assert_points([*HALF_USED, pod("p", {"cpu": 16, GPU: 4}, own)], a=87.5)

    def test_unreadable_annotations_score_nothing_and_are_logged(self) -> None:
        for own, key in (({TYPE: "MostAllocated", WEIGHTS: "{"}, WEIGHTS), ({TYPE: "Most"}, TYPE)):
            self.assert_points([*HALF_USED, pod("p", {"cpu": 16}, own)], a=0)
            self.assertIn(f"Pod default/p: {key} must be", self.log)

    def test_sra_prefers_nodes_without_scarce_resources_and_then_busy_ones(self) -> None:
        self.configure('fit_weight = 0\nsra = { enable = true, resources = "x.io/a, x.io/b" }')
        cluster = [
            node("neither"),
            node("one", more={"x.io/a": 2}),
            node("busy", more={"x.io/a": 2}),
            node("both", more={"x.io/a": 2, "x.io/b": 2}),
            pod("old", {"x.io/a": 2}, nodeName="busy"),
            pod("p", {"cpu": 1}),
        ]
        self.assert_points(cluster, neither=100, busy=75, one=50, both=0)

    def test_the_parts_count_by_their_weights(self) -> None:
        self.configure(f'fit_weight = 1\nsra = {{ enable = true, resources = ["{GPU}"], weight = 3 }}')
        self.assert_points([node("a"), pod("p", {"cpu": 32})], a=87.5)

    def test_a_bad_argument_is_named(self) -> None:
        cases = {
            'resources = { cpu = { type = "Most" } }': "cpu.type must be MostAllocated or LeastAllocated",
            "resources = { cpu = 1 }": "cpu must be a table",
            'resources = { "a*b" = {} }': "a*b may have one * only",
            "sra = { enabled = true }": "enabled is unknown; the keys are enable,",
            "sra = { enable = true }": "resources must name at least one resource",
            'proportional = { enable = true, resources = "a", resourceProportion = { "a.cpu" = -1 } }': (
                "resourceProportion.a.cpu must be a number from 0"
            ),
        }
        for arguments, message in cases.items():
            with self.subTest(arguments):
                self.configure(arguments)
                self.assert_refused(["config", "check", "f.toml"], message)


class Proportional(PluginCase):
    plugin = "resource-strategy-fit"

    def setUp(self) -> None:
        super().setUp()
        self.configure(
            f'proportional = {{ enable = true, resources = "{GPU}", '
            f'resourceProportion = {{ "{GPU}.cpu" = 8, "{GPU}.memory" = 30 }} }}'
        )

    def test_idle_cards_keep_their_cpu(self) -> None:
        fates = self.fates(node("a", 74, {GPU: 8}), pod("p", {"cpu": 8}), pod("q", {"cpu": 8}))
        self.assertEqual(fates["p"], "a")
        self.assertIn(KEEPS_CPU, fates["q"])

    def test_memory_is_in_decimal_gigabytes(self) -> None:
        machine = node("a", more={GPU: 2, "memory": "100G"})
        self.assertEqual(self.fates(machine, pod("p", {"memory": "40G"}))["p"], "a")
        self.assertIn("keeping its memory", self.fates(machine, pod("p", {"memory": "40001M"}))["p"])

    def test_it_holds_for_a_pod_with_cards(self) -> None:
        machine = node("a", 74, {GPU: 8})
        self.assertEqual(self.fates(machine, pod("p", {"cpu": 18, GPU: 1}))["p"], "a")
        self.assertIn(KEEPS_CPU, self.fates(machine, pod("p", {"cpu": 19, GPU: 1}))["p"])

    def test_a_pod_within_its_share_runs_on_a_node_that_is_short(self) -> None:
        self.assertEqual(self.fates(node("a", 32, {GPU: 8}), pod("p", {"cpu": 8, GPU: 1}))["p"], "a")

    def test_a_shared_card_counts_once(self) -> None:
        fates = self.fates(sharing_node("a", 24, 2), pod("p", {"cpu": 8}), pod("q", {"cpu": 1}))
        self.assertEqual(fates["p"], "a")
        self.assertIn(KEEPS_CPU, fates["q"])

    def test_a_refused_pod_starts_once_a_frugal_one_takes_the_cards(self) -> None:
        fates = self.fates(node("a", 16, {GPU: 2}), pod("p", {"cpu": 8}), pod("q", {"cpu": 2, GPU: 2}))
        self.assertEqual(fates, {"p": "a", "q": "a"})

    def test_eviction_makes_room(self) -> None:
        old = pod("old", {"cpu": 8}, nodeName="a")
        fates = self.fates(node("a", 74, {GPU: 8}), old, pod("p", {"cpu": 8}, priority=9))
        self.assertEqual(fates, {"old": "evicted", "p": "a"})
