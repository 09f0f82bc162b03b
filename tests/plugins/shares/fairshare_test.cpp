// The usage that fairshare keeps, the order that follows from it, its state, and its evictions.
#include <cmath>

#include "base/input_error.hpp"
#include "core/engine/manifests.hpp"

namespace scoria::host {
namespace {

using testing::SizeIs;

constexpr Millis one_hour = 3'600'000;
constexpr std::string_view fair_section = "plugin.fairshare";

std::string gpus(int count) {
  return concat("nvidia.com/gpu: ", count);
}

std::string fair_config(std::string_view arguments, std::string_view settings = "") {
  return concat(config_with({"capacity", "fairshare"}, settings), "args = { half_life = '10h'",
                arguments.empty() ? "" : ", ", arguments, " }\n");
}

std::string annotated_queue(std::string_view name, std::string_view annotations) {
  std::string yaml = queue_yaml(name, "");
  return yaml.insert(yaml.find("name:"), concat("annotations: {", annotations, "}, "));
}

/// One node of 8 GPUs, the queues a and b, and a half-life of 10 hours.
class Fairshare : public testing::Test {
 protected:
  Fairshare() { start(); }

  void start(std::string_view arguments = "", std::string_view settings = "") {
    cluster = std::make_unique<TestCluster>(fair_config(arguments, settings));
    add(node_yaml("n", "cpu: 64, memory: 64Gi, " + gpus(8), "labels: {nvidia.com/gpu.product: NVIDIA-H100}") +
        queue_yaml("a", "") + queue_yaml("b", ""));
  }

  Effect add(const std::string& yaml) { return {*cluster, yaml}; }
  Engine& engine() { return cluster->simulation().engine(); }
  Millis now() { return cluster->simulation().cluster().now(); }

  /// Stops at each of the engine's deadlines, and returns the evictions.
  std::vector<std::string> pass(Millis duration) {
    std::vector<std::string> evicted;
    for (const Millis end = now() + duration; now() < end; ++wakes) {
      cluster->advance(std::min(end, engine().next_deadline().value_or(end)) - now());
      std::ranges::copy(add("").evicted, std::back_inserter(evicted));
    }
    return evicted;
  }

  void run(std::string_view queue, const std::string& limits, int hours, std::string_view pod = "past") {
    ASSERT_THAT(add(pod_yaml(pod, limits, in_queue(queue))).bound, SizeIs(1));
    pass(hours * one_hour);
    cluster->remove_pod(pod);
    cluster->settle();
  }

  /// Has each queue ask for the whole node, and returns the one that gets it.
  std::string winner(const std::vector<std::string>& queues = {"a", "b"}) {
    std::string pods;
    for (const std::string& queue : queues) pods += pod_yaml(queue, gpus(8), in_queue(queue));
    const std::vector<std::string> bound = add(pods).bound;
    cluster->remove(pods);
    cluster->settle();
    return bound.size() == 1 ? bound.front() : "";
  }

  double metric(std::string_view name, const StringPairs& labels = {}) {
    for (const PluginMetric& sample : cluster->simulation().hooks().upkeeps.at(0)->metrics()) {
      if (sample.name == name && sample.labels == labels) return sample.value;
    }
    return -1;
  }
  double usage(const std::string& queue) { return metric("fairshare_queue_usage", {{"queue", queue}}); }

  /// Starts a new engine after a while, which sees these pods and then the state.
  std::vector<std::string> restart(const SavedState& state, Millis gap, const std::string& pods = "") {
    const Millis then = now() + gap;
    start();
    cluster->advance(then - now());
    if (!pods.empty()) cluster->apply(pods);
    return engine().restore_state(state);
  }

  static std::string running_since(std::string_view name, int count, std::string_view queue, Millis time) {
    std::string yaml = pod_yaml(name, gpus(count), in_queue(queue), "nodeName: 'n'");
    return yaml.insert(yaml.rfind('}'),
                       concat(", status: {phase: Running, conditions: [{type: PodScheduled, status: 'True', ",
                              "lastTransitionTime: '", format_time(time), "'}]}"));
  }

  std::unique_ptr<TestCluster> cluster;
  int wakes = 0;
};

TEST_F(Fairshare, UsageIsAnExactIntegral) {
  run("a", gpus(8), 10);
  EXPECT_NEAR(usage("a"), 4, 1e-9);
  pass(10 * one_hour);
  EXPECT_NEAR(usage("a"), 2, 1e-9);
  run("a", gpus(4), 20, "ml/p");
  EXPECT_NEAR(usage("a"), 0.5 + 3, 1e-9);
  EXPECT_NEAR(metric("fairshare_namespace_usage", {{"namespace", "ml"}, {"queue", "a"}}), 3, 1e-9);
  EXPECT_NEAR(usage("root"), 3.5, 1e-9);
  EXPECT_EQ(usage("b"), 0);
}

TEST_F(Fairshare, APodThatRunsForAMomentCounts) {
  add(pod_yaml("p", gpus(1), in_queue("a")));
  pass(200);
  cluster->remove_pod("p");
  EXPECT_NEAR(usage("a") / (std::log(2.0) * 200 / (10 * one_hour)), 1, 1e-5);
  EXPECT_EQ(winner(), "b");
}

TEST_F(Fairshare, AGangThatDoesNotFitUsesNothing) {
  add(gang_yaml("g", 3, gpus(4), "minMember: 3, queue: a"));
  pass(10 * one_hour);
  EXPECT_EQ(usage("a"), 0);
}

TEST_F(Fairshare, APodPaysForItsDearestResource) {
  const std::vector<std::tuple<std::string, std::string, double>> cases = {
      {"", "cpu: 50", 0.5},
      {"", "cpu: 50, " + gpus(2), 2},
      {"", "nvidia.com/gpu: 1, nvidia.com/gpumem: 4000", 0.25},
      {"costs = { 'nvidia.com/gpu' = 2 }", "nvidia.com/gpu: 1, nvidia.com/gpumem: 4000", 0.5},
      {"costs = { memory = 0.5 }", "memory: 8Gi, " + gpus(1), 4},
      {"costs = { accelerators = 1, 'model/h100' = 4 }", gpus(2), 8},
      {"costs = { accelerators = 1, 'model/h100' = 4 }", "nvidia.com/gpu: 1, nvidia.com/gpumem: 16000", 1}};
  for (const auto& [arguments, limits, cost] : cases) {
    start(arguments);
    if (limits.find("gpumem") != std::string::npos) add(sharing_node_yaml("a10", 1));
    run("a", limits, 10);
    EXPECT_NEAR(usage("a"), cost / 2, 1e-9) << arguments << " " << limits;
  }
}

TEST_F(Fairshare, OldUsageCountsLess) {
  run("a", gpus(8), 10);
  pass(20 * one_hour);
  run("b", gpus(2), 5);
  EXPECT_EQ(winner(), "b");
  run("b", gpus(2), 2);
  EXPECT_EQ(winner(), "a");
}

TEST_F(Fairshare, DepartmentsAreComparedBeforeTheirTeams) {
  add(queue_yaml("east", "") + queue_yaml("west", "") + queue_yaml("a", "parent: east") +
      queue_yaml("idle", "parent: east") + queue_yaml("b", "parent: west"));
  run("b", gpus(4), 1);
  run("a", gpus(8), 1);
  EXPECT_EQ(winner({"a", "idle", "b"}), "b");
  add(queue_yaml("east", "weight: 3"));
  EXPECT_EQ(winner({"a", "idle", "b"}), "idle");
  add(queue_yaml("east", "") + queue_yaml("a", "parent: west"));
  EXPECT_EQ(winner({"a", "b", "idle"}), "idle");
}

TEST_F(Fairshare, PriorityAndSharesComeBeforeHistory) {
  run("a", gpus(8), 10);
  for (const auto& [spec, first] :
       {std::pair("priority: 1", "a"), std::pair("deserved: {nvidia.com/gpu: 8}", "a"),
        std::pair("deserved: {model/H100: 8}", "a"), std::pair("deserved: {cpu: 64}", "b"),
        std::pair("deserved: {nvidia.com/gpu: 0}", "b"), std::pair("", "b")}) {
    add(queue_yaml("a", spec));
    EXPECT_EQ(winner(), first) << spec;
  }
}

TEST_F(Fairshare, HistoryOrdersOnlyWhatIsBorrowed) {
  run("a", gpus(8), 40);
  const Effect effect =
      add(queue_yaml("a", "deserved: {nvidia.com/gpu: 3}") + pods_yaml("a", 8, gpus(1), in_queue("a")) +
          pods_yaml("b", 8, gpus(1), in_queue("b")));
  EXPECT_THAT(effect.bound, ElementsAre("a-0", "a-1", "a-2", "b-0", "b-1", "b-2", "b-3", "b-4"));
}

TEST_F(Fairshare, ABacklogDoesNotTakeAllTheFreeRoom) {
  EXPECT_THAT(add(pods_yaml("x/x", 8, gpus(1), in_queue("a")) + pods_yaml("y/y", 8, gpus(1), in_queue("a")) +
                  pods_yaml("b", 8, gpus(1), in_queue("b")))
                  .bound,
              ElementsAre("x-0", "b-0", "y-0", "b-1", "x-1", "b-2", "y-1", "b-3"));
}

/// a has 4 after ten hours, and b then tends to 8, so they cross after 10 log2(1.5) = 5.85 hours.
TEST_F(Fairshare, TimeAloneChangesTheOrder) {
  for (const bool by_namespace : {false, true}) {
    for (const auto& [minutes, first] : {std::pair(348, "y"), std::pair(354, "x")}) {
      start("lookahead = '0'", "starvation_timeout = '0s'");
      const std::string second_queue = in_queue(by_namespace ? "a" : "b");
      run("a", gpus(8), 10, "x/past");
      add(pod_yaml("y/busy", gpus(8), second_queue));
      add(pod_yaml("x/x", gpus(8), in_queue("a")) + pod_yaml("y/y", gpus(8), second_queue));
      wakes = 0;
      pass(minutes * Millis{60'000});
      EXPECT_LE(wakes, 4);
      EXPECT_THAT(add(node_yaml("new", gpus(8))).bound, ElementsAre(first)) << by_namespace;
    }
  }
}

TEST_F(Fairshare, AnIdleClusterSetsNoTimerAndSavesNothing) {
  run("a", gpus(8), 1);
  run("b", gpus(8), 2);
  pass(one_hour);
  EXPECT_EQ(engine().next_deadline(), std::nullopt);
  const uint64_t revision = engine().state_revision();
  pass(1000 * one_hour);
  EXPECT_EQ(engine().state_revision(), revision);
  EXPECT_THAT(engine().save_state().at(std::string(fair_section)), HasSubstr(R"("usage":[])"));
}

TEST_F(Fairshare, UsageWithoutAcceleratorsIsSavedToo) {
  pass(one_hour);
  const uint64_t revision = engine().state_revision();
  run("a", "cpu: 1", 1);
  EXPECT_GT(engine().state_revision(), revision);
}

TEST_F(Fairshare, AReloadKeepsTheHistory) {
  run("a", gpus(8), 10, "ml/p");
  add(pod_yaml("busy", "cpu: 50", in_queue("b")));
  pass(10 * one_hour);
  auto fresh = std::make_unique<TestCluster>(fair_config("lookahead = '1h'"));
  fresh->simulation().take_over(cluster->simulation());
  cluster = std::move(fresh);
  pass(10 * one_hour);
  EXPECT_NEAR(usage("a"), 1, 1e-8);
  EXPECT_NEAR(usage("b"), 0.375, 1e-8);
  EXPECT_EQ(metric("fairshare_gap_seconds_total"), 0);
  EXPECT_EQ(winner(), "b");
}

TEST_F(Fairshare, AGapIsMarkedAndOnlyRunningPodsAreMadeUp) {
  const Millis first = now();
  const std::string stays = running_since("stays", 2, "b", first);
  add(pod_yaml("vanishes", gpus(4), in_queue("a")) + stays + queue_yaml("c", ""));
  pass(10 * one_hour);
  const SavedState state = engine().save_state();
  const std::string pods = stays + running_since("new", 2, "c", first + 20 * one_hour) + queue_yaml("c", "");
  EXPECT_THAT(restart(state, 20 * one_hour, pods), IsEmpty());
  for (int times = 0; times < 2; ++times) {
    EXPECT_NEAR(usage("a"), 2.0 / 4, 1e-8);
    EXPECT_NEAR(usage("b"), 2 * (1 - 1.0 / 8), 1e-8);
    EXPECT_NEAR(usage("c"), 1, 1e-8);
    EXPECT_EQ(metric("fairshare_gap_seconds_total"), 20 * 3600);
    engine().restore_state(state);
  }
  restart(engine().save_state(), one_hour);
  EXPECT_EQ(metric("fairshare_gap_seconds_total"), 21 * 3600);
  EXPECT_EQ(winner({"b", "a"}), "a");
}

TEST_F(Fairshare, WithoutStateTheRunningPodsAreTheHistory) {
  const Millis first = now();
  cluster = std::make_unique<TestCluster>(fair_config(""));
  cluster->advance(first + 10 * one_hour);
  add(node_yaml("n", gpus(16)) + queue_yaml("a", "") + queue_yaml("b", "") +
      running_since("old", 4, "a", first) + running_since("young", 4, "b", first + 9 * one_hour));
  EXPECT_EQ(winner(), "b");
  EXPECT_NEAR(usage("a"), 2, 1e-9);
}

TEST_F(Fairshare, StateThatIsDamagedOrNewerIsLeftAlone) {
  for (const auto& [json, problem] :
       {std::pair(R"({"version":2})", "it has version 2, and this fairshare reads up to 1"),
        std::pair("[]", "it is damaged"), std::pair(R"({"version":1,"gaps":0,"usage":7})", "it is damaged"),
        std::pair(R"({"version":1,"gaps":0,"usage":[["a","",9],["b","",-1]]})", "entry 2 of its usage"),
        std::pair(R"({"version":1,"gaps":0,"usage":[["a","",1e999]]})", "damaged")}) {
    const std::string name(fair_section);
    const SavedState state = {{name, concat(R"({"version":1,"saved":)", now(), R"(,"state":)", json, "}")}};
    EXPECT_THAT(restart(state, 0), ElementsAre(HasSubstr(problem)));
    EXPECT_EQ(usage("a"), 0);
    run("a", gpus(8), 1);
    EXPECT_EQ(winner(), "b");
    EXPECT_EQ(engine().save_state().at(name), state.at(name));
  }
}

TEST_F(Fairshare, StateKeepsTheHighestUsageWithinItsLimit) {
  constexpr int namespaces = 4'000;
  std::string pods = node_yaml("wide", "cpu: 9000, pods: 5000");
  for (int i = 0; i < namespaces; ++i)
    pods += pod_yaml(concat(std::string(58, 'x'), i, "/p"), "cpu: 1", in_queue("a"), "nodeName: wide");
  add(pods + pod_yaml("zz/p", gpus(8), in_queue("a")));
  pass(10 * one_hour);
  const double before = usage("a");
  const SavedState state = engine().save_state();
  EXPECT_THAT(state.at(std::string(fair_section)).size(),
              testing::AllOf(testing::Gt(250'000), testing::Le(SCORIA_MAX_STATE)));
  EXPECT_THAT(restart(state, 0), IsEmpty());
  EXPECT_NEAR(usage("a"), before, 1e-8);
  EXPECT_NEAR(metric("fairshare_namespace_usage", {{"namespace", "zz"}, {"queue", "a"}}), 4, 1e-6);
}

TEST(FairshareArguments, AreChecked) {
  for (const auto& [arguments, problem] :
       {std::pair("half_life = '7d'", "must be a duration"), std::pair("half_life = '0'", "from \"1m\""),
        std::pair("lookahead = 'soon'", "not \"soon\""), std::pair("costs = { cpu = -1 }", "for \"cpu\""),
        std::pair("costs = { cpu = 'x' }", "for \"cpu\""), std::pair("costs = {}", "a cost above 0"),
        std::pair("reclaim = true, among_queues = false", "needs among_queues")}) {
    const std::string toml = concat("[[plugin]]\nname = 'fairshare'\nargs = { ", arguments, " }\n");
    EXPECT_THAT([&] { TestCluster{toml}; }, testing::ThrowsMessage<InputError>(HasSubstr(problem)));
  }
}

class ReclaimByHistory : public Fairshare {
 protected:
  ReclaimByHistory() { start("reclaim = true"); }

  /// a fills the node, and then b wants half of it. Returns the victims of the next day.
  std::vector<std::string> victims(const std::string& queues, const std::string& borrowers = "",
                                   const std::string& claimant = "") {
    start("reclaim = true");
    add(queues + (borrowers.empty() ? pods_yaml("a", 4, gpus(2), in_queue("a")) : borrowers));
    pass(10 * one_hour);
    EXPECT_THAT(add(claimant.empty() ? pod_yaml("b", gpus(4), in_queue("b")) : claimant).evicted, IsEmpty());
    return pass(24 * one_hour);
  }
};

TEST_F(ReclaimByHistory, IsOffByDefault) {
  start();
  add(pod_yaml("a", gpus(8), in_queue("a")) + pod_yaml("b", gpus(8), in_queue("b")));
  EXPECT_THAT(pass(24 * one_hour), IsEmpty());
}

TEST_F(ReclaimByHistory, TakesWhatTheJobNeeds) {
  EXPECT_THAT(victims(""), SizeIs(2));
  EXPECT_EQ(cluster->result("b").node, "n");
  EXPECT_THAT(cluster->result("a-0").reason + cluster->result("a-3").reason,
              HasSubstr("queue a has used over twice as much as queue b"));
  EXPECT_THAT(victims("", gang_yaml("a", 4, gpus(2), "minMember: 4, queue: a")), SizeIs(4));
  EXPECT_THAT(victims(sharing_node_yaml("s", 4), pods_yaml("a", 12, gpus(1), in_queue("a"))), SizeIs(4));
  EXPECT_NE(cluster->result("b").node, "");
}

TEST_F(ReclaimByHistory, WaitsForTheMinimumRunTime) {
  for (const auto& [annotations, hours] : {std::pair("", 1), std::pair("scoria/min-run-time: 5h", 5)}) {
    start("reclaim = true");
    add(annotated_queue("a", annotations) + pod_yaml("a", gpus(8), in_queue("a")));
    add(pod_yaml("b", gpus(8), in_queue("b")));
    EXPECT_THAT(pass(hours * one_hour - 1000), IsEmpty());
    EXPECT_THAT(pass(120'000), ElementsAre("a"));
    EXPECT_EQ(cluster->result("b").node, "n");
  }
}

TEST_F(ReclaimByHistory, LeavesGuaranteesSharesAndProtections) {
  for (const char* spec :
       {"guarantee: {resource: {nvidia.com/gpu: 5}}", "guarantee: {resource: {model/H100: 5}}",
        "deserved: {nvidia.com/gpu: 5}", "deserved: {model/H100: 8}", "reclaimable: false", "priority: 1"})
    EXPECT_THAT(victims(queue_yaml("a", spec)), IsEmpty()) << spec;
  EXPECT_THAT(victims(queue_yaml("a", "guarantee: {resource: {nvidia.com/gpu: 4}}")), SizeIs(2));
  EXPECT_THAT(victims(queue_yaml("dept", "deserved: {nvidia.com/gpu: 8}") + queue_yaml("a", "parent: dept")),
              IsEmpty());
  const std::string pinned = in_queue("a") + ", labels: {volcano.sh/preemptable: 'false'}";
  EXPECT_THAT(victims("", pods_yaml("a", 3, gpus(2), pinned) + pod_yaml("loose", gpus(2), in_queue("a"))),
              IsEmpty());
}

TEST_F(ReclaimByHistory, EvictsNobodyInVain) {
  const std::string queue = in_queue("b");
  for (const std::string& claimant :
       {pod_yaml("b", gpus(9), queue), pod_yaml("b", gpus(4), queue, "nodeSelector: {zone: none}"),
        pod_yaml("b", "cpu: 65, " + gpus(4), queue), pod_yaml("b", gpus(4), queue, "preemptionPolicy: Never"),
        gang_yaml("b", 1, gpus(4), "minMember: 2, queue: b"), pod_yaml("b", gpus(4), in_queue("a")),
        queue_yaml("b", "capability: {nvidia.com/gpu: 2}") + pod_yaml("b", gpus(4), queue),
        queue_yaml("b", "capability: {model/H100: 2}") + pod_yaml("b", gpus(4), queue)})
    EXPECT_THAT(victims("", "", claimant), IsEmpty()) << claimant;
  EXPECT_THAT(victims("", pod_yaml("a", gpus(8), in_queue("a")), pod_yaml("b", gpus(1), queue)), IsEmpty());
}

/// b has 4 and halves it in ten hours, while a tends to 8: a has twice as much after those ten hours.
TEST_F(ReclaimByHistory, NeedsTwiceTheUsage) {
  start("reclaim = true, lookahead = '0'");
  run("b", gpus(8), 10);
  add(pod_yaml("a", gpus(8), in_queue("a")) + pod_yaml("b", gpus(8), in_queue("b")));
  EXPECT_THAT(pass(10 * one_hour - 1000), IsEmpty());
  EXPECT_THAT(pass(180'000), ElementsAre("a"));
}

}  // namespace
}  // namespace scoria::host
