// What /metrics shows. Amounts are read from the cluster on demand, so they cost nothing between scrapes.
#pragma once

#include <chrono>
#include <map>
#include <memory>

#include "server/http/usage_metrics.hpp"
#include "server/report/card_summary.hpp"
#include "server/report/snapshot_metrics.hpp"
#include "server/report/usage_history.hpp"

namespace scoria::host {

struct PluginCounts {
  uint64_t faults = 0;
  uint64_t calls = 0;
  std::chrono::nanoseconds time{};
};

using CountsByPlugin = std::map<std::string, PluginCounts>;

/// What the loop hands to another thread, for a scrape or the view.
struct MetricsSnapshot {
  std::unique_ptr<const ClusterSnapshot> snapshot;
  std::string counters;  ///< The counters are in Prometheus's text format.
  std::string volcano_counters;
  std::optional<Usage> usage;
  std::vector<PluginMetric> plugin_metrics;
  std::chrono::nanoseconds pause{};  ///< How long it took the loop.
  /// These two are for the view, and come only with a snapshot that has pods.
  std::optional<CardSummary> card_summary;
  UsageHistory history;
};

/// Writes the metrics in Prometheus's text format.
void write_metrics(const MetricsSnapshot& reading, const MetricChoice& choice, const TextSink& sink);

class Metrics {
 public:
  enum class Incident : uint8_t { BindFailure, Eviction, DroppedEvent, WatchFailure };

  Metrics();
  ~Metrics();

  void count_step(std::chrono::nanoseconds time);
  void count_bind(const Pod& pod);
  void count(Incident incident);
  /// Counts the answer to any request but a list or a watch. The status is 0 when no answer came.
  void count_answer(int status);
  void count_reload(bool succeeded);
  void set_leader(bool leads);
  void set_state_kept(bool kept);

  MetricsSnapshot read(const Cluster& cluster, const CountsByPlugin& plugins,
                       ClusterSnapshot::Depth depth) const;

 private:
  struct Counters;

  std::unique_ptr<Counters> counters_;
};

}  // namespace scoria::host
