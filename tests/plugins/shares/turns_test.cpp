// How fairshare divides a cluster over days, measured on traces of jobs.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tools/replay/play_jobs.hpp"

namespace scoria::host {
namespace {

constexpr int64_t trace_hour = 3600;

/// Two nodes of 8 GPUs, and teams that each have more jobs than will ever run in the time that is measured.
class Turns {
 public:
  explicit Turns(std::string_view divider = "capacity", std::string_view plugin = "name = 'fairshare'")
      : toml_(concat("extends = 'default'\n[[plugin]]\n", plugin, "\n")) {
    if (divider != "capacity")
      toml_ += concat("[[plugin]]\nname = 'capacity'\nenabled = false\n[[plugin]]\nname = '", divider, "'\n");
    for (const char* name : {"n1", "n2"})
      trace_.nodes.push_back({.cpu_milli = 64'000, .memory_mib = 64'000, .gpus = 8, .name = name});
  }

  void add_queue(const TraceQueue& queue) { trace_.queues.push_back(queue); }

  /// The pattern's name stands for its team.
  void add_jobs(const TraceJob& pattern, int count) { trace_.jobs.insert(trace_.jobs.end(), count, pattern); }

  static TraceJob whole_cluster(const std::string& queue, int64_t from_hour = 0) {
    TraceJob job{.name = queue, .submitted = from_hour * trace_hour, .duration = trace_hour};
    job.queue = queue;
    job.pods = 2;
    job.gpus_per_pod = 8;
    return job;
  }

  void play() {
    log_ = play_jobs(trace_, parse_config(toml_, "turns.toml"), {}, [](double) {});
  }

  /// Counts the hours of the whole cluster that a team has had within this time.
  double hours_of(std::string_view team, int64_t from_hour, int64_t to_hour) const {
    std::map<size_t, Millis> starts;
    int64_t gpu_millis = 0;
    for (const JobEvent& event : log_.events) {
      const TraceJob& job = trace_.jobs[event.job];
      const Millis time = std::clamp(event.time, from_hour * trace_hour * 1000, to_hour * trace_hour * 1000);
      if (event.kind == JobEvent::Start) starts[event.job] = time;
      if (event.kind != JobEvent::Start && job.name == team)
        gpu_millis += (time - starts[event.job]) * job.pods * job.gpus_per_pod;
    }
    return static_cast<double>(gpu_millis) / (16.0 * trace_hour * 1000);
  }

  /// Joins the teams of the first jobs to start.
  std::string first_starts(size_t count) const {
    std::string teams;
    for (const JobEvent& event : log_.events) {
      if (event.kind == JobEvent::Start && teams.size() < count) teams += trace_.jobs[event.job].name;
    }
    return teams;
  }

 private:
  std::string toml_;
  JobTrace trace_;
  JobLog log_;
};

struct Shares {
  std::string_view divider;
  std::optional<int64_t> deserved;
  int64_t time_limit;
};

class FairTurns : public testing::TestWithParam<Shares> {
 protected:
  void add_team(const std::string& name, int64_t weight, int jobs, int64_t from_hour = 0) {
    turns.add_queue({.name = name, .weight = weight, .deserved_gpus = GetParam().deserved});
    TraceJob job = Turns::whole_cluster(name, from_hour);
    job.time_limit = GetParam().time_limit;
    turns.add_jobs(job, jobs);
  }

  Turns turns{GetParam().divider};
};

INSTANTIATE_TEST_SUITE_P(Beside, FairTurns,
                         testing::Values(Shares{"capacity", std::nullopt, 0}, Shares{"capacity", 8, 0},
                                         Shares{"capacity", 8, 2 * trace_hour},
                                         Shares{"proportion", std::nullopt, 0}));

TEST_P(FairTurns, EqualQueuesAlternate) {
  add_team("a", 1, 24);
  add_team("b", 1, 24);
  turns.play();
  EXPECT_EQ(turns.first_starts(24), "abababababababababababab");
  EXPECT_DOUBLE_EQ(turns.hours_of("a", 0, 24) + turns.hours_of("b", 0, 24), 24);
}

TEST_P(FairTurns, WeightsHoldOverAWeek) {
  add_team("a", 3, 170);
  add_team("b", 1, 170);
  turns.play();
  EXPECT_NEAR(turns.hours_of("a", 0, 168) / turns.hours_of("b", 0, 168), 3, 3 * 0.05);
  EXPECT_DOUBLE_EQ(turns.hours_of("a", 0, 168) + turns.hours_of("b", 0, 168), 168);
}

TEST_P(FairTurns, ANewcomerCatchesUp) {
  add_team("a", 1, 120);
  add_team("b", 1, 72, 48);
  turns.play();
  EXPECT_DOUBLE_EQ(turns.hours_of("a", 0, 48), 48);
  EXPECT_GE(turns.hours_of("b", 48, 60), 10);
  // They are level after 168 log2(2 - 2^(-48/168)) = 40 hours.
  EXPECT_NEAR(turns.hours_of("b", 48, 88), 40, 1);
  EXPECT_NEAR(turns.hours_of("b", 90, 110), 10, 1);
}

TEST(TurnsWithoutFairshare, GoToOneQueue) {
  Turns turns("capacity", "name = 'gang'");
  turns.add_queue({.name = "a", .weight = 1});
  turns.add_queue({.name = "b", .weight = 1});
  turns.add_jobs(Turns::whole_cluster("a"), 60);
  turns.add_jobs(Turns::whole_cluster("b", 48), 12);
  turns.play();
  EXPECT_LT(turns.hours_of("b", 48, 60), 10);
}

TEST(FairTurnsOfUnlikeJobs, GoByGpuHours) {
  for (const auto& [pods, gpus, hours] : {std::tuple(2, 8, 5), std::tuple(1, 8, 1), std::tuple(1, 2, 3)}) {
    SCOPED_TRACE(concat(pods, " pods of ", gpus, " GPUs for ", hours, " hours"));
    Turns turns;
    turns.add_queue({.name = "a", .weight = 1});
    turns.add_queue({.name = "b", .weight = 1});
    TraceJob other = Turns::whole_cluster("b");
    other.pods = pods;
    other.gpus_per_pod = gpus;
    other.duration = hours * trace_hour;
    turns.add_jobs(Turns::whole_cluster("a"), 120);
    turns.add_jobs(other, 120 * 16 / (pods * gpus * hours));
    turns.play();
    EXPECT_NEAR(turns.hours_of("a", 0, 168), 84, 84 * 0.05);
    EXPECT_NEAR(turns.hours_of("b", 0, 168), 84, 84 * 0.05);
  }
}

TEST(FairTurnsOfNamespaces, AlternateWithinAQueue) {
  for (const auto& [queues, starts] :
       {std::pair("*", "xyzxyzxyz"), std::pair("q, default", "xyzxyzxyz"), std::pair("q", "xxxyyyzzz")}) {
    Turns turns("capacity", concat("name = 'fairshare'\nargs = { among_namespaces_of = '", queues, "' }"));
    for (const char* name : {"x", "y", "z"}) {
      TraceJob job = Turns::whole_cluster("default");
      job.name = job.namespace_name = name;
      turns.add_jobs(job, 3);
    }
    turns.play();
    EXPECT_EQ(turns.first_starts(9), starts) << queues;
  }
}

}  // namespace
}  // namespace scoria::host
