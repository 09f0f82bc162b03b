"""A simulation outlives a plugin that crashes or hangs, and only what the plugin failed on waits."""

import ctypes
import json
import os
import re
import signal
import subprocess
import threading
import time
from pathlib import Path
from unittest import mock

from cli.test_commands import BINARY, CommandTest
from lab import Object, objects, wait_until

PLUGINS = BINARY.resolve().parents[1] / "test-plugins/containment"
GPU = "nvidia.com/gpu"
SEGV = "plugin brittle crashed with SIGSEGV in"


def backend(order: str = "") -> str:
    file = PLUGINS / "brittle_backend.so"
    return f'device = [{{ name = "brittle", path = "{file}", args = {{ fail = "{order}" }} }}]\n'


def policy(order: str = "") -> str:
    file = PLUGINS / "brittle_policy.so"
    entry = f'{{ name = "brittle", path = "{file}", args = {{ fail = "{order}" }} }}'
    return f'plugin = [{{ name = "priority" }}, {entry}]\n'


def failing(item: Object, order: str) -> Object:
    item["metadata"].setdefault("annotations", {})["test/fail"] = order
    return item


def gpu_pod(name: str, order: str = "", **spec: str) -> Object:
    pod = objects.pod(name, {GPU: 1})
    pod["spec"] |= spec
    return failing(pod, order) if order else pod


def nodes(names: str) -> list[Object]:
    return [objects.nvidia_node(name, 4) for name in names]


def listing(items: list[Object]) -> str:
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": items})


class ContainmentTest(CommandTest):
    def command(self, config: str, items: list[Object]) -> list[str]:
        (self.folder / "cluster.json").write_text(listing(items))
        return ["simulate", "-f", "cluster.json", "-o", "json", "--config", self.write(config)]

    def simulate(self, config: str, items: list[Object], *words: str) -> dict[str, str]:
        """Gives each pod's reason to wait, or else its node."""
        return self.fates(self.scoria(*self.command(config, items), *words))

    def fates(self, result: subprocess.CompletedProcess[str]) -> dict[str, str]:
        self.assertEqual(result.returncode, 0, result.stderr)
        self.log = result.stderr
        self.restarts = result.stderr.count("; restarting")
        self.pods = {pod["name"]: pod for pod in json.loads(result.stdout)["pods"]}
        return {name: pod["reason"] or pod["node"] for name, pod in self.pods.items()}


class Quarantines(ContainmentTest):
    def test_a_pod_is_quarantined_and_named(self) -> None:
        for order, failure in (
            ("sign crash", "crashed with SIGSEGV in device.sign"),
            ("prepare overflow", "crashed with SIGSEGV in device.prepare"),
            ("encode exit", "ended the process in device.encode"),
        ):
            with self.subTest(order):
                fates = self.simulate(backend(), [*nodes("a"), gpu_pod("bad", order), gpu_pod("good")])
                reason = f"quarantined, since plugin brittle {failure} for this pod"
                self.assertEqual((fates, self.restarts), ({"bad": reason, "good": "a"}, 1))
                self.assertIn(f"{failure} for pod default/bad", self.log)

    def test_a_hang_is_ended(self) -> None:
        fates = self.simulate(backend(), [*nodes("a"), gpu_pod("bad", "sign hang"), gpu_pod("good")])
        reason = "quarantined, since plugin brittle hung in device.sign for this pod"
        self.assertEqual(fates, {"bad": reason, "good": "a"})
        self.assertIn("is stuck in device.sign for pod default/bad; restarting", self.log)

    def test_two_pods_quarantine_their_owners_others(self) -> None:
        owner = {"apiVersion": "v1", "kind": "Custom", "name": "o", "uid": "o", "controller": True}
        pods = [gpu_pod(f"bad-{i}", "sign crash") for i in range(20)]
        for pod in pods:
            pod["metadata"]["ownerReferences"] = [owner]
        fates = self.simulate(backend(), [*nodes("a"), *pods, gpu_pod("good")])
        self.assertEqual((fates["good"], self.restarts), ("a", 2))
        self.assertEqual(fates["bad-19"], f"quarantined, since {SEGV} device.sign for this job")

    def test_alike_pods_cost_no_more_restarts_and_no_node(self) -> None:
        pods = [gpu_pod(f"bad-{i}", "fit crash") for i in range(20)]
        good = [gpu_pod(f"good-{i}") for i in range(16)]
        fates = self.simulate(backend(), [*nodes("abcd"), *pods, *good])
        self.assertEqual(self.restarts, 3)
        reasons = {fates[f"bad-{i}"] for i in range(20)}
        self.assertEqual(reasons, {f"quarantined, since {SEGV} device.fit for pods like this one"})
        self.assertEqual(sorted(fates[f"good-{i}"] for i in range(16)), sorted("abcd" * 4))

    def test_several_bad_shapes_cost_no_node(self) -> None:
        pods = [failing(objects.pod(f"bad-{i}", {GPU: 1, "cpu": 1 + i}), "fit crash") for i in range(3)]
        fates = self.simulate(backend(), [*nodes("ab"), *pods, *(gpu_pod(f"good-{i}") for i in range(8))])
        self.assertEqual(sorted(fates[f"good-{i}"] for i in range(8)), sorted("ab" * 4))

    def test_a_bad_node_is_found_wherever_it_is_in_a_batch(self) -> None:
        for place in ("discover", "fit"):
            for position, name in enumerate("abc"):
                with self.subTest(place=place, node=name):
                    cluster = nodes("abc")
                    failing(cluster[position], f"{place} crash")
                    pods = [objects.pod(f"p{i}", {GPU: 1, "cpu": 1 + i}) for i in range(9)]
                    fates = self.simulate(backend(), [*cluster, *pods])
                    reason = fates.pop("p8")
                    self.assertEqual(sorted(fates.values()), sorted("abc".replace(name, "") * 4))
                    self.assertIn(f"node {name}; restarting", self.log)
                    self.assertLessEqual(self.restarts, 3)
                    words = f"1 on which {SEGV} device.fit" if place == "fit" else "cannot be read"
                    self.assertIn(words, reason)

    def test_a_running_pod_keeps_its_cards(self) -> None:
        for order, bound in (("sign crash", 1), ("prepare crash", 1), ("decode crash", 0)):
            with self.subTest(order):
                running = gpu_pod("running", order, nodeName="a")
                record = {"hami.io/vgpu-devices-allocated": "a-NVIDIA-0,NVIDIA,40960,0:;"}
                running["metadata"]["annotations"] |= record
                cluster = [objects.nvidia_node("a", 2), running, gpu_pod("first"), gpu_pod("second")]
                fates = self.simulate('extends = "default"\n' + only_backend(), cluster)
                self.assertEqual(self.restarts, 1)
                self.assertEqual([fates["first"], fates["second"]].count("a"), bound)
                self.assertNotIn("a-NVIDIA-0", json.dumps([self.pods["first"], self.pods["second"]]))

    def test_an_object_is_kept_from_the_plugin(self) -> None:
        budget = {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "odd"}}
        fates = self.simulate(backend(), [*nodes("a"), failing(budget, "object crash"), gpu_pod("good")])
        self.assertEqual((fates, self.restarts), ({"good": "a"}, 1))
        self.assertIn("in observe.object for PodDisruptionBudget default/odd; restarting", self.log)

    def test_a_pod_that_crashes_admission_gets_a_fault(self) -> None:
        cluster = [*nodes("a"), gpu_pod("bad", "mutate crash"), gpu_pod("good")]
        fates = self.simulate(backend(), cluster, "--webhook")
        self.assertEqual(fates["good"], "a")
        self.assertEqual(self.log.count(f"warning quarantined, since {SEGV} device.mutate for this pod"), 1)

    def test_a_name_cannot_forge_a_line_of_the_log(self) -> None:
        self.simulate(backend(), [*nodes("a"), gpu_pod('x"\ny', "sign crash")], "--log-format=json")
        messages = [json.loads(line)["message"] for line in self.log.splitlines()]
        self.assertEqual(sum(text.endswith("for pod default/x??y; restarting") for text in messages), 1)


def only_backend() -> str:
    return backend().replace("[{", '[{ name = "nvidia", enabled = false }, {')


class TakingOut(ContainmentTest):
    def test_only_the_pods_of_a_backend_that_fails_on_everything_wait(self) -> None:
        for order, hook, restarts in (
            ("sign crash", "device.sign", 8),
            ("fit crash", "device.fit", 9),
            ("create crash", "create", 1),
        ):
            with self.subTest(order):
                pods = [objects.pod(f"p{i}", {GPU: 1, "cpu": 1 + i}) for i in range(20)]
                fates = self.simulate(backend(order), [*nodes("ab"), *pods, objects.pod("plain")])
                self.assertIn(fates["plain"], ("a", "b"))
                reason = f"plugin brittle is taken out, since it crashed with SIGSEGV in {hook}"
                self.assertEqual((fates["p19"], self.restarts), (reason, restarts))
                self.assertEqual([pod["state"] for pod in self.pods.values()].count("bound"), 1)

    def cluster(self) -> list[Object]:
        ports = objects.container("main") | {"ports": [{"containerPort": 80, "hostPort": 80}]}
        return [
            *(objects.namespace(f"n{i}") for i in range(9)),
            objects.node("a", {"cpu": 4}),
            objects.queue("limited", capability={"cpu": 100}),
            objects.priority_class("high", 9),
            objects.pod("victim", {"cpu": 4}, nodeName="a"),
            objects.pod("urgent", {"cpu": 4}, priorityClassName="high"),
            failing(objects.pod("signed"), "nothing"),
            objects.pod("with-port", containers=[ports]),
            objects.pod("capped", queue="limited"),
            objects.pod("plain"),
        ]

    def bound(self, config: str) -> set[str]:
        self.simulate(config, self.cluster())
        return {name for name, pod in self.pods.items() if pod["state"] == "bound"} - {"victim"}

    def test_what_needs_a_policy_waits_while_it_is_out(self) -> None:
        self.assertEqual(self.bound(policy()), {"urgent", "signed", "with-port", "capped", "plain"})
        self.assertEqual(self.bound(policy("object crash")), {"plain"})
        for name in ("signed", "capped"):
            self.assertIn("plugin brittle is taken out", self.pods[name]["reason"])
        self.assertIn('"host ports"', self.pods["with-port"]["reason"])

    def test_a_policy_that_cannot_be_created_or_opened_counts_as_not_loaded(self) -> None:
        self.assertEqual(self.bound(policy("create crash")), {"signed", "plain"})
        os.environ["BRITTLE_POLICY"] = "load crash"
        self.addCleanup(os.environ.pop, "BRITTLE_POLICY")
        self.assertEqual(self.bound(policy()), {"signed", "plain"})
        self.assertIn("taken out, since it crashed with SIGSEGV in its static initialisers", self.log)

    def test_a_predicate_that_cannot_sign_holds_back_only_the_pods_that_it_failed_on(self) -> None:
        fates = self.simulate(policy("sign crash"), [*nodes("a"), *(objects.pod(f"p{i}") for i in range(20))])
        self.assertEqual((list(fates.values()).count("a"), self.restarts), (12, 8))


class Restarting(ContainmentTest):
    def test_input_that_can_be_read_only_once_survives(self) -> None:
        self.command(backend(), [*nodes("a"), gpu_pod("bad", "sign crash"), gpu_pod("good")])
        os.mkfifo(self.folder / "fifo")
        for script in (
            'cat cluster.json | "$0" simulate -o json --config f.toml -f -',
            '"$0" simulate -o json --config f.toml -f - < cluster.json',
            '"$0" simulate -o json --config <(cat f.toml) -f <(cat cluster.json)',
            '"$0" simulate -o json --config f.toml -f /dev/fd/7 7< cluster.json',
            'cat cluster.json > fifo & "$0" simulate -o json --config f.toml -f fifo',
        ):
            with self.subTest(script):
                fates = self.fates(self.scoria("-c", script, str(BINARY), binary=Path("/bin/bash")))
                self.assertEqual((fates["good"], self.restarts), ("a", 1))

    def test_explain_survives(self) -> None:
        self.command(backend(), [*nodes("a"), gpu_pod("bad", "sign crash")])
        result = self.scoria("explain", "bad", "-f", "cluster.json", "--config", "f.toml")
        self.assertEqual(result.returncode, 0)
        self.assertIn(f"{SEGV} device.sign", result.stdout)

    def test_replay_survives_a_plugin_that_cannot_be_destroyed(self) -> None:
        (self.folder / "nodes.csv").write_text("sn,cpu_milli,memory_mib,gpu,model\nn,8000,8000,1,T4\n")
        (self.folder / "pods.csv").write_text("name,cpu_milli,memory_mib,num_gpu,gpu_milli\np,1,1,1,500\n")
        config = self.write(policy("destroy crash") + 'device = [{ name = "nvidia" }]')
        trace = ["--nodes", "nodes.csv", "--pods", "pods.csv"]
        # A plugin that is not destroyed leaks by design.
        sanitizer = {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"}
        with mock.patch.dict(os.environ, sanitizer):
            result = self.scoria("replay", *trace, "--config", config, "-o", "json")
        self.assertEqual((result.returncode, result.stderr.count("in destroy; restarting")), (0, 1))
        self.assertTrue(json.loads(result.stdout))
        self.assertNotIn("taken out", result.stderr)

    def test_a_child_that_a_plugin_forks_is_not_restarted(self) -> None:
        fates = self.simulate(policy(), [*nodes("a"), failing(objects.pod("p"), "sign fork")])
        self.assertEqual((fates, self.restarts), ({"p": "a"}, 0))


class Watchdog(ContainmentTest):
    def start(self, *command: str) -> subprocess.Popen[str]:
        process = subprocess.Popen(
            command, cwd=self.folder, env={}, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def start_napping(self) -> subprocess.Popen[str]:
        """Returns while the plugin sleeps."""
        words = self.command(policy("create nap"), [*nodes("a"), objects.pod("p")])
        process = self.start(str(BINARY), *words)
        proc = Path(f"/proc/{process.pid}")
        wait_until("the plugin is loaded", lambda: "brittle_policy" in (proc / "maps").read_text())
        wait_until("the plugin sleeps", lambda: "State:\tS" in (proc / "status").read_text())
        return process

    def assert_undisturbed(self, process: subprocess.Popen[str]) -> None:
        output, log = process.communicate()
        self.assertEqual((process.returncode, log), (0, ""))
        self.assertEqual(json.loads(output)["pods"][0]["state"], "bound")

    def test_it_does_not_interrupt_a_system_call(self) -> None:
        self.assert_undisturbed(self.start_napping())

    def test_time_in_which_the_process_is_stopped_does_not_count(self) -> None:
        process = self.start_napping()
        process.send_signal(signal.SIGSTOP)
        time.sleep(6)
        process.send_signal(signal.SIGCONT)
        self.assert_undisturbed(process)

    def test_a_signal_from_outside_is_not_blamed_on_the_plugin(self) -> None:
        process = self.start_napping()
        process.send_signal(signal.SIGABRT)
        self.assertEqual(process.wait(), -signal.SIGABRT)

    def test_it_holds_no_descriptor_of_its_parent_and_ends_with_it(self) -> None:
        process = self.start_napping()
        (watchdog,) = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        descriptors = Path(f"/proc/{watchdog}/fd")

        def files() -> list[str]:
            return [entry.resolve().name for entry in descriptors.iterdir()]

        wait_until("it has only its parent's status open", lambda: files() == ["status"])
        process.kill()
        wait_until("it has ended", lambda: has_ended(watchdog))

    def test_under_a_tracer_a_hang_is_left_alone_and_a_crash_is_not_contained(self) -> None:
        words = self.command(backend(), [*nodes("a"), gpu_pod("bad", "sign crash")])
        self.assertEqual(traced([str(BINARY), *words], self.folder, 60), [signal.SIGSEGV] * 2)
        words = self.command(backend(), [*nodes("a"), gpu_pod("bad", "sign hang")])
        self.assertEqual(traced([str(BINARY), *words], self.folder, 7), [])

    def test_it_names_a_hang_in_a_command_that_does_not_restart(self) -> None:
        process = self.start(str(BINARY), "config", "check", self.write(policy("create hang")))
        assert process.stderr is not None
        self.assertRegex(process.stderr.readline(), r"plugin brittle \(.*\) is stuck in create\n")


def has_ended(pid: str) -> bool:
    try:
        return re.search(r"State:\t[ZX]", Path(f"/proc/{pid}/status").read_text()) is not None
    except OSError:
        return True


def traced(command: list[str], folder: Path, seconds: float) -> list[int]:
    """Runs a command as a debugger does, for at most so long, and gives the signals that would stop it."""
    ptrace = ctypes.CDLL(None).ptrace
    ptrace.argtypes = [ctypes.c_long] * 4
    trace_me, go_on = 0, 7
    with subprocess.Popen(
        command,
        cwd=folder,
        env={},
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: ptrace(trace_me, 0, 0, 0),
    ) as process:
        timer = threading.Timer(seconds, os.kill, (process.pid, signal.SIGKILL))
        timer.start()
        os.waitpid(process.pid, 0)  # It stops once it has been started.
        signals = [0]
        while True:
            ptrace(go_on, process.pid, 0, signals[-1])
            status = os.waitpid(process.pid, 0)[1]
            if not os.WIFSTOPPED(status):
                timer.cancel()
                return signals[1:]
            signals.append(os.WSTOPSIG(status))
