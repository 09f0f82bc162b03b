"""Measures how much of the GPUs the built-in configuration allocates, beside others and FGD's results.

The traces are Alibaba's, and are not part of Scoria. Copy the folder cluster-trace-gpu-v2023/csv from
https://github.com/alibaba/clusterdata. docs/packing.md has the method.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from bench.tables import aligned
from lab import programs

NODES = "openb_node_list_gpu_node.csv"
PODS = "openb_pod_list_"
CONFIGS = {
    "built-in": programs.ROOT / "conf/scoria.toml",
    "packing": programs.ROOT / "conf/packing.toml",
    "binpack": programs.ROOT / "tests/plugins/packing/configs/binpack.toml",
    "bestfit": programs.ROOT / "build/test-plugins/packing/bestfit.toml",
}

# BestFit and FGD in Weng et al., "Beware of Fragmentation", USENIX ATC 2023: the results of its simulator.
PUBLISHED = {
    "default": ("92.86 / 93.08", "95.23 / 95.39"),
    "gpushare100": ("84.62 / 85.01", "86.64 / 86.90"),
    "gpushare40": ("91.44 / 91.69", "93.96 / 94.15"),
    "gpuspec33": ("80.39 / 93.09", "87.84 / 94.55"),
    "multigpu50": ("95.62 / 95.74", "97.09 / 97.18"),
    "cpu250": ("91.21 / 91.45", "93.20 / 93.41"),
}


def _measure(options: argparse.Namespace, trace: str) -> list[str]:
    print(trace, file=sys.stderr, flush=True)
    command = [str(programs.ROOT / "build/bin/scoria"), "replay", "-o", "json", "--seeds", options.seeds]
    command += ["--nodes", str(options.folder / NODES), "--pods", str(options.folder / f"{PODS}{trace}.csv")]
    for name in options.configs:
        command += ["--config", str(CONFIGS[name])]
    if options.speedup:
        command += ["--protocol", "timed", "--speedup", options.speedup]
    keys = ("meanAllocated", "meanWait") if options.speedup else ("allocatedAt100", "allocatedAt130")
    result = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if result.returncode != 0:
        sys.exit(result.returncode)
    return [
        " / ".join(f"{config['figures'][key]['mean']:.2f}" for key in keys)
        for config in json.loads(result.stdout)["configs"]
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench packing", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help=f"it has {NODES} and {PODS}TRACE.csv")
    parser.add_argument("--traces", nargs="+", default=PUBLISHED, help=f"default: {' '.join(PUBLISHED)}")
    parser.add_argument("--configs", nargs="+", choices=CONFIGS, default=CONFIGS, help="default: all")
    parser.add_argument("--seeds", default="42-51", help="default: %(default)s")
    parser.add_argument("--speedup", metavar="N", help="with departures, and arrivals N times as fast")
    options = parser.parse_args()
    if not (options.folder / NODES).is_file():
        parser.error(f"{options.folder} has no {NODES}; --help says where to get it")

    rows = [["", *options.configs], *([trace, *_measure(options, trace)] for trace in options.traces)]
    title = "Per cent of GPUs allocated while pods arrive / mean wait in seconds"
    if not options.speedup:
        title = "Per cent of GPUs allocated at 100% / 130% arrived"
        rows[0] += ["BestFit, published", "FGD, published"]
        for row in rows[1:]:
            row += PUBLISHED.get(row[0], "--")
    print(f"\n{title}, seeds {options.seeds}\n\n{aligned(rows)}")


if __name__ == "__main__":
    main()
