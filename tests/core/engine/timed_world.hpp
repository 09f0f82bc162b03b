// Made-up users and controllers whose jobs have durations, for property tests of planning in time. Unlike
// World, it keeps every promise that Kubernetes makes: pods end by their limits, and victims leave in time.
#pragma once

#include <map>
#include <random>

#include "core/engine/timed_manifests.hpp"

namespace scoria::host {

class TimedWorld {
 public:
  static constexpr Millis longest_duration = 3 * hour;

  struct MadeJob {
    std::string queue;
    int pods = 1;
    std::string limits;
    std::string annotations;
    std::string spec;
    Millis duration = 0;
    int runs = 0;
    std::optional<Millis> ends;  ///< It is set while the job runs or leaves.
    bool evicted = false;
  };

  /// Every change goes to all the clusters. With several queues, each deserves a part of the GPUs.
  TimedWorld(uint32_t seed, int queues, std::vector<TestCluster*> clusters);

  /// Moves the clock to the next event, which may be the engine's deadline, and lets that happen. It returns
  /// false once nothing is left to happen.
  bool next_event();
  void carry_out(const Decision& decision);

  const std::map<std::string, MadeJob>& jobs() const { return jobs_; }
  static std::string job_of(std::string_view pod) { return std::string(pod.substr(0, pod.find('-'))); }

 private:
  int below(int bound) { return static_cast<int>(random_() % static_cast<uint32_t>(bound)); }
  Millis now() const { return now_of(*clusters_.front()); }
  void apply(const std::string& yaml);
  void add_job();
  void end_run(const std::string& name);
  std::string pods_of(const std::string& name) const;

  std::mt19937 random_;
  int queues_;
  std::vector<TestCluster*> clusters_;
  int limited_percent_ = 50 * below(3);
  int movable_percent_ = below(4) == 0 ? 0 : 90;
  int mean_minutes_between_jobs_ = 8 + 4 * below(4);
  bool shares_cards_ = below(4) == 0;
  std::map<std::string, MadeJob> jobs_;
  int arrivals_left_ = 60;
  Millis next_arrival_ = 0;
};

}  // namespace scoria::host
