"""Kubernetes' own PodGroups, which the lab's API server is too old to have.

A CRD stands in for the kind, in a version that is not the newest. The server takes no CRD in a group of its
own, and would drop a pod's schedulingGroup. So the CRD has another group, the pod carries the name as its
hostname, and a proxy puts both in their places.
"""

import functools
import json
import re

from lab import LiveCase, Object, objects, role, wait_until
from lab.api import ApiError, condition_of

VERSION = "v1alpha3"
STAND_IN = "stand-in.lab.invalid"
GROUPS = f"/apis/{STAND_IN}/{VERSION}/namespaces/default/podgroups"
SCHEDULED = "PodGroupInitiallyScheduled"

CRD = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": f"podgroups.{STAND_IN}"},
    "spec": {
        "group": STAND_IN,
        "scope": "Namespaced",
        "names": {"kind": "PodGroup", "plural": "podgroups"},
        "versions": [
            {
                "name": VERSION,
                "served": True,
                "storage": True,
                "subresources": {"status": {}},
                "schema": {
                    "openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
                },
            }
        ],
    },
}


def with_scheduling_groups(answer: bytes) -> bytes:
    return re.sub(rb'"hostname":("[^"]*")', rb'"schedulingGroup":{"podGroupName":\1}', answer)


class KubernetesGroups(LiveCase):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.api.create(CRD)
        rights = [(STAND_IN, "podgroups", "list watch"), (STAND_IN, "podgroups/status", "update")]
        cls.plane.kubectl("apply", "-f-", stdin=role.granted("stand-in", rights))

        def served() -> bool:
            try:
                return bool(cls.api.send("GET", GROUPS))
            except ApiError:
                return False

        wait_until("the stand-in is served", served)

    def setUp(self) -> None:
        self.proxy = proxy = self.start_proxy()
        proxy.stand_in = (f"scheduling.k8s.io/{VERSION}", f"{STAND_IN}/{VERSION}")
        proxy.rewrite = with_scheduling_groups
        self.start_scoria(kubeconfig=proxy.kubeconfig)

    def add_gang(self, name: str, pods: int, min_count: int, **spec: object) -> None:
        group = {"apiVersion": f"{STAND_IN}/{VERSION}", "kind": "PodGroup", "metadata": {"name": name}}
        policy = {"schedulingPolicy": {"gang": {"minCount": min_count}}}
        self.api.request("POST", GROUPS, {**group, "spec": {**policy, **spec}})
        self.api.create_all(*(objects.pod(f"{name}-{i}", {"cpu": 2}, hostname=name) for i in range(pods)))

    def wait_condition(self, name: str, kind: str, status: str, words: str = "") -> Object:
        def shown() -> Object | None:
            condition = condition_of(self.api.request("GET", f"{GROUPS}/{name}"), kind)
            return condition if condition.get("status") == status and words in json.dumps(condition) else None

        return wait_until(f"{name} has {kind}={status}", shown)

    def test_a_gang_starts_whole_and_its_condition_follows(self) -> None:
        self.api.create(objects.node("a", {"cpu": 4}))
        self.add_gang("trio", 3, 3)
        condition = self.wait_condition("trio", SCHEDULED, "False", "cpu")
        self.assertEqual((condition["reason"], condition["observedGeneration"]), ("Unschedulable", 1))
        self.assertEqual([self.node_of(f"trio-{i}") for i in range(3)], ["", "", ""])
        self.assertTrue(self.proxy.matching(f"PUT /apis/scheduling.k8s.io/{VERSION}/.*/trio/status"))
        self.api.create(objects.node("b", {"cpu": 4}))
        self.wait_condition("trio", SCHEDULED, "True")
        self.assertNotIn("", [self.node_of(f"trio-{i}") for i in range(3)])

    def test_a_group_that_is_disrupted_as_one_loses_all_its_pods(self) -> None:
        self.api.create_all(objects.node("a", {"cpu": 4}), objects.priority_class("urgent", 100))
        self.add_gang("pair", 2, 1, disruptionMode={"all": {}})
        for name in ("pair-0", "pair-1"):
            self.wait_bound(name)
        self.wait_condition("pair", SCHEDULED, "True")
        self.api.create(objects.pod("urgent", {"cpu": 1}, priorityClassName="urgent"))
        self.wait_condition("pair", "DisruptionTarget", "True", "PreemptionByScheduler")
        for name in ("pair-0", "pair-1"):
            wait_until(f"{name} is evicted", functools.partial(self.events_of, name, "Preempted"))
            mark = condition_of(self.api.get("Pod", name), "DisruptionTarget")
            self.assertEqual(mark["observedGeneration"], 1)
        self.wait_condition("pair", SCHEDULED, "True")
