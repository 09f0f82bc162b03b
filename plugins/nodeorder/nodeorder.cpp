#include <cmath>

#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

struct Weights {
  double least;
  double most;
  double balanced;

  double sum() const { return least + most + balanced; }
};

class ResourceScore : public NodeScore {
 public:
  ResourceScore(Host host, Weights weights, Amounts request)
      : cluster_(host.cluster()),
        weights_(weights),
        cpu_(request[SCORIA_CPU]),
        memory_(request[SCORIA_MEMORY]) {}

  void score(std::span<const uint32_t> nodes, std::span<int32_t> scores) const override {
    const double scale = 1 / weights_.sum();
    for (size_t i = 0; i < nodes.size(); ++i) {
      const double cpu = fill(nodes[i], SCORIA_CPU, cpu_, nominal_cpu);
      const double memory = fill(nodes[i], SCORIA_MEMORY, memory_, nominal_memory);
      const double mean = (cpu + memory) / 2;
      const double balance = 1 - std::abs(cpu - memory) / 2;
      scores[i] = to_score(
          (weights_.least * (1 - mean) + weights_.most * mean + weights_.balanced * balance) * scale);
    }
  }

 private:
  // As in Kubernetes, a pod that requests nothing counts for this much, so that such pods spread out too.
  static constexpr double nominal_cpu = 100;
  static constexpr double nominal_memory = 200 << 20;

  double fill(uint32_t node, Resource resource, Quantity request, double nominal) const {
    double taken = static_cast<double>(cluster_.used[resource][node]) + static_cast<double>(request.units());
    if (!request.positive())
      taken = std::max(taken, nominal * static_cast<double>(cluster_.used[SCORIA_PODS][node] + 1));
    const auto allocatable = static_cast<double>(cluster_.allocatable[resource][node]);
    return taken < allocatable ? taken / allocatable : 1;
  }

  const Cluster& cluster_;
  Weights weights_;
  Quantity cpu_;
  Quantity memory_;
};

class NodeOrder : public Scorer {
 public:
  static Description describe() {
    return {.id = "nodeorder",
            .summary = "Scores nodes by their cpu and memory, as a weighted mean of three preferences",
            .arguments = {
                {"least_requested", SCORIA_ARGUMENT_NUMBER, "1", "Weight for emptier nodes",
                 "leastrequested.weight"},
                {"most_requested", SCORIA_ARGUMENT_NUMBER, "0", "Weight for fuller nodes",
                 "mostrequested.weight"},
                {"balanced", SCORIA_ARGUMENT_NUMBER, "1", "Weight for nodes whose cpu and memory fill evenly",
                 "balancedresource.weight"},
            }};
  }

  NodeOrder(Host host, Value arguments)
      : host_(host),
        weights_{number_between(arguments, "least_requested", 0, 1000),
                 number_between(arguments, "most_requested", 0, 1000),
                 number_between(arguments, "balanced", 0, 1000)} {}

  bool sign_score(const Pod& /*pod*/, Signature /*signature*/) override { return weights_.sum() > 0; }

  std::unique_ptr<NodeScore> prepare_score(const Pod& pod) override {
    return std::make_unique<ResourceScore>(host_, weights_, pod.request);
  }

 private:
  Host host_;
  Weights weights_;
};

}  // namespace

SCORIA_EXPORT(NodeOrder)
