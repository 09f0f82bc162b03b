"""Shows that each kind of expectation can both hold and fail."""

import unittest

from scenarios.run_scenario import Table, find_faults

POD: Table = {
    "namespace": "ml",
    "name": "a",
    "state": "bound",
    "node": "n1",
    "devices": [{"id": "card", "memoryMiB": 10}],
    "annotations": {"key": "value"},
    "reason": "some words",
}
RESULT: Table = {
    "pods": [POD],
    "podGroups": [{"namespace": "ml", "name": "g", "phase": "Running"}],
    "queues": [{"name": "q", "allocated": {"memory": "1Gi"}, "inqueue": {}, "deserved": {"cpu": "500m"}}],
}

# For each table and key: a value that holds, and one that does not.
VALUES: dict[str, dict[str, tuple[object, object]]] = {
    "pods": {
        "match": ("ml/*", "other/*"),
        "state": ("bound", "pending"),
        "count": (1, 0),
        "node": ("n1", "n2"),
        "distinct_nodes": (1, 2),
        "devices": (["card"], ["card", "another"]),
        "distinct_devices": (1, 0),
        "memory_mib": (10, 11),
        "annotations": ({"key": "value"}, {"key": "other"}),
        "reason_has": ("words", "deeds"),
    },
    "groups": {"match": ("ml/g", "ml/h"), "phase": (["Inqueue", "Running"], ["Pending"])},
    "queues": {
        "name": ("q", "r"),
        "allocated": ({"memory": "1024Mi"}, {"memory": "1G"}),
        "inqueue": ({"cpu": 0}, {"cpu": 1}),
        "deserved": ({"cpu": "0.5"}, {"cpu": "500"}),
    },
}


class ExpectationTest(unittest.TestCase):
    def test_each_key_can_hold_and_fail(self) -> None:
        for section, values in VALUES.items():
            right = {key: pair[0] for key, pair in values.items()}
            self.assertEqual(list(find_faults({section: [right]}, RESULT)), [])
            for key, (_, wrong) in {**values, "misspelt": (1, 1)}.items():
                with self.subTest(section=section, key=key):
                    self.assertEqual(len(list(find_faults({section: [{**right, key: wrong}]}, RESULT))), 1)

    def test_a_file_that_checks_nothing_fails(self) -> None:
        self.assertEqual(list(find_faults({}, RESULT)), ["expect.toml expects nothing"])
        self.assertEqual(list(find_faults({"pod": [{}]}, RESULT)), ["unknown table pod"])


if __name__ == "__main__":
    unittest.main()
