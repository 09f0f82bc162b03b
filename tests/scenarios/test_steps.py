"""`scoria test` with steps: what each action does, and the errors of a faulty one."""

import json
import re
import shutil
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from cli.test_commands import BINARY, CHECKOUT, CommandTest

Object = dict[str, Any]
FORGETFUL = BINARY.parents[1] / "test-plugins/scenarios/forgetful.so"


def item(api_version: str, kind: str, name: str, **fields: object) -> Object:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}


def node(name: str = "n1") -> Object:
    return item("v1", "Node", name, status={"allocatable": {"cpu": 4, "pods": 9}})


def spec(cpu: int, **fields: object) -> Object:
    container = {"name": "c", "resources": {"requests": {"cpu": cpu} if cpu else {}}}
    return {"schedulerName": "scoria", "containers": [container], **fields}


def pod(name: str, cpu: int = 4, **fields: object) -> Object:
    return item("v1", "Pod", name, spec=spec(cpu, **fields))


def workload(api_version: str, kind: str, **fields: object) -> Object:
    return item(api_version, kind, "w", spec={"template": {"spec": spec(2)}, **fields})


def step(*actions: str, **states: str) -> str:
    """Each keyword is a state, and its value the pods that must be in it."""
    tables = (
        f'[[steps.pods]]\nmatch = "default/{pods}"\nstate = "{state}"' for state, pods in states.items()
    )
    return "\n".join(("[[steps]]", *actions, *tables, ""))


APPLY = 'apply = ["more.yaml"]'
RESTART = "restart = true"
PODS = '[[pods]]\nmatch = "*"\nstate = "bound"\n'

FAULTY_FILES = [
    ("steps = []", "1: the file expects nothing"),
    ("[steps]", "1: write each steps under [[steps]]"),
    ("steps = [1]", "1: an item of steps must be a table"),
    (PODS + step(RESTART), "4: the last step expects nothing; add [[steps.pods]]"),
    (step(bound="a"), "1: the step does nothing; give it delete, apply, restart or wait"),
    (step("restart = false", bound="a"), "1: the step does nothing"),
    (step('restart = "yes"'), "2: restart must be true or false"),
    (step("restrat = true"), '2: unknown key "restrat" in [[steps]]; did you mean "restart"?'),
    (step("wait = 60"), '2: wait must be a duration of up to a year, such as "90s"'),
    (step('wait = "0s"'), "2: wait is zero"),
    (step('apply = "more.yaml"'), "2: apply must be a list"),
    (step("apply = []"), "2: apply is empty"),
    (step('apply = [\n"more.yaml",\n"absent.yaml"]'), "4: cannot apply s/absent.yaml: No such file"),
    (step('delete = ["default/a"]'), '2: "default/a" must be a kind and a name, such as "Pod default/a"'),
    (step(RESTART) + PODS, "3: [[pods]] describes the cluster before the first step"),
    (PODS + step(RESTART, bound="a") + PODS, "9: [[pods]] describes the cluster before the first step"),
    (step(RESTART, bound="a") + APPLY, '6: unknown key "apply" in [[pods]]'),
    (step(RESTART, Bound="a"), '5: unknown state "Bound"'),
]


class Steps(CommandTest):
    def scenario(self, cluster: list[Object], steps: str, more: list[Object] | None = None) -> Path:
        folder = self.folder / "s"
        folder.mkdir(exist_ok=True)
        (folder / "scoria.toml").write_text('extends = "default"\n')
        (folder / "expect.toml").write_text(steps)
        for file, items in (("cluster.yaml", cluster), ("more.yaml", more or [])):
            (folder / file).write_text("\n---\n".join(json.dumps(each) for each in items))
        return folder

    def check(self, cluster: list[Object], steps: str, more: list[Object] | None = None) -> None:
        self.scenario(cluster, steps, more)
        self.check_passes()

    def check_passes(self) -> None:
        result = self.scoria("test", "s")
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def complaints(self) -> list[str]:
        result = self.scoria("test", "s")
        self.assertEqual(result.returncode, 1, result.stdout + result.stderr)
        return [line.strip() for line in result.stdout.splitlines()[1:]]

    def test_a_faulty_step_is_an_error_with_its_line(self) -> None:
        for text, message in FAULTY_FILES:
            with self.subTest(text):
                self.scenario([node()], text)
                self.assert_refused(["test", "s"], f"s/expect.toml:{message}")

    def test_a_faulty_object_is_an_error_with_its_own_line(self) -> None:
        self.scenario([node()], step(APPLY, bound="a"), [pod("a"), pod("b", priority="high")])
        self.assert_refused(["test", "s"], "s/more.yaml:3: Pod default/b: spec.priority")
        self.scenario([node()], step(APPLY, 'wait = "1s"', bound="a"), [pod("a", activeDeadlineSeconds="x")])
        self.assert_refused(["test", "s"], "s/more.yaml:1: Pod default/a: spec.activeDeadlineSeconds")

    def test_it_stops_at_the_first_step_that_fails(self) -> None:
        self.scenario([node(), pod("a")], step(RESTART, bound="a") + step(RESTART, pending="a") * 2)
        self.assertEqual(
            self.complaints(),
            ["s/expect.toml:8: 1 of default/a should be pending, not 0: default/a is bound on n1"],
        )

    def test_to_delete_what_is_not_there_fails(self) -> None:
        self.scenario([node(), pod("a")], step('delete = ["Pod a"]', bound="a"))
        self.assertRegex(self.complaints()[0], r'^s/expect.toml:2: no object to delete matches "Pod a"')

    def test_a_file_as_an_editor_on_windows_saves_it(self) -> None:
        folder = self.scenario([node()], step(APPLY, bound="a"), [pod("a")])
        for file in folder.iterdir():
            file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
        self.check_passes()

    def test_what_is_deleted_stays_away_after_a_restart(self) -> None:
        steps = step('delete = ["Node n*"]', APPLY, pending="a") + step(RESTART, pending="a")
        self.check([node("n1"), node("n2")], steps, [pod("a")])

    def test_a_workload_takes_its_pods_along(self) -> None:
        tasks = [{"name": "t", "replicas": 2, "template": {"spec": spec(2)}}]
        for owner in (
            workload("apps/v1", "Deployment", replicas=2),
            workload("apps/v1", "StatefulSet", replicas=2),
            workload("batch/v1", "Job", parallelism=2),
            item("batch.volcano.sh/v1alpha1", "Job", "w", spec={"tasks": tasks}),
        ):
            with self.subTest(owner["apiVersion"] + owner["kind"]):
                steps = step(RESTART, bound="w-*", pending="a")
                steps += step(f'delete = ["{owner["kind"]} default/w"]', bound="*")
                steps += step(APPLY, pending="w-*")
                self.check([node(), owner, pod("a")], steps, [owner])

    def test_a_workload_that_is_applied_again_adds_pods(self) -> None:
        steps = step(APPLY, RESTART, bound="w-[01]", pending="w-2")
        self.check(
            [node(), workload("apps/v1", "Deployment")],
            steps,
            [workload("apps/v1", "Deployment", replicas=3)],
        )

    def test_a_pod_that_is_applied_again_keeps_its_node(self) -> None:
        for first, state in ((pod("a"), "bound"), (pod("a", nodeName="n1"), "running")):
            with self.subTest(state):
                urgent = pod("b", priority=9, preemptionPolicy="Never")
                self.check(
                    [node(), first], step(APPLY, RESTART, pending="b", **{state: "a"}), [pod("a"), urgent]
                )

    def test_a_pod_that_succeeds_frees_its_room(self) -> None:
        done = pod("a") | {"status": {"phase": "Succeeded"}}
        self.check([node(), pod("a"), pod("b")], step(APPLY, bound="*") + step(RESTART, bound="*"), [done])

    def test_a_victim_does_not_come_back_by_a_restart(self) -> None:
        steps = step(APPLY, evicted="a") + step('delete = ["Pod default/b"]', RESTART, evicted="*")
        steps += step('apply = ["cluster.yaml"]', bound="*")
        self.check([node(), pod("a")], steps, [pod("b", priority=9)])

    def test_waiting_pods_keep_their_order_and_classes_through_a_restart(self) -> None:
        high = item("scheduling.k8s.io/v1", "PriorityClass", "high", value=9, preemptionPolicy="Never")
        cluster = [node(), high, pod("first", nodeName="n1"), pod("z"), pod("y")]
        steps = step('delete = ["Pod default/first"]', APPLY, RESTART, bound="urgent")
        steps += step('delete = ["Pod default/urgent"]', RESTART, bound="z", pending="[ya]")
        self.check(cluster, steps, [pod("a"), pod("urgent", priorityClassName="high")])

    def test_an_earlier_limit_range_fills_in_a_later_pod(self) -> None:
        limits = item(
            "v1", "LimitRange", "l", spec={"limits": [{"type": "Container", "default": {"cpu": 5}}]}
        )
        steps = step(APPLY, pending="a") + step('delete = ["LimitRange */l", "Pod */a"]', APPLY, bound="a")
        self.check([node(), limits], steps, [pod("a", cpu=0)])

    def test_deadlines_count_across_waits_and_restarts(self) -> None:
        job = workload("batch/v1", "Job", parallelism=2, activeDeadlineSeconds=90)
        steps = step('wait = "1m"', bound="[aw]", pending="w-1")
        steps += step(RESTART, 'wait = "29s"', bound="a", pending="w-1") + step('wait = "1s"', ended="*")
        steps += step(RESTART, ended="*") + '[[steps.queues]]\nname = "default"\nallocated = { cpu = 0 }'
        self.check([node(), pod("a", cpu=2, activeDeadlineSeconds=90), job], steps)

    def test_a_restart_changes_the_outcome_of_no_scenario(self) -> None:
        copies = Path(shutil.copytree(CHECKOUT / "tests/scenarios", self.folder / "s"))
        for file in copies.glob("*/expect.toml"):
            text = file.read_text()
            if "[[steps]]" not in text:
                file.write_text(text + "\n" + step(RESTART) + re.sub(r"(?m)^\[(\[?)", r"[\1steps.", text))
        self.check_passes()

    def test_a_restart_loads_each_plugin_afresh(self) -> None:
        steps = step(APPLY, bound="a", pending="b") + step(RESTART, bound="*")
        folder = self.scenario([node(), pod("a", cpu=1)], steps, [pod("b", cpu=1)])
        (folder / "scoria.toml").write_text(f"[[plugin]]\npath = {json.dumps(str(FORGETFUL))}\n")
        self.check_passes()

    def test_a_pod_stays_parked_if_its_plugin_asks_for_no_retry(self) -> None:
        steps = step('wait = "1m"', pending="a") + step('wait = "1m"', pending="a") + step(RESTART, bound="a")
        folder = self.scenario([node(), pod("a")], steps)
        opens = int(datetime(2026, 1, 1, 0, 0, 30, tzinfo=UTC).timestamp() * 1000)
        config = f"[[plugin]]\npath = {json.dumps(str(FORGETFUL))}\nargs = {{ opens = {opens} }}\n"
        (folder / "scoria.toml").write_text(config)
        self.check_passes()
