#include "tools/replay/job_trace.hpp"

#include <algorithm>
#include <set>

#include "scoria/text.hpp"
#include "tools/replay/csv.hpp"

namespace scoria::host {
namespace {

constexpr size_t most_trace_queues = 10'000;
/// An annotation takes no duration above a year.
constexpr int64_t longest_estimate = int64_t{365} * 24 * 3600;

using OptionalColumn = std::optional<size_t>;

std::string_view text_or(const CsvReader& csv, OptionalColumn column, std::string_view absent) {
  return column && !csv.text(*column).empty() ? std::string_view(csv.text(*column)) : absent;
}

std::optional<int64_t> known_integer(const CsvReader& csv, OptionalColumn column, int64_t lowest,
                                     int64_t highest) {
  if (!column || csv.text(*column).empty()) return std::nullopt;
  return csv.integer(*column, lowest, highest);
}

class JobRows {
 public:
  JobRows(const CsvReader& csv, std::span<const TraceQueue> queues) : csv_(csv) {
    for (const TraceQueue& queue : queues) queue_names_.insert(queue.name);
    if (!queues.empty()) queue_ = csv.column("queue");
  }

  /// A job may be called "total" too, so the label alone does not say so.
  bool at_totals() const {
    return is_totals_label(csv_.text(name_)) && text_or(csv_, queue_, "").empty() && csv_.at_last_row();
  }

  TraceJob read() const {
    if (csv_.text(name_).empty()) csv_.fail("the job has no name");
    return {.name = csv_.text(name_),
            .namespace_name = std::string(text_or(csv_, namespace_, "default")),
            .queue = std::string(read_queue()),
            .submitted = csv_.integer(submitted_, latest_trace_second),
            .duration = csv_.integer(duration_, longest_duration),
            .pods = csv_.integer(pods_, 1, most_gang_pods),
            .gpus_per_pod = csv_.integer(gpus_, most_trace_gpus),
            .cpu_milli = known_integer(csv_, cpu_, 0, most_trace_amount).value_or(0),
            .memory_mib = known_integer(csv_, memory_, 0, most_trace_amount).value_or(0),
            .priority = known_integer(csv_, priority_, -most_trace_amount, most_trace_amount).value_or(0),
            .models = models_in(text_or(csv_, models_, "")),
            .time_limit = known_integer(csv_, time_limit_, 0, most_trace_amount).value_or(0),
            .expected = known_integer(csv_, expected_, 0, longest_estimate).value_or(0),
            .movable = read_movable()};
  }

 private:
  std::string_view read_queue() const {
    const std::string_view queue = text_or(csv_, queue_, default_trace_queue);
    if (queue_names_.empty() || queue == default_trace_queue) return default_trace_queue;
    if (!queue_names_.contains(queue)) csv_.fail(concat("the file of queues has no ", in_quotes(queue)));
    return queue;
  }

  bool read_movable() const {
    if (const std::optional<bool> spelled = parse_boolean(text_or(csv_, movable_, "0"))) return *spelled;
    return known_integer(csv_, movable_, 0, 1) == 1;
  }

  const CsvReader& csv_;
  std::set<std::string_view> queue_names_;
  size_t name_ = csv_.column("name");
  size_t submitted_ = csv_.column("submit_time");
  size_t duration_ = csv_.column("duration");
  size_t pods_ = csv_.column("pods");
  size_t gpus_ = csv_.column("gpus_per_pod");
  OptionalColumn namespace_ = csv_.find_column("namespace");
  OptionalColumn queue_ = csv_.find_column("queue");
  OptionalColumn cpu_ = csv_.find_column("cpu_milli");
  OptionalColumn memory_ = csv_.find_column("memory_mib");
  OptionalColumn priority_ = csv_.find_column("priority");
  OptionalColumn models_ = csv_.find_column("gpu_model");
  OptionalColumn time_limit_ = csv_.find_column("time_limit");
  OptionalColumn expected_ = csv_.find_column("expected");
  OptionalColumn movable_ = csv_.find_column("movable");
};

}  // namespace

std::vector<TraceQueue> parse_trace_queues(std::string_view name, std::string bytes) {
  CsvReader csv(name, std::move(bytes), "name");
  const size_t queue_name = csv.column("name");
  const OptionalColumn weight = csv.find_column("weight");
  const OptionalColumn deserved = csv.find_column("deserved_gpus");
  if (!weight && !deserved) csv.fail("there is no column weight, and no column deserved_gpus");
  std::vector<TraceQueue> queues;
  std::set<std::string> names;
  while (csv.next_row()) {
    const std::string& called = csv.text(queue_name);
    if ((called.empty() || is_totals_label(called)) && csv.at_last_row()) continue;
    if (called.empty()) csv.fail("the queue has no name");
    if (queues.size() == most_trace_queues)
      csv.fail(concat("there are more than ", most_trace_queues, " queues"));
    if (called == "root") csv.fail("root is the parent of all queues, and takes no jobs");
    if (!names.insert(called).second) csv.fail(concat("there are two queues ", in_quotes(called)));
    queues.push_back({.name = called,
                      .weight = known_integer(csv, weight, 1, most_trace_amount).value_or(1),
                      .deserved_gpus = known_integer(csv, deserved, 0, most_trace_amount)});
  }
  if (queues.empty()) csv.fail("the file ends, and has no queue");
  return queues;
}

std::vector<TraceJob> parse_trace_jobs(std::string_view name, std::string bytes,
                                       std::span<const TraceQueue> queues) {
  CsvReader csv(name, std::move(bytes), "submit_time");
  const JobRows rows(csv, queues);
  std::vector<TraceJob> jobs;
  size_t pods = 0;
  while (csv.next_row()) {
    if (rows.at_totals()) continue;
    pods += static_cast<size_t>(jobs.emplace_back(rows.read()).pods);
    if (pods > most_trace_pods) csv.fail(concat("the jobs come to more than ", most_trace_pods, " pods"));
  }
  if (jobs.empty()) csv.fail("the file ends, and has no job");
  std::ranges::stable_sort(jobs, {}, &TraceJob::submitted);
  return jobs;
}

}  // namespace scoria::host
