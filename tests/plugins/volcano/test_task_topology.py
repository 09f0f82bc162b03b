"""The plugin task-topology."""

from plugins.volcano.case import Object, PluginCase, node, pod


def group(minimum: int = 1, name: str = "job", **rules: str) -> Object:
    annotations = {f"volcano.sh/task-topology-{key.replace('_', '-')}": rule for key, rule in rules.items()}
    return {
        "apiVersion": "scheduling.volcano.sh/v1beta1",
        "kind": "PodGroup",
        "metadata": {"name": name, "annotations": annotations},
        "spec": {"minMember": minimum},
    }


def member(name: str, role: str, job: str = "job", cpu: int = 1, **spec: object) -> Object:
    return pod(
        name, {"cpu": cpu}, {"scheduling.k8s.io/group-name": job, "volcano.sh/task-spec": role}, **spec
    )


class TaskTopology(PluginCase):
    plugin = "task-topology"

    def test_servers_spread_and_share_out_their_workers(self) -> None:
        workers = [member(f"a-worker-{i}", "worker") for i in range(4)]
        job = [group(6, affinity="ps,worker", anti_affinity="ps"), *workers]
        fates = self.fates(*map(node, "abc"), *job, member("ps-0", "ps"), member("ps-1", "ps"))
        servers = [fates["ps-0"], fates["ps-1"]]
        self.assertNotEqual(*servers)
        self.assertCountEqual([fates[f"a-worker-{i}"] for i in range(4)], servers * 2)

    def test_it_outvotes_the_default_scores(self) -> None:
        self.extend_default()
        cluster = [node("a", 8), node("b", 8), pod("other", {"cpu": 4}, nodeName="a")]
        job = [group(2, anti_affinity="ps"), member("p", "ps"), member("q", "ps")]
        fates = self.fates(*cluster, *job)
        self.assertCountEqual([fates["p"], fates["q"]], "ab")

    def test_the_first_pod_takes_a_node_with_room_for_the_rest(self) -> None:
        job = [group(4, affinity="worker"), *(member(f"w{i}", "worker") for i in range(4))]
        self.assertEqual(set(self.fates(node("a", 2), node("b", 4), node("c", 3), *job).values()), {"b"})

    def test_only_named_roles_of_the_same_job_count(self) -> None:
        cluster = [
            *map(node, "abcd"),
            group(affinity="worker, ps; absent", anti_affinity="chief,worker"),
            group(name="other"),
            member("ps", "ps", nodeName="a"),
            member("chief", "chief", nodeName="b"),
            member("stranger", "ps", "other", nodeName="c"),
            member("logger", "logger", nodeName="d"),
            member("p", "worker"),
        ]
        self.assert_points(cluster, a=85, b=8, c=55, d=55)

    def test_the_order_says_which_role_goes_first(self) -> None:
        for first, second in ("xy", "yx"):
            job = [group(task_order=f"{first},{second}"), *(member(role, role) for role in "wxy")]
            fates = self.fates(node("a", 1), *job)
            self.assertEqual([name for name, fate in fates.items() if fate == "a"], [first])

    def test_it_is_no_hard_rule(self) -> None:
        job = [group(2, anti_affinity=";ps,,;"), member("p", "ps", cpu=0), member("q", "ps", cpu=0)]
        self.assertEqual(self.fates(node("a"), *job), {"p": "a", "q": "a"})
        self.assertCountEqual(self.fates(node("a"), node("b"), *job).values(), "ab")
