#pragma once

#include <map>
#include <memory>

#include "model/cluster.hpp"

namespace scoria::host {

/// How often each plugin has faulted, by name.
using FaultCounts = std::map<std::string, uint64_t>;

/// What /metrics shows. Amounts are read from the cluster on demand, so they cost nothing between scrapes.
class Metrics {
 public:
  Metrics();
  ~Metrics();

  void count_bind(Millis since_creation);
  void count_bind_failure();
  void count_eviction();
  void count_dropped_event();
  /// Of any request but a list or a watch. The status is 0 when no answer came.
  void count_answer(int status);
  void count_watch_failure();
  void count_reload(bool succeeded);
  void set_leader(bool leads);

  /// In Prometheus's text format.
  std::string render(const Cluster& cluster, const FaultCounts& faults) const;

 private:
  struct Counters;

  std::unique_ptr<Counters> counters_;
};

}  // namespace scoria::host
