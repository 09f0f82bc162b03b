"""Child processes and folders that never outlive this process, even when it is killed."""

import contextlib
import os
import signal
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self


def clean_environment() -> dict[str, str]:
    """This process's environment, less all that could lead a child to a server outside the lab."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("KUBECONFIG", "KUBERNETES_", "ETCD_")) and not name.lower().endswith("_proxy")
    }


def run(command: Sequence[str | Path], stdin: str = "", cwd: Path | None = None) -> str:
    """Runs a command to its end and returns its output. A failure carries the command's own message."""
    result = subprocess.run(
        command, input=stdin, cwd=cwd, env=clean_environment(), capture_output=True, text=True, timeout=120
    )
    if result.returncode != 0:
        raise RuntimeError(
            f"{Path(command[0]).name} exited with {result.returncode}: {result.stderr.strip()}"
        )
    return result.stdout


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private folder, in memory where possible."""
    folder = tempfile.mkdtemp(
        prefix="scoria-lab-", dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    )
    # The shell's input closes when the block or this process ends. A second try outlasts dying children.
    janitor = ["sh", "-c", 'read -r _; rm -rf "$0" || { sleep 1; rm -rf "$0"; }', folder]
    with subprocess.Popen(janitor, stdin=subprocess.PIPE, start_new_session=True):
        yield Path(folder)


@contextlib.contextmanager
def reserved_port() -> Iterator[int]:
    """A loopback port that a child can listen on, and that the kernel gives to nobody else meanwhile."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


class Process:
    """A child that writes to a log file. The kernel kills it when the thread that started it ends."""

    def __init__(
        self, command: Sequence[str | Path], log_file: Path, environment: Mapping[str, str] | None = None
    ) -> None:
        self.name = Path(command[0]).name
        self.log_file = log_file
        with log_file.open("wb") as log:
            self._child = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", *command],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=clean_environment() | dict(environment or {}),
                start_new_session=True,  # Ctrl-C reaches the parent alone, which stops its children in order.
            )
        self.pid = self._child.pid

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def log(self) -> str:
        return self.log_file.read_text(errors="replace")

    def running(self) -> bool:
        """Leaves an ended child unreaped, so that /proc still shows its CPU time."""
        unreaped = self._child.returncode is None
        return unreaped and os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None

    def check_running(self) -> None:
        if not self.running():
            raise RuntimeError(f"{self.name} exited with {self.wait()}:\n{self.log()[-4000:]}")

    def send(self, number: signal.Signals) -> None:
        self._child.send_signal(number)

    def wait(self, timeout: float = 30) -> int:
        return self._child.wait(timeout)

    def stop(self) -> int:
        """Asks the child to end, and returns its exit status."""
        self.send(signal.SIGTERM)
        return self.wait()

    def kill(self) -> None:
        self.send(signal.SIGKILL)
        self.wait()
