#!/usr/bin/env python3
"""Runs `scoria simulate` on scenario folders and holds the result against expect.toml. See README.md."""

import argparse
import json
import subprocess
import sys
import tomllib
from collections.abc import Callable, Iterator
from decimal import Decimal
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

Table = dict[str, Any]

SCALES = {
    **{f"{prefix}i": Decimal(1024) ** power for power, prefix in enumerate("KMGTPE", start=1)},
    **{prefix: Decimal(1000) ** power for power, prefix in enumerate("kMGTPE", start=1)},
    "m": Decimal("0.001"),
}


def parse_quantity(spelling: str | int) -> Decimal:
    text = str(spelling)
    for suffix, scale in SCALES.items():
        if text.endswith(suffix):
            return Decimal(text.removesuffix(suffix)) * scale
    return Decimal(text)


def compare(what: str, wanted: object, found: object) -> Iterator[str]:
    if wanted != found:
        yield f"{what} should be {wanted!r}, but is {found!r}"


def select(objects: list[Table], pattern: str) -> list[Table]:
    return [item for item in objects if fnmatchcase(f"{item['namespace']}/{item['name']}", pattern)]


def check_each_pod(key: str, wanted: Any, pod: Table) -> Iterator[str]:
    if key == "node":
        yield from compare(f"the node of {pod['name']}", wanted, pod["node"])
    elif key == "annotations":
        found = {name: pod["annotations"].get(name) for name in wanted}
        yield from compare(f"the annotations of {pod['name']}", wanted, found)
    elif wanted not in pod["reason"]:
        yield f"the reason of {pod['name']} should have {wanted!r}, but is {pod['reason']!r}"


def check_chosen_pods(key: str, wanted: Any, pods: list[Table]) -> Iterator[str]:
    grants = [grant for pod in pods for grant in pod["devices"]]
    cards = sorted({grant["id"] for grant in grants})
    match key:
        case "node" | "annotations" | "reason_has":
            for pod in pods:
                yield from check_each_pod(key, wanted, pod)
        case "distinct_nodes":
            yield from compare(key, wanted, len({pod["node"] for pod in pods}))
        case "devices":
            yield from compare(key, sorted(wanted), cards)
        case "distinct_devices":
            yield from compare(key, wanted, len(cards))
        case "memory_mib":
            yield from compare(key, {wanted}, {grant["memoryMiB"] for grant in grants})
        case _:
            yield f"unknown key {key}"


def check_pods(expected: Table, result: Table) -> Iterator[str]:
    matches = select(result["pods"], expected.pop("match"))
    state = expected.pop("state")
    count = expected.pop("count", len(matches))
    chosen = [pod for pod in matches if pod["state"] == state]
    if not matches:
        yield "no pod matches"
    elif len(chosen) != count:
        states = "".join(f"\n    {pod['name']} is {pod['state']} {pod['reason']}" for pod in matches)
        yield f"{count} should be {state}, but:{states}"
    else:
        for key, wanted in expected.items():
            yield from check_chosen_pods(key, wanted, chosen)


def check_groups(expected: Table, result: Table) -> Iterator[str]:
    matches = select(result["podGroups"], expected.pop("match"))
    phases = expected.pop("phase")
    if not matches:
        yield "no PodGroup matches"
    for group in matches:
        if group["phase"] not in phases:
            yield f"the phase of {group['name']} should be among {phases}, but is {group['phase']}"
    for key in expected:
        yield f"unknown key {key}"


def check_queues(expected: Table, result: Table) -> Iterator[str]:
    queue = {queue["name"]: queue for queue in result["queues"]}.get(expected.pop("name"))
    if queue is None:
        yield "there is no such queue"
        return
    for key, amounts in expected.items():
        if key not in ("allocated", "inqueue", "deserved"):
            yield f"unknown key {key}"
            continue
        for resource, wanted in amounts.items():
            found = queue[key].get(resource, "0")
            if parse_quantity(found) != parse_quantity(wanted):
                yield f"{key} {resource} should be {wanted}, but is {found}"


CHECKS: dict[str, Callable[[Table, Table], Iterator[str]]] = {
    "pods": check_pods,
    "groups": check_groups,
    "queues": check_queues,
}


def find_faults(expectations: Table, result: Table) -> Iterator[str]:
    if not any(expectations.values()):
        yield "expect.toml expects nothing"
    for section, tables in expectations.items():
        if section not in CHECKS:
            yield f"unknown table {section}"
            continue
        for table in tables:
            subject = table.get("match", table.get("name"))
            for fault in CHECKS[section](dict(table), result):
                yield f"{section} {subject}: {fault}"


def run_scenario(scoria: Path, folder: Path) -> list[str]:
    inputs = ["--config", str(folder / "scoria.toml"), "-f", str(folder / "cluster.yaml")]
    process = subprocess.run([scoria, "simulate", *inputs, "-o", "json"], stdout=subprocess.PIPE, check=False)
    if process.returncode != 0:
        return [f"scoria ended with status {process.returncode}"]
    expectations = tomllib.loads((folder / "expect.toml").read_text(encoding="utf-8"))
    return list(find_faults(expectations, json.loads(process.stdout)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scoria", type=Path, help="the program to test")
    parser.add_argument("folders", type=Path, nargs="+", metavar="folder")
    arguments = parser.parse_args()
    faults = [
        f"{folder.name}: {fault}"
        for folder in arguments.folders
        for fault in run_scenario(arguments.scoria.absolute(), folder)
    ]
    print("\n".join(faults) or "all expectations hold")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
