"""`simulate` warns of the input that it would otherwise ignore."""

import json
import re

from cli.test_commands import CHECKOUT, CommandTest

QUEUE = """\
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: q}
spec:
  capabilty: {cpu: 1}
"""
POD = """\
---
apiVersion: v1
kind: Pod
metadata: {name: %s}
spec:
  containers:
  - name: c
    resources:
      limit: {cpu: 1}
"""


class InputWarnings(CommandTest):
    def warnings(self, *words: str) -> list[str]:
        result = self.scoria("simulate", *words)
        self.assertEqual(result.returncode, 0, result.stderr)
        return re.findall(r"Z warning (.*)", result.stderr)

    def warnings_of(self, text: str) -> list[str]:
        (self.folder / "f.yaml").write_bytes(text.encode())
        return self.warnings("-f", "f.yaml")

    def test_a_misspelt_field_is_named_once_with_its_line(self) -> None:
        text = QUEUE + POD % "a" + POD % "b"
        for variant in (text, "\ufeff" + text.replace("\n", "\r\n")):
            self.assertEqual(
                self.warnings_of(variant),
                [
                    'f.yaml:5: Queue q: spec.capabilty: unknown field; did you mean "capability"?',
                    "f.yaml:14: Pod a: spec.containers[0].resources.limit: unknown field; "
                    'did you mean "limits"? (and 1 more like it)',
                ],
            )

    def test_slips_in_a_workloads_template(self) -> None:
        slips = {
            "nodeselector": "nodeSelector",
            "node_selector": "nodeSelector",
            "toleration": "tolerations",
            "priorityClass": "priorityClassName",
            "scheduler": "schedulerName",
            "afinity": "affinity",
        }
        for slip, field in slips.items():
            worker = {"template": {"spec": {"containers": [{"name": "c"}], slip: None}}}
            job = {"apiVersion": "kubeflow.org/v1", "kind": "PyTorchJob", "metadata": {"name": "j"}}
            text = json.dumps(job | {"spec": {"pytorchReplicaSpecs": {"Worker": worker}}}, indent=1)
            line = text[: text.index(f'"{slip}"')].count("\n") + 1
            with self.subTest(slip):
                (warning,) = self.warnings_of(text)
                self.assertRegex(
                    warning, rf'^f.yaml:{line}: .*\.{slip}: unknown field; did you mean "{field}"'
                )

    def test_a_queue_that_a_server_has_stored_is_checked_too(self) -> None:
        stored = QUEUE.replace("name: q", "name: q, uid: u, resourceVersion: '1'")
        self.assertEqual(len(self.warnings_of(stored)), 1)

    def test_real_fields_that_are_not_read_pass(self) -> None:
        container = "{name: c, imagePullPolicy: Always, resizePolicy: [], restartPolicyRules: [], env: []}"
        spec = f"containers: [{container}], hostname: h, hostPID: true, dnsPolicy: None, hostUsers: false"
        metadata = "name: p, generateName: p, generation: 1, labels: {limit: a, nme: b}"
        self.assertEqual(
            self.warnings_of(f"{{apiVersion: v1, kind: Pod, metadata: {{{metadata}}}, spec: {{{spec}}}}}"), []
        )

    def test_the_examples_and_scenarios_have_no_slip(self) -> None:
        files = [*CHECKOUT.glob("conf/examples/*.yaml"), *CHECKOUT.glob("tests/scenarios/*/cluster.yaml")]
        self.assertGreater(len(files), 50)
        for file in files:
            config = file.with_name("scoria.toml")
            log = self.scoria(
                "simulate", "-f", str(file), *(["--config", str(config)] if config.exists() else [])
            )
            self.assertNotRegex(log.stderr, "unknown field; did|makes no pods here", file)

    def test_a_kind_that_does_nothing_is_named(self) -> None:
        kinds = {
            "Service": "v1",
            "TrainJob": "trainer.kubeflow.org/v1alpha1",
            "CronJob": "batch/v1",
            "Nod": "v1",
        }
        text = "".join(
            f"--- {{apiVersion: {api}, kind: {kind}, metadata: {{name: a}}}}\n" for kind, api in kinds.items()
        )
        cause = "skipped, since this kind makes no pods here and no loaded plugin reads it"
        self.assertEqual(
            self.warnings_of(text),
            [
                f"f.yaml:2: TrainJob a: {cause}",
                f"f.yaml:3: CronJob a: {cause}",
                f'f.yaml:4: Nod a: {cause}; did you mean "Node"?',
            ],
        )

    def test_a_gang_that_waits_for_itself_is_named(self) -> None:
        role = "{replicas: 1, template: {spec: {containers: [{name: c}]}}}"
        (warning,) = self.warnings_of(
            "apiVersion: kubeflow.org/v2beta1\nkind: MPIJob\nmetadata: {name: j}\nspec:\n"
            "  launcherCreationPolicy: WaitForWorkersReady\n"
            f"  mpiReplicaSpecs: {{Launcher: {role}, Worker: {role}}}\n"
        )
        self.assertRegex(warning, "^f.yaml:5: MPIJob default/j: .*minAvailable")
