#include "server/http/metrics.hpp"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <array>
#include <cmath>

#include "server/timing.hpp"

namespace scoria::host {
namespace {

using prometheus::Counter;
using prometheus::Family;
using prometheus::Gauge;
using prometheus::Histogram;
using prometheus::Registry;

Family<Counter>& counters(Registry& registry, const char* name, const char* help) {
  return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
}

Family<Gauge>& gauges(Registry& registry, const char* name, const char* help) {
  return prometheus::BuildGauge().Name(name).Help(help).Register(registry);
}

Histogram& histogram(Registry& registry, const char* name, const char* help,
                     const Histogram::BucketBoundaries& buckets, const prometheus::Labels& labels = {}) {
  return prometheus::BuildHistogram().Name(name).Help(help).Register(registry).Add(labels, buckets);
}

Histogram::BucketBoundaries geometric_buckets(double first, double last, int count) {
  const double factor = std::pow(last / first, 1.0 / (count - 1));
  Histogram::BucketBoundaries buckets;
  for (int i = 0; i < count; ++i) buckets.push_back(first * std::pow(factor, i));
  return buckets;
}

double in_seconds(std::chrono::nanoseconds time) {
  return std::chrono::duration<double>(time).count();
}

std::string serialized(const Registry& registry) {
  return prometheus::TextSerializer().Serialize(registry.Collect());
}

std::string plugin_counters(const CountsByPlugin& plugins) {
  Registry registry;
  auto& faults = counters(registry, "scoria_plugin_faults_total", "Calls in which a plugin failed.");
  auto& calls = counters(registry, "scoria_plugin_calls_total", "Calls into a plugin.");
  auto& time = counters(registry, "scoria_plugin_seconds_total", "The time that they took.");
  for (const auto& [plugin, counts] : plugins) {
    faults.Add({{"plugin", plugin}}).Increment(static_cast<double>(counts.faults));
    calls.Add({{"plugin", plugin}}).Increment(static_cast<double>(counts.calls));
    time.Add({{"plugin", plugin}}).Increment(in_seconds(counts.time));
  }
  return serialized(registry);
}

}  // namespace

struct Metrics::Counters {
  Counter& single(const char* name, const char* help) { return counters(registry, name, help).Add({}); }

  Registry registry;
  Counter& binds = single("scoria_binds_total", "Pods that were bound.");
  Counter& bind_failures = single("scoria_bind_failures_total", "Binds that were given up.");
  Counter& evictions = single("scoria_evictions_total", "Pods that were evicted.");
  Counter& dropped_events = single("scoria_events_dropped_total", "Events that were never written.");
  Counter& requests = single("scoria_api_requests_total", "Requests other than lists and watches.");
  Family<Counter>& errors =
      counters(registry, "scoria_api_errors_total", "Those that failed, by HTTP status; 0 for no answer.");
  Counter& watch_failures =
      single("scoria_watch_failures_total", "Times that a list or watch began to fail.");
  Family<Counter>& reloads =
      counters(registry, "scoria_config_reloads_total", "Changes of the configuration, by result.");
  Counter& good_reloads = reloads.Add({{"result", "success"}});
  Counter& bad_reloads = reloads.Add({{"result", "failure"}});
  Gauge& config_valid =
      gauges(registry, "scoria_config_valid", "0 while the configuration's files are refused.").Add({});
  Gauge& leader = gauges(registry, "scoria_leader", "1 while this instance schedules.").Add({});
  Gauge& state_failing =
      gauges(registry, "scoria_state_failing", "1 while the leader cannot read or save its state.").Add({});
  Histogram& latency = histogram(registry, "scoria_bind_latency_seconds",
                                 "From a pod's creation, which is stamped in whole seconds, to its bind.",
                                 {1, 2, 5, 10, 30, 60, 300, 900, 3600, 21600, 86400});
  Histogram& steps = histogram(registry, "scoria_step_seconds", "The time that one job's turn takes.",
                               {1e-5, 1e-4, 1e-3, 0.01, 0.1, 1, 10});

  Registry volcano;
  Histogram& task_latency =
      histogram(volcano, "volcano_task_scheduling_latency_milliseconds", "From a pod's creation to its bind.",
                geometric_buckets(50, 60'000, 30), {{"stage", "Bound"}});
  Histogram& job_latency =
      histogram(volcano, "volcano_e2e_job_scheduling_latency_milliseconds",
                "From a job's creation to each of its binds.", geometric_buckets(100, 120'000, 30));
};

Metrics::Metrics() : counters_(std::make_unique<Counters>()) {
  counters_->config_valid.Set(1);
}

Metrics::~Metrics() = default;

void Metrics::count_step(std::chrono::nanoseconds time) {
  counters_->steps.Observe(in_seconds(time));
}

void Metrics::count_bind(const Pod& pod) {
  const auto since = [now = wall_now()](Millis time) {
    return static_cast<double>(std::max<Millis>(now - time, 0));
  };
  counters_->binds.Increment();
  counters_->latency.Observe(since(pod.object.meta.created) / 1000);
  counters_->task_latency.Observe(since(pod.object.meta.created));
  if (pod.job != nullptr) counters_->job_latency.Observe(since(pod.job->created));
}

void Metrics::count(Incident incident) {
  const std::array all{&counters_->bind_failures, &counters_->evictions, &counters_->dropped_events,
                       &counters_->watch_failures};
  all.at(static_cast<size_t>(incident))->Increment();
}

void Metrics::count_answer(int status) {
  counters_->requests.Increment();
  if (status / 100 != 2) counters_->errors.Add({{"status", std::to_string(status)}}).Increment();
}

void Metrics::count_reload(bool succeeded) {
  (succeeded ? counters_->good_reloads : counters_->bad_reloads).Increment();
  counters_->config_valid.Set(succeeded ? 1 : 0);
}

void Metrics::set_leader(bool leads) {
  counters_->leader.Set(leads ? 1 : 0);
  counters_->state_failing.Set(0);
}

void Metrics::set_state_kept(bool kept) {
  counters_->state_failing.Set(kept ? 0 : 1);
}

MetricsSnapshot Metrics::read(const Cluster& cluster, const CountsByPlugin& plugins,
                              ClusterSnapshot::Depth depth) const {
  auto snapshot = std::make_unique<ClusterSnapshot>(cluster, depth);
  snapshot->now = wall_now();  // An idle engine's clock stands still.
  snapshot->deciding = counters_->leader.Value() > 0;
  return {.snapshot = std::move(snapshot),
          .counters = serialized(counters_->registry) + plugin_counters(plugins),
          .volcano_counters = serialized(counters_->volcano),
          .history = UsageHistory()};
}

void write_metrics(const MetricsSnapshot& reading, const MetricChoice& choice, const TextSink& sink) {
  sink(reading.counters);
  if (choice.volcano) sink(reading.volcano_counters);
  if (reading.usage) sink(usage_metrics(*reading.usage, choice.pods));
  sink(plugins_own_metrics(reading.plugin_metrics, choice.pods));
  Exposition out(sink);
  out.gauge("scoria_scrape_pause_seconds", "How long the loop paused for this scrape.");
  out.sample({}, in_seconds(reading.pause));
  if (choice.hami) {
    out.gauge("hami_scheduler_is_leader", "1 while this instance schedules.");
    out.sample({{"zone", "vGPU"}}, reading.snapshot->deciding ? 1 : 0);
  }
  write_snapshot_metrics(*reading.snapshot, choice, out);
  out.flush();
}

}  // namespace scoria::host
