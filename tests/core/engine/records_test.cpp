// A bound pod's annotations are its owner's to edit. Its cards and its queue are not.
#include "core/engine/manifests.hpp"

namespace scoria::host {
namespace {

constexpr std::string_view one_card = "nvidia.com/gpu: 1";
constexpr std::string_view large_slice = "nvidia.com/gpu: 1, nvidia.com/gpumem: 12000";

std::string recorded(std::string_view list, std::string_view more = "") {
  return concat("annotations: {hami.io/vgpu-devices-allocated: '", list, "', ", more, "}");
}

std::string namespace_yaml(std::string_view name, std::string_view queue = "") {
  return concat("---\n{apiVersion: v1, kind: Namespace, metadata: {name: ", name, ", ",
                queue.empty() ? "" : in_queue(queue), "}}\n");
}

std::string restricted_queue_yaml(std::string_view name, std::string_view namespaces, std::string_view spec) {
  return concat("---\n{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: ", name,
                ", annotations: {scoria/namespaces: '", namespaces, "'}}, spec: {", spec, "}}\n");
}

std::string allocated(TestCluster& cluster, std::string_view queue, std::string_view resource) {
  return cluster.amount(cluster.queue(queue).allocated.sums(), resource);
}

std::vector<std::string> warning_reasons(const TestCluster& cluster) {
  std::vector<std::string> reasons;
  reasons.reserve(cluster.warnings.size());
  for (const WarningEvent& warning : cluster.warnings)
    reasons.push_back(warning.object.name + " " + warning.reason);
  return reasons;
}

TEST(Records, APodWhoseCardsAreNotKnownClosesTheChipUntilItEnds) {
  for (const std::string& metadata :
       {std::string(), recorded(""), recorded("a-0,NVIDIA,x,0:;"), recorded("elsewhere,NVIDIA,12000,0:;"),
        recorded("", "nvidia.com/use-gpuuuid: none"), recorded("", "hami.io/gpu-scheduler-policy: ' '")}) {
    SCOPED_TRACE(metadata);
    TestCluster cluster(config_with({"capacity"}));
    const Effect effect(cluster, sharing_node_yaml("a", 2) + pod_yaml("holder", large_slice, metadata, on_a) +
                                     pod_yaml("new", large_slice) + pod_yaml("plain", "cpu: 1"));
    EXPECT_THAT(effect.bound, ElementsAre("plain"));
    EXPECT_THAT(cluster.result("new").reason, HasSubstr("1 with a pod whose NVIDIA cards are not known"));
    EXPECT_EQ(allocated(cluster, "default", "nvidia.com/gpumem"), "12000");
    EXPECT_THAT(warning_reasons(cluster), ElementsAre("holder UnreadableDevices"));

    cluster.remove_pod("holder");
    EXPECT_THAT(Effect(cluster).bound, ElementsAre("new"));
  }
}

TEST(Records, APodThatIsSeenBeforeItsNodeClosesTheChipToo) {
  TestCluster cluster(config_with({}));
  given(cluster, pod_yaml("holder", one_card, "", on_a));
  for (const int cards : {1, 2})
    EXPECT_THAT(Effect(cluster, sharing_node_yaml("a", cards) + pod_yaml("new", one_card)).bound, IsEmpty());
  cluster.remove_pod("holder");
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("new"));
}

TEST(Records, OneCardIsNotTwoEvenIfItIsListedTwice) {
  for (const std::string_view list : {"a-0,NVIDIA,16000,0:;", "a-0,NVIDIA,16000,0:a-0,NVIDIA,16000,0:;"}) {
    TestCluster cluster(config_with({"capacity"}));
    const Effect effect(cluster, sharing_node_yaml("a", 2) +
                                     pod_yaml("holder", "nvidia.com/gpu: 2", recorded(list), on_a) +
                                     pod_yaml("new", one_card));
    EXPECT_THAT(effect.bound, IsEmpty());
    EXPECT_EQ(allocated(cluster, "default", "nvidia.com/gpumem"), "32000");
  }
}

TEST(Records, TwoContainersCannotBothHaveOneWholeCard) {
  TestCluster cluster(config_with({}));
  const std::string limits = concat("resources: {limits: {", one_card, "}}");
  const Effect effect(
      cluster,
      sharing_node_yaml("a", 2) + pod_yaml("new", one_card) +
          pod_yaml("holder", "", recorded("a-0,NVIDIA,16000,0:;a-0,NVIDIA,16000,0:;"),
                   concat(on_a, ", containers: [{name: x, ", limits, "}, {name: y, ", limits, "}]")));
  EXPECT_THAT(effect.bound, IsEmpty());
}

TEST(Records, APodPastTheLimitsForPlacementStillHoldsWhatItAsks) {
  std::string tolerations;
  for (int i = 0; i < 300; ++i) tolerations += concat("{key: k", i, ", operator: Exists}, ");
  TestCluster cluster(config_with({"capacity"}));
  given(cluster, sharing_node_yaml("a", 1) + pod_yaml("holder", one_card, recorded("a-0,NVIDIA,1,0:;"),
                                                      concat(on_a, ", tolerations: [", tolerations, "]")));
  EXPECT_EQ(allocated(cluster, "default", "nvidia.com/gpumem"), "16000");
}

TEST(Records, AWholeCardThatIsRecordedWithoutCoresIsSound) {
  TestCluster cluster(config_with({}));
  given(cluster, sharing_node_yaml("a", 1) + pod_yaml("p", one_card, recorded("a-0,NVIDIA,16000,0:;"), on_a));
  EXPECT_THAT(cluster.warnings, IsEmpty());
}

TEST(Records, AnotherSchedulersPodClosesTheChipToo) {
  TestCluster cluster(config_with({}));
  const Effect effect(cluster, sharing_node_yaml("a", 2) + pod_yaml("new", one_card) +
                                   pod_yaml("holder", one_card, "", "nodeName: a, schedulerName: other"));
  EXPECT_THAT(effect.bound, IsEmpty());
}

TEST(Records, AnUnderstatedGrantHoldsWhatTheLimitsAskAndLeavesOtherCardsOpen) {
  for (const std::string_view limits :
       {one_card, large_slice,
        std::string_view("nvidia.com/gpu: 1, "
                         "nvidia.com/gpumem: 100, nvidia.com/gpucores: 100")}) {
    SCOPED_TRACE(limits);
    TestCluster cluster(config_with({"capacity"}));
    const Effect effect(cluster, sharing_node_yaml("a", 2) +
                                     pod_yaml("holder", limits, recorded("a-0,NVIDIA,1,0:;"), on_a) +
                                     pods_yaml("new", 2, large_slice));
    EXPECT_THAT(effect.bound, ElementsAre("new-0"));
    EXPECT_EQ(cluster.result("new-0").devices.at(0).id, "a-1");
    EXPECT_THAT(warning_reasons(cluster), ElementsAre("holder UnderstatedDevices"));
  }
}

TEST(Records, EachContainerHoldsItsOwnLimits) {
  TestCluster cluster(config_with({"capacity"}));
  const std::string spec =
      concat(on_a, ", containers: [{name: large, resources: {limits: {", large_slice,
             "}}}, {name: small, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 1000}}}]");
  given(cluster, sharing_node_yaml("a", 2) +
                     pod_yaml("p", "", recorded("a-0,NVIDIA,1000,0:;a-1,NVIDIA,12000,0:;"), spec));
  EXPECT_EQ(cluster.node("a").inventories.at(0)->cards()[0].used_memory, 12000);
}

TEST(Records, ACardThatLeavesTheNodeUnderAKnownPodClosesNoOther) {
  TestCluster cluster(config_with({}));
  given(cluster,
        sharing_node_yaml("a", 2) + pod_yaml("holder", one_card, recorded("a-1,NVIDIA,16000,0:;"), on_a));
  EXPECT_THAT(Effect(cluster, sharing_node_yaml("a", 1) + pod_yaml("new", one_card)).bound,
              ElementsAre("new"));
}

/// Eight cpus, of which the queue `small` may use two.
std::string small_queue() {
  return node_yaml("a", "cpu: 8") + queue_yaml("small", "capability: {cpu: 2}") + queue_yaml("other", "");
}

/// A running pod of the group g, which was charged to this queue.
std::string member(std::string_view name, std::string_view queue) {
  return pod_yaml(name, "cpu: 2",
                  concat("annotations: {scheduling.k8s.io/group-name: g, scoria/queue: ", queue, "}"), on_a);
}

TEST(ChargedQueue, NoEditMovesABoundPodOutOfIt) {
  for (const std::string& edit :
       {in_queue("other"), in_queue("nowhere"), in_group("elsewhere"), std::string()}) {
    SCOPED_TRACE(edit);
    TestCluster cluster(config_with({"capacity"}));
    given(cluster, small_queue() + group_yaml("elsewhere", "queue: other") +
                       pod_yaml("first", "cpu: 2", in_queue("small")));
    const Effect effect(
        cluster, pod_yaml("first", "cpu: 2", edit, on_a) + pod_yaml("second", "cpu: 2", in_queue("small")));
    EXPECT_THAT(effect.bound, IsEmpty());
    EXPECT_EQ(allocated(cluster, "small", "cpu"), "2");
  }
}

TEST(ChargedQueue, AGroupMovesOnlyOnceItsPodsHaveLeftTheNodes) {
  TestCluster cluster(config_with({"capacity"}));
  given(cluster, small_queue() + gang_yaml("g", 2, "cpu: 2", "queue: small"));
  EXPECT_THAT(Effect(cluster, group_yaml("g", "queue: other")).bound, IsEmpty());
  EXPECT_THAT(warning_reasons(cluster), ElementsAre("g QueueKept"));

  cluster.remove(group_yaml("g", ""));
  EXPECT_THAT(Effect(cluster, group_yaml("g", "queue: other")).bound, IsEmpty());

  cluster.remove_pod("g-0");
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("g-1"));
  EXPECT_EQ(allocated(cluster, "other", "cpu"), "2");
}

TEST(ChargedQueue, TheBindingRecordsItForTheNextStart) {
  TestCluster first(config_with({"capacity"}));
  first.apply(small_queue() + pod_yaml("p", "cpu: 2", in_queue("small")));
  EXPECT_EQ(first.settle().at(0).binds.at(0).queue, "small");

  // Its owner has moved it into a group that is running in another queue.
  TestCluster second(config_with({"capacity"}));
  given(second,
        small_queue() + group_yaml("g", "queue: other") + member("mate", "other") + member("p", "small"));
  EXPECT_EQ(allocated(second, "small", "cpu"), "2");
  EXPECT_EQ(allocated(second, "other", "cpu"), "2");
}

TEST(ChargedQueue, AFinishedPodOrAMissingQueueInTheRecordDoesNotCount) {
  TestCluster cluster(config_with({"capacity"}));
  given(cluster, small_queue() + group_yaml("g", "queue: small") +
                     with_phase(member("old", "other"), "Failed") + member("p", "nowhere"));
  EXPECT_EQ(cluster.pod("p").job, &cluster.job("g"));
  EXPECT_EQ(allocated(cluster, "small", "cpu"), "2");
}

TEST(ChargedQueue, APodOfAMissingQueueOrOfAParentHasNoShare) {
  for (const std::string_view queue : {"nowhere", "root"}) {
    SCOPED_TRACE(queue);
    TestCluster cluster(config_with({"capacity"}));
    given(cluster, node_yaml("a", "cpu: 8") + queue_yaml("owner", "deserved: {cpu: 8}") +
                       pod_yaml("squatter", "cpu: 8", in_queue(queue), on_a));
    EXPECT_EQ(allocated(cluster, "root", "cpu"), "8");
    EXPECT_THAT(Effect(cluster, pod_yaml("p", "cpu: 8", in_queue("owner"))).evicted, ElementsAre("squatter"));
  }
}

TEST(QueueNamespaces, OnlyThoseListedMayUseAQueueAndTheQueuesBelowIt) {
  TestCluster cluster(config_with({"capacity"}));
  const Effect effect(cluster, node_yaml("a", "cpu: 8") + restricted_queue_yaml("dept", "ml, vision", "") +
                                   queue_yaml("team", "parent: dept") +
                                   pod_yaml("vision/member", "cpu: 1", in_queue("team")) +
                                   pod_yaml("web/stranger", "cpu: 1", in_queue("team")));
  EXPECT_THAT(effect.bound, ElementsAre("member"));
  EXPECT_EQ(cluster.result("web/stranger").reason,
            "queue team takes no jobs of namespace web, which is not in the scoria/namespaces of queue dept");
  EXPECT_EQ(cluster.amount(cluster.queue("team").demand.sums(), "cpu"), "1");

  EXPECT_THAT(Effect(cluster, restricted_queue_yaml("dept", "web", "")).bound, ElementsAre("stranger"));
  EXPECT_EQ(allocated(cluster, "team", "cpu"), "2");
}

TEST(QueueNamespaces, AStrangerThatIsFoundRunningUsesUpNoGuarantee) {
  TestCluster cluster(config_with({"capacity"}));
  given(cluster, node_yaml("a", "cpu: 8") +
                     restricted_queue_yaml("team", "ml", "guarantee: {resource: {cpu: 8}}") +
                     pod_yaml("web/stranger", "cpu: 8", in_queue("team"), on_a));
  EXPECT_EQ(allocated(cluster, "team", "cpu"), "0");
  const Effect effect(cluster, pod_yaml("ml/member", "cpu: 8", in_queue("team")));
  EXPECT_THAT(effect.evicted, ElementsAre("stranger"));
  EXPECT_THAT(effect.bound, ElementsAre("member"));
}

TEST(NamespaceQueue, PodsThatNameNoOtherQueueAreChargedToTheirNamespaces) {
  TestCluster cluster(config_with({"capacity"}));
  const Effect effect(cluster, small_queue() + namespace_yaml("ml", "small") +
                                   pods_yaml("ml/bare", 3, "cpu: 1") +
                                   pod_yaml("ml/default", "cpu: 1", in_queue("default")) +
                                   pod_yaml("ml/named", "cpu: 1", in_queue("other")));
  EXPECT_THAT(effect.bound, testing::UnorderedElementsAre("bare-0", "bare-1", "named"));
  EXPECT_THAT(Effect(cluster, namespace_yaml("ml")).bound, ElementsAre("bare-2", "default"));
  EXPECT_EQ(allocated(cluster, "small", "cpu"), "2");
}

TEST(NamespaceQuota, APodStopsCountingOneGracePeriodAfterItsDeletionTime) {
  TestCluster cluster(config_with({"resourcequota"}));
  given(cluster,
        node_yaml("a", "cpu: 8") +
            "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {cpu: 4}}}\n" +
            pod_yaml("stuck", "cpu: 4",
                     "deletionTimestamp: '2026-01-01T00:00:30Z', deletionGracePeriodSeconds: 30", on_a) +
            pod_yaml("replacement", "cpu: 4"));
  cluster.advance(59'000);
  EXPECT_THAT(Effect(cluster).bound, IsEmpty());
  cluster.advance(2'000);
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("replacement"));
}

}  // namespace
}  // namespace scoria::host
