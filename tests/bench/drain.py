"""One contender drains a backlog that exists before it starts, on a fresh control plane."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bench.backlog import Backlog
from bench.contenders import Contender
from bench.meter import Meter
from lab import ControlPlane
from lab.api import METADATA_ONLY, Watch
from lab.process import Process

# Seconds without progress after which the wait for binds, or for events, ends.
BIND_PATIENCE = 120
EVENT_PATIENCE = 10


@dataclass(frozen=True)
class Result:
    first_bind: float
    pods_per_second: float
    cpu_at_last_bind: float
    events: int | None
    cpu_with_events: float | None
    peak_mib: float


FIGURES: list[tuple[str, int, Callable[[Result], float | None]]] = [
    ("pods bound per second", 0, lambda result: result.pods_per_second),
    ("seconds to the first bind", 2, lambda result: result.first_bind),
    ("CPU seconds to the last bind", 2, lambda result: result.cpu_at_last_bind),
    ("CPU seconds with events", 2, lambda result: result.cpu_with_events),
    ("Scheduled events written", 0, lambda result: result.events),
    ("peak RSS, MiB", 0, lambda result: result.peak_mib),
]


@dataclass
class Tally:
    """How many objects a watch has added, and when it saw the first and the latest."""

    target: int
    complete: threading.Event
    count: int = 0
    first: float = 0
    latest: float = 0

    def read(self, watch: Watch) -> None:
        for line in watch.lines():
            if line.startswith(b'{"type":"ADDED"'):
                self.latest = time.monotonic()
                self.first = self.first or self.latest
                self.count += 1
                if self.count == self.target:
                    self.complete.set()

    def progress(self, patience: float) -> Iterator[None]:
        """Yields ten times a second until the target is reached or the count stands still."""
        began = time.monotonic()
        while not self.complete.wait(0.1) and time.monotonic() - max(began, self.latest) < patience:
            yield


@contextlib.contextmanager
def counting(watch: Watch, target: int) -> Iterator[Tally]:
    tally = Tally(target, threading.Event())
    reader = threading.Thread(target=tally.read, args=[watch], daemon=True)
    reader.start()
    try:
        yield tally
    finally:
        watch.close()
        reader.join()


def _wait_for_events(plane: ControlPlane, pods: int) -> int:
    """Starts after the last bind, so that watching events costs the drain nothing."""
    watch = plane.api.watch("Event", fields="reason=Scheduled", accept=METADATA_ONLY)
    with counting(watch, pods) as events:
        for _ in events.progress(EVENT_PATIENCE):
            pass
        return min(events.count, pods)


def _verify(plane: ControlPlane, backlog: Backlog, seen: int, process: Process) -> None:
    bound = len(plane.api.list("Pod", fields="spec.nodeName!="))
    if not bound == seen == backlog.pods:
        raise RuntimeError(
            f"{process.name} bound {bound} of {backlog.pods} pods ({seen} while timed). Its log ends:\n"
            f"{process.log()[-2000:]}"
        )


def measure(contender: Contender, backlog: Backlog) -> Result:
    with ControlPlane() as plane, contextlib.ExitStack() as stack:
        backlog.create(plane.api)
        since = plane.api.latest_version("Pod")
        watch = plane.api.watch("Pod", fields="spec.nodeName!=", since=since, accept=METADATA_ONLY)
        binds = stack.enter_context(counting(watch, backlog.pods))

        began = time.monotonic()
        process = stack.enter_context(contender.start(plane))
        meter = Meter(process)
        for _ in binds.progress(BIND_PATIENCE):
            meter.sample_memory()
            if not process.running():
                binds.complete.wait(5)  # The watch can lag behind a contender that exits when it is done.
                break
        seen, cpu_at_last_bind = binds.count, meter.cpu_seconds()

        events = _wait_for_events(plane, seen) if contender.writes_events and seen == backlog.pods else None
        cpu_with_events = None if events is None else meter.cpu_seconds()
        meter.sample_memory()
        _verify(plane, backlog, seen, process)
        rate = backlog.pods / (binds.latest - began)
        return Result(binds.first - began, rate, cpu_at_last_bind, events, cpu_with_events, meter.peak_mib)
