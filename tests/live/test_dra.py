"""Resource claims, with Kubernetes' own claim controller."""

import itertools
import json
import math

from lab import Controllers, LiveCase, Object, dra, objects, programs, wait_until
from lab.process import run
from lab.proxy import lose_answer, refuse

CLAIM = "ResourceClaim"
FINALIZER = "resource.kubernetes.io/delete-protection"

_test_numbers = itertools.count(1)


def devices_of(claim: Object) -> list[str]:
    results = claim["status"].get("allocation", {}).get("devices", {}).get("results", [])
    return [f"{result['pool'][0]}/{result['device']}" for result in results]


def users_of(claim: Object) -> set[str]:
    return {consumer["name"] for consumer in claim["status"].get("reservedFor", [])}


class DynamicResources(LiveCase):
    """Claims and slices outlive a test, so each has names and a driver of its own.

    Node a has two devices and node b has one.
    """

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.enterClassContext(Controllers(cls.plane, "resourceclaim-controller"))

    def setUp(self) -> None:
        self.driver = f"gpu{next(_test_numbers)}.lab.invalid"
        self.opaque = {"driver": self.driver, "parameters": {"sharing": {"note": '<a> & "b"', "slices": 2}}}
        self.api.create(dra.device_class(self.driver, config=[{"opaque": self.opaque}]))
        for node, count in (("a", 2), ("b", 1)):
            devices = [{"name": f"d{index}"} for index in range(count)]
            self.api.create(objects.node(node))
            self.api.create(dra.resource_slice(f"{node}.{self.driver}", self.driver, devices, nodeName=node))

    def add_pod_with_claim(self, name: str, count: int = 1, group: str | None = None) -> None:
        self.api.create(dra.claim(name, dra.exactly("r", self.driver, count=count)))
        self.api.create(objects.pod(name, group=group, resourceClaims=dra.claiming(name)))

    def claim_of(self, pod: Object) -> Object:
        return self.api.get(CLAIM, pod["status"]["resourceClaimStatuses"][0]["resourceClaimName"])

    def test_a_claim_from_a_template_is_allocated_and_passes_its_devices_on(self) -> None:
        options = [
            {"name": name, "deviceClassName": self.driver, "count": count}
            for name, count in (("three", 3), ("two", 2))
        ]
        config = [{"requests": [f"r/{name}"], "opaque": self.opaque} for name in ("three", "two")]
        template = dra.template("pair", {"name": "r", "firstAvailable": options}, config=config)
        # The server compares a claim's parameters byte for byte, so it matters who spells them.
        kubectl = [programs.find("kubectl"), f"--kubeconfig={self.plane.kubeconfig}"]
        run(
            [*kubectl, f"--cache-dir={self.plane.folder}/cache", "create", "--validate=false", "-f-"],
            json.dumps(template),
        )
        self.start_scoria()
        claims = [{"name": "gpus", "resourceClaimTemplateName": "pair"}]
        self.api.create(objects.pod("first", resourceClaims=claims))
        pod = self.wait_bound("first")
        claim = self.claim_of(pod)
        self.assertEqual(pod["spec"]["nodeName"], "a")
        self.assertEqual(claim["metadata"]["finalizers"], [FINALIZER])
        result = {"request": "r/two", "driver": self.driver, "pool": f"a.{self.driver}"}
        chosen = {"requests": ["r/two"], "opaque": self.opaque}
        devices = {
            "results": [result | {"device": name} for name in ("d0", "d1")],
            "config": [chosen | {"source": source} for source in ("FromClass", "FromClaim")],
        }
        self.assertEqual(
            claim["status"],
            {
                "allocation": {"devices": devices, "nodeSelector": dra.on_node("a")},
                "reservedFor": [{"resource": "pods", "name": "first", "uid": pod["metadata"]["uid"]}],
            },
        )

        self.api.create(objects.pod("second", resourceClaims=claims))
        condition = self.wait_waiting("second", f"2 with less than 2 deviceclass/{self.driver} free")
        self.assertEqual(condition["reason"], "Unschedulable")
        self.api.set_phase("first", "Succeeded")
        self.assertEqual(devices_of(self.claim_of(self.wait_bound("second"))), ["a/d0", "a/d1"])

    def test_a_gang_shares_one_claim_within_its_queues_limit(self) -> None:
        members = {f"member-{index}" for index in range(4)}
        self.api.create_all(
            objects.queue("team", capability={f"deviceclass/{self.driver}": "2"}),
            objects.pod_group("gang", len(members), queue="team"),
            dra.claim("shared", dra.exactly("r", self.driver, count=2)),
            *(objects.pod(name, group="gang", resourceClaims=dra.claiming("shared")) for name in members),
        )
        self.start_scoria()
        self.assertEqual({self.wait_bound(name)["spec"]["nodeName"] for name in members}, {"a"})
        claim = self.api.get(CLAIM, "shared")
        self.assertEqual((devices_of(claim), users_of(claim)), (["a/d0", "a/d1"], members))
        self.add_pod_with_claim("extra", group="gang")
        self.wait_waiting(
            "extra", f"queue team: deviceclass/{self.driver} needs 1, has 0 left of capability 2"
        )

    def test_a_failed_bind_is_taken_back(self) -> None:
        proxy = self.start_proxy()
        proxy.inject("POST .*/unlucky/binding", refuse(403), times=math.inf)
        proxy.inject("PUT .*/resourceclaims/unlucky/status", lose_answer)
        self.start_scoria(kubeconfig=proxy.kubeconfig)
        with self.api.watch(CLAIM, fields="metadata.name=unlucky") as events:
            self.add_pod_with_claim("unlucky", count=2)
            self.wait_waiting("unlucky", "binding to node a failed")
            wait_until("it is tried again", lambda: len(proxy.matching("POST .*/unlucky/binding")) > 1)
            steps = [
                (claim["metadata"].get("finalizers", []), devices_of(claim), users_of(claim))
                for _, claim in itertools.islice(events, 5)
            ]
        bare: tuple[list[str], list[str], set[str]] = ([], [], set())
        protected = ([FINALIZER], *bare[1:])
        self.assertEqual(
            steps, [bare, protected, ([FINALIZER], ["a/d0", "a/d1"], {"unlucky"}), protected, bare]
        )
        proxy.heal()
        self.assertEqual(self.wait_bound("unlucky")["spec"]["nodeName"], "a")

    def test_a_claims_parameters_may_be_spelt_in_any_way(self) -> None:
        proxy = self.start_proxy()
        proxy.inject("POST .*/spaced/binding", refuse(403))
        claim = dra.claim("spaced", dra.exactly("r", self.driver), config=[{"opaque": self.opaque}])
        claim["metadata"]["finalizers"] = ["lab.invalid/own"]
        # Python puts spaces in its JSON, which the server keeps but never shows.
        self.api.create_all(claim, objects.pod("spaced", resourceClaims=dra.claiming("spaced")))
        self.start_scoria(kubeconfig=proxy.kubeconfig)
        self.wait_bound("spaced")
        self.assertEqual(
            self.api.get(CLAIM, "spaced")["metadata"]["finalizers"], ["lab.invalid/own", FINALIZER]
        )
        # The finalizer was added, removed after the failed bind, and added again.
        self.assertEqual(
            [call.body[:3] for call in proxy.matching("PUT .*/resourceclaims/spaced$")].count(b"k8s"), 3
        )

    def test_a_claim_keeps_its_device_whatever_json_it_holds(self) -> None:
        self.api.patch("Node", "a", {"spec": {"unschedulable": True}})
        config = [{"opaque": {"driver": self.driver, "parameters": {"n": 10**20}}}]
        claim = dra.claim("odd", dra.exactly("r", self.driver), config=config)
        self.plane.kubectl("create", "--validate=false", "-f-", stdin=json.dumps(claim))
        self.api.create(objects.pod("odd", resourceClaims=dra.claiming("odd")))
        scoria = self.start_scoria()
        self.wait_bound("odd")
        scoria.stop()

        self.add_pod_with_claim("rival")
        self.start_scoria()
        self.wait_waiting("rival")
        command = [str(programs.scoria()), "snapshot", f"--kubeconfig={self.plane.kubeconfig}"]
        report = run([programs.scoria(), "simulate", "-o", "json", "-f", "-"], run(command))
        self.assertEqual(
            {pod["name"]: pod["node"] for pod in json.loads(report)["pods"]}, {"odd": "b", "rival": ""}
        )

    def test_an_allocation_left_by_a_dead_scheduler_moves_when_its_node_is_cordoned(self) -> None:
        self.add_pod_with_claim("orphan")
        result = {"request": "r", "driver": self.driver, "pool": f"b.{self.driver}", "device": "d0"}
        uid = self.api.get("Pod", "orphan")["metadata"]["uid"]
        status = {
            "allocation": {"devices": {"results": [result]}, "nodeSelector": dra.on_node("b")},
            "reservedFor": [{"resource": "pods", "name": "orphan", "uid": uid}],
        }
        self.api.patch(CLAIM, "orphan", {"status": status}, subresource="status")
        self.api.patch("Node", "b", {"spec": {"unschedulable": True}})
        self.start_scoria()
        self.assertEqual(self.wait_bound("orphan")["spec"]["nodeName"], "a")
        claim = self.api.get(CLAIM, "orphan")
        self.assertEqual((devices_of(claim), users_of(claim)), (["a/d0"], {"orphan"}))
