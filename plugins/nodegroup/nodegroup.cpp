#include "group_policy.hpp"
#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

std::string_view group_of(const Node& node) {
  return Value(node.labels)["volcano.sh/nodegroup-name"].text();
}

class GroupFilter : public NodeFilter {
 public:
  GroupFilter(Host host, GroupPolicy policy, bool strict, const Pod& pod)
      : host_(host),
        policy_(std::move(policy)),
        strict_(strict),
        queue_(text(pod.job->queue->name)),
        request_(Amounts(pod.request)) {}

  bool is_volatile() const override { return !policy_.limits.empty(); }

  void filter(std::span<const uint32_t> nodes, std::span<Reason> reasons) const override {
    const std::vector<std::string_view> full = full_groups();
    for (size_t i = 0; i < nodes.size(); ++i) {
      const std::string_view group = group_of(host_.node(nodes[i]));
      reasons[i] = verdict(group);
      if (reasons[i] == 0 && std::ranges::count(full, group) > 0) reasons[i] = full_;
    }
  }

 private:
  Reason verdict(std::string_view group) const {
    if (!policy_.readable) return unreadable_;
    if (group.empty()) return !strict_ && policy_.affinity.empty() ? Reason{0} : ungrouped_;
    return policy_.affinity.allows(group) ? Reason{0} : foreign_;
  }

  /// Those in which the pod would take its queue over a limit.
  std::vector<std::string_view> full_groups() const {
    std::vector<std::string_view> full;
    for (const auto& [group, limit] : policy_.limits) {
      const Resources used = used_in(group);
      const auto exceeded = [&](Amount most) {
        return request_[most.resource].positive() &&
               used[most.resource] + request_[most.resource] > most.quantity;
      };
      if (std::any_of(limit.begin(), limit.end(), exceeded)) full.push_back(group);
    }
    return full;
  }

  Resources used_in(std::string_view group) const {
    Resources used;
    for (const Node* node : std::span(host_.cluster().nodes, host_.cluster().node_count)) {
      if (node == nullptr || group_of(*node) != group) continue;
      for (const Pod* pod : pods_on(*node)) {
        if (pod->job != nullptr && text(pod->job->queue->name) == queue_) used.add(Amounts(pod->request));
      }
    }
    return used;
  }

  Host host_;
  GroupPolicy policy_;
  bool strict_;
  std::string queue_;
  Resources request_;
  // A new policy invalidates the filter, so no reason has to wait for an object.
  Reason unreadable_ = host_.reason(concat("ruled out by the queue's unreadable ", GroupPolicy::limits_key),
                                    SCORIA_CURED_BY_NODE);
  Reason ungrouped_ = host_.reason("in no node group", SCORIA_CURED_BY_NODE);
  Reason foreign_ = host_.reason("outside the queue's node groups", SCORIA_CURED_BY_NODE);
  Reason full_ =
      host_.crowding_reason("in a node group where the queue is at its limit", SCORIA_CURED_BY_DEPARTURE);
};

class GroupScore : public NodeScore {
 public:
  GroupScore(Host host, GroupAffinity affinity, bool ordered)
      : host_(host), affinity_(std::move(affinity)), ordered_(ordered) {}

  void score(std::span<const uint32_t> nodes, std::span<int32_t> scores) const override {
    for (size_t i = 0; i < nodes.size(); ++i)
      scores[i] = to_score(affinity_.liking(group_of(host_.node(nodes[i])), ordered_));
  }

 private:
  Host host_;
  GroupAffinity affinity_;
  bool ordered_;
};

class NodeGroups : public Predicate, public Scorer, public ObjectObserver {
 public:
  static Description describe() {
    return {.id = "nodegroup",
            .summary = "Keeps each queue's pods to the node groups that its affinity names",
            .arguments = {{"strict", SCORIA_ARGUMENT_BOOLEAN, "true",
                           "Keep even a queue without affinity off the nodes that are in no group", "strict"},
                          {"preferred_order", SCORIA_ARGUMENT_BOOLEAN, "false",
                           "Score earlier preferred groups higher", "enablePreferredOrder"},
                          {"inherit", SCORIA_ARGUMENT_BOOLEAN, "true",
                           "A queue without affinity has that of its nearest ancestor", "enableHierarchy"}},
            .implements = {SCORIA_RULE_NODE_GROUPS}};
  }

  NodeGroups(Host host, Value arguments)
      : host_(host),
        strict_(arguments["strict"].boolean() == true),
        ordered_(arguments["preferred_order"].boolean() == true),
        inherit_(arguments["inherit"].boolean() == true) {}

  std::span<const scoria_api_kind> kinds() const override {
    static constexpr scoria_api_kind kind{SCORIA_STR("scheduling.volcano.sh/v1beta1"), SCORIA_STR("Queue"),
                                          SCORIA_STR("queues")};
    return {&kind, 1};
  }

  void observe_object(const scoria_object_args& change) override {
    const std::string name(text(change.name));
    GroupPolicy policy(host_, change.object);
    if (policy != own_policy(name)) host_.invalidate();
    if (change.object == nullptr) {
      policies_.erase(name);
    } else {
      policies_[name] = std::move(policy);
    }
  }

  bool sign_filter(const Pod& pod, Signature signature) override { return sign_score(pod, signature); }

  bool sign_score(const Pod& pod, Signature signature) override {
    signature.add_text(text(pod.job->queue->name));
    return true;
  }

  std::unique_ptr<NodeFilter> prepare_filter(const Pod& pod) override {
    return std::make_unique<GroupFilter>(host_, policy_of(pod), strict_, pod);
  }

  std::unique_ptr<NodeScore> prepare_score(const Pod& pod) override {
    return std::make_unique<GroupScore>(host_, policy_of(pod).affinity, ordered_);
  }

 private:
  GroupPolicy own_policy(std::string_view queue) const {
    const auto found = policies_.find(queue);
    return found == policies_.end() ? GroupPolicy() : found->second;
  }

  GroupPolicy policy_of(const Pod& pod) const {
    GroupPolicy policy = own_policy(text(pod.job->queue->name));
    std::string ancestor = policy.parent;
    // The count ends a cycle of parents.
    for (size_t steps = 0; inherit_ && policy.affinity.empty() && steps <= policies_.size(); ++steps) {
      const GroupPolicy above = own_policy(ancestor.empty() ? "root" : ancestor);
      policy.affinity = above.affinity;
      if (ancestor.empty()) break;
      ancestor = above.parent;
    }
    return policy;
  }

  Host host_;
  bool strict_;
  bool ordered_;
  bool inherit_;
  std::map<std::string, GroupPolicy, std::less<>> policies_;
};

}  // namespace

SCORIA_EXPORT(NodeGroups)
