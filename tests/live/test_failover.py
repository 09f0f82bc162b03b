"""Several replicas and one Lease."""

import datetime
import math
import re
import shutil
import signal
import threading

from lab import LiveCase, Object, Scheduler, objects, programs, wait_until
from lab.process import Process
from lab.proxy import Call, Proxy, refuse
from lab.scheduler import election

GPU = "nvidia.com/gpu"
SLICE = {GPU: 1, "nvidia.com/gpumem": 1000}


def other_writes(proxy: Proxy) -> list[Call]:
    return [call for call in proxy.writes() if "/leases" not in call.path]


class Failover(LiveCase):
    def setUp(self) -> None:
        self.lease = self.id().rpartition(".")[2].replace("_", "-")

    def start_replica(self, seconds: int = 60) -> tuple[Scheduler, Proxy]:
        proxy = self.start_proxy()
        return self.start_scoria(*election(self.lease, seconds), kubeconfig=proxy.kubeconfig), proxy

    def record(self) -> Object:
        spec: Object = self.api.get("Lease", self.lease)["spec"]
        return spec

    def wait_rounds(self, proxy: Proxy, count: int = 3) -> None:
        goal = len(proxy.matching("/leases")) + count
        wait_until("it has looked at the Lease again", lambda: len(proxy.matching("/leases")) >= goal)

    def test_a_standby_takes_over_with_a_plugin_whose_file_has_gone(self) -> None:
        plugin = self.plane.folder / "gone.so"
        shutil.copy(programs.scoria().parents[1] / "lib/scoria/plugins/gang.so", plugin)
        leader, _ = self.start_replica()
        self.start_scoria(*election(self.lease), config=f'plugin = [{{ path = "{plugin}" }}]')
        plugin.unlink()
        leader.stop()
        members = [objects.pod(name, group="pair") for name in ("first", "second")]
        self.api.create_all(objects.node("a"), objects.pod_group("pair", 2), *members)
        self.wait_bound("second")

    def test_a_standby_is_warm_writes_nothing_and_takes_over_on_sigterm(self) -> None:
        self.api.create_all(objects.nvidia_node("a"), objects.pod_group("train", 3))
        self.start_kubelet()
        leader, leaders_proxy = self.start_replica(seconds=3600)
        standby, proxy = self.start_replica()
        self.api.create_all(objects.pod("first", {"cpu": 2}), objects.pod("huge", {"cpu": 1000}))
        series = 'scoria_queue_allocated{queue="default",resource="cpu"}'
        wait_until("the standby counts the pod", lambda: standby.metric(series) == 2)
        self.assertEqual((leader.leads(), standby.leads(), proxy.writes()), (True, False, []))
        self.assertEqual(len(leaders_proxy.matching(r"GET /api/v1/pods\?limit")), 1)
        before = self.record()

        go_on = threading.Event()
        leaders_proxy.inject("/binding", lambda forward: forward() if go_on.wait(60) else None)
        self.api.create_all(*(objects.pod(f"train-{i}", SLICE, group="train") for i in range(3)))
        wait_until("a Binding is under way", lambda: leaders_proxy.matching("train-./binding"))
        leader.send(signal.SIGTERM)
        self.wait_rounds(proxy)
        self.assertFalse(standby.leads())
        go_on.set()
        self.assertEqual(leader.wait(), 0)
        self.assertEqual([self.node_of(f"train-{i}") for i in range(3)], ["a"] * 3)

        self.api.create(objects.pod("second"))
        self.wait_bound("second")
        after = self.record()
        self.assertNotEqual(after["holderIdentity"], before["holderIdentity"])
        self.assertEqual(after["leaseTransitions"], before["leaseTransitions"] + 1)

    def test_a_new_leader_finishes_the_eviction_of_a_gang(self) -> None:
        members = [objects.pod(f"train-{i}", {GPU: 1}, group="train") for i in range(4)]
        self.api.create_all(objects.node("a", {GPU: 4}), objects.priority_class("high", 9))
        self.api.create_all(objects.pod_group("train", 4), *members)
        self.start_kubelet()
        leader, proxy = self.start_replica(seconds=3)
        for i in range(4):
            self.wait_phase(f"train-{i}", "Running")

        # The one victim that goes makes room enough, so no later plan would take the others.
        proxy.inject("DELETE .*/train-[123]", refuse(500), times=math.inf)
        self.api.create(objects.pod("urgent", {GPU: 1}, priorityClassName="high"))
        self.wait_bound("urgent")
        leader.send(signal.SIGKILL)
        self.assertEqual(len(self.api.list("Pod")), 4)

        self.start_replica()
        wait_until("the rest of the gang has gone", lambda: len(self.api.list("Pod")) == 1)
        self.assertEqual(self.node_of("urgent"), "a")

    def test_a_new_leader_lists_afresh(self) -> None:
        self.api.create(objects.node("a", {GPU: 1}))
        leader, _ = self.start_replica()
        standby, proxy = self.start_replica()
        self.api.create(objects.pod("late", {GPU: 1}, group="late"))
        self.wait_waiting("late")
        with proxy.holding_watch("pods"):
            self.api.create(objects.pod("early", {GPU: 1}))
            self.wait_bound("early")
            self.assertEqual(leader.stop(), 0)
            self.api.create(objects.pod_group("late", 1))
            self.wait_waiting("late", GPU)
        self.assertEqual((standby.leads(), proxy.matching("/binding")), (True, []))

    def test_a_paused_leader_writes_nothing_when_it_wakes_and_can_lead_again(self) -> None:
        self.api.create(objects.node("a", {GPU: 1}))
        leader, proxy = self.start_replica(seconds=4)
        proxy.inject("/binding", refuse(429), times=math.inf)
        self.api.create(objects.pod("unlucky", {GPU: 1}))
        wait_until("it tries to bind", lambda: proxy.matching("/binding"))
        leader.send(signal.SIGSTOP)
        # The room that it still keeps for the pod goes to another.
        self.api.create(objects.pod("lucky", {GPU: 1}, nodeName="a"))
        standby, _ = self.start_replica()
        self.wait_waiting("unlucky", GPU)

        proxy.heal()
        writes = other_writes(proxy)
        leader.send(signal.SIGCONT)
        self.wait_rounds(proxy)
        self.assertEqual((leader.leads(), other_writes(proxy)), (False, writes))
        self.assertEqual(leader.get("/readyz")[0], 200)
        for write in writes:
            self.assertLessEqual(int(re.findall(r"timeout=(\d+)ms$", write.path)[0]), 3000)

        standby.stop()
        self.api.delete("Pod", "lucky", now=True)
        self.wait_bound("unlucky")

    def test_a_leader_that_cannot_renew_stops_until_it_can(self) -> None:
        self.api.create(objects.node("a"))
        leader, proxy = self.start_replica(seconds=4)
        proxy.inject("/leases", refuse(500), times=math.inf)
        wait_until("it stands by", lambda: not leader.leads())
        self.api.create(objects.pod("patient"))
        wait_until("it has seen the pod", lambda: leader.metric("scoria_pending_pods") == 1)
        self.wait_rounds(proxy)
        self.assertEqual(self.node_of("patient"), "")
        proxy.heal()
        self.wait_bound("patient")

    def test_an_idle_leader_writes_only_its_lease(self) -> None:
        _, proxy = self.start_replica()
        wait_until("the queues have a status", lambda: len(proxy.matching("PUT .*/queues/")) == 2)
        writes = other_writes(proxy)
        self.wait_rounds(proxy, 10)
        self.assertEqual(other_writes(proxy), writes)

    def test_a_holder_with_a_wrong_clock_keeps_the_lease_while_it_renews(self) -> None:
        def renewal(step: int) -> Object:
            time = datetime.datetime(2001, 1, 1, tzinfo=datetime.UTC) + datetime.timedelta(seconds=step)
            return {"renewTime": time.strftime("%Y-%m-%dT%H:%M:%S.%fZ")}

        spec = {"holderIdentity": "volcano_1", "leaseDurationSeconds": 3600} | renewal(0)
        self.api.create({"kind": "Lease", "metadata": {"name": self.lease}, "spec": spec})
        standby, proxy = self.start_replica(seconds=1)
        self.wait_rounds(proxy, 6)  # Longer than its own lease would last.
        self.assertEqual(proxy.writes(), [])
        self.api.patch("Lease", self.lease, {"spec": {"leaseDurationSeconds": 1} | renewal(1)})
        wait_until("it leads", standby.leads)

    def test_it_and_client_go_exclude_each_other(self) -> None:
        scoria, proxy = self.start_replica(seconds=3600)
        ours = self.record()["holderIdentity"]
        flags = [f"--kubeconfig={self.plane.kubeconfig}", "--secure-port=0", "--controllers=ttl-controller"]
        flags += [*election(self.lease), "--leader-elect-resource-namespace=default", "-v=4"]
        log = self.plane.folder / "rival.log"
        rival = self.enterContext(Process([programs.find("kube-controller-manager"), *flags], log))
        wait_until("the rival sees our Lease", lambda: f"lock is held by {ours}" in rival.log())

        self.assertEqual(scoria.stop(), 0)
        wait_until("the rival leads", lambda: self.record()["holderIdentity"] not in ("", ours))
        scoria, proxy = self.start_replica()
        self.wait_rounds(proxy)
        self.assertEqual((scoria.leads(), proxy.writes()), (False, []))

    def test_wrong_settings_give_one_message(self) -> None:
        for flag, status, complaint in (
            ("--leader-elect-resource-namespace=nowhere", 1, "cannot use the Lease nowhere/scoria: HTTP 404"),
            ("--leader-elect-resource-name=../x", 2, "is not the name of an object"),
            ("--leader-elect-lease-duration=15", 2, '"15" is not a duration'),
            ("--leader-elect-lease-duration=10s", 2, "must be longer than --leader-elect-renew-deadline"),
            ("--leader-elect=maybe", 2, "takes true or false"),
        ):
            with Scheduler(self.plane, "--leader-elect=true", flag) as scoria:
                self.assertEqual(scoria.wait(), status)
                self.assertIn(complaint, scoria.log().splitlines()[-1])

    def test_the_election_can_be_switched_off(self) -> None:
        scoria = self.start_scoria("--leader-elect=false", f"--leader-elect-resource-name={self.lease}")
        self.assertTrue(scoria.leads())
        self.assertIsNone(self.api.find("Lease", self.lease))
