#include <cmath>

#include "preferences.hpp"
#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

struct Weights {
  double least;
  double most;
  double balanced;
  double node_affinity;
  double pod_affinity;
  double spread;
  double taints;
  double images;

  double of_resources() const { return least + most + balanced; }
};

class ResourceUse {
 public:
  ResourceUse(Host host, Amounts request)
      : cluster_(host.cluster()), cpu_(request[SCORIA_CPU]), memory_(request[SCORIA_MEMORY]) {}

  double weighted_sum(uint32_t node, const Weights& weights) const {
    const double cpu = fill(node, SCORIA_CPU, cpu_, nominal_cpu);
    const double memory = fill(node, SCORIA_MEMORY, memory_, nominal_memory);
    const double mean = (cpu + memory) / 2;
    const double balance = 1 - std::abs(cpu - memory) / 2;
    return weights.least * (1 - mean) + weights.most * mean + weights.balanced * balance;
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
  Quantity cpu_;
  Quantity memory_;
};

/// Most nodes lack one or both, and then their objects need not be read for every pod.
struct Traits {
  static Traits of(const Node& node) {
    return {!Value(node.object)["status"]["images"].empty(), !Value(node.spec)["taints"].empty()};
  }

  bool has_images = false;
  bool has_taints = false;
};

/// The weighted mean of resource use and the preferences that the pod states. Images and taints then move
/// that only on the nodes that have them.
class Ranking : public NodeScore {
 public:
  Ranking(Host host, Surroundings& surroundings, NodeMemo<Traits>& traits, std::vector<double>& sums,
          const Weights& weights, const Pod& pod)
      : host_(host),
        traits_(traits),
        sums_(sums),
        weights_(weights),
        resources_(host, pod.request),
        images_(pod),
        tolerations_(Value(pod.spec)["tolerations"]) {
    if (weights.node_affinity > 0 && !preferred_terms(pod, "nodeAffinity").empty())
      prefer(std::make_unique<NodePreference>(host, pod), weights.node_affinity);
    const size_t local = preferences_.size();
    if (weights.pod_affinity > 0 && PodPreference::concerns(pod))
      prefer(std::make_unique<PodPreference>(surroundings, pod), weights.pod_affinity);
    if (Spread spread(surroundings, pod, Spread::Kind::Soft); weights.spread > 0 && !spread.empty())
      prefer(std::make_unique<SpreadPreference>(std::move(spread)), weights.spread);
    volatile_ = preferences_.size() > local;
  }

  bool is_volatile() const override { return volatile_; }

  void score(std::span<const uint32_t> nodes, std::span<int32_t> scores) const override {
    sums_.resize(nodes.size());
    for (size_t i = 0; i < nodes.size(); ++i) sums_[i] = resources_.weighted_sum(nodes[i], weights_);
    for (const auto& [preference, weight] : preferences_) preference->add(nodes, weight, sums_);
    for (size_t i = 0; i < nodes.size(); ++i) {
      const double mean = total_ > 0 ? sums_[i] * (1 / total_) : 0;
      // Without resource use the mean is often 0, and a taint still needs something to divide.
      scores[i] = to_score(adjusted(weights_.of_resources() > 0 ? mean : (1 + mean) / 2, nodes[i]));
    }
  }

 private:
  void prefer(std::unique_ptr<Preference> preference, double weight) {
    preferences_.emplace_back(std::move(preference), weight);
    total_ += weight;
  }

  double adjusted(double mean, uint32_t index) const {
    const Traits traits = traits_.get(index, Traits::of);
    const Node& node = host_.node(index);
    if (weights_.images > 0 && traits.has_images)
      mean += (1 - mean) * images_.fraction_on(node) * weights_.images / (weights_.images + total_);
    if (!traits.has_taints) return mean;
    return mean / (1 + weights_.taints * tolerations_.count_deterrents(Value(node.spec)["taints"]));
  }

  Host host_;
  NodeMemo<Traits>& traits_;
  std::vector<double>& sums_;
  Weights weights_;
  ResourceUse resources_;
  Images images_;
  Tolerations tolerations_;
  std::vector<std::pair<std::unique_ptr<Preference>, double>> preferences_;
  double total_ = weights_.of_resources();
  bool volatile_ = false;
};

class NodeOrder : public Scorer, public ObjectObserver, public PlacementObserver {
 public:
  static Description describe() {
    return {.id = "nodeorder",
            .summary = "Scores nodes by their cpu and memory, and by what the pod prefers",
            .arguments = {
                {"least_requested", SCORIA_ARGUMENT_NUMBER, "1", "Weight for emptier nodes",
                 "leastrequested.weight"},
                {"most_requested", SCORIA_ARGUMENT_NUMBER, "0", "Weight for fuller nodes",
                 "mostrequested.weight"},
                {"balanced", SCORIA_ARGUMENT_NUMBER, "1", "Weight for nodes whose cpu and memory fill evenly",
                 "balancedresource.weight"},
                {"node_affinity", SCORIA_ARGUMENT_NUMBER, "2", "Weight for preferred node affinity",
                 "nodeaffinity.weight"},
                {"pod_affinity", SCORIA_ARGUMENT_NUMBER, "2",
                 "Weight for preferred pod affinity and anti-affinity", "podaffinity.weight"},
                {"topology_spread", SCORIA_ARGUMENT_NUMBER, "2",
                 "Weight for ScheduleAnyway spread constraints", "podtopologyspread.weight"},
                {"taints", SCORIA_ARGUMENT_NUMBER, "3", "Weight against untolerated PreferNoSchedule taints",
                 "tainttoleration.weight"},
                {"image_locality", SCORIA_ARGUMENT_NUMBER, "1", "Weight for nodes that have the pod's images",
                 "imagelocality.weight"},
            }};
  }

  NodeOrder(Host host, Value arguments) : host_(host) {
    const auto weight = [arguments](std::string_view name) {
      return number_between(arguments, name, 0, 1000);
    };
    weights_ = {weight("least_requested"), weight("most_requested"), weight("balanced"),
                weight("node_affinity"),   weight("pod_affinity"),   weight("topology_spread"),
                weight("taints"),          weight("image_locality")};
  }

  std::span<const scoria_api_kind> kinds() const override { return {&Namespaces::kind, 1}; }
  void observe_object(const scoria_object_args& change) override { surroundings_.observe_namespace(change); }
  void observe_placement(const scoria_placement_args& placement) override {
    surroundings_.observe_placement(placement);
  }

  bool sign_score(const Pod& pod, Signature signature) override {
    signature.add(preferred_terms(pod, "nodeAffinity"));
    signature.add(Value(pod.spec)["tolerations"]);
    PodPreference::sign(pod, signature);
    Spread::sign(pod, Spread::Kind::Soft, surroundings_.namespaces(), signature);
    if (weights_.images > 0) {
      const Images images(pod);
      for (const std::string& name : images.names()) signature.add_text(name);
    }
    return true;
  }

  std::unique_ptr<NodeScore> prepare_score(const Pod& pod) override {
    return std::make_unique<Ranking>(host_, surroundings_, traits_, sums_, weights_, pod);
  }

 private:
  Host host_;
  Weights weights_{};
  Surroundings surroundings_{host_};
  NodeMemo<Traits> traits_{host_.cluster()};
  std::vector<double> sums_;  ///< One for all shapes, since there can be as many of those as pods.
};

}  // namespace

SCORIA_EXPORT(NodeOrder)
