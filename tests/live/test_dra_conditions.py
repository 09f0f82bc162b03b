"""Devices that a driver must attach before the Binding, on a server with DRA's gates on.

Each test stands in for the driver, and writes its reports into the claim.
"""

import itertools
import time
from datetime import datetime

from lab import LiveCase, Object, dra, objects, programs, wait_until
from lab.process import run

CLAIM = "ResourceClaim"

_test_numbers = itertools.count(1)


class BindingConditions(LiveCase):
    """One device on the network can be attached to either node, and shared by its memory."""

    gates = dra.GATES

    def setUp(self) -> None:
        self.name = f"fabric{next(_test_numbers)}"
        self.driver = f"{self.name}.lab.invalid"
        memory = {
            "value": "8Gi",
            "requestPolicy": {"default": "2Gi", "validRange": {"min": "2Gi", "step": "2Gi"}},
        }
        device = {
            "name": "d0",
            "bindsToNode": True,
            "allowMultipleAllocations": True,
            "capacity": {"memory": memory},
            "taints": [{"key": "far", "effect": "NoSchedule"}],
            **dra.ATTACHING,
        }
        self.tolerations = [{"key": "far", "operator": "Exists"}]
        self.api.create_all(objects.node("a"), objects.node("b"), dra.device_class(self.driver))
        self.api.create(dra.resource_slice(self.name, self.driver, [device], allNodes=True))

    def add_pod(self, name: str) -> None:
        capacity = {"requests": {"memory": "3Gi"}}
        request = dra.exactly("r", self.driver, tolerations=self.tolerations, capacity=capacity)
        self.api.create(dra.claim(name, request))
        self.api.create(objects.pod(name, resourceClaims=dra.claiming(name)))

    def allocation_of(self, name: str) -> Object:
        return dict(self.api.get(CLAIM, name)["status"].get("allocation", {}))

    def wait_held(self, name: str) -> Object:
        """Returns the allocation, once the pod has said that it waits for the device."""
        wait_until(
            f"{name} waits for its device",
            lambda: any(
                "condition Attached of device d0" in each for each in self.events_of(name, "WaitingToBind")
            ),
        )
        self.assertEqual(self.node_of(name), "")
        return self.allocation_of(name)

    def report(self, name: str, condition: str) -> None:
        result = self.allocation_of(name)["devices"]["results"][0]
        device = {field: result[field] for field in ("driver", "pool", "device", "shareID")}
        self.api.patch(
            CLAIM, name, {"status": {"devices": [dra.report(device, condition)]}}, subresource="status"
        )

    def test_the_binding_follows_the_drivers_report(self) -> None:
        self.start_scoria()
        self.add_pod("first")
        allocation = self.wait_held("first")
        result = allocation["devices"]["results"][0]
        device = {"request": "r", "driver": self.driver, "pool": self.name, "device": "d0"}
        share = {"shareID": result["shareID"], "consumedCapacity": {"memory": "4Gi"}}
        self.assertEqual(result, device | share | dra.ATTACHING | {"tolerations": self.tolerations})
        allocated_at = datetime.fromisoformat(allocation["allocationTimestamp"]).timestamp()
        self.assertAlmostEqual(allocated_at, time.time(), delta=60)

        self.add_pod("second")
        self.wait_held("second")
        self.add_pod("third")
        self.wait_waiting("third", "2 without enough free devices")
        self.report("first", "Attached")
        node = self.wait_bound("first")["spec"]["nodeName"]
        self.assertEqual(allocation["nodeSelector"], dra.on_node(node))
        self.assertEqual(self.node_of("second"), "")

    def test_a_failure_clears_the_allocation_also_after_a_restart(self) -> None:
        scoria = self.start_scoria()
        self.add_pod("unlucky")
        for restart in (False, True):
            before = self.wait_held("unlucky")
            if restart:
                scoria.kill()
            self.report("unlucky", "Broken")
            if restart:
                self.start_scoria()
            self.wait_allocated_anew("unlucky", before)
        self.assertIn(
            "has the failure condition Broken", "".join(self.events_of("unlucky", "FailedScheduling"))
        )
        self.report("unlucky", "Attached")
        self.wait_bound("unlucky")

    def wait_allocated_anew(self, name: str, before: Object) -> None:
        wait_until(f"{name} is allocated anew", lambda: self.allocation_of(name) not in ({}, before))
        self.assertNotIn("devices", self.api.get(CLAIM, name)["status"])

    def test_a_driver_that_never_answers_loses_the_allocation(self) -> None:
        self.start_scoria(config='extends = "default"\n[scheduler]\nprebind_timeout = "2s"\n')
        self.add_pod("ignored")
        before = self.wait_held("ignored")
        self.wait_waiting("ignored", "prebind_timeout passed while waiting for condition Attached")
        self.wait_allocated_anew("ignored", before)

    def test_a_snapshot_keeps_the_drivers_report(self) -> None:
        scoria = self.start_scoria()
        self.add_pod("reported")
        self.wait_held("reported")
        scoria.kill()
        self.report("reported", "Broken")
        snapshot = run([programs.scoria(), "snapshot", f"--kubeconfig={self.plane.kubeconfig}"])
        explanation = run([programs.scoria(), "explain", "default/reported", "-f", "-"], snapshot)
        self.assertIn("has the failure condition Broken of device d0", explanation)
