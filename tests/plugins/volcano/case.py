"""Small clusters, put to the real binary with one of Volcano's placement plugins."""

import json
import re
from typing import Any

from cli.test_commands import CommandTest

Object = dict[str, Any]
GPU = "nvidia.com/gpu"


def node(name: str, cpu: int = 64, more: Object | None = None) -> Object:
    room = {"cpu": cpu, "memory": "256Gi", "pods": 110} | (more or {})
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "status": {"allocatable": room}}


def container(name: str, limits: Object) -> Object:
    return {"name": name, "resources": {"limits": limits}}


def pod(name: str, limits: Object, annotations: Object | None = None, **spec: object) -> Object:
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "uid": name, "annotations": annotations or {}},
        "spec": {"schedulerName": "scoria", "containers": [container("main", limits)]} | spec,
    }


class PluginCase(CommandTest):
    plugin = ""

    def setUp(self) -> None:
        super().setUp()
        self.configure()

    def configure(self, arguments: str = "") -> None:
        """The plugin is the only one that scores."""
        names = ("priority", "gang", "predicates", self.plugin)
        self.write(
            '[scheduler]\nactions = ["enqueue", "allocate", "backfill", "preempt"]\n'
            '[[device]]\nname = "nvidia"\nweight = 0\n'
            + "".join(f'[[plugin]]\nname = "{name}"\n' for name in names)
            + f"[plugin.args]\n{arguments}\n"
        )

    def extend_default(self) -> None:
        self.write(f'extends = "default"\n[[plugin]]\nname = "{self.plugin}"\n')

    def run_on(self, items: tuple[Object, ...], *words: str) -> str:
        """Keeps the log in `self.log`."""
        (self.folder / "cluster.json").write_text(json.dumps({"kind": "List", "items": items}))
        run = self.scoria(*words, "--config", "f.toml", "-f", "cluster.json")
        self.assertEqual(run.returncode, 0, run.stderr)
        self.log = run.stderr
        return run.stdout

    def fates(self, *items: Object) -> dict[str, str]:
        """Each pod's node, or "evicted", or why it waits."""
        pods = json.loads(self.run_on(items, "simulate", "-o", "json"))["pods"]
        return {
            each["name"]: "evicted" if each["state"] == "evicted" else each["node"] or each["reason"]
            for each in pods
        }

    def points(self, *items: Object) -> dict[str, float]:
        """Each node's points out of 100 for the pod p."""
        table = self.run_on(items, "explain", "p").partition("BEST NODES")[2]
        return {name: float(total) for name, total in re.findall(r"^(\S+) +([\d.]+)", table, re.MULTILINE)}

    def assert_points(self, items: list[Object], **expected: float) -> None:
        points = self.points(*items)
        self.assertEqual(points.keys(), expected.keys())
        for name, value in expected.items():
            self.assertAlmostEqual(points[name], value, delta=0.1, msg=name)
