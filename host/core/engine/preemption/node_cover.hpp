// Works out which units should leave a node for one more pod, by the node's sums and by each card's.
#pragma once

#include "core/engine/preemption/cover_search.hpp"

namespace scoria::host {

struct Cover {
  std::vector<VictimUnit> units;
  Harm harm;
};

/// Lone pods of one queue can stand in for each other, and so can the pods of one job.
uintptr_t likeness_of(const VictimUnit& unit);

class NodeCover {
 public:
  explicit NodeCover(const Cluster& cluster) : cluster_(cluster) {}

  /// The footprint is of one shape. Pods that leave soon count as gone.
  void look_at(const Footprint& footprint, const Node& node);
  /// The resources that the pod may lack there.
  ResourceMask lacking() const;
  bool has_leaving_pods() const { return has_leaving_pods_; }

  /// The units are in order of harm. The cover has none if the sums ask for none. The result lasts until the
  /// next call.
  const Cover* find(std::span<const VictimUnit> units, int64_t most_accelerators);

 private:
  /// The cards of one chip that the pod needs.
  struct CardNeed {
    ChipIndex chip;
    const Ask* ask;
    int64_t cards;
  };

  template <typename Freed>
  bool complete(Cover& cover, Room room, std::span<const VictimUnit> units, const Freed& freed_by);
  bool cover_node(Cover& cover, std::span<const VictimUnit> units);
  bool cover_cards(Cover& cover, const CardNeed& need, std::span<const VictimUnit> units);
  int64_t cards_free(const Cover& cover, const CardNeed& need) const;
  Room room_on_card(const CardNeed& need, uint32_t card) const;
  Sums freed_on_card(const VictimUnit& unit, ChipIndex chip, uint32_t card) const;

  const Cluster& cluster_;
  const Footprint* footprint_ = nullptr;
  const Node* node_ = nullptr;
  Room room_;
  bool has_leaving_pods_ = false;
  int64_t most_accelerators_ = any_accelerators;
  std::vector<CardNeed> card_needs_;
  CoverSearch search_;
  Cover cover_;
  Cover best_;
};

}  // namespace scoria::host
