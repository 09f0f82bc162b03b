"""The rights that Volcano's chart gives its scheduler. Scoria must work with no more than these."""

from lab.api import KINDS, Object

SCHEDULER_USER = "system:serviceaccount:scoria-system:scoria"

_READ = "get list watch"
_RULES = [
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


def scheduler_role() -> list[Object]:
    """The ClusterRole, and its binding to SCHEDULER_USER."""
    name = "volcano-scheduler"
    common = {"apiVersion": KINDS["ClusterRole"].api_version, "metadata": {"name": name}}
    rules = [
        {"apiGroups": [group], "resources": resources.split(), "verbs": verbs.split()}
        for group, resources, verbs in _RULES
    ]
    binding = {
        "roleRef": {"kind": "ClusterRole", "name": name},
        "subjects": [{"kind": "User", "name": SCHEDULER_USER}],
    }
    return [
        {**common, "kind": "ClusterRole", "rules": rules},
        {**common, "kind": "ClusterRoleBinding", **binding},
    ]
