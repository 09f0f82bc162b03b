"""Claims that wait for their first consumer, with Kubernetes' own volume controller."""

import json
import math

from lab import Controllers, LiveCase, Object, objects, storage, wait_until
from lab.api import annotations_of
from lab.proxy import lose_answer, refuse

CLAIM = "PersistentVolumeClaim"
VOLUME = "PersistentVolume"


def pod_with(name: str, *claims: str, group: str | None = None, cpu: int = 1) -> Object:
    return objects.pod(name, {"cpu": cpu}, group=group, volumes=storage.mounts(*claims))


class Volumes(LiveCase):
    """Claims and volumes outlive a test, so each has names of its own."""

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        names = ("persistentvolume-binder-controller", "ephemeral-volume-controller")
        # After a conflict of its own, the controller tries again only at its next period.
        cls.enterClassContext(Controllers(cls.plane, *names, flags=("--pvclaimbinder-sync-period=1s",)))
        cls.api.create_all(storage.storage_class("local"), storage.storage_class("made", "disks.lab.invalid"))

    def setUp(self) -> None:
        self.provisioner = storage.Provisioner(self.api)
        self.api.create_all(objects.node("a", {"cpu": 4}), objects.node("b", {"cpu": 4}))

    def add_claims(self, *names: str) -> None:
        self.api.create_all(*(storage.claim(name, "made") for name in names))

    def wait_event(self, pod: str, reason: str, words: str) -> None:
        wait_until(
            f"{pod} has an event {reason} with {words!r}",
            lambda: any(words in message for message in self.events_of(pod, reason)),
        )

    def test_a_gangs_members_each_get_the_smallest_volume_on_their_node(self) -> None:
        volumes = {
            "a-large": ("a", "9Gi"),
            "a-small": ("a", "2Gi"),
            "b-tiny": ("b", "1Mi"),
            "b-only": ("b", "3Gi"),
        }
        self.api.create_all(*(storage.volume(name, "local", *rest) for name, rest in volumes.items()))
        for name in volumes:
            self.wait_phase(name, "Available", kind=VOLUME)
        self.api.create(objects.pod_group("pair", 2))
        for name in ("static-0", "static-1"):
            self.api.create_all(storage.claim(name, "local"), pod_with(name, name, group="pair", cpu=3))
        self.start_scoria()
        found = {}
        for name in ("static-0", "static-1"):
            node = self.wait_bound(name)["spec"]["nodeName"]
            found[node] = self.api.get(CLAIM, name)["spec"]["volumeName"]
        self.assertEqual(found, {"a": "a-small", "b": "b-only"})
        self.assertEqual(
            annotations_of(self.api.get(VOLUME, "b-only"))["pv.kubernetes.io/bound-by-controller"], "yes"
        )

    def test_an_ephemeral_volume_is_provisioned_on_the_pods_node(self) -> None:
        self.start_scoria()
        template = {"volumeClaimTemplate": {"spec": storage.claim("", "made")["spec"]}}
        self.api.create(objects.pod("own", volumes=[{"name": "scratch", "ephemeral": template}]))
        self.wait_event("own", "WaitingToBind", "a volume to be provisioned for claim default/own-scratch")
        condition = self.wait_waiting("own", "waiting for a volume to be provisioned")
        self.assertEqual((condition["reason"], condition["observedGeneration"]), ("Waiting", 1))
        nominated = self.api.get("Pod", "own")["status"]["nominatedNodeName"]
        self.assertEqual(self.node_of("own"), "")
        node = self.provisioner.provision("own-scratch")
        self.assertEqual(self.wait_bound("own")["spec"]["nodeName"], node)
        self.assertEqual(nominated, node)
        wait_until(
            "the nomination is cleared",
            lambda: "nominatedNodeName" not in self.api.get("Pod", "own")["status"],
        )

    def test_a_slow_provisioner_delays_only_its_gang(self) -> None:
        self.start_scoria(config='extends = "default"\nscheduler.gang_timeout = "1ms"')
        self.add_claims("slow", "quick")
        gang = [pod_with("slow", "slow", group="gang"), pod_with("ready", group="gang")]
        self.api.create_all(objects.pod_group("gang", 2), *gang)
        self.wait_event("ready", "WaitingToBind", "the rest of its gang, such as default/slow")
        self.api.create_all(pod_with("surplus", group="gang"), pod_with("quick", "quick"), pod_with("plain"))
        self.provisioner.provision("quick")
        self.wait_bound("quick")
        self.wait_bound("plain")
        self.assertEqual([self.node_of(name) for name in ("slow", "ready", "surplus")], ["", "", ""])
        self.provisioner.provision("slow")
        for name in ("slow", "ready", "surplus"):
            self.assertNotIn("deletionTimestamp", self.wait_bound(name)["metadata"])

    def test_a_reload_loses_no_pod_that_waits_for_its_volume(self) -> None:
        scoria = self.start_scoria(config='extends = "default"')
        self.add_claims("across-reload")
        self.api.create(pod_with("patient", "across-reload"))
        self.wait_event("patient", "WaitingToBind", "across-reload")
        scoria.reconfigure('extends = "default"\nscheduler.autoscaling = true')
        self.provisioner.provision("across-reload")
        self.wait_bound("patient")

    def test_more_waiting_pods_than_the_backlog_holds_do_not_stop_decisions(self) -> None:
        self.add_claims("crowded")
        self.api.patch("Node", "a", {"status": {"allocatable": {"pods": "500"}}}, subresource="status")
        self.api.patch("Node", "b", {"spec": {"unschedulable": True}})
        self.api.create_all(*(pod_with(f"crowd-{index}", "crowded", cpu=0) for index in range(140)))
        proxy = self.start_proxy()
        self.api.create(pod_with("plain", cpu=0))
        scoria = self.start_scoria(kubeconfig=proxy.kubeconfig)
        self.wait_bound("plain")
        self.provisioner.provision("crowded")
        wait_until("all are bound", lambda: scoria.metric("scoria_binds_total") == 141)
        self.assertEqual(len(proxy.matching("PUT .*/crowded")), 1)

    def test_a_rejected_node_fails_the_whole_gang_and_another_is_tried(self) -> None:
        self.start_scoria()
        self.add_claims("picky")
        gang = [pod_with("picky", "picky", group="gang"), pod_with("mate", group="gang")]
        self.api.create_all(objects.pod_group("gang", 2), *gang)
        rejected = self.provisioner.wait_asked("picky")
        self.api.patch("Node", rejected, {"spec": {"unschedulable": True}})
        self.provisioner.reject("picky")
        self.wait_event("mate", "FailedScheduling", "volume claim default/picky was handed back")
        node = self.provisioner.provision("picky")
        self.assertNotEqual(node, rejected)
        self.assertEqual(
            [self.wait_bound(name)["spec"]["nodeName"] for name in ("picky", "mate")], [node, node]
        )

    def test_a_pod_follows_a_volume_that_was_made_elsewhere(self) -> None:
        self.start_scoria()
        self.add_claims("astray")
        self.api.create(pod_with("astray", "astray"))
        other = self.provisioner.provision(
            "astray", "b" if self.provisioner.wait_asked("astray") == "a" else "a"
        )
        self.assertEqual(self.wait_bound("astray")["spec"]["nodeName"], other)

    def test_the_next_scheduler_goes_on_from_the_selected_node(self) -> None:
        self.add_claims("resumed")
        self.api.patch("Node", "a", {"spec": {"unschedulable": True}})
        self.api.create(pod_with("resumed", "resumed"))
        first = self.start_scoria()
        self.assertEqual(self.provisioner.wait_asked("resumed"), "b")
        self.assertEqual(first.stop(), 0)
        self.assertNotIn("leaving some binds", first.log())
        self.api.patch("Node", "a", {"spec": {"unschedulable": False}})
        proxy = self.start_proxy()
        self.start_scoria(kubeconfig=proxy.kubeconfig)
        self.provisioner.provision("resumed")
        self.assertEqual(self.wait_bound("resumed")["spec"]["nodeName"], "b")
        self.assertEqual(proxy.matching("PUT .*/persistentvolume"), [])

    def test_a_write_is_retried_but_not_repeated_before_the_watch_shows_it(self) -> None:
        self.add_claims("flaky", "unseen")
        proxy = self.start_proxy()
        for fault in (refuse(500), refuse(409), refuse(429), lose_answer):
            proxy.inject("PUT .*/flaky$", fault)
        scoria = self.start_scoria(kubeconfig=proxy.kubeconfig)
        self.api.create(objects.pod("p", volumes=storage.mounts("flaky")))
        self.provisioner.provision("flaky")
        self.wait_bound("p")
        with proxy.holding_watch("persistentvolumeclaims"):
            self.api.create(objects.pod("q", volumes=storage.mounts("unseen")))
            self.provisioner.provision("unseen")
            self.wait_event("q", "WaitingToBind", "an update of PersistentVolumeClaim default/unseen")
            self.catch_up()
        self.wait_bound("q")
        (write,) = proxy.matching("PUT .*/unseen$")
        self.assertIn("resourceVersion", json.loads(write.body)["metadata"])
        self.assertEqual(scoria.metric("scoria_bind_failures_total"), 0)

    def test_a_refused_write_a_refused_binding_and_a_time_out_each_fail_the_bind(self) -> None:
        self.add_claims("denied", "never", "spurned")
        proxy = self.start_proxy()
        proxy.inject("PUT .*/persistentvolumeclaims/denied", refuse(403, "not this claim"), times=math.inf)
        proxy.inject("spurned/binding", refuse(403, "not this pod"))
        scoria = self.start_scoria(kubeconfig=proxy.kubeconfig)
        self.api.create_all(pod_with("denied", "denied"), pod_with("spurned", "spurned"))
        self.wait_event(
            "denied", "FailedScheduling", "PersistentVolumeClaim default/denied: HTTP 403: not this claim"
        )
        self.provisioner.provision("spurned")
        self.wait_bound("spurned")
        self.assertIn("not this pod", scoria.log())
        scoria.stop()
        self.api.create(pod_with("never", "never"))
        self.start_scoria(config='extends = "default"\nscheduler.prebind_timeout = "1s"')
        self.wait_event("never", "FailedScheduling", "prebind_timeout passed while waiting for")

    def test_a_deleted_member_frees_its_gangs_room(self) -> None:
        self.start_scoria()
        self.add_claims("doomed")
        gang = [pod_with("doomed", "doomed", group="gang", cpu=4), pod_with("mate", group="gang", cpu=4)]
        self.api.create_all(objects.pod_group("gang", 2), *gang)
        self.provisioner.wait_asked("doomed")
        self.api.delete("Pod", "doomed")
        self.api.create_all(pod_with("next-0", cpu=4), pod_with("next-1", cpu=4))
        self.wait_bound("next-0")
        self.wait_bound("next-1")
        self.assertEqual(self.node_of("mate"), "")
