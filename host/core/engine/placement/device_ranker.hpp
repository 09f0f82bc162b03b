// Puts a backend's proposals to the score plugins that choose cards. It remembers nothing.
#pragma once

#include "core/engine/placement/shapes.hpp"

namespace scoria::host {

class DeviceRanker {
 public:
  explicit DeviceRanker(EngineContext& context) : context_(context) {}

  /// For each of the shape's rankers, and each of these nodes that fit: its score for the node's best cards.
  const std::vector<std::vector<int32_t>>& score_nodes(const Shape& shape, std::span<const NodeIndex> nodes);

  /// As ChipHook::propose, but in the rankers' order if the pod's shape has any.
  Status propose(const Pod& pod, const Shape::ChipUse& use, const Inventory& inventory, uint32_t limit,
                 std::vector<Proposal>& proposals);

 private:
  Status candidates(const Shape& shape, const Shape::ChipUse& use, const Inventory& inventory,
                    std::vector<Proposal>& proposals) const;
  void clear_offers();
  void add_offers(const Shape& shape, const Inventory& inventory, std::span<const Proposal> proposals);
  /// Adds the offers of the inventory at this position once more, for another.
  void repeat_offers(size_t position, const Inventory& inventory);
  void rank_offers(const Shape& shape);

  EngineContext& context_;
  std::vector<Proposal> proposals_;
  std::vector<scoria_offer> offers_;
  std::vector<scoria_grant> grants_;         ///< Those of all offers, in order.
  std::vector<size_t> first_grants_;         ///< Each offer's grants begin there.
  std::vector<size_t> starts_;               ///< Where each inventory's offers begin.
  std::vector<std::vector<int32_t>> given_;  ///< The scores are indexed by ranker and offer.
  std::vector<int64_t> totals_;              ///< Each offer has one total.
  std::vector<std::vector<int32_t>> node_scores_;
};

}  // namespace scoria::host
