// Reads traces in the CSV format of Alibaba's 2023 GPU trace, known as openb.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace scoria::host {

/// Traces count in thousandths of a GPU.
constexpr int64_t milli_per_gpu = 1000;
constexpr size_t most_trace_pods = 1'000'000;
constexpr int64_t most_trace_gpus = 64;
constexpr int64_t most_trace_amount = 1'000'000'000;
constexpr int64_t latest_trace_second = 10'000'000'000;

struct TraceNode {
  int64_t cpu_milli = 0;
  int64_t memory_mib = 0;
  int64_t gpus = 0;
  std::string model;
  std::string name;  ///< A node without a name is given one.

  bool operator==(const TraceNode&) const = default;
};

struct TracePod {
  std::string name;
  int64_t cpu_milli = 0;
  int64_t memory_mib = 0;
  int64_t gpus = 0;
  int64_t gpu_milli = 0;            ///< The pod takes this much of each GPU.
  std::vector<std::string> models;  ///< A pod that names no model takes any.
  int64_t created = 0;              ///< In seconds, as is the next.
  int64_t duration = 0;

  int64_t demand() const { return gpus * gpu_milli; }
  bool operator==(const TracePod&) const = default;
};

struct Trace {
  std::vector<TraceNode> nodes;
  std::vector<TracePod> pods;

  /// Returns thousandths of a GPU.
  int64_t capacity() const;
};

int64_t gpus_of(std::span<const TraceNode> nodes);

/// Splits a list of GPU models that has `|` between them.
std::vector<std::string> models_in(std::string_view list);

enum class TraceTimes : uint8_t { Ignored, Needed };
/// Names that are kept must differ.
enum class NodeNames : uint8_t { Ignored, Kept };

/// Each throws InputError, also if the file has no GPU at all. Errors speak of `name`.
std::vector<TraceNode> parse_trace_nodes(std::string_view name, std::string bytes,
                                         NodeNames names = NodeNames::Ignored);
std::vector<TracePod> parse_trace_pods(std::string_view name, std::string bytes, TraceTimes times);

}  // namespace scoria::host
