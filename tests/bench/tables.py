"""Figures as plain text."""

import statistics
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from bench.contenders import BARE_BINDER, BASELINE, KUBE_SCHEDULER

Run = TypeVar("Run")


def ratio(value: float | None, base: float | None) -> str:
    if not value or not base:
        return "-"
    return f"{value / base:.2f}x" if value / base > 0.25 else f"1/{base / value:.1f}"


def aligned(rows: Sequence[Sequence[str]]) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([title.ljust(first), *map(str.rjust, cells, widths)]).rstrip() for title, *cells in rows
    )


def _median(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.median(known) if known else None


def comparison(
    results: Mapping[str, Sequence[Run]], figures: Sequence[tuple[str, int, Callable[[Run], float | None]]]
) -> str:
    """Each contender's medians, then its ratios to the baselines before it.

    A figure is a row's title, its decimals and its value.
    """
    names = list(results)
    baselines = (KUBE_SCHEDULER.name, BARE_BINDER.name, BASELINE)
    pairs = [(name, base) for place, name in enumerate(names) for base in names[:place] if base in baselines]
    rows = [
        ["", *names, *(name for name, _ in pairs)],
        ["", *("" for _ in names), *(f"/ {base}" for _, base in pairs)],
    ]
    for title, decimals, figure in figures:
        medians = {name: _median([figure(result) for result in runs]) for name, runs in results.items()}
        cells = ["-" if value is None else f"{value:.{decimals}f}" for value in medians.values()]
        rows.append([title, *cells, *(ratio(medians[name], medians[base]) for name, base in pairs)])
    return aligned(rows)
