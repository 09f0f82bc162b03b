"""A real Kubernetes control plane on loopback, for the live tests, the benchmarks and `./dev cluster`."""

from lab.api import Api, ApiError, Object
from lab.case import LiveCase
from lab.control_plane import ControlPlane
from lab.controllers import Controllers
from lab.kubelet import Allocation, Kubelet
from lab.proxy import Proxy
from lab.scheduler import Scheduler
from lab.waiting import wait_until

__all__ = [
    "Allocation",
    "Api",
    "ApiError",
    "ControlPlane",
    "Controllers",
    "Kubelet",
    "LiveCase",
    "Object",
    "Proxy",
    "Scheduler",
    "wait_until",
]
