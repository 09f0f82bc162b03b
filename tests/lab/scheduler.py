"""`scoria run` as a child process."""

import contextlib
import http.client
import itertools
import re
import signal
from collections.abc import Iterator
from pathlib import Path

from lab import programs
from lab.control_plane import ControlPlane
from lab.process import Process
from lab.waiting import wait_until

_run_numbers = itertools.count(1)


def election(lease: str, seconds: int = 60) -> list[str]:
    """The flags for a Lease that lasts so long. Its holder writes for three quarters of that."""
    values = {
        "resource-name": lease,
        "lease-duration": f"{seconds}s",
        "renew-deadline": f"{seconds * 750}ms",
        "retry-period": "300ms",
    }
    return ["--leader-elect", *(f"--leader-elect-{name}={value}" for name, value in values.items())]


class Scheduler(Process):
    """Starts at once, by default with only the rights in role.py. `config` is TOML text.

    With `account`, a service account's folder, it finds the server as it would in a pod.
    """

    def __init__(
        self,
        plane: ControlPlane,
        *arguments: str,
        config: str | None = None,
        kubeconfig: Path | None = None,
        account: Path | None = None,
        program: Path | None = None,
    ) -> None:
        stem = plane.folder / f"scoria-{next(_run_numbers)}"
        command: list[str | Path] = [program or programs.scoria(), "run", "--listen", "127.0.0.1:0"]
        command += arguments
        environment = {}
        if account is None:
            command += ["--kubeconfig", kubeconfig or plane.scheduler_kubeconfig]
        else:
            environment = {
                "KUBERNETES_SERVICE_HOST": "127.0.0.1",
                "KUBERNETES_SERVICE_PORT": str(plane.port),
                "SCORIA_ACCOUNT_DIR": str(account),
            }
        if config is not None:
            self.config_file = stem.with_suffix(".toml")
            self.config_file.write_text(config)
            command += ["--config", self.config_file]
        super().__init__(command, stem.with_suffix(".log"), environment)

    def port(self) -> int:
        """The latest, since Scoria picks another when it restarts after a plugin's crash."""

        def announcements() -> list[str]:
            self.check_running()
            return re.findall(r"listening on 127\.0\.0\.1:(\d+)\D", self.log())

        return int(wait_until("scoria listens", announcements)[-1])

    def get(self, path: str, headers: dict[str, str] | None = None) -> tuple[int, str]:
        """The status and body of one of its HTTP endpoints."""
        with contextlib.closing(
            http.client.HTTPConnection("127.0.0.1", self.port(), timeout=30)
        ) as connection:
            connection.request("GET", path, headers=headers or {})
            response = connection.getresponse()
            return response.status, response.read().decode()

    def metric(self, series: str) -> float:
        """The value of a series, spelled as /metrics spells it. 0 if there is none."""
        found = re.search(rf"^{re.escape(series)} (\S+)$", self.get("/metrics")[1], re.MULTILINE)
        return float(found[1]) if found else 0

    def leads(self) -> bool:
        return self.metric("scoria_leader") == 1

    @contextlib.contextmanager
    def reloading(self, result: str = "success") -> Iterator[None]:
        """Waits after the block until one more reload has had this result."""
        series = f'scoria_config_reloads_total{{result="{result}"}}'
        before = self.metric(series)
        yield
        wait_until(f"a reload ends in {result}", lambda: self.metric(series) > before)

    def reload(self) -> None:
        with self.reloading():
            self.send(signal.SIGHUP)

    def reconfigure(self, config: str, result: str = "success") -> None:
        with self.reloading(result):
            self.config_file.write_text(config)

    def wait_ready(self) -> None:
        wait_until("scoria is ready", lambda: self.get("/readyz")[0] == 200)
