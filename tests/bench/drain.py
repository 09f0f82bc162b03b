"""Drains one backlog with each contender, on a fresh control plane each time, and compares them."""

import argparse
import statistics
import sys
from collections.abc import Callable, Sequence

from bench.backlog import GPUS_PER_NODE, Backlog
from bench.contenders import BARE_BINDER, CONTENDERS, KUBE_SCHEDULER
from bench.measure import EVENT_PATIENCE, Result, measure
from lab.programs import MissingProgramError

METHOD = f"""\
The backlog exists before a contender starts. Times run from the start of its process, so they include its
first lists; pods/s ends when a watch sees the last bind. CPU is the process's user and system time.
The wait for Scheduled events ends when all are written, or none has come for {EVENT_PATIENCE} s."""

# The title, the decimals and the value of each row.
FIGURES: list[tuple[str, int, Callable[[Result], float | None]]] = [
    ("pods bound per second", 0, lambda result: result.pods_per_second),
    ("seconds to the first bind", 2, lambda result: result.first_bind),
    ("CPU seconds to the last bind", 2, lambda result: result.cpu_at_last_bind),
    ("CPU seconds with events", 2, lambda result: result.cpu_with_events),
    ("Scheduled events written", 0, lambda result: result.events),
    ("peak RSS, MiB", 0, lambda result: result.peak_mib),
]


def _median(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.median(known) if known else None


def _ratio(value: float | None, base: float | None) -> str:
    if not value or not base:
        return "-"
    return f"{value / base:.2f}x" if value / base > 0.25 else f"1/{base / value:.1f}"


def table(results: dict[str, list[Result]]) -> str:
    """Each contender's medians, then the ratios of each to the baselines that ran before it."""
    names = list(results)
    baselines = (KUBE_SCHEDULER.name, BARE_BINDER.name)
    pairs = [(name, base) for place, name in enumerate(names) for base in names[:place] if base in baselines]
    rows = [
        ["", *names, *(name for name, _ in pairs)],
        ["", *("" for _ in names), *(f"/ {base}" for _, base in pairs)],
    ]
    for title, decimals, figure in FIGURES:
        medians = {name: _median([figure(result) for result in runs]) for name, runs in results.items()}
        cells = ["-" if value is None else f"{value:.{decimals}f}" for value in medians.values()]
        rows.append([title, *cells, *(_ratio(medians[name], medians[base]) for name, base in pairs)])
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([title.ljust(first), *map(str.rjust, cells, widths)]).rstrip() for title, *cells in rows
    )


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__, epilog=METHOD)
    parser.add_argument("--nodes", type=int, default=5000, help="default: %(default)s")
    parser.add_argument("--pods", type=int, default=10_000, help="default: %(default)s")
    parser.add_argument(
        "--rounds", type=int, default=1, help="alternating runs of each, of which the median counts"
    )
    parser.add_argument(
        "--contenders", nargs="+", choices=CONTENDERS, default=CONTENDERS, help="default: all"
    )
    options = parser.parse_args()
    if min(options.nodes, options.pods, options.rounds) < 1:
        parser.error("--nodes, --pods and --rounds must be at least 1")
    if options.pods > options.nodes * GPUS_PER_NODE:
        parser.error(f"{options.nodes} nodes hold only {options.nodes * GPUS_PER_NODE} pods")
    return options


def main() -> None:
    options = _parse_options()
    backlog = Backlog(options.nodes, options.pods)
    results: dict[str, list[Result]] = {name: [] for name in CONTENDERS if name in options.contenders}
    for number in range(1, options.rounds + 1):
        for name, runs in results.items():
            print(f"Round {number} of {options.rounds}, {name}: ", end="", file=sys.stderr, flush=True)
            runs.append(measure(CONTENDERS[name], backlog))
            print(f"{runs[-1].pods_per_second:.0f} pods/s", file=sys.stderr)
    rounds = f"medians of {options.rounds} rounds" if options.rounds > 1 else "one round"
    print(f"\n{backlog}; {rounds}\n\n{table(results)}\n\n{METHOD}")


if __name__ == "__main__":
    try:
        main()
    except (RuntimeError, TimeoutError, MissingProgramError) as error:
        sys.exit(f"\nbench: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
