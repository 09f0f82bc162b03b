#include "avoidance.hpp"
#include "fit.hpp"
#include "proportional.hpp"
#include "scoria/plugin.hpp"

namespace {

using namespace scoria;
using namespace scoria::strategy;

class StrategyScore : public NodeScore {
 public:
  StrategyScore(Host host, Fit fit, double fit_weight, const Avoidance& avoidance, Amounts request)
      : cluster_(host.cluster()),
        fit_(std::move(fit)),
        avoidance_(avoidance),
        fit_share_(fit_weight / (fit_weight + avoidance.weight())),
        request_(request) {}

  void score(std::span<const uint32_t> nodes, std::span<int32_t> scores) const override {
    for (size_t i = 0; i < nodes.size(); ++i) {
      scores[i] = to_score(fit_share_ * fit_.value(cluster_, nodes[i]) +
                           (1 - fit_share_) * avoidance_.value(cluster_, nodes[i], request_));
    }
  }

 private:
  const Cluster& cluster_;
  Fit fit_;
  const Avoidance& avoidance_;
  double fit_share_;
  Resources request_;
};

class ResourceStrategyFit : public Predicate, public Scorer {
 public:
  static Description describe() {
    return {.id = "resource-strategy-fit",
            .summary = "Packs or spreads each resource, and keeps room for scarce ones",
            .arguments = {{"resources", SCORIA_ARGUMENT_TABLE,
                           R"({"cpu": {"type": "LeastAllocated"}, "memory": {"type": "LeastAllocated"}})",
                           "The resources that count, each with its type and weight", "resources"},
                          {"fit_weight", SCORIA_ARGUMENT_INTEGER, "10",
                           "The weight of those resources beside that of sra", "resourceStrategyFitWeight"},
                          {"sra", SCORIA_ARGUMENT_TABLE, "{}",
                           "Prefer nodes without the scarce resources that it lists", "sra"},
                          {"proportional", SCORIA_ARGUMENT_TABLE, "{}",
                           "Keep cpu and memory free for each idle unit of the resources that it lists",
                           "proportional"}}};
  }

  ResourceStrategyFit(Host host, Value arguments)
      : host_(host),
        strategies_(read_strategies(arguments["resources"])),
        fit_weight_(number_between(arguments, "fit_weight", 0, most_weight)),
        avoidance_(host, arguments["sra"]),
        reserves_(read_reserves(host, arguments["proportional"])) {}

  bool sign_filter(const Pod& /*pod*/, Signature /*signature*/) override { return !reserves_.empty(); }

  std::unique_ptr<NodeFilter> prepare_filter(const Pod& pod) override {
    return std::make_unique<ReserveFilter>(host_, reserves_, pod.request);
  }

  bool sign_score(const Pod& pod, Signature signature) override {
    for (const std::string_view key : {type_key, weights_key}) signature.add(Value(pod.annotations)[key]);
    return fit_weight_ + avoidance_.weight() > 0;
  }

  std::unique_ptr<NodeScore> prepare_score(const Pod& pod) override {
    return std::make_unique<StrategyScore>(host_, Fit(host_, strategies_of(pod), pod.request), fit_weight_,
                                           avoidance_, pod.request);
  }

 private:
  std::vector<Strategy> strategies_of(const Pod& pod) const {
    if (Value(pod.annotations)[type_key].text().empty()) return strategies_;
    try {
      return read_own_strategies(host_, pod.annotations);
    } catch (const Refusal& problem) {
      // A preference that cannot be read is no reason to keep a pod waiting.
      host_.warn(concat("Pod ", pod.namespace_name, "/", pod.name, ": ", problem.what()));
      return {};
    }
  }

  Host host_;
  std::vector<Strategy> strategies_;
  double fit_weight_;
  Avoidance avoidance_;
  std::vector<Reserve> reserves_;
};

}  // namespace

SCORIA_EXPORT(ResourceStrategyFit)
