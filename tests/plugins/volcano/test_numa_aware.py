"""The plugin numa-aware."""

from plugins.volcano.case import GPU, Object, PluginCase, container, node, pod

POLICY = "volcano.sh/numa-topology-policy"
SINGLE = "single-numa-node"
CROWDED = "with too little free within its NUMA nodes"
NEVER = "with NUMA nodes that could never align the pod"
A = node("a", 16, {GPU: 4})


def numatopology(policy: str, free: str = "4-7,10-15", name: str = "a", **spec: object) -> Object:
    """The cpus 0 to 7 are in one NUMA node, and 8 to 15 in another."""
    usual = {
        "policies": {"CPUManagerPolicy": "static", "TopologyManagerPolicy": policy},
        "numares": {"cpu": {"allocatable": free, "capacity": 16}},
        "cpuDetail": {str(cpu): {"core": cpu} | ({"numa": 1} if cpu > 7 else {}) for cpu in range(16)},
    }
    kind = {"apiVersion": "nodeinfo.volcano.sh/v1alpha1", "kind": "Numatopology"}
    return kind | {"metadata": {"name": name}, "spec": usual | spec}


def topology(policy: str, *free: Object, scope: str = "container") -> Object:
    """Each argument is what one NUMA node has free, of 8 cpus, 2 GPUs and 8Gi."""
    sizes = {"cpu": "8", GPU: "2", "memory": "8Gi"}
    zones = [
        [
            {"name": name, "capacity": sizes[name], "allocatable": sizes[name], "available": str(amount)}
            for name, amount in amounts.items()
        ]
        for amounts in free
    ]
    return {
        "apiVersion": "topology.node.k8s.io/v1alpha2",
        "kind": "NodeResourceTopology",
        "metadata": {"name": "a"},
        "attributes": [
            {"name": "topologyManagerPolicy", "value": policy},
            {"name": "topologyManagerScope", "value": scope},
        ],
        "zones": [{"name": f"node-{i}", "type": "Node", "resources": each} for i, each in enumerate(zones)],
    }


def fixed(cpu: float, gpus: int = 0) -> Object:
    return {"cpu": cpu, "memory": "1Gi"} | ({GPU: gpus} if gpus else {})


class NumaCase(PluginCase):
    plugin = "numa-aware"

    def fate(self, report: Object, limits: Object, policy: str = "", **spec: object) -> str:
        return self.fates(A, report, pod("p", limits, {POLICY: policy}, **spec))["p"]


class Policies(NumaCase):
    def test_without_the_plugin_a_pod_with_a_policy_waits(self) -> None:
        self.write('extends = "default"')
        fates = self.fates(A, *(pod(word, fixed(1), {POLICY: word}) for word in ("none", "best-effort")))
        self.assertEqual(fates["none"], "a")
        self.assertIn('needs the rule "NUMA policy", which no loaded plugin implements', fates["best-effort"])

    def test_it_needs_no_arguments(self) -> None:
        self.extend_default()
        self.assertEqual(self.fate(numatopology(SINGLE), fixed(6), SINGLE), "a")

    def test_a_volcano_task_passes_its_policy_on(self) -> None:
        template = {"spec": {"containers": [container("main", fixed(1))]}}
        task = {"name": "t", "replicas": 1, "topologyPolicy": SINGLE, "template": template}
        job = {"apiVersion": "batch.volcano.sh/v1alpha1", "kind": "Job", "metadata": {"name": "j"}}
        fates = self.fates(A, job | {"spec": {"schedulerName": "scoria", "tasks": [task]}})
        self.assertIn("without a NUMA report", fates["j-t-0"])

    def test_the_node_must_have_the_pods_policy(self) -> None:
        self.assertIn("with another NUMA policy", self.fate(numatopology("restricted"), fixed(1), SINGLE))
        unpinned = numatopology(SINGLE, policies={"TopologyManagerPolicy": SINGLE})
        self.assertIn("without the static cpu policy", self.fate(unpinned, fixed(1), SINGLE))
        self.assertEqual(self.fate(unpinned, fixed(12)), "a")

    def test_an_unknown_policy_is_named(self) -> None:
        self.assertIn(f"{POLICY} must be none,", self.fate(numatopology(SINGLE), fixed(1), "single"))

    def test_the_score_favours_few_numa_nodes(self) -> None:
        reports = [numatopology("best-effort"), numatopology("best-effort", "8-15", "b")]
        self.assert_points([A, node("b"), *reports, pod("p", fixed(8), {POLICY: "best-effort"})], a=50, b=100)

    def test_an_unreadable_report_closes_its_node_to_aligned_pods_alone(self) -> None:
        cases = {
            "spec.numares.cpu.allocatable is not a set": numatopology(SINGLE, "7-4"),
            "spec.cpuDetail has the key x": numatopology(SINGLE, cpuDetail={"x": {}}),
            "zone node-0: available of cpu is not a quantity": topology(SINGLE, {"cpu": "many"}),
            "17 NUMA nodes, and the limit is 16": topology(SINGLE, *[{"cpu": 8}] * 17),
            "topologyManagerPolicy must be none,": topology("strict", {"cpu": 8}),
        }
        for message, report in cases.items():
            with self.subTest(message):
                fates = self.fates(A, report, pod("p", fixed(1)), pod("q", {"cpu": 1}))
                self.assertIn("with an unreadable NUMA report", fates["p"])
                self.assertEqual(fates["q"], "a")
                self.assertIn(message, self.log)


class Alignment(NumaCase):
    def test_free_cpus_must_lie_together(self) -> None:
        for policy in ("best-effort", "restricted", SINGLE):
            for report in (numatopology(policy), topology(policy, {"cpu": 4}, {"cpu": 6})):
                with self.subTest(policy, kind=report["kind"]):
                    self.assertEqual(self.fate(report, fixed(6), policy), "a")
                    expected = "^a$" if policy == "best-effort" else CROWDED
                    self.assertRegex(self.fate(report, fixed(8), policy), expected)

    def test_only_restricted_lets_a_large_pod_span_numa_nodes(self) -> None:
        self.assertEqual(self.fate(numatopology("restricted"), fixed(10)), "a")
        self.assertIn(NEVER, self.fate(numatopology(SINGLE), fixed(10)))

    def test_any_pair_of_many_numa_nodes_will_do(self) -> None:
        for first, second in ((0, 1), (0, 3), (1, 2), (1, 3), (2, 3)):
            free = [{"cpu": 6 if zone in (first, second) else 5} for zone in range(4)]
            self.assertEqual(self.fate(topology("restricted", *free), fixed(12)), "a")
            self.assertIn(CROWDED, self.fate(topology("restricted", *free), fixed(13)))

    def test_only_whole_cpus_of_guaranteed_pods_are_pinned(self) -> None:
        for limits in (fixed(8.5), {"cpu": 8}):
            self.assertEqual(self.fate(numatopology(SINGLE), limits), "a")

    def test_reserved_cpus_are_not_free(self) -> None:
        report = numatopology(SINGLE, "0-7", resReserved={"cpu": "1500m"})
        self.assertEqual(self.fate(report, fixed(6)), "a")
        self.assertIn(CROWDED, self.fate(report, fixed(7)))

    def test_devices_and_memory_lie_with_the_cpus(self) -> None:
        report = topology(SINGLE, {"cpu": 8, GPU: 1, "memory": "2Gi"}, {"cpu": 2, GPU: 2, "memory": "8Gi"})
        self.assertEqual(self.fate(report, fixed(2, 2)), "a")
        self.assertIn(CROWDED, self.fate(report, fixed(4, 2)))
        self.assertIn(CROWDED, self.fate(report, {"cpu": 4, "memory": "4Gi"}))
        self.assertIn(NEVER, self.fate(report, {GPU: 3}))

    def test_restricted_needs_one_width_for_all_resources(self) -> None:
        report = topology("restricted", *[{"cpu": 8, GPU: 2}] * 2)
        self.assertEqual(self.fate(report, fixed(10, 4)), "a")
        self.assertIn(NEVER, self.fate(report, fixed(2, 4)))

    def test_the_scope_says_whether_containers_may_part(self) -> None:
        pair = [container(name, fixed(4)) for name in "xy"]
        by_container = topology(SINGLE, {"cpu": 4}, {"cpu": 6})
        self.assertEqual(self.fate(by_container, {}, containers=pair), "a")
        older = by_container | {"attributes": [], "topologyPolicies": ["SingleNUMANodePodLevel"]}
        for report in (topology(SINGLE, {"cpu": 4}, {"cpu": 6}, scope="pod"), older):
            self.assertIn(CROWDED, self.fate(report, {}, containers=pair))

    def test_an_init_containers_cpus_are_reused_and_a_sidecars_are_not(self) -> None:
        report = topology(SINGLE, {"cpu": 4}, {"cpu": 6})
        init = container("init", fixed(6))
        self.assertEqual(self.fate(report, fixed(6), initContainers=[init]), "a")
        self.assertIn(
            CROWDED, self.fate(report, fixed(6), initContainers=[init | {"restartPolicy": "Always"}])
        )
        self.assertIn(CROWDED, self.fate(report, fixed(6), initContainers=[container("init", fixed(1))]))

    def test_the_fuller_kind_of_report_wins(self) -> None:
        reports = [numatopology(SINGLE), topology(SINGLE, {"cpu": 8}, {"cpu": 8})]
        self.assertEqual(self.fates(A, *reports, pod("p", fixed(8)))["p"], "a")


class Lag(NumaCase):
    def test_pods_placed_since_the_report_count(self) -> None:
        fates = self.fates(A, numatopology(SINGLE), *(pod(name, fixed(4)) for name in "pqr"))
        self.assertEqual((fates["p"], fates["q"]), ("a", "a"))
        self.assertIn(CROWDED, fates["r"])

    def test_a_running_pod_counts_once_whether_or_not_the_report_has_it(self) -> None:
        old = pod("old", fixed(5), nodeName="a")
        for free in (3, 8):
            report = topology(SINGLE, {"cpu": free}, {"cpu": 8})
            fates = self.fates(A, report, old, pod("p", fixed(5)), pod("q", fixed(5)), pod("r", fixed(3)))
            self.assertEqual((fates["p"], fates["r"]), ("a", "a"))
            self.assertNotEqual(fates["q"], "a")

    def test_eviction_frees_a_numa_node(self) -> None:
        olds = [pod(name, fixed(3), nodeName="a") for name in "xy"]
        fates = self.fates(A, topology(SINGLE, {"cpu": 5}, {"cpu": 5}), *olds, pod("p", fixed(8), priority=9))
        self.assertEqual(fates, {"x": "evicted", "y": "evicted", "p": "a"})

    def test_one_victim_will_do_where_the_report_says_what_it_holds(self) -> None:
        held = [
            {"uid": uid, "containerAllocations": [{"allocations": {"cpu": cpus}}]}
            for uid, cpus in (("x", "0-2"), ("y", "8-10"))
        ]
        report = numatopology(SINGLE, "3-7,11-15", podAllocations=held)
        olds = [pod("x", fixed(3), nodeName="a", priority=20), pod("y", fixed(3), nodeName="a")]
        fates = self.fates(A, report, *olds, pod("p", fixed(8), priority=9))
        self.assertEqual(fates, {"x": "a", "y": "evicted", "p": "a"})
