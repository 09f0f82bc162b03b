"""Extended resources that a device class stands for, and evictions for devices, with the claim controller."""

import itertools
import math

from lab import Controllers, LiveCase, Object, dra, objects, role, wait_until
from lab.proxy import lose_answer, refuse

CLAIM = "ResourceClaim"
STATUS = "extendedResourceClaimStatus"

_test_numbers = itertools.count(1)


class ExtendedResources(LiveCase):
    """Node a has two devices. Claims and slices outlive a test, so each has a driver of its own."""

    gates = ("DRAExtendedResource",)

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.plane.kubectl(
            "apply", "-f-", stdin=role.granted("deleter", [("resource.k8s.io", "resourceclaims", "delete")])
        )
        cls.enterClassContext(Controllers(cls.plane, "resourceclaim-controller"))

    def setUp(self) -> None:
        self.driver = f"gpu{next(_test_numbers)}.lab.invalid"
        self.resource = f"{self.driver}/gpu"
        self.api.create_all(
            objects.node("a"),
            dra.device_class(self.driver, extendedResourceName=self.resource),
            dra.resource_slice(self.driver, self.driver, [{"name": "d0"}, {"name": "d1"}], nodeName="a"),
        )

    def claims_of(self, pod: str) -> list[Object]:
        uid = self.api.get("Pod", pod)["metadata"]["uid"]
        claims = self.api.request("GET", "/apis/resource.k8s.io/v1/namespaces/default/resourceclaims")[
            "items"
        ]
        return [claim for claim in claims if claim["metadata"]["ownerReferences"][0]["uid"] == uid]

    def end_pod(self, name: str, phase: str) -> None:
        """The controller of 1.34 looks at such a pod's claim only when the claim itself changes."""
        self.api.set_phase(name, phase)
        claim = self.claims_of(name)[0]["metadata"]["name"]
        self.api.patch(CLAIM, claim, {"metadata": {"labels": {"touched": "true"}}})

    def test_the_pod_names_its_claim_and_keeps_its_devices_over_a_restart(self) -> None:
        proxy = self.start_proxy()
        proxy.inject("POST .*/resourceclaims$", lose_answer)
        scoria = self.start_scoria(kubeconfig=proxy.kubeconfig)
        self.api.create(objects.pod("first", {self.resource: 2}))
        pod = self.wait_bound("first")
        [claim] = self.claims_of("first")
        request = claim["spec"]["devices"]["requests"][0]["name"]
        mapping = {
            "containerName": pod["spec"]["containers"][0]["name"],
            "resourceName": self.resource,
            "requestName": request,
        }
        self.assertEqual(
            pod["status"][STATUS],
            {"resourceClaimName": claim["metadata"]["name"], "requestMappings": [mapping]},
        )
        self.assertEqual(
            claim["metadata"]["annotations"], {"resource.kubernetes.io/extended-resource-claim": "true"}
        )
        self.assertEqual(
            [each["device"] for each in claim["status"]["allocation"]["devices"]["results"]], ["d0", "d1"]
        )
        self.assertEqual([each["name"] for each in claim["status"]["reservedFor"]], ["first"])

        scoria.stop()
        self.start_scoria()
        self.api.create(objects.pod("second", {f"deviceclass.resource.kubernetes.io/{self.driver}": 1}))
        self.wait_waiting("second", "without enough free devices")
        self.end_pod("first", "Succeeded")
        self.assertIn(STATUS, self.wait_bound("second")["status"])

    def test_a_failed_bind_leaves_nothing_behind(self) -> None:
        proxy = self.start_proxy()
        proxy.inject("POST .*/unlucky/binding", refuse(403), times=math.inf)
        scoria = self.start_scoria(kubeconfig=proxy.kubeconfig)
        self.api.create(objects.pod("unlucky", {self.resource: 1}))
        wait_until("its claim is deleted", lambda: proxy.matching("DELETE .*/resourceclaims/unlucky-"))

        # A leader that dies leaves its claim, which is of no use on a node with a device plugin.
        proxy.inject("DELETE .*/resourceclaims/|PUT .*/resourceclaims/[^/]*$", refuse(500), times=math.inf)
        tries = len(proxy.matching("POST .*/unlucky/binding"))
        wait_until("it is tried again", lambda: len(proxy.matching("POST .*/unlucky/binding")) > tries)
        scoria.kill()
        self.assertEqual(len(self.claims_of("unlucky")), 1)
        self.api.patch("Node", "a", {"spec": {"unschedulable": True}})
        self.api.create(objects.node("b", {"cpu": 4, self.resource: 1}))
        self.start_scoria()
        self.assertNotIn(STATUS, self.wait_bound("unlucky")["status"])
        self.assertEqual(self.claims_of("unlucky"), [])

    def test_a_role_that_may_not_delete_uses_the_claim_again(self) -> None:
        proxy = self.start_proxy()
        proxy.inject("POST .*/retried/binding", refuse(403))
        proxy.inject("DELETE .*/resourceclaims/", refuse(403), times=math.inf)
        self.start_scoria(kubeconfig=proxy.kubeconfig)
        self.api.create(objects.pod("retried", {self.resource: 2}))
        self.wait_bound("retried")
        self.assertEqual(len(proxy.matching("POST .*/resourceclaims$")), 1)
        self.assertIn("allocation", self.claims_of("retried")[0]["status"])

    def test_one_pod_is_evicted_for_one_device(self) -> None:
        self.start_scoria()
        self.api.create_all(
            objects.priority_class("urgent", 100),
            *(objects.pod(name, {self.resource: 1}) for name in ("old", "young")),
        )
        for name in ("old", "young"):
            self.wait_bound(name)
        self.api.create(objects.pod("urgent", {self.resource: 1}, priorityClassName="urgent"))

        def victims() -> list[str]:
            return [name for name in ("old", "young") if self.events_of(name, "Preempted")]

        [victim] = wait_until("a pod is evicted", victims)
        self.end_pod(victim, "Failed")
        self.assertEqual(self.wait_bound("urgent")["spec"]["nodeName"], "a")
        self.assertEqual(victims(), [victim])
