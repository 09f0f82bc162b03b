#include "server/http/usage_metrics.hpp"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <set>

#include "base/json/writer.hpp"
#include "base/text.hpp"
#include "core/model/usage_json.hpp"

namespace scoria::host {
namespace {

/// Prometheus drops a whole scrape in which a family or a series comes twice, so the host's names are taken.
constexpr auto hosts_plugin_metrics = std::to_array<std::string_view>(
    {"faults_total", "calls_total", "seconds_total", "incidents", "taken_out", "quarantined"});

/// Gathers samples into families. The first of a name gives the help and the type, and one of another type is
/// left out.
class MetricFamilies {
 public:
  void add(PluginMetric metric) {
    // To Prometheus, a label with an empty value is no label.
    std::erase_if(metric.labels, [](const auto& label) { return label.second.empty(); });
    for (auto& [name, value] : metric.labels) value = printable(value);
    if (!series_.emplace(metric.name, metric.labels).second) return;
    const auto [position, added] = positions_.try_emplace(metric.name, families_.size());
    const auto type = metric.is_counter ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
    if (added)
      families_.push_back({metric.name, respelled(printable(metric.help), "\\", {"\\\\"}), type, {}});
    if (families_[position->second].type != type) return;
    prometheus::ClientMetric& sample = families_[position->second].metric.emplace_back();
    for (auto& [name, value] : metric.labels) sample.label.push_back({std::move(name), std::move(value)});
    sample.counter.value = sample.gauge.value = metric.value;
  }

  std::string text() const { return prometheus::TextSerializer().Serialize(families_); }

 private:
  std::vector<prometheus::MetricFamily> families_;
  std::map<std::string, size_t> positions_;
  std::set<std::pair<std::string, StringPairs>> series_;
};

}  // namespace

std::string usage_metrics(const Usage& usage, bool names_tenants) {
  std::map<UsageKey, Usage::Account> shown;
  for (const auto& [key, sums] : usage.accounts) {
    // A merged account grows by what other series have shown already, which would look like new usage.
    if (names_tenants && key.namespace_name == merged_name) continue;
    Usage::Account& sum = shown[{key.queue, names_tenants ? key.namespace_name : "", key.model}];
    sum = {sum.used + sums.used, sum.lost + sums.lost};
  }
  MetricFamilies families;
  const auto count = [&](const char* name, const char* help, StringPairs labels, Millis amount) {
    families.add({name, help, true, std::move(labels), static_cast<double>(amount) / 1'000});
  };
  for (const auto& [key, sums] : shown) {
    const StringPairs labels{{"queue", key.queue}, {"namespace", key.namespace_name}, {"model", key.model}};
    count("scoria_accelerator_seconds_total", "The time for which pods have held accelerators.", labels,
          sums.used);
    count("scoria_accelerator_lost_seconds_total", "The part of that time whose pods were evicted.", labels,
          sums.lost);
  }
  for (size_t cause = 0; cause < usage.idle.size(); ++cause) {
    count("scoria_accelerator_idle_seconds_total", "The time for which no pod has held them, by cause.",
          {{"cause", std::string(idle_cause_names[cause])}}, usage.idle[cause]);
  }
  count("scoria_accounting_gap_seconds_total", "The time for which no scheduler was counting.", {},
        usage.gaps);
  return families.text();
}

std::vector<PluginMetric> collect_plugin_metrics(Hooks& hooks) {
  std::vector<PluginMetric> all;
  for (const auto& plugin : hooks.upkeeps) {
    for (PluginMetric& metric : plugin->metrics()) {
      if (std::ranges::count(hosts_plugin_metrics, metric.name) > 0) continue;
      metric.name.insert(0, "scoria_plugin_");
      metric.labels.emplace(metric.labels.begin(), "plugin", plugin->name());
      all.push_back(std::move(metric));
    }
  }
  return all;
}

std::string plugins_own_metrics(const std::vector<PluginMetric>& metrics, bool names_tenants) {
  const auto names_a_tenant = [](const auto& label) {
    return (label.first == "namespace" || label.first == "pod") && !label.second.empty();
  };
  MetricFamilies families;
  for (const PluginMetric& metric : metrics) {
    if (names_tenants || std::ranges::none_of(metric.labels, names_a_tenant)) families.add(metric);
  }
  return families.text();
}

}  // namespace scoria::host
