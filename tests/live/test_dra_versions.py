"""DRA on a server that has it only in the layout of Kubernetes 1.32."""

import json
import math

from lab import ControlPlane, LiveCase, dra, objects, programs
from lab.process import run
from lab.proxy import refuse

VERSION = "resource.k8s.io/v1beta1"
CLAIMS = f"/apis/{VERSION}/namespaces/default/resourceclaims"


class OldestVersion(LiveCase):
    @classmethod
    def setUpClass(cls) -> None:
        cls.plane = cls.enterClassContext(ControlPlane(apis=[f"{VERSION}=true"]))
        cls.api = cls.plane.api

    def test_a_claim_is_read_written_and_kept_in_that_version(self) -> None:
        self.api.create_all(objects.node("a"), dra.device_class("gpu"))
        devices = [{"name": f"d{size}", "attributes": {"size": {"int": size}}} for size in (1, 2)]
        self.api.create(dra.resource_slice("a", "gpu", devices, nodeName="a"))
        request = dra.exactly("r", "gpu", selectors=dra.selectors("device.attributes['gpu'].size == 2"))
        self.api.create_all(dra.claim("c", request), objects.pod("p", resourceClaims=dra.claiming("c")))

        # The server's own admission needs v1, so a proxy hides it.
        proxy = self.start_proxy()
        proxy.inject(r"/apis/resource\.k8s\.io/v1(/|$)", refuse(404), math.inf)
        proxy.rewrite = lambda answer: answer.replace(
            b'"groupVersion":"resource.k8s.io/v1"', b'"groupVersion":""'
        )

        snapshot = run([programs.scoria(), "snapshot", f"--kubeconfig={proxy.kubeconfig}"])
        versions = {
            item["apiVersion"] for item in json.loads(snapshot)["items"] if item["kind"] == "ResourceClaim"
        }
        self.assertEqual(versions, {VERSION})
        outcome = json.loads(run([programs.scoria(), "simulate", "-f", "-", "-o", "json"], snapshot))
        self.assertEqual([pod["node"] for pod in outcome["pods"]], ["a"])

        self.start_scoria(kubeconfig=proxy.kubeconfig)
        self.wait_bound("p")
        results = self.api.get("ResourceClaim", "c")["status"]["allocation"]["devices"]["results"]
        self.assertEqual([result["device"] for result in results], ["d2"])
        self.assertTrue(proxy.matching(f"PUT {CLAIMS}/c/status"))
