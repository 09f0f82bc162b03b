"""Runs live tests for ctest: python3 -m lab.runner live.test_NAME[.Class[.method]]...

SCORIA_PROGRAMS lists the programs that they need besides the control plane.
"""

import os
import sys
import unittest

from lab import programs

SKIPPED = 77


def main(names: list[str]) -> int:
    try:
        for program in (*programs.CONTROL_PLANE, *os.environ.get("SCORIA_PROGRAMS", "").split()):
            programs.find(program)
    except programs.MissingProgramError as error:
        required = os.environ.get("CI") == "true"
        print(f"FAILED, because CI=true: {error}" if required else f"SKIPPED: {error}")
        return 1 if required else SKIPPED
    if not programs.crds().is_dir():
        print(f"SKIPPED: there is no folder of CRDs at {programs.crds()}; using the project's own")
        del os.environ["SCORIA_CRDS"]

    result = unittest.TextTestRunner(verbosity=2).run(unittest.defaultTestLoader.loadTestsFromNames(names))
    for test, reason in result.skipped:
        print(f"SKIPPED: {test}: {reason}")
    if result.testsRun == 0:
        print(f"FAILED: no test ran in {' '.join(names)}")
    return 0 if result.wasSuccessful() and result.testsRun > 0 else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
