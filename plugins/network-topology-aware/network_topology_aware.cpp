#include <array>

#include "choice.hpp"
#include "hypernode_tree.hpp"
#include "label_tree.hpp"
#include "rack_score.hpp"
#include "rank.hpp"
#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

constexpr std::array hypernode_kind = {
    scoria_api_kind{to_abi("topology.volcano.sh/v1alpha1"), to_abi("HyperNode"), to_abi("hypernodes")}};

Value group_spec(const Job& job) {
  return Value(job.object)["spec"];
}

/// The pods of one of Kubernetes' own groups may have to share a value of this node label.
std::string_view topology_key(const Job& job) {
  return group_spec(job)["schedulingConstraints"]["topology"].at(0)["key"].text();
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

std::vector<std::string> read_label_keys(Value listed) {
  std::vector<std::string> keys;
  for (const Value key : listed) {
    if (key.kind() != SCORIA_STRING || key.text().empty() || std::ranges::count(keys, key.text()) > 0)
      throw BadArgument("node_labels", "must list label keys, each once");
    keys.emplace_back(key.text());
  }
  return keys;
}

class NetworkTopologyAware : public DomainRule,
                             public ObjectObserver,
                             public Scorer,
                             public PodOrder,
                             public PlacementObserver,
                             public BindPreparer {
 public:
  static Description describe() {
    return {.id = "network-topology-aware",
            .summary =
                "Keeps a job and each of its subgroups close together in the network, and idle racks whole",
            .arguments = {{"node_labels", SCORIA_ARGUMENT_LIST, "[]",
                           "The node labels that make the tiers, lowest first, in place of HyperNodes"}},
            .implements = {SCORIA_RULE_NETWORK_TOPOLOGY}};
  }

  NetworkTopologyAware(Host host, Value arguments)
      : host_(host),
        labels_(read_label_keys(arguments["node_labels"])),
        occupancy_(host, [this](std::string_view node) {
          return labels_.empty() ? hypernodes_.home_by_name(node) : Tree::top;
        }) {
    if (!labels_.empty()) start_tracking();
  }

  std::span<const scoria_api_kind> kinds() const override {
    return std::span(hypernode_kind).first(labels_.empty() ? 1 : 0);
  }

  void observe_object(const scoria_object_args& change) override {
    const std::string problem = hypernodes_.observe(text(change.name), change.object);
    tree_ = nullptr;
    if (!tracking_) start_tracking();
    occupancy_.withdraw();
    host_.invalidate();
    if (!problem.empty()) throw Refusal(problem);
  }

  bool confines(const Pod& pod) override {
    return group_spec(*pod.job)["networkTopology"] || subgroup_topology(*pod.job, pod.subgroup) ||
           !topology_key(*pod.job).empty() || asks_for_topology(pod);
  }

  bool domains(scoria_domain_args& request) override {
    if (const std::string_view key = topology_key(*request.job); !key.empty())
      return offer_values(request, key);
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

  int64_t pod_key(const Pod& pod) override {
    return orders_its_roles(*pod.job) ? 0 : rank_of(pod).value_or(0);
  }

  bool sign_score(const Pod& pod, Signature signature) override {
    if (labels_.empty() && hypernodes_.empty()) return false;
    // A node that has moved changes the scores of others, and no hook tells of that.
    fresh_occupancy();
    signature.add_text(weights_for(pod).name);
    return true;
  }

  std::unique_ptr<NodeScore> prepare_score(const Pod& pod) override {
    return std::make_unique<RackScore>([this]() -> const Occupancy& { return fresh_occupancy(); },
                                       weights_for(pod), wants_cards(host_, pod) ? Use::Cards : Use::Any);
  }

  void observe_placement(const scoria_placement_args& placement) override {
    if (!tracking_ || placement.trial != 0) return;
    if (placement.event == SCORIA_POD_PLACED) update(*placement.node, &Occupancy::add, *placement.pod);
    if (placement.event == SCORIA_POD_UNPLACED) update(*placement.node, &Occupancy::remove, *placement.pod);
  }

  /// This is the only word that a trial has been kept, until the bind is done.
  bool begin_bind(const Pod& pod, const Node& node) override {
    if (tracking_) update(node, &Occupancy::add, pod);
    return false;
  }
  void advance_bind(std::string_view /*uid*/, BindSteps /*steps*/) override {}
  void end_bind(std::string_view /*uid*/) override {}

 private:
  const RackWeights& weights_for(const Pod& pod) {
    if (has_preferences(pod)) return for_choosy_pods;
    if (pod.job == nullptr || !confines(pod)) return for_plain_pods;
    return wants_cards(host_, pod) ? for_confined_pods : for_confined_helpers;
  }

  /// Until there is a network, no pod is looked at.
  void start_tracking() {
    tracking_ = true;
    const Cluster& cluster = host_.cluster();
    for (const Node* node : std::span(cluster.nodes, cluster.node_count)) {
      if (node == nullptr) continue;
      for (const Pod* pod : pods_on(*node)) occupancy_.add(*pod, *node);
    }
  }

  void update(const Node& node, bool (Occupancy::*change)(const Pod&, const Node&), const Pod& pod) {
    if (!(occupancy_.*change)(pod, node) || !occupancy_.published()) return;
    fresh_occupancy();
    occupancy_.publish(fresh_tree(), node);
  }

  const Occupancy& fresh_occupancy() {
    const uint64_t revision = host_.cluster().node_revision;
    if (std::exchange(followed_revision_, revision) != revision || !occupancy_.published())
      occupancy_.follow(fresh_tree());
    return occupancy_;
  }

  bool offer_domains(const scoria_domain_args& request, const Tree& tree) {
    const Job& job = *request.job;
    const Limit limit = limit_of(job, request.subgroup, tree);
    if (!limit.asked) return false;
    const std::optional<uint32_t> anchor = anchor_of(job, request.subgroup, tree);
    if (!limit.tier) {
      limit_words_.clear();
      return Choice(host_.cluster(), tree, request, limit, anchor, &fresh_occupancy()).offer();
    }
    const std::string whose =
        request.subgroup == SCORIA_NO_SUBGROUP
            ? "the job's placed pods"
            : concat("the placed pods of subgroup ", job.subgroups[request.subgroup].name);
    limit_words_ = concat(labels_.empty() ? "HyperNode" : "domain", " up to tier ", *limit.tier);
    if (anchor && !limit.allows(tree.branches[*anchor]))
      throw Refusal(concat("no ", limit_words_, " holds all ", whose));
    if (anchor) limit_words_ += concat(" around ", whose);
    if (!Choice(host_.cluster(), tree, request, limit, anchor, &fresh_occupancy()).offer())
      throw Refusal(concat("no ", limit_words_, " has any nodes"));
    return true;
  }

  bool offer_values(scoria_domain_args& request, std::string_view key) {
    // Tenants choose the keys, so only a few trees are kept.
    constexpr size_t most_keys = 16;
    if (by_key_.size() >= most_keys && !by_key_.contains(key)) by_key_.clear();
    const Tree& tree = by_key_.try_emplace(std::string(key), std::vector{std::string(key)})
                           .first->second.refresh(host_.cluster());
    const Limit limit{.asked = true, .tier = 1};
    const std::optional<uint32_t> anchor = anchor_of(*request.job, request.subgroup, tree);
    limit_words_ = concat("value of the label ", key);
    if (anchor == Tree::top) throw Refusal(concat("the job's placed pods share no ", limit_words_));
    if (!Choice(host_.cluster(), tree, request, limit, anchor).offer())
      throw Refusal(concat("no node has the label ", key));
    request.limit = to_abi(limit_words_);
    return true;
  }

  /// It is built only when it is needed, so a burst of changes costs one pass.
  const Tree& fresh_tree() {
    const Cluster& cluster = host_.cluster();
    if (tree_ != nullptr && node_revision_ == cluster.node_revision) return *tree_;
    node_revision_ = cluster.node_revision;
    tree_ = labels_.empty() ? &hypernodes_.refresh(cluster) : &labels_.refresh(cluster);
    for (const std::string& problem : tree_->problems) {
      if (!warned_of_.contains(problem)) host_.warn(problem);
    }
    warned_of_ = {tree_->problems.begin(), tree_->problems.end()};
    return *tree_;
  }

  Host host_;
  LabelTree labels_;
  HyperNodeTree hypernodes_;
  std::map<std::string, LabelTree, std::less<>> by_key_;
  const Tree* tree_ = nullptr;  ///< One of those two, or null if a HyperNode has changed.
  uint64_t node_revision_ = 0;
  Occupancy occupancy_;
  bool tracking_ = false;
  uint64_t followed_revision_ = 0;
  std::set<std::string> warned_of_;
  std::string limit_words_;
  std::string remark_;
};

}  // namespace

SCORIA_EXPORT(NetworkTopologyAware)
