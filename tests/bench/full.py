"""`scoria simulate` on full clusters with a backlog, each at one size and at four times that."""

import json
import statistics
import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from bench.backlog import GPUS_PER_NODE
from bench.contenders import BASELINE
from bench.crowded import GPU
from bench.hard_clusters import CASES, FEWEST_NODES, Case
from bench.meter import cpu_seconds_of
from bench.tables import aligned, ratio
from lab import Object
from lab.process import scratch_folder

GROWTH = 4


@dataclass(frozen=True)
class Result:
    cpu: float
    bound: int
    evicted: int
    fault: str | None


def _fault(case: Case, nodes: int, cluster: list[Object], outcomes: list[Object]) -> str | None:
    """What is plainly wrong, whichever victims were chosen."""
    states, allowed = Counter(outcome["state"] for outcome in outcomes), case.allowed(nodes)
    if states["bound"] not in allowed.bound or states["evicted"] not in allowed.evicted:
        return f"{states['bound']} pods were bound and {states['evicted']} evicted"
    pods = {item["metadata"]["name"]: item for item in cluster if item["kind"] == "Pod"}
    gpus: Counter[str] = Counter()
    members: Counter[str] = Counter()
    for outcome in outcomes:
        if outcome["state"] not in ("pending", "evicted"):
            pod = pods[outcome["name"]]
            gpus[outcome["node"]] += int(pod["spec"]["containers"][0]["resources"]["limits"].get(GPU, 0))
            members[pod["metadata"]["annotations"].get("scheduling.k8s.io/group-name", "")] += 1
    for node, taken in gpus.items():
        if taken > GPUS_PER_NODE:
            return f"the pods on {node} have {taken} GPUs"
    for item in cluster:
        if item["kind"] == "PodGroup" and 0 < members[item["metadata"]["name"]] < item["spec"]["minMember"]:
            return f"only part of {item['metadata']['name']} runs"
    return None


def _measure(case: Case, nodes: int, builds: Mapping[str, Path], rounds: int) -> dict[str, Result]:
    print(f"{case.name}: {nodes} nodes", file=sys.stderr, flush=True)
    cluster = case.cluster(nodes)
    runs: dict[str, list[Result]] = {name: [] for name in builds}
    with scratch_folder() as folder:
        file, config, output = folder / "cluster.json", folder / "scoria.toml", folder / "output.json"
        file.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": cluster}))
        config.write_text(case.config)
        for name in [*builds] * rounds:
            cpu = cpu_seconds_of(
                [builds[name], "simulate", "-f", file, "--config", config, "-o", "json"], output
            )
            outcomes = json.loads(output.read_bytes())["pods"]
            states = Counter(outcome["state"] for outcome in outcomes)
            fault = _fault(case, nodes, cluster, outcomes)
            runs[name].append(Result(cpu, states["bound"], states["evicted"], fault))
    return {
        name: replace(
            next((run for run in each if run.fault), each[0]), cpu=statistics.median(run.cpu for run in each)
        )
        for name, each in runs.items()
    }


def report(builds: Mapping[str, Path], scale: float, rounds: int) -> tuple[str, list[str]]:
    """The table, and the outcomes that were wrong, so that one of those does not cost all the figures."""
    faults: list[str] = []
    rows = [["", "", "nodes", "CPU seconds", "larger / smaller", "bound", "evicted", f"/ {BASELINE}"]]
    for case in CASES:
        nodes = max(round(case.nodes * scale), FEWEST_NODES)
        smaller, larger = (_measure(case, size, builds, rounds) for size in (nodes, GROWTH * nodes))
        for name in builds:
            one, four = smaller[name], larger[name]
            faults += (f"{case.name}, with {name}: {run.fault}" for run in (one, four) if run.fault)
            against = ""
            if BASELINE in builds and name != BASELINE:
                against = f"{ratio(one.cpu, smaller[BASELINE].cpu)}, {ratio(four.cpu, larger[BASELINE].cpu)}"
            sizes, cpu = f"{nodes}, {GROWTH * nodes}", f"{one.cpu:.3f}, {four.cpu:.3f}"
            counts = f"{one.bound}, {four.bound}", f"{one.evicted}, {four.evicted}"
            rows.append([case.name, name, sizes, cpu, ratio(four.cpu, one.cpu), *counts, against])
    return aligned(rows if BASELINE in builds else [[row[0], *row[2:-1]] for row in rows]), faults
