#include "core/engine/ingest/arrival_notifier.hpp"

namespace scoria::host {

void PodArrivalNotifier::announce(Pod& pod) {
  if (context_.hooks.arrivals.empty()) return;
  const std::shared_ptr<Shape> shape = shapes_.of(pod);
  if (pod.state() != PodState::Pending) pod.shape.reset();  // Only a waiting pod keeps its shape alive.
  if (!shape->status.ok()) return;

  asks_.clear();
  for (const auto& [chip, prepared, ask] : shape->chips) {
    asks_.push_back({.count_resource = context_.cluster.chips[chip].count,
                     .whole_cards = ask.whole_cards ? 1U : 0U,
                     .memory = ask.memory.units(),
                     .memory_percent = ask.memory_percent,
                     .cores = ask.cores.units()});
  }
  const uint64_t hash = std::hash<std::string>()(shape->signature);
  const ArrivalHook::NodeFinder find_nodes = [&](std::span<uint8_t> suitable) {
    evaluator_.find_suitable(*shape, suitable);
  };
  for (const auto& observer : context_.hooks.arrivals) observer->observe(pod, hash, asks_, find_nodes);
}

}  // namespace scoria::host
