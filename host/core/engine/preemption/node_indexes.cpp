#include "core/engine/preemption/node_indexes.hpp"

namespace scoria::host {

template <typename Index>
template <typename Make>
std::shared_ptr<Index> NodeIndexes::Cache<Index>::find_or_make(const std::string& key, size_t most_recent,
                                                               const Make& make) {
  if (most_recent == 0) return make();
  if (slots_.size() >= sweep_at_) {
    std::erase_if(slots_, [](const auto& entry) { return entry.second.index.expired(); });
    sweep_at_ = 2 * (slots_.size() + most_recent);
  }
  const Slot* known = find_in(slots_, key);
  std::shared_ptr<Index> index = known != nullptr ? known->index.lock() : nullptr;
  // Making an index may look another up.
  if (!index) index = make();
  Slot& slot = slots_[key];
  slot.index = index;
  if (slot.recent) {
    recent_.splice(recent_.begin(), recent_, *slot.recent);
    return index;
  }
  slot.recent = recent_.emplace(recent_.begin(), key, index);
  for (; recent_.size() > most_recent; recent_.pop_back()) slots_.at(recent_.back().first).recent.reset();
  return index;
}

/// The reference engine keeps none.
size_t NodeIndexes::most_recent() const {
  constexpr size_t bytes_per_node = 256;
  constexpr size_t most = 64;
  if (context_.settings.slow) return 0;
  const size_t bytes_each = bytes_per_node * (context_.cluster.nodes.slots() + 1);
  return std::clamp<size_t>(static_cast<size_t>(context_.settings.cache_bytes) / 4 / bytes_each, 1, most);
}

std::shared_ptr<RoomIndex> NodeIndexes::room(const Footprint& footprint, const EvictionRights& rights) {
  std::string key;
  rights.sign_all(key);
  footprint.sign(key);
  return rooms_.find_or_make(key, most_recent(), [&] {
    const std::optional<Footprint> wider =
        context_.settings.slow ? std::nullopt : footprint.accelerators_alone();
    return std::make_shared<RoomIndex>(context_, evaluator_, footprint, rights,
                                       wider ? room(*wider, rights) : nullptr);
  });
}

std::shared_ptr<OpeningIndex> NodeIndexes::openings(const Footprint& footprint) {
  std::string key;
  footprint.sign(key);
  return openings_.find_or_make(
      key, most_recent(), [&] { return std::make_shared<OpeningIndex>(context_, evaluator_, footprint); });
}

std::shared_ptr<HarmIndex> NodeIndexes::harm(const std::shared_ptr<Shape>& shape,
                                             const EvictionRights& rights, int64_t most_accelerators) {
  std::string key = concat(reinterpret_cast<uintptr_t>(shape.get()), ' ',
                           most_accelerators == any_accelerators ? -1 : most_accelerators);
  rights.sign_policies(key);
  return harms_.find_or_make(key, most_recent(), [&] {
    return std::make_shared<HarmIndex>(context_, evaluator_, node_cover_, Footprint(context_.cluster, shape),
                                       rights, most_accelerators);
  });
}

}  // namespace scoria::host
