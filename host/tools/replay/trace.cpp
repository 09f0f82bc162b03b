#include "tools/replay/trace.hpp"

#include <algorithm>
#include <set>

#include "scoria/text.hpp"
#include "tools/replay/csv.hpp"

namespace scoria::host {
namespace {

constexpr size_t most_trace_nodes = 100'000;

class TimeColumns {
 public:
  TimeColumns(const CsvReader& csv, TraceTimes times) : needed_(times == TraceTimes::Needed) {
    if (!needed_) return;
    created_ = csv.column("creation_time");
    deleted_ = csv.column("deletion_time");
    scheduled_ = csv.find_column("scheduled_time").value_or(created_);
  }

  void read(const CsvReader& csv, TracePod& pod) const {
    if (!needed_) return;
    pod.created = csv.integer(created_, latest_trace_second);
    // The time that it waited in the recorded cluster is no part of its work.
    const size_t start = csv.text(scheduled_).empty() ? created_ : scheduled_;
    pod.duration = csv.integer(deleted_, latest_trace_second) - csv.integer(start, latest_trace_second);
    if (pod.duration < 0)
      csv.fail(concat("deletion_time is before ", start == created_ ? "creation_time" : "scheduled_time"));
  }

 private:
  bool needed_;
  size_t created_ = 0;
  size_t deleted_ = 0;
  size_t scheduled_ = 0;
};

}  // namespace

std::vector<std::string> models_in(std::string_view list) {
  std::vector<std::string> models;
  for (const std::string_view model : split(list, '|')) {
    if (!trim(model).empty()) models.emplace_back(trim(model));
  }
  return models;
}

int64_t gpus_of(std::span<const TraceNode> nodes) {
  int64_t gpus = 0;
  for (const TraceNode& node : nodes) gpus += node.gpus;
  return gpus;
}

int64_t Trace::capacity() const {
  return gpus_of(nodes) * milli_per_gpu;
}

std::vector<TraceNode> parse_trace_nodes(std::string_view name, std::string bytes, NodeNames names) {
  CsvReader csv(name, std::move(bytes), "cpu_milli");
  const size_t cpu = csv.column("cpu_milli");
  const size_t memory = csv.column("memory_mib");
  const size_t gpus = csv.column("gpu");
  const std::optional<size_t> model = csv.find_column("model");
  std::optional<size_t> node_name = csv.find_column("name");
  if (!node_name) node_name = csv.find_column("sn");
  std::vector<TraceNode> nodes;
  std::set<std::string> kept_names;
  bool any_name = false;
  while (csv.next_row()) {
    const bool nameless = !node_name || csv.text(*node_name).empty();
    if (is_totals_label(csv.text(0)) || (!nameless && is_totals_label(csv.text(*node_name)))) continue;
    // Below named nodes, a row of sums needs no label.
    if (nameless && any_name && csv.at_last_row() && csv.text(gpus) == concat(gpus_of(nodes))) continue;
    any_name |= !nameless;
    if (nodes.size() == most_trace_nodes)
      csv.fail(concat("there are more than ", most_trace_nodes, " nodes"));
    nodes.push_back({.cpu_milli = csv.integer(cpu, most_trace_amount),
                     .memory_mib = csv.integer(memory, most_trace_amount),
                     .gpus = csv.integer(gpus, most_trace_gpus),
                     .model = model ? csv.text(*model) : ""});
    if (names == NodeNames::Ignored) continue;
    nodes.back().name = nameless ? concat("node-", nodes.size() - 1) : csv.text(*node_name);
    if (!kept_names.insert(nodes.back().name).second)
      csv.fail(concat("there are two nodes ", in_quotes(nodes.back().name)));
  }
  if (std::ranges::none_of(nodes, [](const TraceNode& node) { return node.gpus > 0; }))
    csv.fail("the file ends, and no node has a GPU");
  return nodes;
}

std::vector<TracePod> parse_trace_pods(std::string_view name, std::string bytes, TraceTimes times) {
  CsvReader csv(name, std::move(bytes), "cpu_milli");
  const size_t pod_name = csv.column("name");
  const size_t cpu = csv.column("cpu_milli");
  const size_t memory = csv.column("memory_mib");
  const size_t gpus = csv.column("num_gpu");
  const size_t share = csv.column("gpu_milli");
  const std::optional<size_t> models = csv.find_column("gpu_spec");
  const TimeColumns time_columns(csv, times);
  std::vector<TracePod> pods;
  while (csv.next_row()) {
    if (is_totals_label(csv.text(pod_name)) && csv.at_last_row()) continue;
    if (pods.size() == most_trace_pods) csv.fail(concat("there are more than ", most_trace_pods, " pods"));
    TracePod pod{.name = csv.text(pod_name),
                 .cpu_milli = csv.integer(cpu, most_trace_amount),
                 .memory_mib = csv.integer(memory, most_trace_amount),
                 .gpus = csv.integer(gpus, most_trace_gpus),
                 .gpu_milli = csv.integer(share, milli_per_gpu)};
    if ((pod.gpus == 0) != (pod.gpu_milli == 0)) csv.fail("num_gpu and gpu_milli must both be 0, or neither");
    if (models) pod.models = models_in(csv.text(*models));
    time_columns.read(csv, pod);
    pods.push_back(std::move(pod));
  }
  if (std::ranges::none_of(pods, [](const TracePod& pod) { return pod.gpus > 0; }))
    csv.fail("the file ends, and no pod asks for a GPU");
  return pods;
}

}  // namespace scoria::host
