#include "core/engine/preemption/room_index.hpp"

namespace scoria::host {

int64_t RoomIndex::copies_in(std::span<const NodeIndex> nodes) {
  copies();
  int64_t sum = 0;
  for (const NodeIndex node : nodes) {
    if (const auto entry = copies_.find(node); entry != copies_.end()) sum += entry->second;
  }
  return sum;
}

void RoomIndex::count_up_to(int64_t pods) {
  // Reading the changes can wait while they cannot matter.
  if (wider_ && wider_->copies() == 0 && total_ == 0) return;
  const NodeTable& nodes = context_.cluster.nodes;
  is_uncounted_.resize(nodes.slots());
  for (const NodeIndex index : context_.victim_log.read(position_)) {
    if (is_uncounted_[index]) continue;
    is_uncounted_[index] = true;
    uncounted_.push_back(index);
    if (const auto entry = copies_.extract(index)) total_ -= entry.mapped();
  }
  for (; total_ < pods && !uncounted_.empty(); uncounted_.pop_back()) {
    const NodeIndex index = uncounted_.back();
    is_uncounted_[index] = false;
    const Node* node = nodes.at(index);
    const int32_t copies = node != nullptr && (!wider_ || wider_->has_room_on(index)) ? count_on(*node) : 0;
    if (copies > 0) copies_.emplace(index, copies);
    total_ += copies;
  }
  constexpr size_t spare_capacity = 64;
  if (uncounted_.empty() && uncounted_.capacity() > spare_capacity) uncounted_.shrink_to_fit();
}

bool RoomIndex::may_leave(const Pod& pod) const {
  if (pod.state() == PodState::Terminating && rights_.any() &&
      (pod.allocation.leaves_soon || pod.leaves_by > context_.now()))
    return true;
  const std::optional<EvictionRights::Match> cover =
      rights_.cover(nullptr, pod, footprint_.resources() | no_resource);
  return cover && cover->victim_class <= rights_.highest;
}

int32_t RoomIndex::count_on(const Node& node) {
  Room room = footprint_.room_on(node);
  bool any_leaves = false;
  if (rights_.any()) {
    for (const Pod* pod : node.pods) {
      if (!may_leave(*pod)) continue;
      footprint_.add_freed(*pod, room.free);
      any_leaves = true;
    }
  }
  const int32_t copies = room.copies();
  if (copies == 0 || footprint_.shapes().empty()) return copies;
  const auto suits = [&](const std::shared_ptr<Shape>& shape) {
    if (!shape->status.ok()) return false;
    const Reason reason = evaluator_.local_verdict(*shape, node.index);
    return reason == 0 || (any_leaves && evaluator_.eviction_helps(reason));
  };
  return std::ranges::any_of(footprint_.shapes(), suits) ? copies : 0;
}

}  // namespace scoria::host
