"""The chart's ValidatingAdmissionPolicy, with the identities of a tenant, a device plugin and controllers."""

import contextlib
from collections.abc import Callable
from typing import ClassVar

from lab import Api, ApiError, Kubelet, LiveCase, Object, objects, programs, wait_until
from lab.api import annotations_of, path_of
from lab.process import run

CHART = programs.ROOT / "conf/chart"
GRANT = "hami.io/vgpu-devices-allocated"
GROUP = "scheduling.k8s.io/group-name"
VALUES = (
    "--set=admissionPolicy.extraKeys={acme.example/*-cards,acme.example/slot}",
    "--set=admissionPolicy.exemptUsers={system:serviceaccount:default:exempt}",
)


def rendered(*options: str) -> str:
    return run([programs.find("helm"), "template", "scoria", CHART, "--kubeconfig=/dev/null", *options])


def grant_keys() -> list[str]:
    lines = (CHART / "grant-keys.txt").read_text().splitlines()
    keys = [line.replace("*", "X") for line in lines if line and not line.startswith("#")]
    return [*keys, "acme.example/big-cards", "acme.example/slot"]


def edit(api: Api, name: str, changes: Object, part: str = "annotations", subresource: str = "") -> None:
    api.patch("Pod", name, {"metadata": {part: changes}}, subresource=subresource)


class AdmissionPolicy(LiveCase):
    tenant: ClassVar[Api]

    @classmethod
    def account(cls, name: str, verbs: str, resources: str = "pods", *, everywhere: bool) -> Api:
        scope = "clusterrolebinding" if everywhere else "rolebinding"
        cls.plane.kubectl("create", "clusterrole", name, f"--verb={verbs}", f"--resource={resources}")
        cls.plane.kubectl("create", scope, name, f"--clusterrole={name}", f"--serviceaccount=default:{name}")
        accounts = "/api/v1/namespaces/default/serviceaccounts"
        cls.api.request("POST", accounts, {"metadata": {"name": name}})
        token = cls.api.request("POST", f"{accounts}/{name}/token", {"spec": {}})["status"]["token"]
        api = cls.enterClassContext(contextlib.closing(Api(cls.plane.port, cls.plane.ca_file, token)))

        def has_rights() -> bool:
            with contextlib.suppress(ApiError):
                return api.find("Pod", "absent") is None
            return False

        wait_until(f"the role of {name} applies", has_rights)
        return api

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.tenant = cls.account("tenant", "get,create,update,patch", "pods,pods/status", everywhere=False)
        cls.install_policy()

    @classmethod
    def install_policy(cls, *, trial: bool = False) -> None:
        """Returns once it applies."""
        options = ["--set=trial.enabled=true,trial.nodeSelector.pool=trial"] if trial else []
        cls.plane.apply(rendered("--show-only=templates/admission-policy.yaml", *VALUES, *options))

        def polices(scheduler: str) -> bool:
            forged = objects.pod("p", nodeName="n", schedulerName=scheduler, annotations={GRANT: ""})
            try:
                cls.tenant.request("POST", path_of("Pod", "default") + "?dryRun=All", forged)
            except ApiError:
                return True
            return False

        wait_until("the policy applies", lambda: polices("scoria") and polices("volcano") != trial)

    def assert_denied(self, key: str, write: Callable[..., object], *arguments: object) -> None:
        with self.assertRaises(ApiError, msg=key) as caught:
            write(*arguments)
        self.assertEqual(caught.exception.status, 403, caught.exception)
        self.assertIn(f"denied request: {key} ", str(caught.exception))

    def test_scoria_and_a_device_plugin_do_their_work_on_a_tenants_pod(self) -> None:
        # The device plugin's rights, and the kubelet's.
        node = self.account(
            "node", "get,list,watch,update,patch,delete", "pods,pods/status,nodes", everywhere=True
        )
        kubelet = self.enterContext(Kubelet(node))
        self.start_scoria()
        self.api.create(objects.nvidia_node("n"))
        self.tenant.create(objects.pod("p", {"nvidia.com/gpu": 1, "nvidia.com/gpumem": 4000}))
        granted = annotations_of(self.wait_phase("p", "Running"))
        self.assertEqual((kubelet.received("p")["main"][0].memory, kubelet.violations), (4000, []))
        self.assertEqual(granted["hami.io/bind-phase"], "success")
        wait_until("Scoria has labelled it", lambda: self.api.get("Pod", "p")["metadata"].get("labels"))

        self.assertIn(GRANT, granted)
        for key in granted:
            self.assert_denied(key, edit, self.tenant, "p", {key: None})
        self.assert_denied(GRANT, edit, self.tenant, "p", {GRANT: granted[GRANT].replace("4000", "1")})
        self.assert_denied(GRANT, edit, self.tenant, "p", {GRANT: None}, "annotations", "status")
        self.assert_denied("hami.io/vgpu-node", edit, self.tenant, "p", None, "labels")
        edit(self.tenant, "p", {"example.com/note": "mine", "hami.io/use-gpuuuid": "any"})
        edit(self.tenant, "p", {"team": "mine"}, "labels")

    def test_a_tenant_can_neither_add_nor_change_nor_remove_any_grant(self) -> None:
        keys = grant_keys()
        self.api.create_all(
            objects.pod("granted", nodeName="n", annotations=dict.fromkeys(keys, "1")),
            objects.pod("plain", nodeName="n"),
        )
        for key in keys:
            self.assert_denied(key, edit, self.tenant, "plain", {key: "1"})
            self.assert_denied(key, edit, self.tenant, "granted", {key: "2"})
            self.assert_denied(key, edit, self.tenant, "granted", {key: None})
        edit(self.account("exempt", "get,patch", everywhere=False), "granted", {GRANT: "2"})
        # Some device plugins replace the pod, and have no right to patch it.
        plugin = self.account("updater", "get,update", everywhere=True)
        pod = plugin.get("Pod", "granted")
        pod["metadata"]["annotations"]["CAMBRICON_DSMLU_ASSIGNED"] = "true"
        plugin.replace(pod)

    def test_grants_cannot_be_forged_on_a_pod_that_passes_the_scheduler_by(self) -> None:
        controller = self.account("workloads", "get,create,patch", everywhere=True)
        for api in (self.tenant, controller):
            for key in (GRANT, "scoria/queue"):
                self.assert_denied(key, api.create, objects.pod("p", nodeName="n", annotations={key: "1"}))
                by_default = objects.pod("p", schedulerName="default-scheduler", annotations={key: "1"})
                self.assert_denied(key, api.create, by_default)
        self.tenant.create(objects.pod("restored", annotations={GRANT: "old"}))
        many = {f"example.com/note-{number}": "" for number in range(2000)}
        self.tenant.create(objects.pod("pinned", nodeName="n", group="g", queue="q", annotations=many))

    def test_a_waiting_pod_cannot_bring_what_device_plugins_would_act_on(self) -> None:
        keys = ("volcano.sh/vgpu-node", "volcano.sh/devices-to-allocate", "huawei.com/AscendReal")
        scheduler = self.account("vc-scheduler", "get,patch", everywhere=True)
        self.tenant.create(objects.pod("waiting"))
        for key in keys:
            self.assert_denied(key, self.tenant.create, objects.pod("p", annotations={key: "1"}))
            self.assert_denied(key, edit, self.tenant, "waiting", {key: "1"})
            edit(scheduler, "waiting", {key: "1"})
            self.assert_denied(key, edit, self.tenant, "waiting", {key: "2"})
            edit(self.tenant, "waiting", {key: None})

    def test_in_a_trial_it_leaves_other_schedulers_pods_alone(self) -> None:
        self.addCleanup(self.install_policy)
        self.install_policy(trial=True)
        self.api.create_all(
            *(objects.pod(name, nodeName="n", schedulerName=name) for name in ("scoria", "volcano"))
        )
        edit(self.tenant, "volcano", {GRANT: "1"})
        self.assert_denied(GRANT, edit, self.tenant, "scoria", {GRANT: "1"})

    def test_a_bound_pod_keeps_its_queue_and_group_but_gets_one_from_volcanos_controller(self) -> None:
        self.tenant.create_all(objects.pod("bound", nodeName="n"), objects.pod("waiting"))
        for key, part in (
            ("scheduling.volcano.sh/queue-name", "annotations"),
            (GROUP, "annotations"),
            ("scheduling.x-k8s.io/pod-group", "labels"),
        ):
            self.assert_denied(key, edit, self.tenant, "bound", {key: "other"}, part)
            edit(self.tenant, "waiting", {key: "other"}, part)
        edit(self.account("volcano", "get,create,patch", everywhere=True), "bound", {GROUP: "podgroup-1"})
        self.assert_denied(GROUP, edit, self.tenant, "bound", {GROUP: None})

    def test_it_is_there_by_default_where_the_api_has_it(self) -> None:
        for options, expected in (
            (["--kube-version=1.30.0-eks.1"], True),
            (["--set=admissionPolicy=null"], True),  # As after an upgrade with --reuse-values.
            (["--kube-version=1.29.9"], False),
            (["--set=admissionPolicy.enabled=false"], False),
        ):
            self.assertEqual(
                "kind: ValidatingAdmissionPolicyBinding" in rendered(*options), expected, options
            )
