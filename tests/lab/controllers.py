"""The real kube-controller-manager, with only the controllers that a test needs."""

import itertools

from lab import programs
from lab.control_plane import ControlPlane
from lab.process import Process
from lab.waiting import wait_until

_run_numbers = itertools.count(1)


class Controllers(Process):
    """Runs these controllers, such as "resourceclaim-controller", as an administrator.

    A class of tests shares one through `cls.enterClassContext(Controllers(cls.plane, ...))`.
    """

    def __init__(self, plane: ControlPlane, *names: str, flags: tuple[str, ...] = ()) -> None:
        command = [
            programs.find("kube-controller-manager"),
            f"--kubeconfig={plane.kubeconfig}",
            f"--controllers={','.join(names)}",
            "--secure-port=0",
            "--leader-elect=false",
            "--kube-api-qps=1000",
            "--kube-api-burst=1000",
            f"--flex-volume-plugin-dir={plane.folder}/flex",  # It creates this folder.
            *flags,
        ]
        super().__init__(command, plane.folder / f"controllers-{next(_run_numbers)}.log")

        def started() -> bool:
            self.check_running()
            return self.log().count('"Started controller"') >= len(names)

        wait_until("kube-controller-manager has started its controllers", started, timeout=120)
