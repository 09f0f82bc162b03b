"""The scheduler's rights. Scoria must work with those that Volcano's chart gives, and with its own chart's.

SCORIA_ROLE picks "volcano", the default, or "chart".
"""

import json
import os

from lab import programs
from lab.api import KINDS
from lab.process import run

SCHEDULER_USER = "system:serviceaccount:scoria-system:scoria"

_READ = "get list watch"
_VOLCANO_RULES = [
    ("", "pods", f"{_READ} patch delete"),
    ("", "pods/status", "update"),
    ("", "pods/binding", "create"),
    ("", "nodes", f"{_READ} update patch"),
    ("", "events", "create list watch update patch"),
    ("", "namespaces services replicationcontrollers", _READ),
    ("", "resourcequotas", "list watch"),
    ("", "persistentvolumes persistentvolumeclaims", "list watch update"),
    ("", "configmaps", f"{_READ} create delete update"),
    ("apps", "daemonsets replicasets statefulsets", _READ),
    ("coordination.k8s.io", "leases", "get create update watch"),
    ("policy", "poddisruptionbudgets", "list watch"),
    ("scheduling.k8s.io", "priorityclasses", _READ),
    ("storage.k8s.io", "storageclasses csinodes csidrivers csistoragecapacities", "list watch"),
    ("storage.k8s.io", "volumeattachments", "list watch"),
    ("resource.k8s.io", "resourceclaims", f"{_READ} create update patch"),
    ("resource.k8s.io", "resourceclaims/status", "update"),
    ("resource.k8s.io", "resourceclaims/binding", "update patch"),
    ("resource.k8s.io", "deviceclasses resourceslices", f"{_READ} create"),
    ("resource.k8s.io", "devicetaintrules", _READ),
    ("scheduling.volcano.sh", "podgroups", "list watch update"),
    ("scheduling.volcano.sh", "queues", f"{_READ} create delete update"),
    ("scheduling.volcano.sh", "queues/status", "update"),
    ("topology.volcano.sh", "hypernodes hypernodes/status", _READ),
    ("nodeinfo.volcano.sh", "numatopologies", f"{_READ} delete"),
    ("shard.volcano.sh", "nodeshards", _READ),
    ("shard.volcano.sh", "nodeshards/status", "update"),
]

# The chart allows this for its one Lease and the ConfigMaps that are named after it. Tests choose their own.
_ANY_LEASE = [("coordination.k8s.io", "leases", "get create update"), ("", "configmaps", "get create update")]


def granted(name: str, table: list[tuple[str, str, str]]) -> str:
    common = {"apiVersion": KINDS["ClusterRole"].api_version, "metadata": {"name": name}}
    rules = [
        {"apiGroups": [group], "resources": resources.split(), "verbs": verbs.split()}
        for group, resources, verbs in table
    ]
    binding = {
        "roleRef": {"kind": "ClusterRole", "name": name},
        "subjects": [{"kind": "User", "name": SCHEDULER_USER}],
    }
    items = [
        {**common, "kind": "ClusterRole", "rules": rules},
        {**common, "kind": "ClusterRoleBinding", **binding},
    ]
    return "".join(f"---\n{json.dumps(item)}\n" for item in items)


def scheduler_role() -> str:
    """ClusterRoles and their bindings to SCHEDULER_USER, as YAML."""
    match os.environ.get("SCORIA_ROLE", "volcano"):
        case "volcano":
            return granted("volcano-scheduler", _VOLCANO_RULES)
        case "chart":
            command = [programs.find("helm"), "template", "scoria", str(programs.ROOT / "conf/chart")]
            command += ["--namespace=scoria-system", "--show-only=templates/cluster-role.yaml"]
            return granted("any-lease", _ANY_LEASE) + run([*command, "--kubeconfig=/dev/null"])
        case other:
            raise ValueError(f'SCORIA_ROLE is "{other}", not "volcano" or "chart"')
