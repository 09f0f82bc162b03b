"""What a child has used so far, over all its threads."""

import os
import re
import resource
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from lab.process import Process, clean_environment


def cpu_seconds_of(command: Sequence[str | Path], output: Path = Path(os.devnull)) -> float:
    """Runs it to its end."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with output.open("wb") as file:
        subprocess.run(command, stdout=file, env=clean_environment(), check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


class Meter:
    def __init__(self, process: Process) -> None:
        self._status = Path(f"/proc/{process.pid}/status")
        # The id that clock_getcpuclockid() gives on Linux. /proc counts only hundredths of a second.
        self._clock = ~process.pid << 3 | 2
        self.peak_mib = 0.0

    def cpu_seconds(self) -> float:
        return time.clock_gettime(self._clock)

    def start_share(self) -> Callable[[], float]:
        """The result tells the share of a core that has been used since this call."""
        cpu, began = self.cpu_seconds(), time.monotonic()
        return lambda: (self.cpu_seconds() - cpu) / (time.monotonic() - began)

    def _mib(self, field: str) -> float:
        match = re.search(rf"{field}:\s*(\d+) kB", self._status.read_text())
        return int(match[1]) / 1024 if match else 0

    def resident_mib(self) -> float:
        return self._mib("VmRSS")

    def sample_memory(self) -> None:
        """The kernel keeps the peak, but only while the process lives."""
        self.peak_mib = self._mib("VmHWM") or self.peak_mib
