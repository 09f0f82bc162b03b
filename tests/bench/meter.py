"""What a child has used so far, over all its threads."""

import re
import time
from pathlib import Path

from lab.process import Process


class Meter:
    def __init__(self, process: Process) -> None:
        self._status = Path(f"/proc/{process.pid}/status")
        # The id that clock_getcpuclockid() gives on Linux. /proc counts only hundredths of a second.
        self._clock = ~process.pid << 3 | 2
        self.peak_mib = 0.0

    def cpu_seconds(self) -> float:
        return time.clock_gettime(self._clock)

    def sample_memory(self) -> None:
        """The kernel keeps the peak, but only while the process lives."""
        if match := re.search(r"VmHWM:\s*(\d+) kB", self._status.read_text()):
            self.peak_mib = int(match[1]) / 1024
