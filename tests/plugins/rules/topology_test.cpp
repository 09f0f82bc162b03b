#include "plugins/rules/manifests.hpp"

namespace scoria::host {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::SizeIs;
using testing::StartsWith;
using testing::UnorderedElementsAre;

std::string up_to(int tier) {
  return concat("networkTopology: {highestTierAllowed: ", tier, "}");
}

constexpr std::string_view soft = "networkTopology: {mode: soft}";

std::string rack_yaml(std::string_view name, std::string_view pattern) {
  return hypernode_yaml(concat("rack-", name), 1,
                        concat("{type: Node, selector: {regexMatch: {pattern: '", pattern, "'}}}"));
}

std::string spine_yaml(std::string_view name, std::string_view first, std::string_view second) {
  return hypernode_yaml(name, 2,
                        concat(member_yaml("HyperNode", first), ", ", member_yaml("HyperNode", second)));
}

/// Racks a and b under spine left, and c and d under spine right. Each has two nodes, such as a1 and a2, of
/// two cpus. Every pod takes one.
class Racks : public testing::Test {
 protected:
  explicit Racks(std::string_view arguments = "")
      : cluster(concat(config_with({"capacity", "network-topology-aware"}), "args = {", arguments, "}\n")) {
    for (const std::string_view name : {"a1", "b1", "c1", "d1", "a2", "b2", "c2", "d2"}) {
      cluster.apply(node_yaml(name, "cpu: 2",
                              concat("labels: {host: ", name, ", rack: ", name[0],
                                     ", spine: ", name < "c" ? "left" : "right", "}")));
    }
    cluster.apply(class_yaml("high", 10) + class_yaml("middle", 5));
    if (!arguments.empty()) return;
    cluster.apply(
        rack_yaml("a", "^a") + rack_yaml("b", "^b") +
        hypernode_yaml("rack-c", 1, "{type: Node, selector: {labelMatch: {matchLabels: {rack: c}}}}") +
        hypernode_yaml("rack-d", 1, member_yaml("Node", "d1") + ", " + member_yaml("Node", "d2")) +
        spine_yaml("left", "rack-a", "rack-b") + spine_yaml("right", "rack-c", "rack-d"));
  }

  /// Runs a pod on each of these nodes. They are named after the node, such as on-a1-0.
  void occupy(std::string_view nodes, std::string_view spec = "", std::string_view metadata = "") {
    for (const std::string_view node : split(nodes, ' '))
      cluster.apply(pod_yaml(concat("on-", node, "-", taken_[concat(node)]++), "cpu: 1", metadata,
                             concat("nodeName: ", node, ", ", spec)));
  }
  void occupy_racks(std::string_view racks, std::string_view spec = "", std::string_view metadata = "") {
    for (const char rack : racks)
      occupy(concat(rack, "1 ", rack, "1 ", rack, "2 ", rack, "2"), spec, metadata);
  }

  static std::string gang(int size, std::string_view spec) {
    return gang_yaml("g", size, "cpu: 1", concat("minMember: ", size, ", ", spec));
  }

  /// Pods g-0, g-1 and so on, in parts of this size.
  static std::string parts(int count, int size, std::string_view group_spec, std::string_view policy) {
    std::string yaml = group_yaml(
        "g", concat(group_spec, ", subGroupPolicy: [{name: s, matchLabelKeys: [part], subGroupSize: ", size,
                    ", ", policy, "}]"));
    for (int i = 0; i < count; ++i) yaml += member(i, i / size);
    return yaml;
  }
  static std::string member(int index, int part) {
    return pod_yaml(concat("g-", index), "cpu: 1", concat(in_group("g"), ", labels: {part: p", part, "}"));
  }

  /// The rack of each of g-0, g-1 and so on, or a dash.
  std::string racks(std::string_view prefix = "g-") {
    std::string letters;
    for (int i = 0; cluster.has_pod(concat(prefix, i)); ++i) {
      const Pod& pod = cluster.pod(concat(prefix, i));
      letters += pod.state() == PodState::Bound ? pod.allocation.node->name[0] : '-';
    }
    return letters;
  }
  std::string racks_after(const std::string& yaml) {
    given(cluster, yaml);
    return racks();
  }
  std::string sorted_racks_after(const std::string& yaml) {
    std::string letters = racks_after(yaml);
    std::ranges::sort(letters);
    return letters;
  }
  std::string reason(std::string_view pod = "g-0") const { return cluster.result(pod).reason; }

  TestCluster cluster;

 private:
  std::map<std::string, int> taken_;
};

TEST_F(Racks, AGangTakesTheTightestDomainOfTheLowestTier) {
  occupy("a1 a2 c1");
  EXPECT_EQ(racks_after(gang(3, up_to(2))), "ccc");
}

TEST_F(Racks, AGangGoesUpATierOnlyWithinItsLimit) {
  occupy("a1 b1 b2 c1 c2 d1 d2");
  EXPECT_EQ(racks_after(gang(5, up_to(1))), "-----");
  EXPECT_EQ(reason(),
            "no HyperNode up to tier 1 has room for the gang of 5: the best, rack-a, has room for 3: "
            "0 of 2 nodes fit: 2 with less than 1 cpu free");
  EXPECT_TRUE(cluster.job("g").pending_reason->more_nodes_help);
  EXPECT_EQ(sorted_racks_after(gang(5, "networkTopology: {highestTierName: tier-2}")), "aaabb");
}

TEST_F(Racks, SumsThatSufficeDoNotHideTheNextDomain) {
  cluster.apply(node_yaml("a1", "cpu: 2", "", "unschedulable: true"));
  EXPECT_EQ(racks_after(gang(3, up_to(1))), "bbb");
}

TEST_F(Racks, FreedRoomWakesAConfinedGang) {
  occupy("a1 b1 c1 d1");
  EXPECT_EQ(racks_after(gang(4, up_to(1))), "----");
  cluster.remove_pod("on-c1-0");
  cluster.settle();
  EXPECT_EQ(racks(), "cccc");
}

TEST_F(Racks, ASoftLimitOnlyPrefers) {
  occupy("a1 b1 c1");
  EXPECT_EQ(racks_after(gang(4, soft)), "dddd");
  given(cluster, gang_yaml("wide", 10, "cpu: 1", concat("minMember: 10, ", soft)));
  EXPECT_THAT(reason("wide-0"), StartsWith("gang of 10 has room for 9: 0 of 8 nodes fit"));
  EXPECT_THAT(Effect(cluster, group_yaml("wide", concat("minMember: 9, ", soft))).bound, SizeIs(9));
}

TEST_F(Racks, AnElasticJobStartsWhereAllOfItFits) {
  occupy("a1 a1 a2 b1");
  EXPECT_EQ(racks_after(gang_yaml("g", 3, "cpu: 1", "minMember: 1, " + up_to(1))), "bbb");
}

TEST_F(Racks, LaterPodsStayWithThoseFoundRunning) {
  occupy("d1 d1 d2", "", in_group("g"));
  EXPECT_EQ(racks_after(gang_yaml("g", 2, "cpu: 1", "minMember: 3, " + up_to(1))), "d-");
  EXPECT_THAT(
      reason("g-1"),
      StartsWith(
          "no HyperNode up to tier 1 around the job's placed pods has room: in rack-d, 0 of 2 nodes fit"));
  EXPECT_EQ(racks_after(group_yaml("g", "minMember: 3, " + up_to(2))), "dc");
  EXPECT_EQ(racks_after(group_yaml("g", "minMember: 3, " + up_to(1)) + member(2, 0)), "dc-");
  EXPECT_EQ(reason("g-2"), "no HyperNode up to tier 1 holds all the job's placed pods");
}

TEST_F(Racks, PodsWithoutAPodGroupStateTheLimitThemselves) {
  const auto replicas = [](std::string_view tier) {
    return pods_yaml(
        "g", 5, "cpu: 1",
        concat("ownerReferences: [{apiVersion: v1, kind: Thing, name: t, uid: t, controller: true}], ",
               "annotations: {volcano.sh/network-topology-highest-tier: '", tier, "'}"));
  };
  EXPECT_EQ(racks_after(replicas("low")), "-----");
  EXPECT_THAT(reason(), EndsWith("highest-tier must be a whole number from 0, not \"low\""));
  EXPECT_EQ(racks_after(replicas("1")), "aaaa-");
}

TEST_F(Racks, AHardLimitIsNeverIgnored) {
  EXPECT_EQ(racks_after(gang(1, "networkTopology: {highestTierName: row}")), "-");
  EXPECT_EQ(reason(), "no tier of the network is named \"row\"");
  EXPECT_EQ(racks_after(gang(1, up_to(0))), "-");
  EXPECT_EQ(reason(), "no HyperNode up to tier 0 has any nodes");

  TestCluster flat(config_with({"network-topology-aware"}));
  EXPECT_THAT(Effect(flat, node_yaml("n", "cpu: 2") + gang(1, up_to(1))).bound, IsEmpty());
  EXPECT_THAT(Effect(flat, rack_yaml("n", "n")).bound, ElementsAre("g-0"));
}

TEST_F(Racks, TheTierAboveTheHighestIsTheWholeCluster) {
  EXPECT_EQ(racks_after(gang(9, up_to(2))), "---------");
  EXPECT_THAT(Effect(cluster, gang(9, up_to(3))).bound, SizeIs(9));
}

TEST_F(Racks, ANodeThatChangesItsLabelsChangesItsRack) {
  occupy("a1 b1 c1 d1");
  EXPECT_EQ(racks_after(gang(4, up_to(1)) + node_yaml("e1", "cpu: 2")), "----");
  EXPECT_THAT(Effect(cluster, node_yaml("e1", "cpu: 2", "labels: {rack: c}")).bound, SizeIs(4));
}

TEST_F(Racks, ABrokenPartOfTheTreeAffectsOnlyWhatNeedsIt) {
  const std::vector<std::pair<std::string, std::string>> faults = {
      {rack_yaml("a", "(a"), "HyperNode rack-a: spec.members[0]: its pattern cannot be read: missing )"},
      {rack_yaml("a", "^a|b1"), "node b1 has two parents, rack-a and rack-b"},
      {hypernode_yaml("extra", 2, member_yaml("HyperNode", "rack-a")),
       "HyperNode rack-a has two parents, extra and left"},
      {hypernode_yaml("rack-a", 1, member_yaml("HyperNode", "left")), "HyperNode left is part of a loop"},
      {hypernode_yaml("rack-a", 3, member_yaml("Node", "a1")),
       "HyperNode rack-a has a higher tier than its parent, left"},
  };
  given(cluster, gang(9, up_to(2)));
  for (const auto& [yaml, words] : faults) {
    given(cluster, yaml);
    EXPECT_THAT(reason(), HasSubstr("; part of the network is left out: " + words));
    const std::string healthy = gang_yaml("fine", 8, "cpu: 1", "minMember: 8, " + up_to(2));
    EXPECT_THAT(Effect(cluster, healthy).bound, SizeIs(8)) << words;
    cluster.remove(healthy + yaml);
    given(cluster, rack_yaml("a", "^a"));
    EXPECT_THAT(reason(), EndsWith("cpu free"));
  }
  ASSERT_THAT(cluster.warnings, SizeIs(1));
  EXPECT_THAT(cluster.warnings[0].message, HasSubstr("its pattern cannot be read"));
}

TEST_F(Racks, EachSubgroupKeepsItsOwnLimitInsideTheJobs) {
  occupy("a1 b1 b2 c1 d1");
  EXPECT_EQ(racks_after(parts(6, 3, "minMember: 6, " + up_to(2), up_to(1))), "cccddd");
}

TEST_F(Racks, TheReasonNamesTheSubgroupThatHasNoRoom) {
  occupy("a1 b1 b2 c1 c2 d1 d2");
  EXPECT_EQ(racks_after(parts(6, 3, "minMember: 1", "minSubGroups: 2, " + up_to(1))), "------");
  EXPECT_THAT(reason(), StartsWith("gang of 4 has room for 3: no HyperNode up to tier 1 has room for "
                                   "subgroup s/p1 of 3: the best, rack-b, has room for 2: "));
}

TEST_F(Racks, ASurplusSubgroupStartsWholeOrNotAtAll) {
  occupy_racks("abc");
  EXPECT_EQ(racks_after(parts(6, 3, "minMember: 3", "minSubGroups: 1")), "ddd---");
  EXPECT_THAT(reason("g-4"), StartsWith("subgroup s/p1 of 3 has room for 1: "));
  cluster.remove_pod("on-a1-0");
  cluster.remove_pod("on-a1-1");
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("g-3", "g-4", "g-5"));
}

TEST_F(Racks, ASubgroupWaitsForItsMembers) {
  EXPECT_EQ(racks_after(parts(3, 2, "minMember: 1", "minSubGroups: 2")), "---");
  EXPECT_EQ(reason(), "gang needs 2 subgroups of s with 2 pods each, and has only 1 ready to place");
  EXPECT_THAT(Effect(cluster, parts(3, 2, "minMember: 1", "minSubGroups: 1")).bound,
              ElementsAre("g-0", "g-1"));
  EXPECT_EQ(reason("g-2"), "subgroup s/p1 of 2 has only 1 of its pods ready to place");
  EXPECT_THAT(Effect(cluster, member(3, 1)).bound, ElementsAre("g-2", "g-3"));
}

TEST_F(Racks, AReplacementJoinsItsSubgroup) {
  EXPECT_EQ(racks_after(parts(6, 3, "minMember: 6", up_to(1))), "aaabbb");
  cluster.remove_pod("g-5");
  EXPECT_EQ(racks_after(member(5, 1)), "aaabbb");
}

TEST_F(Racks, AnUnreadablePolicyMakesTheJobWait) {
  EXPECT_EQ(racks_after(
                parts(2, 1, "minMember: 1", "labelSelector: {matchExpressions: [{key: k, operator: Near}]}")),
            "--");
  EXPECT_EQ(reason(), "subGroupPolicy s: a selector has the unknown operator \"Near\"");
}

TEST_F(Racks, AGangPreemptsInTheCheapestDomain) {
  occupy_racks("ab", "priorityClassName: middle");
  occupy("c1 c1 c2 d1 d2");
  const Effect effect(cluster, gang(4, "priorityClassName: high, " + up_to(1)));
  EXPECT_THAT(effect.evicted, UnorderedElementsAre("on-d1-0", "on-d2-0"));
  EXPECT_EQ(racks(), "dddd");
}

TEST_F(Racks, NobodyIsEvictedUnlessOneDomainCanBeCleared) {
  occupy("a1 b1 c1 d1", "priorityClassName: high");
  occupy("a2 b2 c2 d2");
  EXPECT_THAT(Effect(cluster, gang(4, "priorityClassName: high, " + up_to(1))).evicted, IsEmpty());
  EXPECT_THAT(reason(), AllOf(StartsWith("no HyperNode up to tier 1"),
                              EndsWith("no permitted eviction would make room")));
}

TEST_F(Racks, APreferenceIsNotWorthAVictim) {
  occupy("a1 a1 a2 b1 b1 b2 c1 c1 c2 d1 d1 d2 d2");
  EXPECT_THAT(Effect(cluster, gang(4, concat("priorityClassName: high, ", soft))).evicted, SizeIs(1));
}

TEST_F(Racks, AGangReclaimsWithinOneDomain) {
  cluster.apply(queue_yaml("q", "deserved: {cpu: 4}"));
  occupy_racks("abcd");
  EXPECT_THAT(Effect(cluster, gang(3, "queue: q, " + up_to(1))).evicted, SizeIs(3));
  EXPECT_THAT(racks(), testing::AnyOf("aaa", "bbb", "ccc", "ddd"));
}

TEST_F(Racks, AClaimIsNotBoundOutsideItsLimit) {
  occupy_racks("abc", "priorityClassName: high");
  occupy_racks("d");
  cluster.answers_evictions = false;
  const Effect effect(cluster, gang(2, "priorityClassName: high, " + up_to(1)));
  ASSERT_THAT(effect.evicted, SizeIs(2));
  cluster.remove_pod("on-a1-0");
  cluster.remove_pod("on-b1-0");
  EXPECT_THAT(Effect(cluster).bound, IsEmpty());
  cluster.remove_pod("on-b2-0");
  cluster.settle();
  EXPECT_EQ(racks(), "bb");
}

TEST_F(Racks, ASurplusSubgroupThatPreemptsIsBoundWhole) {
  occupy_racks("abc");
  cluster.answers_evictions = false;
  const Effect effect(cluster, parts(6, 3, "minMember: 3, priorityClassName: high", up_to(1)));
  ASSERT_THAT(effect.evicted, SizeIs(3));
  for (const std::string& victim : effect.evicted) {
    EXPECT_EQ(racks(), "ddd---");
    cluster.remove_pod(victim);
    cluster.settle();
  }
  EXPECT_THAT(racks(), testing::AnyOf("dddaaa", "dddbbb", "dddccc"));
}

TEST_F(Racks, EvictionLeavesNoPartOfASubgroup) {
  occupy_racks("abc", "priorityClassName: high");
  EXPECT_EQ(racks_after(parts(4, 2, "minMember: 2", "minSubGroups: 2")), "dddd");
  EXPECT_THAT(Effect(cluster, pod_yaml("p", "cpu: 1", "", "priorityClassName: high")).evicted, SizeIs(4));
}

TEST_F(Racks, RoomIsReservedWithinOneDomain) {
  occupy("a1 a1 a2 b1 b1 b2 c1 c2 d1 d1 d2");
  given(cluster, gang(4, up_to(1)));
  cluster.advance(Millis{6} * 60'000);
  cluster.settle();
  ASSERT_TRUE(cluster.job("g").reservation);
  ASSERT_THAT(cluster.job("g").reservation->places, SizeIs(4));
  for (const auto [pod, node] : cluster.job("g").reservation->places)
    EXPECT_THAT(cluster.simulation().cluster().nodes.at(node)->name, StartsWith("c"));
  cluster.remove_pod("on-c1-0");
  EXPECT_THAT(Effect(cluster).bound, IsEmpty());
  cluster.remove_pod("on-c2-0");
  cluster.settle();
  EXPECT_EQ(racks(), "cccc");
}

TEST_F(Racks, AVolcanoJobsPartitionsAreSubgroups) {
  occupy("a1 a2 c1 d1");
  given(
      cluster,
      concat("{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: v}, spec: {", up_to(2),
             ", tasks: [{name: w, replicas: 6, partitionPolicy: {totalPartitions: 2, partitionSize: 3, ",
             up_to(1), "}, template: {spec: {containers: [{name: c, resources: {limits: {cpu: 1}}}]}}}]}}"));
  EXPECT_EQ(racks("v-w-"), "cccddd");
}

std::string near_pods_of(std::string_view name, std::string_view key) {
  return concat("affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [", term(name, key),
                "]}}");
}

std::string mutual_gang(int size, std::string_view key, std::string_view spec = "") {
  return group_yaml("g", concat("minMember: ", size, ", ", spec)) +
         pods_yaml("g", size, "cpu: 1", in_group("g") + ", " + app("g"), near_pods_of("g", key));
}

TEST_F(Racks, MembersThatSeekEachOtherTryOtherDomains) {
  occupy("a1 b1 d1");
  EXPECT_EQ(racks_after(mutual_gang(4, "rack")), "cccc");
}

TEST_F(Racks, MembersThatSeekEachOtherFindOneRoomyNodeAmongMany) {
  for (int i = 0; i < 100; ++i)
    cluster.apply(node_yaml(concat("e", i), "cpu: 2", concat("labels: {host: e", i, "}")));
  EXPECT_EQ(racks_after(node_yaml("z", "cpu: 3", "labels: {host: z}") + mutual_gang(3, "host")), "zzz");
}

TEST_F(Racks, MembersThatSeekEachOtherPreemptWhereTheyCan) {
  occupy("a1 b1 d1", "priorityClassName: high");
  occupy_racks("c");
  EXPECT_THAT(Effect(cluster, mutual_gang(4, "rack", "priorityClassName: high")).evicted, SizeIs(4));
  EXPECT_EQ(racks(), "cccc");
}

TEST_F(Racks, AMemberMayComeBeforeThePeerThatItSeeks) {
  const std::string pods = pods_yaml("g", 3, "cpu: 1", in_group("g"), near_pods_of("leader", "rack")) +
                           pod_yaml("g-3", "cpu: 1", in_group("g") + ", " + app("leader"));
  occupy("a1 b1 d1", "priorityClassName: high");
  occupy("c1");
  EXPECT_EQ(racks_after(group_yaml("g", "minMember: 4") + pods), "----");
  EXPECT_THAT(Effect(cluster, group_yaml("g", "minMember: 4, priorityClassName: high")).evicted,
              ElementsAre("on-c1-0"));
  EXPECT_EQ(racks(), "cccc");
}

TEST_F(Racks, PlainPodsGoToRacksAndThenSpinesThatAreInUse) {
  occupy("d1 d1");
  EXPECT_EQ(racks_after(pods_yaml("g", 7, "cpu: 1")), "ddcccca");
}

TEST_F(Racks, ARackThatHasEmptiedIsKeptWholeAgain) {
  occupy("a1 d1");
  EXPECT_EQ(racks_after(pod_yaml("g-0", "cpu: 1")), "a");
  cluster.remove_pod("g-0");
  cluster.remove_pod("on-a1-0");
  EXPECT_EQ(racks_after(pod_yaml("g-0", "cpu: 1")), "d");
}

TEST_F(Racks, DaemonsPutNoRackInUse) {
  occupy("a1", "schedulerName: other");
  occupy("b1", "", "ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: d, uid: d}]");
  occupy("d1");
  EXPECT_EQ(racks_after(pod_yaml("g-0", "cpu: 1")), "d");
}

TEST_F(Racks, APlainGangFillsOneRackAfterAnother) {
  EXPECT_EQ(racks_after(gang(5, "")), "aaaab");
}

TEST_F(Racks, AWideJobTakesTheFewestRacks) {
  occupy("a1 a1 a2 b1 c1 c1");
  EXPECT_EQ(racks_after(gang(7, soft)), "bbbdddd");
}

TEST_F(Racks, AWideJobTakesOneMoreRackWhereATaintIsInTheWay) {
  occupy("a1 a1 a2 b1 c1 c1");
  cluster.apply(node_yaml("d2", "cpu: 2", "", "taints: [{key: k, effect: NoSchedule}]"));
  EXPECT_EQ(racks_after(gang(7, soft)), "bbbccdd");
}

TEST_F(Racks, AWideJobLiesInRankOrder) {
  std::string yaml = group_yaml("g", concat("minMember: 8, ", soft));
  for (const int rank : {5, 0, 7, 2, 4, 1, 6, 3}) {
    yaml +=
        pod_yaml(concat("g-", rank), "cpu: 1",
                 concat(in_group("g"), ", labels: {batch.kubernetes.io/job-completion-index: '", rank, "'}"));
  }
  EXPECT_EQ(racks_after(yaml), "aaaabbbb");
}

TEST(RackScore, TheFaintestPreferenceOfAPodWins) {
  TestCluster cluster(config_with({"nodeorder", "network-topology-aware"}));
  cluster.apply(node_yaml("a1", "cpu: 2") + node_yaml("a2", "cpu: 2") +
                node_yaml("b1", "cpu: 2", "labels: {liked: x}") + rack_yaml("a", "^a") +
                rack_yaml("b", "^b") + pod_yaml("tenant", "cpu: 2", "", "nodeName: a1"));
  const auto preferring = [](std::string_view label) {
    const auto term = [](int weight, std::string_view key) {
      return concat("{weight: ", weight, ", preference: {matchExpressions: [{key: ", key,
                    ", operator: Exists}]}}");
    };
    return concat("affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [",
                  term(1, label), ", ", term(100, "nowhere"), ", ", term(100, "nowhere"), "]}}");
  };
  given(cluster, pod_yaml("choosy", "cpu: 1", "", preferring("liked")));
  EXPECT_EQ(cluster.result("choosy").node, "b1");
}

class LabelledRacks : public Racks {
 protected:
  LabelledRacks() : Racks("node_labels = ['rack', 'spine']") {}
};

TEST_F(LabelledRacks, ABusyNodeThatMovesTakesItsUseAlong) {
  occupy("a1 a1");
  EXPECT_EQ(racks_after(pod_yaml("g-0", "cpu: 1")), "a");
  cluster.remove_pod("g-0");
  cluster.apply(node_yaml("a1", "cpu: 2", "labels: {rack: d, spine: right}"));
  EXPECT_EQ(racks_after(pod_yaml("g-0", "cpu: 1")), "d");
}

TEST_F(LabelledRacks, LabelsMakeTheSameTree) {
  occupy("a1 b1 b2 c1 c2 d1 d2");
  cluster.apply(node_yaml("elsewhere", "cpu: 2", "labels: {rack: a, spine: far}"));
  EXPECT_EQ(racks_after(gang(5, up_to(1))), "-----");
  EXPECT_THAT(
      reason(),
      StartsWith("no domain up to tier 1 has room for the gang of 5: the best, left/a, has room for 3"));
  EXPECT_EQ(sorted_racks_after(gang(5, "networkTopology: {highestTierName: spine}")), "aaabb");
}

}  // namespace
}  // namespace scoria::host
