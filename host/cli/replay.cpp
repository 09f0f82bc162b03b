#include <spdlog/spdlog.h>
#include <unistd.h>

#include <cstdio>
#include <set>

#include "base/input_error.hpp"
#include "base/json/writer.hpp"
#include "cli/commands.hpp"
#include "tools/replay/comparison.hpp"
#include "tools/replay/csv.hpp"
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
    require(nodes && pods, "both --nodes and --pods are needed");
    require(std::ranges::none_of(configs, &std::string::empty), "--config must not be empty");
    require(fill.arrived >= 1 && fill.arrived <= 1000, "--arrived must be from 1 to 1000");
    require(timed.speedup >= 1, "--speedup must be at least 1");
    require(is_timed() || timed.speedup == 1, "--speedup needs --protocol timed");
    require(!is_timed() || (fill.arrived == FillProtocol().arrived && !fill.keep_order),
            "--arrived and --keep-order need --protocol fill");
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
  std::vector<std::string> configs;
  std::string protocol;
  std::string seeds;
  FillProtocol fill;
  TimedProtocol timed;
  std::string format;
};

Trace read_trace(const ReplayOptions& options) {
  const std::string nodes = options.nodes.value_or("");
  const std::string pods = options.pods.value_or("");
  Trace trace{parse_trace_nodes(nodes, CsvReader::read_file(nodes)),
              parse_trace_pods(pods, CsvReader::read_file(pods),
                               options.is_timed() ? TraceTimes::Needed : TraceTimes::Ignored)};
  std::set<std::string_view> models;
  for (const TraceNode& node : trace.nodes) models.insert(node.model);
  for (const TracePod& pod : trace.pods) {
    for (const std::string& model : pod.models) {
      if (models.insert(model).second)
        spdlog::warn("no node has the model {}, which pod {} names", printable(model), printable(pod.name));
    }
  }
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
    if (const Status usable = ReplayCluster::check_config(config); !usable.ok())
      throw InputError(concat(printable(name), ": ", usable.message));
  }
  return configs;
}

Comparison compare(const ReplayOptions& options) {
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

}  // namespace

void replay(CommandLine& line) {
  ReplayOptions options(line);
  if (!line.parse()) return;
  options.check();
  const Comparison comparison = compare(options);
  if (options.format == "html") {
    print(comparison_html(comparison));
  } else {
    print((options.format == "json" ? comparison_json : comparison_table)(comparison));
  }
}

}  // namespace scoria::host
