#include "tools/replay/logged_jobs.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <set>

#include "base/input_error.hpp"
#include "base/json/reader.hpp"
#include "server/report/job_log.hpp"
#include "tools/replay/csv.hpp"

namespace scoria::host {
namespace {

/// Returns nothing for a line that Scoria has not logged. kubectl or a container runtime may have put words
/// in front. Only the first time and level count, since a message may quote a tenant's text.
std::optional<std::string> logged_message(std::string_view line) {
  constexpr std::string_view json_opening = R"({"time":")";
  size_t start = line.find(json_opening);
  size_t skipped = 0;
  for (const std::string_view mark : {"Z debug ", "Z info ", "Z warning ", "Z error ", "Z critical "}) {
    if (line.find(mark) >= start) continue;
    start = line.find(mark);
    skipped = mark.size();
  }
  if (start == std::string_view::npos) return std::nullopt;
  if (skipped > 0) return std::string(line.substr(start + skipped));
  if (const std::optional<Document> entry = parse_json(line.substr(start)))
    return std::string(entry->root()["message"].text());
  // A job's line that has been cut short must be refused in this format too.
  constexpr std::string_view key = R"("message":")";
  return std::string(line.find(key) != std::string_view::npos ? line.substr(line.find(key) + key.size())
                                                              : "");
}

class LoggedJobReader {
 public:
  LoggedJobReader(std::string_view name, const JobTrace& trace) : name_(printable(name)) {
    for (const TraceNode& node : trace.nodes) models_.insert(node.model);
    for (const TraceQueue& queue : trace.queues) queues_.insert(queue.name);
  }

  /// Returns nothing for a job that is larger than a trace allows, which any tenant can have logged.
  std::optional<TraceJob> read(size_t line, std::string_view json) {
    line_ = line;
    record_ = parse_json(json).value_or(Document());
    if (text("name").empty()) fail("the record of an ended job is cut short or damaged");
    for (const auto& [key, most] : {std::pair<std::string_view, int64_t>("duration", longest_duration),
                                    {"pods", most_gang_pods},
                                    {"gpus_per_pod", most_trace_gpus},
                                    {"cpu_milli", most_trace_amount},
                                    {"memory_mib", most_trace_amount}}) {
      if (record_.root()[key].integer().value_or(0) <= most) continue;
      spdlog::warn("{}:{}: the job is left out, since its {} is above {}", name_, line_, key, most);
      return std::nullopt;
    }
    TraceJob job{.name = text("name"),
                 .namespace_name = text("namespace").empty() ? "default" : text("namespace"),
                 .submitted = number("submit_time", 0, latest_trace_second),
                 .duration = number("duration", 0, longest_duration),
                 .pods = number("pods", 1, most_gang_pods),
                 .gpus_per_pod = number("gpus_per_pod", 0, most_trace_gpus),
                 .cpu_milli = number("cpu_milli", 0, most_trace_amount),
                 .memory_mib = number("memory_mib", 0, most_trace_amount),
                 .priority = std::clamp(number("priority", INT32_MIN, INT32_MAX), -most_trace_amount,
                                        most_trace_amount),
                 .time_limit = std::min(number("time_limit", 0, INT64_MAX), most_trace_amount),
                 .movable = number("movable", 0, 1) == 1};
    if (!text("gpu_model").empty() && models_.contains(text("gpu_model"))) job.models = {text("gpu_model")};
    if (!queues_.empty()) job.queue = text("queue");
    if (job.queue != default_trace_queue && !queues_.contains(job.queue))
      fail(concat("the file of queues has no ", in_quotes(job.queue)));
    pods_ += static_cast<size_t>(job.pods);
    if (pods_ > most_trace_pods) fail(concat("the jobs come to more than ", most_trace_pods, " pods"));
    return job;
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(concat(name_, ":", line_, ": ", cause));
  }

  std::string text(std::string_view key) const { return std::string(record_.root()[key].text()); }

  int64_t number(std::string_view key, int64_t lowest, int64_t highest) const {
    const std::optional<int64_t> given = record_.root()[key].integer();
    if (given && *given >= lowest && *given <= highest) return *given;
    fail(concat(key, " is ", in_quotes(text(key)), ", not a whole number from ", lowest, " to ", highest));
  }

  std::string name_;
  std::set<std::string> models_;
  std::set<std::string> queues_;
  size_t line_ = 0;
  size_t pods_ = 0;
  Document record_;
};

}  // namespace

std::optional<std::vector<TraceJob>> parse_logged_jobs(std::string_view name, std::string text,
                                                       const JobTrace& trace) {
  if (!decode_utf16(text)) return std::nullopt;
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  LoggedJobReader reader(name, trace);
  std::vector<TraceJob> jobs;
  std::set<std::string> seen;  // Files that were collected at different times may overlap.
  bool is_log = false;
  size_t number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    const std::optional<std::string> message = logged_message(trim(line));
    is_log |= message.has_value();
    if (!message || !message->starts_with(job_log_opening) || !seen.insert(*message).second) continue;
    if (std::optional<TraceJob> job =
            reader.read(number, std::string_view(*message).substr(job_log_opening.size())))
      jobs.push_back(std::move(*job));
  }
  if (jobs.empty()) {
    // A field of CSV may look like a line of the log.
    if (!is_log || text.find("submit_time") != std::string::npos) return std::nullopt;
    throw InputError(concat(printable(name),
                            ": the log has no line for an ended job; the leader writes those "
                            "at the level info"));
  }
  std::ranges::stable_sort(jobs, {}, &TraceJob::submitted);
  const int64_t first = jobs.front().submitted;
  for (TraceJob& job : jobs) job.submitted -= first;
  return jobs;
}

}  // namespace scoria::host
