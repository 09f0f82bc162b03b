// Accounting: who has used the accelerators, why the others were idle, and what survives a restart.
#include <spdlog/spdlog.h>

#include <deque>
#include <numeric>

#include "base/json/reader.hpp"
#include "core/engine/timed_manifests.hpp"
#include "core/engine/world.hpp"
#include "core/model/accelerators.hpp"
#include "core/model/usage_json.hpp"

namespace scoria::host {
namespace {

using CardMinutes = std::map<std::string, double>;

Engine& engine_of(TestCluster& cluster) {
  return cluster.simulation().engine();
}

/// Has the accounts as "queue namespace model", and the idle time under its cause.
CardMinutes minutes_in(const Usage& usage) {
  CardMinutes minutes;
  const auto put = [&](const std::string& name, Millis amount) {
    if (amount != 0) minutes[name] = static_cast<double>(amount) / minute;
  };
  for (const auto& [key, sums] : usage.accounts) {
    put(concat(key.queue, " ", key.namespace_name, " ", key.model), sums.used);
    put(concat("lost in ", key.queue), sums.lost);
  }
  for (size_t cause = 0; cause < usage.idle.size(); ++cause)
    put(concat(idle_cause_names[cause]), usage.idle[cause]);
  return minutes;
}

CardMinutes after_a_minute(TestCluster& cluster, const std::string& yaml = "") {
  if (!yaml.empty()) cluster.apply(yaml);
  cluster.settle();
  cluster.advance(minute);
  return minutes_in(engine_of(cluster).usage());
}

Millis all_used(const Usage& usage) {
  Millis sum = 0;
  for (const auto& [key, sums] : usage.accounts) sum += sums.used;
  return sum;
}

std::string a10_node(std::string_view name, int cards, std::string_view spec = "") {
  return node_yaml(name, concat("cpu: 64, nvidia.com/gpu: ", cards), "labels: {nvidia.com/gpu.product: A10}",
                   spec);
}

std::string cards_pod(std::string_view name, int cards, std::string_view metadata = "",
                      std::string_view spec = "") {
  return pod_yaml(name, concat("nvidia.com/gpu: ", cards), metadata, spec);
}

TEST(Accounts, CountASliceAsItsFraction) {
  TestCluster cluster(config_with({}));
  EXPECT_EQ(after_a_minute(cluster, sharing_node_yaml("a", 2) +
                                        pod_yaml("ml/p", "nvidia.com/gpu: 1, nvidia.com/gpumem: 4000")),
            (CardMinutes{{"default ml NVIDIA A10", 0.25}, {"no-demand", 1.75}}));
}

TEST(Accounts, ScatteredCardsAreFragmentedAsFarAsTheyAreWanted) {
  TestCluster cluster(config_with({}));
  EXPECT_EQ(after_a_minute(cluster, a10_node("a", 2) + a10_node("b", 2) + cards_pod("wide", 3)),
            (CardMinutes{{"fragmented", 3}, {"no-demand", 1}}));
}

TEST(Accounts, CardsThatALimitWithholdsAreIdleForQuota) {
  TestCluster cluster(config_with({"capacity"}));
  EXPECT_EQ(after_a_minute(cluster, a10_node("a", 4) + queue_yaml("q", "capability: {nvidia.com/gpu: 1}") +
                                        pods_yaml("p", 3, "nvidia.com/gpu: 1", in_queue("q"))),
            (CardMinutes{{"q default A10", 1}, {"quota", 2}, {"no-demand", 1}}));
  cluster.remove_pod("p-1");
  cluster.remove_pod("p-2");
  EXPECT_EQ(after_a_minute(cluster), (CardMinutes{{"q default A10", 2}, {"quota", 2}, {"no-demand", 4}}));
}

TEST(Accounts, FreeCardsOfACordonedNodeAreUnusable) {
  TestCluster cluster(config_with({}));
  EXPECT_EQ(after_a_minute(cluster, a10_node("a", 4, "unschedulable: true") + cards_pod("p", 1, "", on_a) +
                                        cards_pod("q", 1)),
            (CardMinutes{{"default default A10", 1}, {"unusable", 3}}));
  EXPECT_EQ(after_a_minute(cluster, a10_node("a", 4)),
            (CardMinutes{{"default default A10", 3}, {"unusable", 3}, {"no-demand", 2}}));
}

TEST(Accounts, CardsThatWaitForVictimsAreReservedAndTheVictimsWorkIsLost) {
  TestCluster cluster(config_with({}));
  cluster.answers_evictions = false;
  after_a_minute(cluster, a10_node("a", 4) + class_yaml("high", 9) + cards_pod("low", 1));
  EXPECT_EQ(
      after_a_minute(cluster, cards_pod("urgent", 4, "", "priorityClassName: high")),
      (CardMinutes{{"default default A10", 2}, {"lost in default", 1}, {"no-demand", 3}, {"reserved", 3}}));
}

TEST(Accounts, CardsThatAreSetAsideForAStarvingJobAreReserved) {
  TestCluster cluster(config_with({}, "starvation_timeout = '1m'"));
  after_a_minute(cluster, a10_node("a", 4) + cards_pod("small", 1, "", on_a) + cards_pod("wide", 4));
  after_a_minute(cluster);
  const double before = minutes_in(engine_of(cluster).usage())["reserved"];
  EXPECT_EQ(after_a_minute(cluster)["reserved"] - before, 3);
}

TEST(Accounts, ARestartMakesUpForRunningPodsAndMarksTheRest) {
  const std::string objects = a10_node("a", 4) + cards_pod("p", 1, "", on_a);
  TestCluster first(config_with({}));
  after_a_minute(first, objects);
  TestCluster second(config_with({}));
  second.apply(objects);
  second.advance(11 * minute);
  EXPECT_THAT(engine_of(second).restore_state(engine_of(first).save_state()), IsEmpty());
  EXPECT_EQ(minutes_in(engine_of(second).usage()),
            (CardMinutes{{"default default A10", 11}, {"no-demand", 3}, {"unknown", 30}}));
  EXPECT_EQ(engine_of(second).usage().gaps, 10 * minute);
}

TEST(Accounts, APodThatFinishedInAGapCountsUntilItsContainerDid) {
  std::string pod = cards_pod("p", 1, "", on_a);
  TestCluster first(config_with({}));
  after_a_minute(first, a10_node("a", 1) + pod);
  TestCluster second(config_with({}));
  pod.insert(
      pod.rfind('}'),
      concat(
          ", status: {phase: Succeeded, containerStatuses: [{name: main, state: {terminated: {finishedAt: '",
          format_time(now_of(first) + 2 * minute), "'}}}]}"));
  second.apply(a10_node("a", 1) + pod);
  second.advance(11 * minute);
  engine_of(second).restore_state(engine_of(first).save_state());
  EXPECT_EQ(minutes_in(engine_of(second).usage()), (CardMinutes{{"default default A10", 3}, {"unknown", 8}}));
}

TEST(Accounts, SectionsThatAreDamagedOrNewerAreGivenBackUntouched) {
  TestCluster cluster(config_with({}));
  const SavedState stored{{"usage", R"({"version":1,"saved":5,"state":{"accounts":[["q","n","m",-1,0]]}})"},
                          {"holds", R"({"version":2})"},
                          {"plugin.absent", "its own"}};
  EXPECT_THAT(engine_of(cluster).restore_state(stored),
              ElementsAre(HasSubstr("it has version 2"), HasSubstr("it is damaged")));
  EXPECT_EQ(after_a_minute(cluster, a10_node("a", 1) + cards_pod("p", 1)),
            (CardMinutes{{"default default A10", 1}}));
  EXPECT_EQ(engine_of(cluster).save_state(), stored);
}

TEST(Accounts, OneThatIsClosedLeavesItsSumToItsQueue) {
  TestCluster cluster(config_with({}));
  after_a_minute(cluster, a10_node("a", 1) + cards_pod("gone/p", 1));
  cluster.remove_pod("gone/p");
  cluster.advance(hour * 24 * 36);
  EXPECT_EQ(minutes_in(engine_of(cluster).usage()),
            (CardMinutes{{"default (other) A10", 1}, {"no-demand", 36 * 24 * 60}}));
}

TEST(Accounts, TooManyAreMergedWithExactTotals) {
  for (const int queues : {3, 5'000}) {
    Usage usage;
    for (int i = 0; i < 5'000; ++i)
      usage.accounts[{concat("q", i % queues), concat("n", i), "A10"}] = {i + 1, 1};
    const std::string json = to_json(usage, 10'000);
    const Usage kept = usage_from(parse_json(json).value().root()).value();
    EXPECT_LE(json.size(), 10'000);
    EXPECT_EQ(all_used(kept), all_used(usage));
    EXPECT_EQ(kept.accounts.at({concat("q", 4'999 % queues), "n4999", "A10"}).used, 5'000);
    EXPECT_EQ(kept.accounts.contains({"(other)", "(other)", "(other)"}), queues > 3);
  }
}

TEST(EndedJobs, HaveTheirWorkersShapeAndAreNotRecordedWhenEvicted) {
  TestCluster cluster(config_with({}));
  engine_of(cluster).record_ended_jobs();
  const auto ended = [&] {
    while (const auto decision = cluster.simulation().step()) cluster.simulation().answer(*decision);
    return engine_of(cluster).take_status_changes().ended_jobs;
  };
  after_a_minute(cluster, a10_node("a", 4) + class_yaml("high", 9) + cards_pod("low", 1));
  cluster.apply(gang_yaml("train", 2, "cpu: 3, nvidia.com/gpu: 2", "minMember: 3, priorityClassName: high",
                          "priorityClassName: high") +
                pod_yaml("launcher", "cpu: 1", in_group("train"), "priorityClassName: high"));
  EXPECT_THAT(ended(), IsEmpty());
  ASSERT_FALSE(cluster.has_pod("low"));
  cluster.advance(minute);
  for (const char* pod : {"launcher", "train-0", "train-1"}) cluster.remove_pod(pod);
  const std::vector<EndedJob> jobs = ended();
  ASSERT_EQ(jobs.size(), 1);
  const EndedJob& job = jobs[0];
  EXPECT_EQ(std::tie(job.name, job.pods, job.accelerators, job.cpu, job.priority, job.model),
            std::tuple("default/train", 2, 2'000, 3'000, 9, "A10"));
  EXPECT_EQ(job.ended - job.started, minute);

  after_a_minute(cluster, cards_pod("lone", 1));
  cluster.remove_pod("lone");
  EXPECT_THAT(ended(), ElementsAre(testing::Field(&EndedJob::name, "default/lone")));
}

/// Adds the cluster up afresh, in thousandths of a card.
struct CardCensus {
  explicit CardCensus(const Cluster& cluster) {
    std::map<std::pair<const Node*, Resource>, std::pair<int64_t, int64_t>> kinds;
    for (NodeIndex index = 0; index < cluster.nodes.slots(); ++index) {
      const Node* node = cluster.nodes.at(index);
      if (node == nullptr) continue;
      for (const NodeAccelerators& kind : node->accelerators)
        kinds[{node, kind.resources.front()}].first += kind.total.units();
    }
    for (const auto& [uid, pod] : cluster.pods) {
      if (!takes_room(pod.state()) || pod.state() == PodState::Held) continue;
      for (const auto [kind, amount] : accelerators_held(cluster, pod, pod.allocation))
        kinds[{pod.allocation.node, kind->resources.front()}].second += amount.units();
    }
    // A node that has lost cards may hold more than it has.
    for (const auto& [key, sums] : kinds) {
      capacity += std::max(sums.first, sums.second);
      used += sums.second;
    }
  }

  int64_t capacity = 0;
  int64_t used = 0;
};

TEST(Accounts, AddUpToCapacityOnSeededHistories) {
  spdlog::set_level(spdlog::level::err);
  std::set<std::string> causes;
  for (uint32_t seed = 0; seed < 12; ++seed) {
    const std::string toml = config_with({"dra", "volumes", seed % 2 == 0 ? "capacity" : "proportion"},
                                         "starvation_timeout = '2m'");
    std::deque<TestCluster> runs;
    World world(seed, {}, {&runs.emplace_back(toml)});
    int64_t used = 0;
    int64_t capacity = 0;
    for (int change = 1; change <= 150; ++change) {
      SCOPED_TRACE(concat("seed ", seed, ", change ", change));
      Simulation& simulation = runs.back().simulation();
      const CardCensus census(simulation.cluster());
      const Millis before = simulation.cluster().now();
      // Whole seconds leave nothing to round.
      change % 3 == 0 ? world.advance(Millis{1'000} * world.below(90)) : world.change_something();
      used += census.used * (simulation.cluster().now() - before) / SCORIA_WHOLE_CARD;
      capacity += census.capacity * (simulation.cluster().now() - before) / SCORIA_WHOLE_CARD;
      while (const std::optional<Decision> decision = simulation.step()) world.carry_out(*decision);
      if (change % 40 == 0) {
        world.land_prepared_binds();
        world.reload({&runs.emplace_back(toml)});
      }
      const Usage usage = engine_of(runs.back()).usage();
      ASSERT_EQ(all_used(usage), used) << world.last_change();
      ASSERT_EQ(std::accumulate(usage.idle.begin(), usage.idle.end(), used), capacity) << world.last_change();
      for (const auto& [name, minutes] : minutes_in(usage)) causes.insert(name);
    }
  }
  EXPECT_THAT(causes, testing::IsSupersetOf({"no-demand", "fragmented", "reserved", "quota", "unusable"}));
  EXPECT_FALSE(causes.contains("unknown"));
}

}  // namespace
}  // namespace scoria::host
