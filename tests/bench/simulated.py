"""`scoria simulate`, the whole process, on files of shared cards and of whole ones."""

import json
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from bench.contenders import BASELINE, SCORIA
from bench.tables import aligned, ratio
from lab import Object, dra, objects, programs
from lab.process import clean_environment, scratch_folder

CARDS = 8
PODS_PER_NODE = 10
QUEUES = 500
GANG = 8
DRIVER = "gpu.example.com"


def _pod(number: int, shape: int) -> Object:
    """Shapes differ in memory, and come in twenty sizes of card and cpu."""
    cpu, part = divmod(shape % 20, 4)
    limits: objects.Amounts = {
        "cpu": 1 + cpu,
        "memory": f"{(4 << 20) + shape}Ki",
        "nvidia.com/gpu": 1,
        "nvidia.com/gpumem": 4096 * (1 + part),
        "nvidia.com/gpucores": 10 * (1 + part),
    }
    return objects.pod(f"pod-{number}", limits)


def _in_shapes(shapes: int) -> Callable[[int], Iterator[Object]]:
    return lambda pods: (_pod(number, number % shapes) for number in range(pods))


def _in_gangs(pods: int) -> Iterator[Object]:
    for queue in range(QUEUES):
        yield objects.queue(f"queue-{queue}", deserved={"nvidia.com/gpu": max(pods // QUEUES, 1)})
    for gang in range(pods // GANG):
        yield objects.pod_group(f"gang-{gang}", GANG, queue=f"queue-{gang % QUEUES}")
        for number in range(gang * GANG, (gang + 1) * GANG):
            pod = _pod(number, gang % 20)
            pod["metadata"]["annotations"]["scheduling.k8s.io/group-name"] = f"gang-{gang}"
            yield pod


def _sharing_nodes(nodes: int) -> Iterator[Object]:
    return (objects.nvidia_node(f"node-{number}", CARDS) for number in range(nodes))


def _plain_nodes(nodes: int) -> Iterator[Object]:
    amounts: objects.Amounts = {"cpu": 96, "memory": "1Ti", "nvidia.com/gpu": PODS_PER_NODE}
    return (objects.node(f"node-{number}", amounts) for number in range(nodes))


def _dra_nodes(nodes: int) -> Iterator[Object]:
    model = {"string": "NVIDIA A100-SXM4-80GB"}
    cards = [{"name": f"card-{index}", "attributes": {"model": model}} for index in range(PODS_PER_NODE)]
    yield dra.device_class(DRIVER, extendedResourceName="nvidia.com/gpu")
    for name in (f"node-{number}" for number in range(nodes)):
        yield objects.node(name, {"cpu": 96, "memory": "1Ti"})
        yield dra.resource_slice(name, DRIVER, cards, nodeName=name)


def _with_whole_gpus(pods: int) -> Iterator[Object]:
    return (objects.pod(f"pod-{each}", {"cpu": 1 + each % 5, "nvidia.com/gpu": 1}) for each in range(pods))


def _with_claims(pods: int) -> Iterator[Object]:
    for number in range(pods):
        name = f"pod-{number}"
        yield dra.claim(name, dra.exactly("gpu", DRIVER))
        yield objects.pod(name, {"cpu": 1 + number % 5}, resourceClaims=dra.claiming(name))


def _block_yaml(value: object, indent: str = "") -> str:
    """In the style of kubectl. It starts where the cursor is, and ends its last line."""
    if isinstance(value, list) and value:
        return indent.join(f"- {_block_yaml(item, indent + '  ')}" for item in value)
    if not isinstance(value, dict) or not value:
        plain = isinstance(value, str) and value[:1].isalpha() and value != "True"
        return f"{value if plain else json.dumps(value)}\n"
    lines = []
    for key, item in value.items():
        inner = indent + "  " if isinstance(item, dict) else indent
        gap = f"\n{inner}" if item and isinstance(item, dict | list) else " "
        lines.append(f"{key}:{gap}{_block_yaml(item, inner)}")
    return indent.join(lines)


@dataclass(frozen=True)
class Case:
    title: str
    workload: Callable[[int], Iterator[Object]]
    suffix: str = ".json"
    config: str | None = None
    scale: int = 1
    nodes: Callable[[int], Iterator[Object]] = _sharing_nodes
    in_baseline: bool = True

    def write(self, folder: Path, nodes: int) -> Path:
        items = [*self.nodes(nodes), *self.workload(nodes * PODS_PER_NODE)]
        file = (folder / "cluster").with_suffix(self.suffix)
        if self.suffix == ".json":
            file.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
        else:
            file.write_text("---\n".join(map(_block_yaml, items)))
        return file


CASES = [
    Case("20 shapes, JSON", _in_shapes(20)),
    Case("20 shapes, YAML", _in_shapes(20), suffix=".yaml"),
    Case(f"{QUEUES} queues, gangs of {GANG}", _in_gangs),
    Case("20 shapes, binpack.toml", _in_shapes(20), config="binpack.toml"),
    Case("1,000 interleaved shapes", _in_shapes(1000)),
    Case("no two pods alike", _in_shapes(sys.maxsize)),
    Case("20 shapes, ten times the size", _in_shapes(20), scale=10),
    Case("whole GPUs, device plugin", _with_whole_gpus, nodes=_plain_nodes),
    Case("whole GPUs, DRA claims", _with_claims, nodes=_dra_nodes),
    Case("whole GPUs, DRA extended resource", _with_whole_gpus, nodes=_dra_nodes, in_baseline=False),
]


def _run(program: Path, case: Case, file: Path) -> tuple[float, float]:
    """CPU microseconds a pod, and peak MiB."""
    result = file.with_name("result")
    command: list[str | Path] = [program, "simulate", "-f", file, "-o", "json"]
    # Without a file each build has its own default, since an older one may not know every key of this one.
    if case.config:
        command += ["--config", programs.ROOT / "conf" / case.config]
    # A child's peak starts at its parent's, so a small parent stands between this process and Scoria.
    timer = ["/usr/bin/time", "--format=%U %S %M", f"--output={result}.time"]
    with result.open("wb") as output:
        subprocess.run([*timer, *command], stdout=output, env=clean_environment(), check=True)
    states = result.read_bytes().replace(b" ", b"")
    pods, bound = states.count(b'"state":'), states.count(b'"state":"bound"')
    if bound != pods:
        raise RuntimeError(f"{case.title}: only {bound} of {pods} pods were bound")
    user, system, kib = map(float, Path(f"{result}.time").read_text().split())
    return 1e6 * (user + system) / pods, kib / 1024


def _medians(builds: Mapping[str, Path], case: Case, nodes: int, rounds: int) -> dict[str, list[float]]:
    runs: dict[str, list[tuple[float, float]]] = {name: [] for name in builds}
    with scratch_folder() as folder:
        file = case.write(folder, nodes * case.scale)
        for name in [*builds] * rounds:
            runs[name].append(_run(builds[name], case, file))
    return {name: [*map(statistics.median, zip(*each, strict=True))] for name, each in runs.items()}


def report(builds: Mapping[str, Path], nodes: int, rounds: int, peer_seconds_a_pod: float | None) -> str:
    rows = [["", "CPU us a pod", "/ kube-scheduler", "/ the first", "peak MiB", "/ the first"]]
    if BASELINE in builds:
        rows[0] += [f"{BASELINE}'s us", f"CPU / {BASELINE}", f"MiB / {BASELINE}"]
    first = None
    for case in CASES:
        able = {name: program for name, program in builds.items() if case.in_baseline or name != BASELINE}
        medians = _medians(able, case, nodes, rounds)
        cpu, mib = medians[SCORIA.name]
        first = first or (cpu, mib)
        against = ratio(cpu / 1e6, peer_seconds_a_pod)
        rows.append(
            [case.title, f"{cpu:.1f}", against, ratio(cpu, first[0]), f"{mib:.0f}", ratio(mib, first[1])]
        )
        if base := medians.get(BASELINE):
            rows[-1] += [f"{base[0]:.1f}", ratio(cpu, base[0]), ratio(mib, base[1])]
        rows[-1] += [""] * (len(rows[0]) - len(rows[-1]))
    return aligned(rows)
