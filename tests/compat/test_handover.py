"""Today's binder asks backends of the ABI 1.0 whether the next pod may follow to a node."""

import json

from compat.test_plugins import PLUGINS
from lab import LiveCase, Scheduler, objects, wait_until

LIMITS: objects.Amounts = {"example.com/npu": 1, "example.com/npu-memory": 100}
CARDS = [{"id": "npu-0", "count": 4, "devmem": 1000, "devcore": 100, "type": "NPU", "health": True}]


class HandoverTest(LiveCase):
    def start_with(self, plugin: str) -> Scheduler:
        node = objects.node("n", {"example.com/npu": 4})
        node["metadata"].setdefault("annotations", {})["example.com/register"] = json.dumps(CARDS)
        self.api.create(node)
        config = f"[[device]]\npath = {json.dumps(str(PLUGINS / plugin))}\n"
        return self.start_scoria("--log-level=debug", config=config)

    def add_pod_that_must_wait(self, name: str) -> None:
        self.api.create(objects.pod(name, LIMITS))
        self.catch_up()
        self.assertEqual(self.node_of(name), "")

    def check_the_kit(self, build: str) -> None:
        self.start_with(f"{build}/handover.so")
        self.api.create(objects.pod("first", LIMITS))
        self.wait_bound("first")

        self.add_pod_that_must_wait("second")
        self.api.patch("Pod", "first", {"metadata": {"annotations": {"example.com/served": "yes"}}})
        self.wait_bound("second")

        self.add_pod_that_must_wait("third")
        self.api.patch("Pod", "second", {"status": {"phase": "Running"}}, subresource="status")
        self.wait_bound("third")

    def test_a_binary_on_the_kit(self) -> None:
        self.check_the_kit("cpp-1.0")

    def test_its_source_on_the_kit_of_today(self) -> None:
        self.check_the_kit("cpp-today")

    def test_a_binary_in_c(self) -> None:
        """It says that each pod has been served, so no kubelet is needed."""
        scheduler = self.start_with("c-1.0/backend.so")
        self.api.create_all(objects.pod("first", LIMITS), objects.pod("second", LIMITS))
        self.wait_bound("first")
        self.wait_bound("second")
        wait_until("the backend has been asked", lambda: "scoria_device.handover" in scheduler.log())
