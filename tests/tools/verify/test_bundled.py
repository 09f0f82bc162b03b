"""Every bundled plugin and backend passes, and the checks that concern it are really exercised."""

import re
from pathlib import Path

from tools.verify import BUILD, CHECKOUT, SANITIZED, Check, VerifyCase, having

SAMPLES = Path(__file__).parent / "samples"
FOR_ALL = {"longer-structs", "two-instances", "node-counts", "own-outputs", "repeatable"}
FOR_NODES = {"batches", "signatures", "locality", "clock"}
BY_HOOK = {
    "predicate": FOR_NODES,
    "score": FOR_NODES,
    "device": FOR_NODES,
    "job-order": {"order-keys", "clock"},
    "quota": {"quota-refusals"},
}


# Every answer of this one is volatile.
NOTHING_TO_CHECK = {"volumes": {"locality"}}


class Bundled(VerifyCase):
    def passed_by(self, kind: str, name: str) -> dict[str, Check]:
        samples = SAMPLES / f"{name}.yaml"
        file = BUILD / "lib/scoria" / kind / f"{name}.so"
        checks = self.checks(file, *(["--samples", str(samples)] if samples.exists() else []))
        self.assert_none_failed(checks)
        hooks = re.findall(r"scoria\.([a-z-]+)/1", checks["load"].detail)
        due = FOR_ALL.union(*(BY_HOOK.get(hook, set()) for hook in hooks))
        self.assertEqual(due & set(having("skipped", checks)), NOTHING_TO_CHECK.get(name, set()))
        return checks

    def names(self, kind: str) -> list[str]:
        names = sorted({source.parent.name for source in CHECKOUT.glob(f"{kind}/*/*.cpp")})
        self.assertGreater(len(names), 10)
        return names

    def test_plugins(self) -> None:
        for name in self.names("plugins"):
            with self.subTest(name):
                checks = self.passed_by("plugins", name)
                if name == "defrag":
                    self.assertLessEqual({"state", "bad-state", "metrics"}, set(having("passed", checks)))
                if name == "packing":
                    self.assertIn("score.rank", checks["batches"].detail)

    def test_backends_with_every_chip(self) -> None:
        # All of them would take ten minutes under the sanitizers. These have the most code beyond the kit.
        for name in ("ascend", "enflame", "metax", "nvidia") if SANITIZED else self.names("devices"):
            with self.subTest(name):
                for check, (result, detail, _) in self.passed_by("devices", name).items():
                    if check.startswith(("device-", "node-")):
                        self.assertEqual(result, "passed", f"{check}: {detail}")
                        # Some chips are never shared, come only in pairs, or go by their links.
                        if not check.endswith("-policy"):
                            self.assertNotIn("nothing for", detail, check)

    def test_a_format_of_its_own_is_skipped_without_samples(self) -> None:
        check = self.checks(BUILD / "lib/scoria/devices/volcano-vgpu.so", "--check", "device-fit")[
            "device-fit"
        ]
        self.assertEqual(check.result, "skipped")
        self.assertRegex(check.detail, "nothing for vGPU: it found no healthy card.* --samples")

    def test_a_backend_with_its_cards_in_another_object_is_checked_or_fails(self) -> None:
        file = BUILD / "test-plugins/inventory/card_lists.so"
        sampled = self.checks(file, "--samples", SAMPLES / "card_lists.yaml")
        self.assert_none_failed(sampled)
        for name in [name for name in sampled if name.startswith("device-")] + ["node-policy"]:
            self.assertEqual(sampled[name].result, "passed", sampled[name].detail)
        bare = self.checks(file, "--check", "device-fit")["device-fit"]
        self.assertEqual(bare.result, "failed")
        self.assertRegex(bare.detail, "it has no CardList.* and its cardlists, with --samples")
