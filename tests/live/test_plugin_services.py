"""A plugin's events, timer and proposed evictions on a real API server."""

import time

from lab import LiveCase, objects, programs, wait_until
from lab.scheduler import election

PLUGIN = programs.scoria().parents[1] / "test-plugins/services/scripted.so"
CONFIG = f'extends = "default"\nplugin = [{{ name = "scripted", path = "{PLUGIN}" }}]'


class PluginServices(LiveCase):
    def setUp(self) -> None:
        if self.api.find("Namespace", "script") is None:
            self.api.create(objects.namespace("script"))
        self.script()
        self.api.create_all(objects.node("n"), objects.pod("idle"), objects.pod("busy"))
        self.start_kubelet()

    def script(self, **lines: str) -> None:
        """tests/core/services/plugins/scripted.cpp acts on these."""
        namespace = self.api.get("Namespace", "script")
        namespace["metadata"]["annotations"] = lines
        self.api.replace(namespace)

    def tell(self, message: str, **lines: str) -> None:
        """Returns once the leader's plugin has acted on the script."""
        self.script(event="Told", message=message, **lines)
        wait_until(message, lambda: f"scripted: {message}" in self.events_of("script", "Told"))

    def test_each_event_is_written_once_with_its_type_and_its_text(self) -> None:
        words = 'say "é" <b>\n\\'
        with_restart = self.start_scoria(config=CONFIG)
        self.tell(words)
        self.assertEqual(with_restart.stop(), 0)
        self.start_scoria(config=CONFIG)
        self.tell("all is well", normal="y")
        events = self.api.list("Event", fields="reason=Told")
        self.assertCountEqual(
            [(event["type"], event["message"]) for event in events],
            [("Warning", f"scripted: {words}"), ("Normal", "scripted: all is well")],
        )

    def test_a_timer_wakes_an_idle_scheduler_and_its_proposal_evicts(self) -> None:
        self.start_scoria(config=CONFIG)
        self.wait_phase("idle", "Running")
        self.wait_phase("busy", "Running")
        self.script(timer=str(int(time.time() + 2) * 1000), propose="idle", reason="it does nothing")
        wait_until("idle is gone", lambda: self.api.find("Pod", "idle") is None)
        said = wait_until("idle has an event", lambda: self.events_of("idle", "Preempted"))
        self.assertEqual(said, ["evicted by plugin scripted: it does nothing"])
        self.assertNotIn("deletionTimestamp", self.api.get("Pod", "busy")["metadata"])

    def test_a_new_leader_drops_what_it_proposed_as_a_standby(self) -> None:
        leader, standby = (self.start_scoria(*election("services"), config=CONFIG) for _ in range(2))
        self.wait_phase("idle", "Running")
        self.tell("refused", propose="idle", guard="y")
        self.tell("no longer wanted")
        self.assertEqual(leader.stop(), 0)
        wait_until("the standby leads", standby.leads)
        self.tell("led by the other")
        self.catch_up()
        self.assertNotIn("deletionTimestamp", self.api.get("Pod", "idle")["metadata"])

    def test_a_crash_in_the_timer_takes_only_that_plugin_out(self) -> None:
        scoria = self.start_scoria(config=CONFIG)
        self.script(timer="1", timer_crashes="y")
        wait_until("it is out", lambda: "crashed with SIGSEGV in upkeep.timer" in scoria.log())
        self.api.create(objects.pod("after"))
        self.wait_bound("after")
        self.assertEqual(scoria.log().count("; restarting"), 1)
