// Quota by model, on every kind of node that can name one.
#include "core/engine/manifests.hpp"
#include "plugins/dra/manifests.hpp"

namespace scoria::host {
namespace {

using testing::Each;
using testing::SizeIs;
using testing::StartsWith;

enum class Source : uint8_t { Label, Backend, Dra };

constexpr std::string_view a10 = "NVIDIA A10";
constexpr std::string_view a100 = "NVIDIA A100-SXM4-80GB";

std::string registered_node(std::string_view name, const std::vector<std::string_view>& models) {
  std::string list;
  for (size_t i = 0; i < models.size(); ++i)
    list += concat(name, "-", i, ",10,16000,100,", models[i], ",0,true:");
  return node_yaml(name, concat("cpu: 64, nvidia.com/gpu: ", 10 * models.size()),
                   concat("annotations: {hami.io/node-nvidia-register: '", list, "'}"));
}

std::string dra_node(std::string_view name, const std::vector<std::string_view>& models) {
  std::vector<std::string> members;
  members.reserve(models.size());
  for (const std::string_view model : models)
    members.push_back(concat("attributes: {productName: {string: '", model, "'}}"));
  return node_yaml(name, "cpu: 64") + slice_yaml(name, "gpu", devices(members)) + device_class_yaml("gpu");
}

std::string labelled_node(std::string_view name, std::string model, int count, std::string_view labels = "") {
  std::ranges::replace(model, ' ', '-');
  return node_yaml(name, concat("cpu: 64, nvidia.com/gpu: ", count),
                   concat("labels: {nvidia.com/gpu.product: ", model, ", ", labels, "}"));
}

/// The nodes a10 and a100, with four cards each.
class ModelQuota : public testing::TestWithParam<Source> {
 protected:
  ModelQuota() { start("capacity"); }

  void start(std::string_view divider) {
    cluster = std::make_unique<TestCluster>(config_with({divider, "dra"}));
    add(node("a10", a10) + node("a100", a100) + queue_yaml("other", ""));
  }

  static std::string node(std::string_view name, std::string_view model) {
    if (GetParam() == Source::Label) return labelled_node(name, std::string(model), 4);
    return (GetParam() == Source::Backend ? registered_node : dra_node)(name, std::vector(4, model));
  }

  /// Pods name-0, name-1 and so on, which name no model.
  static std::string pods(std::string_view name, int count, const std::string& metadata, int cards = 1,
                          std::string_view spec = "") {
    if (GetParam() != Source::Dra)
      return pods_yaml(name, count, concat("nvidia.com/gpu: ", cards), metadata, spec);
    std::string yaml;
    for (int i = 0; i < count; ++i) {
      const std::string own = concat(name, "-", i);
      yaml += claim_yaml(own, exactly("r", "gpu", concat("count: ", cards))) +
              pod_yaml(own, "", metadata, concat(claiming({own}), ", ", spec));
    }
    return yaml;
  }
  static std::string pods(std::string_view queue, int count) { return pods(queue, count, in_queue(queue)); }

  Effect add(const std::string& yaml) { return {*cluster, yaml}; }

  /// Counts the queue's pods on a10 and on a100.
  std::pair<int64_t, int64_t> placed(std::string_view queue) {
    const auto count_on = [&](std::string_view name) {
      return std::ranges::count(cluster->node(name).pods, queue,
                                [](const Pod* pod) -> std::string_view { return pod->job->queue->name; });
    };
    return {count_on("a10"), count_on("a100")};
  }

  std::unique_ptr<TestCluster> cluster;
};

INSTANTIATE_TEST_SUITE_P(From, ModelQuota, testing::Values(Source::Label, Source::Backend, Source::Dra));

auto on_a10_and_a100(int64_t small, int64_t large) {
  return testing::Pair(small, large);
}

TEST_P(ModelQuota, ACapabilityLimitsEachModel) {
  for (const std::string_view divider : {"capacity", "proportion"}) {
    start(divider);
    add(queue_yaml("q", "capability: {model/A10: 3, model/A100: 1}") + pods("q", 6));
    EXPECT_THAT(placed("q"), on_a10_and_a100(3, 1));
    EXPECT_THAT(cluster->result("q-5").reason,
                testing::ContainsRegex("queue q: model/A100? needs 1, has 0 left of capability [13]"));
    EXPECT_EQ(cluster->amount(cluster->queue("q").allocated.sums(), "model/A10"), "3");
    cluster->remove_pod("q-0");
    EXPECT_THAT(add("").bound, ElementsAre("q-4"));
    EXPECT_THAT(cluster->warnings, IsEmpty());
  }
}

TEST_P(ModelQuota, AWordIsWholeAndInAnyCase) {
  for (const auto& [word, small, large] :
       {std::tuple("A10", 0, 4), std::tuple("a100", 4, 0), std::tuple("a100-Sxm4", 4, 0),
        std::tuple("80gb", 4, 0), std::tuple("nvidia", 0, 0), std::tuple("A1", 4, 4)}) {
    start("capacity");
    add(queue_yaml("q", concat("capability: {model/", word, ": 0}")) + pods("q", 8));
    EXPECT_THAT(placed("q"), on_a10_and_a100(small, large)) << word;
  }
}

TEST_P(ModelQuota, AParentsLimitHoldsForItsChildrenInAnySpelling) {
  add(queue_yaml("dept", "capability: {model/A100: 3, model/A10: 0}") +
      queue_yaml("x", "parent: dept, capability: {model/a100: 2}") + queue_yaml("y", "parent: dept") +
      pods("x", 4));
  add(pods("y", 4));
  EXPECT_THAT(placed("x"), on_a10_and_a100(0, 2));
  EXPECT_THAT(placed("y"), on_a10_and_a100(0, 1));
}

TEST_P(ModelQuota, ALimitThatComesLaterCountsTheRunningPods) {
  add(queue_yaml("q", "") + pods("q", 8));
  add(queue_yaml("q", "capability: {model/A100: 4}"));
  EXPECT_THAT(add(node("more", a100) + pods("late", 1, in_queue("q"))).bound, IsEmpty());
  EXPECT_THAT(add(queue_yaml("q", "capability: {model/A100: 5}")).bound, SizeIs(1));
}

TEST_P(ModelQuota, AGangStartsWholeWithinTheLimits) {
  add(queue_yaml("q", "capability: {model/A10: 2, model/A100: 2}") +
      group_yaml("g", "minMember: 5, queue: q") + pods("g", 5, in_group("g")));
  EXPECT_THAT(placed("q"), on_a10_and_a100(0, 0));
  add(queue_yaml("q", "capability: {model/A10: 3, model/A100: 2}"));
  EXPECT_THAT(placed("q"), on_a10_and_a100(3, 2));
}

TEST_P(ModelQuota, AGuaranteeIsKeptIdle) {
  for (const std::string_view divider : {"capacity", "proportion"}) {
    start(divider);
    add(queue_yaml("q", "guarantee: {resource: {model/A100: 3}}") + pods("other", 8));
    EXPECT_THAT(placed("other"), on_a10_and_a100(4, 1));
    EXPECT_THAT(cluster->result("other-7").reason, HasSubstr("after other queues' guarantees"));
    EXPECT_THAT(add(pods("q", 3)).evicted, IsEmpty());
    EXPECT_THAT(placed("q"), on_a10_and_a100(0, 3));
  }
}

TEST_P(ModelQuota, APodTakesItsOwnShareBeforeItBorrows) {
  for (const auto& [word, small, large] : {std::tuple("A10", 2, 0), std::tuple("A100", 0, 2)}) {
    for (const bool by_parent : {false, true}) {
      start("capacity");
      const std::string deserved = concat("deserved: {model/", word, ": 2}");
      add(queue_yaml("dept", by_parent ? deserved : "") +
          queue_yaml("q", "parent: dept, " + (by_parent ? "" : deserved)));
      add(pods("q", 2));
      EXPECT_THAT(placed("q"), on_a10_and_a100(small, large)) << word << by_parent;
    }
  }
  start("capacity");
  add(queue_yaml("q", "deserved: {model/A10: 1, model/A100: 2}") + pods("q", 3));
  EXPECT_THAT(placed("q"), on_a10_and_a100(1, 2));
}

TEST_P(ModelQuota, WhatIsLentIsReclaimed) {
  add(queue_yaml("q", "deserved: {model/A100: 2}") + pods("other", 8));
  EXPECT_THAT(placed("other"), on_a10_and_a100(4, 4));
  EXPECT_THAT(add(pods("q", 4)).evicted, SizeIs(2));
  EXPECT_THAT(placed("q"), on_a10_and_a100(0, 2));
  EXPECT_THAT(placed("other"), on_a10_and_a100(4, 2));
}

TEST_P(ModelQuota, AGangReclaims) {
  add(queue_yaml("q", "deserved: {model/A100: 4}") + pods("other", 8));
  EXPECT_THAT(add(group_yaml("g", "minMember: 2, queue: q") + pods("g", 2, in_group("g"), 2)).evicted,
              SizeIs(4));
  EXPECT_THAT(placed("q"), on_a10_and_a100(0, 2));
}

TEST_P(ModelQuota, AGangWithMinResourcesIsAdmittedToReclaim) {
  add(queue_yaml("q", "deserved: {model/A100: 4}") + pods("other", 8));
  const std::string_view resource = GetParam() == Source::Dra ? "deviceclass/gpu" : "nvidia.com/gpu";
  add(group_yaml("g", concat("minMember: 2, queue: q, minResources: {", resource, ": 4}")));
  EXPECT_TRUE(cluster->job("g").admitted);
  add(pods("g", 2, in_group("g"), 2));
  EXPECT_THAT(placed("q"), on_a10_and_a100(0, 2));
}

TEST_P(ModelQuota, OnlyTheBorrowedModelIsReclaimed) {
  add(queue_yaml("other", "deserved: {model/A10: 4, model/A100: 3}") + pods("other", 8));
  EXPECT_THAT(add(queue_yaml("q", "deserved: {model/A10: 2, model/A100: 2}") + pods("q", 4)).evicted,
              SizeIs(1));
  EXPECT_THAT(placed("q"), on_a10_and_a100(0, 1));
}

TEST_P(ModelQuota, ADepartmentsShareIsReclaimedFromOutsiders) {
  add(queue_yaml("dept", "deserved: {model/A10: 3}") + queue_yaml("q", "parent: dept") + pods("other", 8));
  EXPECT_THAT(add(pods("q", 4)).evicted, Each(StartsWith("other")));
  EXPECT_THAT(placed("q"), on_a10_and_a100(3, 0));
}

TEST_P(ModelQuota, APodThatCannotBeEvictedBorrowsNoDeservedModel) {
  add(queue_yaml("q", "deserved: {model/A100: 3}") +
      pods("other", 8, in_queue("other") + ", labels: {volcano.sh/preemptable: 'false'}"));
  EXPECT_THAT(placed("other"), on_a10_and_a100(4, 1));
}

TEST_P(ModelQuota, PreemptionFreesTheLimit) {
  add(queue_yaml("q", "capability: {model/A10: 0, model/A100: 2}") + pods("q", 2));
  const Effect effect = add(pods("urgent", 1, in_queue("q"), 1, "priority: 9"));
  EXPECT_THAT(effect.evicted, SizeIs(1));
  EXPECT_EQ(cluster->result("urgent-0").node, "a100");
}

TEST_P(ModelQuota, SmallJobsDoNotKeepALargeOneFromTheLimit) {
  add(node("more", a100) + queue_yaml("q", "capability: {model/A10: 0, model/A100: 4}"));
  const std::string pinned = in_queue("q") + ", labels: {volcano.sh/preemptable: 'false'}";
  add(pods("early", 2, pinned, 1, "nodeSelector: {}") + pods("large", 1, pinned, 4));
  cluster->advance(600'000);
  cluster->settle();
  EXPECT_THAT(add(pods("late", 4, pinned)).bound, IsEmpty());
  cluster->remove_pod("early-0");
  EXPECT_THAT(add("").bound, IsEmpty());
  cluster->remove_pod("early-1");
  EXPECT_THAT(add("").bound, ElementsAre("large-0"));
}

TEST_P(ModelQuota, AWordThatMatchesNoCardIsWarnedOfOnce) {
  add(queue_yaml("q", "deserved: {model/H100: 1, model/A10: 1}"));
  add(node("more", a10) + queue_yaml("unrelated", ""));
  ASSERT_THAT(cluster->warnings, SizeIs(1));
  const WarningEvent& warning = cluster->warnings.front();
  EXPECT_EQ(concat(warning.kind, " ", warning.object.name, " ", warning.reason), "Queue q UnknownModel");
  EXPECT_THAT(warning.message, StartsWith("model/H100 matches no card"));
  add(node("h100", "NVIDIA H100 80GB HBM3") + queue_yaml("late", "capability: {model/H100: 1}"));
  EXPECT_THAT(cluster->warnings, SizeIs(1));
}

std::string held_by(TestCluster& cluster, std::string_view queue, std::string_view model) {
  return cluster.amount(cluster.queue(queue).allocated.sums(), concat("model/", model));
}

TEST(ModelCharge, OfASliceIsItsFraction) {
  const std::string queue = queue_yaml("q", "capability: {model/A10: 1500m}");
  const std::vector<std::tuple<std::string, std::string, size_t>> cases = {
      {registered_node("n", {a10, a10}), "nvidia.com/gpu: 1, nvidia.com/gpumem: 4000", 6},
      {labelled_node("n", "NVIDIA-A10-SHARED", 8, "nvidia.com/gpu.replicas: '4'"), "nvidia.com/gpu: 1", 6},
      {labelled_node("n", "NVIDIA-A10", 8), "nvidia.com/gpu: 1", 1}};
  for (const auto& [node, limits, fitting] : cases) {
    TestCluster cluster(config_with({"capacity"}));
    EXPECT_THAT(Effect(cluster, node + queue + pods_yaml("p", 8, limits, in_queue("q"))).bound,
                SizeIs(fitting));
  }
}

TEST(ModelCharge, OnAMixedNodeGoesByTheCard) {
  const std::vector models = {a10, a100, a10, a100, a10, a100, a10, a100};
  for (const char* field : {"capability: {model/A10: 0, model/A100: 4}", "deserved: {model/A100: 4}"}) {
    for (const int cards : {1, 2, 4}) {
      TestCluster cluster(config_with({"capacity"}));
      given(cluster, registered_node("n", models) + queue_yaml("q", field) +
                         pods_yaml("p", 4 / cards, concat("nvidia.com/gpu: ", cards), in_queue("q")));
      EXPECT_EQ(held_by(cluster, "q", "A100"), "4") << field << " " << cards;
    }
  }
}

TEST(ModelCharge, PrefersAnotherNodeToABorrowedCard) {
  TestCluster cluster(config_with({"capacity"}));
  given(cluster, registered_node("a", {a10, a10, a100}) + registered_node("b", {a10, a10, a100}) +
                     queue_yaml("q", "deserved: {model/A100: 2}") +
                     pods_yaml("p", 2, "nvidia.com/gpu: 1", in_queue("q")));
  EXPECT_EQ(held_by(cluster, "q", "A100"), "2");
}

TEST(ModelCharge, OfAMixedDeviceClassEscapesNoLimit) {
  TestCluster cluster(config_with({"capacity", "dra"}));
  EXPECT_THAT(Effect(cluster, dra_node("n", {a100, a10}) + queue_yaml("q", "capability: {model/A100: 0}") +
                                  claim_yaml("c", exactly("r", "gpu", "count: 2")) +
                                  pod_yaml("p", "", in_queue("q"), claiming({"c"})))
                  .bound,
              IsEmpty());
}

TEST(ModelCharge, NeedsNoBackend) {
  TestCluster cluster(config_with({"capacity"}));
  const auto node = [](std::string_view name) {
    return node_yaml(name, "example.com/xpu: 2", concat("labels: {example.com/xpu.product: ", name, "}"));
  };
  given(cluster, node("x1") + node("x2") + pods_yaml("p", 4, "example.com/xpu: 1"));
  given(cluster,
        queue_yaml("q", "deserved: {model/X2: 1}") + pods_yaml("q", 2, "example.com/xpu: 1", in_queue("q")));
  EXPECT_EQ(cluster.result("q-0").node, "x2");
  EXPECT_EQ(cluster.result("q-1").node, "");
}

TEST(ModelCharge, FollowsALabelThatComesLater) {
  TestCluster cluster(config_with({"capacity"}));
  given(cluster, queue_yaml("q", "capability: {model/A10: 2}") +
                     pods_yaml("p", 2, "nvidia.com/gpu: 1", in_queue("q"), "nodeName: 'n'"));
  given(cluster, node_yaml("n", "nvidia.com/gpu: 4"));
  EXPECT_EQ(held_by(cluster, "q", "A10"), "0");
  given(cluster, labelled_node("n", "NVIDIA-A10", 4));
  EXPECT_EQ(held_by(cluster, "q", "A10"), "2");
}

TEST(ModelCharge, CannotBeAskedForByAPod) {
  TestCluster cluster(config_with({"capacity"}));
  given(cluster, labelled_node("n", "NVIDIA-A10", 4) + queue_yaml("q", "deserved: {model/A10: 2}") +
                     pod_yaml("p", "model/A10: 1", in_queue("q")));
  EXPECT_EQ(cluster.result("p").node, "");
  EXPECT_THAT(cluster.result("p").reason, HasSubstr("model/A10"));
}

}  // namespace
}  // namespace scoria::host
