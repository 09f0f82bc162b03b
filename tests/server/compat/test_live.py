"""Scoria in Volcano's Deployment, and every command of docs/migration.md."""

import contextlib
import http.client
import json
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from lab import objects, programs
from lab.api import Object, annotations_of
from lab.case import LiveCase
from lab.process import Process, clean_environment, reserved_port, run
from lab.vendors import grants_of
from lab.waiting import wait_until
from server.compat import installed


def status_of(port: int, path: str) -> int:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        try:
            connection.request("GET", path)
            return connection.getresponse().status
        except ConnectionError:
            return 0


class MigrationCase(LiveCase):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.api.create(objects.namespace("volcano-system"))

    def setUp(self) -> None:
        self.folder = self.plane.folder / self.id()
        self.folder.mkdir()
        self.conf = self.folder / "volcano-scheduler.conf"
        self.conf.write_text(installed.VOLCANO_CONF)

    def install(self, *items: Object) -> None:
        manifests = json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
        self.plane.kubectl("create", "--validate=false", "-f", "-", stdin=manifests)
        self.addCleanup(
            self.plane.kubectl, "delete", "--ignore-not-found", "--wait=false", "-f", "-", stdin=manifests
        )

    @contextlib.contextmanager
    def vc_scheduler(self, *args: str, environment: dict[str, str] | None = None) -> Iterator[Process]:
        """The image's entry point with these arguments, and ports of its own on loopback."""
        with reserved_port() as self.health_port, reserved_port() as self.metrics_port:
            command = [
                str(programs.scoria()),
                *(word.replace("/volcano.scheduler", str(self.folder)) for word in args),
                f"--healthz-address=127.0.0.1:{self.health_port}",
                f"--listen-address=127.0.0.1:{self.metrics_port}",
            ]
            variables = {"KUBECONFIG": str(self.plane.scheduler_kubeconfig)} | (environment or {})
            with Process(command, self.folder / "scoria.log", variables) as process:
                yield process

    def wait_logged(self, process: Process, words: str) -> None:
        def logged() -> bool:
            process.check_running()
            return words in process.log()

        wait_until(f"the log has {words!r}", logged)


class Flags(MigrationCase):
    def test_the_charts_arguments(self) -> None:
        self.api.create_all(
            objects.node("a"),
            objects.pod("other", {"cpu": 1}),
            objects.pod_group("gang", 2),
            *(objects.pod(name, {"cpu": 1}, group="gang", schedulerName="volcano") for name in "pq"),
        )
        with self.vc_scheduler(*installed.VOLCANO_ARGS) as scoria:
            self.wait_logged(scoria, "scheduling for")
            self.wait_bound("p")
            self.wait_bound("q")
            self.assertEqual(self.node_of("other"), "")
            self.assertEqual(status_of(self.health_port, "/healthz"), 200)
            self.assertEqual(status_of(self.health_port, "/metrics"), 404)
            self.assertEqual(status_of(self.metrics_port, "/metrics"), 200)
            self.assertEqual(self.api.list("Lease", "volcano-system"), [])
            self.assertEqual(scoria.stop(), 0)

    def test_a_changed_conf_is_taken_and_a_bad_one_is_not(self) -> None:
        self.conf.write_text(installed.VOLCANO_CONF.replace(", backfill", ""))
        self.api.create_all(objects.node("a"), objects.pod("idle", schedulerName="volcano"))
        with self.vc_scheduler(*installed.VOLCANO_ARGS) as scoria:
            self.wait_logged(scoria, "scheduling for")
            self.conf.write_text(installed.VOLCANO_CONF + "      - name: acme\n")
            self.wait_logged(scoria, 'volcano-scheduler.conf:11: Scoria has no plugin "acme"')
            self.api.create(objects.pod("busy", {"cpu": 1}, schedulerName="volcano"))
            self.wait_bound("busy")
            self.assertEqual(self.node_of("idle"), "")
            self.conf.write_text(installed.VOLCANO_CONF)
            self.wait_bound("idle")
            self.assertEqual(scoria.log().count("--kube-api-qps"), 1)

    def test_volcanos_defaults_with_a_master_and_a_pool(self) -> None:
        self.addCleanup(self.api.delete, "Lease", "volcano", "volcano-system")
        config = json.loads(self.plane.scheduler_kubeconfig.read_text())
        with reserved_port() as closed:
            astray = self.plane.write_kubeconfig(
                "astray", config["users"][0]["user"], f"https://127.0.0.1:{closed}"
            )
            self.api.create_all(objects.node("a"), objects.node("b", labels={"pool": "x"}), objects.node("c"))
            flags = f"run -v 4 --kubeconfig {astray} --master {self.plane.url} --node-selector pool:x"
            with self.vc_scheduler(*flags.split()) as scoria:
                self.wait_logged(scoria, "scheduling for")
                self.api.create(objects.pod("p", {"cpu": 1}, schedulerName="volcano"))
                self.assertEqual(self.wait_bound("p")["spec"]["nodeName"], "b")
                self.assertTrue(self.api.get("Lease", "volcano", "volcano-system")["spec"]["holderIdentity"])
                self.assertEqual(status_of(self.health_port, "/healthz"), 0)
                self.assertEqual(status_of(self.metrics_port, "/metrics"), 0)

    def test_the_config_map_that_deviceshare_names(self) -> None:
        chip = {
            "commonWord": "Ascend910B3",
            "memoryAllocatable": 65536,
            "templates": [{"name": "t", "memory": 777}],
        }
        self.install(installed.config_map("npus", {"device-config.yaml": json.dumps({"vnpus": [chip]})}))
        arguments = {"deviceshare.AscendHAMiVNPUEnable": True, "deviceshare.KnownGeometriesCMName": "npus"}
        self.conf.write_text(
            installed.VOLCANO_CONF + f"      - {{name: deviceshare, arguments: {json.dumps(arguments)}}}\n"
        )
        limits = {"huawei.com/Ascend910B3": 1, "huawei.com/Ascend910B3-memory": 500}
        self.api.create_all(objects.ascend_node("a"), objects.pod("p", limits, schedulerName="volcano"))
        with self.vc_scheduler(*installed.VOLCANO_ARGS) as scoria:
            self.wait_logged(scoria, "scheduling for")
            self.assertEqual(
                [grant.memory for grant in grants_of(self.wait_bound("p"), "Ascend910B3")], [777]
            )

    def test_a_config_in_place_of_the_conf(self) -> None:
        (self.folder / "f.toml").write_text('extends = "default"\n')
        self.api.create_all(objects.node("a"), objects.pod("p", {"cpu": 1}))
        with self.vc_scheduler(
            "--config", str(self.folder / "f.toml"), *installed.VOLCANO_ARGS[2:]
        ) as scoria:
            self.wait_logged(scoria, "--kube-api-qps")
            self.wait_bound("p")

    def test_refusals(self) -> None:
        cases = {
            "--plugins-dir=/plugins": "cannot load Go plugins",
            "--scheduler-sharding-mode hard": "NodeShards",
            "--scheduler-conf=/volcano.scheduler/absent": "absent: No such file",
            "--enable-metrics=maybe": "--enable-metrics must be true or false",
            "--kubeconfg=x": 'unknown option "--kubeconfg"',
            "simulate": 'unexpected argument "simulate"',
            "-v simulate": "-v must be a number",
            "--config=f.toml": "--scheduler-conf cannot stand beside --config",
        }
        for words, message in cases.items():
            with self.subTest(words), self.vc_scheduler(*installed.VOLCANO_ARGS, *words.split()) as scoria:
                self.assertEqual(scoria.wait(), 2)
                self.assertIn(message, scoria.log())
        sharing = {"MULTI_SCHEDULER_ENABLE": "true"}
        with self.vc_scheduler(*installed.VOLCANO_ARGS, environment=sharing) as scoria:
            self.assertEqual(scoria.wait(), 2)
        with self.vc_scheduler(*installed.VOLCANO_ARGS, "--allow-missing", environment=sharing) as scoria:
            self.wait_logged(scoria, "scheduling for")
        with self.vc_scheduler(*installed.VOLCANO_ARGS, "--version") as scoria:
            self.assertEqual((scoria.wait(), scoria.log()[:7]), (0, "scoria "))


def blocks_by_heading() -> dict[str, list[str]]:
    blocks: dict[str, list[str]] = {}
    heading = ""
    page = (programs.ROOT / "docs/migration.md").read_text()
    for title, block in re.findall(r"^#+ ([^\n]*)$|^```sh\n(.*?)^```$", page, re.MULTILINE | re.DOTALL):
        if title:
            heading = title
        else:
            blocks.setdefault(heading, []).append(block)
    return blocks


class Guide(MigrationCase):
    WITH_CHART: ClassVar = [
        "Import from Volcano",
        "See what it would do",
        "2. Try",
        "Switch from Volcano",
        "Before Volcano returns",
        "Back to Volcano",
    ]
    WITH_IMAGE: ClassVar = [
        "Or change only Volcano's image",
        "Before Volcano returns",
        "Back to Volcano's image",
    ]
    FROM_HAMI: ClassVar = [
        "Import from HAMi",
        "See what it would do",
        "2. Try",
        "Switch from HAMi",
        "Back to HAMi",
    ]

    def setUp(self) -> None:
        super().setUp()
        # A webhook that a failed test left behind would be called for the next one's pods.
        helm = [programs.find("helm"), f"--kubeconfig={self.plane.kubeconfig}", "--namespace=scoria-system"]
        self.addCleanup(run, [*helm, "uninstall", "scoria", "--ignore-not-found"])
        (self.folder / "conf").symlink_to(programs.ROOT / "conf")
        self.api.create_all(objects.nvidia_node("a"), objects.nvidia_node("b"))

    def shell(self, heading: str) -> subprocess.Popen[str]:
        tools = [programs.scoria(), *(Path(programs.find(name)) for name in ("kubectl", "helm"))]
        variables = {
            "PATH": os.pathsep.join([*(str(tool.parent) for tool in tools), os.environ["PATH"]]),
            "HOME": str(self.plane.folder),
            "KUBECONFIG": str(self.plane.kubeconfig),
            "REGISTRY": "lab.invalid",
            "TAG": "1",
            "NODE": "b",
            "OLD_IMAGE": "lab.invalid/vc-scheduler",
        }
        return subprocess.Popen(
            ["bash", "-euo", "pipefail", "-c", "".join(blocks_by_heading()[heading])],
            cwd=self.folder,
            env=clean_environment() | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def finish(self, shell: subprocess.Popen[str]) -> str:
        output = shell.communicate(timeout=300)[0]
        self.assertEqual(shell.returncode, 0, output)
        return output

    def follow(self, heading: str) -> str:
        return self.finish(self.shell(heading))

    def mount_charts_config(self) -> Path:
        for name, text in self.api.get("ConfigMap", "scoria", "scoria-system")["data"].items():
            (self.folder / "mounted").mkdir(exist_ok=True)
            (self.folder / "mounted" / name).write_text(text)
        return self.folder / "mounted/scoria.toml"

    def import_try_and_switch(self, steps: list[str], waiting: Object) -> None:
        import_step, simulate, trial, switch = steps[:4]
        self.api.create(waiting)
        self.follow(import_step)
        self.assertRegex(self.follow(simulate), r"waiting +.*bound")
        with self.shell(trial) as shell:
            wait_until(
                "the trial has its pod",
                lambda: shell.poll() is not None or self.api.find("Pod", "trial"),
                300,
            )
            if shell.poll() is None:
                self.start_scoria("--config", str(self.mount_charts_config()))
            self.finish(shell)
        self.assertEqual((self.node_of("trial"), self.node_of("waiting")), ("b", ""))
        self.follow(switch)
        self.mount_charts_config()
        self.wait_bound("waiting")

    def deployment(self, name: str, namespace: str) -> Object:
        return dict(
            self.api.request("GET", f"/apis/apps/v1/namespaces/{namespace}/deployments/{name}")["spec"]
        )

    def test_the_tests_leave_out_no_command(self) -> None:
        self.assertEqual({*self.WITH_CHART, *self.WITH_IMAGE, *self.FROM_HAMI}, set(blocks_by_heading()))

    def test_from_volcano_with_the_chart(self) -> None:
        devices = installed.config_map(
            "volcano-vgpu-device-config", {"device-config.yaml": "nvidia: {gpuMemoryFactor: 8}"}
        )
        conf = (
            installed.VOLCANO_CONF
            + "      - {name: deviceshare, arguments: {deviceshare.VGPUEnable: true}}\n"
        )
        self.install(installed.volcano_conf(conf), installed.volcano_scheduler(), devices)
        self.import_try_and_switch(
            self.WITH_CHART, objects.pod("waiting", {"cpu": 1}, schedulerName="volcano")
        )
        self.assertIn("memory_factor = 8", (self.folder / "scoria.toml").read_text())
        self.assertEqual(self.deployment("volcano-scheduler", "volcano-system")["replicas"], 0)
        for step in self.WITH_CHART[4:]:
            self.follow(step)
        self.assertIsNone(self.api.find("ConfigMap", "scoria", "scoria-system"))
        self.assertEqual(self.deployment("volcano-scheduler", "volcano-system")["replicas"], 1)

    def test_from_volcano_with_the_image(self) -> None:
        self.install(installed.volcano_scheduler())
        self.conf.write_text(
            installed.VOLCANO_CONF
            + "      - {name: deviceshare, arguments: {deviceshare.AscendHAMiVNPUEnable: true}}\n"
        )
        change, clean_up, change_back = self.WITH_IMAGE
        self.follow(change)
        (container,) = self.deployment("volcano-scheduler", "volcano-system")["template"]["spec"][
            "containers"
        ]
        self.assertEqual(container["image"], "lab.invalid/scoria:1")

        card = {"huawei.com/Ascend910B3": 1}
        self.api.create_all(
            objects.ascend_node("c"),
            objects.ascend_node("d"),
            objects.pod("plain", card, schedulerName="volcano"),
            objects.pod("padded", card, schedulerName="volcano", initContainers=[objects.container("init")]),
        )
        with self.vc_scheduler(*container["args"]) as scoria:
            self.wait_logged(scoria, "scheduling for")
            self.wait_bound("plain")
            self.wait_bound("padded")
        self.follow(clean_up)
        self.assertEqual((self.folder / "padded-pods.txt").read_text(), "default padded\n")
        self.assertEqual((self.folder / "locked-nodes.txt").read_text(), "c\nd\n")
        self.assertIn("deletionTimestamp", self.api.get("Pod", "padded")["metadata"])
        self.assertFalse(any("hami.io/mutex.lock" in annotations_of(node) for node in self.api.list("Node")))
        self.follow(change_back)
        spec = self.deployment("volcano-scheduler", "volcano-system")
        self.assertEqual(
            (spec["replicas"], spec["template"]["spec"]["containers"][0]["image"]),
            (1, "lab.invalid/vc-scheduler"),
        )

    def test_from_hami(self) -> None:
        webhook = {
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": "MutatingWebhookConfiguration",
            "metadata": {"name": "hami-webhook"},
        }
        self.install(installed.hami_devices(), installed.hami_profile(), installed.hami_scheduler(), webhook)

        def webhooks() -> list[str]:
            return [
                item["metadata"]["name"]
                for item in self.api.request(
                    "GET", "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations"
                )["items"]
            ]

        limits = {"nvidia.com/gpu": 1, "example.com/mib": 3000}
        self.import_try_and_switch(
            self.FROM_HAMI, objects.pod("waiting", limits, schedulerName="hami-scheduler")
        )
        self.assertEqual(
            [(grant.memory, grant.cores) for grant in grants_of(self.wait_bound("waiting"), "NVIDIA")],
            [(3000, 25)],
        )
        self.assertEqual(webhooks(), ["scoria.scoria-system"])
        self.follow(self.FROM_HAMI[-1])
        self.assertEqual(webhooks(), ["hami-webhook"])
        self.assertEqual(self.deployment("hami-scheduler", "kube-system")["replicas"], 1)
