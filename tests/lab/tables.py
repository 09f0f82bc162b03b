"""Compares the JSON of `scoria queues`, `jobs` and `nodes` with the sums of a MixedCluster."""

import unittest

from lab.api import Object
from lab.mixed_cluster import QUEUES, MixedCluster


def check_tables(
    case: unittest.TestCase, cluster: MixedCluster, queues: Object, jobs: Object, nodes: Object
) -> None:
    """A node's cards are rounded to a thousandth, and so are a pod's."""
    pods = sum(item["kind"] == "Pod" for item in cluster.objects)
    case.assertEqual(set(nodes["cardsByModel"]), set(cluster.by_model()))
    for model, states in cluster.by_model().items():
        for state, amount in states.items():
            shown = nodes["cardsByModel"][model][state]
            case.assertAlmostEqual(
                shown, float(amount), delta=len(cluster.nodes) / 1000, msg=f"{model} {state}"
            )
    case.assertEqual(nodes["cards"]["total"], sum(cards.total for cards in cluster.nodes.values()))
    case.assertCountEqual(
        [node["name"] for node in nodes["nodes"] if node["whollyFree"]], cluster.wholly_free()
    )
    case.assertEqual(nodes["cards"]["whollyFreeNodes"], len(cluster.wholly_free()))
    by_queue = {queue["name"]: queue["cards"] for queue in queues["queues"]}
    for queue in QUEUES:
        used = float(cluster.used_by(queue))
        case.assertAlmostEqual(by_queue[queue], used, delta=pods / 1000)
        by_jobs = sum(job["cards"] for job in jobs["jobs"] if job["queue"] == queue)
        case.assertAlmostEqual(by_jobs, used, delta=pods / 1000)
    ours = [item for item in cluster.objects if item["spec"].get("schedulerName") == "scoria"]
    case.assertCountEqual([job["name"] for job in jobs["jobs"]], [pod["metadata"]["name"] for pod in ours])
