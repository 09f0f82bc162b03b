"""The commands in which time passes: `replay --jobs` and `simulate --for`, and the benchmark of traces."""

import json
import os
import subprocess
import sys
from typing import Any

from cli.test_commands import BINARY, CHECKOUT, CommandTest
from lab import Object, objects

NODES = "name,cpu_milli,memory_mib,gpu\na,64000,1024,8\nb,64000,1024,8\n"
HEADER = "name,queue,submit_time,duration,pods,gpus_per_pod,priority,time_limit\n"
JOBS = ["replay", "--nodes", "nodes.csv", "--jobs", "jobs.csv"]
HOUR = 3600


class ReplayJobs(CommandTest):
    def trace(self, *jobs: str) -> None:
        (self.folder / "nodes.csv").write_text(NODES)
        (self.folder / "jobs.csv").write_text(HEADER + "\n".join(jobs))

    def play(self, *words: str) -> tuple[list[str], dict[str, Any]]:
        """Returns the events, and the figures together with the queues and the jobs that are stuck."""
        (config,) = json.loads(self.output(*JOBS, "--events", "e.csv", "-o", "json", *words))["configs"]
        header, *events = (self.folder / "e.csv").read_text().splitlines()
        self.assertEqual(header, "time,job,event,nodes")
        figures = {key: figure["mean"] for key, figure in config["figures"].items()}
        return events, figures | {"queues": config["queues"], "stuck": config["neverStarted"]}

    def test_a_gang_starts_whole_and_is_measured(self) -> None:
        self.trace("small,,0,7200,1,4,,", "gang,,3600,3600,2,8,,", "last,,14400,10,1,8,,")
        events, figures = self.play()
        self.assertEqual(events[:2], ["0,small,start,a", "7200,small,finish,"])
        self.assertIn(events[2], ("7200,gang,start,a b", "7200,gang,start,b a"))
        self.assertEqual(events[3:], ["10800,gang,finish,", "14400,last,start,a", "14410,last,finish,"])
        expected = {"use": 25, "backlog": 25, "lost": 18.75, "redone": 0, "evictions": 0, "moves": 0}
        expected |= {
            "smallMeanWaitHours": 0,
            "eightP99WaitHours": 0,
            "largeMeanWaitHours": 1,
            "p99WaitHours": 1,
        }
        self.assertEqual({key: figures[key] for key in expected}, expected)
        self.assertEqual(
            [(queue["name"], queue["backlogGpus"]) for queue in figures["queues"]], [("default", 4)]
        )
        self.assertRegex(self.output(*JOBS), r"Wait, mean \(h\) +0\.33\n")

    def test_a_job_ends_at_its_limit(self) -> None:
        self.trace("cut,,5,100,1,1,,60", "whole,,5,100,1,1,,100")
        events, figures = self.play()
        self.assertEqual(events[2:], ["65,cut,finish,", "105,whole,finish,"])
        self.assertEqual((figures["timedOut"], figures["largeMeanWaitHours"]), (1, None))

    def test_a_victim_leaves_in_30_seconds_and_starts_afresh(self) -> None:
        self.trace("low,,0,1000,2,8,0,", "high,,100,600,1,1,5,")
        events, figures = self.play()
        self.assertEqual(
            [event.rsplit(",", 1)[0] for event in events],
            [
                "0,low,start",
                "130,low,evict",
                "130,high,start",
                "730,high,finish",
                "730,low,start",
                "1730,low,finish",
            ],
        )
        self.assertEqual(figures["evictions"], 1)
        self.assertAlmostEqual(figures["redone"], 100 * 16 * 130 / (16 * 1000 + 600))
        self.assertAlmostEqual(figures["largeMeanWaitHours"], 730 / HOUR)

    def test_a_victim_that_is_nearly_done_finishes(self) -> None:
        self.trace("low,,0,110,2,8,0,", "high,,100,600,1,1,5,")
        events, figures = self.play()
        self.assertEqual(
            (events[1], events[2][:14], figures["evictions"]), ("110,low,finish,", "110,high,start", 0)
        )

    def test_queues_take_back_their_shares(self) -> None:
        self.trace("x1,x,0,3600,1,8,,", "x2,x,1,3600,1,8,,", "y1,y,100,1800,1,8,,")
        (self.folder / "queues.csv").write_text("name,weight,deserved_gpus\nx,1,8\ny,1,8\n")
        events, figures = self.play("--queues", "queues.csv")
        self.assertEqual(events[2:4], ["130,x2,evict,", "130,y1,start,b"])
        _, y = figures["queues"]
        self.assertEqual((y["name"], y["jobs"], y["gpuHours"]), ("y", 1, 4))
        self.assertAlmostEqual(y["meanWaitHours"], 30 / HOUR)
        self.assertEqual(self.play()[1]["evictions"], 0)

    def test_a_job_that_fits_nowhere_is_named_and_ends_no_play(self) -> None:
        self.trace("huge,,0,10,3,8,,", '"=a,b",,0,10,1,1,,')
        events, figures = self.play()
        self.assertEqual(events, ['0,"\'=a,b",start,a', '10,"\'=a,b",finish,'])
        ((name, reason),) = (job.values() for job in figures["stuck"])
        self.assertEqual((name, figures["neverStarted"]), ("huge", 1))
        self.assertIn("gang of 3", reason)
        self.assertIn("NEVER STARTED with default\n  huge: ", self.output(*JOBS))

    def test_refuses_bad_usage_and_input(self) -> None:
        self.trace("j,x,0,10,1,1,,")
        (self.folder / "queues.csv").write_text("name,weight\ny,1\n")
        self.assert_refused([*JOBS, "--queues", "queues.csv"], 'jobs.csv:2: the file of queues has no "x"')
        self.assert_refused([*JOBS, "--pods", "jobs.csv"], "--pods and --jobs exclude each other")
        self.assert_refused([*JOBS[:3], "--pods", "p", "--events", "e"], "--events need --jobs")
        self.assert_refused([*JOBS, "--seeds", "1"], "need --pods")
        self.assert_refused([*JOBS, "--move-cost", "300"], "--move-cost takes a duration")
        self.assert_refused([*JOBS, "--events", "e", "--config", "a", "--config", "b"], "only one --config")
        self.assert_refused([*JOBS, "--events", "no/e.csv"], "cannot write no/e.csv: No such file")
        self.assert_refused([*JOBS, "--events", "./jobs.csv"], "would overwrite the trace's jobs.csv")
        self.trace("j,,0,10,0,1,,")
        self.assert_refused(JOBS, "jobs.csv:2: pods must be a whole number from 1 to")
        (self.folder / "nodes.csv").write_text(NODES + "a,1,1,1\n")
        self.assert_refused(JOBS, 'nodes.csv:4: there are two nodes "a"')

    def test_the_benchmark_tells_which_targets_are_missed(self) -> None:
        def bench(wait_hours: int) -> subprocess.CompletedProcess[str]:
            self.trace(f"one,,0,{wait_hours * HOUR},2,8,,", "two,,0,10,2,8,,")
            words = [str(self.folder), "--wide", str(self.folder), "--rows", "wide"]
            return subprocess.run(
                [sys.executable, "-B", "-m", "bench.traces", *words],
                cwd=CHECKOUT / "tests",
                env=os.environ | {"SCORIA_BIN": str(BINARY)},
                capture_output=True,
                text=True,
                check=False,
            )

        met, missed = bench(4), bench(6)
        self.assertEqual((met.returncode, missed.returncode), (0, 1), met.stdout + met.stderr)
        self.assertRegex(met.stdout, r"Mean wait \(h\) +2 +<= 2.1 +met\n")
        self.assertRegex(missed.stdout, r"Mean wait \(h\) +3 +<= 2.1 +MISSED\n")


def batch_job(name: str, limit: object, **status: str) -> Object:
    template = {"spec": objects.pod(name, {"cpu": 4})["spec"]}
    spec = {"parallelism": 2, "activeDeadlineSeconds": limit, "template": template}
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": name},
        "spec": spec,
        "status": status,
    }


class SimulateFor(CommandTest):
    def simulate(self, items: list[Object], duration: str | None) -> list[str]:
        manifests = [objects.node("n", {"cpu": 4}), *items]
        (self.folder / "in.json").write_text("\n".join(map(json.dumps, manifests)))
        return ["simulate", "-f", "in.json", *(["--for", duration] if duration else [])]

    def pods(self, items: list[Object], duration: str | None) -> dict[str, tuple[str, str, str]]:
        """Each pod's state, the time of day at which it was bound, and the reason if it has ended."""
        pods = json.loads(self.output(*self.simulate(items, duration), "-o", "json"))["pods"]
        return {
            pod["name"]: (
                pod["state"],
                pod.get("boundAt", "")[11:19],
                pod["reason"] * (pod["state"] == "ended"),
            )
            for pod in pods
        }

    def test_a_pods_limit_counts_from_its_own_start(self) -> None:
        items = [objects.pod(name, {"cpu": 4}, activeDeadlineSeconds=600) for name in "abc"]
        self.assertEqual(
            [pod[:2] for pod in self.pods(items, None).values()][:2], [("bound", ""), ("pending", "")]
        )
        self.assertEqual(
            [pod[0] for pod in self.pods(items, "599s").values()], ["bound", "pending", "pending"]
        )
        self.assertEqual(
            self.pods(items, "20m"),
            {
                "a": ("ended", "00:00:00", "its activeDeadlineSeconds ran out at 2026-01-01T00:10:00Z"),
                "b": ("ended", "00:10:00", "its activeDeadlineSeconds ran out at 2026-01-01T00:20:00Z"),
                "c": ("bound", "00:20:00", ""),
            },
        )
        table = self.output(*self.simulate(items, "20m"))
        self.assertRegex(table, r"default/c +default +bound +2026-01-01T00:20:00Z +n\n")
        self.assertIn("3 pods: 1 bound, 2 ended\n", table)

    def test_a_running_pod_has_used_part_of_its_time(self) -> None:
        running = objects.pod("old", {"cpu": 4}, activeDeadlineSeconds=HOUR, nodeName="n")
        running["status"] = {"phase": "Running", "startTime": "2026-03-01T10:00:00Z"}
        waiting = objects.pod("new", {"cpu": 4})
        waiting["metadata"]["creationTimestamp"] = "2026-03-01T10:45:00Z"
        self.assertEqual(self.pods([running, waiting], "15m")["new"], ("bound", "11:00:00", ""))
        del running["spec"]["activeDeadlineSeconds"]
        running["metadata"]["deletionTimestamp"] = "2026-03-01T10:45:20Z"
        self.assertEqual(self.pods([running, waiting], "15m")["new"], ("bound", "10:45:20", ""))

    def test_a_jobs_limit_ends_its_waiting_pods_too(self) -> None:
        reason = "its Job's activeDeadlineSeconds ran out at 2026-01-01T00:05:00Z"
        self.assertEqual(
            self.pods([batch_job("j", 300), objects.pod("p", {"cpu": 4})], "1h"),
            {
                "j-0": ("ended", "00:00:00", reason),
                "j-1": ("ended", "", reason),
                "p": ("bound", "00:05:00", ""),
            },
        )

    def test_time_outs_fire(self) -> None:
        items = [
            objects.pod_group("half", 2),
            objects.pod("placed", {"cpu": 4}, group="half", nodeName="n"),
            objects.pod("left-out", {"cpu": 4}, group="half"),
        ]
        self.assertEqual(self.pods(items, "1m")["placed"][0], "running")
        self.assertEqual(self.pods(items, "3m")["placed"][0], "evicted")

    def test_takes_days(self) -> None:
        items = [objects.pod("p", activeDeadlineSeconds=30 * 3600)]
        self.assertEqual([self.pods(items, span)["p"][0] for span in ("1d", "1d7h")], ["bound", "ended"])

    def test_refuses_bad_times(self) -> None:
        self.assert_refused(self.simulate([], "366d"), "--for takes a duration of at most a year")
        for wrong in ("2", "d", "1.5d", "1h1d", "2days"):
            self.assert_refused(self.simulate([], wrong), "--for takes a duration in d, h, m and s")
        self.assert_refused(
            self.simulate([batch_job("j", "soon")], "1h"), "in.json:2: Job default/j: spec.activeDead"
        )
