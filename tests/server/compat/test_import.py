"""`scoria config import`, through the real binary and plugins."""

import json
import random
import shutil
import tomllib
from dataclasses import dataclass

from cli.test_commands import BINARY, CommandTest
from server.compat import installed
from server.compat.installed import HAMI_DEVICES, VOLCANO_CONF, Object

Input = str | bytes | Object


def conf(*plugins: str | Object, actions: str = "allocate", **more: object) -> Object:
    tier = [{"name": plugin} if isinstance(plugin, str) else plugin for plugin in plugins]
    return {"actions": actions, "tiers": [{"plugins": tier}], **more}


def plugin(name: str, arguments: Object) -> Object:
    return {"name": name, "arguments": arguments}


def deviceshare(**arguments: object) -> Object:
    return plugin("deviceshare", {f"deviceshare.{key}": value for key, value in arguments.items()})


def card_node(name: str) -> Object:
    card = {
        "id": name,
        "count": 10,
        "devmem": 1000,
        "devcore": 100,
        "type": "NVIDIA-X",
        "health": True,
    }
    metadata = {"name": name, "annotations": {"hami.io/node-nvidia-register": json.dumps([card])}}
    room = {"cpu": "8", "memory": "8Gi", "pods": "9", "nvidia.com/gpu": "10"}
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": {"allocatable": room}}


def slice_pod(name: str) -> Object:
    limits = {"cpu": "4", "memory": "4Gi", "nvidia.com/gpu": "1", "example.com/mib": "100"}
    spec = {
        "schedulerName": "hami-scheduler",
        "containers": [{"name": "c", "resources": {"limits": limits}}],
    }
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}


@dataclass
class Result:
    config: Object
    notes: str

    @property
    def scheduler(self) -> Object:
        return dict(self.config["scheduler"])

    def names(self, section: str) -> list[str]:
        return [entry["name"] for entry in self.config.get(section, [])]

    def entry(self, name: str) -> Object:
        entries: list[Object] = self.config["plugin"] + self.config.get("device", [])
        return next(entry for entry in entries if entry["name"] == name)

    def args(self, name: str) -> Object:
        return dict(self.entry(name).get("args", {}))


class ImportTest(CommandTest):
    def files(self, inputs: tuple[Input, ...]) -> list[str]:
        for number, content in enumerate(inputs):
            text = json.dumps(content, indent=1) if isinstance(content, dict) else content
            (self.folder / f"{number}.yaml").write_bytes(text.encode() if isinstance(text, str) else text)
        return [f"{number}.yaml" for number in range(len(inputs))]

    def imported(self, *inputs: Input, options: tuple[str, ...] = ()) -> Result:
        """Also checks that the result is valid, and has each note as a comment."""
        run = self.scoria("config", "import", *options, *self.files(inputs))
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertIn("is valid", self.output("config", "check", self.write(run.stdout)))
        comments = "".join(line[1:] for line in run.stdout.split("\n") if line.startswith("#"))
        for note in run.stderr.split("\n")[:-1]:
            words = note.removeprefix("note: ").removeprefix("missing: ").removeprefix("no effect: ")
            self.assertIn(words.replace(" ", ""), comments.replace(" ", ""))
        return Result(tomllib.loads(run.stdout), run.stderr)

    def simulated(self, *items: Object) -> list[Object]:
        """The pods after a simulation with the configuration that was last imported."""
        (cluster,) = self.files(({"kind": "List", "items": list(items)},))
        return list(
            json.loads(self.output("simulate", "--config", "f.toml", "-f", cluster, "-o", "json"))["pods"]
        )

    def refused(self, message: str, *inputs: Input) -> None:
        self.assert_refused(["config", "import", *self.files(inputs)], message)

    def missing(self, message: str, *inputs: Input) -> Result:
        self.refused(message, *inputs)
        result = self.imported(*inputs, options=("--allow-missing",))
        self.assertRegex(result.notes, "note: missing: ")
        self.assertIn(message, result.notes)
        return result


class Volcano(ImportTest):
    def test_a_default_installation(self) -> None:
        result = self.imported(installed.volcano_conf(), installed.volcano_scheduler())
        self.assertEqual(
            result.scheduler, {"names": ["volcano", "scoria"], "actions": ["enqueue", "allocate", "backfill"]}
        )
        self.assertEqual(
            [name for name in result.names("plugin") if name != "dra"],
            [
                "priority",
                "gang",
                "conformance",
                "overcommit",
                "drf",
                "predicates",
                "volumes",
                "proportion",
                "nodeorder",
                "binpack",
            ],
        )
        self.assertEqual(result.names("device"), [])
        self.assertEqual(result.args("gang"), {})
        self.assertNotIn("of drf", result.notes)
        for word in installed.VOLCANO_ARGS[2:-2]:
            self.assertIn(word.split("=")[0], result.notes)

    def test_arguments_and_weights(self) -> None:
        binpack = {
            "binpack.weight": 10,
            "binpack.cpu": 5,
            "binpack.resources": "nvidia.com/gpu, example.com/foo",
            "binpack.resources.nvidia.com/gpu": 7,
            "binpack.resources.example.com/unlisted": 3,
        }
        result = self.imported(
            conf(
                plugin("binpack", binpack),
                plugin("overcommit", {"overcommit-factor": "1.5"}),
                plugin("sla", {"sla-waiting-time": "1h"}),
                {"name": "nodeorder", "enableNodeOrder": False, "arguments": {"mostrequested.weight": 4}},
                plugin("nodegroup", {"strict": "false"}),
            )
        )
        resources = {"cpu": 5, "memory": 1, "nvidia.com/gpu": 7, "example.com/foo": 1}
        self.assertEqual(result.args("binpack"), {"resources": resources})
        self.assertEqual(result.entry("binpack")["weight"], 10)
        self.assertIn("binpack.resources.example.com/unlisted of binpack", result.notes)
        self.assertEqual(result.args("overcommit"), {"factor": 1.5})
        self.assertEqual(result.args("sla"), {"waiting_time": "1h"})
        self.assertEqual(
            result.entry("nodeorder"), {"name": "nodeorder", "weight": 0, "args": {"most_requested": 4}}
        )
        self.assertEqual(result.args("nodegroup"), {"strict": False, "inherit": False})
        self.assertEqual(
            self.imported(conf({"name": "nodegroup", "enableHierarchy": True})).args("nodegroup"), {}
        )

    def test_a_refused_value_leaves_the_default_and_the_other_arguments(self) -> None:
        result = self.imported(
            conf(
                plugin("overcommit", {"overcommit-factor": 0.5}),
                plugin(
                    "nodeorder",
                    {"leastrequested.weight": 10**30, "podaffinity.weight": [1], "imagelocality.weight": 9},
                ),
                plugin("binpack", {"binpack.weight": 5000}),
            )
        )
        self.assertEqual((result.args("overcommit"), result.args("nodeorder")), ({}, {"image_locality": 9}))
        self.assertEqual(result.entry("binpack")["weight"], 1000)
        for key in ("overcommit-factor", "leastrequested.weight", "podaffinity.weight", "binpack.weight"):
            self.assertRegex(result.notes, rf"0\.yaml:\d+: {key} is ")

    def test_whole_gangs_are_evicted_only_after_the_gang_actions(self) -> None:
        def whole(action: str, allowed: bool) -> Object:
            return {"configurations": [plugin(action, {"allowWholeBundle": allowed})]}

        for actions, more, expected in [
            ("allocate, preempt, reclaim", {}, False),
            ("allocate, preempt", whole("preempt", True), False),
            ("allocate, preempt", whole("gangpreempt", True), False),
            ("allocate, gangpreempt", {}, True),
            ("allocate, gangreclaim", {}, True),
            ("allocate, gangreclaim", whole("gangreclaim", False), False),
        ]:
            with self.subTest(actions=actions, more=more):
                result = self.imported(conf("gang", actions=actions) | more)
                self.assertEqual(result.args("gang").get("evict_whole", True), expected)
                self.assertEqual(result.scheduler["actions"], actions.replace("gang", "").split(", "))

    def test_whole_gangs_are_evicted_where_volcanos_gang_plugin_does_not_guard_them(self) -> None:
        def gang(*off: str) -> Object:
            return {"name": "gang"} | dict.fromkeys(off, False)

        no_bundles = {"configurations": [plugin("gangreclaim", {"allowWholeBundle": False})]}
        cases: list[tuple[Object, bool, str]] = [
            (conf(gang("enablePreemptable"), actions="preempt"), True, "pods in preempt, so"),
            (conf(gang("enablePreemptable"), actions="preempt, reclaim"), True, "whole, also in reclaim"),
            (conf(gang("enablePreemptable"), actions="reclaim"), False, "a job by itself may be evicted"),
            (conf(gang("enableReclaimable"), actions="reclaim"), True, "pods in reclaim, so"),
            (conf(gang("enableReclaimable"), actions="preempt"), False, "evict_whole = false"),
            (conf("priority", actions="preempt"), True, "pods in preempt, so"),
            (conf(gang("enablePreemptable"), actions="preempt, gangreclaim") | no_bundles, True, "also in"),
            (conf(gang(), actions="preempt, gangreclaim"), True, "whole, also in preempt"),
        ]
        for given, expected, words in cases:
            with self.subTest(given=given):
                result = self.imported(given)
                self.assertEqual(result.args("gang").get("evict_whole", True), expected)
                self.assertIn(words, result.notes)

    def test_what_changes_behaviour_comes_first(self) -> None:
        given = (installed.config_map("other", {}), installed.volcano_conf(), installed.volcano_scheduler())
        lines = self.imported(*given).notes.splitlines()
        changes = [line for line in lines if not line.startswith("note: no effect: ")]
        self.assertEqual(lines[: len(changes)], changes)
        self.assertIn("proportion: a queue may borrow", "".join(changes))
        for words in ("--kube-api-qps", "--enable-metrics", "objects without settings"):
            self.assertIn(words, "".join(lines[len(changes) :]))

        defaults = tomllib.loads(self.output("config", "default"))["scheduler"]
        timeouts = {
            f'{key} = "{value}"' for key, value in defaults.items() if key.endswith(("_timeout", "_wait"))
        }
        first = {line.removeprefix("note: ").split(" is Scoria's own")[0] for line in lines[: len(timeouts)]}
        self.assertEqual(first, timeouts, "conf/import.yaml must list each time-out with its default")

    def test_mindcluster_in_volcano_and_in_huaweis_plugin(self) -> None:
        switched = self.imported(conf(deviceshare(AscendMindClusterVNPUEnable=True)))
        self.assertEqual(switched.names("device"), ["ascend"])

        parameters = {
            "presetVirtualDevice": "false",
            "self-maintain-available-card": "true",
            "grace-over-time": "900",
            "shared-tor-num": "2",
            "super-pod-size": "48",
            "useClusterInfoManager": "true",
        }
        result = self.imported(
            conf("volcano-npu_v6.0.RC1_linux-x86_64", configurations=[plugin("init-params", parameters)])
        )
        self.assertEqual(result.config["device"], [{"name": "ascend", "weight": 100}])
        left_out = parameters.keys() - {"self-maintain-available-card"}
        for words in ("sp-block", "tor-affinity", "fault-scheduling", "NodeD", "hccl/rankIndex", *left_out):
            self.assertIn(words, result.notes)
        self.assertNotIn("self-maintain", result.notes)

    def test_a_missing_filter_or_backend_is_an_error(self) -> None:
        cases: list[tuple[str | Object, str]] = [
            ("volcano-tpu_v1", 'no plugin "volcano-tpu_v1"'),
            (plugin("extender", {"extender.predicateVerb": "filter"}), 'no plugin "extender"'),
            (plugin("predicates", {"predicate.ProportionalEnable": True}), "predicate.ProportionalEnable"),
        ]
        for entry, message in cases:
            with self.subTest(message):
                self.missing(message, conf(entry))

    def test_a_missing_order_or_score_is_a_note(self) -> None:
        result = self.imported(
            conf(
                "rescheduling",
                plugin("extender", {"extender.prioritizeVerb": "score"}),
                {"name": "tdm", "enablePredicate": False},
                actions="allocate, shuffle",
            )
        )
        self.assertEqual(result.notes.count("Scoria has no plugin"), 3)
        self.assertIn("the action shuffle", result.notes)

    def test_usage_takes_its_source_from_the_metrics(self) -> None:
        metrics = {"type": "prometheus", "address": "http://127.0.0.1:1", "interval": "1m"}
        tables = {"thresholds": {"cpu": 70, "mem": 60}, "estimator": {"be_mem": "1Gi", "risk_factor": 1.5}}
        usage = plugin("usage", {"usage.weight": 7, "cpu.weight": 2, "memory.weight": 3, **tables})
        result = self.imported(conf(usage | {"enablePredicate": False}, metrics=metrics))
        source = {"address": "http://127.0.0.1:1", "interval": "1m", "filter": False}
        weights = {"cpu_weight": 2, "memory_weight": 3, "gpu_weight": 0, "filter_estimates": False}
        self.assertEqual(
            result.entry("usage"), {"name": "usage", "weight": 7, "args": source | weights | tables}
        )
        self.assertNotIn("no such setting", result.notes)
        self.assertEqual(self.imported(conf("usage", metrics=metrics)).entry("usage")["weight"], 5)
        self.assertIn("metrics: no plugin reads them", self.imported(conf(metrics=metrics)).notes)

    def test_usage_without_a_source_that_scoria_can_read(self) -> None:
        result = self.imported(conf("usage"))
        self.assertIn("usage is left out", result.notes)
        self.assertNotIn("usage", result.names("plugin"))
        untyped = self.imported(conf("usage", metrics={"address": "http://127.0.0.1:1"}))
        self.assertNotIn("usage", untyped.names("plugin"))
        elastic = {
            "type": "elasticsearch",
            "address": "http://127.0.0.1:1",
            "elasticsearch.password": "hunter2",
        }
        result = self.missing("usage reads only prometheus", conf("usage", metrics=elastic))
        self.assertNotIn("usage", result.names("plugin"))
        scoring = {"name": "usage", "enablePredicate": False}
        self.assertIn("usage reads only prometheus", self.imported(conf(scoring, metrics=elastic)).notes)
        metrics = {"type": "prometheus", "address": "https://127.0.0.1:1", "tls.insecureSkipVerify": "true"}
        self.missing("give its authority as ca_file", conf("usage", metrics=metrics))
        result = self.imported(
            conf("usage", metrics={"type": "prometheus", "address": "https://me:hunter2@127.0.0.1:1"})
        )
        self.assertIn("metrics.address is refused", result.notes)
        self.assertNotIn("hunter2", result.notes + json.dumps(result.config))

    def test_a_zone_of_tdm_is_under_maintenance_while_it_is_shut(self) -> None:
        zones = {"early": "1:00-4:30", "night": "22:00-6:00", "always": "0:00-23:59", "round": "8:00-08:00"}
        tdm = plugin(
            "tdm", {f"tdm.revocable-zone.{z}": t for z, t in zones.items()} | {"tdm.evict.period": "1m"}
        )
        result = self.imported(conf(tdm, actions="allocate, preempt"))
        windows = ["early 04:30/01:00", "night 06:00/22:00"]
        self.assertEqual(result.scheduler["maintenance"], [f"volcano.sh/revocable-zone={w}" for w in windows])
        self.assertEqual(result.notes.count("is open all day"), 2)
        for words in ("UTC", "taint", "without an argument", "jdb-min-available", "tdm.evict.period"):
            self.assertIn(words, result.notes)
        self.assertNotIn("no such setting", result.notes)
        for window in ("4:00", "1:00-24:00", "1-4", "1:00-2:00-3:00", 7):
            self.missing("is not H:MM-H:MM", conf(plugin("tdm", {"tdm.revocable-zone.z": window})))

    def test_pods_run_in_a_zone_of_tdm_only_while_it_is_open(self) -> None:
        def state(created: str, duration: str) -> str:
            node, pod = card_node("n"), slice_pod("p")
            node["metadata"]["labels"] = {"volcano.sh/revocable-zone": "night"}
            pod["metadata"]["creationTimestamp"] = f"2026-06-01T{created}:00Z"
            pod["spec"]["schedulerName"] = "volcano"
            pod["spec"]["containers"][0]["resources"]["limits"] = {"cpu": "1"}
            (cluster,) = self.files(({"kind": "List", "items": [node, pod]},))
            words = ("simulate", "--config", "f.toml", "-f", cluster, "-o", "json", "--for", duration)
            return str(json.loads(self.output(*words))["pods"][0]["state"])

        tdm = plugin("tdm", {"tdm.revocable-zone.night": "22:00-6:00"})
        for actions, after in (("allocate, preempt", "evicted"), ("allocate, shuffle", "bound")):
            with self.subTest(actions):
                notes = self.imported(conf("gang", tdm, actions=actions)).notes
                self.assertEqual("no pod is evicted when its zone shuts" in notes, after == "bound")
                times = (
                    ("21:00", "59m"),
                    ("21:00", "61m"),
                    ("03:00", "2h"),
                    ("03:00", "4h"),
                    ("07:00", "1m"),
                )
                self.assertEqual([state(*t) for t in times], ["pending", "bound", "bound", after, "pending"])

    def test_the_placement_plugins_keep_their_arguments_and_weights(self) -> None:
        tables = {
            "resources": {"nvidia.com/*": {"type": "MostAllocated", "weight": 2}},
            "sra": {"enable": True, "resources": "a.io/b, a.io/c", "weight": 4},
            "proportional": {"enable": True, "resources": "a.io/b", "resourceProportion": {"a.io/b.cpu": 4}},
        }
        result = self.imported(
            conf(
                plugin("resource-strategy-fit", tables | {"resourceStrategyFitWeight": 3}),
                plugin("task-topology", {"task-topology.weight": 5}),
                plugin("numa-aware", {"weight": 6}),
            )
        )
        self.assertEqual(result.args("resource-strategy-fit"), tables | {"fit_weight": 3})
        names = ("resource-strategy-fit", "task-topology", "numa-aware")
        self.assertEqual([result.entry(name)["weight"] for name in names], [7, 5, 6])
        for sra, weight in (({"weight": 4}, 10), ({"enable": True, "resources": "a.io/b"}, 20)):
            result = self.imported(conf(plugin("resource-strategy-fit", {"sra": sra})))
            self.assertEqual(result.entry("resource-strategy-fit")["weight"], weight)
        self.assertIn("without the plugin numa-aware", result.notes)

    def test_fairshare(self) -> None:
        as_in_volcano = {"half_life": "4h", "among_queues": False}
        self.assertEqual(self.imported(conf("fairshare")).args("fairshare"), as_in_volcano)
        given = {
            "fairshare.halfLifeMinutes": "90",
            "fairshare.targetQueues": "gpu, cpu",
            "fairshare.resourceKey.cpu": "cpu",
            "fairshare.enableEnqueueGate": "true",
            "fairshare.persistState": "true",
        }
        result = self.imported(conf(plugin("fairshare", given)))
        self.assertEqual(
            result.args("fairshare"), as_in_volcano | {"half_life": "90m", "among_namespaces_of": "gpu, cpu"}
        )
        self.assertIn("fairshare.resourceKey.cpu of fairshare: a pod counts by", result.notes)
        self.assertIn("fairshare.enableEnqueueGate of fairshare: Scoria always works as if", result.notes)
        self.assertIn("fairshare.persistState of fairshare: Scoria always stores", result.notes)
        for minutes in (0, -5, "1.5", "soon", 600_000):
            result = self.imported(conf(plugin("fairshare", {"fairshare.halfLifeMinutes": minutes})))
            self.assertEqual(result.args("fairshare"), as_in_volcano)
            self.assertIn("halfLifeMinutes is not a valid number of minutes", result.notes)

    def test_plugins_that_exclude_each_other(self) -> None:
        result = self.missing("proportion", conf("capacity", "proportion"))
        self.assertEqual({"capacity", "proportion"} & set(result.names("plugin")), {"capacity"})

    def test_a_vendors_plugin_is_found_by_its_name(self) -> None:
        (self.folder / "vendor").mkdir()
        shutil.copy(BINARY.parents[1] / "lib/scoria/plugins/sla.so", self.folder / "vendor/acme.so")
        given = conf(plugin("acme", {"sla-waiting-time": "5m"}))
        self.refused('no plugin "acme"', given)
        self.assertEqual(
            self.imported(given, options=("--plugin-dir", "vendor")).args("acme"), {"waiting_time": "5m"}
        )

    def test_hard_rules_are_kept_without_their_plugins(self) -> None:
        result = self.imported(conf("priority"))
        self.assertLessEqual({"gang", "predicates", "volumes"}, set(result.names("plugin")))
        self.assertIn("predicates is added", result.notes)
        self.assertIn("without the plugin nodegroup", result.notes)

    def test_every_unknown_key_is_listed_without_its_value(self) -> None:
        given = conf(
            {"name": "gang", "k1": "secret", "arguments": {"k2": "secret"}}, k3={"password": "secret"}
        )
        given["tiers"][0]["k4"] = "secret"
        given["configurations"] = [plugin("allocate", {"k5": "secret"}) | {"k6": "secret"}]
        scheduler = installed.volcano_scheduler("--k7", "secret", env=[{"name": "k8", "value": "secret"}])
        devices = "vnpus: {k9: secret}\nk10: secret\n"
        notes = self.imported(given, scheduler, devices).notes
        self.assertNotIn("secret", notes)
        for number in range(1, 11):
            self.assertRegex(notes, rf"k{number}\b")

    def test_flags_in_every_spelling(self) -> None:
        flags = [
            "--scheduler-name",
            "a",
            "--priority-class",
            "--scheduler_name=b",
            "-v",
            "2",
            "-v4",
            "--default-queue=q",
        ]
        for scheduler in (
            installed.volcano_scheduler(*flags),
            installed.volcano_scheduler(
                command=["/bin/sh", "-c"], args=["/vc-scheduler \\\n " + " ".join(flags)]
            ),
        ):
            result = self.imported(scheduler)
            self.assertEqual(
                (result.scheduler["names"], result.scheduler["default_queue"]), (["a", "b", "scoria"], "q")
            )
            self.assertIn("built-in one applies", result.notes)
            self.assertIn("proportion", result.names("plugin"))

    def test_node_selectors(self) -> None:
        result = self.imported(
            installed.volcano_scheduler("--node-selector=a/b:c, d:e", "--node-selector", "f:g")
        )
        self.assertEqual(result.scheduler["node_selector"], ["a/b=c", "d=e", "f=g"])

    def test_flags_whose_loss_would_misplace_pods(self) -> None:
        for flag in ("--plugins-dir=/p", "--scheduler-sharding-mode=hard", "--tls-cert-file=c"):
            self.missing(flag.split("=")[0], installed.volcano_scheduler(flag))
        gate = "SchedulingGatesQueueAdmission"
        variable = {"name": "MULTI_SCHEDULER_ENABLE", "value": "true"}
        self.missing("MULTI_SCHEDULER_ENABLE", installed.volcano_scheduler(env=[variable]))
        harmless = ("--plugins-dir=", "--scheduler-sharding-mode=none", f"--feature-gates={gate}=true")
        self.assertNotIn("missing", self.imported(installed.volcano_scheduler(*harmless)).notes)

    def test_vgpu_takes_volcanos_dialect(self) -> None:
        geometry = {
            "models": ["X"],
            "allowedGeometries": [{"group": "g", "geometries": [{"name": "1g", "memory": 5, "count": 2}]}],
        }
        devices = {
            "nvidia": {
                "resourceCountName": "volcano.sh/vgpu-number",
                "gpuMemoryFactor": 10,
                "knownMigGeometries": [geometry],
            }
        }
        result = self.imported(
            conf(deviceshare(VGPUEnable=True, SchedulePolicy="binpack", ScheduleWeight=5)), devices
        )
        self.assertEqual(
            (result.names("device"), result.scheduler["names"]), (["volcano-vgpu"], ["volcano", "scoria"])
        )
        self.assertEqual(result.entry("volcano-vgpu")["weight"], 5)
        self.assertEqual(
            result.args("volcano-vgpu"),
            {
                "memory_factor": 10,
                "mig_geometries": [geometry],
                "device_policy": "binpack",
                "node_policy": "binpack",
            },
        )
        self.assertEqual(self.imported(devices).names("device"), ["volcano-vgpu"])

    def test_hamis_file_under_volcano_serves_only_what_deviceshare_turns_on(self) -> None:
        switches = deviceshare(
            AscendHAMiVNPUEnable=True, VGPUEnable=True, KnownGeometriesCMName="hami-scheduler-device"
        )
        result = self.imported(conf(switches), installed.hami_devices())
        self.assertEqual(
            (result.names("device"), result.scheduler["names"]),
            (["volcano-vgpu", "ascend"], ["volcano", "scoria"]),
        )
        self.assertEqual(result.args("volcano-vgpu"), {})
        self.assertEqual(result.args("ascend")["chips"][0]["commonWord"], "Ascend910Z")
        self.assertIn("the backend hygon is not loaded", result.notes)
        self.assertIn("ConfigMap kube-system/hami-scheduler-device", self.imported(conf(switches)).notes)


class Hami(ImportTest):
    def test_an_installation(self) -> None:
        flags = ("--enable-ascend", "--gpu-scheduler-policy", "binpack", "--node-lock-timeout=1m30s")
        result = self.imported(
            installed.hami_devices(), installed.hami_profile(), installed.hami_scheduler(*flags)
        )
        self.assertEqual(result.scheduler["names"], ["hami-scheduler", "scoria"])
        self.assertEqual(result.names("device"), ["ascend", "hygon", "nvidia"])
        common = {"device_policy": "binpack", "lock_seconds": 90}
        chip = {
            "commonWord": "Ascend910Z",
            "memoryAllocatable": 1000,
            "templates": [{"name": "half", "memory": 500, "aiCore": 2}],
        }
        self.assertEqual(
            result.args("nvidia"), common | {"memory_resource": "example.com/mib", "default_cores": 25}
        )
        self.assertEqual(result.args("hygon"), common | {"memory_factor": 4})
        self.assertEqual(result.args("ascend"), common | {"soft_split": True, "chips": [chip]})
        self.assertEqual(result.args("gang"), {"evict_whole": False})
        for words in (
            "HAMi's webhook",
            "device-config.yaml:5: nvidia.deviceSplitCount: only the node",
            "iluvatar is not loaded",
        ):
            self.assertIn(words, result.notes)

    def test_the_node_policy_outweighs_other_scores(self) -> None:
        for policy, nodes_used in (("binpack", 1), ("spread", 2)):
            self.imported(HAMI_DEVICES, installed.hami_scheduler(f"--node-scheduler-policy={policy}"))
            pods = self.simulated(card_node("a"), card_node("b"), slice_pod("p"), slice_pod("q"))
            self.assertEqual([each["devices"][0]["memoryMiB"] for each in pods], [100, 100])
            self.assertEqual(len({each["node"] for each in pods}), nodes_used)

    def test_a_deployment_alone_loads_hamis_backends(self) -> None:
        devices = set(self.imported(installed.hami_scheduler("--enable-iluvatar=true")).names("device"))
        self.assertLessEqual({"nvidia", "iluvatar", "metax"}, devices)
        self.assertFalse({"ascend", "volcano-vgpu", "volcano-gpushare"} & devices)

    def test_older_keys(self) -> None:
        result = self.imported(
            "vnpus: [{commonWord: A, memoryAllocatable: 8}]\nenflame: {resourceNameVGCU: a/b}\n"
        )
        self.assertEqual(result.args("ascend"), {"chips": [{"commonWord": "A", "memoryAllocatable": 8}]})
        self.assertEqual(result.args("enflame"), {"slice_resource": "a/b"})

    def test_the_iluvatar_section_of_older_charts_is_an_error_only_if_it_was_edited(self) -> None:
        section = (
            "iluvatar: {resourceCountName: iluvatar.ai/vgpu, resourceMemoryName: iluvatar.ai/vcuda-memory,"
            " resourceCoreName: iluvatar.ai/vcuda-core}\n"
        )
        result = self.imported(installed.hami_devices("nvidia: {}\n" + section), installed.hami_scheduler())
        self.assertEqual(result.names("device"), ["nvidia"])
        self.assertRegex(result.notes, r"note: ConfigMap .*:2: iluvatar: Scoria gives out no Iluvatar cards")
        self.missing("no Iluvatar cards", "nvidia: {}\n" + section.replace("ai/vgpu", "ai/mine"))

    def test_what_would_misplace_pods(self) -> None:
        self.missing(
            'no device backend for "acme"', HAMI_DEVICES + "acme: {resourceCountName: acme.io/npu}\n"
        )
        self.missing("0.yaml:1: nvidia.resourceCountName is refused", "nvidia: {resourceCountName: gpu}\n")
        self.missing("nvidia.defaultCores is not a valid integer", "nvidia: {defaultCores: many}\n")
        self.missing("several labels", installed.hami_scheduler("--node-label-selector=a=b,c=d"))
        second = installed.HAMI_PROFILE + "  - {urlPrefix: 'http://other', filterVerb: f}\n"
        self.missing("config.yaml:6: Scoria calls no extenders", installed.hami_profile(second))

    def test_node_selector(self) -> None:
        result = self.imported(installed.hami_scheduler("--node-label-selector=gpu=on"))
        self.assertEqual(result.scheduler["node_selector"], ["gpu=on"])

    def test_both_schedulers_keep_volcanos_policy(self) -> None:
        result = self.imported(VOLCANO_CONF, installed.hami_devices(), installed.hami_scheduler())
        self.assertEqual(result.scheduler["names"], ["hami-scheduler", "volcano", "scoria"])
        self.assertEqual(result.scheduler["actions"], ["enqueue", "allocate", "backfill"])
        self.assertEqual(result.names("device"), ["hygon", "nvidia"])
        self.assertIn("configuration lacks: the action preempt, the plugin pdb\n", result.notes)

    def test_both_schedulers_keep_hamis_namespace_quota(self) -> None:
        result = self.imported(VOLCANO_CONF, installed.hami_devices(), installed.hami_scheduler())
        self.assertIn("resourcequota is added", result.notes)
        quota = {
            "apiVersion": "v1",
            "kind": "ResourceQuota",
            "metadata": {"name": "cards", "namespace": "default"},
            "spec": {"hard": {"limits.example.com/mib": "150"}},
        }
        pods = self.simulated(card_node("a"), quota, slice_pod("p"), slice_pod("q"))
        self.assertEqual([bool(each.get("node")) for each in pods], [True, False])


class Files(ImportTest):
    def test_every_form_gives_the_same_configuration(self) -> None:
        expected = self.imported(VOLCANO_CONF, HAMI_DEVICES).config
        both = f"---\n# nothing\n---\n{VOLCANO_CONF}---\n{HAMI_DEVICES}"
        others = [
            installed.config_map("other", {"x": "{ not yaml"}),
            installed.deployment("web", "default", {"name": "c"}),
        ]
        maps = [installed.volcano_conf(), installed.hami_devices(), *others]
        forms: list[Input] = [
            both,
            both.replace("\n", "\r\n").encode("utf-8-sig"),
            both.encode("utf-16"),
            both.replace("25", '"25"').replace("true", '"true"'),
            {"apiVersion": "v1", "kind": "List", "items": maps},
            "\n---\n".join(map(json.dumps, maps)),
        ]
        for form in forms:
            with self.subTest(form=form):
                self.assertEqual(self.imported(form).config, expected)

    def test_the_conf_that_the_deployment_names_is_chosen(self) -> None:
        agent = installed.config_map("agent", {"agent-scheduler.conf": json.dumps(conf("unheard-of"))})
        result = self.imported(agent, installed.volcano_conf(), installed.volcano_scheduler())
        self.assertIn("binpack", result.names("plugin"))
        self.assertIn("passed over", result.notes)

    def test_bad_input(self) -> None:
        cases: list[tuple[str, tuple[Input, ...]]] = [
            ("0.yaml:1: it is empty", ("# nothing\n",)),
            ("0.yaml:2: ", ("actions: allocate\n\ttiers: []\n",)),
            (
                '0.yaml:2: unknown action "alocate"; did you mean "allocate"?',
                ("tiers: []\nactions: alocate\n",),
            ),
            ("0.yaml:1: actions is missing", ("tiers: []\n",)),
            ("0.yaml:3: tiers[0].plugins[0]: ", ("actions: allocate\ntiers:\n- plugins: [gang]\n",)),
            ("volcano-scheduler.conf:2: tiers: ", (installed.volcano_conf("actions: allocate\ntiers: 3\n"),)),
            ("0.yaml:1: this is not a Kubernetes object", ("colour: red\n",)),
            ("found no volcano-scheduler.conf", (installed.config_map("other", {}),)),
            ("1.yaml:1: this is a second configuration", (VOLCANO_CONF, VOLCANO_CONF)),
            ("a second vc-scheduler", (installed.volcano_scheduler(), installed.volcano_scheduler())),
            ("--default-queue needs a value", (installed.volcano_scheduler("--default-queue"),)),
            ("--leader-elect must be true or false", (installed.volcano_scheduler("--leader-elect=maybe"),)),
            ("refers to a variable", (installed.volcano_scheduler("--scheduler-name=$(NAME)"),)),
            ("over 10000 values", (conf(*["gang"] * 6000),)),
        ]
        for message, inputs in cases:
            with self.subTest(message):
                self.refused(message, *inputs)
        self.assert_refused(["config", "import"], "FILE is missing")
        self.assert_refused(["config", "import", "absent.yaml"], "absent.yaml: No such file")

    def test_users_text_stays_text(self) -> None:
        chance = random.Random(1)
        pieces = [*"\"'\\#=[]{}. \t\r\n\x00\x1b\x7f\x85\u2028é卡🙂", '"""', "\n[[plugin]]\n"]
        for _ in range(12):
            text = "x" + "".join(chance.choices(pieces, k=12)) + "x"
            with self.subTest(text=text):
                rules = [{text: text}]
                given = conf(
                    deviceshare(VGPUEnable=True, GPUExclusiveRules=rules), plugin("gang", {text: 1}), text
                )
                word = text.replace("\0", "")  # No command line can hold that.
                scheduler = installed.volcano_scheduler(f"--scheduler-name={word}", f"--default-queue={word}")
                result = self.imported(given, scheduler, options=("--allow-missing",))
                self.assertEqual(
                    (result.scheduler["names"][0], result.scheduler["default_queue"]), (word, word)
                )
                self.assertEqual(result.args("volcano-vgpu"), {"exclusive_rules": rules})
                self.assertEqual(result.names("plugin")[:2], ["gang", "predicates"])
