// Seeded random histories in which time passes.
#include "core/engine/history.hpp"
#include "core/engine/timed_world.hpp"

namespace scoria::host {
namespace {

/// Follows one history, and says which promise is broken.
class Promises {
 public:
  /// In a single queue of equals nobody outranks a reservation, so there a start is certain.
  Promises(const Cluster& cluster, bool starts_are_certain)
      : cluster_(cluster), starts_are_certain_(starts_are_certain) {}

  void check(const Decision& decision) {
    if (!decision.empty()) decided_.insert(0, concat(format_time(cluster_.now()), " ", describe(decision)));
    for (const Eviction& eviction : decision.evictions) check(eviction);
    for (const Bind& bind : decision.binds) {
      const std::string job = TimedWorld::job_of(bind.pod.name);
      if (const auto planned = destinations_.extract(job)) {
        EXPECT_EQ(bind.node, planned.mapped().first) << job;
        EXPECT_LE(cluster_.now(), planned.mapped().second + 2 * default_grace) << job;
      }
      kept += static_cast<int>(promised_.erase(job));
      first_since_.erase(job);
      backfilled += cluster_.queues.find(bind.queue)->reserved_for != nullptr ? 1 : 0;
    }
  }

  /// Call it whenever the engine is at rest.
  void check_waits() {
    if (!starts_are_certain_) return;
    const Queue& queue = *cluster_.queues.find("q0");
    if (!queue.line.empty()) first_since_.try_emplace((*queue.line.begin())->name, cluster_.now());
    if (const Job* job = queue.reserved_for; job != nullptr && job->reservation->promised)
      promised_.try_emplace(job->name,
                            std::max(job->reservation->wait.until, cluster_.now() + default_grace));
    for (const auto& [job, time] : promised_)
      EXPECT_LT(cluster_.now(), time) << job << " is late\n" << describe_waiting(cluster_) << decided_;
    // Whatever ran or was let in before its reservation has ended by then.
    const Millis longest = Settings().starvation_timeout + 2 * TimedWorld::longest_duration + hour;
    for (const auto& [job, since] : first_since_)
      EXPECT_LE(cluster_.now() - since, longest) << job << " starves";
  }

  int kept = 0;
  int backfilled = 0;
  std::map<EvictionKind, int> evictions;

 private:
  void check(const Eviction& eviction) {
    ++evictions[eviction.kind];
    const std::string job = TimedWorld::job_of(eviction.pod.name);
    if (eviction.kind == EvictionKind::Move) {
      EXPECT_TRUE(cluster_.pods.at(eviction.pod.uid).movable) << job;
      destinations_[job] = {eviction.reason.substr(eviction.reason.rfind(' ') + 1), cluster_.now()};
    }
    if (eviction.kind == EvictionKind::Borrower) {
      EXPECT_EQ(displaced_.try_emplace(job, cluster_.now()).first->second, cluster_.now()) << job << " again";
    }
  }

  const Cluster& cluster_;
  bool starts_are_certain_;
  std::string decided_;  ///< The latest decision is first.
  std::map<std::string, Millis> promised_;
  std::map<std::string, Millis> first_since_;
  std::map<std::string, Millis> displaced_;
  std::map<std::string, std::pair<std::string, Millis>> destinations_;
};

void settle_twins(TestCluster& fast, TestCluster& slow, TimedWorld& world, Promises& promises) {
  const Cluster& cluster = fast.simulation().cluster();
  for (bool busy = true; busy;) {
    const Decision decision = next_decision(fast);
    ASSERT_EQ(describe(decision), describe(next_decision(slow))) << describe_waiting(cluster);
    ASSERT_THAT(audit(cluster, decision), IsEmpty()) << describe(decision);
    promises.check(decision);
    world.carry_out(decision);
    busy = !decision.empty();
  }
  promises.check_waits();
}

TEST_F(History, PromisesAreKeptAndEveryJobRuns) {
  int kept = 0;
  int backfilled = 0;
  std::map<EvictionKind, int> evictions;
  for (const uint32_t seed : seeds()) {
    const bool evicts = seed % 4 != 3;
    const int queues = seed % 3 == 2 ? 3 : 1;
    TestCluster fast(evicts ? default_config : no_eviction);
    TestCluster slow(evicts ? default_config : no_eviction, TestCluster::Mode::Slow);
    TimedWorld world(seed, queues, {&fast, &slow});
    Promises promises(fast.simulation().cluster(), queues == 1);
    for (int event = 0; world.next_event(); ++event) {
      SCOPED_TRACE(concat("seed ", seed, ", event ", event, " at ", format_time(now_of(fast))));
      ASSERT_LT(event, 5000) << "the cluster does not come to rest";
      settle_twins(fast, slow, world, promises);
      ASSERT_FALSE(HasFailure());
    }
    SCOPED_TRACE(concat("seed ", seed));
    EXPECT_EQ(world.jobs().size(), 0) << describe_waiting(fast.simulation().cluster());
    EXPECT_THAT(fast.simulation().engine().save_state().at("holds"),
                HasSubstr(R"("rooms":[],"borrowers":{})"));
    EXPECT_TRUE(evicts || promises.evictions.empty());
    kept += promises.kept;
    backfilled += promises.backfilled;
    for (const auto& [kind, count] : promises.evictions) evictions[kind] += count;
  }
  EXPECT_THAT(
      (std::array{kept, backfilled, evictions[EvictionKind::Move], evictions[EvictionKind::Borrower]}),
      testing::Each(testing::Gt(for_these_seeds(20))));
}

}  // namespace
}  // namespace scoria::host
