#include <array>

#include "choice.hpp"
#include "hypernode_tree.hpp"
#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

constexpr std::array hypernode_kind = {
    scoria_api_kind{to_abi("topology.volcano.sh/v1alpha1"), to_abi("HyperNode"), to_abi("hypernodes")}};

Value group_spec(const Job& job) {
  return Value(job.object)["spec"];
}

Value subgroup_topology(const Job& job, uint32_t subgroup) {
  if (subgroup == SCORIA_NO_SUBGROUP) return {};
  return group_spec(job)["subGroupPolicy"].at(job.subgroups[subgroup].policy)["networkTopology"];
}

Limit limit_of(const Job& job, uint32_t subgroup, const Tree& tree) {
  Limit limit;
  if (subgroup != SCORIA_NO_SUBGROUP) {
    limit.read(subgroup_topology(job, subgroup), tree);
  } else if (const Value topology = group_spec(job)["networkTopology"]) {
    limit.read(topology, tree);
  } else {
    for (const Pod* pod : pods_of(job)) limit.read(*pod);
  }
  return limit;
}

/// Pods that are leaving, or whose node has gone, hold nobody back.
std::optional<uint32_t> anchor_of(const Job& job, uint32_t subgroup, const Tree& tree) {
  std::optional<uint32_t> anchor;
  for (const Pod* pod : pods_of(job)) {
    if (subgroup != SCORIA_NO_SUBGROUP && pod->subgroup != subgroup) continue;
    if (pod->node == nullptr || pod->node->object == nullptr || pod->terminating != 0) continue;
    const uint32_t home = tree.homes[pod->node->index];
    anchor = anchor ? tree.meet(*anchor, home) : home;
  }
  return anchor;
}

std::string remark_on(const Tree& tree) {
  if (tree.problems.empty()) return "";
  const size_t others = tree.problems.size() - 1;
  return concat("part of the network is left out: ", tree.problems.front(),
                others > 0 ? concat(", and ", others, " more") : "");
}

class NetworkTopologyAware : public DomainRule, public ObjectObserver {
 public:
  static Description describe() {
    return {.id = "network-topology-aware",
            .summary = "Keeps a job, and each of its subgroups, close together in the network",
            .arguments = {{"node_labels", SCORIA_ARGUMENT_LIST, "[]",
                           "The node labels that make the tiers, lowest first, in place of HyperNodes"}},
            .implements = {SCORIA_RULE_NETWORK_TOPOLOGY}};
  }

  NetworkTopologyAware(Host host, Value arguments) : host_(host) {
    for (const Value key : arguments["node_labels"]) {
      if (key.kind() != SCORIA_STRING || key.text().empty() || std::ranges::count(labels_, key.text()) > 0)
        throw BadArgument("node_labels", "must list label keys, each once");
      labels_.emplace_back(key.text());
    }
  }

  std::span<const scoria_api_kind> kinds() const override {
    return std::span(hypernode_kind).first(labels_.empty() ? 1 : 0);
  }

  void observe_object(const scoria_object_args& change) override {
    const std::string problem = hypernodes_.observe(text(change.name), change.object);
    tree_ = nullptr;
    if (!problem.empty()) throw Refusal(problem);
  }

  bool confines(const Pod& pod) override {
    return group_spec(*pod.job)["networkTopology"] || subgroup_topology(*pod.job, pod.subgroup) ||
           asks_for_topology(pod);
  }

  bool domains(scoria_domain_args& request) override {
    const Tree& tree = fresh_tree();
    remark_ = remark_on(tree);
    try {
      if (!offer_domains(request, tree)) return false;
    } catch (const Refusal& refusal) {
      throw Refusal(concat(refusal.what(), remark_.empty() ? "" : "; ", remark_));
    }
    request.limit = to_abi(limit_words_);
    request.remark = to_abi(remark_);
    return true;
  }

 private:
  bool offer_domains(const scoria_domain_args& request, const Tree& tree) {
    const Job& job = *request.job;
    const Limit limit = limit_of(job, request.subgroup, tree);
    if (!limit.asked) return false;
    const std::optional<uint32_t> anchor = anchor_of(job, request.subgroup, tree);
    if (!limit.tier) {
      limit_words_.clear();
      return Choice(host_.cluster(), tree, request, limit, anchor).offer();
    }
    const std::string whose =
        request.subgroup == SCORIA_NO_SUBGROUP
            ? "the job's placed pods"
            : concat("the placed pods of subgroup ", job.subgroups[request.subgroup].name);
    limit_words_ = concat(labels_.empty() ? "HyperNode" : "domain", " up to tier ", *limit.tier);
    if (anchor && !limit.allows(tree.branches[*anchor]))
      throw Refusal(concat("no ", limit_words_, " holds all ", whose));
    if (anchor) limit_words_ += concat(" around ", whose);
    if (!Choice(host_.cluster(), tree, request, limit, anchor).offer())
      throw Refusal(concat("no ", limit_words_, " has any nodes"));
    return true;
  }

  /// It is built only when a job asks, so a cluster without such jobs pays nothing for it.
  const Tree& fresh_tree() {
    const Cluster& cluster = host_.cluster();
    if (tree_ != nullptr && node_revision_ == cluster.node_revision) return *tree_;
    node_revision_ = cluster.node_revision;
    if (!labels_.empty()) label_tree_ = tree_of_labels(cluster, labels_);
    tree_ = labels_.empty() ? &hypernodes_.refresh(cluster) : &label_tree_;
    for (const std::string& problem : tree_->problems) {
      if (!warned_of_.contains(problem)) host_.warn(problem);
    }
    warned_of_ = {tree_->problems.begin(), tree_->problems.end()};
    return *tree_;
  }

  Host host_;
  std::vector<std::string> labels_;
  HyperNodeTree hypernodes_;
  Tree label_tree_;
  const Tree* tree_ = nullptr;  ///< One of those two, or null if a HyperNode has changed.
  uint64_t node_revision_ = 0;
  std::set<std::string> warned_of_;
  std::string limit_words_;
  std::string remark_;
};

}  // namespace

SCORIA_EXPORT(NetworkTopologyAware)
