"""HyperNodes, limits and subgroups on a real API server."""

from lab import LiveCase, Object, objects, wait_until

CONFIG = "\n".join(f"[[plugin]]\nname = '{name}'" for name in ("gang", "network-topology-aware"))


def rack(name: str, pattern: str) -> Object:
    return objects.hypernode(name, 1, {"type": "Node", "selector": {"regexMatch": {"pattern": pattern}}})


def spine(name: str, *racks: str) -> Object:
    members = ({"type": "HyperNode", "selector": {"exactMatch": {"name": each}}} for each in racks)
    return objects.hypernode(name, 2, *members, tierName="spine")


def worker(name: str, part: int) -> Object:
    return objects.pod(name, {"cpu": 1}, group="train", labels={"part": str(part)})


class Topology(LiveCase):
    _EMPTIED = (*LiveCase._EMPTIED, "HyperNode")

    def rack_of(self, name: str) -> str:
        return str(self.wait_bound(name)["spec"]["nodeName"][0])

    def test_subgroups_keep_to_racks_of_one_spine_across_a_restart(self) -> None:
        sizes = {"a1": 1, "a2": 1, "b1": 1, "b2": 1, "c1": 1, "c2": 2}
        self.api.create_all(*(objects.node(name, {"cpu": cpus}) for name, cpus in sizes.items()))
        self.api.create_all(rack("rack-a", "^a"), rack("rack-b", "^b"), rack("rack-c", "^(c"))
        self.api.create_all(spine("left", "rack-a"), spine("right", "rack-b", "rack-c"))
        pairs = {
            "name": "pair",
            "matchLabelKeys": ["part"],
            "subGroupSize": 2,
            "networkTopology": {"highestTierAllowed": 1},
        }
        limit = {"highestTierName": "spine"}
        self.api.create(objects.pod_group("train", 4, networkTopology=limit, subGroupPolicy=[pairs]))
        self.api.create_all(*(worker(f"train-{i}", i // 2) for i in range(4)))

        first = self.start_scoria(config=CONFIG)
        wait = self.wait_waiting("train-0", "no HyperNode up to tier 2 has room for the gang of 4")
        self.assertIn("HyperNode rack-c: spec.members[0]: its pattern cannot be read", wait["message"])
        wait_until("the HyperNode has a warning", lambda: self.events_of("rack-c", "Unreadable"))

        self.api.patch("HyperNode", "rack-c", {"spec": rack("rack-c", "^c")["spec"]})
        self.assertEqual([self.rack_of(f"train-{i}") for i in range(4)], ["b", "b", "c", "c"])

        first.stop()
        self.api.create_all(worker("late-b", 0), worker("late-c", 1))
        self.start_scoria(config=CONFIG)
        self.assertEqual(self.rack_of("late-c"), "c")
        self.wait_waiting("late-b", "around the placed pods of subgroup pair/0 has room: in rack-b")
