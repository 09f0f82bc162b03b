#include <map>

#include "budget.hpp"
#include "scoria/kit/forbidden_kinds.hpp"
#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

class DisruptionBudgets : public VictimGuard, public ObjectObserver, public PlacementObserver {
 public:
  static Description describe() {
    return {.id = "pdb", .summary = "Never evicts more than a PodDisruptionBudget allows"};
  }

  DisruptionBudgets(Host host, Value /*arguments*/) : host_(host) {}

  std::span<const scoria_api_kind> kinds() const override {
    static constexpr scoria_api_kind kind{SCORIA_STR("policy/v1"), SCORIA_STR("PodDisruptionBudget"),
                                          SCORIA_STR("poddisruptionbudgets")};
    return {&kind, 1};
  }

  void observe_object(const scoria_object_args& change) override {
    const std::string namespace_name(text(change.namespace_name));
    const std::string name(text(change.name));
    Budgets& budgets = by_namespace_[namespace_name];
    if (change.object != nullptr) {
      budgets[name].update(change.object);
    } else if (budgets.erase(name); budgets.empty()) {
      by_namespace_.erase(namespace_name);
    }
  }

  void observe_access(const scoria_access_args& access) override { forbidden_.observe(*this, access); }

  void observe_placement(const scoria_placement_args& placement) override {
    const bool evicted = placement.event == SCORIA_POD_EVICTED;
    if (by_namespace_.empty() || (placement.trial == 0 && !evicted)) return;
    // By now a victim is terminating, and its trial has debited the budgets that it counted in.
    Pod as_before = *placement.pod;
    if (evicted) as_before.terminating = 0;
    for (auto& [name, budget] : budgets_of(as_before)) {
      if (!budget.counts(as_before)) continue;
      if (evicted) {
        budget.note_eviction(as_before, host_.cluster().now);
      } else {
        budget.note_trial(as_before, placement.event == SCORIA_POD_UNPLACED ? 1 : -1);
      }
    }
  }

  Objection permit(const scoria_victim_args& eviction) override {
    if (Objection objection = forbidden_.objection()) return objection;
    const std::span<const Pod* const> pods(eviction.pods, eviction.count);
    for (auto& entry : budgets_of(*pods.front())) {
      Budget& budget = entry.second;
      Headcount wanted;
      for (const Pod* pod : pods) {
        if (is_about_to_borrow(eviction, *pod) && budget.covers(*pod))
          return concat("PodDisruptionBudget ", entry.first, " may not allow it later");
        if (budget.counts(*pod)) wanted.add(*pod);
      }
      if (wanted.ready + wanted.unready == 0) continue;
      if (budget.allows(wanted, host_.cluster().now, [&] { return running(budget, *pods.front()); }))
        continue;
      if (const std::optional<int64_t> credit = budget.next_credit()) host_.retry_at(*credit);
      return concat("PodDisruptionBudget ", entry.first, " does not allow it",
                    budget.past_limit()
                        ? concat(", and covers its whole namespace because its selector has more than ",
                                 Budget::most_requirements, " requirements")
                        : "");
    }
    return std::nullopt;
  }

 private:
  using Budgets = std::map<std::string, Budget>;

  /// The host asks before it lends reserved room, when nobody knows what the budget will allow at the end.
  bool is_about_to_borrow(const scoria_victim_args& eviction, const Pod& pod) const {
    return host_.has_upkeep() && eviction.kind == SCORIA_EVICT_BORROWER && !Value(pod.spec)["nodeName"] &&
           pod.scheduled == host_.cluster().now;
  }

  Budgets& budgets_of(const Pod& pod) {
    const auto found = by_namespace_.find(text(pod.namespace_name));
    return found == by_namespace_.end() ? none_ : found->second;
  }

  Headcount running(const Budget& budget, const Pod& neighbour) const {
    Headcount count;
    for (const Node* node : std::span(host_.cluster().nodes, host_.cluster().node_count)) {
      if (node == nullptr) continue;
      for (const Pod* pod : pods_on(*node)) {
        if (text(pod->namespace_name) == text(neighbour.namespace_name) && budget.counts(*pod))
          count.add(*pod);
      }
    }
    return count;
  }

  Host host_;
  std::map<std::string, Budgets, std::less<>> by_namespace_;
  Budgets none_;
  ForbiddenKinds forbidden_;
};

}  // namespace

SCORIA_EXPORT(DisruptionBudgets)
