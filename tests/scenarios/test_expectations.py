"""`scoria test`: each kind of expectation can both hold and fail, and a faulty scenario never passes."""

import shutil
from pathlib import Path

from cli.test_commands import BINARY, CommandTest

CONFIG = """
plugin = [{ name = "gang" }, { name = "capacity" }]
device = [{ name = "nvidia" }]
"""
CLUSTER = """
apiVersion: v1
kind: Node
metadata:
  name: n1
  annotations: {hami.io/node-nvidia-register: "card,10,1000,100,NVIDIA-A10,0,true:"}
status: {allocatable: {cpu: "4", memory: 4Gi, pods: "9", nvidia.com/gpu: "10"}}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: q}
spec: {deserved: {cpu: 500m}}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: g, namespace: ml}
spec: {queue: q, minMember: 1}
---
apiVersion: v1
kind: Pod
metadata: {name: a, namespace: ml, annotations: {scheduling.k8s.io/group-name: g}}
spec:
  schedulerName: scoria
  containers: [{name: c, resources: {limits: {memory: 1Gi, nvidia.com/gpu: 1, nvidia.com/gpumem: 10}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: gated, namespace: ml}
spec: {schedulerName: scoria, schedulingGates: [{name: later}], containers: [{name: c}]}
"""
BOUND = '[[pods]]\nmatch = "ml/a"\nstate = "bound"\n'
PENDING = '[[pods]]\nmatch = "ml/g*"\nstate = "pending"\n'
QUEUE = '[[queues]]\nname = "q"\n'

# A table with a gap, a value that holds there, one that does not, and what is then said.
EXPECTATIONS = [
    ('[[pods]]\nstate = "bound"\nmatch = %s', '"m?/[ab]"', '"a"', 'no pod\'s namespace/name matches "a"'),
    ('[[pods]]\nmatch = "ml/a"\nstate = %s', '"bound"', '"running"', "not 0: ml/a is bound on n1"),
    ('[[pods]]\nstate = "bound"\nmatch = %s', '"*a"', '"*"', "not 1: ml/gated is pending (the pod"),
    ('[[pods]]\nmatch = "*"\nstate = "bound"\ncount = %s', "1", "0", "0 of * should be bound, not 1"),
    (BOUND + "count = %s", "1", "2", "2 of ml/a should be bound, not 1: no more pods match"),
    ('[[pods]]\nstate = "evicted"\ncount = 0\nmatch = %s', '"ml/*"', '"lm/*"', "no pod's"),
    (BOUND + "node = %s", '"n1"', '"n2"', "ml/a should be on n2, but is on n1"),
    (BOUND + "distinct_nodes = %s", "1", "2", "the number of nodes of ml/a should be 2, but is 1: n1"),
    (PENDING + "distinct_nodes = %s", "0", "1", "should be 1, but is 0"),
    (BOUND + "devices = %s", '["card"]', '["card", "other"]', "should be card, other, but are card"),
    (BOUND + "devices = %s", '["card"]', "[]", "the cards of ml/a should be none, but are card"),
    (BOUND + "distinct_devices = %s", "1", "0", "the number of cards of ml/a should be 0, but is 1"),
    (BOUND + "memory_mib = %s", "10", "11", "each grant of ml/a should have 11 MiB, but they have 10"),
    (PENDING + "%s", "devices = []", "memory_mib = 0", "but there is none"),
    (BOUND + 'annotations = { "hami.io/vgpu-node" = %s }', '"n1"', '"n"', 'should be "n", but is "n1"'),
    (BOUND + "annotations = { %s }", '"hami.io/vgpu-node" = "n1"', 'key = ""', "but is missing"),
    (PENDING + "reason_has = %s", '"gates"', '"doors"', 'have "doors", but is "the pod has scheduling'),
    ('[[groups]]\nphase = ["Running"]\nmatch = %s', '"ml/g"', '"ml/h"', "no PodGroup's namespace/name"),
    (
        '[[groups]]\nmatch = "ml/g"\nphase = %s',
        '["Inqueue", "Running"]',
        '["Pending", "Inqueue"]',
        "PodGroup ml/g should be Pending or Inqueue, but is Running",
    ),
    ("[[queues]]\ninqueue = { cpu = 0 }\nname = %s", '"q"', '"r"', 'there is no queue "r"'),
    (QUEUE + "allocated = { memory = %s }", '"1024Mi"', '"1G"', "allocated memory should be 1G, but is 1Gi"),
    (QUEUE + "allocated = { pods = %s }", "1.0", "0.5", "queue q: allocated pods should be 0.5, but is 1"),
    (QUEUE + "inqueue = { cpu = %s }", "0", "1", "inqueue cpu should be 1, but is 0"),
    (QUEUE + "deserved = { cpu = %s }", '"0.5"', '"500"', "deserved cpu should be 500, but is 500m"),
]

FAULTY_FILES = [
    ("", "1: the file expects nothing"),
    ("pods = []", "1: the file expects nothing"),
    ("\n[[pod]]", '2: unknown key "pod" at the top level; did you mean "pods"?'),
    ("[pods]", "1: write each pods under [[pods]]"),
    (BOUND + "node = n1", "4: not valid TOML"),
    (BOUND + 'nodes = "n1"', '4: unknown key "nodes" in [[pods]]; did you mean "node"?'),
    (BOUND + '[[pods]]\nmatch = "*"', "4: [[pods]] lacks the key state"),
    ('[[pods]]\nstate = "bound"', "1: [[pods]] lacks the key match"),
    ('[[pods]]\nstate = "Bound"', '2: unknown state "Bound"; did you mean "bound"?'),
    (BOUND + "count = -1", "4: count must be an integer"),
    (BOUND + 'count = 0\nnode = "n1"', "5: node expects nothing, since count = 0"),
    (BOUND + 'reason_has = ""', "4: reason_has must not be empty"),
    (BOUND + "annotations = {}", "4: annotations is empty, so it expects nothing"),
    (BOUND + 'devices = ["card", "card"]', '4: "card" is listed twice'),
    ('[[groups]]\nmatch = "*"', "1: [[groups]] lacks the key phase"),
    ('[[groups]]\nphases = ["Running"]', '2: unknown key "phases" in [[groups]]'),
    ("[[groups]]\nphase = []", "2: phase must list at least one"),
    ('[[groups]]\nphase = ["InQueue"]', '2: unknown phase "InQueue"; did you mean "Inqueue"?'),
    (QUEUE, "1: [[queues]] expects nothing"),
    (QUEUE + "alocated = { cpu = 0 }", '3: unknown key "alocated" in [[queues]]'),
    (QUEUE + "allocated = {}", "3: allocated is empty"),
    (QUEUE + 'allocated = { memory = "1GB" }', '3: memory: "1GB" is not a quantity'),
]


class Scenarios(CommandTest):
    def scenario(self, name: str, expectations: str = BOUND) -> Path:
        folder = self.folder / name
        folder.mkdir(parents=True, exist_ok=True)
        for file, text in (("scoria.toml", CONFIG), ("cluster.yaml", CLUSTER), ("expect.toml", expectations)):
            (folder / file).write_text(text)
        return folder

    def test_each_expectation_can_hold_and_fail(self) -> None:
        for table, right, wrong, complaint in EXPECTATIONS:
            with self.subTest(table % wrong):
                self.scenario("right", table % right)
                self.scenario("wrong", "\n" + table % wrong)
                result = self.scoria("test", "wrong", "right")
                self.assertEqual((result.returncode, result.stderr), (1, "scoria: 1 of 2 scenarios failed\n"))
                self.assertRegex(result.stdout, r"\AFAIL  wrong\n +wrong/expect.toml:2: .*\nok    right\n\Z")
                self.assertIn(complaint, result.stdout)

    def test_a_faulty_file_is_an_error_with_its_line(self) -> None:
        for text, message in FAULTY_FILES:
            with self.subTest(text):
                self.scenario("s", text)
                self.assert_refused(["test", "s"], f"s/expect.toml:{message}")

    def test_a_missing_file_is_an_error(self) -> None:
        for file in ("expect.toml", "scoria.toml", "cluster.yaml"):
            (self.scenario("all/s") / file).unlink()
            self.assert_refused(["test", "all"], f"all/s/{file}")

    def test_it_finds_scenarios_at_any_depth(self) -> None:
        for name in ("all/b", "all/a/deep", "all/b/inside", "elsewhere"):
            self.scenario(name)
        (self.folder / "all/circle").symlink_to(".")
        (self.folder / "all/link").symlink_to("../elsewhere")
        self.assertEqual(
            self.output("test", "all"),
            "ok    all/a/deep\nok    all/b\nok    all/link\n3 of 3 scenarios passed\n",
        )

    def test_a_folder_without_scenarios_is_an_error(self) -> None:
        self.scenario("s")
        (self.folder / "empty").mkdir()
        self.assert_refused(["test", "s", "empty"], "no scenario in empty")
        self.assert_refused(["test", "absent"], '"absent": No such file')
        self.assert_refused(["test", "s/expect.toml"], "Not a directory")

    def test_plugin_dirs_are_searched_first(self) -> None:
        (self.scenario("s") / "scoria.toml").write_text(CONFIG + '[scheduler]\nplugin_dirs = ["."]')
        (self.folder / "s/gang.so").write_text("not a plugin")
        self.assert_refused(["test", "s"], "gang.so")
        (self.folder / "mine").mkdir()
        shutil.copy(BINARY.parent / "../lib/scoria/plugins/gang.so", self.folder / "mine")
        self.assertIn("1 of 1 scenarios passed", self.output("test", "--plugin-dir", "mine", "s"))
        self.assert_refused(["test", "--plugin-dir", "mien", "s"], '"mien" is not a folder')
