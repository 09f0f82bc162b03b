// Finds each pod's shape, and estimates what it will be charged.
#pragma once

#include "core/engine/state/engine_context.hpp"

namespace scoria::host {

struct NodeCache;

/// What pods that look alike to every plugin have in common.
struct Shape {
  template <typename HookType>
  struct Use {
    HookType* hook;
    PluginData prepared;
    bool is_volatile = false;
  };

  struct ChipUse {
    ChipIndex chip;
    PluginData prepared;
    Ask ask;
  };

  std::string signature;
  Resources request;
  SuppliedRequest supplied;  ///< Unless it is null, it equals `request`.
  SchedulingStatus status;   ///< Unless it is ok, no node could run such a pod.
  std::vector<Use<PredicateHook>> predicates;
  std::vector<Use<ScoreHook>> scores;
  std::vector<ChipUse> chips;
  std::vector<Use<ScoreHook>> rankers;    ///< Scores that choose its cards. They are not among `scores`.
  std::vector<ContainerKind> containers;  ///< Only if it has chips.
  bool is_volatile = false;
  /// Taking room from a node could make such a pod fit there, because its containers are fitted greedily.
  bool erratic = false;

  // Estimates of its charge, as of one version of the cards' sizes.
  Resources least_charge;
  Resources likely_charge;
  uint64_t sizes_version = 0;

  NodeCache* cache = nullptr;  ///< The node search's.
};

class Shapes {
 public:
  explicit Shapes(EngineContext& context) : context_(context), sizes_(context.cluster.chips.size()) {}

  /// The shape is also kept in pod.shape. Reset that when the pod or its job changes.
  const std::shared_ptr<Shape>& of(Pod& pod);

  /// The pod's allocation while it is pending.
  Allocation pending(Pod& pod) {
    const Shape& shape = *of(pod);
    return {.state = PodState::Pending, .charge = shape.likely_charge, .request = shape.supplied};
  }

  void discard_all();

  /// A percentage of a card is estimated from the sizes that the cluster has.
  void post_sizes(const Inventory& inventory, Sign sign);

  /// Whether some likely_charge has changed since this was last asked.
  bool take_new_estimates() { return std::exchange(new_estimates_, false); }

 private:
  std::shared_ptr<Shape> find_or_make(Pod& pod);
  Status sign(const Pod& pod);
  std::shared_ptr<Shape> make(const Pod& pod);
  Status prepare_chips(const Pod& pod, Shape& shape);
  void estimate(Shape& shape) const;
  void estimate_cards(Shape& shape, const Shape::ChipUse& use) const;

  struct CardSize {
    int32_t memory = 0;  ///< Both amounts are in the units that quotas count.
    int32_t cores = 0;

    auto operator<=>(const CardSize&) const = default;
  };

  EngineContext& context_;
  NameMap<std::shared_ptr<Shape>> by_signature_;
  size_t sweep_at_ = 0;

  /// How many cards of each chip have each size. A plain node counts as size 0.
  std::vector<std::map<CardSize, int>> sizes_;
  uint64_t sizes_version_ = 1;
  bool new_estimates_ = false;

  // About the pod that was last signed.
  SuppliedRequest supplied_;
  std::string signature_;
  std::vector<PredicateHook*> predicates_;
  std::vector<ScoreHook*> scores_;
  std::vector<ChipIndex> chips_;
};

/// The chips whose resources the request names, in order.
void chips_named(const ResourceTable& resources, Amounts request, std::vector<ChipIndex>& chips);

}  // namespace scoria::host
