#include "core/engine/preemption/harm_index.hpp"

namespace scoria::host {

const std::set<HarmIndex::Entry>& HarmIndex::entries() {
  for (const NodeIndex index : context_.victim_log.read(position_)) {
    if (const auto old = by_node_.extract(index)) entries_.erase(old.mapped());
    const Node* node = context_.cluster.nodes.at(index);
    if (const std::optional<Entry> entry = node != nullptr ? entry_for(*node) : std::nullopt)
      by_node_.emplace(index, entries_.insert(*entry).first);
  }
  return entries_;
}

std::vector<HarmIndex::Entry> HarmIndex::entries_in(std::span<const NodeIndex> nodes) {
  entries();
  std::vector<Entry> found;
  for (const NodeIndex node : nodes) {
    if (const auto entry = by_node_.find(node); entry != by_node_.end()) found.push_back(*entry->second);
  }
  std::sort(found.begin(), found.end());
  return found;
}

std::optional<HarmIndex::Entry> HarmIndex::entry_for(const Node& node) {
  cover_.look_at(footprint_, node);
  units_.clear();
  VictimUnits(context_, rights_, nullptr).list(node, cover_.lacking(), units_);
  if (units_.empty() && !cover_.has_leaving_pods()) return std::nullopt;
  const Shape& shape = *footprint_.shapes().front();
  const Reason reason = evaluator_.local_verdict(shape, node.index);
  if (reason == 0 ? !shape.is_volatile : !evaluator_.eviction_helps(reason)) return std::nullopt;

  const Cover* cover = cover_.find(units_, most_accelerators_);
  if (cover == nullptr) return std::nullopt;
  if (cover->units.empty()) {
    // Something other than the sums is in the way, so at least one pod must leave.
    return Entry{cover_.has_leaving_pods() ? Harm() : units_.front().harm, node.index};
  }
  if (cover->units.size() > 1) return Entry{cover->harm, node.index};
  const VictimUnit& unit = cover->units.front();
  return Entry{cover->harm, node.index, unit.pod,
               unit.extent == VictimUnit::WholeGang ? unit.pod->job->id : 0};
}

}  // namespace scoria::host
