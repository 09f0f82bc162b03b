#include "live/metrics.hpp"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace scoria::host {
namespace {

using prometheus::Counter;
using prometheus::Family;
using prometheus::Gauge;
using prometheus::Registry;

Family<Counter>& counters(Registry& registry, const char* name, const char* help) {
  return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
}

Family<Gauge>& gauges(Registry& registry, const char* name, const char* help) {
  return prometheus::BuildGauge().Name(name).Help(help).Register(registry);
}

void add_pending_pods(Registry& registry, const Cluster& cluster) {
  double pending = 0;
  for (const auto& [key, job] : cluster.jobs) {
    pending += job.count(PodState::Pending) + job.count(PodState::Held);
  }
  gauges(registry, "scoria_pending_pods", "Pods that wait for a node, without the gated ones.")
      .Add({})
      .Set(pending);
}

void add_queue_sums(Registry& registry, const Cluster& cluster) {
  auto& allocated = gauges(registry, "scoria_queue_allocated", "What the pods in and below a queue hold.");
  auto& reserved = gauges(registry, "scoria_queue_reserved", "What is kept for its admitted jobs.");
  auto& demand = gauges(registry, "scoria_queue_demand", "What its jobs ask for.");
  auto& deserved = gauges(registry, "scoria_queue_deserved", "Its share of the cluster.");
  for (const auto& [name, queue] : cluster.queues.all()) {
    const auto add = [&cluster, &queue_name = name](Family<Gauge>& family, Amounts amounts) {
      for (const auto [resource, quantity] : amounts) {
        const double scale = cluster.resources.unit(resource) == Unit::Millicores ? 1000 : 1;
        family.Add({{"queue", queue_name}, {"resource", cluster.resources.name(resource)}})
            .Set(static_cast<double>(quantity.units()) / scale);
      }
    };
    add(allocated, queue.allocated.sums());
    add(reserved, queue.reserved.sums());
    add(demand, queue.demand.sums());
    add(deserved, queue.share);
  }
}

void add_faults(Registry& registry, const FaultCounts& counts) {
  auto& faults = counters(registry, "scoria_plugin_faults_total", "Calls in which a plugin failed.");
  for (const auto& [plugin, count] : counts) {
    faults.Add({{"plugin", plugin}}).Increment(static_cast<double>(count));
  }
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
  prometheus::Histogram& latency =
      prometheus::BuildHistogram()
          .Name("scoria_bind_latency_seconds")
          .Help("From a pod's creation, which is stamped in whole seconds, to its bind.")
          .Register(registry)
          .Add({},
               prometheus::Histogram::BucketBoundaries{1, 2, 5, 10, 30, 60, 300, 900, 3600, 21600, 86400});
};

Metrics::Metrics() : counters_(std::make_unique<Counters>()) {
  counters_->config_valid.Set(1);
}

Metrics::~Metrics() = default;

void Metrics::count_bind(Millis since_creation) {
  counters_->binds.Increment();
  counters_->latency.Observe(static_cast<double>(std::max<Millis>(since_creation, 0)) / 1000);
}

void Metrics::count_bind_failure() {
  counters_->bind_failures.Increment();
}

void Metrics::count_eviction() {
  counters_->evictions.Increment();
}

void Metrics::count_dropped_event() {
  counters_->dropped_events.Increment();
}

void Metrics::count_answer(int status) {
  counters_->requests.Increment();
  if (status / 100 != 2) counters_->errors.Add({{"status", std::to_string(status)}}).Increment();
}

void Metrics::count_watch_failure() {
  counters_->watch_failures.Increment();
}

void Metrics::count_reload(bool succeeded) {
  (succeeded ? counters_->good_reloads : counters_->bad_reloads).Increment();
  counters_->config_valid.Set(succeeded ? 1 : 0);
}

void Metrics::set_leader(bool leads) {
  counters_->leader.Set(leads ? 1 : 0);
}

std::string Metrics::render(const Cluster& cluster, const FaultCounts& faults) const {
  Registry present;  // Made afresh, so that a deleted queue leaves no series behind.
  add_pending_pods(present, cluster);
  add_queue_sums(present, cluster);
  add_faults(present, faults);
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(counters_->registry.Collect()) + serializer.Serialize(present.Collect());
}

}  // namespace scoria::host
