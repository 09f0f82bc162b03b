"""`./dev cluster`: runs a file of manifests and Scoria on a lab until interrupted."""

import contextlib
import shlex
import signal
import sys
import time
from pathlib import Path

from lab import ControlPlane, Kubelet, Scheduler, programs


def load(plane: ControlPlane, manifests: Path) -> None:
    try:
        plane.apply(manifests)
    except RuntimeError:
        # Admission refuses a pod until its cache has seen the PriorityClass that was made just before.
        time.sleep(1)
        plane.apply(manifests)
    # As in `scoria simulate`, a pod that comes with a node is already running there.
    for pod in plane.api.list("Pod", fields="spec.nodeName!="):
        plane.api.set_phase(pod["metadata"]["name"], "Running", pod["metadata"]["namespace"])


def follow(plane: ControlPlane, kubelet: Kubelet, scheduler: Scheduler) -> None:
    """Shows Scoria's log and the stand-in's violations for as long as everything runs."""
    with scheduler.log_file.open(errors="replace") as log:
        while True:
            sys.stderr.write(log.read())
            while kubelet.violations:
                print(f"VIOLATION {kubelet.violations.pop(0)}", file=sys.stderr)
            for process in (plane.etcd, plane.apiserver, scheduler):
                process.check_running()
            time.sleep(0.5)


def serve(manifests: Path) -> None:
    print("Starting etcd and kube-apiserver...", file=sys.stderr)
    with ControlPlane() as plane:
        load(plane, manifests)
        with Kubelet(plane.api) as kubelet, Scheduler(plane) as scheduler:
            scheduler.wait_ready()
            kubectl = shlex.quote(programs.find("kubectl"))
            print(f"export KUBECONFIG={plane.kubeconfig}", flush=True)
            print(f"Then, in another shell: {kubectl} get pods --all-namespaces -o wide", file=sys.stderr)
            print(f"Metrics: http://127.0.0.1:{scheduler.port()}/metrics. Ctrl-C stops.", file=sys.stderr)
            follow(plane, kubelet, scheduler)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with contextlib.suppress(KeyboardInterrupt):
            serve(Path(sys.argv[1]))
    except (RuntimeError, TimeoutError, programs.MissingProgramError) as error:
        sys.exit(f"cluster: {error}")
