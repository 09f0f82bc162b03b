"""No field that a real API server knows passes for a misspelling."""

import json
import re
import subprocess

from lab import LiveCase, Object, programs
from lab.process import clean_environment

DEMO = programs.ROOT / "conf/examples/demo.yaml"


def with_every_field(schema: Object, definitions: Object, above: tuple[str, ...] = ()) -> object:
    if name := schema.get("$ref", "").rpartition("/")[2]:
        return None if name in above else with_every_field(definitions[name], definitions, (*above, name))
    if "items" in schema:
        return [with_every_field(schema["items"], definitions, above)]
    fields = schema.get("properties", {})
    return {key: with_every_field(each, definitions, above) for key, each in fields.items()} or None


class SpellingTest(LiveCase):
    def scoria(self, *words: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        command = [str(programs.scoria()), *words]
        return subprocess.run(
            command, input=stdin, env=clean_environment(), capture_output=True, text=True, check=False
        )

    def test_every_field_of_every_kind(self) -> None:
        definitions = self.api.request("GET", "/openapi/v2")["definitions"]
        checked = set()
        for schema in definitions.values():
            kinds = schema.get("x-kubernetes-group-version-kind", [])
            item = with_every_field(schema, definitions)
            if len(kinds) != 1 or not isinstance(item, dict) or "labels" not in (item.get("metadata") or {}):
                continue
            item["apiVersion"] = "{group}/{version}".format(**kinds[0]).lstrip("/")
            item["kind"] = kinds[0]["kind"]
            item["metadata"]["anotations"] = None
            log = self.scoria("simulate", "-f", "-", stdin=json.dumps(item)).stderr
            # The one slip that was planted shows that the kind was looked at.
            if slips := re.findall(r"(\S+): unknown field;", log):
                self.assertEqual(slips, ["metadata.anotations"], item["kind"])
                checked.add(item["kind"])
        self.assertLessEqual({"Pod", "Node", "Job", "StatefulSet", "PersistentVolume"}, checked)

    def test_a_dump_and_a_snapshot(self) -> None:
        self.plane.apply(DEMO)
        dump = self.plane.kubectl("get", "nodes,pods,queues,podgroups,priorityclasses", "-A", "-o", "yaml")
        snapshot = self.scoria("snapshot", "--kubeconfig", str(self.plane.scheduler_kubeconfig)).stdout
        for text in (dump, snapshot):
            result = self.scoria("simulate", "-f", "-", stdin=text)
            self.assertIn("research", result.stdout)
            self.assertNotRegex(result.stderr, "unknown field|skipped")
