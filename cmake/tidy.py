"""Runs clang-tidy in parallel on the given files, passing over those that have passed as they are now.

A pass leaves a stamp, named by a hash of all that the verdict depends on. The hash leaves out where the
checkout is, so checkouts share their stamps.

Nearly all of a run goes into the standard headers, so the files of one target are checked as one unit.
"""

import argparse
import hashlib
import json
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build" / "lint"
# The build's commands are written for GCC, so clang's tools get a copy without what only GCC knows.
DATABASE = BUILD / "tidy" / "compile_commands.json"
GCC_ONLY = re.compile(r" (-Wno-restrict|-fno-gnu-unique)\b")
COMPILE_ERROR = re.compile(r"^.*\[clang-diagnostic-(error|shadow).*$", re.MULTILINE)
# From version 22 on, the checks pass over system headers, which halves a run. GCC 12's library calls
# functions that it has itself deprecated, and clang reports that.
TIDY = ["clang-tidy-22", "--quiet", "--extra-arg=-Wno-deprecated-declarations"]


@dataclass
class Source:
    path: Path
    commands: list[dict[str, str]] = field(default_factory=list)
    # The file and the project's headers that it includes. Empty if it does not preprocess.
    inputs: set[Path] = field(default_factory=set)

    def flags(self) -> tuple[str, ...]:
        """Its first command, without the compiler, the output and the file itself."""
        words = shlex.split(GCC_ONLY.sub("", self.commands[0]["command"]))
        return tuple(words[1 : words.index("-o")])

    def fingerprint(self, tidy_version: str) -> str:
        settings = [folder / ".clang-tidy" for folder in self.path.parents if folder.is_relative_to(ROOT)]
        files = sorted(self.inputs | {file for file in settings if file.exists()})
        contents = [(str(file), hashlib.sha256(file.read_bytes()).hexdigest()) for file in files]
        facts = json.dumps([tidy_version, TIDY, self.commands, contents], ensure_ascii=False)
        return hashlib.sha256(facts.replace(str(ROOT), "").encode()).hexdigest()


def read_sources(jobs: int) -> dict[Path, Source]:
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    sources: dict[Path, Source] = {}
    for entry in entries:
        path = Path(entry["file"]).resolve()
        sources.setdefault(path, Source(path)).commands.append(entry)

    DATABASE.parent.mkdir(exist_ok=True)
    DATABASE.write_text(GCC_ONLY.sub("", json.dumps(entries)))
    scan = ["clang-scan-deps-22", "--compilation-database", str(DATABASE), "-j", str(jobs)]
    # A file that fails here gets no inputs, so clang-tidy runs on it and reports the cause.
    rules = subprocess.run(scan, capture_output=True, text=True, check=False).stdout
    for rule in rules.replace("\\\n", " ").splitlines():
        _target, *names = (word.replace("\\ ", " ") for word in re.findall(r"(?:\\ |\S)+", rule))
        files = [Path(name).resolve() for name in names if not name.startswith("/usr/include/")]
        sources[files[0]].inputs |= {file for file in files if file.is_relative_to(ROOT)}
    # The files of a released ABI are never edited, so they cannot stand in for a header that they include.
    return {path: source for path, source in sources.items() if not path.match("tests/compat/[0-9]*/*/*")}


def choose(sources: dict[Path, Source], files: list[Path]) -> list[Source]:
    """The files that are sources, and for each header that none of them includes, a source that does."""
    chosen = [sources[file] for file in files if file in sources]
    for file in files:
        if file in sources or any(file in source.inputs for source in chosen):
            continue
        if users := [source for source in sources.values() if file in source.inputs]:
            chosen.append(min(users, key=lambda source: len(source.inputs)))
        else:
            print(f"not checked, because no target compiles it: {file.relative_to(ROOT)}")
    return chosen


class Checker:
    def __init__(self, stamps: Path) -> None:
        self._stamps = stamps
        stamps.mkdir(parents=True, exist_ok=True)
        self._version = subprocess.check_output([TIDY[0], "--version"], text=True).splitlines()[0]

    def _stamp(self, source: Source) -> Path:
        return self._stamps / source.fingerprint(self._version)

    def passed_before(self, source: Source) -> bool:
        return bool(source.inputs) and self._stamp(source).exists()

    def check(self, unit: list[Source]) -> bool:
        stamps = [self._stamp(source) for source in unit]
        result = run_tidy(unit)
        names = " ".join(str(source.path.relative_to(ROOT)) for source in unit)
        if len(unit) > 1 and (clash := COMPILE_ERROR.search(result.stdout)):
            print(f"slower, in halves, since these files do not compile as one: {clash[0]}", flush=True)
            verdicts = [self.check(half) for half in (unit[: len(unit) // 2], unit[len(unit) // 2 :])]
            return all(verdicts)
        for source, stamp in zip(unit, stamps, strict=True):
            if result.returncode != 0:
                stamp.unlink(missing_ok=True)
            # A file that was edited during the run has not passed in either state.
            elif source.inputs and stamp == self._stamp(source):
                stamp.touch()
        passed = result.returncode == 0
        print(f"ok {names}" if passed else f"FAILED\n{result.stdout}{result.stderr}", flush=True)
        return passed


def run_tidy(unit: list[Source]) -> subprocess.CompletedProcess[str]:
    with tempfile.NamedTemporaryFile("w", dir=DATABASE.parent, suffix=".cpp") as whole:
        whole.writelines(f'#include "{each.path}"  // NOLINT(bugprone-suspicious-include)\n' for each in unit)
        whole.flush()
        file = whole.name if len(unit) > 1 else str(unit[0].path)
        command = [*TIDY, file, "--", *unit[0].flags()]
        return subprocess.run(command, cwd=BUILD, capture_output=True, text=True, check=False)


def units_of(sources: list[Source]) -> list[list[Source]]:
    """The C++ files that have a folder and their flags in common, the largest such unit first."""
    units: dict[object, list[Source]] = {}
    for source in sources:
        place = source.path.parent if source.path.suffix == ".cpp" else source.path
        units.setdefault((place, source.flags()), []).append(source)
    return sorted(units.values(), key=len, reverse=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stamps", type=Path, required=True, help="the folder of stamps")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--all", action="store_true", help="ignore the stamps")
    parser.add_argument("files", type=Path, nargs="+", help="sources and headers")
    options = parser.parse_args()

    checker = Checker(options.stamps)
    chosen = choose(read_sources(options.jobs), [file.resolve() for file in options.files])
    due = [source for source in chosen if options.all or not checker.passed_before(source)]
    print(f"{len(due)} to check, {len(chosen) - len(due)} unchanged since they passed", flush=True)
    with ThreadPoolExecutor(options.jobs) as pool:
        verdicts = list(pool.map(checker.check, units_of(due)))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
