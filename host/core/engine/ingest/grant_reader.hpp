// Reads what a bound pod holds from its annotations, which its owner can edit, and from its limits, which
// nobody can.
#pragma once

#include "core/engine/state/engine_context.hpp"

namespace scoria::host {

class GrantReader {
 public:
  explicit GrantReader(EngineContext& context) : context_(context) {}

  /// The pod holds at least what its limits ask. If its record does not say on which cards, the allocation
  /// closes that chip on the node. A record that was found sound is checked again only if `cards_changed`.
  Allocation allocation_of(Pod& pod, PodState state, Node& node, bool cards_changed);

 private:
  RecordState check(const Pod& pod, const Inventory& inventory);
  bool has_only_lost_cards(const Pod& pod, const Inventory& inventory, size_t skipped) const;
  void propose_on_idle_cards(const Pod& pod, const Inventory& inventory);
  void warn(const Pod& pod, const Inventory& inventory, RecordState found, const Status& decoded);

  EngineContext& context_;
  std::vector<ChipIndex> chips_;
  Proposal recorded_;
  Proposal asked_;      ///< What the backend would grant the pod on idle cards. Empty if it would not.
  size_t unnamed_ = 0;  ///< How many devices the record lacks, by the last check.
};

}  // namespace scoria::host
