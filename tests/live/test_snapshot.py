"""`scoria snapshot`, and that secrets reach neither it nor a log."""

import json
import subprocess
from pathlib import Path

from lab import LiveCase, Object, objects, programs
from lab.process import clean_environment

DEMO = programs.ROOT / "conf/examples/demo.yaml"
SECRET = "planted-secret"

STORAGE = f"""
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {{name: fast}}
provisioner: disks.example.com
parameters: {{restuserkey: {SECRET}}}
mountOptions: [key={SECRET}]
---
apiVersion: v1
kind: PersistentVolume
metadata: {{name: disk}}
spec:
  storageClassName: fast
  capacity: {{storage: 1Gi}}
  accessModes: [ReadWriteOnce]
  mountOptions: [pass={SECRET}]
  claimRef: {{namespace: default, name: data}}
  csi:
    driver: disks.example.com
    volumeHandle: disk-1
    volumeAttributes: {{key: {SECRET}}}
    nodeStageSecretRef: {{namespace: default, name: {SECRET}}}
  nodeAffinity:
    required:
      nodeSelectorTerms: [matchExpressions: [{{key: kubernetes.io/hostname, operator: In, values: [near]}}]]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {{name: data, annotations: {{pv.kubernetes.io/bind-completed: "yes"}}}}
spec:
  storageClassName: fast
  volumeName: disk
  accessModes: [ReadWriteOnce]
  resources: {{requests: {{storage: 1Gi}}}}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {{name: owner}}
spec:
  replicas: 3
  selector: {{matchLabels: {{app: owned}}}}
  template:
    metadata: {{labels: {{app: owned}}}}
    spec:
      schedulerName: scoria
      containers: [{{name: main, image: lab.invalid/idle, env: [{{name: KEY, value: {SECRET}}}]}}]
"""


def secretive_pod(name: str) -> Object:
    probe = {"httpGet": {"port": 80, "path": f"/{SECRET}", "httpHeaders": [{"name": "A", "value": SECRET}]}}
    plain = objects.container("setup", {"cpu": 1}) | {
        "command": [SECRET],
        "args": [SECRET],
        "env": [{"name": "KEY", "value": SECRET}],
        "envFrom": [{"secretRef": {"name": SECRET}}],
    }
    hooks = {"livenessProbe": probe, "lifecycle": {"preStop": {"exec": {"command": [SECRET]}}}}
    return objects.pod(
        name,
        containers=[plain | hooks | {"name": "main"}],
        initContainers=[plain],
        annotations={"password": SECRET, "example.com/key": SECRET, "nothami.io/key": SECRET},
        imagePullSecrets=[{"name": SECRET}],
        volumes=[
            {"name": "data", "persistentVolumeClaim": {"claimName": "data"}},
            {"name": "flex", "flexVolume": {"driver": "a/b", "options": {"key": SECRET}}},
            {"name": "inline", "csi": {"driver": "c.example.com", "volumeAttributes": {"key": SECRET}}},
        ],
    )


class SnapshotTest(LiveCase):
    def scoria(self, *words: str | Path, stdin: str = "") -> subprocess.CompletedProcess[str]:
        command = [programs.scoria(), *words, "--log-level", "debug"]
        result = subprocess.run(
            command,
            input=stdin,
            capture_output=True,
            text=True,
            env=clean_environment(),
            check=False,
            timeout=120,
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        return result

    def snapshot(self, *words: str | Path) -> subprocess.CompletedProcess[str]:
        return self.scoria("snapshot", "--kubeconfig", self.plane.scheduler_kubeconfig, *words)

    def check_simulates_alike(self) -> dict[str, Object]:
        """Returns the pods' outcomes, by name."""
        live = self.scoria("simulate", "-o", "json", "--kubeconfig", self.plane.scheduler_kubeconfig)
        taken = self.snapshot()
        replayed = self.scoria("simulate", "-o", "json", "-f", "-", stdin=taken.stdout)
        self.assertEqual(json.loads(replayed.stdout), json.loads(live.stdout))
        self.assertNotIn("fares differently", taken.stderr)
        self.assertNotIn("look those objects over", taken.stderr)
        for unwanted in ("last-applied", "managedFields"):
            self.assertNotIn(unwanted, taken.stdout)
        self.check_discreet(taken.stdout, taken.stderr, live.stdout, live.stderr, replayed.stderr)
        return {pod["name"]: pod for pod in json.loads(live.stdout)["pods"]}

    def check_discreet(self, *texts: str) -> None:
        for text in texts:
            self.assertNotIn(SECRET, text)
            self.assertNotIn(self.plane.scheduler_token, text)

    def test_it_simulates_like_the_cluster_and_no_secret_gets_out(self) -> None:
        self.plane.apply(DEMO)
        self.plane.apply(STORAGE)
        self.api.create(objects.node("near", {"cpu": 2}))
        self.plane.apply(json.dumps(secretive_pod("careful")))
        ended = {"name": "setup", "state": {"terminated": {"exitCode": 0, "message": SECRET}}}
        condition = {"type": "Ready", "status": "False", "message": SECRET}
        status = {"status": {"message": SECRET, "conditions": [condition], "initContainerStatuses": [ended]}}
        self.plane.kubectl("patch", "pod", "careful", "--subresource=status", "-p", json.dumps(status))

        pods = self.check_simulates_alike()
        self.assertEqual((pods["careful"]["state"], pods["careful"]["node"]), ("bound", "near"))
        self.assertEqual(len(pods["train-0"]["devices"]), 2)

        self.start_kubelet()
        scoria = self.start_scoria("--log-level", "debug")
        self.wait_bound("careful")
        self.wait_bound("train-0", pods["train-0"]["namespace"])
        self.check_discreet(scoria.get("/")[1], scoria.get("/metrics")[1])
        self.assertEqual(scoria.stop(), 0)
        self.assertIn("bound default/careful to near", scoria.log())
        self.check_discreet(scoria.log())
        held = self.check_simulates_alike()["train-0"]
        self.assertEqual((held["state"], len(held["devices"])), ("running", 2))

    def test_an_unreadable_object_is_no_error_in_a_snapshot(self) -> None:
        broken = objects.queue("broken", capability={"cpu": "-1"})
        self.api.create_all(objects.node("a"), broken, objects.pod("stuck", queue="broken"))
        self.assertIn("queue broken cannot be read", self.check_simulates_alike()["stuck"]["reason"])

    def test_it_warns_when_a_plugin_needs_an_annotation_that_it_left_out(self) -> None:
        config = self.plane.folder / "renamed.toml"
        config.write_text(
            'extends = "default"\n[[device]]\nname = "nvidia"\n[device.args]\n'
            'count_resource = "example.com/gpu"\n'
        )
        host = objects.nvidia_node("a")
        host["status"]["allocatable"]["example.com/gpu"] = host["status"]["capacity"]["example.com/gpu"] = (
            "10"
        )
        picky = objects.pod("picky", {"example.com/gpu": 1}, annotations={"nvidia.com/use-gputype": "H100"})
        self.api.create_all(host, picky)
        self.assertIn("pod default/picky fares differently", self.snapshot("--config", config).stderr)
        kept = self.snapshot("--config", config, "--keep-annotation", "nvidia.com/")
        self.assertNotIn("fares differently", kept.stderr)
        self.assertIn("H100", kept.stdout)
