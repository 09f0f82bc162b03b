#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

struct Term {
  Resource resource;
  double weight;
  Quantity request;
};

class Fullness : public NodeScore {
 public:
  Fullness(Host host, std::vector<Term> terms) : cluster_(host.cluster()), terms_(std::move(terms)) {
    double sum = 0;
    for (const Term& term : terms_) sum += term.weight;
    for (Term& term : terms_) term.weight /= sum;
  }

  void score(std::span<const uint32_t> nodes, std::span<int32_t> scores) const override {
    for (size_t i = 0; i < nodes.size(); ++i) {
      double fullness = 0;
      for (const Term& term : terms_) {
        const Quantity allocatable(cluster_.allocatable[term.resource][nodes[i]]);
        const Quantity taken = Quantity(cluster_.used[term.resource][nodes[i]]) + term.request;
        if (allocatable.positive()) fullness += term.weight * taken.fraction_of(allocatable);
      }
      scores[i] = to_score(fullness);
    }
  }

 private:
  const Cluster& cluster_;
  std::vector<Term> terms_;
};

class Binpack : public Scorer {
 public:
  static Description describe() {
    return {.id = "binpack",
            .summary = "Prefers the node that would be fullest in the resources that the pod requests",
            .arguments = {{"resources", SCORIA_ARGUMENT_TABLE, R"({"cpu": 1, "memory": 1})",
                           "The resources that count, each with its weight", "binpack.resources"}}};
  }

  Binpack(Host host, Value arguments) : host_(host) {
    for (const Value entry : arguments["resources"]) {
      const std::optional<double> weight = entry.kind() == SCORIA_NUMBER ? entry.number() : std::nullopt;
      const bool in_range = weight && *weight >= 0 && *weight <= 1000;
      if (!in_range) {
        throw BadArgument("resources",
                          concat("the weight of ", entry.key(), " must be a number from 0 to 1000"));
      }
      if (*weight > 0) weighted_.push_back({host.resource(entry.key()), *weight});
    }
  }

  bool sign_score(const Pod& /*pod*/, Signature /*signature*/) override { return true; }

  std::unique_ptr<NodeScore> prepare_score(const Pod& pod) override {
    std::vector<Term> terms;
    for (Term term : weighted_) {
      term.request = Amounts(pod.request)[term.resource];
      if (term.request.positive()) terms.push_back(term);
    }
    return terms.empty() ? nullptr : std::make_unique<Fullness>(host_, std::move(terms));
  }

 private:
  Host host_;
  std::vector<Term> weighted_;
};

}  // namespace

SCORIA_EXPORT(Binpack)
