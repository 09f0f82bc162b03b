"""Each backend against a stand-in for its vendor's device plugin, and pods' turns on their nodes."""

import collections
import math
from collections.abc import Callable
from dataclasses import dataclass

from lab import Kubelet, LiveCase, Object, objects, vendor_nodes, wait_until
from lab.api import annotations_of, condition_of
from lab.objects import Amounts
from lab.proxy import refuse
from lab.searching_plugins import VolcanoVgpuPlugin

NPU = "huawei.com/Ascend910B3"


@dataclass(frozen=True)
class Burst:
    """A node with four cards, and pods that fill it. Each pod is a list of its containers' limits."""

    node: Callable[[str, int], Object]
    pods: list[list[Amounts]]
    card_memory: int
    card_slots: int = 10


def sized(count: str, memory: str, *pods: list[int], **more: int) -> list[list[Amounts]]:
    """Pods whose containers each want this much memory on one card."""
    return [[{count: 1, memory: size, **more} for size in pod] for pod in pods]


def vgpu(memory: int) -> Amounts:
    return {"volcano.sh/vgpu-number": 1, "volcano.sh/vgpu-memory": memory}


def slices(resource: str, *pods: list[int]) -> list[list[Amounts]]:
    return [[{resource: count} for count in pod] for pod in pods]


DCU = {"hygon.com/dcucores": 20}
BURSTS = {
    "nvidia": Burst(
        objects.nvidia_node,
        sized("nvidia.com/gpu", "nvidia.com/gpumem", [30001], [30002, 5003], [30004, 5005], [30006], [5007]),
        40960,
    ),
    "ascend": Burst(
        lambda name, cards: objects.ascend_node(name, cards=cards),
        sized(NPU, f"{NPU}-memory", [65536], [32768, 16384], [16384], [32768, 16384], [16384]),
        65536,
    ),
    "amd": Burst(
        vendor_nodes.amd,
        sized("amd.com/gpu", "amd.com/gpumem", *([9001 + i] for i in range(4)), **{"amd.com/gpucores": 60}),
        196608,
    ),
    "biren": Burst(vendor_nodes.biren, slices("birentech.com/gpu", [1], [1], [1, 1]), 0, card_slots=1),
    "hygon": Burst(
        vendor_nodes.hygon,
        [
            [{"hygon.com/dcunum": 2, "hygon.com/dcumem": 2001, **DCU}],
            *sized("hygon.com/dcunum", "hygon.com/dcumem", [40002], [40003, 2004], [2005], **DCU),
        ],
        65520,
    ),
    "cambricon": Burst(
        vendor_nodes.cambricon,
        sized(
            "cambricon.com/vmlu",
            "cambricon.com/mlu.smlu.vmemory",
            *([50 + i] for i in range(4)),
            **{"cambricon.com/mlu.smlu.vcore": 30},
        ),
        24576,
    ),
    "enflame": Burst(
        vendor_nodes.enflame, slices("enflame.com/drs-gcu", [3, 3], [3], [3], [3], [1, 1]), 40960
    ),
    "vgpu": Burst(vendor_nodes.volcano_vgpu, [[vgpu(30001 + i)] for i in range(4)], 40960),
    "gpushare": Burst(vendor_nodes.volcano_gpushare, slices("volcano.sh/gpu-memory", *[[9001]] * 4), 16000),
}
# So many pods of each vendor run before the restart.
EARLY = 2


def pod_of(name: str, limits: list[Amounts]) -> Object:
    return objects.pod(name, containers=[objects.container(f"c{i}", each) for i, each in enumerate(limits)])


class Vendors(LiveCase):
    def test_every_container_gets_its_own_grant_in_a_burst_with_a_restart(self) -> None:
        pods = {
            vendor: [pod_of(f"{vendor}-{i}", limits) for i, limits in enumerate(burst.pods)]
            for vendor, burst in BURSTS.items()
        }
        self.api.create_all(*(burst.node(vendor, 4) for vendor, burst in BURSTS.items()))
        self.api.create_all(*(pod for own in pods.values() for pod in own[:EARLY]))
        kubelet = self.start_kubelet(admit_delay=0.03)
        scoria = self.start_scoria()
        self.wait_all_running(kubelet)

        # It dies with one pod on each node bound and not yet served, and the others waiting behind it.
        for vendor in BURSTS:
            kubelet.pause(vendor)
        self.api.create_all(*(pod for own in pods.values() for pod in own[EARLY:]))
        for vendor in BURSTS:
            self.wait_bound(f"{vendor}-{EARLY}")
        scoria.kill()
        self.start_scoria()
        self.catch_up()
        self.assertEqual(len(self.api.list("Pod", fields="spec.nodeName!=")), len(BURSTS) * (EARLY + 1))
        for vendor in BURSTS:
            kubelet.resume(vendor)
        self.wait_all_running(kubelet)

        for vendor, burst in BURSTS.items():
            received = [each for each in kubelet.allocations if each.node == vendor]
            self.assertEqual(len(received), sum(map(len, burst.pods)), vendor)
            memory = collections.defaultdict(list)
            for grant in (grant for each in received for grant in each.devices):
                memory[grant.id].append(grant.memory)
            for card, shares in memory.items():
                self.assertLessEqual(sum(shares), burst.card_memory, card)
                self.assertLessEqual(len(shares), burst.card_slots, card)

    def wait_all_running(self, kubelet: Kubelet) -> None:
        wait_until(
            "every pod runs",
            lambda: kubelet.violations or not self.api.list("Pod", fields="status.phase!=Running"),
        )
        self.assertEqual(kubelet.violations, [])

    def test_a_dead_pods_list_is_emptied_before_the_next_bind(self) -> None:
        self.api.create(vendor_nodes.volcano_vgpu("a"))
        grant = "a-vGPU-0,NVIDIA,30000,0:"
        notes = {"volcano.sh/vgpu-node": "a", VolcanoVgpuPlugin.STAMP: "1", VolcanoVgpuPlugin.LIST: grant}
        for scheduler in ("scoria", "another"):
            record = notes | {"volcano.sh/vgpu-ids-new": grant}
            self.api.create(
                objects.pod(scheduler, vgpu(30000), annotations=record, nodeName="a", schedulerName=scheduler)
            )
            self.api.set_phase(scheduler, "Failed")
        kubelet = self.start_kubelet()
        proxy = self.start_proxy()
        proxy.inject("PATCH .*/pods/another", refuse(500))
        scoria = self.start_scoria(kubeconfig=proxy.kubeconfig)
        self.api.create(objects.pod("small", vgpu(500)))
        self.wait_phase("small", "Running")
        self.assertEqual([grant.memory for grant in kubelet.received("small")["main"]], [500])
        self.assertEqual(scoria.metric("scoria_bind_failures_total"), 0)

    def test_a_pod_says_that_it_waits_for_its_turn_in_place_of_an_old_refusal(self) -> None:
        share = {"nvidia.com/gpu": 1, "nvidia.com/gpumem": 1001}
        kubelet = self.start_kubelet()
        kubelet.pause("a")
        self.api.create_all(objects.pod("first", share), objects.pod("second", share))
        self.start_scoria()
        self.wait_waiting("second", "no nodes")
        self.api.create(objects.nvidia_node("a"))
        words = "placed on a, and waiting for its turn"
        self.assertEqual(self.wait_waiting("second", words)["reason"], "Waiting")
        self.assertIn(
            words, wait_until("it has an event", lambda: self.events_of("second", "WaitingToBind"))[0]
        )
        kubelet.resume("a")
        self.assertEqual(condition_of(self.wait_phase("second", "Running"), "PodScheduled")["status"], "True")

    def test_a_pod_that_needs_a_quiet_node_leaves_one_where_another_never_starts(self) -> None:
        self.api.create(objects.ascend_node("busy", cards=3))
        kubelet = self.start_kubelet(start_delay=math.inf)
        self.start_scoria(config='device = [{ name = "ascend", args = { lock_seconds = 1 } }]')
        self.api.create(objects.pod("pulling", {NPU: 1}))
        wait_until("it is served", lambda: kubelet.received("pulling"))
        self.api.create(pod_of("twins", [{NPU: 1}] * 2))
        self.wait_waiting("twins", "another device pod is still starting there")

        # The node policy would still choose the fuller node.
        self.api.create(objects.ascend_node("idle", cards=3))
        self.assertEqual(self.wait_bound("twins")["spec"]["nodeName"], "idle")
        wait_until("both containers have a card", lambda: len(kubelet.received("twins")) == 2)
        self.assertEqual(annotations_of(self.api.get("Pod", "pulling"))["hami.io/bind-phase"], "success")
