// Reads the arguments of the plugin.
#pragma once

#include <array>

#include "scoria/duration.hpp"
#include "scoria/plugin.hpp"

namespace scoria::usage {

/// What is measured. These index every ByMeasure.
enum Measure : uint8_t { Cpu, Memory, Gpu };
inline constexpr std::array measures{Cpu, Memory, Gpu};

template <typename Item>
using ByMeasure = std::array<Item, measures.size()>;

/// The keys of `thresholds` and `queries`, of which the first two are Volcano's.
inline constexpr ByMeasure<std::string_view> measure_keys{"cpu", "mem", "gpu"};
inline constexpr ByMeasure<std::string_view> measure_words{"cpu", "memory", "GPU"};

/// How much load a pod is expected to bring, before it has been measured.
struct Estimator {
  double request_ratio;
  double burst_ratio;
  double risk_threshold;
  double risk_factor;
  ByMeasure<Quantity> best_effort;
};

/// One argument that is a table.
class Table {
 public:
  Table(Value arguments, std::string_view name, std::span<const std::string_view> keys)
      : name_(name), table_(arguments[name]) {
    std::string known;
    for (const std::string_view key : keys) known += concat(known.empty() ? "" : ", ", key);
    for (const Value member : table_) {
      if (std::ranges::count(keys, member.key()) == 0) fail(member.key(), concat("is not one of ", known));
    }
  }

  double number(std::string_view key, double usual, int64_t lowest, int64_t highest) const {
    try {
      return table_[key] ? number_between(table_, key, lowest, highest) : usual;
    } catch (const BadArgument& bad) {
      fail(key, bad.what());
    }
  }

  std::string_view string(std::string_view key, std::string_view usual) const {
    if (table_[key] && table_[key].kind() != SCORIA_STRING) fail(key, "must be a string");
    return table_[key] ? table_[key].text() : usual;
  }

  /// As in Volcano, a bare number is in `unit`.
  Quantity quantity(Host host, Resource resource, std::string_view key, int usual,
                    std::string_view unit) const {
    const Value given = table_[key];
    const std::optional<Quantity> amount =
        host.parse_quantity(resource, given ? concat(given.text(), given.kind() == SCORIA_NUMBER ? unit : "")
                                            : concat(usual, unit));
    if (!amount || *amount < Quantity())
      fail(key, concat("must be a quantity such as \"", usual, unit, "\""));
    return *amount;
  }

 private:
  [[noreturn]] void fail(std::string_view key, std::string_view problem) const {
    throw BadArgument(name_, concat(key, " ", problem));
  }

  std::string_view name_;
  Value table_;
};

/// Each gives a percentage for every node whose exporter is still scraped, as a mean over the window.
inline ByMeasure<std::string> default_queries(int64_t window_seconds) {
  const std::string window = concat(window_seconds, "s");
  const auto by_card = [&window](std::string_view metric) {
    return concat("avg by (Hostname, hostname, gpu) (avg_over_time(", metric, "[", window, "]) and ", metric,
                  ")");
  };
  const std::string_view idle = R"(node_cpu_seconds_total{mode="idle"})";
  // With rate(), a node that has just joined would seem busy for the part of the range before its first
  // sample.
  return {concat("100 * (1 - avg_over_time(avg by (instance) (irate(", idle, "[5m]))[", window,
                 ":30s])) and on (instance) ", idle),
          concat("100 * (1 - avg by (instance) (avg_over_time(node_memory_MemAvailable_bytes[", window,
                 "]) / node_memory_MemTotal_bytes))"),
          // Only the first metric covers MIG, and only the second covers older cards.
          concat("avg by (Hostname, hostname) (100 * ", by_card("DCGM_FI_PROF_GR_ENGINE_ACTIVE"), " or ",
                 by_card("DCGM_FI_DEV_GPU_UTIL"), ")")};
}

struct Arguments {
  static std::vector<Argument> describe() {
    return {
        {"address", SCORIA_ARGUMENT_STRING, R"("")", "The URL of Prometheus", "metrics.address"},
        {"token_file", SCORIA_ARGUMENT_STRING, R"("")", "A file with a bearer token for it"},
        {"ca_file", SCORIA_ARGUMENT_STRING, R"("")", "A file with the authorities that may certify it"},
        {"interval", SCORIA_ARGUMENT_STRING, R"("30s")", "How often it is asked", "metrics.interval"},
        {"max_age", SCORIA_ARGUMENT_STRING, R"("5m")", "How long an answer counts"},
        {"window", SCORIA_ARGUMENT_STRING, R"("10m")", "The time over which load is averaged"},
        {"queries", SCORIA_ARGUMENT_TABLE, "{}",
         "PromQL of your own for cpu, mem or gpu, in per cent by node"},
        {"filter", SCORIA_ARGUMENT_BOOLEAN, "true", "Keep pods off nodes above a threshold",
         "enablePredicate"},
        {"filter_estimates", SCORIA_ARGUMENT_BOOLEAN, "true", "Count the estimates for new pods there too"},
        {"thresholds", SCORIA_ARGUMENT_TABLE, R"({"cpu": 80, "mem": 80, "gpu": 100})", "In per cent",
         "thresholds"},
        {"cpu_weight", SCORIA_ARGUMENT_NUMBER, "1", "The weight of cpu load in the score", "cpu.weight"},
        {"memory_weight", SCORIA_ARGUMENT_NUMBER, "1", "That of memory", "memory.weight"},
        {"gpu_weight", SCORIA_ARGUMENT_NUMBER, "1", "That of GPU load, for pods that ask for cards"},
        {"estimator", SCORIA_ARGUMENT_TABLE, "{}", "Volcano's ratios for the load of new pods", "estimator"}};
  }

  Arguments(Host host, Value given)
      : address(read_address(given)),
        token_file(given["token_file"].text()),
        ca_file(given["ca_file"].text()),
        interval(duration(given, "interval")),
        max_age(duration(given, "max_age")),
        window(duration(given, "window")),
        filters_estimates(given["filter_estimates"].boolean() == true),
        weights{number_between(given, "cpu_weight", 0, 1000), number_between(given, "memory_weight", 0, 1000),
                number_between(given, "gpu_weight", 0, 1000)},
        estimator(read_estimator(host, given)),
        queries(default_queries(window / 1000)) {
    if (max_age <= interval) throw BadArgument("max_age", "must be longer than interval");
    if (window < 60'000) throw BadArgument("window", "must be at least a minute");
    const Table limits(given, "thresholds", measure_keys);
    const Table own(given, "queries", measure_keys);
    for (const Measure measure : measures) {
      const double threshold = limits.number(measure_keys[measure], measure == Gpu ? 100 : 80, 0, 100);
      thresholds[measure] = given["filter"].boolean() == true ? static_cast<int>(threshold) : 100;
      queries[measure] = std::string(trim(own.string(measure_keys[measure], queries[measure])));
    }
  }

  /// A measure that could change no decision is not asked for.
  bool uses(Measure measure) const {
    return !queries[measure].empty() && (weights[measure] > 0 || thresholds[measure] < 100);
  }

  std::string address;
  std::string token_file;
  std::string ca_file;
  int64_t interval;  ///< These three are in milliseconds.
  int64_t max_age;
  int64_t window;
  bool filters_estimates;
  ByMeasure<double> weights;
  Estimator estimator;
  ByMeasure<std::string> queries;
  ByMeasure<int> thresholds{};

 private:
  /// No message quotes the address, which might hold a password.
  static std::string read_address(Value given) {
    std::string_view url = trim(given["address"].text());
    if (!url.empty() && !url.starts_with("http://") && !url.starts_with("https://"))
      throw BadArgument("address", "must start with http:// or https://");
    if (url.find_first_of("@?# ") != std::string_view::npos)
      throw BadArgument("address", "must have no user name, query or blank; credentials go in token_file");
    while (url.ends_with('/')) url.remove_suffix(1);
    if (url.ends_with(':')) throw BadArgument("address", "must name a host");
    return std::string(url);
  }

  static int64_t duration(Value given, std::string_view name) {
    const std::optional<int64_t> time = parse_duration(given[name].text());
    if (!time || *time < 1000)
      throw BadArgument(name, R"(must be a duration of at least "1s", such as "5m")");
    return *time;
  }

  static Estimator read_estimator(Host host, Value given) {
    constexpr auto keys = std::to_array<std::string_view>(
        {"request_ratio", "burst_ratio", "risk_threshold", "risk_factor", "be_cpu", "be_mem"});
    const Table table(given, "estimator", keys);
    return {.request_ratio = table.number("request_ratio", 0.7, 0, 1),
            .burst_ratio = table.number("burst_ratio", 0, 0, 1),
            .risk_threshold = table.number("risk_threshold", 0.6, 0, 1),
            .risk_factor = table.number("risk_factor", 1.2, 1, 1000),
            .best_effort = {table.quantity(host, SCORIA_CPU, "be_cpu", 250, "m"),
                            table.quantity(host, SCORIA_MEMORY, "be_mem", 200, "Mi")}};
  }
};

}  // namespace scoria::usage
