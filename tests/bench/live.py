"""What the live cases on full clusters have in common."""

import itertools
import sys
import time
from collections.abc import Iterable

from bench import bulk, crowded
from lab import Api, ApiError, ControlPlane, Object, wait_until
from lab.api import path_of
from lab.process import Process


def scaled(amount: int, scale: float) -> int:
    return max(round(amount * scale), 1)


def announce(process: Process, part: str) -> None:
    """The pid is for a profiler."""
    print(f"measuring {part}: pid {process.pid}", file=sys.stderr, flush=True)


def _admits(api: Api, pod: Object) -> bool:
    try:
        api.send("POST", f"{path_of('Pod', 'default')}?dryRun=All", pod)
    except ApiError as error:
        if error.status != 403:
            raise
        return False
    return True


def populate(plane: ControlPlane, nodes: int, items: Iterable[Object]) -> None:
    began = time.monotonic()
    plane.api.create_all(*crowded.priority_classes())
    # Admission refuses a pod until its cache has seen the pod's PriorityClass.
    trial = crowded.pod("trial", level=crowded.TOP)
    wait_until("the priority classes apply", lambda: _admits(plane.api, trial))
    bulk.store(plane, itertools.chain(crowded.nodes(nodes), items))
    print(f"filled {nodes} nodes in {time.monotonic() - began:.0f} s", file=sys.stderr, flush=True)


def remove(api: Api, name: str, kind: str = "Pod") -> None:
    """Deletes at once, unless the object has already gone."""
    try:
        api.delete(kind, name, now=True)
    except ApiError as error:
        if error.status != 404:
            raise
