"""Two replicas under churn, while all that can go wrong does. SCORIA_SEED picks another history."""

import contextlib
import math
import os
import random
import re
import signal
import time
from collections.abc import Callable

from lab import Kubelet, LiveCase, Scheduler, wait_until
from lab.proxy import expire, lose_answer, refuse, stall
from lab.scheduler import election
from live.churn import GANG_SIZE, Audit, Churn

CONFIG = 'extends = "default"\nscheduler.gang_timeout = "5s"\n'
NOT_THE_LEASE = "^(?!.*/leases)"


def ledger_of(scoria: Scheduler) -> dict[str, str]:
    pattern = r"^(scoria_(?:queue_|card_|node_|pending_pods)\S*) (?!0$)(\S+)$"
    return dict(re.findall(pattern, scoria.get("/metrics")[1], re.MULTILINE))


class Faults(LiveCase):
    maxDiff = None

    def setUp(self) -> None:
        self.chance = random.Random(int(os.environ.get("SCORIA_SEED", "1")))
        self.proxy = self.start_proxy()
        self.tokens: list[str] = []

    def start_replica(self) -> Scheduler:
        return self.start_scoria(*election("faults", 6), config=CONFIG, kubeconfig=self.proxy.kubeconfig)

    def start_nodes(self) -> None:
        # With no start delay, a pod that has its cards is never found Pending by the next stand-in.
        self.kubelets = self.enterContext(contextlib.ExitStack())
        kubelet = Kubelet(self.api, admit_delay=0.03, start_delay=0)
        self.kubelets.callback(lambda: self.assertEqual(kubelet.violations, []))
        self.kubelets.enter_context(kubelet)

    def leader(self) -> Scheduler:
        return wait_until("one leads", lambda: next(filter(Scheduler.leads, self.replicas), None))

    def stir(self, steps: int = 8) -> None:
        for _ in range(steps):
            self.churn.step()
            time.sleep(self.chance.uniform(0, 0.15))
            self.assertEqual(Audit(self.api).excesses(), [])

    def stir_until_hit(self, pattern: str) -> None:
        """Makes sure that the faults for such requests are not injected in vain."""
        goal = len(self.proxy.matching(pattern)) + 3

        def hit() -> bool:
            self.stir(2)
            return len(self.proxy.matching(pattern)) >= goal

        wait_until(f"there are requests like {pattern}", hit, timeout=120)

    def cut_watches(self) -> None:
        for _ in range(3):
            self.proxy.cut_watches()
            self.stir(3)

    def expire_watches(self) -> None:
        with self.proxy.holding_watch("pods"):
            self.stir(4)
            self.proxy.inject("/(pods|nodes|podgroups)\\?.*watch=true", expire, times=6)
            self.proxy.inject("GET /api/v1/pods\\?limit", refuse(410))
            self.proxy.cut_watches()
        self.stir_until_hit("GET /api/v1/(pods|nodes)\\?limit")

    def stall_connections(self) -> None:
        self.proxy.inject("/binding|PATCH .*/nodes/", stall(1), times=6)
        with self.proxy.holding_watch(self.chance.choice(("nodes", "podgroups"))):
            self.stir()
        self.stir_until_hit("/binding")

    def lose_answers(self) -> None:
        for pattern in ("/binding", "PATCH .*/nodes/", "DELETE ", "PUT .*/leases"):
            self.proxy.inject(pattern, lose_answer, times=4)
        self.stir_until_hit("/binding")

    def answer_errors(self) -> None:
        for status in (429, 500):
            self.proxy.inject("/binding", refuse(status), times=2)
            self.proxy.inject(NOT_THE_LEASE, refuse(status), times=20)
        self.proxy.cut_watches()
        self.stir_until_hit("/binding")

    def restart_server(self) -> None:
        self.stir(3)
        self.kubelets.close()
        self.plane.restart_apiserver()
        self.start_nodes()

    def rotate_token(self) -> None:
        self.tokens.append(self.proxy.rotate_token())
        self.proxy.cut_watches()
        self.stir_until_hit("/binding")

    def reload(self) -> None:
        for replica in self.replicas * 2:
            self.stir(2)
            replica.reload()

    def interrupt_gang(self, number: signal.Signals) -> Scheduler:
        """Signals the leader when it has bound only part of a gang, and waits for the other to lead."""
        self.churn.remove_gangs()
        gang = self.churn.name("gang")
        last = f"{gang}-{GANG_SIZE - 1}"
        self.proxy.inject(f"{last}/binding", refuse(429), times=math.inf)
        self.churn.add_gang(gang, "wide")
        self.wait_bound(f"{gang}-0")
        wait_until("the last member has its turn", lambda: self.proxy.matching(f"{last}/binding"))
        leader = self.leader()
        leader.send(number)
        self.replicas.remove(leader)
        self.assertEqual(self.node_of(last), "")
        self.proxy.heal()
        self.stir(4)
        self.leader()
        return leader

    def kill_leader(self) -> None:
        self.interrupt_gang(signal.SIGKILL)
        self.replicas.append(self.start_replica())
        self.settle()

    def pause_leader(self) -> None:
        paused = self.interrupt_gang(signal.SIGSTOP)
        self.stir(4)
        paused.send(signal.SIGCONT)
        self.replicas.append(paused)
        self.settle()

    def settle(self) -> None:
        def loose_ends() -> list[str]:
            audit = Audit(self.api)
            self.assertEqual(audit.excesses(), [])
            return list(audit.loose_ends())

        with contextlib.suppress(TimeoutError):
            wait_until("all has settled", lambda: not loose_ends(), timeout=120)
            return
        self.fail(f"these last: {loose_ends()}")

    def test_the_cluster_ends_up_right(self) -> None:
        self.churn = Churn(self.api, self.chance)
        self.start_nodes()
        self.replicas = [self.start_replica(), self.start_replica()]
        self.stir(12)
        faults: list[Callable[[], None]] = [
            self.cut_watches,
            self.expire_watches,
            self.stall_connections,
            self.lose_answers,
            self.answer_errors,
            self.restart_server,
            self.rotate_token,
            self.reload,
            self.kill_leader,
            self.pause_leader,
        ]
        self.chance.shuffle(faults)
        for fault in faults:
            fault()
        self.proxy.heal()
        self.settle()

        # Small pods fill what is left, so any room that the books have wrong shows in the audit.
        for queue in ("narrow", "wide"):
            for _ in range(12):
                self.churn.add_pod(queue, 1, 3000)
        self.settle()
        self.assertTrue(any("nodeName" not in pod["spec"] for pod in Audit(self.api).pods))

        # Only a leader shows its cards. A second one finds nothing to do by now.
        leader = self.leader()
        for replica in self.replicas:
            fresh = self.start_scoria(config=CONFIG) if replica is leader else self.start_replica()
            self.check_same_ledger(replica, fresh)
            self.assertEqual([token for token in self.tokens if token in replica.log()], [])
        self.assertIn("scoria_card_memory_allocated_bytes", "".join(ledger_of(leader)))

    def check_same_ledger(self, replica: Scheduler, fresh: Scheduler) -> None:
        with contextlib.suppress(TimeoutError):
            wait_until("the ledgers agree", lambda: ledger_of(replica) == ledger_of(fresh), timeout=30)
            return
        self.assertEqual(ledger_of(replica), ledger_of(fresh))
