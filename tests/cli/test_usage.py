"""`scoria usage` on files, and `scoria replay` on a log."""

import json

from cli.test_commands import CommandTest
from lab import Object

HOUR = 3_600_000
CAUSES = ("no-demand", "fragmented", "reserved", "quota", "unusable", "unknown")


def day(*accounts: list[object], quota: int = 0) -> Object:
    return {"accounts": accounts, "idle": dict.fromkeys(CAUSES, 0) | {"quota": quota}, "gaps": 0}


def stored(name: str, role: str, data: dict[str, object]) -> Object:
    metadata = {"namespace": "ns", "name": name, "labels": {"scoria/stored": role}}
    saved = {"annotations": {"scoria/saved": "2026-03-02T12:00:00Z"}}
    texts = {key: json.dumps(value) for key, value in ({"version": 1} | data).items()}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata | saved, "data": texts}


class Usage(CommandTest):
    def write_snapshot(self, *more: Object, february: object = None) -> None:
        today = day(["a", "007", "=1+1", HOUR, 0], ["a", "ml", "A10, big", 2 * HOUR, HOUR // 2], quota=HOUR)
        days = {"version": 1, "saved": 1, "state": {"2026-03-02": today}}
        items = [
            stored("s-state", "state", {"days": days}),
            stored(
                "s-usage-02", "usage", {"2026-02-28": february or day(["a", "ml", "A10, big", 4 * HOUR, 0])}
            ),
            # The state's copy of a day is the later one.
            stored("s-usage-03", "usage", {"2026-03-02": day(["stale", "ml", "A10", HOUR, 0])}),
        ]
        (self.folder / "s.json").write_text("\n".join(json.dumps(item) for item in [*items, *more]))

    def test_the_table_adds_the_days_up(self) -> None:
        self.write_snapshot()
        self.assertEqual(
            [" ".join(line.split()) for line in self.output("usage", "-f", "s.json").splitlines() if line],
            [
                "From 2026-02-28 to 2026-03-02T12:00:00Z, pods used 7.00 of 8.00 accelerator-hours (87.5%).",
                "QUEUE NAMESPACE MODEL HOURS SHARE LOST",
                "a ml A10, big 6.00 75.0% 0.50",
                "a 007 =1+1 1.00 12.5%",
                "IDLE HOURS SHARE",
                "quota 1.00 12.5%",
            ],
        )

    def test_since_counts_from_the_last_save(self) -> None:
        self.write_snapshot()
        for since, first in {"36h": "2026-03-02", "1d13h": "2026-02-28", "2d": "2026-02-28"}.items():
            report = json.loads(self.output("usage", "-f", "s.json", "-o", "json", "--since", since))
            self.assertEqual((report["from"], report["idleHours"]["quota"]), (first, 1), since)

    def test_names_stay_text_in_a_spreadsheet(self) -> None:
        self.write_snapshot()
        self.assertEqual(
            self.output("usage", "-f", "s.json", "-o", "csv", "--since", "1h").splitlines(),
            [
                "date,queue,namespace,model,idle_cause,hours,lost_hours",
                "2026-03-02,a,'007,'=1+1,,1,0",
                '2026-03-02,a,ml,"A10, big",,2,0.5',
                "2026-03-02,,,,quota,1,",
            ],
        )

    def test_a_damaged_day_fails_after_the_rest_is_printed(self) -> None:
        self.write_snapshot(february=day(["a", "ml", "A10", 2**61, 0]))
        result = self.scoria("usage", "-f", "s.json")
        self.assertEqual(result.returncode, 1)
        self.assertIn("pods used 3.00 of 4.00", result.stdout)
        self.assertIn("ConfigMap ns/s-usage-02: its day 2026-02-28 is damaged", result.stderr)

    def test_bad_options_are_refused(self) -> None:
        self.write_snapshot(stored("t-state", "state", {}))
        for words, cause in {
            (): "give --lease with one of ns/s, ns/t",
            ("--lease", "s"): "--lease takes NAMESPACE/NAME",
            ("--since", "7"): "--since takes a duration",
            ("--since", "d"): "--since takes a duration",
            ("--context", "c"): "-f excludes",
        }.items():
            result = self.scoria("usage", "-f", "s.json", *words)
            self.assertEqual(result.returncode, 2, words)
            self.assertIn(cause, result.stderr)
        self.assertIn("7.00 of 8.00", self.output("usage", "-f", "s.json", "--lease", "ns/s"))


def ended(name: str, submit_time: int, **more: object) -> str:
    job = {"name": name, "namespace": "ml", "queue": "q", "submit_time": 1_800_000_000 + submit_time}
    job |= {"duration": 3600, "pods": 1, "gpus_per_pod": 6, "gpu_model": "H100", "cpu_milli": 0}
    return "job ended: " + json.dumps(
        job | {"memory_mib": 0, "priority": 0, "time_limit": 0, "movable": 0} | more
    )


class ReplayLog(CommandTest):
    WORDS = ("replay", "--nodes", "nodes.csv", "--jobs", "log", "--events", "e.csv", "-o", "json")
    TIME = "2027-01-15T08:00:00.000Z"

    def write_log(self, *lines: str, encoding: str = "utf-8", end: str = "\n") -> None:
        (self.folder / "nodes.csv").write_text("name,cpu_milli,memory_mib,gpu\nn,1000,1024,8\n")
        (self.folder / "log").write_bytes(end.join([*lines, ""]).encode(encoding))

    def test_jobs_are_found_among_other_lines(self) -> None:
        second = json.dumps(
            {"time": self.TIME, "level": "info", "message": ended("b", 7200)}, separators=(",", ":")
        )
        quoted = f"{self.TIME} warning Pod x: {self.TIME} info {ended('forged', 5)}"
        lines = [
            "a banner",
            f"[pod/scoria-0/scoria] {second}",
            quoted,
            f"{self.TIME} info {ended('a', 0)}",
            second,
        ]
        for encoding, end in (("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")):
            self.write_log(*lines, encoding=encoding, end=end)
            (config,) = json.loads(self.output(*self.WORDS))["configs"]
            self.assertEqual(
                (self.folder / "e.csv").read_text().splitlines()[1:],
                ["0,a,start,n", "3600,a,finish,", "7200,b,start,n", "10800,b,finish,"],
            )
            self.assertEqual(config["figures"]["idleNoDemandHours"]["mean"], 2 + 8)

    def test_one_absurd_job_does_not_spoil_the_log(self) -> None:
        self.write_log(
            *(f"{self.TIME} info {job}" for job in (ended("a", 0), ended("b", 0, cpu_milli=2**62)))
        )
        result = self.scoria(*self.WORDS)
        self.assertEqual(result.returncode, 0)
        self.assertIn("log:2: the job is left out", result.stderr)

    def test_errors_name_the_line(self) -> None:
        for message, cause in {
            ended("a", 0)[:-9]: "log:2: the record of an ended job is cut short",
            ended("a", 0, pods=0): 'log:2: pods is "0", not a whole number from 1',
            "stopping": "log: the log has no line for an ended job",
        }.items():
            self.write_log(f"{self.TIME} info listening", f"{self.TIME} info {message}")
            result = self.scoria(*self.WORDS)
            self.assertEqual(result.returncode, 2)
            self.assertIn(cause, result.stderr)
