"""The programs that are compared. All act as an administrator, whom the server never throttles."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.backlog import SCHEDULER_NAME
from lab import ControlPlane, Scheduler, programs
from lab.process import Process

BASELINE = "baseline"


@dataclass(frozen=True)
class Contender:
    name: str
    start: Callable[[ControlPlane], Process]
    writes_events: bool = True


def _start_kube_scheduler(plane: ControlPlane) -> Process:
    config = {
        "apiVersion": "kubescheduler.config.k8s.io/v1",
        "kind": "KubeSchedulerConfiguration",
        "clientConnection": {"kubeconfig": str(plane.kubeconfig), "qps": 10_000, "burst": 10_000},
        "leaderElection": {"leaderElect": False},
        "profiles": [{"schedulerName": SCHEDULER_NAME}],
    }
    file = plane.folder / "kube-scheduler.json"
    file.write_text(json.dumps(config))
    return Process(
        [programs.find("kube-scheduler"), "--secure-port=0", "--config", file], file.with_suffix(".log")
    )


def _start_bare_binder(plane: ControlPlane) -> Process:
    program = programs.ROOT / "build/test-bin/bare_binder"
    return Process([program, "--kubeconfig", plane.kubeconfig], plane.folder / "bare_binder.log")


def scoria_build(name: str, program: Path) -> Contender:
    return Contender(name, lambda plane: Scheduler(plane, kubeconfig=plane.kubeconfig, program=program))


KUBE_SCHEDULER = Contender("kube-scheduler", _start_kube_scheduler)
BARE_BINDER = Contender("bare-binder", _start_bare_binder, writes_events=False)
SCORIA = scoria_build("scoria", programs.scoria())

CONTENDERS = {contender.name: contender for contender in (KUBE_SCHEDULER, BARE_BINDER, SCORIA)}
