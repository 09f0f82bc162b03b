"""Plays traces of jobs with the built-in configuration, and prints each figure beside its target.

The traces are not part of Scoria. Each is a folder with nodes.csv and jobs.csv, as `scoria replay --jobs`
reads them. The exit status is 1 if a target is missed or a row cannot be played.
"""

import argparse
import csv
import itertools
import json
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from bench.tables import aligned
from lab import programs

Result = dict[str, Any]

CPU = "cpuSeconds"
MOST_CPU_SECONDS = 60
TITLES = {
    "use": "Use during a backlog (%)",
    "meanWaitHours": "Mean wait (h)",
    "largeMeanWaitHours": "Large jobs' mean wait (h)",
    "largeP99WaitHours": "Large jobs' p99 wait (h)",
    "redone": "Work redone (%)",
    "moves": "Moves",
    "evictions": "Evictions",
    "timedOut": "Jobs ended by their limits",
    "neverStarted": "Jobs that never start",
    CPU: "CPU (s)",
}
QUEUE_TITLES = {
    "meanWaitHours": "mean wait (h)",
    "p99WaitHours": "p99 wait (h)",
    "backlogGpus": "GPUs in a backlog",
}


@dataclass(frozen=True)
class Row:
    trace: str
    limits: Literal["none", "own", "twice"]
    targets: Mapping[str, float] = field(default_factory=dict)
    """Each is an upper bound, but for use."""
    nodes: int | None = None
    """The trace's nodes are repeated or cut to this number."""
    movable: bool = False
    queues: bool = False
    plugin: str | None = None


ROWS = {
    "wide": Row("wide", "none", {"meanWaitHours": 2.1, "largeP99WaitHours": 48, "redone": 4}),
    "wide-limits": Row("wide", "own", {"meanWaitHours": 1.2, "largeP99WaitHours": 36, "redone": 0.1}),
    "philly-limits": Row("philly", "twice", {"use": 94, "largeMeanWaitHours": 6}, nodes=80),
    "philly-movable": Row(
        "philly",
        "twice",
        {"use": 99.5, "largeMeanWaitHours": 3.5, "largeP99WaitHours": 25, "redone": 0.05},
        nodes=80,
        movable=True,
    ),
    "itp-movable": Row(
        "itp",
        "twice",
        {"use": 99.5, "largeMeanWaitHours": 2.5, "largeP99WaitHours": 17, "redone": 0.05},
        movable=True,
    ),
    "philly-shortest-first": Row(
        "philly",
        "twice",
        {"use": 99.3, "meanWaitHours": 0.55},
        nodes=80,
        movable=True,
        plugin="shortest-first",
    ),
    "philly-queues": Row("philly", "none", queues=True),
    "philly-fairshare": Row("philly", "none", queues=True, plugin="fairshare"),
}
# The second may use the GPUs one point less than the first.
WITHOUT_FAIRSHARE, WITH_FAIRSHARE = "philly-queues", "philly-fairshare"


def _read(path: Path, columns: Iterable[str]) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    if not rows or not rows[0].keys() >= set(columns):
        raise ValueError(f"{path} needs rows, and commas between the columns {', '.join(columns)}")
    return rows


def _write(path: Path, rows: Sequence[Mapping[str, str]]) -> str:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return str(path)


def _prepare(row: Row, source: Path, folder: Path, first: int | None) -> list[str]:
    """Writes the row's version of the trace, and returns the options that play it."""
    folder.mkdir(parents=True, exist_ok=True)
    nodes = _read(source / "nodes.csv", ["name"])
    if row.nodes:
        repeated = itertools.islice(itertools.cycle(nodes), row.nodes)
        nodes = [node | {"name": f"n{index}"} for index, node in enumerate(repeated)]
    jobs = _read(source / "jobs.csv", ["duration"])[:first]
    for job in jobs:
        job["movable"] = str(int(row.movable))
        if row.limits != "own":
            job["time_limit"] = str(max(1, 2 * int(job["duration"]))) if row.limits == "twice" else ""
    words = ["--nodes", _write(folder / "nodes.csv", nodes), "--jobs", _write(folder / "jobs.csv", jobs)]
    if row.queues:
        words += ["--queues", str(source / "queues.csv")]
    if row.plugin:
        (folder / "config.toml").write_text(f'extends = "default"\n\n[[plugin]]\nname = "{row.plugin}"\n')
        words += ["--config", str(folder / "config.toml")]
    return words


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _play(words: Sequence[str]) -> Result | None:
    """Returns each figure's value and the queues, or nothing if Scoria has refused and said why."""
    before = _cpu_seconds()
    command = [str(programs.scoria()), "replay", "-o", "json", *words]
    played = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if played.returncode != 0:
        return None
    (config,) = json.loads(played.stdout)["configs"]
    figures = {key: figure["mean"] for key, figure in config["figures"].items()}
    return figures | {CPU: _cpu_seconds() - before, "queues": config["queues"]}


def _spelled(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.0f}" if value == round(value) else f"{value:.3f}"


def _report(name: str, result: Result, targets: Mapping[str, float]) -> bool:
    """Returns whether all targets are met. A figure that could not be measured misses its target."""
    lines = [[name, "measured", "target", ""]]
    for key, title in TITLES.items():
        value, target = result[key], targets.get(key)
        if target is None:
            lines.append([f"  {title}", _spelled(value), "", ""])
            continue
        met = value is not None and (value >= target if key == "use" else value <= target)
        bound = f"{'>=' if key == 'use' else '<='} {target:g}"
        lines.append([f"  {title}", _spelled(value), bound, "met" if met else "MISSED"])
    print(f"{aligned(lines)}\n", flush=True)
    return all(line[-1] != "MISSED" for line in lines)


def _report_queues(results: Mapping[str, Result]) -> None:
    lines = [["", *QUEUE_TITLES.values()]]
    for queues in zip(*(result["queues"] for result in results.values()), strict=True):
        cells = (" / ".join(_spelled(queue[key]) for queue in queues) for key in QUEUE_TITLES)
        lines.append([queues[0]["name"], *cells])
    print(f"Each team in {' / '.join(results)}\n{aligned(lines)}\n")


def _measure(options: argparse.Namespace, scratch: Path) -> bool:
    all_met = True
    results: dict[str, Result] = {}
    for name, row in ROWS.items():
        if name not in options.rows:
            continue
        source = options.wide if row.trace == "wide" else options.folder / row.trace
        result = _play(_prepare(row, source, scratch / name, options.first))
        if result is None:
            print(f"{name} could not be played\n", flush=True)
            all_met = False
            continue
        targets = {**row.targets, "neverStarted": 0, CPU: MOST_CPU_SECONDS}
        if name == WITH_FAIRSHARE and (use := results.get(WITHOUT_FAIRSHARE, {}).get("use")) is not None:
            targets["use"] = use - 1
        all_met &= _report(name, result, targets)
        results[name] = result
    if with_queues := {name: result for name, result in results.items() if ROWS[name].queues}:
        _report_queues(with_queues)
    return all_met


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench traces", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="it has the traces philly and itp")
    parser.add_argument(
        "--wide", type=Path, metavar="FOLDER", help="a trace in which wide gangs do most work"
    )
    parser.add_argument(
        "--rows", nargs="+", choices=ROWS, default=ROWS, metavar="ROW", help=f"default: {' '.join(ROWS)}"
    )
    parser.add_argument("--first", type=int, metavar="N", help="play only the first N jobs, for a quick look")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the files of each row here")
    options = parser.parse_args()
    if options.first is not None and options.first < 1:
        parser.error("--first must be at least 1")
    if not options.folder.is_dir():
        parser.error(f"{options.folder} is not a folder")
    if not options.wide and any(ROWS[name].trace == "wide" for name in options.rows):
        parser.error("the rows of the wide trace need --wide; --rows picks others")

    with tempfile.TemporaryDirectory() as scratch:
        try:
            sys.exit(0 if _measure(options, options.keep or Path(scratch)) else 1)
        except (OSError, ValueError) as error:
            parser.error(str(error))


if __name__ == "__main__":
    main()
