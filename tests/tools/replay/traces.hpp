// Made-up traces. Their nodes and pods are on purpose unlike those of the public one.
#pragma once

#include "base/rng.hpp"
#include "tools/replay/trace.hpp"

namespace scoria::host {

/// 340 GPUs.
inline std::vector<TraceNode> made_up_nodes() {
  std::vector<TraceNode> nodes;
  nodes.insert(nodes.end(), 24, {56'000, 400'000, 8, "big"});
  nodes.insert(nodes.end(), 25, {40'000, 150'000, 4, "mid"});
  nodes.insert(nodes.end(), 24, {10'000, 90'000, 2, "small"});
  return nodes;
}

/// A type that is listed twice comes twice as often.
using PodMix = std::vector<TracePod>;

inline TracePod pod_type(int64_t cores, int64_t gib, int64_t gpus, int64_t milli,
                         std::vector<std::string> models = {}) {
  return {.cpu_milli = cores * 1000,
          .memory_mib = gib * 1024,
          .gpus = gpus,
          .gpu_milli = milli,
          .models = std::move(models)};
}

inline PodMix serving_mix() {
  return {pod_type(1, 8, 1, 125),   pod_type(2, 6, 1, 333),   pod_type(4, 12, 1, 333),
          pod_type(3, 20, 1, 400),  pod_type(6, 16, 1, 600),  pod_type(2, 30, 1, 667),
          pod_type(9, 30, 1, 1000), pod_type(4, 24, 1, 1000), pod_type(3, 8, 0, 0)};
}

inline PodMix training_mix() {
  return {pod_type(3, 24, 1, 1000),  pod_type(11, 40, 1, 1000),  pod_type(6, 30, 1, 1000),
          pod_type(8, 20, 1, 750),   pod_type(1, 10, 1, 250),    pod_type(5, 10, 1, 550),
          pod_type(12, 64, 2, 1000), pod_type(24, 120, 4, 1000), pod_type(4, 16, 0, 0)};
}

/// Adds pods until they ask for so many more GPUs. One comes every 10 seconds, and runs for `mean_duration`.
inline void draw_pods(Trace& trace, const PodMix& mix, int64_t gpus, uint64_t seed,
                      size_t mean_duration = 1) {
  Rng rng(seed);
  for (int64_t demand = 0; demand < gpus * milli_per_gpu; demand += trace.pods.back().demand()) {
    TracePod pod = mix[rng.below(mix.size())];
    pod.name = std::to_string(trace.pods.size());
    pod.created = 10 * std::ssize(trace.pods);
    pod.duration = static_cast<int64_t>(rng.below(2 * mean_duration));
    trace.pods.push_back(std::move(pod));
  }
}

}  // namespace scoria::host
