"""Ascend nodes under MindCluster, whose chips are reported in ConfigMaps."""

import json
import math
import signal

from lab import LiveCase, Object, objects, programs, wait_until
from lab.api import annotations_of, path_of
from lab.mindcluster import CORES, MindClusterKubelet, MindClusterPlugin
from lab.process import run
from lab.proxy import refuse
from lab.scheduler import election

WHOLE_910 = "huawei.com/Ascend910"
WHOLE_310P = "huawei.com/Ascend310P"
OFF = 'extends = "default"\n[[device]]\nname = "ascend"\nargs.mindcluster = false\n'


class MindCluster(LiveCase):
    def setUp(self) -> None:
        inventories = path_of("ConfigMap", "kube-system") + "?labelSelector=mx-consumer-cim"
        self.addCleanup(self.api.send, "DELETE", inventories)

    def add_node(self, name: str, kind: str, chips: int, cores: int = 0) -> MindClusterPlugin:
        plugin = MindClusterPlugin(self.api, name, kind, chips, cores)
        self.api.create(plugin.node_object())
        plugin.look()
        return plugin

    def start_plugins(self, *plugins: MindClusterPlugin) -> None:
        kubelet = MindClusterKubelet(self.api, *plugins)
        self.addCleanup(lambda: self.assertEqual(kubelet.violations, []))
        self.enterContext(kubelet)

    def chips_of(self, name: str) -> str:
        return annotations_of(self.wait_bound(name))[WHOLE_910]

    def test_a_burst_with_a_restart_beside_a_node_of_hami(self) -> None:
        train = self.add_node("train", "Ascend910", 8)
        self.start_plugins(
            train, self.add_node("whole", "Ascend310P", 3), self.add_node("sliced", "Ascend310P", 2, cores=8)
        )
        self.api.create(objects.ascend_node("hami", "Ascend310P"))
        untouched = self.api.get("Node", "whole")["metadata"]["resourceVersion"]
        first = self.start_scoria()
        train.unhealthy.add(3)
        unhealthy = '-Unhealthy": "Ascend910-3"'
        wait_until("the fault is reported", lambda: unhealthy in self.inventory("train")["DeviceInfoCfg"])
        self.catch_up()

        # The kubelet admits pods of one second by name, which is the reverse of their turns.
        pods: list[Object] = [objects.pod(f"train-{7 - i}", {WHOLE_910: 1}) for i in range(8)]
        on_whole = {"kubernetes.io/hostname": "whole"}
        pods += [objects.pod(f"whole-{2 - i}", {WHOLE_310P: 1}, nodeSelector=on_whole) for i in range(3)]
        pods += [objects.pod(f"part-{i}", {WHOLE_310P: 1, f"{WHOLE_310P}-memory": 3072}) for i in range(2)]
        pods += [objects.pod(f"high-{1 - i}", {CORES: 4}, labels={"vnpu-level": "high"}) for i in range(2)]
        pods += [objects.pod(f"low-{2 - i}", {CORES: 2}) for i in range(3)]
        self.api.create_all(*pods)
        self.wait_bound("train-6")
        first.kill()
        self.start_scoria()

        def pending() -> list[str]:
            return [pod["metadata"]["name"] for pod in self.api.list("Pod", fields="status.phase!=Running")]

        wait_until("all but one pod run", lambda: len(pending()) == 1)
        self.wait_waiting(pending()[0], WHOLE_910)
        given = sorted(share.chip for shares in train.given.values() for share in shares)
        self.assertEqual(given, [0, 1, 2, 4, 5, 6, 7])
        self.assertEqual([self.node_of(f"part-{i}") for i in range(2)], ["hami"] * 2)
        self.assertEqual(self.api.get("Node", "whole")["metadata"]["resourceVersion"], untouched)
        self.assertEqual(self.api.list("Event", fields="reason=UnreadableDevices"), [])

    def inventory(self, node: str) -> Object:
        return dict(self.api.get("ConfigMap", f"mindx-dl-deviceinfo-{node}", "kube-system")["data"])

    def test_faults_are_heeded_after_a_reload_and_a_failover(self) -> None:
        plugin = self.add_node("n", "Ascend910", 4)
        proxy = self.start_proxy()
        leader = self.start_scoria(*election("mindcluster", 60), config=OFF, kubeconfig=proxy.kubeconfig)
        self.assertEqual(proxy.matching("(v1|kube-system)/configmaps"), [])
        self.start_scoria(*election("mindcluster", 60))
        leader.reconfigure('extends = "default"')
        self.api.create(objects.pod("first", {WHOLE_910: 1}))
        self.assertEqual(self.chips_of("first"), "Ascend910-0")
        self.api.set_phase("first", "Running")
        for call in proxy.matching("(v1|kube-system)/configmaps"):
            self.assertRegex(
                call.path, r"/namespaces/kube-system/configmaps\?.*labelSelector=mx-consumer-cim"
            )

        leader.reload()
        plugin.unhealthy |= {0, 1}
        plugin.look()
        events = wait_until("the pod is told", lambda: self.events_of("first", "DeviceFailed"))
        self.assertEqual(events, ["its Ascend910 card Ascend910-0 on node n has become unhealthy"])

        leader.send(signal.SIGTERM)
        self.assertEqual(leader.wait(), 0)
        self.api.create(objects.pod("second", {WHOLE_910: 1}))
        self.assertEqual(self.chips_of("second"), "Ascend910-2")

    def test_without_the_right_whole_chips_are_counted(self) -> None:
        self.add_node("n", "Ascend910", 4)
        proxy = self.start_proxy()
        proxy.inject("/configmaps", refuse(403), math.inf)
        scoria = self.start_scoria(kubeconfig=proxy.kubeconfig)
        self.api.create(objects.pod("p", {WHOLE_910: 3}))
        self.assertNotIn(WHOLE_910, annotations_of(self.wait_bound("p")))
        self.assertIn("not allowed to watch configmaps", scoria.log())

    def test_a_snapshot_has_the_chips_and_no_other_data(self) -> None:
        self.add_node("n", "Ascend910", 4)
        self.api.patch("ConfigMap", "mindx-dl-deviceinfo-n", {"data": {"more": "hidden"}}, "kube-system")
        for namespace, labels in (("default", {"mx-consumer-cim": "true"}), ("kube-system", {})):
            metadata = {"namespace": namespace, "name": "hidden", "labels": labels}
            other = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}
            self.api.create(other | {"data": {"DeviceInfoCfg": "hidden"}})
            self.addCleanup(self.api.delete, "ConfigMap", "hidden", namespace)
        self.api.create(objects.pod("p", {WHOLE_910: 2}))
        self.api.create(objects.pod("super", {WHOLE_910: 2}, annotations={"sp-block": "2"}))

        snapshot = run([programs.scoria(), "snapshot", "--kubeconfig", self.plane.scheduler_kubeconfig])
        self.assertNotIn("hidden", snapshot)
        outcome = run([programs.scoria(), "simulate", "-o", "json", "-f", "-"], snapshot)
        pod, waiting = json.loads(outcome)["pods"]
        self.assertEqual(pod["annotations"][WHOLE_910], "Ascend910-0,Ascend910-1")
        self.assertIn("sp-block", waiting["reason"])
