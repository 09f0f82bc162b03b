"""Lists and watches that fail: nothing is dropped, and nothing is decided on what is left."""

import math

from lab import LiveCase, Scheduler, dra, objects, wait_until
from lab.proxy import Proxy, expire, refuse

ALLOCATED = 'scoria_queue_allocated{queue="default",resource="cpu"}'


class StaleView(LiveCase):
    def break_watch(self, proxy: Proxy, pattern: str) -> None:
        """Returns once Scoria has met the faults for these requests, and has tried again."""
        goal = len(proxy.matching(pattern)) + 3
        proxy.cut_watches()
        wait_until("it has tried again", lambda: len(proxy.matching(pattern)) >= goal)

    def wait_seen(self, scoria: Scheduler, name: str) -> None:
        wait_until("it has seen the pod", lambda: scoria.metric("scoria_pending_pods") or self.node_of(name))

    def test_a_limit_that_changes_behind_a_failing_list_is_not_missed(self) -> None:
        self.api.create_all(objects.node("a"), objects.queue("default"))
        proxy = self.start_proxy()
        scoria = self.start_scoria(kubeconfig=proxy.kubeconfig)
        queues = r"GET .*/queues\?"
        for status in (404, 403, 500, 410):
            with self.subTest(status):
                name = f"after-{status}"
                if status == 410:
                    proxy.inject(f"{queues}.*watch=true", expire, times=math.inf)
                proxy.inject(queues, refuse(status), times=math.inf)
                self.break_watch(proxy, queues)
                self.api.patch("Queue", "default", {"spec": {"capability": {"cpu": "1"}}})
                self.api.create(objects.pod(name, {"cpu": 2}))
                self.wait_seen(scoria, name)
                self.assertEqual(self.node_of(name), "")
                self.assertEqual((scoria.get("/healthz")[0], scoria.get("/readyz")[0]), (200, 503))

                proxy.heal()
                self.wait_waiting(name, "capability 1")
                self.api.patch("Queue", "default", {"spec": {"capability": None}})
                self.wait_bound(name)

    def test_a_proxy_that_answers_404_to_everything_frees_no_room(self) -> None:
        self.api.create_all(objects.node("a", {"cpu": 2}), objects.pod("running", {"cpu": 2}))
        proxy = self.start_proxy()
        scoria = self.start_scoria(kubeconfig=proxy.kubeconfig)
        self.wait_bound("running")
        proxy.inject("", refuse(404), times=math.inf)
        self.break_watch(proxy, r"GET /api/v1/pods\?")
        self.assertEqual(scoria.metric(ALLOCATED), 2)
        self.api.create(objects.pod("late", {"cpu": 2}))
        proxy.heal()
        self.wait_waiting("late", "cpu")

    def test_a_404_at_the_start_is_no_proof_that_there_are_no_queues(self) -> None:
        limited = objects.queue("default", capability={"cpu": "1"})
        self.api.create_all(objects.node("a"), limited, objects.pod("large", {"cpu": 2}))
        proxy = self.start_proxy()
        proxy.inject(r"GET .*/queues\?", refuse(404), times=3)
        self.start_scoria(kubeconfig=proxy.kubeconfig)
        self.wait_waiting("large", "capability 1")
        self.assertEqual(self.node_of("large"), "")

    def test_a_forbidden_kind_holds_up_only_what_it_could_limit(self) -> None:
        volumes = [{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}]
        self.api.create_all(
            objects.node("a", {"cpu": 1, "example.com/card": 1}),
            objects.priority_class("high", 9),
            objects.pod("low", {"cpu": 1}, nodeName="a"),
            objects.pod("urgent", {"cpu": 1}, priorityClassName="high"),
            objects.pod("card", {"example.com/card": 1}),
            objects.pod("claim", resourceClaims=dra.claiming("device")),
            objects.pod("volume", volumes=volumes),
            objects.pod("plain", {"memory": "1Gi"}),
        )
        proxy = self.start_proxy()
        hidden = "resourcequotas|poddisruptionbudgets|resourceclaims|csinodes"
        proxy.inject(rf"GET .*/({hidden})\?", refuse(403), times=math.inf)
        scoria = self.start_scoria(kubeconfig=proxy.kubeconfig)
        scoria.reload()
        self.wait_bound("plain")
        for pod, plural in (("card", "resourcequotas"), ("claim", "resourceclaims"), ("volume", "csinodes")):
            self.wait_waiting(pod, f"not allowed to list {plural}")
        self.wait_waiting("urgent")
        self.catch_up()
        self.assertEqual((self.node_of("card"), proxy.matching("DELETE ")), ("", []))

        proxy.heal()
        self.wait_bound("card")
        self.wait_waiting("volume", "does not exist")
        wait_until("it evicts", lambda: proxy.matching("DELETE .*/pods/low"))

    def test_pods_with_volumes_do_not_wait_for_the_right_to_list_attachments(self) -> None:
        volumes = [{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}]
        self.api.create_all(objects.node("a"), objects.pod("volume", volumes=volumes))
        proxy = self.start_proxy()
        proxy.inject(r"GET .*/volumeattachments\?", refuse(403), times=math.inf)
        self.start_scoria(kubeconfig=proxy.kubeconfig)
        self.wait_waiting("volume", "does not exist")

    def test_nothing_is_placed_while_queues_or_namespaces_are_forbidden(self) -> None:
        limited = objects.queue("default", capability={"cpu": "1"})
        self.api.create_all(objects.node("a"), limited, objects.pod("large", {"cpu": 2}))

        def start_without(plural: str) -> Proxy:
            proxy = self.start_proxy()
            proxy.inject(rf"GET .*/{plural}\?", refuse(403), times=math.inf)
            scoria = self.enterContext(Scheduler(self.plane, kubeconfig=proxy.kubeconfig))
            wait_until("it says so", lambda: f"not allowed to watch {plural}" in scoria.log())
            self.assertEqual((scoria.get("/readyz")[0], proxy.writes()), (503, []))
            return proxy

        start_without("namespaces")
        start_without("queues").heal()
        self.wait_waiting("large", "capability 1")

    def test_it_goes_on_once_discovery_shows_that_a_crd_is_gone(self) -> None:
        self.api.create_all(objects.node("a"), objects.queue("default", capability={"cpu": "1"}))
        scoria = self.start_scoria()
        self.addCleanup(self.plane.install_crds)
        self.plane.kubectl("delete", "customresourcedefinitions", "--all")
        wait_until("it says so", lambda: "the cluster has no queues" in scoria.log())
        self.api.create_all(objects.pod("free", {"cpu": 2}), objects.pod("queued", queue="team"))
        self.wait_bound("free")
        self.wait_waiting("queued", "queue team does not exist")
