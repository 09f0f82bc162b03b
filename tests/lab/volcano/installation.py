"""Installs and starts Volcano's parts. The real programs and the imitations get the same objects."""

import base64
import contextlib
import itertools
from collections.abc import Iterator

from lab import objects, programs
from lab.api import KINDS, ApiError, Object, path_of
from lab.control_plane import ControlPlane
from lab.process import Process, reserved_port, run
from lab.volcano.controller_imitation import ControllerImitation, reference_to
from lab.volcano.webhook_imitation import QUEUE_GATE, WebhookImitation
from lab.waiting import wait_until

_run_numbers = itertools.count(1)

# Each path's kind and operations. Volcano's chart leaves /podgroups/mutate and /pods/mutate to the operator.
_WEBHOOKS = {
    "/jobs/mutate": ("VolcanoJob", ["CREATE"]),
    "/jobs/validate": ("VolcanoJob", ["CREATE", "UPDATE"]),
    "/podgroups/mutate": ("PodGroup", ["CREATE"]),
    "/podgroups/validate": ("PodGroup", ["CREATE"]),
    "/queues/mutate": ("Queue", ["CREATE"]),
    "/queues/validate": ("Queue", ["CREATE", "UPDATE", "DELETE"]),
    "/pods/mutate": ("Pod", ["CREATE"]),
}


def _definition(kind: str, **version_fields: object) -> Object:
    """A CRD that takes any fields."""
    group, version = KINDS[kind].api_version.split("/")
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": KINDS["CustomResourceDefinition"].api_version,
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{KINDS[kind].plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind.removeprefix("Volcano"), "plural": KINDS[kind].plural},
            "versions": [
                {"name": version, "served": True, "storage": True, "schema": schema, **version_fields}
            ],
        },
    }


def _webhook_configuration(plane: ControlPlane, path: str, port: int) -> Object:
    """vc-webhook-manager waits until there is one with this name."""
    kind, operations = _WEBHOOKS[path]
    group, _, version = KINDS[kind].api_version.rpartition("/")
    rule = {"apiGroups": [group], "apiVersions": [version], "resources": [KINDS[kind].plural]}
    authority = base64.b64encode(plane.ca_file.read_bytes()).decode()
    webhook = {
        "name": f"{path[1:].replace('/', '-')}.volcano.sh",
        "clientConfig": {"url": f"https://127.0.0.1:{port}{path}", "caBundle": authority},
        "rules": [rule | {"operations": operations}],
        "admissionReviewVersions": ["v1"],
        "sideEffects": "NoneOnDryRun",
        "timeoutSeconds": 30,
    }
    sort = "MutatingWebhookConfiguration" if path.endswith("mutate") else "ValidatingWebhookConfiguration"
    return {
        "apiVersion": KINDS[sort].api_version,
        "kind": sort,
        "metadata": {"name": "volcano-admission-service" + path.replace("/", "-")},
        "webhooks": [webhook],
    }


def _start_webhooks(plane: ControlPlane, port: int) -> Process | WebhookImitation:
    program = programs.volcano("vc-webhook-manager")
    if program is None:
        return WebhookImitation(plane, port)
    # Without this file it changes no pod.
    conf = plane.folder / "volcano-admission.conf"
    conf.write_text("resourceGroups: []\n")
    flags = {
        "kubeconfig": plane.kubeconfig,
        "listen-address": "127.0.0.1",
        "port": port,
        "enable-healthz": "false",
        "webhook-url": f"https://127.0.0.1:{port}",
        "ca-cert-file": plane.ca_file,
        "tls-cert-file": plane.folder / "server.crt",
        "tls-private-key-file": plane.folder / "server.key",
        "enabled-admission": ",".join(_WEBHOOKS),
        "admission-conf": conf,
        "feature-gates": "SchedulingGatesQueueAdmission=true",
    }
    command = [str(program), *(f"--{flag}={value}" for flag, value in flags.items())]
    return Process(command, plane.folder / "vc-webhook-manager.log")


@contextlib.contextmanager
def webhooks(plane: ControlPlane) -> Iterator[None]:
    """Once for a control plane, before `controllers`. They keep `root` and `default` from being deleted."""
    plane.api.create_all(_definition("VolcanoJob", subresources={"status": {}}), _definition("Command"))
    plane.kubectl("wait", "--for=condition=Established", "--timeout=2m", "crd", "--all")
    probe = objects.pod("probe", annotations={QUEUE_GATE: "true"})
    with reserved_port() as port:
        plane.api.create_all(*(_webhook_configuration(plane, path, port) for path in _WEBHOOKS))
        with _start_webhooks(plane, port) as server:

            def is_called() -> bool:
                if isinstance(server, Process):
                    server.check_running()
                with contextlib.suppress(ApiError):
                    made = plane.api.request("POST", path_of("Pod", "default") + "?dryRun=All", probe)
                    return "schedulingGates" in made["spec"]
                return False

            wait_until("Volcano's webhooks are called", is_called, timeout=180)
            yield


def controllers(plane: ControlPlane) -> Process | ControllerImitation:
    """The controllers of queues, PodGroups and jobs, for pods that name the scheduler `volcano`."""
    program = programs.volcano("vc-controller-manager")
    if program is None:
        return ControllerImitation(plane.api)
    command = [
        str(program),
        f"--kubeconfig={plane.kubeconfig}",
        "--controllers=queue-controller,pg-controller,job-controller",
        "--leader-elect=false",
        "--enable-healthz=false",
        "--enable-metrics=false",
    ]
    return Process(command, plane.folder / f"vc-controller-manager-{next(_run_numbers)}.log")


def operate_queue(plane: ControlPlane, name: str, action: str) -> None:
    """`vcctl queue operate`, with the action "open" or "close"."""
    if program := programs.volcano("vcctl"):
        run([program, "queue", "operate", f"--kubeconfig={plane.kubeconfig}", "-n", name, "-a", action])
        return
    target = reference_to(plane.api.get("Queue", name))
    plane.api.create(
        {
            "apiVersion": KINDS["Command"].api_version,
            "kind": "Command",
            "metadata": {"generateName": f"{name}-{action}queue-", "ownerReferences": [target]},
            "action": f"{action.title()}Queue",
            "target": target,
        }
    )
