#include <spdlog/spdlog.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <set>

#include "base/input_error.hpp"
#include "base/json/writer.hpp"
#include "cli/commands.hpp"
#include "cli/flags/duration_flag.hpp"
#include "tools/replay/comparison.hpp"
#include "tools/replay/csv.hpp"
#include "tools/replay/job_figures.hpp"
#include "tools/replay/logged_jobs.hpp"
#include "tools/replay/replay_cluster.hpp"

namespace scoria::host {
namespace {

/// Shows progress on standard error, if that is a terminal, and leaves nothing behind.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() {
    if (shown_ >= 0) std::fputs("\r\033[K", stderr);
  }

  void show(double fraction) {
    constexpr size_t width = 40;
    const auto percent = static_cast<int>(100 * fraction);
    if (!on_terminal_ || percent == shown_) return;
    shown_ = percent;
    std::string bar(width * static_cast<size_t>(percent) / 100, '#');
    bar.resize(width, '.');
    std::fputs(concat("\r[", bar, "] ", percent, "%").c_str(), stderr);
  }

 private:
  bool on_terminal_ = isatty(STDERR_FILENO) == 1;
  int shown_ = -1;
};

struct ReplayOptions {
  explicit ReplayOptions(CommandLine& line) {
    line.option("nodes", "CSV", "The trace's nodes", nodes);
    line.option("pods", "CSV", "The trace's pods", pods);
    line.option("jobs", "CSV", "In place of --pods: gangs that come at their own times, or a log of `run`",
                jobs);
    line.option("queues", "CSV", "With --jobs: the trace's queues (default: all jobs are in one)", queues);
    line.option("move-cost", "DURATION", "With --jobs: how much longer a moved job runs (default: 300s)",
                move_cost);
    line.option("events", "FILE", "With --jobs: write each start, finish, eviction and move here, as CSV",
                events);
    line.option("config", "FILE",
                "A TOML configuration; repeat it to compare several (default: the built-in one)", configs);
    line.choice("protocol", {"fill", "timed"},
                "Fill the cluster with pods that stay, or follow the trace's times", protocol);
    line.option("seeds", "FIRST[-LAST]", "One run for each (default: 42-51 to fill, 42 if timed)", seeds);
    line.option("arrived", "PERCENT", "To fill: the demand to play, in per cent of the GPUs (default: 130)",
                fill.arrived);
    line.flag("keep-order", "To fill: do not shuffle the pods", fill.keep_order);
    line.option("speedup", "N", "If timed: pods arrive N times as fast, and run as long (default: 1)",
                timed.speedup);
    line.choice("output,o", {"table", "json", "html"}, "The form of the result", format);
  }

  bool is_timed() const { return protocol == "timed"; }

  void check() const {
    const auto require = [](bool holds, std::string_view rule) {
      if (!holds) throw InputError(concat("replay: ", rule));
    };
    require(nodes && (pods || jobs), "both --nodes and --pods are needed, or --nodes and --jobs");
    require(!pods || !jobs, "--pods and --jobs exclude each other");
    require(jobs || (!queues && move_cost.empty() && !events),
            "--queues, --move-cost and --events need --jobs");
    require(!events || configs.size() < 2, "--events takes only one --config");
    require(!jobs || (seeds.empty() && timed.speedup == 1 && fill.arrived == FillProtocol().arrived &&
                      !fill.keep_order),
            "--seeds, --speedup, --arrived and --keep-order need --pods");
    require(std::ranges::none_of(configs, &std::string::empty), "--config must not be empty");
    require(fill.arrived >= 1 && fill.arrived <= 1000, "--arrived must be from 1 to 1000");
    require(timed.speedup >= 1, "--speedup must be at least 1");
    require(is_timed() || timed.speedup == 1, "--speedup needs --protocol timed");
    require(!is_timed() || (fill.arrived == FillProtocol().arrived && !fill.keep_order),
            "--arrived and --keep-order need --protocol fill");
  }

  JobProtocol job_protocol() const {
    if (move_cost.empty()) return {};
    return {.move_cost = duration_of_flag("replay: --move-cost", move_cost)};
  }

  std::vector<uint64_t> seed_list() const {
    constexpr uint32_t most = 1000;
    const std::string_view usual = is_timed() ? "42" : "42-51";
    const std::vector<std::string_view> ends = split(seeds.empty() ? usual : seeds, '-');
    const auto first = parse_integer<uint32_t>(ends.front());
    const auto last = parse_integer<uint32_t>(ends.back());
    if (ends.size() > 2 || !first || !last || *last < *first || *last - *first >= most) {
      throw InputError(concat("replay: --seeds takes a number, or a range of at most ", most,
                              " such as 42-51, not \"", printable(seeds), "\""));
    }
    std::vector<uint64_t> list;
    for (uint64_t seed = *first; seed <= *last; ++seed) list.push_back(seed);
    return list;
  }

  std::optional<std::filesystem::path> nodes;
  std::optional<std::filesystem::path> pods;
  std::optional<std::filesystem::path> jobs;
  std::optional<std::filesystem::path> queues;
  std::optional<std::filesystem::path> events;
  std::string move_cost;
  std::vector<std::string> configs;
  std::string protocol;
  std::string seeds;
  FillProtocol fill;
  TimedProtocol timed;
  std::string format;
};

/// `kind` is "pod" or "job".
template <typename Row>
void warn_of_missing_models(std::span<const TraceNode> nodes, const std::vector<Row>& rows,
                            std::string_view kind) {
  std::set<std::string_view> models;
  for (const TraceNode& node : nodes) models.insert(node.model);
  for (const Row& row : rows) {
    for (const std::string& model : row.models) {
      if (models.insert(model).second)
        spdlog::warn("no node has the model {}, which {} {} names", printable(model), kind,
                     printable(row.name));
    }
  }
}

Trace read_trace(const ReplayOptions& options) {
  const std::string nodes = options.nodes.value_or("");
  const std::string pods = options.pods.value_or("");
  Trace trace{parse_trace_nodes(nodes, CsvReader::read_file(nodes)),
              parse_trace_pods(pods, CsvReader::read_file(pods),
                               options.is_timed() ? TraceTimes::Needed : TraceTimes::Ignored)};
  warn_of_missing_models(trace.nodes, trace.pods, "pod");
  return trace;
}

std::string describe_replay(const ReplayOptions& options, const Trace& trace,
                            const std::vector<uint64_t>& seeds) {
  std::string words = concat(trace.pods.size(), " pods on ", trace.nodes.size(), " nodes with ",
                             trace.capacity() / milli_per_gpu, " GPUs, ");
  if (options.is_timed()) {
    words += options.timed.speedup == 1 ? "at the trace's times"
                                        : concat("arriving ", options.timed.speedup, " times as fast");
  } else {
    words += concat(options.fill.keep_order ? "in order" : "shuffled", " and resized to ",
                    options.fill.arrived, "%");
  }
  if (seeds.size() == 1) return concat(words, ". Seed ", seeds.front(), ".");
  return concat(words, ". Mean and standard deviation of seeds ", seeds.front(), " to ", seeds.back(), ".");
}

/// Loads the configurations with their names. Each is tried out, so that any fault is told before the first
/// run.
std::vector<std::pair<std::string, Config>> load_configs(const ReplayOptions& options) {
  std::vector<std::pair<std::string, Config>> configs;
  configs.reserve(options.configs.size());
  for (const std::string& file : options.configs) configs.emplace_back(file, load_config(file));
  if (configs.empty()) configs.emplace_back("default", load_config(std::nullopt));
  for (const auto& [name, config] : configs) {
    const Status usable =
        options.jobs ? ReplayCluster::check_config_for_jobs(config) : ReplayCluster::check_config(config);
    if (!usable.ok()) throw InputError(concat(printable(name), ": ", usable.message));
  }
  return configs;
}

Comparison compare_on_pods(const ReplayOptions& options) {
  Comparison comparison{.protocol = options.protocol, .seeds = options.seed_list()};
  const auto configs = load_configs(options);
  const Trace trace = read_trace(options);
  comparison.description = describe_replay(options, trace, comparison.seeds);

  ProgressBar bar;
  double done = 0;
  const auto runs = static_cast<double>(configs.size() * comparison.seeds.size());
  const ProgressListener progress = [&](double fraction) { bar.show((done + fraction) / runs); };
  for (const auto& [name, config] : configs) {
    Candidate& candidate = comparison.candidates.emplace_back(Candidate{.name = name});
    for (const uint64_t seed : comparison.seeds) {
      candidate.runs.push_back(options.is_timed() ? play(trace, config, options.timed, seed, progress)
                                                  : play(trace, config, options.fill, seed, progress));
      ++done;
    }
  }
  return comparison;
}

JobTrace read_job_trace(const ReplayOptions& options) {
  const std::string nodes = options.nodes.value_or("");
  const std::string jobs = options.jobs.value_or("");
  JobTrace trace{.nodes = parse_trace_nodes(nodes, CsvReader::read_file(nodes), NodeNames::Kept)};
  if (options.queues)
    trace.queues = parse_trace_queues(options.queues->native(), CsvReader::read_file(*options.queues));
  std::string bytes = CsvReader::read_file(jobs);
  std::optional<std::vector<TraceJob>> logged = parse_logged_jobs(jobs, bytes, trace);
  trace.jobs = logged ? std::move(*logged) : parse_trace_jobs(jobs, std::move(bytes), trace.queues);
  warn_of_missing_models(trace.nodes, trace.jobs, "job");
  return trace;
}

std::string events_failure(const std::filesystem::path& file) {
  return concat("cannot write ", printable(file.native()), ": ", std::generic_category().message(errno));
}

/// The file is opened before the play, so that a bad path is told at once.
std::ofstream open_events(const ReplayOptions& options) {
  if (!options.events) return {};
  for (const auto& input : {options.nodes, options.jobs, options.queues}) {
    std::error_code missing;
    if (input && std::filesystem::equivalent(*input, *options.events, missing))
      throw InputError(concat("replay: --events would overwrite the trace's ", printable(input->native())));
  }
  std::ofstream file(*options.events, std::ios::binary);
  if (!file) throw InputError(events_failure(*options.events));
  return file;
}

Comparison compare_on_jobs(const ReplayOptions& options) {
  const JobProtocol protocol = options.job_protocol();
  const auto configs = load_configs(options);
  const JobTrace trace = read_job_trace(options);
  std::ofstream events = open_events(options);
  Comparison comparison{
      .protocol = "jobs",
      .description = concat(trace.jobs.size(), " jobs on ", trace.nodes.size(), " nodes with ",
                            gpus_of(trace.nodes), " GPUs, at the trace's times.")};
  ProgressBar bar;
  const ProgressListener progress = [&](double fraction) {
    bar.show((static_cast<double>(comparison.candidates.size()) + fraction) /
             static_cast<double>(configs.size()));
  };
  for (const auto& [name, config] : configs) {
    const JobLog log = play_jobs(trace, config, protocol, progress);
    comparison.candidates.push_back({name, {measure_jobs(trace, protocol, log)}});
    if (options.events && !(events << events_csv(trace, log)).flush())
      throw std::runtime_error(events_failure(*options.events));
  }
  return comparison;
}

}  // namespace

void replay(CommandLine& line) {
  ReplayOptions options(line);
  if (!line.parse()) return;
  options.check();
  const Comparison comparison = options.jobs ? compare_on_jobs(options) : compare_on_pods(options);
  if (options.format == "html") {
    print(comparison_html(comparison));
  } else {
    print((options.format == "json" ? comparison_json : comparison_table)(comparison));
  }
}

}  // namespace scoria::host
