// The cost of reclaim, as a ratio to placing pods on an empty cluster, with the default configuration.
#include <fmt/core.h>

#include <ctime>

#include "support/test_cluster.hpp"

namespace scoria::host {
namespace {

constexpr int gpus_per_node = 8;
constexpr int rounds = 5;

struct Run {
  double seconds = 0;
  size_t placed = 0;
  size_t evicted = 0;
};

std::string cluster_yaml(int nodes, bool full) {
  constexpr std::string_view limits = "cpu: 4, memory: 16Gi, nvidia.com/gpu: 1";
  const int pods = nodes * gpus_per_node;
  const std::string half = concat("deserved: {nvidia.com/gpu: ", pods / 2, "}");
  std::string yaml = queue_yaml("borrower", half) + queue_yaml("owner", half);
  for (int i = 0; i < nodes; ++i)
    yaml += node_yaml(concat("n", i), concat("cpu: 96, memory: 1Ti, nvidia.com/gpu: ", gpus_per_node));
  for (int i = 0; i < pods; ++i) {
    if (full)
      yaml += pod_yaml(concat("old", i), limits, in_queue("borrower"), concat("nodeName: n", i % nodes));
    yaml += pod_yaml(concat("new", i), limits, in_queue("owner"));
  }
  return yaml;
}

/// Reading the manifests is not timed.
Run run_once(const std::string& yaml) {
  TestCluster cluster("extends = 'default'");
  cluster.apply(yaml);
  Simulation& simulation = cluster.simulation();
  Run run;
  const std::clock_t start = std::clock();
  while (const std::optional<Decision> decision = simulation.step()) {
    run.placed += decision->binds.size();
    run.evicted += decision->evictions.size();
    simulation.answer(*decision);
  }
  run.seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  return run;
}

Run median_run(int nodes, bool full) {
  const std::string yaml = cluster_yaml(nodes, full);
  std::vector<Run> runs(rounds);
  std::ranges::generate(runs, [&] { return run_once(yaml); });
  std::ranges::sort(runs, {}, &Run::seconds);
  const Run run = runs[rounds / 2];
  const size_t pods = static_cast<size_t>(nodes) * gpus_per_node;
  if (run.placed != (full ? pods / 2 : pods) || run.evicted != (full ? pods / 2 : 0)) {
    throw std::runtime_error(
        concat(run.placed, " pods were placed and ", run.evicted, " evicted, which is wrong"));
  }
  fmt::print("{:<8} {:>6} nodes {:>7} placed {:>7} evicted {:>8.1f} ms\n", full ? "reclaim" : "empty", nodes,
             run.placed, run.evicted, run.seconds * 1000);
  return run;
}

}  // namespace
}  // namespace scoria::host

int main() {
  using scoria::host::median_run;
  try {
    fmt::print("The engine's CPU time in process, medians of {} runs\n\n", scoria::host::rounds);
    const double empty = median_run(500, false).seconds;
    const double small = median_run(500, true).seconds;
    const double large = median_run(5000, true).seconds;
    fmt::print("\nreclaim / empty: {:.1f}x\nreclaim at ten times the size: {:.1f}x\n", small / empty,
               large / small);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "eviction_bench: %s\n", error.what());
    return 1;
  }
}
