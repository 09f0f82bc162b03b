"""Compares Scoria with kube-scheduler. docs/performance.md has the method."""

import argparse
import functools
import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from bench import blocked, churn, drain, full, idle, latency, live, oversized, reclaim, simulated
from bench.backlog import GPUS_PER_NODE, REPLICAS, ZONES, Backlog, averse_pod, spread_pod
from bench.contenders import (
    BARE_BINDER,
    BASELINE,
    CONTENDERS,
    KUBE_SCHEDULER,
    SCORIA,
    Contender,
    scoria_build,
)
from bench.tables import comparison
from lab import ApiError, programs

Run = TypeVar("Run")


class Bench:
    """Each case is a method."""

    CASES = (
        "drain",
        "rules",
        "latency",
        "idle",
        "simulate",
        "eviction",
        "oversized",
        "full",
        "blocked",
        "churn",
        "reclaim",
    )

    def __init__(self, options: argparse.Namespace) -> None:
        self._nodes: int = options.nodes
        self._pods: int = options.pods
        self._rounds: int = options.rounds
        self._contenders = [each for name, each in CONTENDERS.items() if name in options.contenders]
        self._schedulers = [each for each in self._contenders if each is not BARE_BINDER]
        self._scale: float = options.scale
        self._seconds: float | None = options.seconds
        self._baseline = [scoria_build(BASELINE, options.baseline)] if options.baseline else []
        self._builds = {BASELINE: options.baseline} if options.baseline else {}
        self._builds[SCORIA.name] = programs.scoria()
        self._peer_seconds_a_pod: float | None = None

    def _alternate(
        self, contenders: Sequence[Contender], measure: Callable[[Contender], Run]
    ) -> dict[str, list[Run]]:
        results: dict[str, list[Run]] = {contender.name: [] for contender in contenders}
        for number in range(1, self._rounds + 1):
            for contender in contenders:
                print(f"round {number} of {self._rounds}: {contender.name}", file=sys.stderr, flush=True)
                results[contender.name].append(measure(contender))
        return results

    def _drain(
        self, title: str, contenders: list[Contender], backlog: Backlog
    ) -> dict[str, list[drain.Result]]:
        results = self._alternate(contenders, lambda contender: drain.measure(contender, backlog))
        _show(f"{title}: {backlog}", comparison(results, drain.FIGURES))
        return results

    def drain(self) -> None:
        # A table shows ratios to the contenders on the left, so Scoria comes last.
        contenders = sorted([*self._contenders, *self._baseline], key=lambda each: each is SCORIA)
        results = self._drain("Draining a backlog", contenders, Backlog(self._nodes, self._pods))
        if peer := results.get(KUBE_SCHEDULER.name):
            self._peer_seconds_a_pod = statistics.median(run.cpu_at_last_bind for run in peer) / self._pods

    def rules(self) -> None:
        pods = max(self._pods // 5, 1)
        for rule, pod in (
            ("Host name anti-affinity", averse_pod),
            (f"Spread over {ZONES} zones", spread_pod),
        ):
            self._drain(
                f"{rule}, among {REPLICAS} replicas", self._schedulers, Backlog(self._nodes, pods, pod)
            )

    def latency(self) -> None:
        results = self._alternate(self._schedulers, lambda contender: latency.measure(contender, self._nodes))
        _show(
            f"Creation to bind, one pod at a time: {self._nodes} nodes", comparison(results, latency.FIGURES)
        )

    def idle(self) -> None:
        title = f"Idle for {idle.SECONDS} s: {self._nodes} nodes, {self._pods} pods that cannot fit"
        _show(title, idle.report(self._nodes, self._pods))

    def simulate(self) -> None:
        pods = self._nodes * simulated.PODS_PER_NODE
        title = f"simulate: {self._nodes} nodes of {simulated.CARDS} shared cards, {pods} pods"
        _show(title, simulated.report(self._builds, self._nodes, self._rounds, self._peer_seconds_a_pod))

    def eviction(self) -> None:
        subprocess.run([programs.ROOT / "build/test-bin/eviction_bench"], check=True)

    def oversized(self) -> None:
        _show("simulate, with objects that are very large or very hard", oversized.report(self._rounds))

    def full(self) -> None:
        title = f"simulate, on full clusters with a backlog: at one size, and at {full.GROWTH} times that"
        table, faults = full.report(self._builds, self._scale, self._rounds)
        _show(title, table)
        if faults:
            raise RuntimeError("\n".join(["these outcomes are wrong:", *faults]))

    def blocked(self) -> None:
        seconds = self._seconds or blocked.SECONDS
        for size in blocked.sizes(self._scale):
            with blocked.full_plane(size) as plane:
                measure = functools.partial(blocked.measure, plane=plane, size=size, seconds=seconds)
                results = self._alternate([*self._baseline, SCORIA], measure)
            _show(f"Blocked gangs for {seconds:g} s: {size}", comparison(results, blocked.FIGURES))

    def churn(self) -> None:
        size, seconds = churn.size_at(self._scale), self._seconds or churn.SECONDS
        results = self._alternate(self._schedulers, lambda contender: churn.measure(contender, size, seconds))
        _show(f"Churn for {seconds:g} s: {size}", comparison(results, churn.FIGURES))

    def reclaim(self) -> None:
        nodes = live.scaled(reclaim.NODES, self._scale)
        results = self._alternate([*self._baseline, SCORIA], lambda each: reclaim.measure(each, nodes))
        title = f"Reclaim of {reclaim.owed(nodes)} pods on {nodes} full nodes, each with a PodGroup"
        _show(title, comparison(results, reclaim.FIGURES))


def _show(title: str, table: str) -> None:
    print(f"\n{title}\n\n{table}\n", flush=True)


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"default: {' '.join(Bench.CASES)}")
    parser.add_argument("--nodes", type=int, default=5000, help="default: %(default)s")
    parser.add_argument("--pods", type=int, default=10_000, help="of the live cases; default: %(default)s")
    parser.add_argument(
        "--rounds",
        type=int,
        default=3,
        help="alternating runs, of which the median counts; default: %(default)s",
    )
    parser.add_argument(
        "--contenders", nargs="+", choices=CONTENDERS, default=CONTENDERS, help="default: all"
    )
    parser.add_argument(
        "--baseline",
        type=Path,
        metavar="PATH",
        help="another build's scoria, which then also runs in drain, simulate, full, blocked and reclaim",
    )
    parser.add_argument(
        "--scale",
        type=float,
        default=1,
        help="multiplies the sizes and rates of full, blocked, churn and reclaim, "
        "which ignore --nodes and --pods; default: %(default)s",
    )
    parser.add_argument(
        "--seconds",
        type=float,
        help=f"of the steady part; default: {blocked.SECONDS} in blocked, {churn.SECONDS} in churn",
    )
    options = parser.parse_args()
    if not options.scale > 0 or not (options.seconds is None or options.seconds >= 1):
        parser.error("--scale must be above 0, and --seconds at least 1")
    if options.baseline:
        options.baseline = options.baseline.absolute()
        if not (options.baseline.is_file() and os.access(options.baseline, os.X_OK)):
            parser.error(f"--baseline must name a program, such as build/bin/scoria, not {options.baseline}")
    if unknown := set(options.cases) - set(Bench.CASES):
        parser.error(f"unknown case {min(unknown)}; choose from {', '.join(Bench.CASES)}")
    if min(options.pods, options.rounds) < 1 or options.nodes < REPLICAS:
        parser.error(f"--pods and --rounds must be at least 1, and --nodes at least {REPLICAS}")
    if options.pods > options.nodes * GPUS_PER_NODE:
        parser.error(f"{options.nodes} nodes hold only {options.nodes * GPUS_PER_NODE} pods")
    return options


def main() -> None:
    options = _parse_options()
    bench = Bench(options)
    for case in Bench.CASES:
        if case in options.cases or not options.cases:
            getattr(bench, case)()


if __name__ == "__main__":
    try:
        main()
    except (
        ApiError,
        RuntimeError,
        TimeoutError,
        subprocess.CalledProcessError,
        programs.MissingProgramError,
    ) as error:
        sys.exit(f"\nbench: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
