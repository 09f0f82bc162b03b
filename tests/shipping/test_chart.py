"""The Helm chart on a real API server. Its pods run in the real image, under its service account."""

import base64
import contextlib
import json
import os
import re
import shutil
from pathlib import Path

from lab import Api, ApiError, LiveCase, Object, objects, programs, wait_until
from lab.api import path_of
from lab.process import reserved_port
from shipping.image import BUILD, Container, Image, open_folder
from shipping.release import CHART, NAMESPACE, Release

CRD = "CustomResourceDefinition"
GPU = {"nvidia.com/gpu": 1}
HOOK = ("mutatingwebhookconfiguration", f"scoria.{NAMESPACE}")
TRIAL = {"enabled": True, "nodeSelector": {"example.com/pool": "trial"}}
WEBHOOK = {"enabled": True, "failurePolicy": "Fail"}


class ChartTest(LiveCase):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.api.delete(
            "ClusterRoleBinding", "volcano-scheduler"
        )  # The chart's account has the lab user's name.

    def setUp(self) -> None:
        self.release = Release(self.plane)
        self.addCleanup(self.release.helm, "uninstall", "--ignore-not-found", "scoria")
        self.addCleanup(self.api.send, "DELETE", path_of("Lease", NAMESPACE))

    def start(self, images: dict[str, Image] | None = None) -> Container:
        scoria = self.enterContext(self.release.start("scoria", images=images))
        self._schedulers.append(scoria)
        probed = self.release.template("scoria")["spec"]["containers"][0]
        paths = [probed[probe]["httpGet"]["path"] for probe in ("readinessProbe", "livenessProbe")]
        wait_until("the probes pass", lambda: all(scoria.get(path)[0] == 200 for path in paths))
        return scoria

    def account_api(self) -> Api:
        return self.enterContext(
            contextlib.closing(Api(self.plane.port, self.plane.ca_file, self.release.token()))
        )

    def may(self, verb: str, resource: str, group: str = "", **where: str) -> bool:
        resource, _, part = resource.partition("/")
        asked = {"verb": verb, "group": group, "resource": resource, "subresource": part, **where}
        review = {"spec": {"user": f"system:serviceaccount:{NAMESPACE}:scoria", "resourceAttributes": asked}}
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        return bool(self.api.request("POST", path, review)["status"]["allowed"])

    def definitions(self) -> dict[str, tuple[str, int]]:
        metadata = [crd["metadata"] for crd in self.api.list(CRD)]
        return {each["name"]: (each["uid"], each["generation"]) for each in metadata}

    def remove_definitions(self) -> None:
        self.plane.kubectl("delete", CRD, "--all")

    def test_two_replicas_schedule_and_take_a_new_configuration(self) -> None:
        self.release.apply()
        self.assertEqual(self.release.get("deployment", "scoria")["spec"]["replicas"], 2)
        template = self.release.template("scoria")
        replicas = [self.start(), self.start()]
        self.start_kubelet()
        members = [objects.pod(name, GPU, group="g") for name in ("a", "b")]
        self.api.create_all(objects.nvidia_node("n", 2), objects.pod_group("g", 2), *members)
        self.wait_phase("g", "Running", kind="PodGroup")
        wait_until(
            "the default queue has status", lambda: (self.api.find("Queue", "default") or {}).get("status")
        )
        self.assertEqual(sorted(each.metric("scoria_binds_total") for each in replicas), [0, 2])
        self.assertTrue(self.api.get("Lease", "scoria", NAMESPACE)["spec"]["holderIdentity"])
        wait_until("the state is saved", lambda: self.api.find("ConfigMap", "scoria-state", NAMESPACE))

        self.api.create(objects.pod("renamed", schedulerName="other"))
        self.release.apply(
            config='extends = "default"\r\nscheduler.names = ["other"]  # {{ not a template }}'
        )
        self.wait_bound("renamed")
        self.assertEqual(self.release.template("scoria"), template)
        for scoria in replicas:
            self.assertNotRegex(scoria.log(), "not allowed|orbidden")

    def test_only_a_scraper_with_the_secrets_token_gets_tenants_names(self) -> None:
        self.release.apply(metrics={"tokenSecret": "scrape"})
        self.plane.kubectl(
            "create", "secret", "generic", "scrape", "--from-literal=token=word", "-n", NAMESPACE
        )
        scoria = self.start()
        self.api.create_all(objects.nvidia_node("n"), objects.pod("private", GPU))
        self.wait_bound("private")
        self.assertIn('pod="private"', scoria.get("/metrics", {"Authorization": "Bearer word"})[1])
        self.assertNotIn("private", scoria.get("/metrics")[1])

    def test_crds_are_made_where_absent_and_outlive_the_release(self) -> None:
        self.remove_definitions()
        self.release.apply(crds={"install": False})
        self.assertEqual(self.definitions(), {})
        self.assertNotIn(CRD, self.release.helm("template", "scoria", CHART))
        self.release.helm("uninstall", "scoria")

        self.release.apply()
        made = self.definitions()
        self.assertEqual(len(made), len(list(programs.ROOT.glob("conf/crds/*.yaml"))))
        self.release.apply(log={"level": "debug"})
        self.release.helm("rollback", "scoria", "1")
        self.release.helm("uninstall", "scoria")
        self.assertEqual(self.definitions(), made)
        kinds = "deployments,configmaps,services,roles,clusterroles,clusterrolebindings,flowschemas"
        self.assertEqual(
            self.plane.kubectl("get", kinds, "-A", "-o=name", "-l=app.kubernetes.io/name=scoria"), ""
        )

    def test_volcanos_crds_are_left_alone(self) -> None:
        folder = Path(os.environ.get("SCORIA_VOLCANO_CRDS") or "absent")
        if not folder.is_dir():
            print(
                f"SKIPPED: there is no folder of CRDs at {folder}; using an edited one of the project's own"
            )
            folder = programs.crds()
        self.remove_definitions()
        self.plane.kubectl("create", "-f", *folder.glob("*queues.yaml"))
        name = "queues.scheduling.volcano.sh"
        self.api.patch(CRD, name, {"spec": {"names": {"shortNames": ["theirs"]}}})
        theirs = self.definitions()[name]
        self.release.apply()
        self.release.apply(log={"level": "debug"})
        self.release.helm("uninstall", "scoria")
        self.assertEqual(self.definitions()[name], theirs)
        self.assertIn("podgroups.scheduling.volcano.sh", self.definitions())

    def test_the_account_has_no_more_rights_than_it_needs(self) -> None:
        self.release.apply(
            rbac={"extraRules": [{"apiGroups": ["a.example"], "resources": ["racks"], "verbs": ["list"]}]}
        )
        wait_until("the extra rule applies", lambda: self.may("list", "racks", "a.example"))
        leases = ("update", "leases", "coordination.k8s.io")
        wait_until("it may renew its lease", lambda: self.may(*leases, namespace=NAMESPACE, name="scoria"))
        self.assertFalse(self.may(*leases, namespace=NAMESPACE, name="another"))
        self.assertFalse(self.may(*leases, namespace="kube-system", name="scoria"))
        for verb, resource in (
            ("get", "secrets"),
            ("list", "configmaps"),
            ("create", "pods"),
            ("delete", "nodes"),
        ):
            self.assertFalse(self.may(verb, resource, namespace=NAMESPACE), resource)
        system = {"namespace": "kube-system"}
        wait_until("it may watch MindCluster's ConfigMaps", lambda: self.may("watch", "configmaps", **system))
        self.assertFalse(self.may("update", "configmaps", **system))
        self.release.apply(rbac={"mindcluster": False})
        wait_until("that right is gone", lambda: not self.may("list", "configmaps", **system))

    def test_renewals_and_binds_wait_in_different_queues(self) -> None:
        self.release.apply()
        api = self.account_api()
        levels = self.api.request("GET", "/apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations")
        names = {level["metadata"]["uid"]: level["metadata"]["name"] for level in levels["items"]}

        def level(method: str, path: str) -> str:
            with contextlib.closing(api.connect()) as connection:
                connection.request(method, path, "{}", api.headers())
                return str(names[connection.getresponse().getheader("X-Kubernetes-PF-PriorityLevel-UID")])

        lease = path_of("Lease", NAMESPACE, "scoria")
        wait_until("renewals have their own level", lambda: level("PUT", lease) == "leader-election")
        self.assertEqual(level("GET", lease), "leader-election")
        self.assertEqual(level("POST", path_of("Pod", "default", "p", "binding")), "workload-low")

    def test_a_trial_keeps_to_its_name_and_its_nodes(self) -> None:
        self.release.apply(trial=TRIAL)
        for verb, resource in (("create", "queues"), ("update", "queues"), ("update", "queues/status")):
            self.assertFalse(self.may(verb, resource, "scheduling.volcano.sh"))
        scoria = self.start()
        self.api.create_all(
            objects.node("theirs"),
            objects.node("ours", {"cpu": 1}, labels={"example.com/pool": "trial"}),
            objects.pod("volcanos", schedulerName="volcano"),
            objects.pod("small", {"cpu": 1}),
            objects.pod("large", {"cpu": 2}),
        )
        self.assertEqual(self.wait_bound("small")["spec"]["nodeName"], "ours")
        self.wait_waiting("large")
        self.catch_up()
        self.assertEqual(self.node_of("volcanos"), "")
        self.assertEqual(scoria.metric('scoria_api_errors_total{status="403"}'), 0)

    def test_a_plugin_comes_from_an_image_that_has_nothing_else(self) -> None:
        vendor = Image(open_folder(), {})
        (vendor.root / "acme").mkdir()
        shutil.copy(BUILD / "lib/scoria/devices/nvidia.so", vendor.root / "acme/acme.so")
        (vendor.root / "acme/acme.so").chmod(0o666)
        self.release.apply(
            plugins=[{"name": "acme", "image": "acme:1", "path": "/acme"}], config='[[device]]\nname = "acme"'
        )
        self.start({"acme:1": vendor})
        kubelet = self.start_kubelet()
        self.api.create_all(objects.nvidia_node("n"), objects.pod("p", GPU | {"nvidia.com/gpumem": 4000}))
        self.wait_phase("p", "Running")
        self.assertEqual(kubelet.received("p")["main"][0].memory, 4000)

    def route_webhook_to(self, port: int) -> None:
        """No Service routes in the lab. The certificate is still checked against the Service's name."""
        services = f"/api/v1/namespaces/{NAMESPACE}/services"
        external = {"type": "ExternalName", "externalName": "127.0.0.1"}
        self.api.request("PATCH", f"{services}/scoria-webhook", {"spec": external})
        wait_until(
            "the Service has changed",
            lambda: b"ExternalName" in self.api.send("GET", f"{services}?resourceVersion=0"),
        )
        patch = [{"op": "replace", "path": "/webhooks/0/clientConfig/service/port", "value": port}]
        self.plane.kubectl("patch", *HOOK, "--type=json", "--patch", json.dumps(patch))

    def admitted(self, pod: Object) -> Object | None:
        with contextlib.suppress(ApiError):
            return self.api.request("POST", path_of("Pod", pod["metadata"]["namespace"]) + "?dryRun=All", pod)
        return None

    def test_the_webhook_keeps_its_certificate_and_never_blocks_its_own_pods(self) -> None:
        self.release.apply(webhook=WEBHOOK)
        secret = self.release.get("secret", "scoria-webhook")["data"]
        template = self.release.template("scoria-webhook")
        self.release.apply(webhook=WEBHOOK, config='extends = "default"\nscheduler.names = ["other"]')
        self.assertEqual(self.release.get("secret", "scoria-webhook")["data"], secret)
        self.assertNotEqual(self.release.template("scoria-webhook"), template)

        port = self.enterContext(reserved_port())
        self.route_webhook_to(port)
        tenant = objects.pod("p", GPU, schedulerName="default-scheduler")
        with self.release.start("scoria-webhook", port) as webhook:
            webhook.port()
            routed = wait_until("the webhook is called", lambda: self.admitted(tenant))
            self.assertEqual(routed["spec"]["schedulerName"], "other")

        wait_until("tenants' pods are refused", lambda: not self.admitted(tenant))
        self.assertTrue(self.admitted(objects.pod("network", namespace="kube-system")))
        restricted = {"pod-security.kubernetes.io/enforce": "restricted"}
        self.api.patch("Namespace", NAMESPACE, {"metadata": {"labels": restricted}})
        lifted = {"metadata": {"labels": dict.fromkeys(restricted)}}
        self.addCleanup(self.api.patch, "Namespace", NAMESPACE, lifted)
        for name in ("scoria", "scoria-webhook"):
            own = self.release.template(name)
            own["metadata"] |= {"name": name, "namespace": NAMESPACE}
            self.api.request("POST", path_of("Pod", NAMESPACE) + "?dryRun=All", own)

    def test_on_trial_the_webhook_sees_only_the_trials_pods(self) -> None:
        own = {"secretName": "mine", "authority": self.plane.ca_file.read_text()}
        self.release.apply(webhook=WEBHOOK | own, trial=TRIAL)
        self.assertEqual(
            self.release.template("scoria-webhook")["spec"]["volumes"][-1]["secret"]["secretName"], "mine"
        )
        trusted = self.release.get(*HOOK)["webhooks"][0]["clientConfig"]["caBundle"]
        self.assertEqual(base64.b64decode(trusted), self.plane.ca_file.read_bytes())
        self.route_webhook_to(
            self.enterContext(reserved_port())
        )  # Nothing answers, so what is sent is refused.
        wait_until("the trial's pods are sent", lambda: not self.admitted(objects.pod("p", GPU)))
        self.assertTrue(self.admitted(objects.pod("p", GPU, schedulerName="default-scheduler")))

    def test_the_commands_of_the_guide(self) -> None:
        guide = (programs.ROOT / "docs/install.md").read_text().replace("\\\n", "")
        commands = re.findall(r"^helm (.*)", guide.replace(" conf/chart ", " CHART "), re.MULTILINE)
        self.assertGreater(len(commands), 3)
        places = {"CHART": CHART, "config=scoria.toml": f"config={programs.ROOT}/conf/scoria.toml"}
        for words in (command.split() for command in commands):
            if words[0] == "install":
                self.release.helm("uninstall", "--ignore-not-found", "scoria")
            self.release.helm(*(places.get(word, word) for word in words))
            config = self.release.get("configmap", "scoria")["data"]
            self.assertEqual("trial = true" in config["scoria.toml"], "trial.enabled=true" in words)
            self.assertEqual("[[plugin]]" in config["config.toml"], "--set-file" in words)

    def test_bad_values_are_refused(self) -> None:
        cases: list[tuple[Object, str]] = [
            ({"replica": 3}, "replica"),
            ({"webhook": {"enable": True}}, "enable"),
            ({"log": {"format": "xml"}}, "format"),
            ({"plugins": [{"name": "acme"}]}, "image"),
            ({"trial": {"enabled": True}}, "needs trial.nodeSelector"),
            ({"trial": {"nodeSelector": {"a": "b", "c": "d"}}}, "nodeSelector"),
            ({"webhook": {"enabled": True, "secretName": "mine"}}, "needs webhook.authority"),
        ]
        for values, complaint in cases:
            with self.assertRaisesRegex(RuntimeError, f"(?s)Error.*{complaint}"):
                self.release.helm("template", "scoria", CHART, values=values)
