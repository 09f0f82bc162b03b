// Seeded random histories of all that can happen to a cluster.
#include "core/engine/history.hpp"

#include "base/json/reader.hpp"
#include "core/engine/world.hpp"

namespace scoria::host {
namespace {

using testing::IsEmpty;

constexpr int changes_per_history = 150;

std::string configuration(uint32_t seed, std::string_view settings) {
  std::string toml = concat("[scheduler]\n", settings, "\n[[device]]\nname = 'nvidia'\n");
  if (seed % 4 < 2) toml += "args = { device_policy = 'binpack' }\n";
  for (const char* plugin :
       {"priority", "gang", "drf", "pdb", "cdp", "predicates", "nodeorder",
        seed % 3 == 0 ? "packing" : "binpack", "resourcequota", "overcommit", "network-topology-aware", "dra",
        "defrag", seed % 2 == 0 ? "capacity" : "proportion"}) {
    toml += concat("[[plugin]]\nname = '", plugin, "'\n");
  }
  toml += "[[plugin]]\nname = 'volumes'\n[[plugin]]\nname = 'nodegroup'\nargs = { strict = false }\n";
  return toml;
}

/// The jobs whose phase or holds differ. Their reasons may, since a parked job keeps its old one.
std::vector<std::string> disagreements(const Cluster& fast, const Cluster& slow) {
  const auto standing = [](const Job& job) {
    return concat(name_of(job.phase), " with ", job.held.size(), " held");
  };
  const auto reason = [](const Job& job) { return job.pending_reason ? job.pending_reason->message : ""; };
  std::vector<std::string> lines;
  for (const auto& [key, job] : fast.jobs) {
    const Job& twin = slow.jobs.at(key);
    if (standing(job) == standing(twin)) continue;
    lines.push_back(concat(key, " is ", standing(job), " (", reason(job), "), not ", standing(twin), " (",
                           reason(twin), ")"));
  }
  for (const auto& [key, object] : fast.observed) {
    if (!same_value(object.root(), slow.observed.at(key).root()))
      lines.push_back(key + " was written otherwise");
  }
  return lines;
}

/// What a reload must keep: each job's phase, and the node of each hold and bind in flight.
std::vector<std::string> durable_state(const Cluster& cluster) {
  std::vector<std::string> lines;
  for (const auto& [key, job] : cluster.jobs) {
    // A group without pods may have been left to another scheduler, so it can take its object's phase again.
    if (job.pods.empty()) continue;
    lines.push_back(concat(key, " is ", name_of(job.phase), job.admitted ? ", admitted" : "",
                           job.held_whole ? ", held whole" : "", job.reservation ? ", reserved for" : ""));
    for (const Pod* pod : job.pods) {
      if (pod->state() != PodState::Held && pod->state() != PodState::Binding) continue;
      lines.push_back(concat(pod->full_name(),
                             pod->state() == PodState::Held ? " is held on " : " is binding to ",
                             pod->allocation.node->name));
    }
  }
  std::ranges::sort(lines);
  return lines;
}

/// Reloads both twins, and returns what the first has kept.
std::vector<std::string> expect_reload_to_keep_state(World& world, std::vector<TestCluster*>& twins,
                                                     std::vector<TestCluster*> fresh) {
  world.land_prepared_binds();
  const std::vector<TestCluster*> old = std::exchange(twins, std::move(fresh));
  world.reload(twins);
  std::vector<std::string> kept = durable_state(twins[0]->simulation().cluster());
  for (size_t i = 0; i < twins.size(); ++i) {
    const Cluster& before = old[i]->simulation().cluster();
    const Cluster& after = twins[i]->simulation().cluster();
    EXPECT_EQ(durable_state(after), durable_state(before));
    // The balance sheet follows the queues' parents, which a new engine links only when it settles.
    twins[i]->simulation().engine().settle();
    EXPECT_EQ(balance_sheet(after), balance_sheet(before));
  }
  return kept;
}

/// Guards against a generator that no longer reaches what the tests are about.
struct Coverage {
  void note(const Decision& decision) {
    for (const Bind& bind : decision.binds) prepared += bind.preparers.empty() ? 0 : 1;
    gangs += decision.binds.size() > 1 ? 1 : 0;
    for (const Eviction& eviction : decision.evictions) {
      preempted += eviction.reason.starts_with("preempted") ? 1 : 0;
      reclaimed += eviction.reason.starts_with("reclaimed") ? 1 : 0;
    }
  }
  void expect_some_of_each() const { EXPECT_GT(std::min({gangs, preempted, reclaimed}), 5); }

  int gangs = 0;
  int prepared = 0;
  int preempted = 0;
  int reclaimed = 0;
};

TEST_F(History, TheSlowTwinAgreesAndNoRuleIsBroken) {
  int confined_binds = 0;
  int allocated_claims = 0;
  int subgroup_binds = 0;
  Coverage coverage;
  for (const uint32_t seed : seeds()) {
    const std::string toml = configuration(seed, "starvation_timeout = '2m'\nadmission_timeout = '3m'");
    TestCluster fast(toml);
    TestCluster slow(toml, TestCluster::Mode::Slow);
    Network network(seed);
    World world(seed,
                {.network = seed % 3 == 0 ? &network : nullptr, .timed = seed % 4 == 1 || seed % 8 == 6},
                {&fast, &slow});
    const Cluster& cluster = fast.simulation().cluster();
    for (int change = 0; change < changes_per_history; ++change) {
      SCOPED_TRACE(concat("seed ", seed, ", change ", change));
      world.change_something();
      // Sometimes the next change comes while there is still work to do.
      for (int turns = world.below(3) == 0 ? world.below(3) : 1000; turns > 0; --turns) {
        const Decision decision = next_decision(fast);
        ASSERT_EQ(describe(decision), describe(next_decision(slow)))
            << world.last_change() << describe_waiting(cluster);
        ASSERT_THAT(audit(cluster, decision), IsEmpty()) << describe(decision);
        ASSERT_THAT(network.audit(cluster, decision), IsEmpty()) << describe(decision);
        coverage.note(decision);
        world.carry_out(decision);
        if (!decision.empty()) continue;
        ASSERT_THAT(disagreements(cluster, slow.simulation().cluster()), IsEmpty());
        ASSERT_THAT(wrong_sums(cluster), IsEmpty());
        ASSERT_THAT(wrong_allocations(cluster), IsEmpty());
        break;
      }
    }
    confined_binds += network.confined_binds;
    allocated_claims += count_allocated_claims(cluster);
    subgroup_binds += network.subgroup_binds;
  }
  EXPECT_GT(std::min(confined_binds, subgroup_binds), 5);
  EXPECT_GT(allocated_claims, for_these_seeds(5));
  coverage.expect_some_of_each();
  EXPECT_GT(coverage.prepared, 5);
}

int turns_to_rest(TestCluster& cluster, World& world) {
  int turns = 0;
  for (; const std::optional<Decision> decision = cluster.simulation().step(); ++turns)
    world.carry_out(*decision);
  return turns;
}

/// Counts the waiting pods whose fate can depend on where other pods are, and not just on free room.
int pods_that_heed_others(const Cluster& cluster) {
  return static_cast<int>(std::ranges::count_if(cluster.pods, [](const auto& entry) {
    const Pod& pod = entry.second;
    if (pod.job == nullptr || pod.state() > PodState::Held) return false;
    const bool by_nodes = pod.pending_reason && pod.pending_reason->kind == PendingCause::Nodes;
    return pod.job->min_member > 1 || !by_nodes || !pod.job->held.empty();
  }));
}

TEST_F(History, ChangesThatCannotHelpWakeNobody) {
  int waiting = 0;
  for (const uint32_t seed : seeds()) {
    // Under `proportion` every share follows the cluster's total.
    TestCluster fast(configuration(seed - seed % 2, ""));
    World world(seed, {.obstacles = false}, {&fast});
    const Cluster& cluster = fast.simulation().cluster();
    for (int change = 0; change < changes_per_history; ++change) {
      SCOPED_TRACE(concat("seed ", seed, ", change ", change));
      world.change_something();
      turns_to_rest(fast, world);
      if (change % 5 != 0) continue;
      waiting += static_cast<int>(std::ranges::count(cluster.pods, PodState::Pending,
                                                     [](const auto& entry) { return entry.second.state(); }));
      world.annotate_a_node();
      ASSERT_EQ(turns_to_rest(fast, world), 0) << describe_waiting(cluster);
      const int may_wake = pods_that_heed_others(cluster);
      world.add_idle_foreign_pod();
      ASSERT_LE(turns_to_rest(fast, world), may_wake);
    }
  }
  EXPECT_GT(waiting, 100);
}

TEST_F(History, EvictsNoMoreThanItNeedsAndComesToRest) {
  Coverage coverage;
  for (const uint32_t seed : seeds()) {
    SCOPED_TRACE(concat("seed ", seed));
    TestCluster fast(configuration(seed, "starvation_timeout = '0s'"));
    World world(seed, {.obstacles = false}, {&fast});
    const Cluster& cluster = fast.simulation().cluster();
    const auto settle = [&] {
      std::string decided;
      for (Decision decision = next_decision(fast); !decision.empty(); decision = next_decision(fast)) {
        EXPECT_THAT(audit(cluster, decision), IsEmpty()) << describe(decision);
        const Document holds = *parse_json(fast.simulation().engine().save_state().at("holds"));
        EXPECT_THAT(needless_victims(cluster, decision, holds.root()["state"]["rooms"]), IsEmpty())
            << describe(decision);
        coverage.note(decision);
        world.carry_out(decision);
        decided += describe(decision);
      }
      return decided;
    };
    for (int change = 0; change < changes_per_history; ++change) {
      world.change_something();
      settle();
    }

    // Victims keep coming back, and time lifts their evictors' protection.
    std::string last;
    int quiet_rounds = 0;
    for (int round = 0; round < 60 && quiet_rounds < 3; ++round) {
      world.finish_everything();
      world.advance(70'000);
      const std::string decided = settle();
      quiet_rounds = decided.empty() ? quiet_rounds + 1 : 0;
      if (round > 50) last += decided;
    }
    ASSERT_EQ(quiet_rounds, 3) << last;
  }
  coverage.expect_some_of_each();
}

TEST_F(History, ARestartRebuildsTheSameLedger) {
  for (const uint32_t seed : seeds()) {
    SCOPED_TRACE(concat("seed ", seed));
    const std::string toml = configuration(seed, "");
    TestCluster first(toml);
    World world(seed, {.obstacles = false}, {&first});
    for (int change = 0; change < changes_per_history; ++change) {
      world.change_something();
      for (Decision decision = next_decision(first); !decision.empty(); decision = next_decision(first))
        world.carry_out(decision);
    }
    world.finish_everything();

    TestCluster second(toml);
    second.apply(world.listing());
    second.apply(world.listing());  // Seeing everything twice changes nothing.
    for (TestCluster* each : {&first, &second}) next_decision(*each);
    ASSERT_EQ(balance_sheet(first.simulation().cluster()), balance_sheet(second.simulation().cluster()));
  }
}

TEST_F(History, AHostileTenantGainsNothingAcrossRestarts) {
  std::vector<std::string> reloaded;
  Coverage coverage;
  std::map<std::string, int> warnings;
  for (const uint32_t seed : seeds()) {
    const std::string toml = configuration(seed, "starvation_timeout = '2m'\nadmission_timeout = '3m'");
    std::deque<TestCluster> runs;
    const auto start = [&] {
      return std::vector{&runs.emplace_back(toml), &runs.emplace_back(toml, TestCluster::Mode::Slow)};
    };
    std::vector<TestCluster*> twins = start();
    World world(seed, {.obstacles = false, .hostile = true}, twins);
    std::mt19937 reloads(seed);
    for (int change = 0; change < changes_per_history; ++change) {
      SCOPED_TRACE(concat("seed ", seed, ", change ", change));
      world.change_something();
      if (world.below(40) == 0) world.restart(twins = start());
      const Cluster& cluster = twins[0]->simulation().cluster();
      for (bool busy = true; busy;) {
        const Decision decision = next_decision(*twins[0]);
        ASSERT_EQ(describe(decision), describe(next_decision(*twins[1])))
            << world.last_change() << describe_waiting(cluster);
        // The audit goes by the books, so those must hold at least the truth.
        ASSERT_THAT(world.understated(), IsEmpty());
        ASSERT_THAT(audit(cluster, decision), IsEmpty()) << describe(decision);
        coverage.note(decision);
        world.carry_out(decision);
        busy = !decision.empty();
      }
      ASSERT_THAT(excess_reservations(cluster), IsEmpty());
      ASSERT_THAT(wrong_sums(cluster), IsEmpty());
      for (const WarningEvent& warning : twins[0]->simulation().engine().take_status_changes().warnings)
        ++warnings[warning.reason];
      if (reloads() % 25 == 0)
        std::ranges::copy(expect_reload_to_keep_state(world, twins, start()), std::back_inserter(reloaded));
    }
  }
  EXPECT_GT(std::min({warnings["UnreadableDevices"], warnings["UnderstatedDevices"], warnings["QueueKept"]}),
            0);
  EXPECT_GT(coverage.gangs, 5);
  EXPECT_THAT(reloaded, testing::Contains(testing::HasSubstr(" is held on ")));
  EXPECT_THAT(reloaded, testing::Contains(testing::HasSubstr(" is binding to ")));
}

}  // namespace
}  // namespace scoria::host
