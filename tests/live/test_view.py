"""The view of a running scheduler, in a browser."""

from lab import LiveCase, Scheduler, objects, view, wait_until
from lab.browser import Browser, require_browser
from lab.mixed_cluster import GPU, NO_BACKENDS, MixedCluster


class LiveViewTest(LiveCase):
    def setUp(self) -> None:
        require_browser()
        self.browser = self.enterContext(Browser())

    def tearDown(self) -> None:
        self.assertEqual(self.browser.complaints(), [])

    def open(self, scoria: Scheduler, place: str = "") -> None:
        self.browser.open(f"http://127.0.0.1:{scoria.port()}/#{place}")

    def cards(self, scoria: Scheduler, model: str) -> dict[str, float]:
        self.open(scoria)
        return view.cards_by_model(self.browser).get(model, {})

    def test_totals_equal_independent_sums(self) -> None:
        cluster = MixedCluster(1, 2, with_claims=False)
        self.api.create_all(*cluster.objects)
        for config in (None, NO_BACKENDS):
            scoria = self.start_scoria(config=config)
            self.catch_up()
            self.open(scoria)
            view.check_totals(self, self.browser, cluster)
            scoria.stop()

    def test_without_a_backend_it_follows_the_health_of_cards(self) -> None:
        model, key = "NVIDIA A100-SXM4-40GB", "hami.io/node-nvidia-register"
        node = self.api.create(objects.nvidia_node("n", 2))
        scoria = self.start_scoria(config=NO_BACKENDS)
        self.assertEqual(self.cards(scoria, model)["free"], 2)
        register = node["metadata"]["annotations"][key].replace("true", "false", 1)
        self.api.patch("Node", "n", {"metadata": {"annotations": {key: register}}})
        wait_until("a card is unusable", lambda: self.cards(scoria, model)["unusable"] == 1)

    def test_it_shows_a_reservation_and_usage_at_any_width(self) -> None:
        self.start_kubelet()
        scoria = self.start_scoria()
        self.api.create_all(
            objects.node("n", {GPU: 8}, labels={f"{GPU}.product": "H100"}),
            objects.pod("first", {GPU: 6}, activeDeadlineSeconds=7200),
        )
        self.wait_phase("first", "Running")
        self.api.create(objects.pod("next", {GPU: 8}))
        self.wait_waiting("next", "room is reserved for it")
        self.assertEqual(self.cards(scoria, "H100"), {"free": 0, "used": 6, "reserved": 2, "unusable": 0})

        def charted() -> bool:
            self.open(scoria, "tab=usage")
            return {"Queue default", "Idle: reserved for waiting jobs"} <= set(
                self.browser.texts(".series .subject")
            )

        wait_until("the chart has both", charted)
        for screen, width in view.WIDTHS.items():
            self.browser.set_viewport((width, 900))
            for tab in ("queues", "nodes", "waiting", "usage", "schedule"):
                self.browser.click(f"#tab-{tab}")
                view.picture(self.browser, f"live-{screen}-{tab}")
                self.assertEqual(view.cut_off(self.browser), [], f"{screen} {tab}")
        self.assertRegex(self.browser.texts(".booking")[0], "^default/next .* starts by .* 8 cards on n$")
